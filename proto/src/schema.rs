//! The shape of protobuf messages, for code that walks datagrams that may not decode.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Uint32,
    Uint64,
    Int32,
    Int64,
    Sint32,
    Sint64,
    Bool,
    Enum,
    Fixed32,
    Fixed64,
    Sfixed32,
    Sfixed64,
    Float,
    Double,
    String,
    Bytes,
    /// With the index of its type.
    Message(usize),
    Group,
}

impl Kind {
    pub fn wire_type(self) -> u8 {
        match self {
            Self::Fixed64 | Self::Sfixed64 | Self::Double => 1,
            Self::String | Self::Bytes | Self::Message(_) => 2,
            Self::Group => 3,
            Self::Fixed32 | Self::Sfixed32 | Self::Float => 5,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    Optional,
    Required,
    Repeated,
    /// In the `oneof` with this index.
    OneOf(usize),
}

#[derive(Clone, Debug)]
pub struct FieldType {
    pub name: Cow<'static, str>,
    pub number: u64,
    pub kind: Kind,
    pub label: Label,
    /// An enum's values.
    pub values: Cow<'static, [(i32, Cow<'static, str>)]>,
}

#[derive(Clone, Debug)]
pub struct MessageType {
    pub name: Cow<'static, str>,
    /// In the order of their numbers.
    pub fields: Cow<'static, [FieldType]>,
    pub is_map_entry: bool,
}

const fn field(name: &'static str, number: u64, kind: Kind, label: Label) -> FieldType {
    FieldType {
        name: Cow::Borrowed(name),
        number,
        kind,
        label,
        values: Cow::Borrowed(&[]),
    }
}

const fn message(name: &'static str, fields: &'static [FieldType]) -> MessageType {
    MessageType {
        name: Cow::Borrowed(name),
        fields: Cow::Borrowed(fields),
        is_map_entry: false,
    }
}

include!("generated/schema.rs");
