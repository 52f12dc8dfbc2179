//! What a replica says about itself.

use serde::{Deserialize, Serialize};
#[cfg(feature = "cli")]
use tickspec_proto::json::Float;
use tickspec_proto::json::float;

use super::{Ability, Terms};
use crate::net::{Comeback, Rejoins, Timing};

/// Prediction is tried at no longer a round trip than this.
const LONGEST_PREDICTION_MS: u32 = 500;
/// A shorter round trip, in ticks, is too short to tell a prediction from an answer.
const SHORTEST_PREDICTION_TICKS: u32 = 4;
const MAX_COAST_MS: u32 = 10_000;

/// What a game promises of its one-shot actions, events or commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Actions {
    /// One may be lost.
    AtMostOnce,
    /// Each happens, however late.
    ExactlyOnce,
}

/// What the runner must know of a replica. Start from the default, and set its fields.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ReplicaProfile {
    /// How often each node is stepped.
    pub tick_ms: u32,
    /// The most players in a match.
    pub max_players: usize,
    /// Two positions this close are equal.
    pub tolerance: f64,
    /// The longest round trip that prediction hides.
    pub predict_ms: Option<u32>,
    /// How long an avatar is still drawn moving after its input is released.
    pub coast_ms: u32,
    /// How far a prediction may be out. It may be infinite.
    #[serde(with = "float")]
    #[cfg_attr(feature = "cli", schemars(with = "Float"))]
    pub own_slack: f64,
    /// How far an extrapolation may be out. It may be infinite.
    #[serde(with = "float")]
    #[cfg_attr(feature = "cli", schemars(with = "Float"))]
    pub remote_slack: f64,
    /// Whether remote avatars move between snapshots.
    pub smooth: bool,
    /// What it promises of its one-shot action, if it has one.
    pub actions: Option<Actions>,
    /// The top speed in units a second, if the server enforces it.
    pub max_speed: Option<f64>,
    /// Whether the server moves an avatar when it is told to.
    pub pushes: bool,
    /// Whether the server removes a player when it is told to.
    pub leaves: bool,
    /// The silence after which a node may disconnect.
    pub timeout_ms: Option<u32>,
    /// The longest packet that is not reliable.
    pub max_datagram: Option<usize>,
    /// Whether an adapter's process can serve another case.
    pub reuse: bool,
    /// Whether one adapter process can be every node of a match. It means nothing to Rust code.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub many_nodes: bool,
    /// Whether a default check also gives its nodes damaged packets.
    pub fuzz: bool,
    /// How long a player may try to connect before it gives up. `None` stands for `timeout_ms`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connect_timeout_ms: Option<u32>,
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
    /// Whether its players move avatars. Otherwise it has only a world.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub avatars: bool,
}

impl Default for ReplicaProfile {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl ReplicaProfile {
    pub(crate) const DEFAULT: Self = Self {
        tick_ms: 16,
        max_players: 2,
        tolerance: 0.01,
        predict_ms: None,
        coast_ms: 0,
        own_slack: 0.0,
        remote_slack: 0.0,
        smooth: false,
        actions: None,
        max_speed: None,
        pushes: false,
        leaves: false,
        timeout_ms: None,
        max_datagram: None,
        reuse: false,
        many_nodes: false,
        fuzz: false,
        connect_timeout_ms: None,
        max_bytes_per_second: None,
        degrades: false,
        rejoins: Rejoins::NEITHER,
        rejoin_ms: None,
        steps_after_disconnect: false,
        frame_ms: None,
        avatars: true,
    };

    pub(crate) fn terms(&self) -> Terms {
        Terms {
            timing: self.timing(),
            has_connect_timeout: self.connect_timeout_ms.is_some(),
            has_server: true,
            max_players: self.max_players,
            max_spectators: 0,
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
        self.terms().validate("replica")?;
        let is_positive = |number: f64| number > 0.0 && number.is_finite();
        let is_slack = |number: f64| number >= 0.0;
        let problem = if self.tolerance != 0.0 && !is_positive(self.tolerance) {
            "`replica.tolerance` must be finite, and 0 or more"
        } else if self
            .predict_ms
            .is_some_and(|ms| ms < SHORTEST_PREDICTION_TICKS * self.tick_ms)
        {
            "`replica.predict_ms` must be 4 ticks or more, in milliseconds; leave it out for no prediction"
        } else if self.coast_ms > MAX_COAST_MS {
            "`replica.coast_ms` must be at most 10,000"
        } else if !is_slack(self.own_slack) {
            "`replica.own_slack` must be 0 or more"
        } else if !is_slack(self.remote_slack) {
            "`replica.remote_slack` must be 0 or more"
        } else if !self.max_speed.is_none_or(is_positive) {
            "`replica.max_speed` must be above 0; leave it out for no limit"
        } else {
            return Ok(());
        };
        Err(problem.to_owned())
    }

    pub(crate) fn abilities(&self, has_world: bool) -> Vec<Ability> {
        let of_avatars = [
            Ability::new("predict_ms", "500", self.predict_ms.is_some()),
            Ability::flag("smooth", self.smooth),
            Ability::new("actions", r#""exactly_once""#, self.actions.is_some()),
            Ability::flag("pushes", self.pushes),
        ];
        let of_any = [
            Ability::new("max_players", "3", self.max_players > 2),
            Ability::flag("leaves", self.leaves),
            Ability::flag("fuzz", self.fuzz),
            Ability::new(
                "rejoins",
                r#"["resume","restart"]"#,
                !self.rejoins.is_neither(),
            ),
            Ability::new("world", r#"{"changes":["spawn","remove"]}"#, has_world),
        ];
        of_avatars
            .into_iter()
            .filter(|_| self.avatars)
            .chain(of_any)
            .collect()
    }

    /// The steady delay each way at which a prediction must be prompt.
    pub(crate) fn prompt_latency_ms(&self) -> Option<u32> {
        let round_trip_ticks = self.predict_ms?.min(LONGEST_PREDICTION_MS) / self.tick_ms;
        Some(round_trip_ticks.max(SHORTEST_PREDICTION_TICKS) / 2 * self.tick_ms)
    }

    /// Each of two positions may be out by the tolerance.
    pub(crate) fn own_margin(&self) -> f64 {
        2.0 * self.tolerance + self.own_slack
    }

    pub(crate) fn remote_margin(&self) -> f64 {
        2.0 * self.tolerance + self.remote_slack
    }
}
