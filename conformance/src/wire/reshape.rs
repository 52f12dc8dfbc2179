//! Changes the structure of a datagram that turns out to be protobuf or JSON, with no schema.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{
    Field, FieldValue, Layout, MessageType, Schema, encode, mangle_bytes, noise, odd_bytes,
    odd_number, parse,
};
use crate::base::Random;

/// Bytes that lie deeper than this are not taken for a message.
const MAX_DEPTH: usize = 8;

const NOTHING_KNOWN: Schema<'static> = Schema {
    types: &[MessageType {
        name: Cow::Borrowed(""),
        fields: Cow::Borrowed(&[]),
        is_map_entry: false,
    }],
    index: 0,
    layout: Layout::OWN,
    is_complete: true,
};

/// The fields of a datagram that is protobuf from end to end. Bytes that are so too count as a
/// message.
fn guess(datagram: &[u8], depth: usize) -> Option<Vec<Field>> {
    let mut fields = parse(datagram, NOTHING_KNOWN);
    if fields.is_empty() || depth > MAX_DEPTH || encode(&fields) != datagram {
        return None;
    }
    for field in &mut fields {
        if let FieldValue::Bytes(bytes) = &field.value
            && let Some(inner) = guess(bytes, depth + 1)
        {
            field.value = FieldValue::Message(inner);
        }
    }
    Some(fields)
}

fn any_value(rng: &mut Random, depth: u32) -> FieldValue {
    match rng.range(0..=7) {
        0 | 1 => FieldValue::Varint(odd_number(rng)),
        2 => FieldValue::Bytes(Vec::new()),
        3 | 4 => FieldValue::Bytes(odd_bytes(rng)),
        5 if rng.one_in(2) => {
            let length = rng.pick(&[4, 8]);
            FieldValue::Fixed(noise(rng, length))
        }
        _ => any_message(rng, depth),
    }
}

/// What the body of an unknown member may be: a few fields, numbered from 1.
fn any_message(rng: &mut Random, depth: u32) -> FieldValue {
    let count = if depth > 2 { 0 } else { rng.range(0..=4) };
    let field = |number: u32| {
        let value = match rng.one_in(3) {
            true => FieldValue::Varint(rng.range(0..=3).into()),
            false => any_value(rng, depth + 1),
        };
        Field::new(number.into(), None, value)
    };
    FieldValue::Message((1..=count).map(field).collect())
}

/// A field with a number that a programmer might choose.
pub fn unseen_field(rng: &mut Random) -> Field {
    let most = rng.pick(&[8, 16, 16, 32, 32, 128]);
    let number = rng.range(1..=most) + rng.pick(&[0, 0, 0, 0, 0, 0, 0, 99, 999]);
    let value = if rng.one_in(2) {
        any_message(rng, 0)
    } else {
        any_value(rng, 0)
    };
    Field::new(number.into(), None, value)
}

fn change_fields(fields: &mut Vec<Field>, rng: &mut Random) {
    let index = rng.index(fields.len().max(1));
    let Some(field) = fields.get_mut(index) else {
        return fields.push(unseen_field(rng));
    };
    match (rng.range(0..=15), &mut field.value) {
        (0..=6, FieldValue::Message(inner)) => change_fields(inner, rng),
        (0..=6, FieldValue::Varint(number)) => *number = odd_number(rng),
        (0..=6, FieldValue::Fixed(bytes)) => {
            let length = bytes.len();
            bytes.copy_from_slice(&odd_number(rng).to_le_bytes()[..length]);
        }
        (0..=3, FieldValue::Bytes(bytes)) => *bytes = odd_bytes(rng),
        (4..=6, FieldValue::Bytes(bytes)) => mangle_bytes(bytes, &[], rng),
        (7, _) => drop(fields.remove(index)),
        (8, _) => field.value = any_value(rng, 0),
        (9, _) => field.number = unseen_field(rng).number,
        (10, _) => {
            let copies = vec![field.clone(); rng.small(300) as usize];
            fields.extend(copies);
        }
        (11, _) if rng.one_in(2) => field.tag_error = rng.range(1..=7).into(),
        (11, _) => field.length_error = rng.pick(&[-1, 1, 100, 0x7fff_0000, 0xffff_f000]),
        (12, _) => fields.push(unseen_field(rng)),
        (13, _) => *fields = vec![unseen_field(rng)],
        // The header stays, and another member takes the place of this one.
        _ => {
            fields.retain(|field| !matches!(field.value, FieldValue::Message(_)));
            fields.push(unseen_field(rng));
        }
    }
}

/// Names that messages which a match never sends might have.
const WORDS: &str = "ping pong chat vote hello join leave kick ready start pause error ack sync state input name text id data";

fn change_json(value: &mut Value, rng: &mut Random) {
    let word = |rng: &mut Random| rng.pick(&Vec::from_iter(WORDS.split(' ')));
    match (rng.range(0..=9), value) {
        (0..=7, Value::Object(map)) if !map.is_empty() => {
            let key = map
                .keys()
                .nth(rng.index(map.len()))
                .cloned()
                .unwrap_or_default();
            match rng.range(0..=9) {
                0 => drop(map.shift_remove(&key)),
                1 => drop(map.insert(word(rng).to_owned(), any_json(rng))),
                _ => change_json(&mut map[&key], rng),
            }
        }
        (0..=4, Value::Array(items)) if !items.is_empty() => {
            let index = rng.index(items.len());
            change_json(&mut items[index], rng);
        }
        (5..=7, Value::Array(items)) => {
            let (length, last) = (rng.small(300) - 1, items.last().cloned());
            items.resize(length as usize, last.unwrap_or(json!(0)));
        }
        (0..=5, value @ Value::Number(_)) => *value = (odd_number(rng) as i64).into(),
        (0..=4, value @ Value::String(_)) => *value = word(rng).into(),
        (_, value) => *value = any_json(rng),
    }
}

fn any_json(rng: &mut Random) -> Value {
    match rng.range(0..=3) {
        0 => (odd_number(rng) as i64).into(),
        1 => String::from_utf8_lossy(&odd_bytes(rng)).into(),
        _ => json!([null, true, 0.5, 1e300, "", [], [[]], [null], {}])[rng.index(9)].clone(),
    }
}

/// The datagram with one change to its structure, if it has one that can be guessed. A short
/// header may come first.
pub fn reshape(datagram: &[u8], rng: &mut Random) -> Option<Vec<u8>> {
    (0..datagram.len().min(9)).find_map(|length| {
        let (header, body) = datagram.split_at(length);
        if matches!(body[0], b'{' | b'[')
            && let Ok(mut value) = serde_json::from_slice::<Value>(body)
        {
            for _ in 0..rng.pick(&[1, 1, 2, 3]) {
                change_json(&mut value, rng);
            }
            return Some([header, value.to_string().as_bytes()].concat());
        }
        let mut fields = guess(body, 0)?;
        change_fields(&mut fields, rng);
        Some([header, &encode(&fields)].concat())
    })
}

fn smaller_fields(fields: &[Field]) -> Vec<Vec<Field>> {
    let mut smaller = Vec::new();
    if fields.len() > 3 {
        let (front, back) = fields.split_at(fields.len() / 2);
        smaller.extend([front.to_vec(), back.to_vec()]);
    }
    for (index, field) in fields.iter().enumerate() {
        smaller.push([&fields[..index], &fields[index + 1..]].concat());
        let values = match &field.value {
            FieldValue::Message(inner) => smaller_fields(inner)
                .into_iter()
                .map(FieldValue::Message)
                .collect(),
            FieldValue::Bytes(bytes) if !bytes.is_empty() => {
                let (half, last) = (bytes.len() / 2, bytes.len() - 1);
                let parts = [
                    &bytes[..0],
                    &bytes[..half],
                    &bytes[half..],
                    &bytes[..last],
                    &bytes[1..],
                ];
                parts.map(|part| FieldValue::Bytes(part.to_vec())).to_vec()
            }
            FieldValue::Varint(number) => {
                vec![FieldValue::Varint(1), FieldValue::Varint(number >> 7)]
            }
            _ => Vec::new(),
        };
        for value in values {
            let mut changed = fields.to_vec();
            changed[index].value = value;
            smaller.push(changed);
        }
    }
    smaller
}

/// Shorter datagrams whose lengths still add up, if this one is protobuf.
pub fn smaller_datagrams(datagram: &[u8]) -> Vec<Vec<u8>> {
    let smaller = smaller_fields(&guess(datagram, 0).unwrap_or_default());
    let encoded = smaller.iter().map(|fields| encode(fields));
    encoded
        .filter(|other| other.len() < datagram.len())
        .collect()
}
