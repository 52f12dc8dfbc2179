//! The small game that the authority and the predictor play.

pub use tickspec_proto::Position;
use tickspec_proto::command::Order;
use tickspec_proto::{Attack, Command, Move, Train, Unit};

use crate::ConfigError;
use crate::config::within;

/// The most players in a match.
pub const MAX_PLAYERS: usize = 4;
/// The most units that one player has.
pub const MAX_UNITS: usize = 4;
/// No valid coordinate is further from zero.
pub const BOUND: f32 = 1024.0;

const STARTING_GOLD: u32 = 100;
const MAX_GOLD: u32 = 1000;
const BOUNTY: u32 = 10;

/// What units of one kind have in common.
#[derive(Debug)]
#[non_exhaustive]
pub struct Kind {
    /// The type name that a frontend sees.
    pub name: &'static str,
    /// How far it moves in a step.
    pub speed: f32,
    /// Its full health.
    pub health: u32,
    /// What it adds to an attack.
    pub damage: u32,
    /// Its price in gold.
    pub cost: u32,
}

const KINDS: [Kind; 2] = [
    Kind {
        name: "scout",
        speed: 5.0,
        health: 30,
        damage: 10,
        cost: 20,
    },
    Kind {
        name: "tank",
        speed: 2.0,
        health: 100,
        damage: 25,
        cost: 50,
    },
];

/// The kind with this number on the wire.
pub fn kind(number: u32) -> Option<&'static Kind> {
    KINDS.get(number as usize)
}

/// Whether a position is finite and inside the arena.
pub fn is_valid(position: Position) -> bool {
    position.x.abs() <= BOUND && position.y.abs() <= BOUND
}

/// The straight-line distance between two positions.
pub fn distance(from: Position, to: Position) -> f32 {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    (dx * dx + dy * dy).sqrt()
}

/// An order that a player gives.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PlayerInput {
    /// Sends the player's units toward a point.
    Move {
        /// Where to go.
        target: Position,
    },
    /// Halts the player's units, and fires on a unit. Only the halt is predicted.
    Attack {
        /// The unit to fire on.
        entity_id: u64,
    },
    /// Buys a unit. It is not predicted.
    Train {
        /// 0 for a scout, 1 for a tank.
        kind: u32,
    },
}

impl PlayerInput {
    /// The order in a command, or `None` if it is idle.
    pub fn from_command(command: Command) -> Option<Self> {
        Some(match command.order? {
            Order::Move(Move { target }) => Self::Move {
                target: target.unwrap_or_default(),
            },
            Order::Attack(Attack { entity_id }) => Self::Attack { entity_id },
            Order::Train(Train { kind }) => Self::Train { kind },
        })
    }
}

impl From<PlayerInput> for Command {
    fn from(input: PlayerInput) -> Self {
        let order = match input {
            PlayerInput::Move { target } => Order::Move(Move {
                target: Some(target),
            }),
            PlayerInput::Attack { entity_id } => Order::Attack(Attack { entity_id }),
            PlayerInput::Train { kind } => Order::Train(Train { kind }),
        };
        Command { order: Some(order) }
    }
}

/// Does to one unit what a command of its owner does. This is the part that a client can predict.
pub fn steer(unit: &mut Unit, command: Command) {
    match PlayerInput::from_command(command) {
        // [arena.move.target]
        Some(PlayerInput::Move { target }) if is_valid(target) => unit.target = Some(target),
        // [arena.attack.damage]
        Some(PlayerInput::Attack { .. }) => unit.target = None,
        _ => {}
    }
    // [arena.move.step]
    let (Some(target), Some(kind)) = (unit.target, kind(unit.kind)) else {
        return;
    };
    let from = unit.position.unwrap_or_default();
    let distance = distance(from, target);
    unit.position = Some(if distance <= kind.speed {
        target
    } else {
        Position {
            x: from.x + (target.x - from.x) * kind.speed / distance,
            y: from.y + (target.y - from.y) * kind.speed / distance,
        }
    });
}

/// The whole game state.
#[derive(Clone, Debug, PartialEq)]
pub struct Arena {
    units: Vec<Unit>,
    gold: Vec<u32>,
    attacks: Vec<u64>,
    last_id: u64,
}

impl Arena {
    /// The state at the start of a match.
    pub fn new(players: usize) -> Result<Self, ConfigError> {
        within("players", players, 1..=MAX_PLAYERS)?;
        let mut arena = Self {
            units: Vec::new(),
            gold: vec![STARTING_GOLD; players],
            attacks: vec![0; players],
            last_id: 0,
        };
        for player in 0..players as u32 {
            arena.create_unit(player, 0);
        }
        Ok(arena)
    }

    fn create_unit(&mut self, owner: u32, kind: u32) {
        self.last_id += 1;
        self.units.push(Unit {
            id: self.last_id,
            owner,
            team: owner % 2,
            kind,
            position: Some(Position {
                x: 100.0 * owner as f32,
                y: 0.0,
            }),
            health: KINDS[kind as usize].health,
            target: None,
        });
    }

    /// Applies one command. A player that the match lacks is ignored.
    pub fn apply(&mut self, player: u32, command: Command) {
        if player as usize >= self.gold.len() {
            return;
        }
        match PlayerInput::from_command(command) {
            Some(PlayerInput::Attack { entity_id }) => self.attack(player, entity_id),
            Some(PlayerInput::Train { kind }) => self.train(player, kind),
            _ => {}
        }
        // [authority.command.owner]
        for unit in self.units.iter_mut().filter(|unit| unit.owner == player) {
            steer(unit, command);
        }
    }

    fn attack(&mut self, player: u32, entity_id: u64) {
        self.attacks[player as usize] += 1;
        // [arena.attack.damage]
        let damage = self
            .owned_by(player)
            .map(|unit| KINDS[unit.kind as usize].damage)
            .sum();
        let is_victim = |unit: &Unit| unit.id == entity_id && unit.team != player % 2;
        let Some(victim) = self.units.iter().position(is_victim) else {
            return;
        };
        self.units[victim].health = self.units[victim].health.saturating_sub(damage);
        // [arena.attack.death]
        if self.units[victim].health == 0 {
            self.units.remove(victim);
            self.earn(player, BOUNTY);
        }
    }

    fn train(&mut self, player: u32, number: u32) {
        // [arena.train.unit]
        if let Some(kind) = kind(number)
            && self.gold[player as usize] >= kind.cost
            && self.owned_by(player).count() < MAX_UNITS
        {
            self.gold[player as usize] -= kind.cost;
            self.create_unit(player, number);
        }
    }

    /// Gives every player the income of one tick.
    pub fn pay_income(&mut self) {
        // [authority.tick.income]
        for player in 0..self.gold.len() as u32 {
            self.earn(player, 1);
        }
    }

    fn earn(&mut self, player: u32, amount: u32) {
        let gold = &mut self.gold[player as usize];
        *gold = (*gold + amount).min(MAX_GOLD);
    }

    fn owned_by(&self, player: u32) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(move |unit| unit.owner == player)
    }

    /// Puts a player's units at rest at a valid position. Only a host does this.
    pub fn place(&mut self, player: u32, position: Position) {
        for unit in &mut self.units {
            if unit.owner == player && is_valid(position) {
                (unit.position, unit.target) = (Some(position), None);
            }
        }
    }

    /// Removes a player's units. Only a host does this.
    pub fn disband(&mut self, player: u32) {
        self.units.retain(|unit| unit.owner != player);
    }

    /// How many attacks each player has ordered, whether or not they hit.
    pub fn attacks(&self) -> &[u64] {
        &self.attacks
    }

    /// The living units, by ascending id.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Each player's gold.
    pub fn gold(&self) -> &[u32] {
        &self.gold
    }
}
