//! The public trait, steps and replies of `room`.

use serde::{Deserialize, Serialize};
use tickspec_reference::{Outgoing, room};

use super::expect::Expected;
use crate::base::{Hex, Random};
use crate::contract::{
    ARBITER, CaseFormat, END, Hello, KICK, Needs, Protocol, Receiver, carried, decoded, shown,
};
use crate::roles::shared::validate_seat;
use crate::wire::{
    CLIENT_ALL, CLIENT_CORE, ClientMessage, Dialect, Format, SERVER_ALL, ServerMessage, WirePacket,
};

/// A lockstep server. Each method returns the datagrams that it sends.
pub trait Room {
    /// Starts the match.
    fn start(&mut self);
    /// Takes a datagram from a seat.
    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing>;
    /// Advances one tick.
    fn tick(&mut self) -> Vec<Outgoing>;
    /// Kicks a seat. It is called only with the feature `kick`.
    fn kick(&mut self, _seat: usize) -> Vec<Outgoing> {
        Vec::new()
    }
    /// Ends the match. It is called only with the feature `end`.
    fn end(&mut self) -> Vec<Outgoing> {
        Vec::new()
    }
}

impl Room for room::Room {
    fn start(&mut self) {
        self.start();
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        self.receive(seat, datagram)
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        self.tick()
    }

    fn kick(&mut self, seat: usize) -> Vec<Outgoing> {
        self.kick(seat);
        Vec::new()
    }

    fn end(&mut self) -> Vec<Outgoing> {
        self.end();
        Vec::new()
    }
}

/// The configuration of a [`Room`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct RoomConfig {
    /// 1 to 16.
    pub seats: usize,
    /// The length of the tail: 0 to 16, where 0 counts as 1.
    pub redundant_frames: u32,
    /// How many frames a seat can have repaired between two ticks.
    pub repair_budget: u32,
}

impl Default for RoomConfig {
    fn default() -> Self {
        let room::Config {
            seats,
            redundant_frames,
            repair_budget,
            ..
        } = room::Config::new(2);
        Self {
            seats,
            redundant_frames,
            repair_budget,
        }
    }
}

impl From<RoomConfig> for room::Config {
    fn from(config: RoomConfig) -> Self {
        let mut reference = Self::new(config.seats);
        reference.redundant_frames = config.redundant_frames;
        reference.repair_budget = config.repair_budget;
        reference
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Start,
    Tick,
    End,
    Kick {
        seat: usize,
    },
    Receive {
        seat: usize,
        packet: WirePacket<ClientMessage>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct ToSeat {
    /// Signed, so that a seat of -1 is judged as the bug that it is.
    #[serde(default)]
    pub seat: i64,
    pub packet: WirePacket<ServerMessage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Reply {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub send: Vec<ToSeat>,
}

impl From<Vec<Outgoing>> for Reply {
    fn from(sent: Vec<Outgoing>) -> Self {
        let to_seat = |sent: Outgoing| ToSeat {
            seat: sent.seat as i64,
            packet: WirePacket::bytes(sent.datagram),
        };
        Self {
            send: sent.into_iter().map(to_seat).collect(),
        }
    }
}

pub struct RoomRole;

/// Every member that a room may take, and every one that it may send.
pub fn widest(config: &RoomConfig, hello: &Hello) -> (Dialect, Dialect) {
    (
        Dialect::new(CLIENT_ALL, config.seats).in_format(&hello.wire),
        Dialect::new(SERVER_ALL, config.seats).in_format(&hello.wire),
    )
}

impl Receiver for RoomRole {
    type Incoming = ClientMessage;

    fn packet_mut(step: &mut Step) -> Option<&mut WirePacket<ClientMessage>> {
        if let Step::Receive { packet, .. } = step {
            Some(packet)
        } else {
            None
        }
    }

    fn dialect(config: &RoomConfig, hello: &Hello) -> Dialect {
        if hello.has(ARBITER) {
            widest(config, hello).0
        } else {
            Dialect::new(CLIENT_CORE, config.seats).in_format(&hello.wire)
        }
    }
}

impl CaseFormat for RoomRole {
    type Config = RoomConfig;
    type Step = Step;
    type Expect = Vec<Expected>;

    const IS_LOCKSTEP: bool = true;

    fn show(config: &RoomConfig, step: &Step, hello: &Hello) -> String {
        shown::<Self>(config, step, hello)
    }

    fn carried(step: &Step, format: &Format) -> Option<Vec<Step>> {
        carried::<Self>(step, format)
    }

    fn delivery(config: &RoomConfig, datagram: Hex, _: &Hello, rng: &mut Random) -> Option<Step> {
        Some(Step::Receive {
            seat: rng.index(config.seats),
            packet: WirePacket::Bytes(datagram),
        })
    }

    fn validate_config(config: &RoomConfig) -> Result<(), String> {
        Self::reference(config).map(drop)
    }

    fn validate_step(config: &RoomConfig, step: &Step) -> Result<(), String> {
        match step {
            Step::Kick { seat } => validate_seat("seat", *seat, config.seats),
            Step::Receive { seat, packet } => validate_seat("seat", *seat, config.seats)
                .and_then(|()| packet.validate(config.seats)),
            _ => Ok(()),
        }
    }

    fn validate_expect(config: &RoomConfig, expect: &Self::Expect) -> Result<(), String> {
        expect
            .iter()
            .try_for_each(|expected| expected.validate(config.seats))
    }

    fn needs(config: &RoomConfig, step: &Step) -> Needs {
        match step {
            Step::Kick { .. } => Needs::new(Some(KICK), false),
            Step::End => Needs::new(Some(END), false),
            Step::Receive { packet, .. } => {
                let is_hash = matches!(packet, WirePacket::Message(ClientMessage::StateHash(_)));
                Needs::new(
                    is_hash.then_some(ARBITER),
                    packet.needs_bytes(&Dialect::new(CLIENT_ALL, config.seats)),
                )
                .with_hex(packet.size().is_some())
            }
            Step::Start | Step::Tick => Needs::default(),
        }
    }

    fn fit(_: &RoomConfig, config: &RoomConfig, step: &mut Step) {
        if let Step::Kick { seat } | Step::Receive { seat, .. } = step {
            *seat = (*seat).min(config.seats.saturating_sub(1));
        }
    }

    fn simpler(config: &RoomConfig, step: &Step, hello: &Hello) -> Vec<Step> {
        Vec::from_iter(decoded::<Self>(step, &widest(config, hello).0))
    }
}
