//! Where two accounts of a world differ. A world maps ids to entities, and an entity maps names to fields.
//!
//! As everywhere in the protocol, a null counts as left out, and 3.0 is 3.

use serde_json::{Number, Value};

use super::{Field, Fields};
use crate::base::{clip, fields, flow};

/// The most characters of an id or a name in a report, and of a value.
const NAME_WIDTH: usize = 40;
const VALUE_WIDTH: usize = 120;
/// A value that is rounded to exactly its tolerance may be over it by this share, in floating point.
const ROUNDING: f64 = 1e-9;

/// The first place in which two values differ. A side that lacks it has null there.
pub struct Difference<'a> {
    /// The keys that lead to it, innermost first.
    keys: Vec<&'a str>,
    pub one: &'a Value,
    pub other: &'a Value,
}

impl<'a> Difference<'a> {
    pub fn of_worlds(one: &'a Value, other: &'a Value, declared: &Fields) -> Option<Self> {
        Self::of_members(one, other, Field::default(), |_, one, other| {
            Self::of_entities(one, other, declared)
        })
    }

    pub fn of_entities(one: &'a Value, other: &'a Value, declared: &Fields) -> Option<Self> {
        Self::of_members(one, other, Field::default(), |name, one, other| {
            Self::of_fields(one, other, declared.get(name).copied().unwrap_or_default())
        })
    }

    pub fn of_fields(one: &'a Value, other: &'a Value, field: Field) -> Option<Self> {
        Self::of_members(one, other, field, |_, one, other| {
            Self::of_fields(one, other, field)
        })
    }

    /// Two objects are compared member by member, and any other values by `field`.
    fn of_members(
        one: &'a Value,
        other: &'a Value,
        field: Field,
        of_member: impl Fn(&str, &'a Value, &'a Value) -> Option<Self>,
    ) -> Option<Self> {
        if !one.is_object() || !other.is_object() {
            let keys = Vec::new();
            return (!are_alike(one, other, field)).then_some(Self { keys, one, other });
        }
        let only_in_other = fields(other).filter(|(key, _)| one.get(key).is_none());
        fields(one).chain(only_in_other).find_map(|(key, _)| {
            let mut difference = of_member(key, &one[key], &other[key])?;
            difference.keys.push(key);
            Some(difference)
        })
    }

    /// Such as `.bag.gold`, or nothing if the values differ as wholes.
    pub fn path(&self) -> String {
        self.keys
            .iter()
            .rev()
            .map(|key| format!(".{}", name_text(key)))
            .collect()
    }

    /// Both values as text. Of two long lists, it is the part from their first difference on.
    pub fn texts(&self) -> [String; 2] {
        let whole = [self.one, self.other].map(value_text);
        let (Some(one), Some(other)) = (self.one.as_array(), self.other.as_array()) else {
            return whole;
        };
        let alike = one
            .iter()
            .zip(other)
            .take_while(|(a, b)| are_alike(a, b, Field::default()))
            .count();
        if alike == 0 || whole.iter().all(|text| text.len() <= VALUE_WIDTH) {
            return whole;
        }
        [one, other].map(|list| {
            format!(
                "{} after {alike} equal items",
                value_text(&list[alike..].into())
            )
        })
    }
}

pub fn name_text(name: &str) -> String {
    clip(name, NAME_WIDTH)
}

pub fn value_text(value: &Value) -> String {
    match value {
        Value::Null => "missing".to_owned(),
        value => clip(&flow(value), VALUE_WIDTH),
    }
}

fn are_alike(one: &Value, other: &Value, field: Field) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => are_close(one, other, field),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .zip(other)
                    .all(|(a, b)| Difference::of_fields(a, b, field).is_none())
        }
        _ => one == other,
    }
}

fn are_close(one: &Number, other: &Number, field: Field) -> bool {
    let is_strict = field.tolerance.is_none() && field.period.is_none();
    // A float cannot tell two large whole numbers apart.
    if is_strict && !one.is_f64() && !other.is_f64() {
        return one == other;
    }
    let [one, other] = [one, other].map(|number| number.as_f64().unwrap_or_default());
    if is_strict {
        return one == other;
    }
    let mut distance = (one - other).abs();
    if let Some(period) = field.period {
        distance %= period;
        distance = distance.min(period - distance);
    }
    distance <= field.tolerance.unwrap_or(0.0) + ROUNDING * one.abs().max(other.abs())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn told(one: Value, other: Value) -> Option<String> {
        let declared = json!({"y": {"tolerance": 0.005}, "yaw": {"tolerance": 1, "period": 360}});
        let difference =
            Difference::of_entities(&one, &other, &serde_json::from_value(declared).unwrap())?;
        Some(format!(
            "{} {}",
            difference.path(),
            difference.texts().join(" / ")
        ))
    }

    #[test]
    fn the_way_that_a_language_writes_json_makes_no_difference() {
        let one = json!({"hp": 3.0, "gone": null, "bag": [{"a": 1, "b": -0.0, "c": null}]});
        assert_eq!(
            told(one, json!({"bag": [{"b": 0, "a": 1.0}], "hp": 3})),
            None
        );
    }

    #[test]
    fn only_a_declared_field_may_be_out_and_only_by_its_tolerance() {
        assert_eq!(
            told(
                json!({"y": [0.125, 2], "yaw": 359.5}),
                json!({"y": [0.13, 2], "yaw": -719.6})
            ),
            None
        );
        assert_eq!(
            told(json!({"y": 0.125}), json!({"y": 0.131})).unwrap(),
            ".y 0.125 / 0.131"
        );
        assert_eq!(
            told(json!({"yaw": 359}), json!({"yaw": 0.5})).unwrap(),
            ".yaw 359 / 0.5"
        );
        assert_eq!(
            told(json!({"a": {"y": 1}}), json!({"a": {"y": 1.001}})).unwrap(),
            ".a.y 1 / 1.001"
        );
        assert!(told(json!({"a": u64::MAX}), json!({"a": u64::MAX - 1})).is_some());
        assert_eq!(
            told(json!({}), json!({"hp": 0})).unwrap(),
            ".hp missing / 0"
        );
    }

    #[test]
    fn long_lists_are_told_from_their_first_difference() {
        let list = |last| json!({"bag": Vec::from_iter((0..200).chain([last]))});
        assert_eq!(
            told(list(1), list(2)).unwrap(),
            ".bag [1] after 200 equal items / [2] after 200 equal items"
        );
    }
}
