//! One node of a stack, as the protocol and the Rust API see it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::count;
use crate::contract::{CaseFormat, Entry, Hello, MatchConfig, Protocol, StackProfile};
use crate::net::{Impairment, Incoming, Packet, Step, refuse_too_many_at_once};
use crate::roles::lockstep_client::ClientRole;
use crate::roles::room::RoomRole;

/// A player or the server of any netcode, with its own wire format.
pub trait Node {
    /// Advances one tick.
    fn step(&mut self, step: &NodeStep) -> NodeReply;
}

/// Which node to be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeConfig {
    /// Players are `0..players`, and the server is `players`.
    pub node: usize,
    /// How many players the match has.
    pub players: usize,
    /// For any randomness that the node needs.
    #[serde(default)]
    pub seed: u32,
    /// Numbers that `tickspec simulate` passes on, for the node to tune.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "BTreeMap<String, f64>"))]
    pub settings: BTreeMap<String, serde_json::Number>,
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
    /// A player's input token, which is offered again until it is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<u32>,
    /// Tells the server to end the match.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub end: bool,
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
pub struct Confirmed {
    /// Its number.
    pub frame: i64,
    /// The tokens of each seat.
    pub inputs: Vec<Vec<i64>>,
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
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Step(NodeStep),
}

pub struct NodeProtocol;

impl Protocol for NodeProtocol {
    const NAME: &'static str = "stack";

    type Setup = NodeConfig;
    type Request = Request;
    type Reply = NodeReply;
    type Api = dyn Node;

    fn drive(node: &mut Self::Api, Request::Step(step): &Request) -> NodeReply {
        node.step(step)
    }

    fn reference(config: &NodeConfig) -> Result<Box<dyn Node>, String> {
        super::reference::new(config, RoomRole::reference, ClientRole::reference)
    }
}

/// A match has no replies to expect: the judge's rules are all there is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoExpectation {}

/// Refuses a network that the user has confined to a link which no match of this stack has.
pub fn validate_impairment(impairment: &Impairment, hello: &Hello) -> Result<(), String> {
    let profile = StackProfile::of(hello);
    let largest = hello.fix(MatchConfig {
        players: profile.max_players.min(16),
        ..MatchConfig::default()
    });
    impairment.validate_ends(largest.players, profile.server)
}

pub struct StackRole;

impl CaseFormat for StackRole {
    type Config = MatchConfig;
    type Step = Step;
    type Expect = NoExpectation;

    fn validate_entries(entries: &[Entry]) -> Result<(), String> {
        refuse_too_many_at_once(entries.iter().map(|entry| entry.step.get()))
    }

    fn validate_hello(hello: &Hello) -> Result<(), String> {
        StackProfile::validate(hello)
    }

    fn validate_config(config: &MatchConfig) -> Result<(), String> {
        match config {
            MatchConfig {
                players: 0 | 17.., ..
            } => Err("`players` must be from 1 to 16".to_owned()),
            MatchConfig {
                latency_ms: 1001.., ..
            } => Err("`latency_ms` is at most 1000".to_owned()),
            _ => Ok(()),
        }
    }

    fn validate_step(config: &MatchConfig, step: &Step) -> Result<(), String> {
        step.validate(config.players)
    }

    fn validate_expect(_: &MatchConfig, _: &NoExpectation) -> Result<(), String> {
        Err("the steps of a stack take no `expect`".to_owned())
    }

    fn unsupported(config: &MatchConfig, entries: &[Entry], hello: &Hello) -> Option<String> {
        let profile = StackProfile::of(hello);
        let fewest = profile.max_players.min(2);
        if !(fewest..=profile.max_players).contains(&config.players)
            && !hello.fixed.contains_key("players")
        {
            return Some(format!("needs {}", count(config.players as u64, "player")));
        }
        if config.latency_ms > profile.timing().max_latency() {
            return Some("needs a longer `timeout_ms`".to_owned());
        }
        (!profile.ends
            && entries
                .iter()
                .any(|entry| matches!(entry.step.get(), Step::End { .. })))
        .then(|| "needs a stack that declares `ends`".to_owned())
    }

    fn fit(config: &MatchConfig, step: &mut Step) {
        step.fit(config.players);
    }

    fn simpler(_: &MatchConfig, step: &Step) -> Vec<Step> {
        step.with_later_start()
    }
}
