//! A compiled schema, as the tables that the runner's own reader uses.

use std::borrow::Cow;
use std::collections::HashMap;

use protox::prost_reflect::{self as pr, Cardinality, DescriptorPool};

use crate::wire::{FieldType, Kind, Label, MessageType};

/// Every message of a schema, and the index of each by its full name.
pub fn types(pool: &DescriptorPool) -> (Vec<MessageType>, HashMap<String, usize>) {
    let names = pool
        .all_messages()
        .map(|message| message.full_name().to_owned());
    let indices: HashMap<String, usize> = names.zip(0..).collect();
    let field_type = |name: &str, number: u32, own: pr::Kind, is_group: bool, label| {
        let values = own.as_enum().into_iter().flat_map(|values| values.values());
        FieldType {
            name: Cow::Owned(name.to_owned()),
            number: number.into(),
            kind: if is_group {
                Kind::Group
            } else {
                kind(&own, &indices)
            },
            label,
            values: values
                .map(|value| (value.number(), value.name().to_owned().into()))
                .collect(),
        }
    };
    let label = |cardinality| match cardinality {
        Cardinality::Optional => Label::Optional,
        Cardinality::Required => Label::Required,
        Cardinality::Repeated => Label::Repeated,
    };
    let message_type = |message: pr::MessageDescriptor| {
        let mut fields = Vec::new();
        for field in message.fields() {
            let oneof = field.field_descriptor_proto().oneof_index;
            let label = oneof.map_or(label(field.cardinality()), |index| {
                Label::OneOf(index as usize)
            });
            fields.push(field_type(
                field.name(),
                field.number(),
                field.kind(),
                field.is_group(),
                label,
            ));
        }
        for field in message.extensions() {
            fields.push(field_type(
                field.name(),
                field.number(),
                field.kind(),
                field.is_group(),
                label(field.cardinality()),
            ));
        }
        fields.sort_by_key(|field| field.number);
        MessageType {
            name: Cow::Owned(message.full_name().to_owned()),
            fields: fields.into(),
            is_map_entry: message.is_map_entry(),
        }
    };
    (pool.all_messages().map(message_type).collect(), indices)
}

fn kind(kind: &pr::Kind, indices: &HashMap<String, usize>) -> Kind {
    match kind {
        pr::Kind::Double => Kind::Double,
        pr::Kind::Float => Kind::Float,
        pr::Kind::Int32 => Kind::Int32,
        pr::Kind::Int64 => Kind::Int64,
        pr::Kind::Uint32 => Kind::Uint32,
        pr::Kind::Uint64 => Kind::Uint64,
        pr::Kind::Sint32 => Kind::Sint32,
        pr::Kind::Sint64 => Kind::Sint64,
        pr::Kind::Fixed32 => Kind::Fixed32,
        pr::Kind::Fixed64 => Kind::Fixed64,
        pr::Kind::Sfixed32 => Kind::Sfixed32,
        pr::Kind::Sfixed64 => Kind::Sfixed64,
        pr::Kind::Bool => Kind::Bool,
        pr::Kind::String => Kind::String,
        pr::Kind::Bytes => Kind::Bytes,
        pr::Kind::Enum(_) => Kind::Enum,
        pr::Kind::Message(inner) => Kind::Message(indices[inner.full_name()]),
    }
}
