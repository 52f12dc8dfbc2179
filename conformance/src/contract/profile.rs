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
    /// Whether one adapter process can be every node of a match. It means nothing to Rust code.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub many_nodes: bool,
    /// Whether the server can end the match.
    pub ends: bool,
    /// How long a node may try to connect before it gives up. `None` stands for `timeout_ms`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connect_timeout_ms: Option<u32>,
    /// Whether an input may be 0, when nothing is pressed.
    pub idles: bool,
    /// Whether a node may miss steps.
    pub pauses: bool,
    /// Whether the match goes on when a player or a spectator goes. It needs `timeout_ms`.
    pub leaves: bool,
    /// Whether a player may start after the others are playing.
    pub joins: bool,
    /// The most spectators in a match.
    pub spectators: usize,
    /// Whether a default check also gives its nodes damaged packets.
    pub fuzz: bool,
    /// How soon after the network heals every player has fresh inputs from every seat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery_ms: Option<u32>,
    /// The most that one node sends another in any second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_bytes_per_second: Option<u64>,
}

impl Default for StackProfile {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl StackProfile {
    pub(crate) const DEFAULT: Self = Self {
        server: false,
        tick_ms: 16,
        input_bits: 32,
        max_players: 2,
        timeout_ms: None,
        max_datagram: None,
        reuse: false,
        many_nodes: false,
        ends: false,
        connect_timeout_ms: None,
        idles: false,
        pauses: false,
        leaves: false,
        joins: false,
        spectators: 0,
        fuzz: false,
        recovery_ms: None,
        max_bytes_per_second: None,
    };

    pub(crate) fn of(hello: &Hello) -> Self {
        hello.stack.unwrap_or_default()
    }

    pub(crate) fn validate(hello: &Hello) -> Result<(), String> {
        let profile = hello.stack.ok_or("its `hello` has no `stack` object")?;
        let problem = match profile {
            Self {
                tick_ms: 0 | 1001..,
                ..
            } => "`stack.tick_ms` must be from 1 to 1000",
            Self { input_bits: 0, .. } => "`stack.input_bits` must be 1 or more",
            Self { max_players: 0, .. } => "`stack.max_players` must be 1 or more",
            Self {
                timeout_ms: Some(0),
                ..
            }
            | Self {
                max_datagram: Some(0),
                ..
            } => {
                "`stack.timeout_ms` and `stack.max_datagram` cannot be 0; leave one out \
                 for no limit"
            }
            Self {
                recovery_ms: Some(0),
                ..
            }
            | Self {
                max_bytes_per_second: Some(0),
                ..
            } => {
                "`stack.recovery_ms` and `stack.max_bytes_per_second` cannot be 0; leave one out \
                 for no budget"
            }
            Self {
                ends: true,
                server: false,
                ..
            } => "`stack.ends` needs a server",
            Self {
                leaves: true,
                timeout_ms: None,
                ..
            } => "`stack.leaves` needs `timeout_ms`, since a node may go with no warning",
            Self {
                leaves: true,
                timeout_ms: Some(600_001..),
                ..
            } => {
                "with `leaves`, `stack.timeout_ms` is at most 600,000, since matches must outlast it"
            }
            _ => {
                validate_timeout("stack.timeout_ms", profile.timeout_ms, profile.tick_ms)?;
                return validate_timeout(
                    "stack.connect_timeout_ms",
                    profile.connect_timeout_ms,
                    profile.tick_ms,
                );
            }
        };
        Err(problem.to_owned())
    }

    /// For each ability: whether it is declared, and what in `hello` would declare it.
    pub(crate) fn abilities(&self) -> Vec<(bool, &'static str)> {
        vec![
            (self.idles, r#""idles":true"#),
            (self.pauses, r#""pauses":true"#),
            (self.leaves, r#""leaves":true"#),
            (self.joins, r#""joins":true"#),
            (self.spectators > 0, r#""spectators":1"#),
            (self.fuzz, r#""fuzz":true"#),
        ]
    }

    /// How many ticks cover this many milliseconds.
    pub(crate) fn ticks(&self, ms: u32) -> u32 {
        self.timing().ticks(ms)
    }

    pub(crate) fn timing(&self) -> Timing {
        Timing {
            tick_ms: self.tick_ms,
            timeout_ms: self.timeout_ms,
            connect_timeout_ms: self.connect_timeout_ms.or(self.timeout_ms),
        }
    }
}

pub(super) fn validate_timeout(
    name: &str,
    timeout: Option<u32>,
    tick_ms: u32,
) -> Result<(), String> {
    match timeout {
        Some(timeout) if timeout < MIN_TIMEOUT_TICKS * tick_ms => Err(format!(
            "`{name}` is {timeout}, which is under {MIN_TIMEOUT_TICKS} ticks of \
                 {tick_ms} ms and leaves no room to lose packets; both are in milliseconds, not \
                 seconds or ticks"
        )),
        _ => Ok(()),
    }
}
