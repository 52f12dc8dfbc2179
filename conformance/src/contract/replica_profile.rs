//! What a replica says about itself.

use serde::{Deserialize, Serialize};
#[cfg(feature = "cli")]
use tickspec_proto::json::Float;
use tickspec_proto::json::float;

use super::Hello;
use super::profile::validate_timeout;
use crate::net::Timing;

/// Prediction is tried at no longer a round trip than this.
const LONGEST_PREDICTION_MS: u32 = 500;

/// What a game promises of its one-shot actions.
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
    };

    pub(crate) fn of(hello: &Hello) -> Self {
        hello.replica.unwrap_or_default()
    }

    pub(crate) fn validate(hello: &Hello) -> Result<(), String> {
        let profile = hello.replica.ok_or("its `hello` has no `replica` object")?;
        let is_positive = |number: f64| number > 0.0 && number.is_finite();
        let demands = [
            (
                (1..=1000).contains(&profile.tick_ms),
                "tick_ms",
                "from 1 to 1000",
            ),
            (profile.max_players >= 1, "max_players", "1 or more"),
            (
                profile.tolerance == 0.0 || is_positive(profile.tolerance),
                "tolerance",
                "finite, and 0 or more",
            ),
            (
                profile
                    .predict_ms
                    .is_none_or(|ms| ms / 4 >= profile.tick_ms),
                "predict_ms",
                "4 ticks or more, in milliseconds; leave it out for no prediction",
            ),
            (profile.coast_ms <= 10_000, "coast_ms", "at most 10,000"),
            (profile.own_slack >= 0.0, "own_slack", "0 or more"),
            (profile.remote_slack >= 0.0, "remote_slack", "0 or more"),
            (
                profile.max_speed.is_none_or(is_positive),
                "max_speed",
                "above 0; leave it out for no limit",
            ),
            (
                profile.max_datagram != Some(0),
                "max_datagram",
                "above 0; leave it out for no limit",
            ),
        ];
        if let Some((_, field, demand)) = demands.into_iter().find(|demand| !demand.0) {
            return Err(format!("`replica.{field}` must be {demand}"));
        }
        validate_timeout("replica.timeout_ms", profile.timeout_ms, profile.tick_ms)
    }

    /// For each ability: whether it is declared, and what in `hello` would declare it.
    pub(crate) fn abilities(&self) -> Vec<(bool, &'static str)> {
        vec![
            (self.predict_ms.is_some(), r#""predict_ms":500"#),
            (self.smooth, r#""smooth":true"#),
            (self.actions.is_some(), r#""actions":"exactly_once""#),
            (self.max_players > 2, r#""max_players":3"#),
            (self.pushes, r#""pushes":true"#),
            (self.leaves, r#""leaves":true"#),
            (self.fuzz, r#""fuzz":true"#),
        ]
    }

    /// The steady delay each way at which a prediction must be prompt.
    pub(crate) fn prompt_latency(&self) -> Option<u32> {
        let ticks = self.predict_ms?.min(LONGEST_PREDICTION_MS) / 2 / self.tick_ms;
        Some(ticks.max(2) * self.tick_ms)
    }

    pub(crate) fn margin(&self, is_predicted: bool) -> f64 {
        2.0 * self.tolerance
            + if is_predicted {
                self.own_slack
            } else {
                self.remote_slack
            }
    }

    pub(crate) fn timing(&self) -> Timing {
        Timing {
            tick_ms: self.tick_ms,
            timeout_ms: self.timeout_ms,
            connect_timeout_ms: self.timeout_ms,
        }
    }
}
