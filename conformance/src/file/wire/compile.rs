//! Compiles a user's `.proto` files.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::{self as pr, Cardinality, DescriptorPool};

use crate::base::{Error, clip};
use crate::file::read_limited;
use crate::wire::{FieldType, Kind, Label, MessageType};

const MAX_BYTES: u64 = 4 << 20;
const MAX_FILES: u32 = 1000;
/// The compiler recurses for each bracket, and for each import.
const MAX_NESTING: usize = 100;
const STACK_BYTES: usize = 64 << 20;

const NO_EDITIONS: &str = "editions are not supported. Give tickspec a copy that begins with \
    `syntax = \"proto3\";`, and has no `features` options";

struct Folders {
    folders: Vec<PathBuf>,
    opened: Cell<u32>,
}

impl FileResolver for Folders {
    fn resolve_path(&self, path: &Path) -> Option<String> {
        Some(path.to_str()?.replace('\\', "/"))
    }

    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let mut paths = self.folders.iter().map(|folder| folder.join(name));
        let Some(path) = paths.find(|path| path.is_file()) else {
            return GoogleFileResolver::new().open_file(name);
        };
        let refuse = |problem: String| protox::Error::new(std::io::Error::other(problem));
        if self.opened.replace(self.opened.get() + 1) == MAX_FILES {
            return Err(refuse(format!("{name}: a schema has at most 1,000 files")));
        }
        let bytes = read_limited(&path, MAX_BYTES).map_err(|error| refuse(error.to_string()))?;
        // protoc takes comments in any encoding.
        let text = encoding_rs::UTF_8
            .decode(&bytes)
            .0
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        if let Some(line) = line_nested_too_deep(&text) {
            return Err(refuse(format!(
                "{name}:{line}: brackets are nested over 100 deep"
            )));
        }
        File::from_source(name, text.trim_end_matches('\x1a')).map_err(
            |error| match line_of_edition(&text) {
                Some(line) => refuse(format!("{name}:{line}: {NO_EDITIONS}")),
                None => error,
            },
        )
    }
}

fn line_of_edition(text: &str) -> Option<usize> {
    let is_edition = |line: &str| line.split('=').next().map(str::trim) == Some("edition");
    text.lines().position(is_edition).map(|index| index + 1)
}

fn line_nested_too_deep(text: &str) -> Option<usize> {
    let (mut rest, mut depth) = (text, 0usize);
    while let Some(at) = rest.find(['/', '"', '\'', '{', '}', '[', ']', '<', '>']) {
        let (mark, after) = rest[at..].split_at(1);
        rest = after;
        match mark {
            "/" if after.starts_with('/') => rest = after.split_once('\n')?.1,
            "/" if after.starts_with('*') => rest = after[1..].split_once("*/")?.1,
            "/" => {}
            "\"" | "'" => {
                let mut is_escaped = false;
                let ends = |c: char| {
                    let was_escaped = std::mem::replace(&mut is_escaped, false);
                    is_escaped = c == '\\' && !was_escaped;
                    c == '\n' || (mark.starts_with(c) && !was_escaped)
                };
                rest = after.split_once(ends)?.1;
            }
            "}" | "]" | ">" => depth = depth.saturating_sub(1),
            _ if depth == MAX_NESTING => {
                return Some(text[..text.len() - rest.len()].lines().count());
            }
            _ => depth += 1,
        }
    }
    None
}

/// Imports are looked for beside the file, and then in `includes`. `advice` follows the error for
/// one that is not found.
pub fn compile(
    proto: &Path,
    includes: &[PathBuf],
    advice: &'static str,
) -> Result<DescriptorPool, Error> {
    // A file below an included folder has the name that other files import it by.
    let beside = proto.parent().unwrap_or(Path::new("")).to_owned();
    let mut names = includes
        .iter()
        .chain([&beside])
        .filter_map(|folder| proto.strip_prefix(folder).ok());
    let name = names
        .find(|name| !name.starts_with(".."))
        .unwrap_or(proto)
        .to_owned();
    let folders = [beside.clone()]
        .into_iter()
        .chain(includes.iter().cloned())
        .collect();
    let work = move || {
        let mut compiler = protox::Compiler::with_file_resolver(Folders {
            folders,
            opened: Cell::new(0),
        });
        match compiler.open_file(name) {
            Ok(compiler) => Ok(compiler.descriptor_pool()),
            Err(error) if error.is_io() => Err(error.to_string()),
            Err(error) if error.is_file_not_found() => Err(format!("{error:?}; {advice}")),
            // Only this form has the file and the line.
            Err(error) => Err(format!("{error:?}")),
        }
    };
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work);
    let compiled = thread
        .map_err(|error| error.to_string())
        .and_then(|thread| {
            thread
                .join()
                .unwrap_or_else(|_| Err(format!("{}: the schema compiler failed", proto.display())))
        });
    compiled.map_err(|problem| Error::Usage(clip(&problem, 500)))
}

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
