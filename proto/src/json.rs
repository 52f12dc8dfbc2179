//! The JSON forms that serde does not give by default: see "Lines and values" in the stdio chapter.

use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::command::Order;
use crate::{Attack, Command, Move, Train};

/// Parses a whole number in decimal, or in hex after `0x`.
pub fn parse_whole(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}

/// A 64-bit number. It is written as a string, and read from a string or a number.
pub struct Wide;

/// `#[serde(with)]` for [`Wide`].
pub mod wide {
    use super::*;

    /// Writes the number as a string.
    pub fn serialize<S: Serializer>(value: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    /// Reads a string or a number.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(Wide)
    }
}

impl Visitor<'_> for Wide {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an unsigned 64-bit number, as a decimal string")
    }

    fn visit_u64<E>(self, value: u64) -> Result<u64, E> {
        Ok(value)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        parse_whole(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

/// A float. It is a string when it is not finite.
pub struct Float;

/// `#[serde(with)]` for [`Float`], of either width.
pub mod float {
    use super::*;

    /// `f32` or `f64`.
    pub trait Width: Copy + Into<f64> + Serialize {
        /// The nearest value of this width.
        fn nearest(value: f64) -> Self;
    }

    impl Width for f32 {
        fn nearest(value: f64) -> f32 {
            value as f32
        }
    }

    impl Width for f64 {
        fn nearest(value: f64) -> f64 {
            value
        }
    }

    /// Writes a number, or the name of a value that is not finite.
    pub fn serialize<S: Serializer>(value: &impl Width, serializer: S) -> Result<S::Ok, S::Error> {
        match (*value).into() {
            f64::INFINITY => serializer.serialize_str("Infinity"),
            f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
            wide if wide.is_nan() => serializer.serialize_str("NaN"),
            _ => value.serialize(serializer),
        }
    }

    /// Reads a number or a string.
    pub fn deserialize<'de, D: Deserializer<'de>, F: Width>(
        deserializer: D,
    ) -> Result<F, D::Error> {
        deserializer.deserialize_any(Float).map(F::nearest)
    }
}

impl Visitor<'_> for Float {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, \"NaN\", \"Infinity\" or \"-Infinity\"")
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        // YAML spells them `.nan` and `.inf`.
        let parsed = text.parse().or_else(|_| {
            text.to_lowercase()
                .replace(".nan", "nan")
                .replace(".inf", "inf")
                .parse()
        });
        parsed.map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

/// A command: at most one of these keys.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "json", derive(schemars::JsonSchema))]
struct Orders {
    #[serde(skip_serializing_if = "Option::is_none")]
    r#move: Option<Move>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attack: Option<Attack>,
    #[serde(skip_serializing_if = "Option::is_none")]
    train: Option<Train>,
}

impl Serialize for Command {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut orders = Orders::default();
        match self.order {
            Some(Order::Move(order)) => orders.r#move = Some(order),
            Some(Order::Attack(order)) => orders.attack = Some(order),
            Some(Order::Train(order)) => orders.train = Some(order),
            None => {}
        }
        orders.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Orders {
            r#move,
            attack,
            train,
        } = Orders::deserialize(deserializer)?;
        let orders = [
            r#move.map(Order::Move),
            attack.map(Order::Attack),
            train.map(Order::Train),
        ];
        let mut orders = orders.into_iter().flatten();
        match (orders.next(), orders.next()) {
            (order, None) => Ok(Command { order }),
            _ => Err(de::Error::custom("a command holds at most one order")),
        }
    }
}

#[cfg(feature = "json")]
mod schemas {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    use super::{Command, Float, Orders, Wide};

    impl JsonSchema for Wide {
        fn schema_name() -> Cow<'static, str> {
            "Uint64".into()
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({"type": "string", "pattern": "^[0-9]+$"})
        }
    }

    impl JsonSchema for Float {
        fn schema_name() -> Cow<'static, str> {
            "Float".into()
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]})
        }
    }

    impl JsonSchema for Command {
        fn schema_name() -> Cow<'static, str> {
            "Command".into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            Orders::json_schema(generator)
        }
    }
}
