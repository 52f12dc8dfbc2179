//! Sorts a datagram as regular, malformed or ambiguous, by the table in the codec chapter.

use tickspec_reference::codec::MAX_DATAGRAM;

use super::{Dialect, FieldType, Kind, Label, Schema};

/// Libraries refuse nesting at depths from 64 up.
const MAX_DEPTH: usize = 32;

const TOO_LARGE: &str = "a varint is too long or too large for its field";

/// The first thing wrong with a datagram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Irregularity {
    /// Whether every protobuf library rejects it. If not, it is ambiguous.
    pub malformed: bool,
    pub offset: usize,
    pub why: &'static str,
}

/// A field of a datagram.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    pub offset: usize,
    /// How many sub-messages enclose it.
    pub depth: usize,
    pub number: u64,
    /// The index of the type that it is in.
    pub owner: usize,
    pub known: Option<&'a FieldType>,
    pub value: Payload<'a>,
}

#[derive(Clone, Debug)]
pub enum Payload<'a> {
    Varint(u64),
    Fixed(&'a [u8]),
    Bytes(&'a [u8]),
    /// A known sub-message of this length. Its records follow.
    Message(u64),
}

/// Reads a datagram left to right, showing each record to `visit`, as far as its first
/// irregularity.
pub fn walk<'a>(
    datagram: &'a [u8],
    schema: Schema<'a>,
    dialect: &Dialect,
    visit: &mut dyn FnMut(Record<'a>),
) -> Result<(), Irregularity> {
    let mut walker = Walker {
        datagram,
        at: 0,
        dialect,
        visit,
        member: false,
        foreign: None,
    };
    if datagram.len() > MAX_DATAGRAM {
        return Err(ambiguous(MAX_DATAGRAM, "it is longer than 1,200 bytes"));
    }
    let result = walker.message(schema, datagram.len() as u64, 0);
    match (walker.foreign, result) {
        (Some(_), Err(irregularity)) => Err(Irregularity {
            malformed: false,
            ..irregularity
        }),
        (Some(offset), Ok(())) if walker.member => Err(ambiguous(
            offset,
            "a member stands beside a field that may be another member",
        )),
        _ => result,
    }
}

pub fn sort(datagram: &[u8], schema: Schema<'_>, dialect: &Dialect) -> Result<(), Irregularity> {
    walk(datagram, schema, dialect, &mut |_| {})
}

fn ambiguous(offset: usize, why: &'static str) -> Irregularity {
    Irregularity {
        malformed: false,
        offset,
        why,
    }
}

fn malformed(offset: usize, why: &'static str) -> Irregularity {
    Irregularity {
        malformed: true,
        offset,
        why,
    }
}

struct Walker<'a, 'v> {
    datagram: &'a [u8],
    at: usize,
    dialect: &'v Dialect,
    visit: &'v mut dyn FnMut(Record<'a>),
    /// Whether an implemented member has been seen.
    member: bool,
    /// Where a top-level field below 16 that the receiver does not implement was seen.
    foreign: Option<usize>,
}

impl<'a> Walker<'a, '_> {
    fn message(&mut self, schema: Schema<'a>, end: u64, depth: usize) -> Result<(), Irregularity> {
        if depth > MAX_DEPTH {
            return Err(ambiguous(self.at, "messages are nested over 32 deep"));
        }
        let mut seen = Vec::new();
        while (self.at as u64) < end {
            let offset = self.at;
            if offset == self.datagram.len() {
                return Err(ambiguous(
                    offset,
                    "it ends between two fields of a sub-message that claims to be longer",
                ));
            }
            // lua-protobuf takes a cut tag for the end of the message, and keeps what came before.
            let may_end_here = offset > 0 && end == self.datagram.len() as u64;
            let tag = self.varint(32, end, "it ends inside a tag");
            let tag = tag.map_err(|found| Irregularity {
                malformed: found.malformed && !may_end_here,
                ..found
            })?;
            let (number, wire_type) = (tag >> 3, (tag & 7) as u8);
            if self.at - offset > 1 && self.datagram[self.at - 1] == 0 {
                return Err(ambiguous(offset, "a tag is padded"));
            }
            if number == 0 {
                return Err(ambiguous(offset, "a tag has field number 0"));
            }
            let is_open = depth == 0 && !schema.is_complete;
            let known = schema
                .field(number)
                .filter(|_| !is_open || self.dialect.implements(number));
            if is_open && known.is_some() {
                self.member = true;
            } else if is_open && number < 16 {
                self.foreign.get_or_insert(offset);
            }
            let value = match known {
                Some(field) => self.known_payload(offset, wire_type, field, end)?,
                None if schema.is_map_entry() => {
                    return Err(ambiguous(offset, "a map's entry has an unknown field"));
                }
                None => self.payload(offset, wire_type, None, end)?,
            };
            if let Some(field) = known.filter(|field| field.label != Label::Repeated) {
                if !seen.contains(&number) {
                    seen.push(number);
                } else if let Kind::Message(_) = field.kind {
                    return Err(ambiguous(offset, "a member or sub-message appears twice"));
                }
            }
            (self.visit)(Record {
                offset,
                depth,
                number,
                owner: schema.index,
                known,
                value: value.clone(),
            });
            if let (Payload::Message(length), Some(Kind::Message(inner))) =
                (value, known.map(|field| field.kind))
            {
                self.message(schema.at(inner), self.at as u64 + length, depth + 1)?;
            }
        }
        let is_due = |field: &&FieldType| field.label == Label::Required || schema.is_map_entry();
        match schema
            .fields()
            .iter()
            .filter(is_due)
            .all(|field| seen.contains(&field.number))
        {
            true => Ok(()),
            false => Err(ambiguous(
                self.at,
                "a required field, or a map's key or value, is absent",
            )),
        }
    }

    fn known_payload(
        &mut self,
        offset: usize,
        wire_type: u8,
        field: &FieldType,
        end: u64,
    ) -> Result<Payload<'a>, Irregularity> {
        let own = field.kind.wire_type();
        let is_packed =
            field.label == Label::Repeated && wire_type == 2 && matches!(own, 0 | 1 | 5);
        if own != wire_type && !is_packed {
            return Err(ambiguous(offset, "a known field has the wrong wire type"));
        }
        if !is_packed && field.kind != Kind::String {
            return self.payload(offset, wire_type, Some(field), end);
        }
        // Some libraries take as much of a string or a packed list as there is.
        let doubt = |found| Irregularity {
            malformed: false,
            ..found
        };
        let length = self.varint(32, end, "it ends inside a length")?;
        let start = self.at;
        let bytes = self.take(length, end).map_err(doubt)?;
        if is_packed {
            let end = std::mem::replace(&mut self.at, start);
            while self.at < end {
                self.payload(offset, own, Some(field), end as u64)
                    .map_err(doubt)?;
            }
        } else if str::from_utf8(bytes).is_err() {
            return Err(ambiguous(start, "a string is not UTF-8"));
        }
        Ok(Payload::Bytes(bytes))
    }

    fn number(&mut self, field: Option<&FieldType>, end: u64) -> Result<u64, Irregularity> {
        let (start, kind) = (self.at, field.map(|field| field.kind));
        let bits = if let Some(Kind::Uint32 | Kind::Sint32 | Kind::Bool) = kind {
            32
        } else {
            64
        };
        let number = self.varint(bits, end, "it ends inside a number")?;
        // A negative `int32` takes all 10 bytes.
        let signed = i32::try_from(number as i64)
            .ok()
            .filter(|&signed| signed < 0 || self.at - start <= 5);
        let is_declared =
            |field: &FieldType| field.values.iter().any(|value| Some(value.0) == signed);
        match kind {
            Some(Kind::Int32) if signed.is_none() => Err(ambiguous(start, TOO_LARGE)),
            Some(Kind::Bool) if number > 1 => Err(ambiguous(start, "a `bool` is neither 0 nor 1")),
            Some(Kind::Enum) if !field.is_some_and(is_declared) => {
                Err(ambiguous(start, "an enum has a value that is not declared"))
            }
            _ => Ok(number),
        }
    }

    fn payload(
        &mut self,
        offset: usize,
        wire_type: u8,
        field: Option<&FieldType>,
        end: u64,
    ) -> Result<Payload<'a>, Irregularity> {
        match wire_type {
            0 => self.number(field, end).map(Payload::Varint),
            1 => self.take(8, end).map(Payload::Fixed),
            5 => self.take(4, end).map(Payload::Fixed),
            2 => {
                let length = self.varint(32, end, "it ends inside a length")?;
                if !matches!(field.map(|field| field.kind), Some(Kind::Message(_))) {
                    return self.take(length, end).map(Payload::Bytes);
                }
                // Libraries differ on whether they trust the inner length or the outer.
                if self.at as u64 + length > end && end != self.datagram.len() as u64 {
                    return Err(ambiguous(
                        offset,
                        "a sub-message passes the end of its parent",
                    ));
                }
                Ok(Payload::Message(length))
            }
            3 => Err(ambiguous(offset, "a group starts")),
            4 => Err(malformed(offset, "a group ends that never started")),
            // Google's C# library passes over these, when it is told to discard unknown fields.
            _ => Err(ambiguous(offset, "an unknown field has wire type 6 or 7")),
        }
    }

    fn take(&mut self, length: u64, end: u64) -> Result<&'a [u8], Irregularity> {
        let start = self.at;
        if start as u64 + length > self.datagram.len() as u64 {
            return Err(malformed(start, "it ends inside a value"));
        }
        self.at += length as usize;
        self.inside(start, end)?;
        Ok(&self.datagram[start..self.at])
    }

    fn varint(&mut self, bits: u32, end: u64, if_cut: &'static str) -> Result<u64, Irregularity> {
        let start = self.at;
        let mut value = 0u128;
        for shift in (0..bits).step_by(7) {
            let byte = *self.datagram.get(self.at).ok_or(malformed(start, if_cut))?;
            self.at += 1;
            value |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 && value >> bits == 0 {
                return self.inside(start, end).map(|()| value as u64);
            }
        }
        Err(ambiguous(start, TOO_LARGE))
    }

    fn inside(&self, start: usize, end: u64) -> Result<(), Irregularity> {
        if self.at as u64 > end {
            Err(ambiguous(start, "a field passes the end of its parent"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{CLIENT_CORE, CLIENT_PACKET};

    fn verdict(hex: &str) -> &'static str {
        let datagram = const_hex::decode(hex.replace(' ', "")).unwrap();
        match sort(&datagram, CLIENT_PACKET, &Dialect::new(CLIENT_CORE, 2)) {
            Ok(()) => "regular",
            Err(Irregularity {
                malformed: true, ..
            }) => "malformed",
            Err(_) => "ambiguous",
        }
    }

    #[test]
    fn each_line_of_the_table_has_its_verdict() {
        let table = [
            ("", "regular"),
            ("1204 1003 0802", "regular"),
            ("1206 08 8280808000", "regular"),
            ("1207 08 828080808000", "ambiguous"),
            ("1206 08 ffffffff0f", "regular"),
            ("1206 08 ffffffff10", "ambiguous"),
            ("1200 8001 ffffffffffffffffff01", "regular"),
            ("1200 8001 ffffffffffffffffff02", "ambiguous"),
            ("0a00 1200", "regular"),
            ("1200 1200", "ambiguous"),
            ("12", "malformed"),
            ("1202 08", "malformed"),
            ("0a05 15 0100", "malformed"),
            ("1204 0802", "ambiguous"),
            ("80", "malformed"),
            ("1203 0802 80", "ambiguous"),
            ("1204 0802 80", "malformed"),
            ("1200 80", "ambiguous"),
            ("1200 8401", "malformed"),
            ("1200 8601", "ambiguous"),
            ("1206 10808008 ff7f", "ambiguous"),
            ("1200 8301 8401", "ambiguous"),
            ("9200 00", "ambiguous"),
            ("1200 0000", "ambiguous"),
            ("1000", "ambiguous"),
            ("0a02 15 01000000", "ambiguous"),
            ("1a00", "regular"),
            ("1200 1a00", "ambiguous"),
        ];
        for (hex, expected) in table {
            assert_eq!(verdict(hex), expected, "{hex}");
        }
    }
}
