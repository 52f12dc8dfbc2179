//! Compiles a user's `.proto` files.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::DescriptorPool;

use super::json_names::without_clashes;
use crate::base::{Error, clip};
use crate::file::read_limited;

const MAX_BYTES: u64 = 4 << 20;
const MAX_FILES: u32 = 1000;
/// The compiler recurses for each bracket, and for each import.
const MAX_NESTING: usize = 100;
const STACK_BYTES: usize = 64 << 20;

/// An edition's fields have presence unless they say otherwise, so a bare change of syntax would
/// change which zeros are sent.
const HOW_TO_LEAVE_EDITIONS: &str = "Give tickspec a copy that begins with `syntax = \"proto3\";`. In it, write \
    `optional` before each field that is not `repeated`, a map, in a `oneof` or of IMPLICIT presence, and \
    delete the `features` options. If it needs required fields, defaults, extensions or DELIMITED \
    messages, use `syntax = \"proto2\";`";

struct Folders {
    /// The files that were asked for, by the names that they are compiled under.
    listed: HashMap<String, PathBuf>,
    folders: Vec<PathBuf>,
    opened: Cell<u32>,
}

impl FileResolver for Folders {
    fn resolve_path(&self, path: &Path) -> Option<String> {
        Some(import_name(path))
    }

    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let in_folders = self.folders.iter().map(|folder| folder.join(name));
        let mut paths = self.listed.get(name).cloned().into_iter().chain(in_folders);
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
        match File::from_source(name, text.trim_end_matches('\x1a')) {
            Ok(file) => Ok(without_clashes(file)),
            Err(error) => Err(match find_edition(&text) {
                Some((line, edition)) => refuse(format!(
                    "{name}:{line}: edition {} is not read, only proto2 and proto3. {HOW_TO_LEAVE_EDITIONS}",
                    clip(edition, 20)
                )),
                None => error,
            }),
        }
    }
}

fn import_name(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The line and the name of the edition, which only comments can come before.
fn find_edition(text: &str) -> Option<(usize, &str)> {
    let mut rest = text.trim_start();
    while rest.starts_with('/') {
        let end = if rest.starts_with("/*") { "*/" } else { "\n" };
        rest = rest.split_once(end)?.1.trim_start();
    }
    let line = 1 + text[..text.len() - rest.len()].matches('\n').count();
    let edition = rest.strip_prefix("edition")?.split(['"', '\'']).nth(1)?;
    Some((line, edition))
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

/// A compiled schema.
pub struct Compiled {
    pub pool: DescriptorPool,
    /// What the pool calls the files that were asked for, as against those that they import.
    pub own_files: Vec<String>,
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// A file below an included folder has the name that other files import it by.
fn name_of(proto: &Path, includes: &[PathBuf]) -> String {
    let folders = includes.iter().map(PathBuf::as_path);
    let mut names = folders
        .chain([folder_of(proto)])
        .filter_map(|folder| proto.strip_prefix(folder).ok());
    import_name(names.find(|name| !name.starts_with("..")).unwrap_or(proto))
}

/// Imports are looked for beside the files, and then in `includes`. `advice` follows the error for
/// one that is not found.
pub fn compile(
    protos: &[PathBuf],
    includes: &[PathBuf],
    advice: &'static str,
) -> Result<Compiled, Error> {
    let mut listed = HashMap::new();
    let mut own_files = Vec::new();
    for proto in protos {
        let mut name = name_of(proto, includes);
        if listed.get(&name).is_some_and(|other| other != proto) {
            // As with `client/game.proto` and `server/game.proto`.
            name = import_name(proto);
        }
        listed.insert(name.clone(), proto.clone());
        own_files.push(name);
    }
    let beside = protos.iter().map(|proto| folder_of(proto).to_owned());
    let folders = beside.chain(includes.iter().cloned()).collect();
    let work = move || {
        let mut compiler = protox::Compiler::with_file_resolver(Folders {
            listed,
            folders,
            opened: Cell::new(0),
        });
        match compiler.open_files(&own_files) {
            Ok(compiler) => Ok(Compiled {
                pool: compiler.descriptor_pool(),
                own_files,
            }),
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
                .unwrap_or_else(|_| Err("the schema compiler failed".to_owned()))
        });
    compiled.map_err(|problem| Error::Usage(clip(&problem, 800)))
}
