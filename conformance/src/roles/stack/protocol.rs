//! One node of a stack, as the protocol and the Rust API see it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::optional_text;
use crate::net::{Closed, Incoming, Packet};
use crate::roles::matches::Answer;

/// A player, a spectator or the server of any netcode, with its own wire format.
pub trait Node {
    /// Advances one tick.
    fn step(&mut self, step: &NodeStep) -> NodeReply;
}

/// What a node is given in a tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct NodeStep {
    /// The time in milliseconds.
    pub now: u64,
    /// The packets that have arrived.
    pub receive: Vec<Incoming>,
    /// A player's input token, which is offered again until it is taken. It is 0 while nothing is
    /// pressed, in a stack that declares `idles`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<u32>,
    /// Tells the server to end the match.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub end: bool,
    /// Tells a node that this step is its last.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub leave: bool,
    /// Tells a player that it has a new connection from this step on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rejoin: bool,
    /// The connections of other nodes that have closed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<Closed>,
    /// The settings that change now, with their new values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, serde_json::Value>,
    /// Tells a player to change its final game state, so that it is out of sync.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub spoil: bool,
}

/// Whether a node is in the match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NodeState {
    /// Not yet.
    #[default]
    Connecting,
    /// It is.
    Playing,
    /// It has given up.
    Disconnected,
}

/// A frame that has become final.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Confirmed {
    /// Its number.
    pub frame: i64,
    /// The tokens of each seat.
    pub inputs: Vec<Vec<i64>>,
    /// The game's state after it.
    #[serde(
        deserialize_with = "optional_text",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(feature = "cli", schemars(with = "serde_json::Value"))]
    pub hash: Option<String>,
    /// Whether the node took that state from another, and skipped the frames before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loaded: bool,
}

impl Confirmed {
    /// A frame with the tokens of each seat, and no hash.
    pub fn new(frame: i64, inputs: Vec<Vec<i64>>) -> Self {
        Self {
            frame,
            inputs,
            hash: None,
            loaded: false,
        }
    }

    /// A frame whose state the node has taken from another, with that state's hash.
    pub fn loaded(frame: i64, hash: impl ToString) -> Self {
        Self {
            loaded: true,
            ..Self::new(frame, Vec::new()).with_hash(hash)
        }
    }

    /// Adds a hash of the game's state after the frame, which is compared as text.
    #[must_use]
    pub fn with_hash(self, hash: impl ToString) -> Self {
        Self {
            hash: Some(hash.to_string()),
            ..self
        }
    }
}

/// What a node did in a tick. Start from the default, and set its fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct NodeReply {
    /// Whether it is in the match.
    pub state: NodeState,
    /// A playing player's place in a frame's inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<i64>,
    /// Whether it took this tick's input.
    pub took: bool,
    /// The packets that it sends.
    pub send: Vec<Packet>,
    /// The frames that became final, in order.
    pub confirmed: Vec<Confirmed>,
    /// Whether it has confirmed the last frame of a match that has ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub finished: bool,
    /// How many frames it first asked for again, if it counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<u32>,
    /// How many frames it has simulated past its last final one, if it predicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<u32>,
    /// Whether it has found that the players' states differ.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub desync: bool,
}

impl Answer for NodeReply {
    fn packets(&mut self) -> &mut Vec<Packet> {
        &mut self.send
    }

    fn deed(&self) -> Option<String> {
        Some(match &self.confirmed[..] {
            _ if self.state == NodeState::Disconnected => "disconnects".to_owned(),
            _ if self.desync => "reports a desync".to_owned(),
            [] => return None,
            [.., last] if last.loaded => format!("loads frame {}", last.frame),
            [first, .., last] if first.frame != last.frame => {
                format!("confirms frames {} to {}", first.frame, last.frame)
            }
            [only, ..] => format!("confirms frame {}", only.frame),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Step(NodeStep),
}

pub struct NodeProtocol;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_the_same_text_as_a_number_or_a_string() {
        let line = r#"{"confirmed":[{"hash":12},{"hash":"12"},{"hash":12.0},{"hash":null},{},
            {"hash":18446744073709551615}]}"#;
        let reply: NodeReply = serde_json::from_str(line).unwrap();
        let hashes = Vec::from_iter(reply.confirmed.iter().map(|frame| frame.hash.as_deref()));
        let twelve = Some("12");
        assert_eq!(
            hashes,
            [
                twelve,
                twelve,
                twelve,
                None,
                None,
                Some("18446744073709551615")
            ]
        );
    }
}
