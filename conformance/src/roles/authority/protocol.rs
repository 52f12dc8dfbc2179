//! The public trait, steps and replies of `authority`.

use serde::{Deserialize, Serialize};
use tickspec_proto::Position;
use tickspec_proto::json::wide;
use tickspec_reference::{Outgoing, authority};

use crate::base::{Hex, Random};
use crate::contract::{CaseFormat, Hello, Needs, Protocol, Receiver, decoded};
use crate::roles::shared::validate_seat;
use crate::wire::{ClientMessage, Dialect, ServerMessage, WirePacket, client, server};

/// A snapshot server for the arena.
pub trait Authority {
    /// Takes a datagram from a player.
    fn receive(&mut self, player: usize, datagram: &[u8]);
    /// Advances one tick, and returns the datagrams that it sends.
    fn tick(&mut self) -> Vec<Outgoing>;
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
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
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
pub const COMMANDS: Dialect = Dialect::new(&[client::COMMANDS], 0);
pub const SNAPSHOTS: Dialect = Dialect::new(&[server::SNAPSHOT], 0);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Tick,
    Receive {
        player: usize,
        packet: WirePacket<ClientMessage>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct ToPlayer {
    /// Signed, so that a player of -1 is judged as the bug that it is.
    #[serde(default)]
    pub player: i64,
    pub packet: WirePacket<ServerMessage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Reply {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub send: Vec<ToPlayer>,
}

impl From<Vec<Outgoing>> for Reply {
    fn from(sent: Vec<Outgoing>) -> Self {
        let to_player = |sent: Outgoing| ToPlayer {
            player: sent.seat as i64,
            packet: WirePacket::bytes(sent.datagram),
        };
        Self {
            send: sent.into_iter().map(to_player).collect(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expect {
    pub player: Option<usize>,
    pub tick: Option<u32>,
    pub ack: Option<u32>,
    pub queued: Option<u32>,
    pub gold: Option<Vec<u32>>,
    pub units: Option<Vec<ExpectedUnit>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExpectedUnit {
    #[serde(with = "wide")]
    pub id: u64,
    pub owner: Option<u32>,
    pub team: Option<u32>,
    pub kind: Option<u32>,
    pub position: Option<Position>,
    pub health: Option<u32>,
    pub target: Option<Position>,
    pub stopped: Option<bool>,
}

pub struct AuthorityRole;

impl Protocol for AuthorityRole {
    const NAME: &'static str = "authority";

    type Setup = AuthorityConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn Authority;

    fn drive(authority: &mut Self::Api, step: &Step) -> Reply {
        if let Step::Receive { player, packet } = step {
            authority.receive(*player, &packet.datagram());
            return Reply::default();
        }
        authority.tick().into()
    }

    fn reference(config: &AuthorityConfig) -> Result<Box<dyn Authority>, String> {
        Ok(Box::new(
            authority::Authority::new(config.players).map_err(|error| error.to_string())?,
        ))
    }
}

impl Receiver for AuthorityRole {
    type Incoming = ClientMessage;

    fn packet_mut(step: &mut Step) -> Option<&mut WirePacket<ClientMessage>> {
        if let Step::Receive { packet, .. } = step {
            Some(packet)
        } else {
            None
        }
    }

    fn dialect(_: &AuthorityConfig, _: &Hello) -> Dialect {
        COMMANDS
    }
}

impl CaseFormat for AuthorityRole {
    type Config = AuthorityConfig;
    type Step = Step;
    type Expect = Expect;

    fn delivery(
        config: &AuthorityConfig,
        datagram: Hex,
        _: &Hello,
        rng: &mut Random,
    ) -> Option<Step> {
        Some(Step::Receive {
            player: rng.index(config.players),
            packet: WirePacket::Bytes(datagram),
        })
    }

    fn validate_config(config: &AuthorityConfig) -> Result<(), String> {
        Self::reference(config).map(drop)
    }

    fn validate_step(config: &AuthorityConfig, step: &Step) -> Result<(), String> {
        match step {
            Step::Receive { player, packet } => {
                validate_seat("player", *player, config.players).and_then(|()| packet.validate(0))
            }
            Step::Tick => Ok(()),
        }
    }

    fn validate_expect(config: &AuthorityConfig, expect: &Expect) -> Result<(), String> {
        validate_seat("player", expect.player.unwrap_or(0), config.players)
    }

    fn needs(_: &AuthorityConfig, step: &Step) -> Needs {
        Needs::new(
            None,
            matches!(step, Step::Receive { packet, .. } if packet.needs_bytes(&COMMANDS)),
        )
    }

    fn fit(_: &AuthorityConfig, config: &AuthorityConfig, step: &mut Step) {
        if let Step::Receive { player, .. } = step {
            *player = (*player).min(config.players.saturating_sub(1));
        }
    }

    fn simpler(_: &AuthorityConfig, step: &Step, _hello: &Hello) -> Vec<Step> {
        Vec::from_iter(decoded::<Self>(step, &COMMANDS))
    }
}
