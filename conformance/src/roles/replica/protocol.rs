//! One node of a replica, as the protocol and the Rust API see it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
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
    pub settings: BTreeMap<String, Value>,
    /// What the server is to do to its world, or a player to command, in order, as the step begins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

/// One thing that is to happen in a world. A node ignores one that does not apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// One of the names that the world declares.
    pub what: String,
    /// Chooses its target and its value, modulo what exists. It is below 2^31.
    pub pick: u32,
}

/// Each entity's object of fields, by id.
pub type World = BTreeMap<String, Value>;
/// By player, the ids that the server keeps from it.
pub type Hidden = BTreeMap<usize, Vec<String>>;

#[derive(Deserialize)]
struct Id(#[serde(deserialize_with = "any_text")] String);

fn texts(ids: Vec<Id>) -> Vec<String> {
    ids.into_iter().map(|Id(text)| text).collect()
}

fn ids<'de, D: Deserializer<'de>>(reader: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(reader).map(texts)
}

fn ids_by_player<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Hidden>, D::Error> {
    let lists = Option::<BTreeMap<usize, Vec<Id>>>::deserialize(reader)?;
    Ok(lists.map(|lists| {
        lists
            .into_iter()
            .map(|(player, list)| (player, texts(list)))
            .collect()
    }))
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
    /// Its whole view of the world: each entity's object of fields, by id. `None` is "as before".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world: Option<BTreeMap<String, Value>>,
    /// From the server: by player, the ids of the entities and avatars that it keeps from it. `None` is "as before".
    #[serde(
        deserialize_with = "ids_by_player",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(
        feature = "cli",
        schemars(with = "Option<BTreeMap<usize, Vec<Value>>>")
    )]
    pub hidden: Option<BTreeMap<usize, Vec<String>>>,
    /// The ids of the events that the server has raised in this step, or that a player has played.
    #[serde(deserialize_with = "ids", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Value>"))]
    pub events: Vec<String>,
    /// The ids of the commands that a player has given in this step, or that the server has taken up.
    #[serde(deserialize_with = "ids", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Value>"))]
    pub commands: Vec<String>,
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
            _ if !self.events.is_empty() => Some(format!("events: {}", self.events.join(", "))),
            _ if !self.commands.is_empty() => {
                Some(format!("commands: {}", self.commands.join(", ")))
            }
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
