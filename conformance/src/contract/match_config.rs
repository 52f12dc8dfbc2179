//! The configuration of a case that is a whole match.

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use crate::base::is_zero;
use crate::net::Roster;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct MatchConfig {
    pub players: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub spectators: usize,
    /// Whether it is only for netcode with a server, or only for netcode without.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<bool>,
    /// For the nodes' own randomness and their clocks, and for the tokens.
    #[serde(with = "wide")]
    pub seed: u64,
    /// The steady delay each way, which stays after the network heals.
    pub latency_ms: u32,
    /// Whether ticks count from when every player is playing, and not from time zero.
    pub clean_start: bool,
}

impl Default for MatchConfig {
    fn default() -> Self {
        Self {
            players: 2,
            spectators: 0,
            server: None,
            seed: 0,
            latency_ms: 0,
            clean_start: false,
        }
    }
}

impl MatchConfig {
    pub fn roster(&self, has_server: bool) -> Roster {
        Roster {
            players: self.players,
            has_server,
            spectators: self.spectators,
        }
    }

    /// Every node that its steps may name, whatever netcode plays it.
    pub fn widest_roster(&self) -> Roster {
        self.roster(self.server.unwrap_or(true))
    }
}
