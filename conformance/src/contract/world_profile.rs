//! What a replica says about its world: what can happen in it, and how its fields are compared.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Actions, ReplicaProfile};
use crate::base::clip;

const MAX_KINDS: usize = 256;
const MAX_FIELDS: usize = 4096;
/// An agreement is not waited for much longer.
const MAX_SETTLE_MS: u32 = 20_000;

/// How one field of every entity is compared. The default is exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Field {
    /// Makes it a number, or a list of numbers, that may be out by this much.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// Makes it an angle, with this full turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// Whether a player may guess at it until the server answers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub predicted: bool,
}

/// By name.
pub type Fields = BTreeMap<String, Field>;

/// What the runner must know of a replica's world. Start from the default, and set its fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct WorldProfile {
    /// What the server can be told to do.
    pub changes: Vec<String>,
    /// What a player can be told to do.
    pub commands: Vec<String>,
    /// The fields that are not compared exactly, or are predicted.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, Field>,
    /// How soon a player agrees with the server on a steady network, besides two round trips.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settle_ms: Option<u32>,
    /// What it promises of its events, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Actions>,
    /// What it promises of the commands that its players send, if its replies list them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Actions>,
}

/// What a replica declares beside its profile and its settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct WithWorld {
    /// Its entities, besides the avatars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub world: Option<WorldProfile>,
}

impl Field {
    /// Otherwise a player may show values between those that the server has had, or ahead of them.
    pub(crate) fn is_exact(self) -> bool {
        self == Self::default()
    }
}

/// `place` is the object of `hello` that they come from.
pub fn validate_fields(fields: &Fields, place: &str) -> Result<(), String> {
    if fields.len() > MAX_FIELDS {
        return Err(format!("`{place}.fields` has at most {MAX_FIELDS} fields"));
    }
    for (name, field) in fields {
        let tolerance = field.tolerance.unwrap_or(0.0);
        let problem = if !(0.0..f64::INFINITY).contains(&tolerance) {
            "a `tolerance` that is finite, and 0 or more"
        } else if field
            .period
            .is_some_and(|period| period <= 2.0 * tolerance || !period.is_finite())
        {
            "a `period` of over twice its `tolerance`, or every angle would equal every other"
        } else {
            continue;
        };
        return Err(format!(
            "`{place}.fields.{}` must have {problem}",
            clip(name, 60)
        ));
    }
    Ok(())
}

impl WorldProfile {
    /// The names that a player takes, or else those that the server does.
    pub(crate) fn kinds(&self, is_for_a_player: bool) -> &[String] {
        if is_for_a_player {
            &self.commands
        } else {
            &self.changes
        }
    }

    fn validate(&self) -> Result<(), String> {
        for (list, names) in [("changes", &self.changes), ("commands", &self.commands)] {
            if names.len() > MAX_KINDS {
                return Err(format!(
                    "`replica.world.{list}` has at most {MAX_KINDS} names"
                ));
            } else if BTreeSet::from_iter(names).len() < names.len() {
                return Err(format!("`replica.world.{list}` has a name twice"));
            }
        }
        if self.settle_ms > Some(MAX_SETTLE_MS) {
            return Err(
                "`replica.world.settle_ms` must be at most 20,000; leave it out for no limit"
                    .to_owned(),
            );
        } else if self.delivery.is_some() && self.commands.is_empty() {
            return Err(
                "`replica.world.delivery` needs `replica.world.commands`, which names them"
                    .to_owned(),
            );
        }
        validate_fields(&self.fields, "replica.world")
    }
}

/// Refuses a world that is not valid, and what contradicts a lack of avatars.
pub fn validate_world(
    world: Option<&WorldProfile>,
    profile: &ReplicaProfile,
) -> Result<(), String> {
    if !profile.avatars {
        let of_avatars = [
            ("predict_ms", profile.predict_ms.is_some()),
            ("smooth", profile.smooth),
            ("actions", profile.actions.is_some()),
            ("max_speed", profile.max_speed.is_some()),
            ("pushes", profile.pushes),
        ];
        if let Some((field, _)) = of_avatars.into_iter().find(|&(_, is_declared)| is_declared) {
            return Err(format!(
                "`replica.{field}` is about avatars, and `replica.avatars` is false"
            ));
        } else if world.is_none() {
            return Err(
                "`replica.avatars` is false, which leaves nothing to judge without `replica.world`"
                    .to_owned(),
            );
        }
    }
    world.map_or(Ok(()), WorldProfile::validate)
}
