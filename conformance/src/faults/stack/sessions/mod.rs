//! Lockstep through a server that keeps a session for each player. A frame waits for everyone, also for
//! one who is away, and a node that is far behind is sent the state.

mod client;
mod server;

use serde::{Deserialize, Serialize};

use super::Kind::{self, *};
use super::TIMEOUT_MS;
use crate::contract::{Declared, Inputs, Setting, StackProfile};
use crate::net::Rejoins;
use crate::roles::matches::NodeConfig;
use crate::roles::stack::Node;

const TICK_MS: u64 = 20;
const REJOIN_MS: u64 = 8000;
/// The server keeps so many frames.
const HISTORY: usize = 64;

pub fn declared(kind: Kind) -> Declared<StackProfile> {
    let mut profile = StackProfile {
        server: true,
        tick_ms: TICK_MS as u32,
        max_players: 4,
        timeout_ms: Some(TIMEOUT_MS),
        reuse: true,
        idles: true,
        pauses: true,
        leaves: true,
        spectators: 1,
        rejoins: Rejoins::BOTH,
        rejoin_ms: Some(REJOIN_MS as u32),
        frame_ms: Some([7, 50]),
        inputs: Some(Inputs::ExactlyOnce),
        detects_desyncs: true,
        ..StackProfile::DEFAULT
    };
    match kind {
        WaitsForEver | NearTimeout | KicksLaggards | HastyKick | PingsOn => {
            profile.rejoins = Rejoins::NEITHER;
            profile.rejoin_ms = None;
            profile.leaves = kind != WaitsForEver;
        }
        Replays => profile.rejoins.restart = false,
        PlaysOn => profile.rejoins.resume = false,
        _ => {}
    }
    profile.steps_after_disconnect = matches!(kind, PingsOn | PlaysOn);
    if matches!(kind, KicksLaggards | HastyKick) {
        profile.max_lag_ms = Some(HISTORY as u32 * TICK_MS as u32);
    }
    let settings = [
        ("window", Setting::new([12, 6, 24]).live()),
        ("particles", Setting::new([true, false]).per_node().live()),
    ];
    Declared {
        settings: settings
            .map(|(name, setting)| (name.to_owned(), setting))
            .into(),
        ..profile.into()
    }
}

pub fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    if config.node == config.players {
        Box::new(server::Server::new(config, kind))
    } else {
        Box::new(client::Client::new(config, kind))
    }
}

#[derive(Serialize, Deserialize)]
enum Up {
    Hello,
    Report {
        now: u64,
        /// Inputs are numbered from 0 on each connection.
        first: usize,
        inputs: Vec<u32>,
        /// How many frames the sender has played, and its state after them.
        frames: usize,
        state: u64,
    },
    Goodbye,
}

#[derive(Serialize, Deserialize)]
enum Down {
    Frames {
        /// How many inputs have arrived, and how many of those are in frames.
        received: usize,
        used: usize,
        first: usize,
        frames: Vec<Vec<u32>>,
    },
    /// After so many frames.
    State {
        frames: usize,
        state: u64,
    },
    Refused,
}
