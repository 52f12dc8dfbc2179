//! Values as JSON, and as one line of YAML.

use std::fmt::{Debug, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::printable;

/// Anything that is stored in a file or sent to an adapter.
pub trait Data: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// A value as JSON. Going through text keeps an `f32` short: 0.1, not 0.10000000149.
pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_vec(value)
        .and_then(|text| serde_json::from_slice(&text))
        .unwrap_or(Value::Null)
}

/// The fields of an object. Any other value has none.
pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A value as one line of YAML, such as `{seat: 0, packet: "1200"}`.
pub fn flow(value: &impl Serialize) -> String {
    let mut text = String::new();
    write_flow(&to_json(value), &mut text);
    text
}

fn write_flow(value: &Value, text: &mut String) {
    match value {
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                write_flow(item, text);
            }
            text.push(']');
        }
        Value::Object(map) => {
            text.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                write!(text, "{}{key}: ", if index == 0 { "" } else { ", " }).ok();
                write_flow(item, text);
            }
            text.push('}');
        }
        Value::String(word) if is_plain(word) => text.push_str(word),
        // JSON leaves some characters bare that YAML does not allow.
        Value::String(other) => text.push_str(&Value::from(printable(other)).to_string()),
        scalar => text.push_str(&scalar.to_string()),
    }
}

/// Whether every YAML reader takes this, unquoted, for the same string.
fn is_plain(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_./-".contains(c))
        && !word.chars().all(|c| c.is_ascii_hexdigit())
        && !["null", "true", "false", "yes", "no", "on", "off", "y", "n"].contains(&word)
}

/// A step as a vector file has it: `tick`, or `kick: {seat: 0}`.
pub fn step_text(step: &impl Serialize) -> String {
    let text = flow(step);
    text.strip_prefix('{')
        .and_then(|text| text.strip_suffix('}'))
        .unwrap_or(&text)
        .to_owned()
}

pub fn write_json(value: &impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("our types serialise, and a Vec takes any write");
}

/// Splits text into the whole number that it starts with, written as JSON does, and the rest.
pub fn leading_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let length = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (digits @ ([_] | [b'1'..=b'9', ..]), rest) = text.split_at(length) else {
        return None;
    };
    let append =
        |number: u64, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    Some((digits.iter().try_fold(0, append)?, rest))
}

/// Reads a string, or takes any other value as its text, so that `12`, `12.0` and `"12"` are alike.
pub fn any_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Value::deserialize(deserializer).map(text_of)
}

/// As [`any_text`], where null stands for none.
pub fn optional_text<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(text_of))
}

fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => normalised(other).to_string(),
    }
}

/// Drops null fields, and reads `3.0` as 3, since some languages have only floats.
pub fn normalised(value: Value) -> Value {
    match value {
        Value::Object(map) => normalised_map(map).into(),
        Value::Array(items) => items.into_iter().map(normalised).collect(),
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() && float.fract() == 0.0 && float.abs() < 9e15 => {
                (float as i64).into()
            }
            _ => number.into(),
        },
        other => other,
    }
}

pub fn normalised_map(map: Map<String, Value>) -> Map<String, Value> {
    let given = map.into_iter().filter(|(_, item)| !item.is_null());
    given.map(|(key, item)| (key, normalised(item))).collect()
}

/// A value without the keys that are null, at any depth.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => map
            .into_iter()
            .filter(|(_, item)| !item.is_null())
            .map(|(key, item)| (key, without_nulls(item)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        scalar => scalar,
    }
}

pub fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_and_yaml_keywords_are_quoted() {
        assert_eq!(
            flow(&["1200", "e10", "no", "room.tail.length"]),
            r#"["1200", "e10", "no", room.tail.length]"#
        );
    }
}
