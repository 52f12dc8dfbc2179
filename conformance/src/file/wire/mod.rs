//! The wire file, which `docs/wire.md` describes.

mod compile;
#[cfg(feature = "cli")]
mod draft;
mod names;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use prost::Message as _;
use protox::prost_reflect::{
    DescriptorPool, DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, ReflectMessage, Value,
};

use super::{Document, locate};
use crate::base::{Error, FileError, Hex, Shape, Tree, clip, unknown};
use crate::wire::reflect::{self, Route, Routes};
use crate::wire::{
    Envelope, FieldMatch, Format, Layout, MEMBERS, MemberMatch, MessageType, Schema, Side, Targets,
};
#[cfg(feature = "cli")]
pub use draft::draft;
use names::{Mismatch, Names, dotted, find_path, listed};

const VERSION: u32 = 1;
const KEYS: [&str; 7] = [
    "proto", "includes", "client", "server", "names", "values", "frames",
];

pub fn open(path: &Path) -> Result<Arc<Format>, Error> {
    let (document, folder) = (
        Document::open(path)?,
        path.parent().unwrap_or(Path::new("")),
    );
    // Either kind of slash, so that one file serves every system.
    let beside = |node: &Tree| Ok(folder.join(node.text()?.trim().replace('\\', "/")));
    let (proto, includes) = document.read(VERSION, &KEYS, |root| {
        let (node, mut includes) = (root.require("proto")?, Vec::new());
        let proto = beside(node)?;
        if !proto.is_file() {
            return Err(node.error(format!("there is no file {}", proto.display())));
        }
        for node in super::one_or_many(root.get("includes"))? {
            let folder = beside(node)?;
            if !folder.is_dir() {
                return Err(node.error(format!("there is no folder {}", folder.display())));
            }
            includes.push(folder);
        }
        Ok((proto, includes))
    })?;
    let pool = compile::compile(&proto, &includes, "name its folder in `includes`")?;
    document
        .read(VERSION, &KEYS, |root| read(root, &pool, &document.name))
        .map(Arc::new)
}

fn read(root: &Tree, pool: &DescriptorPool, file: &str) -> Result<Format, FileError> {
    let places = [root.require("client")?, root.require("server")?];
    let packets = [packet(places[0], pool)?, packet(places[1], pool)?];
    let (names, values) = (Names::read(root.get("names"))?, root.get("values"));
    let owners = Side::BOTH
        .map(Side::name)
        .into_iter()
        .chain(MEMBERS.iter().map(|member| member.name));
    values.map_or(Ok(()), |values| values.check_keys(&Vec::from_iter(owners)))?;
    let with_values =
        |packet: DynamicMessage, owner| filled(packet, values.and_then(|values| values.get(owner)));
    let header = |side: Side| {
        with_values(
            reflect::blank(packets[side as usize].clone(), 0),
            side.name(),
        )
    };
    let headers = [header(Side::Client)?, header(Side::Server)?];

    let (mut routes, mut unmatched) = (Vec::<Route>::new(), Vec::new());
    for member in MEMBERS {
        let side = member.side as usize;
        if member.is_optional && names.is_none(member.name) {
            continue;
        }
        match names.find(member, &packets[side], places[side]) {
            Ok((path, fields)) => {
                if let Some(other) = routes
                    .iter()
                    .find(|other| other.member.side == member.side && other.path == path)
                {
                    let place = names
                        .place_of(member)
                        .or(names.place_of(other.member))
                        .unwrap_or(root);
                    return Err(place.error(format!(
                        "`{}` and `{}` are both `{}`",
                        other.member.name,
                        member.name,
                        dotted(&path)
                    )));
                }
                let blank = with_values(headers[side].clone(), member.name)?;
                routes.push(Route {
                    member,
                    path,
                    fields,
                    blank,
                });
            }
            Err(Mismatch {
                error,
                is_mistake: true,
            }) => return Err(error),
            Err(Mismatch { error, .. }) => unmatched.push((member, locate(file, error))),
        }
    }

    let layout = layout(root, &routes)?;
    let (types, indices) = compile::types(pool);
    let envelope = |side: Side| {
        let index = indices[packets[side as usize].full_name()];
        let targets = Targets::of(Schema {
            types: &types,
            index,
            layout,
            is_complete: true,
        });
        let mut used = Vec::new();
        for route in routes.iter().filter(|route| route.member.side == side) {
            used.extend(
                route
                    .path
                    .iter()
                    .chain(route.fields.iter().flatten().flatten())
                    .map(FieldDescriptor::full_name),
            );
        }
        used.sort_unstable();
        used.dedup();
        Envelope {
            index,
            header: headers[side as usize].encode_to_vec(),
            has_extras: targets.count() > used.len(),
            targets,
        }
    };
    Ok(Format {
        envelopes: Side::BOTH.map(envelope),
        matched: routes
            .iter()
            .map(|route| describe(route, &types, &indices))
            .collect(),
        types,
        layout,
        unmatched,
        reflect: Box::new(Routes { packets, routes }),
    })
}

/// A message by its full name, or by its own if no other has that.
fn packet(node: &Tree, pool: &DescriptorPool) -> Result<MessageDescriptor, FileError> {
    let name = node.text()?.trim().trim_start_matches('.');
    let mut all = Vec::from_iter(
        pool.all_messages()
            .filter(|own| !own.is_map_entry() && own.package_name() != "google.protobuf"),
    );
    let alike = Vec::from_iter(all.iter().filter(|message| message.name() == name));
    let only = alike
        .first()
        .filter(|_| alike.len() == 1)
        .map(|&message| message.clone());
    pool.get_message_by_name(name).or(only).ok_or_else(|| {
        all.sort_by_cached_key(|message| {
            strsim::levenshtein(message.full_name(), &clip(name, 100))
        });
        let candidates = listed(all.iter().map(MessageDescriptor::full_name));
        node.error(format!(
            "the schema has no single message `{}`; the candidates are: {candidates}",
            clip(name, 80)
        ))
    })
}

/// The packet with the values of one entry of `values`.
fn filled(mut packet: DynamicMessage, values: Option<&Tree>) -> Result<DynamicMessage, FileError> {
    for (key, node) in values.map_or(Ok(&[][..]), Tree::entries)? {
        let path =
            find_path(&packet.descriptor(), key.text()?).map_err(|problem| key.error(problem))?;
        let field = &path[path.len() - 1];
        let value = match field.kind() {
            _ if field.is_list() || field.is_map() => None,
            Kind::Bool => Some(Value::Bool(node.read()?)),
            Kind::String => Some(Value::String(node.text()?.to_owned())),
            Kind::Bytes => Some(Value::Bytes(node.read::<Hex>()?.0.into())),
            Kind::Enum(values) => {
                let (name, all) = (node.text()?, Vec::from_iter(values.values()));
                let found = all
                    .iter()
                    .find(|value| value.name() == name || value.number().to_string() == name);
                let choices = Vec::from_iter(all.iter().map(|value| value.name()));
                Some(Value::EnumNumber(
                    found
                        .ok_or_else(|| node.error(unknown("value", name, &choices)))?
                        .number(),
                ))
            }
            kind => {
                let number: u64 = node.read()?;
                let value = reflect::integer(&kind, number);
                if matches!(value, Some(Value::I32(_) | Value::U32(_))) && number > u32::MAX.into()
                {
                    return Err(node.error(format!("`{}` holds only 32 bits", field.full_name())));
                }
                value
            }
        };
        let value = value.ok_or_else(|| {
            key.error(format!(
                "`{}` is no single integer, bool, enum, string or bytes",
                field.full_name()
            ))
        })?;
        reflect::set(&mut packet, &path, value);
    }
    Ok(packet)
}

fn layout(root: &Tree, routes: &[Route]) -> Result<Layout, FileError> {
    let frames = routes.iter().find(|route| route.member.name == "frames");
    let field = frames.and_then(|route| route.fields[1].as_ref()?.last());
    let not_bytes = field.filter(|field| field.kind() != Kind::Bytes);
    let node = root.get("frames");
    if let Some(
        node @ Tree {
            shape: Shape::Text(text),
            ..
        },
    ) = node
    {
        return match text.to_lowercase().as_str() {
            "opaque" => Ok(not_bytes.map_or(Layout::Opaque, |_| Layout::OpaqueMessage)),
            _ => {
                Err(node
                    .error("`frames` is `opaque`, or a layout such as {mask: u16be, word: u32be}"))
            }
        };
    }
    if let Some(field) = not_bytes {
        let problem = format!(
            "`{}` is not `repeated bytes`, so it needs `frames: opaque`",
            field.full_name()
        );
        return Err(node.unwrap_or(root).error(problem));
    }
    node.map_or(Ok(()), |node| node.check_keys(&["mask", "word"]))?;
    let choice = |key: &str, choices: &[&'static str], usual: &'static str| {
        let Some(node) = node.and_then(|node| node.get(key)) else {
            return Ok(usual);
        };
        let text = node.text()?;
        let found = choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(text));
        found.copied().ok_or_else(|| {
            node.error(format!(
                "`{key}` is `{}`, and must be one of: {}",
                clip(text, 60),
                choices.join(", ")
            ))
        })
    };
    let mask = choice(
        "mask",
        &["none", "u8", "u16le", "u16be", "u32le", "u32be"],
        "u16le",
    )?;
    let word = choice("word", &["u32le", "u32be"], "u32le")?;
    let mask_bytes = match mask {
        "none" => 0,
        "u8" => 1,
        "u16le" | "u16be" => 2,
        _ => 4,
    };
    Ok(Layout::Words {
        mask_bytes,
        is_mask_big_endian: mask.ends_with("be"),
        is_word_big_endian: word.ends_with("be"),
    })
}

fn describe(route: &Route, types: &[MessageType], indices: &HashMap<String, usize>) -> MemberMatch {
    let field = |path: &reflect::Path| {
        let field = path.last().unwrap_or(&route.path[route.path.len() - 1]);
        let (owner, number) = (
            indices[field.parent_message().full_name()],
            field.number().into(),
        );
        let own = types[owner].fields.iter().find(|own| own.number == number);
        FieldMatch {
            name: field.name().to_owned(),
            kind: own.expect("every field has a type").kind,
            place: (owner, number),
        }
    };
    MemberMatch {
        member: route.member,
        name: dotted(&route.path),
        fields: route
            .fields
            .iter()
            .map(|path| path.as_ref().map(field))
            .collect(),
    }
}
