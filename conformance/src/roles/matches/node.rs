//! What a node of a simulated match is told when it is made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::is_zero;
use crate::net::{Network, NodeId};

/// Numbers that a node may tune, by name.
pub type Tuning = BTreeMap<String, serde_json::Number>;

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
    /// Numbers that `tickspec simulate` passes on, for the node to tune.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "BTreeMap<String, f64>"))]
    pub settings: BTreeMap<String, serde_json::Number>,
}

impl NodeConfig {
    pub(crate) fn new(node: NodeId, seed: u64, network: &Network, settings: &Tuning) -> Self {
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
            settings: settings.clone(),
        }
    }
}
