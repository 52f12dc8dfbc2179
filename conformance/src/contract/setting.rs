//! The settings that netcode lets a check vary.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::base::{clip, normalised};

const MAX_SETTINGS: usize = 64;
const MAX_VALUES: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum Scope {
    #[default]
    Match,
    Node,
}

/// A setting that each match of a stack or a replica picks a value for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Setting {
    pub(crate) values: Vec<Value>,
    #[serde(default)]
    scope: Scope,
    #[serde(default, rename = "live")]
    pub(crate) is_live: bool,
}

impl Setting {
    /// Its values are numbers, strings or booleans. The first is the default, and failures shrink toward it.
    pub fn new(values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self {
            values: values.into_iter().map(Into::into).collect(),
            scope: Scope::Match,
            is_live: false,
        }
    }

    /// Each node gets a value of its own, as for a graphics option.
    #[must_use]
    pub fn per_node(self) -> Self {
        Self {
            scope: Scope::Node,
            ..self
        }
    }

    /// It also changes in mid-match.
    #[must_use]
    pub fn live(self) -> Self {
        Self {
            is_live: true,
            ..self
        }
    }

    pub(crate) fn is_per_node(&self) -> bool {
        self.scope == Scope::Node
    }

    /// Each value as a step names it.
    pub(crate) fn choices(&self) -> impl Iterator<Item = String> {
        self.values
            .iter()
            .map(|value| match normalised(value.clone()) {
                Value::String(text) => text,
                other => other.to_string(),
            })
    }

    /// A file may spell a number or a boolean in another way, such as `1.0` or `True`.
    pub(crate) fn value_of(&self, choice: &str) -> Option<&Value> {
        if let Some(index) = self.choices().position(|own| own == choice) {
            return self.values.get(index);
        }
        self.values.iter().find(|value| match value {
            Value::Number(number) => number.as_f64() == choice.parse().ok(),
            Value::Bool(own) => choice.eq_ignore_ascii_case(&own.to_string()),
            _ => false,
        })
    }
}

pub type DeclaredSettings = BTreeMap<String, Setting>;

/// `role` is the object of `hello` that they come from.
pub fn validate_settings(settings: &DeclaredSettings, role: &str) -> Result<(), String> {
    if settings.len() > MAX_SETTINGS {
        return Err(format!(
            "`{role}.settings` has at most {MAX_SETTINGS} settings"
        ));
    }
    for (name, setting) in settings {
        let problem = if !(1..=MAX_VALUES).contains(&setting.values.len()) {
            format!("must have from 1 to {MAX_VALUES} values")
        } else if setting
            .values
            .iter()
            .any(|value| value.is_array() || value.is_object())
        {
            "may hold only numbers, strings, booleans and null".to_owned()
        } else if BTreeSet::from_iter(setting.choices()).len() < setting.values.len() {
            "has two values that are written alike".to_owned()
        } else {
            continue;
        };
        return Err(format!(
            "`{role}.settings.{}.values` {problem}",
            clip(name, 60)
        ));
    }
    Ok(())
}

/// What a role declares if it has only a profile and settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct NothingMore {}

/// A role's object in `hello`. Its settings and any `more` are kept apart, so that a profile stays `Copy`.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "Declared{P}"))]
pub struct Declared<P, M = NothingMore> {
    #[serde(flatten)]
    pub profile: P,
    /// The settings that a check may vary, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: DeclaredSettings,
    #[serde(flatten)]
    pub more: M,
}

impl<P, M: Default> From<P> for Declared<P, M> {
    fn from(profile: P) -> Self {
        Self {
            profile,
            settings: DeclaredSettings::new(),
            more: M::default(),
        }
    }
}

/// A derived one would not say which field of the profile is wrong.
impl<'de, P: DeserializeOwned, M: DeserializeOwned> Deserialize<'de> for Declared<P, M> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Apart {
            #[serde(default)]
            settings: DeclaredSettings,
        }
        let object = Value::Object(Map::deserialize(reader)?);
        let apart: Apart = serde_path_to_error::deserialize(&object).map_err(D::Error::custom)?;
        Ok(Self {
            profile: serde_path_to_error::deserialize(&object).map_err(D::Error::custom)?,
            settings: apart.settings,
            more: serde_path_to_error::deserialize(&object).map_err(D::Error::custom)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_step_may_spell_a_number_or_a_boolean_in_any_way_but_not_a_string() {
        let setting = Setting::new([json!(0.5), json!(1.0), json!(true), json!("2"), json!("a")]);
        for (choice, index) in [("0.50", 0), ("1", 1), ("1.0", 1), ("True", 2), ("2", 3)] {
            assert_eq!(setting.value_of(choice), Some(&setting.values[index]));
        }
        for choice in ["2.0", "A", "0.51", "false"] {
            assert_eq!(setting.value_of(choice), None, "{choice}");
        }
    }
}
