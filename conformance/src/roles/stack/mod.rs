//! The `stack` role. A case is a whole match, and its steps are the faults of the network.

mod judge;
mod links;
mod model;
mod node;
mod peer;
mod play;
mod quirks;
mod recovery;
mod reference;
mod schedule;
pub mod simulate;
mod situations;
mod table;
mod tokens;

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use crate::case::Entry;
use crate::hello::Hello;
use crate::network::Weather;
use crate::role::{FindSituations, Generator, Play, Role};
use crate::runner::Engine;
pub use node::{
    Confirmed, Incoming, Node, NodeConfig, NodeReply, NodeState, NodeStep, Packet, StackProfile,
};
use schedule::Step;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct StackConfig {
    pub players: usize,
    /// For the nodes' own randomness, and for the tokens.
    #[serde(with = "wide")]
    pub seed: u64,
    /// The steady delay each way, which stays after the network heals.
    pub latency_ms: u32,
    /// Whether ticks count from when every player is playing, and not from time zero.
    pub clean_start: bool,
}

impl Default for StackConfig {
    fn default() -> Self {
        Self { players: 2, seed: 0, latency_ms: 0, clean_start: false }
    }
}

/// A match has no replies to expect: the judge's rules are all there is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoExpectation {}

/// Refuses a network that the user has confined to a link which no match of this stack has.
pub fn validate_weather(weather: &Weather, hello: &Hello) -> Result<(), String> {
    let profile = StackProfile::of(hello);
    let largest =
        hello.fix(StackConfig { players: profile.max_players.min(16), ..StackConfig::default() });
    weather.validate_ends(largest.players, profile.server)
}

pub struct StackRole;

impl Role for StackRole {
    type Wire = node::NodeProtocol;
    type Config = StackConfig;
    type Step = Step;
    type Expect = NoExpectation;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator { make: model::generate, cases: 40, long_cases: 2 }),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const PLAY: Play<Self> = play::play;
    const SITUATIONS: FindSituations<Self> = |case, _, _| [situations::of(case)].into();
    const IS_MATCH: bool = true;

    fn validate_entries(entries: &[Entry<Self>]) -> Result<(), String> {
        schedule::refuse_too_many_at_once(entries.iter().map(|entry| &*entry.step))
    }

    fn validate_hello(hello: &Hello) -> Result<(), String> {
        StackProfile::validate(hello)
    }

    fn validate_config(config: &StackConfig) -> Result<(), String> {
        match config {
            StackConfig { players: 0 | 17.., .. } => {
                Err("`players` must be from 1 to 16".to_owned())
            }
            StackConfig { latency_ms: 1001.., .. } => {
                Err("`latency_ms` is at most 1000".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn validate_step(config: &StackConfig, step: &Step) -> Result<(), String> {
        step.validate(config.players)
    }

    fn validate_expect(_: &StackConfig, _: &NoExpectation) -> Result<(), String> {
        Err("the steps of a stack take no `expect`".to_owned())
    }

    fn unsupported(config: &StackConfig, entries: &[Entry<Self>], hello: &Hello) -> Option<String> {
        let profile = StackProfile::of(hello);
        let fewest = profile.max_players.min(2);
        if !(fewest..=profile.max_players).contains(&config.players)
            && !hello.fixed.contains_key("players")
        {
            return Some(format!("needs {}", crate::text::count(config.players as u64, "player")));
        }
        if config.latency_ms > links::max_latency(&profile) {
            return Some("needs a longer `timeout_ms`".to_owned());
        }
        (!profile.ends && entries.iter().any(|entry| matches!(*entry.step, Step::End { .. })))
            .then(|| "needs a stack that declares `ends`".to_owned())
    }

    fn fit(config: &StackConfig, step: &mut Step) {
        step.fit(config.players);
    }

    fn simpler(_: &StackConfig, step: &Step) -> Vec<Step> {
        step.with_later_start()
    }
}
