//! The stateful model that generates an authority's cases: clients on a bad network, some cheating.

pub mod pairs;

use tickspec_proto::{Command, Commands, Position, Unit};
use tickspec_reference::arena::{BOUND, PlayerInput};
use tickspec_reference::authority::{Authority, MAX_PACKET_COMMANDS};

use super::{AuthorityConfig, AuthorityRole, SNAPSHOTS, Step};
use crate::base::Random;
use crate::contract::{CaseRequest, Script, Steps};
use crate::roles::shared::{move_to, point};
use crate::wire::{ClientMessage, Message, ServerMessage, WirePacket};

#[derive(Clone, Copy, Debug)]
enum Move {
    Tick,
    Idle,
    Send,
    Play,
    Resend,
    Skip,
    Flood,
    Illegal,
    Fight,
}

const MOVES: &[(usize, Move)] = &[
    (8, Move::Tick),
    (1, Move::Idle),
    (8, Move::Send),
    (3, Move::Play),
    (3, Move::Resend),
    (1, Move::Skip),
    (1, Move::Flood),
    (1, Move::Illegal),
    (2, Move::Fight),
];

/// The first cases run for this many ticks, with a command for each.
const LONG_MATCHES: [u32; 2] = [65_700, 1100];

/// In the next, units are trained and killed until this many have lived.
const LONG_WAR: u64 = 260;

/// A valid position: on the border, close to a unit, or anywhere.
pub fn position(rng: &mut Random, units: &[Unit]) -> Position {
    let near = units
        .get(rng.index(units.len() + 1))
        .and_then(|unit| unit.position)
        .unwrap_or_default();
    let style = rng.range(0..=7);
    let mut coordinate = |near: f32| match style {
        0 => rng.pick(&[-BOUND, 0.0, BOUND]),
        1 | 2 => (near + (rng.range(0..=96) as f32 - 48.0) / 4.0).clamp(-BOUND, BOUND),
        3 => rng.range(0..=200) as f32 - 100.0,
        _ => (rng.f32() * 2.0 - 1.0) * BOUND,
    };
    point(coordinate(near.x), coordinate(near.y))
}

/// A position that is not valid on one axis.
pub fn bad_position(rng: &mut Random) -> Position {
    let bad = rng.pick(&[
        f32::NAN,
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        1024.001,
        -1024.001,
        1e30,
    ]);
    rng.pick(&[point(bad, 7.0), point(7.0, bad)])
}

/// Any order, now and then a bad one.
pub fn order(rng: &mut Random, units: &[Unit]) -> PlayerInput {
    let any_unit = units
        .get(rng.index(units.len().max(1)))
        .map_or(1, |unit| unit.id);
    match rng.range(0..=19) {
        0 => move_to(bad_position(rng)),
        1 => PlayerInput::Train {
            kind: rng.pick(&[2, 256, u32::MAX]),
        },
        2 => PlayerInput::Attack {
            entity_id: rng.pick(&[0, 99, any_unit ^ (1 << 32), u64::MAX]),
        },
        3..=5 => PlayerInput::Attack {
            entity_id: any_unit,
        },
        6..=9 => PlayerInput::Train {
            kind: rng.range(0..=1),
        },
        _ => move_to(position(rng, units)),
    }
}

struct Model<'a> {
    rng: &'a mut Random,
    steps: Steps<AuthorityRole>,
    /// Shows which units exist.
    authority: Authority,
    /// Every command that each player has made, and how many the authority has said that it has.
    made: Vec<Vec<Command>>,
    received: Vec<usize>,
    /// The id that each player attacked last in a brawl.
    last_victims: Vec<u64>,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<AuthorityRole> {
    let long = LONG_MATCHES.get(case.index as usize);
    let is_war = case.index == LONG_MATCHES.len() as u64;
    let players = if long.is_some() || is_war {
        2.min(1 + case.index as usize)
    } else {
        rng.pick(&[1, 2, 2, 2, 3, 4])
    };
    let config = case.hello.fix(AuthorityConfig { players });
    let mut plan = rng.plan(MOVES, 4..=30);
    let mut model = Model::new(rng, config.players);
    for _ in 0..long.map_or(0, |ticks| ticks / 64) {
        let target = position(model.rng, &[]);
        model.made[0].push(move_to(target).into());
        model.made[0].extend([Command::default(); 63]);
        model.send_new(0);
        model.ticks(64);
    }
    if is_war && config.players > 1 {
        model.war();
    }
    while let Some(next) = plan.next(model.rng) {
        model.play(next);
    }
    model.ticks(3);
    (config, model.steps.0)
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, players: usize) -> Self {
        Self {
            rng,
            steps: Steps::new(),
            authority: Authority::new(players).expect("the runner has checked the fixed settings"),
            made: vec![Vec::new(); players],
            received: vec![0; players],
            last_victims: vec![0; players],
        }
    }

    fn ticks(&mut self, count: u32) {
        self.steps.repeat(Step::Tick, count);
        for sent in (0..count)
            .map(|_| self.authority.tick())
            .reduce(|_, last| last)
            .unwrap_or_default()
        {
            if let Ok(ServerMessage::Snapshot(snapshot)) =
                ServerMessage::decode(&sent.datagram, &SNAPSHOTS)
            {
                self.received[sent.seat] = (snapshot.ack + snapshot.queued) as usize;
            }
        }
    }

    fn make(&mut self, player: usize, count: u32) {
        let idleness = self.rng.pick(&[1, 2, 4]);
        for _ in 0..count {
            let command = if self.rng.one_in(idleness) {
                order(self.rng, self.authority.arena().units()).into()
            } else {
                Command::default()
            };
            self.made[player].push(command);
        }
    }

    fn send(&mut self, player: usize, first: u32, commands: Vec<Command>) {
        let message = ClientMessage::Commands(Commands { first, commands });
        self.authority.receive(player, &message.encode());
        self.steps.push(Step::Receive {
            player,
            packet: WirePacket::Message(message),
        });
    }

    /// Sends the commands from this index on, as many as fit.
    fn send_from(&mut self, player: usize, start: usize) {
        let commands = self.made[player]
            .iter()
            .skip(start)
            .take(MAX_PACKET_COMMANDS)
            .copied()
            .collect();
        self.send(player, start as u32 + 1, commands);
    }

    fn send_new(&mut self, player: usize) {
        self.send_from(player, self.received[player]);
    }

    fn war(&mut self) {
        // Each round trains a scout for each of two players, and kills the last round's.
        for _ in 0..LONG_WAR / 2 + 10 {
            for player in 0..2 {
                let units = self.authority.arena().units();
                let victims = units
                    .iter()
                    .filter(|unit| unit.owner as usize == 1 - player)
                    .skip(1);
                let attack =
                    |unit: &Unit| [Command::from(PlayerInput::Attack { entity_id: unit.id }); 3];
                self.made[player].extend(victims.flat_map(attack));
                self.made[player].push(PlayerInput::Train { kind: 0 }.into());
                self.send_new(player);
            }
            self.ticks(10);
        }
    }

    fn play(&mut self, next: Move) {
        let player = self.rng.index(self.made.len());
        let received = self.received[player];
        match next {
            Move::Tick => self.ticks(1),
            Move::Idle => {
                let count = self.rng.pick(&[3, 5, 10, 10, 20, 40, 135]);
                self.ticks(count);
            }
            Move::Send => {
                let count = self.rng.small(8);
                self.make(player, count);
                self.send_new(player);
            }
            Move::Play => {
                for _ in 0..self.rng.small(12) {
                    self.make(player, 1);
                    self.send_new(player);
                    self.ticks(1);
                }
            }
            Move::Resend => {
                let back = self.rng.small(70) as usize;
                self.send_from(player, received.saturating_sub(back));
            }
            Move::Skip => {
                self.make(player, 3);
                self.send_from(player, self.made[player].len() - 1);
            }
            Move::Flood => {
                self.make(player, 200);
                for packet in 0..self.rng.range(1..=3) as usize {
                    self.send_from(player, received + 64 * packet);
                }
                let count = self.rng.pick(&[1, 1, 6, 50]);
                self.ticks(count);
            }
            Move::Illegal => {
                let (first, count) = self.rng.pick(&[
                    (0, 3),
                    (0, 64),
                    (received as u32 + 1, 65),
                    (u32::MAX, 3),
                    (received as u32 + 65_537, 3),
                ]);
                self.send(
                    player,
                    first,
                    vec![PlayerInput::Train { kind: 0 }.into(); count],
                );
            }
            Move::Fight => {
                let units = self.authority.arena().units();
                let entity_id = units
                    .get(self.rng.index(units.len().max(1)))
                    .map_or(1, |unit| unit.id);
                let blows = self.rng.range(1..=5);
                self.made[player]
                    .extend((0..blows).map(|_| Command::from(PlayerInput::Attack { entity_id })));
                self.send_new(player);
                self.ticks(blows);
            }
        }
    }
}
