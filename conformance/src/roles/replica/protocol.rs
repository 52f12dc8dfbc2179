//! One node of a replica, as the protocol and the Rust API see it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
#[cfg(feature = "cli")]
use tickspec_proto::json::Float;
use tickspec_proto::json::float;

use super::reference;
use crate::contract::Protocol;
use crate::net::{Incoming, Packet};
use crate::roles::node::{LabelledPacket, NodeConfig, Text, labelled, unlabelled};
use crate::roles::predictor::PredictorRole;

/// The most avatars in a reply.
pub const MAX_ENTITIES: usize = 64;

/// A player or the server of any snapshot netcode, with its own game and its own packets.
pub trait Replica {
    /// Advances one tick.
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply;
}

/// What a node of a replica is given in a tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ReplicaStep {
    /// The node's own time in milliseconds.
    pub now: u64,
    /// The packets that have arrived.
    pub receive: Vec<Incoming>,
    /// The direction that a player holds: 1, -1 or 0. The server has none.
    #[serde(rename = "move", skip_serializing_if = "Option::is_none")]
    pub direction: Option<i8>,
    /// Whether a player is offered an action.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub action: bool,
    /// The players whose avatars the server is to move.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push: Vec<usize>,
    /// The players that the server is to remove.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leave: Vec<usize>,
}

/// A player's avatar, as one node has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Avatar {
    /// The same on every node.
    #[serde(deserialize_with = "text")]
    #[cfg_attr(feature = "cli", schemars(with = "Text"))]
    pub id: String,
    /// Its place along the track.
    #[serde(with = "float")]
    #[cfg_attr(feature = "cli", schemars(with = "Float"))]
    pub x: f64,
    /// How many actions it has done. A player need not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actions: Option<u64>,
}

fn text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Text::deserialize(deserializer).map(|text| text.0)
}

impl Avatar {
    /// An avatar with no count of actions.
    pub fn new(id: impl ToString, x: impl Into<f64>) -> Self {
        Self {
            id: id.to_string(),
            x: x.into(),
            actions: None,
        }
    }
}

/// What a node of a replica did in a tick. Start from the default, and set its fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(try_from = "ReplicaLine", into = "ReplicaLine")]
#[non_exhaustive]
pub struct ReplicaReply {
    /// The packets that it sends.
    pub send: Vec<Packet>,
    /// What a report calls some of those, by their index in `send`.
    pub labels: BTreeMap<usize, String>,
    /// Every avatar: where the server has it, or where the player draws it.
    pub entities: Vec<Avatar>,
    /// The id of this player's avatar, once it shows it.
    pub own: Option<String>,
    /// Whether the player took this tick's action.
    pub took: bool,
    /// Whether it has given up.
    pub disconnected: bool,
}

/// What a node of a replica did in a tick.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
struct ReplicaLine {
    /// The packets that it sends.
    send: Vec<LabelledPacket>,
    /// Every avatar: where the server has it, or where the player draws it.
    entities: Vec<Avatar>,
    /// The id of this player's avatar, once it shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    own: Option<Text>,
    /// Whether the player took this tick's action.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    took: bool,
    /// Whether it has given up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    disconnected: bool,
}

impl TryFrom<ReplicaLine> for ReplicaReply {
    type Error = &'static str;

    fn try_from(line: ReplicaLine) -> Result<Self, Self::Error> {
        if line.entities.len() > MAX_ENTITIES {
            return Err("`entities` lists over 64 avatars; leave out all that is not a player's");
        }
        let (send, labels) = unlabelled(line.send);
        Ok(Self {
            send,
            labels,
            entities: line.entities,
            own: line.own.map(|own| own.0),
            took: line.took,
            disconnected: line.disconnected,
        })
    }
}

impl From<ReplicaReply> for ReplicaLine {
    fn from(reply: ReplicaReply) -> Self {
        Self {
            send: labelled(reply.send, reply.labels),
            entities: reply.entities,
            own: reply.own.map(Text),
            took: reply.took,
            disconnected: reply.disconnected,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Step(ReplicaStep),
}

pub struct ReplicaProtocol;

impl Protocol for ReplicaProtocol {
    const NAME: &'static str = "replica";
    type Setup = NodeConfig;
    type Request = Request;
    type Reply = ReplicaReply;
    type Api = dyn Replica;

    fn drive(node: &mut Self::Api, Request::Step(step): &Request) -> ReplicaReply {
        node.step(step)
    }

    fn reference(config: &NodeConfig) -> Result<Box<dyn Replica>, String> {
        reference::new(config, PredictorRole::reference)
    }
}
