//! The packets of a match.

use serde::{Deserialize, Serialize};

use crate::base::{Hex, hex_bytes};

/// A packet that has arrived.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Incoming {
    /// The node that sent it.
    pub from: usize,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[cfg_attr(feature = "cli", schemars(with = "Hex"))]
    pub packet: Vec<u8>,
}

/// A packet that a node sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Packet {
    /// The node that it is for.
    #[serde(default)]
    pub to: usize,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[cfg_attr(feature = "cli", schemars(with = "Hex"))]
    pub packet: Vec<u8>,
    /// Whether it may only be delayed.
    #[serde(default)]
    pub reliable: bool,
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
    /// Those that the fuzzer made, and a node was given.
    pub damaged: u64,
    /// The steps that the schedule meant nodes to miss, and those that they did.
    pub steps_targeted: u64,
    pub steps_missed: u64,
}

/// What one link carried in a stretch of time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub from: usize,
    pub to: usize,
    pub packets: u64,
    pub bytes: u64,
}
