//! The packets of a match.

use serde::{Deserialize, Serialize};

use crate::base::{Hex, hex_bytes, is_zero, optional_text};

/// The most that UDP carries over IPv4.
pub const MAX_UDP_BYTES: usize = 65_507;

/// A packet that has arrived.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Incoming {
    /// The node that sent it.
    pub from: usize,
    /// Which of that node's connections it came from. It rises by one each time that a player rejoins.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub connection: u32,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[cfg_attr(feature = "cli", schemars(with = "Hex"))]
    pub packet: Vec<u8>,
}

impl Incoming {
    /// A packet from this node's first connection.
    pub fn new(from: usize, packet: impl Into<Vec<u8>>) -> Self {
        Self {
            from,
            connection: 0,
            packet: packet.into(),
        }
    }
}

/// A connection of another node's that has closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Closed {
    /// The player whose it was.
    pub node: usize,
    /// Its number.
    pub connection: u32,
}

/// A packet that a node sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Packet {
    /// The node that it is for.
    #[serde(default)]
    pub to: usize,
    /// Which of that node's connections it is for. With none, it is for the newest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<u32>,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[cfg_attr(feature = "cli", schemars(with = "Hex"))]
    pub packet: Vec<u8>,
    /// Whether it may only be delayed.
    #[serde(default)]
    pub reliable: bool,
    /// What a report calls it.
    #[serde(
        default,
        deserialize_with = "optional_text",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(feature = "cli", schemars(with = "serde_json::Value"))]
    pub label: Option<String>,
}

impl Packet {
    /// A packet for this node, which the network may lose.
    pub fn new(to: usize, packet: impl Into<Vec<u8>>) -> Self {
        Self {
            to,
            connection: None,
            packet: packet.into(),
            reliable: false,
            label: None,
        }
    }

    /// Says whether your transport sends it again until it arrives, and keeps it in order.
    #[must_use]
    pub fn reliable(self, reliable: bool) -> Self {
        Self { reliable, ..self }
    }

    /// Sends it to one connection of the node's. It is lost if that has ended.
    #[must_use]
    pub fn to_connection(self, connection: u32) -> Self {
        Self {
            connection: Some(connection),
            ..self
        }
    }

    /// Has reports show this in place of its bytes.
    #[must_use]
    pub fn with_label(self, label: impl ToString) -> Self {
        Self {
            label: Some(label.to_string()),
            ..self
        }
    }
}

/// Numbers of packets, and of steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub sent: u64,
    pub reliable: u64,
    /// Those that the schedule meant to harm in any way, and those that it did.
    pub targeted: u64,
    pub harmed: u64,
    pub lost: u64,
    /// The reliable ones that would have been lost.
    pub held_up: u64,
    /// Those that were harmed less than the schedule meant, or not at all, for the timeout's sake.
    pub softened: u64,
    /// Those that the fuzzer made, and a node was given.
    pub damaged: u64,
    /// The steps that the schedule meant nodes to miss, and those that they did.
    pub steps_targeted: u64,
    pub steps_missed: u64,
    /// How often a connection was cut, with all that was on its way.
    pub cuts: u64,
}

impl Traffic {
    pub fn add(&mut self, other: Self) {
        self.sent += other.sent;
        self.reliable += other.reliable;
        self.targeted += other.targeted;
        self.harmed += other.harmed;
        self.lost += other.lost;
        self.held_up += other.held_up;
        self.softened += other.softened;
        self.damaged += other.damaged;
        self.steps_targeted += other.steps_targeted;
        self.steps_missed += other.steps_missed;
        self.cuts += other.cuts;
    }
}
