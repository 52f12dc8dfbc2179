//! What a stack says about itself.

use serde::{Deserialize, Serialize};

use super::{Ability, Terms};
use crate::net::{Comeback, Rejoins, Timing};

/// A match in which a node goes must outlast the timeout, twice.
const MAX_LEAVER_TIMEOUT_MS: u32 = 600_000;
/// Any player is a tick or two behind another.
const MIN_LAG_TICKS: u64 = 5;

/// What a stack promises of the inputs that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Inputs {
    /// Each is in one frame, in order.
    ExactlyOnce,
}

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
    /// Whether it recovers slowly after trouble, or plays worse from then on, by design.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub degrades: bool,
    /// The ways in which a player whose connection has ended comes back.
    #[serde(skip_serializing_if = "Rejoins::is_neither")]
    pub rejoins: Rejoins,
    /// How long a player may be away, and still rejoin. `None` is no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejoin_ms: Option<u32>,
    /// Whether a node that has disconnected still gets steps, as a program does that keeps its session open.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub steps_after_disconnect: bool,
    /// The shortest and the longest frame of a player, if players have their own frame rates and clocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_ms: Option<[u32; 2]>,
    /// How far a player or a spectator may fall behind before it is dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_lag_ms: Option<u32>,
    /// What it promises of the inputs that it takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Inputs>,
    /// Whether it reports that the players' states differ.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub detects_desyncs: bool,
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
        degrades: false,
        rejoins: Rejoins::NEITHER,
        rejoin_ms: None,
        steps_after_disconnect: false,
        frame_ms: None,
        max_lag_ms: None,
        inputs: None,
        detects_desyncs: false,
    };

    pub(crate) fn terms(&self) -> Terms {
        Terms {
            timing: self.timing(),
            has_connect_timeout: self.connect_timeout_ms.is_some(),
            has_server: self.server,
            max_players: self.max_players,
            max_spectators: self.spectators,
            max_datagram: self.max_datagram,
            max_bytes_per_second: self.max_bytes_per_second,
            reuse: self.reuse,
            many_nodes: self.many_nodes,
            fuzz: self.fuzz,
            comeback: Comeback::new(self.rejoins, self.rejoin_ms, self.steps_after_disconnect),
        }
    }

    pub(crate) fn timing(&self) -> Timing {
        Timing::new(self.tick_ms, self.timeout_ms, self.connect_timeout_ms)
            .with_frames(self.frame_ms)
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        self.terms().validate("stack")?;
        let problem = if self.input_bits == 0 {
            "`stack.input_bits` must be 1 or more"
        } else if self.recovery_ms == Some(0) {
            "`stack.recovery_ms` cannot be 0; leave it out for no budget"
        } else if self
            .max_lag_ms
            .is_some_and(|ms| u64::from(ms) < MIN_LAG_TICKS * u64::from(self.tick_ms))
        {
            "`stack.max_lag_ms` is under 5 ticks of `stack.tick_ms`; both are in milliseconds, not frames"
        } else if self.detects_desyncs && self.max_players < 2 {
            "`stack.detects_desyncs` needs a `stack.max_players` of 2 or more, to have states to compare"
        } else if self.ends && !self.server {
            "`stack.ends` needs a server"
        } else if self.leaves && self.timeout_ms.is_none() {
            "`stack.leaves` needs `timeout_ms`, since a node may go with no warning"
        } else if self.leaves && self.timeout_ms > Some(MAX_LEAVER_TIMEOUT_MS) {
            "with `leaves`, `stack.timeout_ms` is at most 600,000, since matches must outlast it"
        } else {
            return Ok(());
        };
        Err(problem.to_owned())
    }

    pub(crate) fn abilities(&self) -> Vec<Ability> {
        vec![
            Ability::flag("idles", self.idles),
            Ability::flag("pauses", self.pauses),
            Ability::flag("leaves", self.leaves),
            Ability::flag("joins", self.joins),
            Ability::new("spectators", "1", self.spectators > 0),
            Ability::flag("fuzz", self.fuzz),
            Ability::new(
                "rejoins",
                r#"["resume","restart"]"#,
                !self.rejoins.is_neither(),
            ),
        ]
    }
}
