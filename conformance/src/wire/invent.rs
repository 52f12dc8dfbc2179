//! Makes packets from a user's schema alone, so that every member and field of it is sent.

use std::collections::VecDeque;

use prost::encoding::encode_varint;
use tickspec_reference::codec::MAX_DATAGRAM;

use super::{
    Field, FieldType, FieldValue, Format, Kind, Label, Schema, Side, encode, mutate, odd_bytes,
    odd_number, parse, unseen_field,
};
use crate::base::Random;

/// No field that lies deeper than this is aimed at.
const MAX_DEPTH: usize = 32;

/// The shortest way from a packet to each field of each type in it, as field numbers.
pub struct Targets(Vec<Vec<u64>>);

impl Targets {
    pub fn of(packet: Schema<'_>) -> Self {
        let (mut paths, mut is_reached) = (Vec::new(), vec![false; packet.types.len()]);
        let mut waiting = VecDeque::from([(packet, Vec::new())]);
        while let Some((schema, way)) = waiting.pop_front() {
            if way.len() == MAX_DEPTH || std::mem::replace(&mut is_reached[schema.index], true) {
                continue;
            }
            for field in schema.fields() {
                let path = [&way[..], &[field.number]].concat();
                if let Kind::Message(index) = field.kind {
                    waiting.push_back((schema.at(index), path.clone()));
                }
                paths.push(path);
            }
        }
        Self(paths)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// What the fields beside the target hold.
#[derive(Clone, Copy, PartialEq)]
enum Fill {
    Nothing,
    /// Values that get past a handler's first checks.
    Plausible,
    Odd,
}

struct Inventor<'a> {
    rng: &'a mut Random,
    fill: Fill,
    /// How many more values the datagram may hold.
    allowance: u32,
}

impl Format {
    /// A datagram in which the target with this number, counting round, has an odd value.
    pub fn invent(&self, side: Side, target: usize, rng: &mut Random) -> Vec<u8> {
        let (schema, envelope) = (self.schema(side), &self.envelopes[side as usize]);
        let paths = &envelope.targets.0;
        let path = paths
            .get(target % paths.len().max(1))
            .map_or(&[][..], Vec::as_slice);
        let header = parse(&envelope.header, schema);
        let mut datagram = Vec::new();
        for allowance in [400, 400, 20, 0] {
            let fill = rng.pick(&[
                Fill::Nothing,
                Fill::Plausible,
                Fill::Plausible,
                Fill::Plausible,
                Fill::Odd,
            ]);
            let mut fields = Inventor {
                rng,
                fill,
                allowance,
            }
            .message(schema, path, 0);
            fields.retain(|own| {
                path.first() == Some(&own.number)
                    || header.iter().all(|given| given.number != own.number)
            });
            datagram = [&envelope.header[..], &encode(&fields)].concat();
            if datagram.len() <= MAX_DATAGRAM {
                break;
            }
        }
        if rng.one_in(6) {
            datagram = mutate(&datagram, &datagram, schema, rng);
        }
        datagram.truncate(MAX_DATAGRAM);
        datagram
    }
}

impl Inventor<'_> {
    fn message(&mut self, schema: Schema<'_>, path: &[u64], depth: usize) -> Vec<Field> {
        let target = path.first().and_then(|&number| schema.field(number));
        let mut fields = Vec::new();
        let mut filled_oneofs = Vec::from_iter(target.map(|field| field.label));
        for field in schema.fields() {
            let is_wanted =
                match field.label {
                    _ if Some(field.number) == target.map(|own| own.number) => false,
                    _ if self.allowance == 0 || depth > MAX_DEPTH => false,
                    Label::Required => self.fill != Fill::Nothing || self.rng.one_in(2),
                    _ if self.fill == Fill::Nothing => false,
                    Label::OneOf(_) => !filled_oneofs.contains(&field.label) && self.rng.one_in(2),
                    // An envelope need not be a `oneof`, and a type may hold itself.
                    _ if matches!(field.kind, Kind::Message(_)) => !self
                        .rng
                        .one_in(if depth == 0 { 1 } else { 1 + 4 / depth as u32 }),
                    _ => !self.rng.one_in(6),
                };
            if is_wanted {
                filled_oneofs.push(field.label);
                let is_odd = self.fill == Fill::Odd && self.rng.one_in(2);
                fields.extend(self.records(schema, field, is_odd, depth));
            }
        }
        match target {
            Some(
                field @ &FieldType {
                    kind: Kind::Message(index),
                    ..
                },
            ) if path.len() > 1 => {
                let inner = self.message(schema.at(index), &path[1..], depth + 1);
                fields.push(Field::new(field.number, None, FieldValue::Message(inner)));
            }
            Some(_) if self.rng.one_in(12) => {
                let mut unseen = unseen_field(self.rng);
                unseen.number = schema.unknown_from(unseen.number);
                fields.push(unseen);
            }
            Some(field) => fields.extend(self.records(schema, field, true, depth)),
            None => {}
        }
        fields.sort_by_key(|field| field.number);
        fields
    }

    fn records(
        &mut self,
        schema: Schema<'_>,
        field: &FieldType,
        is_odd: bool,
        depth: usize,
    ) -> Vec<Field> {
        let count = match field.label {
            Label::Repeated if is_odd => self
                .rng
                .pick(&[0, 1, 1, 2, 2, 3, 5, 9, 17, 33, 65, 130, 260]),
            Label::Repeated => self.rng.range(1..=3),
            _ => 1,
        };
        // A long list has room only for small items.
        let fill = self.fill;
        if count > 9 {
            self.fill = self.rng.pick(&[Fill::Nothing, Fill::Plausible]);
        }
        let mut values = Vec::new();
        for _ in 0..count.min(self.allowance.max(1)) {
            let is_odd = is_odd && (count == 1 || self.rng.one_in(count));
            values.push(self.value(schema, field, is_odd, depth));
        }
        self.fill = fill;
        if field.label == Label::Repeated && field.kind.wire_type() != 2 && !self.rng.one_in(4) {
            let mut packed = Vec::new();
            for value in values.drain(..) {
                match value {
                    FieldValue::Varint(number) => encode_varint(number, &mut packed),
                    FieldValue::Fixed(bytes) => packed.extend(bytes),
                    _ => {}
                }
            }
            values.push(FieldValue::Bytes(packed));
        }
        values
            .into_iter()
            .map(|value| Field::new(field.number, None, value))
            .collect()
    }

    fn value(
        &mut self,
        schema: Schema<'_>,
        field: &FieldType,
        is_odd: bool,
        depth: usize,
    ) -> FieldValue {
        self.allowance = self.allowance.saturating_sub(1);
        let rng = &mut *self.rng;
        let number = if is_odd {
            odd_number(rng)
        } else {
            rng.pick(&[0, 1, 1, 1, 2, 2, 3, 4])
        };
        let edges = [
            f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            -0.0,
            -1.0,
            0.5,
            1e-40,
            3e38,
            -3e38,
            1e300,
        ];
        let float = if is_odd && !rng.one_in(4) {
            rng.pick(&edges)
        } else {
            number as i64 as f64
        };
        let zigzag = |signed: i64| (signed << 1 ^ signed >> 63) as u64;
        match field.kind {
            Kind::Enum if !is_odd || !rng.one_in(3) => {
                FieldValue::Varint(field.values[rng.index(field.values.len())].0 as u64)
            }
            Kind::Bool if !is_odd => FieldValue::Varint(number & 1),
            Kind::Uint32 => FieldValue::Varint((number as u32).into()),
            Kind::Int32 | Kind::Enum => FieldValue::Varint(number as i32 as u64),
            Kind::Sint32 => FieldValue::Varint(zigzag((number as i32).into())),
            Kind::Sint64 => FieldValue::Varint(zigzag(number as i64)),
            Kind::Uint64 | Kind::Int64 | Kind::Bool | Kind::Group => FieldValue::Varint(number),
            Kind::Fixed32 | Kind::Sfixed32 => {
                FieldValue::Fixed((number as u32).to_le_bytes().into())
            }
            Kind::Fixed64 | Kind::Sfixed64 => FieldValue::Fixed(number.to_le_bytes().into()),
            Kind::Float => FieldValue::Fixed((float as f32).to_le_bytes().into()),
            Kind::Double => FieldValue::Fixed(float.to_le_bytes().into()),
            Kind::String | Kind::Bytes if is_odd => FieldValue::Bytes(odd_bytes(rng)),
            Kind::String | Kind::Bytes => {
                FieldValue::Bytes(b"abcd"[..number.max(1) as usize].to_vec())
            }
            Kind::Message(index) if is_odd && rng.one_in(4) => {
                FieldValue::Message(self.nest(schema.at(index)))
            }
            Kind::Message(_) if is_odd && rng.one_in(4) => FieldValue::Message(Vec::new()),
            Kind::Message(index) => {
                FieldValue::Message(self.message(schema.at(index), &[], depth + 1))
            }
        }
    }

    /// Messages within messages, as deep as the types and a datagram allow.
    fn nest(&mut self, mut schema: Schema<'_>) -> Vec<Field> {
        let inner = |schema: Schema<'_>| -> Vec<(u64, usize)> {
            let kinds = schema
                .fields()
                .iter()
                .map(|field| (field.number, field.kind));
            kinds
                .filter_map(|(number, kind)| {
                    if let Kind::Message(index) = kind {
                        Some((number, index))
                    } else {
                        None
                    }
                })
                .collect()
        };
        let mut numbers = Vec::new();
        for _ in 0..self.rng.pick(&[3, 20, 70, 110, 290, 390]) {
            let mut ways = inner(schema);
            ways.retain(|&(_, index)| !inner(schema.at(index)).is_empty());
            if ways.is_empty() {
                break;
            }
            let (number, index) = self.rng.pick(&ways);
            numbers.push(number);
            schema = schema.at(index);
        }
        let wrap = |fields, &number| vec![Field::new(number, None, FieldValue::Message(fields))];
        numbers.iter().rev().fold(Vec::new(), wrap)
    }
}
