//! The wire file, which `docs/wire.md` describes.

mod compile;
#[cfg(feature = "cli")]
mod draft;
mod json_names;
mod names;
mod types;
mod values;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use prost::Message as _;
use protox::prost_reflect::{
    DescriptorPool, DynamicMessage, FieldDescriptor, Kind, MessageDescriptor,
};

use super::{Document, locate};
use crate::base::{Error, FileError, Shape, Tree, clip};
use crate::wire::reflect::{self, Route, Routes};
use crate::wire::{
    Envelope, FieldMatch, Format, Layout, MEMBERS, MemberMatch, MessageType, Schema, Side, Targets,
};
#[cfg(feature = "cli")]
pub use draft::draft;
use names::{Mismatch, Names, dotted, listed};
use values::filled;

const VERSION: u32 = 1;
const KEYS: [&str; 7] = [
    "proto", "includes", "client", "server", "names", "values", "frames",
];

/// Keys that someone may try for bytes that come before the message.
const HEADER_KEYS: [&str; 6] = ["header", "prefix", "length", "id", "message_id", "framing"];

const NO_HEADER: &str = "a wire file describes datagrams that are each one protobuf message, with no length or \
    message id before it. Take those off in an adapter, or check the server with `tickspec run --driver`";

pub fn open(path: &Path) -> Result<Arc<Format>, Error> {
    load(
        &Document::open(path)?,
        path.parent().unwrap_or(Path::new("")),
    )
}

/// The document's paths are relative to `folder`.
fn load(document: &Document, folder: &Path) -> Result<Arc<Format>, Error> {
    if let Some(node) = HEADER_KEYS.iter().find_map(|key| document.root.get(key)) {
        return Err(locate(&document.name, node.error(NO_HEADER)));
    }
    // Either kind of slash, so that one file serves every system.
    let beside = |node: &Tree| Ok(folder.join(node.text()?.trim().replace('\\', "/")));
    let (protos, includes) = document.read(VERSION, &KEYS, |root| {
        let list = root.require("proto")?;
        let mut protos = Vec::new();
        for node in super::one_or_many(Some(list))? {
            let proto = beside(node)?;
            if !proto.is_file() {
                return Err(node.error(format!("there is no file {}", proto.display())));
            }
            protos.push(proto);
        }
        if protos.is_empty() {
            return Err(list.error("`proto` needs a file, or a list of files"));
        }
        let mut includes = Vec::new();
        for node in super::one_or_many(root.get("includes"))? {
            let folder = beside(node)?;
            if !folder.is_dir() {
                return Err(node.error(format!("there is no folder {}", folder.display())));
            }
            includes.push(folder);
        }
        Ok((protos, includes))
    })?;
    let pool = compile::compile(&protos, &includes, "name its folder in `includes`")?.pool;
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
    let (types, indices) = types::types(pool);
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
    if let Shape::List(_) | Shape::Map(_) = node.shape {
        return Err(node.error(format!(
            "each side has one message, its envelope: {NO_HEADER}"
        )));
    }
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
