//! What the nodes of every kind of match have in common.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Hex, hex_bytes, is_zero, normalised};
use crate::contract::MatchConfig;
use crate::net::{Links, Packet};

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
    pub(crate) fn new(node: usize, config: MatchConfig, links: &Links, settings: &Tuning) -> Self {
        Self {
            node,
            players: config.players,
            spectators: config.spectators,
            late: links.attendance.late(),
            // Many languages' generators take only a signed 32-bit seed.
            seed: config.seed as u32 >> 1,
            settings: settings.clone(),
        }
    }
}

/// A packet that a node sends.
#[derive(Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(schemars::JsonSchema),
    schemars(rename = "Packet")
)]
pub struct LabelledPacket {
    /// The node that it is for.
    #[serde(default)]
    to: usize,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[cfg_attr(feature = "cli", schemars(with = "Hex"))]
    packet: Vec<u8>,
    /// Whether it may only be delayed.
    #[serde(default)]
    reliable: bool,
    /// What a report calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<Text>,
}

/// A string, or a number taken as its text.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(from = "Value")]
pub struct Text(#[cfg_attr(feature = "cli", schemars(with = "Value"))] pub String);

impl From<Value> for Text {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self(text),
            other => Self(normalised(other).to_string()),
        }
    }
}

/// The packets of a line, and their labels by index.
pub fn unlabelled(sent: Vec<LabelledPacket>) -> (Vec<Packet>, BTreeMap<usize, String>) {
    let (mut packets, mut labels) = (Vec::with_capacity(sent.len()), BTreeMap::new());
    for LabelledPacket {
        to,
        packet,
        reliable,
        label,
    } in sent
    {
        labels.extend(label.map(|label| (packets.len(), label.0)));
        packets.push(Packet {
            to,
            packet,
            reliable,
        });
    }
    (packets, labels)
}

pub fn labelled(packets: Vec<Packet>, mut labels: BTreeMap<usize, String>) -> Vec<LabelledPacket> {
    let label = |(
        index,
        Packet {
            to,
            packet,
            reliable,
        },
    )| LabelledPacket {
        to,
        packet,
        reliable,
        label: labels.remove(&index).map(Text),
    };
    packets.into_iter().enumerate().map(label).collect()
}
