//! What a role is, and readers for the values of the stdio chapter.
//!
//! A reader panics on a value of the wrong type, which the stdio loop reports as an error.

#![allow(dead_code, reason = "no role needs every reader")]

use serde_json::Value;

/// One instance of a role, which lasts from one `reset` to the next.
pub trait Role {
    /// Carries out one step, and returns the reply without its `id`.
    fn step(&mut self, op: &str, request: &Value) -> Value;
}

/// Makes a role from its configuration.
pub type Make = fn(&Value) -> Box<dyn Role>;

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a string: {value}"))
}

/// An unsigned number. One of 64 bits is a decimal string, and an absent one is 0.
pub fn number<T: TryFrom<u64>>(value: &Value) -> T {
    let wide = match value {
        Value::Null => Some(0),
        Value::String(digits) => digits.parse().ok(),
        _ => value.as_u64(),
    };
    wide.and_then(|n| n.try_into().ok())
        .unwrap_or_else(|| panic!("not a number in range: {value}"))
}

/// A float. One that is not finite is a string, and an absent one is 0.
pub fn float(value: &Value) -> f64 {
    let float = match value {
        Value::Null => Some(0.0),
        Value::String(name) => name.parse().ok(),
        _ => value.as_f64(),
    };
    float.unwrap_or_else(|| panic!("not a float: {value}"))
}

/// A float for a reply. `json!` would write one that is not finite as null.
pub fn from_float(float: impl Into<f64>) -> Value {
    match float.into() {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        float if float.is_nan() => "NaN".into(),
        float => float.into(),
    }
}

/// A list. An absent one is empty.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A list of input words.
pub fn words(value: &Value) -> Vec<u32> {
    list(value).iter().map(number).collect()
}

/// A hex string.
pub fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(text(value)).unwrap_or_else(|_| panic!("not hex: {value}"))
}
