//! One node of a stack, as the protocol and the Rust API see it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{quirks, reference};
use crate::hello::Hello;
use crate::quirk::Quirk;
use crate::role::Protocol;
use crate::subject::Subject;
use crate::wire::packet::{Hex, hex_bytes};

/// Packets are lost only for half of the timeout, so a shorter one would leave none to lose.
const MIN_TIMEOUT_TICKS: u32 = 5;

/// A player or the server of any netcode, with its own wire format.
pub trait Node {
    /// Advances one tick.
    fn step(&mut self, step: &NodeStep) -> NodeReply;
}

impl Subject {
    /// A stack of [`Node`]s. `make` is called for each node of each match.
    pub fn stack<T: Node + 'static>(
        profile: StackProfile,
        make: impl Fn(&NodeConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        let mut subject = Self::of::<NodeProtocol, T>(move |config| Box::new(make(config)));
        subject.hello.stack = Some(profile);
        subject
    }
}

/// What the runner must know of a stack. Start from the default, and set its fields.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct StackProfile {
    /// Whether there is a server, besides the players.
    pub server: bool,
    /// How often each node is stepped.
    pub tick_ms: u32,
    /// How many bits of an input reach the other players.
    pub input_bits: u32,
    /// The most players in a match.
    pub max_players: usize,
    /// The silence after which a node may disconnect.
    pub timeout_ms: Option<u32>,
    /// The longest packet that is not reliable.
    pub max_datagram: Option<usize>,
    /// Whether an adapter's process can serve another case.
    pub reuse: bool,
    /// Whether the server can end the match.
    pub ends: bool,
}

impl Default for StackProfile {
    fn default() -> Self {
        Self {
            server: false,
            tick_ms: 16,
            input_bits: 32,
            max_players: 2,
            timeout_ms: None,
            max_datagram: None,
            reuse: false,
            ends: false,
        }
    }
}

impl StackProfile {
    pub(crate) fn of(hello: &Hello) -> Self {
        hello.stack.unwrap_or_default()
    }

    pub(crate) fn validate(hello: &Hello) -> Result<(), String> {
        match hello.stack {
            None => Err("its `hello` has no `stack` object".to_owned()),
            Some(Self { tick_ms: 0 | 1001.., .. }) => Err("`stack.tick_ms` must be from 1 to 1000".to_owned()),
            Some(Self { input_bits: 0, .. }) => Err("`stack.input_bits` must be 1 or more".to_owned()),
            Some(Self { max_players: 0, .. }) => Err("`stack.max_players` must be 1 or more".to_owned()),
            Some(Self { timeout_ms: Some(0), .. } | Self { max_datagram: Some(0), .. }) => {
                Err("`stack.timeout_ms` and `stack.max_datagram` cannot be 0; leave one out for no limit".to_owned())
            }
            Some(Self { timeout_ms: Some(timeout), tick_ms, .. }) if timeout < MIN_TIMEOUT_TICKS * tick_ms => Err(format!(
                "`stack.timeout_ms` is {timeout}, which is under {MIN_TIMEOUT_TICKS} ticks of {tick_ms} ms and leaves no room to lose packets; both are in milliseconds, not seconds or ticks"
            )),
            Some(Self { ends: true, server: false, .. }) => Err("`stack.ends` needs a server".to_owned()),
            Some(_) => Ok(()),
        }
    }

    /// How many ticks cover this many milliseconds.
    pub(crate) fn ticks(&self, ms: u32) -> u32 {
        ms.div_ceil(self.tick_ms)
    }
}

/// Which node to be.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    #[schemars(with = "BTreeMap<String, f64>")]
    pub settings: BTreeMap<String, serde_json::Number>,
}

/// A packet that has arrived.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Incoming {
    /// The node that sent it.
    pub from: usize,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[schemars(with = "Hex")]
    pub packet: Vec<u8>,
}

/// What a node is given in a tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

/// A packet that a node sends.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Packet {
    /// The node that it is for.
    #[serde(default)]
    pub to: usize,
    /// Its bytes.
    #[serde(with = "hex_bytes")]
    #[schemars(with = "Hex")]
    pub packet: Vec<u8>,
    /// Whether it may only be delayed.
    #[serde(default)]
    pub reliable: bool,
}

/// A frame that has become final.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Confirmed {
    /// Its number.
    pub frame: i64,
    /// The tokens of each seat.
    pub inputs: Vec<Vec<i64>>,
}

/// What a node did in a tick. Start from the default, and set its fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Step(NodeStep),
}

pub struct NodeProtocol;

impl Protocol for NodeProtocol {
    const NAME: &'static str = "stack";
    const QUIRKS: &'static [Quirk] = quirks::QUIRKS;
    type Setup = NodeConfig;
    type Request = Request;
    type Reply = NodeReply;
    type Api = dyn Node;

    fn drive(node: &mut Self::Api, Request::Step(step): &Request) -> NodeReply {
        node.step(step)
    }

    fn reference(config: &NodeConfig) -> Result<Box<dyn Node>, String> {
        reference::new(config, reference::Parts::default())
    }

    fn quirky(config: &NodeConfig, quirk: usize) -> Box<dyn Node> {
        quirks::new(config, quirk)
    }

    fn introduce(hello: &mut Hello, quirk: Option<usize>) {
        hello.stack = Some(quirk.map_or(reference::PROFILE, quirks::profile));
    }
}
