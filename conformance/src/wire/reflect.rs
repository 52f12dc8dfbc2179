//! Reads and writes a user's messages, by their descriptors.

use prost::encoding::{DecodeContext, WireType, decode_key, skip_field};
use prost::{Message as _, decode_length_delimiter};
use protox::prost_reflect::{
    self as pr, DynamicMessage, FieldDescriptor, MessageDescriptor, Value,
};
use serde_json::json;

use super::{Content, Flat, Member, Reflect, Side};
use crate::base::{Hex, flow};

/// The decoder refuses deeper nesting.
const MAX_DEPTH: usize = 100;

/// Fields, each in the type of the one before.
pub type Path = Vec<FieldDescriptor>;

/// Where one member is in the user's packet.
pub struct Route {
    pub member: &'static Member,
    pub path: Path,
    /// From the member on, in the order of [`Member::fields`].
    pub fields: Vec<Option<Path>>,
    /// The packet with every value that the wire file gives this member.
    pub blank: DynamicMessage,
}

pub struct Routes {
    pub packets: [MessageDescriptor; 2],
    pub routes: Vec<Route>,
}

/// A whole number as a value of an integer field, cut to its width.
pub fn integer(kind: &pr::Kind, number: u64) -> Option<Value> {
    use pr::Kind::*;
    Some(match kind {
        Int32 | Sint32 | Sfixed32 => Value::I32(number as i32),
        Uint32 | Fixed32 => Value::U32(number as u32),
        Int64 | Sint64 | Sfixed64 => Value::I64(number as i64),
        Uint64 | Fixed64 => Value::U64(number),
        _ => return None,
    })
}

/// A message with no field but those that proto2 requires.
pub fn blank(descriptor: MessageDescriptor, depth: usize) -> DynamicMessage {
    let mut message = DynamicMessage::new(descriptor.clone());
    for field in descriptor
        .fields()
        .filter(|field| field.cardinality() == pr::Cardinality::Required)
    {
        let value = match field.kind() {
            // A type may require itself.
            pr::Kind::Message(_) if depth > 3 => continue,
            pr::Kind::Message(inner) => Value::Message(blank(inner, depth + 1)),
            _ => Value::default_value_for_field(&field),
        };
        message.set_field(&field, value);
    }
    message
}

/// Sets the field at the end of a path. A list on the way gets one item.
pub fn set(message: &mut DynamicMessage, path: &[FieldDescriptor], value: Value) {
    let (field, rest) = path.split_first().expect("a path has a field");
    let (pr::Kind::Message(descriptor), [_, ..]) = (field.kind(), rest) else {
        return message.set_field(field, value);
    };
    let mut inner = match message
        .has_field(field)
        .then(|| message.get_field(field).into_owned())
    {
        Some(Value::Message(inner)) => inner,
        Some(Value::List(items)) => items[0]
            .as_message()
            .cloned()
            .expect("it is a list of messages"),
        _ => blank(descriptor, 0),
    };
    set(&mut inner, rest, value);
    let inner = Value::Message(inner);
    message.set_field(
        field,
        if field.is_list() {
            Value::List(vec![inner])
        } else {
            inner
        },
    );
}

/// Shows `visit` each value at the end of a path.
fn each(value: &Value, path: &[FieldDescriptor], is_field: bool, visit: &mut dyn FnMut(&Value)) {
    match (value, path.split_first()) {
        (Value::List(items), _) => items
            .iter()
            .for_each(|item| each(item, path, is_field, visit)),
        (_, None) => visit(value),
        // An absent field has its default, but an absent member is not there.
        (Value::Message(message), Some((field, rest))) if is_field || message.has_field(field) => {
            each(&message.get_field(field), rest, is_field, visit);
        }
        _ => {}
    }
}

fn number(value: &Value, content: Content) -> Result<u64, i128> {
    let (number, is_narrow) = match *value {
        Value::I32(number) => (number.into(), true),
        Value::U32(number) => (number.into(), true),
        Value::I64(number) => (number.into(), false),
        // A signed word may have been widened before it was stored.
        Value::U64(number) => (i128::from(number as i64), false),
        _ => (0, true),
    };
    let least = if content == Content::Word {
        i32::MIN.into()
    } else {
        0
    };
    match content {
        Content::Hash if !is_narrow => Ok(number as u64),
        Content::Hash => Ok((number as u32).into()),
        _ if (least..=u32::MAX.into()).contains(&number) => Ok((number as u32).into()),
        _ => Err(number),
    }
}

fn to_json(value: &Value, kind: &pr::Kind) -> serde_json::Value {
    match value {
        Value::Bool(value) => json!(value),
        Value::I32(number) => json!(number),
        Value::I64(number) => json!(number),
        Value::U32(number) => json!(number),
        Value::U64(number) => json!(number),
        Value::F32(number) => json!(number.to_string()),
        Value::F64(number) => json!(number.to_string()),
        Value::String(text) => json!(text),
        Value::Bytes(bytes) => json!(Hex(bytes.to_vec())),
        Value::EnumNumber(number) => {
            let declared = kind.as_enum().and_then(|values| values.get_value(*number));
            declared.map_or(json!(number), |value| json!(value.name()))
        }
        Value::Message(message) => {
            let fields = message
                .fields()
                .map(|(field, value)| (field.name().to_owned(), to_json(value, &field.kind())));
            let extensions = message.extensions().map(|(field, value)| {
                (field.full_name().to_owned(), to_json(value, &field.kind()))
            });
            fields.chain(extensions).collect()
        }
        Value::List(items) => items.iter().map(|item| to_json(item, kind)).collect(),
        Value::Map(entries) => {
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|&(key, _)| key);
            let entry = |(key, item): (&pr::MapKey, _)| {
                json!([to_json(&key.clone().into(), kind), to_json(item, kind)])
            };
            entries.into_iter().map(entry).collect()
        }
    }
}

/// proto2 lets a string hold any bytes, but the decoder takes only UTF-8. So each such string loses
/// the top bit of its bytes, which keeps its length. `None` where the message is not well formed.
fn make_strings_readable(
    message: &MessageDescriptor,
    bytes: &mut [u8],
    depth: usize,
) -> Option<()> {
    let mut at = 0;
    while at < bytes.len() && depth < MAX_DEPTH {
        let mut rest = &bytes[at..];
        let (number, wire_type) = decode_key(&mut rest).ok()?;
        if wire_type != WireType::LengthDelimited {
            skip_field(wire_type, number, &mut rest, DecodeContext::default()).ok()?;
            at = bytes.len() - rest.len();
            continue;
        }
        let length = decode_length_delimiter(&mut rest).ok()?;
        let start = bytes.len() - rest.len();
        at = start.checked_add(length)?;
        let value = bytes.get_mut(start..at)?;
        let field = message.get_field(number).map(|field| field.kind());
        let kind = field.or_else(|| Some(message.get_extension(number)?.kind()));
        let is_proto2 = message.parent_file().syntax() == pr::Syntax::Proto2;
        match kind {
            Some(pr::Kind::Message(inner)) => make_strings_readable(&inner, value, depth + 1)?,
            Some(pr::Kind::String) if is_proto2 && str::from_utf8(value).is_err() => {
                value.iter_mut().for_each(|byte| *byte &= 0x7f);
            }
            _ => {}
        }
    }
    Some(())
}

impl Routes {
    fn decode(&self, side: Side, datagram: &[u8]) -> Result<Value, String> {
        let packet = &self.packets[side as usize];
        let decoded = DynamicMessage::decode(packet.clone(), datagram).or_else(|_| {
            let mut readable = datagram.to_vec();
            make_strings_readable(packet, &mut readable, 0);
            DynamicMessage::decode(packet.clone(), &readable[..])
        });
        decoded
            .map(Value::Message)
            .map_err(|error| error.to_string())
    }

    fn frame_value(field: &FieldDescriptor, frame: &[u8]) -> Value {
        match field.kind() {
            pr::Kind::Bytes => Value::Bytes(frame.to_vec().into()),
            pr::Kind::Message(inner) => Value::Message(blank(inner, 0)),
            kind => Value::default_value(&kind),
        }
    }

    fn flat(route: &Route, member: &Value) -> Result<Flat<Vec<u8>>, String> {
        let mut flat = Flat {
            member: route.member.number,
            numbers: [0; 2],
            frames: Vec::new(),
        };
        let mut problem = None;
        for (index, &(_, content)) in route.member.fields.iter().enumerate() {
            let Some(path) = &route.fields[index] else {
                continue;
            };
            let field = path.last().unwrap_or(&route.path[route.path.len() - 1]);
            each(member, path, true, &mut |value| match (content, value) {
                (Content::Frames, Value::Bytes(bytes)) => flat.frames.push(bytes.to_vec()),
                (Content::Frames, _) => flat
                    .frames
                    .push(flow(&to_json(value, &field.kind())).into_bytes()),
                _ => match number(value, content) {
                    Ok(number) => flat.numbers[index] = number,
                    Err(number) => {
                        problem = Some(format!(
                            "`{}` is {number}, and not from 0 to 4294967295",
                            field.name()
                        ))
                    }
                },
            });
        }
        problem.map_or(Ok(flat), Err)
    }
}

impl Reflect for Routes {
    fn write(&self, side: Side, flat: &Flat<Vec<u8>>) -> Vec<u8> {
        let mut routes = self.routes.iter();
        let Some(route) =
            routes.find(|own| own.member.side == side && own.member.number == flat.member)
        else {
            return Vec::new();
        };
        let mut packet = route.blank.clone();
        for (index, inner) in route.fields.iter().enumerate() {
            let Some(inner) = inner else { continue };
            let path = [&route.path[..], inner].concat();
            let field = &path[path.len() - 1];
            let value = match route.member.fields[index].1 {
                Content::Frames => Value::List(
                    flat.frames
                        .iter()
                        .map(|frame| Self::frame_value(field, frame))
                        .collect(),
                ),
                _ => {
                    integer(&field.kind(), flat.numbers[index]).expect("only integers are matched")
                }
            };
            set(&mut packet, &path, value);
        }
        packet.encode_to_vec()
    }

    fn read(&self, side: Side, datagram: &[u8]) -> Result<Vec<Flat<Vec<u8>>>, String> {
        let (packet, mut members) = (self.decode(side, datagram)?, Vec::new());
        for route in self.routes.iter().filter(|route| route.member.side == side) {
            each(&packet, &route.path, false, &mut |member| {
                members.push(Self::flat(route, member))
            });
        }
        members.into_iter().collect()
    }

    fn value(&self, side: Side, datagram: &[u8]) -> Result<serde_json::Value, String> {
        Ok(to_json(&self.decode(side, datagram)?, &pr::Kind::Bool))
    }
}
