//! Checking a configuration against the ranges of the specification.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// A setting is outside its range.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{setting}` is {value}, but must be from {range}")]
#[non_exhaustive]
pub struct ConfigError {
    /// The name of the setting.
    pub setting: &'static str,
    value: String,
    range: String,
}

pub(crate) fn within<T: PartialOrd + Display>(
    setting: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ConfigError> {
    if range.contains(&value) {
        return Ok(());
    }
    let range = format!("{} to {}", range.start(), range.end());
    Err(ConfigError {
        setting,
        value: value.to_string(),
        range,
    })
}
