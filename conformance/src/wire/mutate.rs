//! Damages datagrams, and re-encodes them in unusual ways, for the fuzz engine.

use prost::encoding::encode_varint;

use super::{Dialect, FieldType, Kind, Payload, Record, Schema, walk};
use crate::base::Random;

/// A protobuf field that can be changed, and encoded again with correct lengths round it.
#[derive(Clone, Debug)]
pub struct Field {
    pub number: u64,
    pub kind: Option<Kind>,
    pub value: FieldValue,
    /// How many bytes its number or length is padded to.
    pub width: usize,
    /// Added to the tag, which makes a wrong wire type.
    pub tag_error: u64,
    pub length_error: i64,
}

#[derive(Clone, Debug)]
pub enum FieldValue {
    Varint(u64),
    Fixed(Vec<u8>),
    Bytes(Vec<u8>),
    Message(Vec<Field>),
}

impl Field {
    pub fn new(number: u64, kind: Option<Kind>, value: FieldValue) -> Self {
        Self {
            number,
            kind,
            value,
            width: 0,
            tag_error: 0,
            length_error: 0,
        }
    }
}

/// The fields of a datagram, as far as it is regular.
pub fn parse(datagram: &[u8], schema: Schema<'_>) -> Vec<Field> {
    let mut top = Vec::new();
    let mut visit = |Record {
                         depth,
                         number,
                         known,
                         value,
                         ..
                     }: Record<'_>| {
        let value = match value {
            Payload::Varint(number) => FieldValue::Varint(number),
            Payload::Fixed(bytes) => FieldValue::Fixed(bytes.to_vec()),
            Payload::Bytes(bytes) => FieldValue::Bytes(bytes.to_vec()),
            Payload::Message(_) => FieldValue::Message(Vec::new()),
        };
        insert(
            &mut top,
            depth,
            Field::new(number, known.map(|field| field.kind), value),
        );
    };
    walk(datagram, schema, &Dialect::EVERYTHING, &mut visit).ok();
    top
}

fn insert(fields: &mut Vec<Field>, depth: usize, field: Field) {
    match fields.last_mut() {
        Some(Field {
            value: FieldValue::Message(inner),
            ..
        }) if depth > 0 => insert(inner, depth - 1, field),
        _ => fields.push(field),
    }
}

pub fn encode(fields: &[Field]) -> Vec<u8> {
    let mut out = Vec::with_capacity(64);
    for field in fields {
        let mut tag = |wire_type: u64| {
            encode_varint(
                field.number << 3 | ((wire_type + field.tag_error) % 8),
                &mut out,
            )
        };
        let body = match &field.value {
            FieldValue::Varint(number) => {
                tag(0);
                encode_padded(*number, field.width, &mut out);
                continue;
            }
            FieldValue::Fixed(bytes) => {
                tag(if bytes.len() == 8 { 1 } else { 5 });
                out.extend_from_slice(bytes);
                continue;
            }
            FieldValue::Bytes(bytes) => bytes,
            FieldValue::Message(inner) => &encode(inner),
        };
        tag(2);
        let length = (body.len() as u64).saturating_add_signed(field.length_error);
        encode_padded(length, field.width, &mut out);
        out.extend_from_slice(body);
    }
    out
}

pub fn encode_padded(number: u64, width: usize, out: &mut Vec<u8>) {
    let start = out.len();
    encode_varint(number, out);
    while out.len() - start < width {
        *out.last_mut().expect("a varint has a byte") |= 0x80;
        out.push(0);
    }
}

/// A message of a datagram: its type, and whether it is the packet itself, whose fields are members.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub schema: Schema<'a>,
    pub is_top: bool,
}

impl<'a> Scope<'a> {
    pub fn top(schema: Schema<'a>) -> Self {
        Self {
            schema,
            is_top: true,
        }
    }

    pub fn inside(self, index: usize) -> Self {
        Self {
            schema: self.schema.at(index),
            is_top: false,
        }
    }
}

/// Calls `change` on the fields of one message of the tree.
fn somewhere(
    fields: &mut Vec<Field>,
    scope: Scope<'_>,
    rng: &mut Random,
    change: fn(&mut Vec<Field>, Scope<'_>, &mut Random),
) {
    if !fields.is_empty() && !rng.one_in(4) {
        let index = rng.index(fields.len());
        if let Field {
            value: FieldValue::Message(inner),
            kind: Some(Kind::Message(index)),
            ..
        } = &mut fields[index]
        {
            return somewhere(inner, scope.inside(*index), rng, change);
        }
    }
    change(fields, scope, rng);
}

pub fn noise(rng: &mut Random, length: u32) -> Vec<u8> {
    (0..length).map(|_| rng.u32() as u8).collect()
}

pub fn unknown_field(scope: Scope<'_>, rng: &mut Random) -> Field {
    // At the top, numbers below 16 are kept for members. 17, 18 and 33 alias 1 and 2 in a reader
    // that takes a tag for one byte.
    let lowest = scope.schema.unknown_from(if scope.is_top { 16 } else { 1 });
    let number = rng.pick(&[lowest, lowest, 16, 17, 18, 33, 2048, 19_000, (1 << 29) - 1]);
    let length = rng.small(200) - 1;
    let value = match rng.range(0..=4) {
        0 => FieldValue::Varint(rng.wide()),
        1 => FieldValue::Fixed(noise(rng, 4)),
        2 => FieldValue::Fixed(noise(rng, 8)),
        // What looks like a member, to a reader that does not skip it.
        3 => FieldValue::Bytes(vec![0x0a, 0x05, 0x15, 9, 0, 0, 0]),
        _ => FieldValue::Bytes(noise(rng, length)),
    };
    Field::new(scope.schema.unknown_from(number), None, value)
}

pub fn scalar(kind: Kind, number: u32) -> Option<FieldValue> {
    match kind {
        Kind::Uint32 | Kind::Uint64 | Kind::Int64 | Kind::Sint32 | Kind::Sint64 => {
            Some(FieldValue::Varint(number.into()))
        }
        Kind::Int32 => Some(FieldValue::Varint(number as i32 as u64)),
        Kind::Fixed32 | Kind::Sfixed32 | Kind::Float => {
            Some(FieldValue::Fixed(number.to_le_bytes().to_vec()))
        }
        Kind::Fixed64 | Kind::Sfixed64 => {
            Some(FieldValue::Fixed(u64::from(number).to_le_bytes().to_vec()))
        }
        _ => None,
    }
}

/// Changes how a message is written, and not what it means.
fn restyle(fields: &mut Vec<Field>, scope: Scope<'_>, rng: &mut Random) {
    let known = Some(scope.schema.fields()).filter(|known| !scope.is_top && !known.is_empty());
    match (rng.range(0..=4), known) {
        (0, _) if !fields.is_empty() => {
            let index = rng.index(fields.len());
            fields[index].width = rng.range(2..=5) as usize;
        }
        // A stable sort keeps repeated fields in their order.
        (1, Some(_)) => fields.sort_by_key(|field| std::cmp::Reverse(field.number)),
        (2 | 3, Some(known)) => {
            let FieldType { number, kind, .. } = known[rng.index(known.len())];
            // An earlier value is overwritten, and an absent field may be written as zero.
            let value = if fields.iter().any(|field| field.number == number) {
                rng.word()
            } else {
                0
            };
            fields.splice(
                ..0,
                scalar(kind, value).map(|value| Field::new(number, Some(kind), value)),
            );
        }
        _ => fields.insert(rng.index(fields.len() + 1), unknown_field(scope, rng)),
    }
}

/// Changes one field, and leaves the rest well formed.
fn damage_field(fields: &mut Vec<Field>, scope: Scope<'_>, rng: &mut Random) {
    if fields.is_empty() || rng.one_in(8) {
        return fields.push(Field {
            tag_error: rng.range(1..=7).into(),
            ..unknown_field(scope, rng)
        });
    }
    let index = rng.index(fields.len());
    let field = &mut fields[index];
    match (rng.range(0..=15), &mut field.value) {
        (0, _) => field.tag_error = rng.range(1..=7).into(),
        (1, _) => field.width = rng.range(6..=11) as usize,
        (2, _) => field.number = rng.pick(&[0, 1, 2, 3, 4, 5, 6, 9, 15, 16, 17, 18]),
        (3, _) => drop(fields.remove(index)),
        (4, _) => fields.insert(index, fields[index].clone()),
        (5, FieldValue::Varint(number)) => *number = rng.wide(),
        (6..=10, FieldValue::Varint(number)) => *number = rng.near(*number as u32).into(),
        (_, FieldValue::Varint(number)) => *number = rng.edge().into(),
        (_, FieldValue::Fixed(bytes)) => {
            let floats = [
                f32::NAN,
                f32::INFINITY,
                f32::NEG_INFINITY,
                -0.0,
                1024.0,
                -1024.001,
                f32::MAX,
                1e-40,
            ];
            let word = if let Some(Kind::Float) = field.kind {
                rng.pick(&floats).to_bits()
            } else {
                rng.word()
            };
            bytes[..4].copy_from_slice(&word.to_le_bytes());
        }
        (7.., FieldValue::Bytes(frame)) => scope.schema.layout.damage(frame, rng),
        _ => field.length_error = rng.pick(&[-2, -1, 1, 2, 100, 0x7fff_0000, 0xffff_f000]),
    }
}

/// The same datagram with one of its frames damaged, if it has any.
pub fn with_bad_frame(datagram: &[u8], schema: Schema<'_>, rng: &mut Random) -> Vec<u8> {
    let mut fields = parse(datagram, schema);
    let mut members = fields.iter_mut().rev().map(|field| &mut field.value);
    if let Some(FieldValue::Message(inner)) =
        members.find(|value| matches!(value, FieldValue::Message(_)))
    {
        inner.sort_by_key(|field| matches!(field.value, FieldValue::Bytes(_)));
        let frames = inner
            .iter()
            .filter(|field| matches!(field.value, FieldValue::Bytes(_)))
            .count();
        let index = inner.len() - frames + rng.index(frames.max(1));
        if let Some(Field {
            value: FieldValue::Bytes(frame),
            ..
        }) = inner.get_mut(index)
        {
            schema.layout.damage(frame, rng);
        }
    }
    encode(&fields)
}

/// The same message in another regular encoding.
pub fn reencode(datagram: &[u8], schema: Schema<'_>, rng: &mut Random) -> Vec<u8> {
    let mut fields = parse(datagram, schema);
    for _ in 0..rng.small(4) {
        somewhere(&mut fields, Scope::top(schema), rng, restyle);
    }
    encode(&fields)
}

/// A damaged or re-encoded datagram. `other` is another of the same stream, to splice with.
pub fn mutate(datagram: &[u8], other: &[u8], schema: Schema<'_>, rng: &mut Random) -> Vec<u8> {
    let mut bytes = datagram.to_vec();
    let at = rng.index(bytes.len() + 1);
    match rng.range(0..=15) {
        0..=3 => return reencode(datagram, schema, rng),
        4..=7 => {
            let mut fields = parse(datagram, schema);
            somewhere(&mut fields, Scope::top(schema), rng, damage_field);
            return encode(&fields);
        }
        8 => bytes.truncate(at),
        9 => drop(bytes.pop()),
        10 if at < bytes.len() => bytes[at] ^= 1 << rng.range(0..=7),
        11 if at < bytes.len() && rng.one_in(2) => drop(bytes.remove(at)),
        11 => bytes.insert(at, rng.pick(&[0, 1, 0x7f, 0x80, 0xff])),
        12 => bytes.extend(other),
        13 => drop(bytes.splice(at.., other[rng.index(other.len() + 1)..].iter().copied())),
        // A whole packet, then the start of a field that never ends.
        14 => bytes.extend(rng.pick::<&[u8]>(&[
            &[0x80],
            &[0x80, 0x01],
            &[0x82, 0x01, 0x05, 0],
            &[0x85, 0x01, 0],
            &[0x87, 0x01],
        ])),
        _ => {
            let longest = rng.pick(&[8, 8, 64, 1500]);
            let length = rng.small(longest) - 1;
            bytes = noise(rng, length);
        }
    }
    bytes
}
