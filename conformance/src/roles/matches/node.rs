//! What a node of a simulated match is told when it is made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::is_zero;
use crate::net::{Network, NodeId};

/// The values of a node's settings, by name.
pub type Tuning = BTreeMap<String, serde_json::Value>;

/// Which node to be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeConfig {
    /// Players are `0..players`, the server is `players`, and spectators follow.
    pub node: usize,
    /// How many players the match has.
    pub players: usize,
    /// How many spectators it has.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub spectators: usize,
    /// The nodes that join after the others have started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub late: Vec<usize>,
    /// For any randomness that the node needs.
    #[serde(default)]
    pub seed: u32,
    /// This node's value of each setting that is declared, and any numbers that `tickspec simulate` passes on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, serde_json::Value>,
    /// Whether it is a player who was in this match, and whose program has started again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejoin: bool,
}

impl NodeConfig {
    pub(crate) fn new(node: NodeId, seed: u64, network: &Network, settings: Tuning) -> Self {
        let roster = network.roster();
        let late = roster
            .nodes()
            .filter(|&other| network.attendance.is_late(other));
        Self {
            node: node.0,
            players: roster.players,
            spectators: roster.spectators,
            late: late.map(|other| other.0).collect(),
            // Many languages' generators take only a signed 32-bit seed.
            seed: seed as u32 >> 1,
            settings,
            rejoin: network.absences.has_rejoined(node),
        }
    }
}
