//! What a stack says about itself.

use serde::{Deserialize, Serialize};

use super::Hello;
use crate::net::Timing;

/// Packets are lost only for half of the timeout, so a shorter one would leave none to lose.
const MIN_TIMEOUT_TICKS: u32 = 5;

/// What the runner must know of a stack. Start from the default, and set its fields.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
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
            Some(Self {
                tick_ms: 0 | 1001..,
                ..
            }) => Err("`stack.tick_ms` must be from 1 to 1000".to_owned()),
            Some(Self { input_bits: 0, .. }) => {
                Err("`stack.input_bits` must be 1 or more".to_owned())
            }
            Some(Self { max_players: 0, .. }) => {
                Err("`stack.max_players` must be 1 or more".to_owned())
            }
            Some(
                Self {
                    timeout_ms: Some(0),
                    ..
                }
                | Self {
                    max_datagram: Some(0),
                    ..
                },
            ) => Err(
                "`stack.timeout_ms` and `stack.max_datagram` cannot be 0; leave one out \
                 for no limit"
                    .to_owned(),
            ),
            Some(Self {
                timeout_ms: Some(timeout),
                tick_ms,
                ..
            }) if timeout < MIN_TIMEOUT_TICKS * tick_ms => Err(format!(
                "`stack.timeout_ms` is {timeout}, which is under {MIN_TIMEOUT_TICKS} \
                 ticks of {tick_ms} ms and leaves no room to lose packets; both are in \
                 milliseconds, not seconds or ticks"
            )),
            Some(Self {
                ends: true,
                server: false,
                ..
            }) => Err("`stack.ends` needs a server".to_owned()),
            Some(_) => Ok(()),
        }
    }

    /// How many ticks cover this many milliseconds.
    pub(crate) fn ticks(&self, ms: u32) -> u32 {
        self.timing().ticks(ms)
    }

    pub(crate) fn timing(&self) -> Timing {
        Timing {
            tick_ms: self.tick_ms,
            timeout_ms: self.timeout_ms,
        }
    }
}
