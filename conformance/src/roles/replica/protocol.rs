//! One node of a replica, as the protocol and the Rust API see it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
#[cfg(feature = "cli")]
use tickspec_proto::json::Float;
use tickspec_proto::json::float;

use crate::base::{any_text, optional_text, units};
use crate::net::{Closed, Incoming, Packet};
use crate::roles::matches::Answer;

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
    /// Tells a player that it has a new connection from this step on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rejoin: bool,
    /// The connections of other nodes that have closed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<Closed>,
    /// The settings that change now, with their new values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, serde_json::Value>,
}

/// A player's avatar, as one node has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Avatar {
    /// The same on every node.
    #[serde(deserialize_with = "any_text")]
    #[cfg_attr(feature = "cli", schemars(with = "serde_json::Value"))]
    pub id: String,
    /// Its place along the track.
    #[serde(with = "float")]
    #[cfg_attr(feature = "cli", schemars(with = "Float"))]
    pub x: f64,
    /// How many actions it has done. A player need not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actions: Option<u64>,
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
#[serde(default)]
#[non_exhaustive]
pub struct ReplicaReply {
    /// The packets that it sends.
    pub send: Vec<Packet>,
    /// Every avatar: where the server has it, or where the player draws it.
    pub entities: Vec<Avatar>,
    /// The id of this player's avatar, once it shows it.
    #[serde(
        deserialize_with = "optional_text",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(feature = "cli", schemars(with = "serde_json::Value"))]
    pub own: Option<String>,
    /// Whether the player took this tick's action.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub took: bool,
    /// Whether it has given up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disconnected: bool,
}

impl Answer for ReplicaReply {
    fn packets(&mut self) -> &mut Vec<Packet> {
        &mut self.send
    }

    fn deed(&self) -> Option<String> {
        let own = self
            .entities
            .iter()
            .find(|avatar| Some(&avatar.id) == self.own.as_ref());
        match own {
            _ if self.disconnected => Some("disconnects".to_owned()),
            Some(own) if self.took => Some(format!("acts at {}", units(own.x))),
            _ => None,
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
