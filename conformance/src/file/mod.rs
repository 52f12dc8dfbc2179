//! The files that people write and store.

#[cfg(feature = "cli")]
pub mod capture;
pub mod known;
mod schedule;
pub mod store;
pub mod trace;
pub mod vector;
#[cfg(feature = "wire")]
pub mod wire;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use tickspec_spec::Rule;

use crate::base::{Error, FileError, Shape, Tree, bad_usage, clip, printable, unknown};

const MAX_BYTES: u64 = 16 << 20;

/// A parsed file.
pub struct Document {
    /// What errors call it.
    pub name: String,
    root: Tree,
}

impl Document {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        Self::parse(&name, &read_limited(path, MAX_BYTES)?)
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let root = decode_text(bytes)
            .and_then(|text| yaml::parse(&text))
            .map_err(|error| locate(name, error))?;
        if let Shape::Null = root.shape {
            return Err(locate(name, root.error("the file is empty")));
        }
        Ok(Self {
            name: name.to_owned(),
            root,
        })
    }

    /// Reads a file whose keys are `version` and `keys`.
    fn read<T>(
        &self,
        version: u32,
        keys: &[&str],
        read: impl FnOnce(&Tree) -> Result<T, FileError>,
    ) -> Result<T, Error> {
        let checked = || {
            // A later version may have other keys, and should be refused for its version.
            if let Some(node) = self.root.get("version")
                && let found = node.read::<u32>()?
                && found != version
            {
                return Err(node.error(format!(
                    "the file has version {found}, and this tickspec reads version {version}"
                )));
            }
            self.root.check_keys(&[&["version"], keys].concat())?;
            self.root.get("version").ok_or_else(|| {
                self.root.error(format!(
                    "the key `version` is missing; add `version: {version}`"
                ))
            })?;
            read(&self.root)
        };
        checked().map_err(|error| locate(&self.name, error))
    }
}

/// Reads a whole file, or refuses one of more than `limit` bytes without reading it all.
pub fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let name = printable(&path.display().to_string());
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    match read {
        Ok(length) if length as u64 <= limit => Ok(bytes),
        Ok(_) => bad_usage!(
            "{name}: the file is larger than the limit of {} MiB",
            limit >> 20
        ),
        Err(error) => bad_usage!("cannot read {name}: {error}"),
    }
}

/// The text of a file, if it is text.
pub fn as_text(bytes: &[u8]) -> Option<String> {
    decode_text(bytes).ok()
}

fn locate(name: &str, FileError { line, message }: FileError) -> Error {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    Error::Usage(format!(
        "{}{line}: {}",
        printable(name),
        clip(&message, 500)
    ))
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark as PowerShell writes it, with any line ends.
fn decode_text(bytes: &[u8]) -> Result<String, FileError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(offset) =
        text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER))
    {
        return Err(FileError::new(
            Some(1 + text[..offset].matches('\n').count()),
            "this is not UTF-8 text; save the file as UTF-8".to_owned(),
        ));
    }
    Ok(text
        .trim_start_matches('\u{feff}')
        .trim_end_matches('\x1a')
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// The rule with this id, or a message with a suggestion.
pub fn find_rule(id: &str) -> Result<Rule, String> {
    Rule::find(id)
        .ok_or_else(|| unknown("rule", id, &Rule::all().map(Rule::id).collect::<Vec<_>>()))
}

fn read_rule(node: &Tree) -> Result<Rule, FileError> {
    find_rule(node.text()?.trim()).map_err(|message| node.error(message))
}

/// The items of a list, where a single one may stand without brackets.
fn one_or_many(node: Option<&Tree>) -> Result<&[Tree], FileError> {
    match node {
        Some(
            node @ Tree {
                shape: Shape::Text(_),
                ..
            },
        ) => Ok(std::slice::from_ref(node)),
        Some(node) => node.items(),
        None => Ok(&[]),
    }
}
