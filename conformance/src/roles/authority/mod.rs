//! The `authority` role.

mod judge;
pub mod model;
mod quirks;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tickspec_proto::Position;
use tickspec_proto::json::wide;
use tickspec_reference::{Outgoing, authority};
use tickspec_spec::Rule;

use crate::fuzz::{self, Receiver};
use crate::hello::Hello;
use crate::quirk::Quirk;
use crate::role::{FindSituations, Generator, Needs, Play, Protocol, Role};
use crate::runner::Engine;
use crate::stepwise::{self, Stepwise};
use crate::subject::Subject;
use crate::trace::{Arrow, ArrowKind, Moment};
use crate::wire::message::{ClientMessage, ServerMessage};
use crate::wire::packet::Packet;
use crate::wire::schema::Dialect;

/// A snapshot server for the arena.
pub trait Authority {
    /// Takes a datagram from a player.
    fn receive(&mut self, player: usize, datagram: &[u8]);
    /// Advances one tick, and returns the datagrams that it sends.
    fn tick(&mut self) -> Vec<Outgoing>;
}

impl Subject {
    /// An [`Authority`].
    pub fn authority<T: Authority + 'static>(
        make: impl Fn(&AuthorityConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<AuthorityRole, T>(move |config| Box::new(make(config)))
    }
}

impl Authority for authority::Authority {
    fn receive(&mut self, player: usize, datagram: &[u8]) {
        self.receive(player, datagram);
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        self.tick()
    }
}

/// The configuration of an [`Authority`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct AuthorityConfig {
    /// 1 to 4.
    pub players: usize,
}

impl Default for AuthorityConfig {
    fn default() -> Self {
        Self { players: 2 }
    }
}

/// The one member that goes each way in the arena.
pub const COMMANDS: Dialect = Dialect { members: &[5], seats: 0 };
pub const SNAPSHOTS: Dialect = Dialect { members: &[6], seats: 0 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Tick,
    Receive { player: usize, packet: Packet<ClientMessage> },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToPlayer {
    /// Signed, so that a player of -1 is judged as the bug that it is.
    #[serde(default)]
    player: i64,
    packet: Packet<ServerMessage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    send: Vec<ToPlayer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expect {
    player: Option<usize>,
    tick: Option<u32>,
    ack: Option<u32>,
    queued: Option<u32>,
    gold: Option<Vec<u32>>,
    units: Option<Vec<ExpectedUnit>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct ExpectedUnit {
    #[serde(with = "wide")]
    id: u64,
    owner: Option<u32>,
    team: Option<u32>,
    kind: Option<u32>,
    position: Option<Position>,
    health: Option<u32>,
    target: Option<Position>,
    stopped: Option<bool>,
}

pub struct AuthorityRole;

impl Protocol for AuthorityRole {
    const NAME: &'static str = "authority";
    const QUIRKS: &'static [Quirk] = quirks::QUIRKS;
    type Setup = AuthorityConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn Authority;

    fn drive(authority: &mut Self::Api, step: &Step) -> Reply {
        if let Step::Receive { player, packet } = step {
            authority.receive(*player, &packet.datagram());
            return Reply::default();
        }
        Reply {
            send: authority
                .tick()
                .into_iter()
                .map(|sent| ToPlayer {
                    player: sent.seat as i64,
                    packet: Packet::bytes(sent.datagram),
                })
                .collect(),
        }
    }

    fn reference(config: &AuthorityConfig) -> Result<Box<dyn Authority>, String> {
        Ok(Box::new(authority::Authority::new(config.players).map_err(|error| error.to_string())?))
    }

    fn quirky(config: &AuthorityConfig, quirk: usize) -> Box<dyn Authority> {
        quirks::new(config, quirk)
    }
}

impl Role for AuthorityRole {
    type Wire = Self;
    type Config = AuthorityConfig;
    type Step = Step;
    type Expect = Expect;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator { make: model::generate, cases: 50, long_cases: 3 }),
        (Engine::Fuzz, Generator { make: fuzz::fuzz, cases: 50, long_cases: 0 }),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations<Self> = stepwise::situations;
    const PLAY: Play<Self> = stepwise::play;

    fn owns(rule: Rule) -> bool {
        ["authority", "arena"].contains(&rule.chapter())
    }

    fn validate_config(config: &AuthorityConfig) -> Result<(), String> {
        Self::reference(config).map(drop)
    }

    fn validate_step(config: &AuthorityConfig, step: &Step) -> Result<(), String> {
        match step {
            Step::Receive { player, packet } => {
                super::validate_seat("player", *player, config.players)
                    .and_then(|()| packet.validate(0))
            }
            Step::Tick => Ok(()),
        }
    }

    fn validate_expect(config: &AuthorityConfig, expect: &Expect) -> Result<(), String> {
        super::validate_seat("player", expect.player.unwrap_or(0), config.players)
    }

    fn needs(_: &AuthorityConfig, step: &Step) -> Needs {
        Needs {
            feature: None,
            bytes: matches!(step, Step::Receive { packet, .. } if packet.needs_bytes(COMMANDS)),
        }
    }

    fn fit(config: &AuthorityConfig, step: &mut Step) {
        if let Step::Receive { player, .. } = step {
            *player = (*player).min(config.players.saturating_sub(1));
        }
    }

    fn simpler(_: &AuthorityConfig, step: &Step) -> Vec<Step> {
        Vec::from_iter(fuzz::decoded::<Self>(step, COMMANDS))
    }
}

impl Receiver for AuthorityRole {
    type Incoming = ClientMessage;

    fn packet_mut(step: &mut Step) -> Option<&mut Packet<ClientMessage>> {
        if let Step::Receive { packet, .. } = step { Some(packet) } else { None }
    }

    fn dialect(_: &AuthorityConfig, _: &Hello) -> Dialect {
        COMMANDS
    }
}

impl Stepwise for AuthorityRole {
    type Judge = judge::AuthorityJudge;

    fn encoded(step: &Step) -> Option<Step> {
        fuzz::encoded::<Self>(step)
    }

    fn draw(_: &AuthorityConfig, step: &Step, reply: Option<&Reply>, moment: &mut Moment) {
        moment.arrows.push(match step {
            Step::Receive { player, packet } => Arrow::new(
                ArrowKind::Sent,
                format!("player {player}"),
                "authority",
                &packet.show(COMMANDS),
            ),
            Step::Tick => Arrow::new(ArrowKind::Call, "host", "authority", "tick"),
        });
        for ToPlayer { player, packet } in reply.iter().flat_map(|reply| &reply.send) {
            moment.arrows.push(Arrow::new(
                ArrowKind::Sent,
                "authority",
                format!("player {player}"),
                &packet.show(SNAPSHOTS),
            ));
        }
    }
}
