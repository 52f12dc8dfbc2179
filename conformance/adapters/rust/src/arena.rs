//! The arena chapter: the game that the snapshot roles play, and its packets.

use prost::{Message, Oneof};
use std::ops::{Add, Mul, Sub};

// State

pub const MAX_PLAYERS: u32 = 4;
const MAX_UNITS_EACH: usize = 4;
const MAX_GOLD: u32 = 1000;

pub struct Kind {
    pub name: &'static str,
    pub speed: f32,
    pub health: u32,
    pub damage: u32,
    pub cost: u32,
}

pub const KINDS: [Kind; 2] = [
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

impl Position {
    /// NaN fails both comparisons.
    pub fn is_valid(self) -> bool {
        self.x.abs() <= 1024.0 && self.y.abs() <= 1024.0
    }

    pub fn length(self) -> f32 {
        self.x.hypot(self.y)
    }
}

impl Add for Position {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            x: self.x + other.x,
            y: self.y + other.y,
        }
    }
}

impl Sub for Position {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self {
            x: self.x - other.x,
            y: self.y - other.y,
        }
    }
}

impl Mul<f32> for Position {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self {
            x: self.x * factor,
            y: self.y * factor,
        }
    }
}

impl Unit {
    /// The unit's row of the table. Its `kind` must be known.
    pub fn stats(&self) -> &'static Kind {
        &KINDS[self.kind as usize]
    }

    /// Where the unit is. An absent position is (0, 0).
    pub fn at(&self) -> Position {
        self.position.unwrap_or_default()
    }

    /// The part of its owner's command that a client can predict: the new target, then one step.
    pub fn follow(&mut self, command: &Command) {
        match command.order {
            // arena.move.target
            Some(Order::Move(Move { target })) => {
                self.target = Some(target.unwrap_or_default())
                    .filter(|t| t.is_valid())
                    .or(self.target);
            }
            // arena.attack.damage
            Some(Order::Attack(_)) => self.target = None,
            Some(Order::Train(_)) | None => {}
        }
        // arena.move.step
        let Some(target) = self.target else { return };
        let way = target - self.at();
        let (distance, speed) = (way.length(), self.stats().speed);
        self.position = Some(if distance <= speed {
            target
        } else {
            self.at() + way * (speed / distance)
        });
    }
}

pub struct Arena {
    pub units: Vec<Unit>,
    /// Indexed by player.
    pub resources: Vec<Resources>,
    last_id: u64,
}

impl Arena {
    pub fn new(players: u32) -> Self {
        let resources = (0..players)
            .map(|player| Resources { player, gold: 100 })
            .collect();
        let mut arena = Self {
            units: Vec::new(),
            resources,
            last_id: 0,
        };
        for player in 0..players {
            arena.create(player, 0);
        }
        arena
    }

    fn create(&mut self, owner: u32, kind: u32) {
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

    pub fn earn(&mut self, player: u32, amount: u32) {
        let gold = &mut self.resources[player as usize].gold;
        *gold = MAX_GOLD.min(*gold + amount);
    }

    fn owned(&self, player: u32) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(move |unit| unit.owner == player)
    }

    // Commands

    pub fn apply(&mut self, player: u32, command: &Command) {
        match command.order {
            Some(Order::Attack(Attack { entity_id })) => self.attack(player, entity_id),
            Some(Order::Train(Train { kind })) => self.train(player, kind),
            Some(Order::Move(_)) | None => {}
        }
        // authority.command.owner
        for unit in self.units.iter_mut().filter(|unit| unit.owner == player) {
            unit.follow(command);
        }
    }

    /// arena.attack.damage, arena.attack.death
    fn attack(&mut self, player: u32, id: u64) {
        let damage = self.owned(player).map(|unit| unit.stats().damage).sum();
        let enemy = self
            .units
            .iter_mut()
            .find(|unit| unit.id == id && unit.team != player % 2);
        let Some(enemy) = enemy else { return };
        enemy.health = enemy.health.saturating_sub(damage);
        if enemy.health == 0 {
            self.units.retain(|unit| unit.id != id);
            self.earn(player, 10);
        }
    }

    /// arena.train.unit
    fn train(&mut self, player: u32, kind: u32) {
        let Some(&Kind { cost, .. }) = KINDS.get(kind as usize) else {
            return;
        };
        let has_room = self.owned(player).count() < MAX_UNITS_EACH;
        let gold = &mut self.resources[player as usize].gold;
        if has_room && *gold >= cost {
            *gold -= cost;
            self.create(player, kind);
        }
    }
}

// Packets. Each `oneof msg` has one member here, so it is written as a plain field.

#[derive(Clone, Message)]
pub struct ClientPacket {
    #[prost(message, optional, tag = "5")]
    pub commands: Option<Commands>,
}

#[derive(Clone, Message)]
pub struct ServerPacket {
    #[prost(message, optional, tag = "6")]
    pub snapshot: Option<Snapshot>,
}

#[derive(Clone, Copy, Message)]
pub struct Position {
    #[prost(float, tag = "1")]
    pub x: f32,
    #[prost(float, tag = "2")]
    pub y: f32,
}

#[derive(Clone, Copy, Message)]
pub struct Move {
    #[prost(message, optional, tag = "1")]
    pub target: Option<Position>,
}

#[derive(Clone, Copy, Message)]
pub struct Attack {
    #[prost(uint64, tag = "1")]
    pub entity_id: u64,
}

#[derive(Clone, Copy, Message)]
pub struct Train {
    #[prost(uint32, tag = "1")]
    pub kind: u32,
}

#[derive(Clone, Copy, Message)]
pub struct Command {
    #[prost(oneof = "Order", tags = "1, 2, 3")]
    pub order: Option<Order>,
}

#[derive(Clone, Copy, Oneof)]
pub enum Order {
    #[prost(message, tag = "1")]
    Move(Move),
    #[prost(message, tag = "2")]
    Attack(Attack),
    #[prost(message, tag = "3")]
    Train(Train),
}

/// The most commands in one packet.
pub const MAX_COMMANDS: usize = 64;

#[derive(Clone, Message)]
pub struct Commands {
    #[prost(uint32, tag = "1")]
    pub first: u32,
    #[prost(message, repeated, tag = "2")]
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy, Message)]
pub struct Unit {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint32, tag = "2")]
    pub owner: u32,
    #[prost(uint32, tag = "3")]
    pub team: u32,
    #[prost(uint32, tag = "4")]
    pub kind: u32,
    #[prost(message, optional, tag = "5")]
    pub position: Option<Position>,
    #[prost(uint32, tag = "6")]
    pub health: u32,
    #[prost(message, optional, tag = "7")]
    pub target: Option<Position>,
}

#[derive(Clone, Copy, Message)]
pub struct Resources {
    #[prost(uint32, tag = "1")]
    pub player: u32,
    #[prost(uint32, tag = "2")]
    pub gold: u32,
}

#[derive(Clone, Message)]
pub struct Snapshot {
    #[prost(uint32, tag = "1")]
    pub tick: u32,
    #[prost(uint32, tag = "2")]
    pub ack: u32,
    #[prost(uint32, tag = "3")]
    pub queued: u32,
    #[prost(message, repeated, tag = "4")]
    pub units: Vec<Unit>,
    #[prost(message, repeated, tag = "5")]
    pub resources: Vec<Resources>,
}
