//! The files that a command is given: finding those in a folder, and keeping its outputs off them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::{Error, bad_usage, printable};

pub fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

/// The file itself, or those with one of these extensions anywhere below a folder, in order. Windows
/// shells do not expand `*.yaml`, so a folder stands for its files.
pub fn files_in(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| Error::Usage(printable(&error.to_string())))?;
        let extension = entry.path().extension().unwrap_or_default();
        let is_wanted = extensions
            .iter()
            .any(|wanted| extension.eq_ignore_ascii_case(wanted));
        if is_wanted && !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        return bad_usage!("{} holds no .{} files", shown(path), extensions[0]);
    }
    Ok(files)
}

/// What a command reads and writes, each with the flag or the words that name it.
#[derive(Default)]
pub struct Paths {
    inputs: Vec<(&'static str, PathBuf)>,
    outputs: Vec<(&'static str, PathBuf)>,
}

impl Paths {
    pub fn reads(
        mut self,
        name: &'static str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        self.inputs.extend(
            paths
                .into_iter()
                .map(|path| (name, path.as_ref().to_owned())),
        );
        self
    }

    /// Any word of a command may name a file, by itself or after `=`.
    pub fn runs(self, name: &'static str, command: &[OsString]) -> Self {
        let values = command
            .iter()
            .filter_map(|word| Some(word.to_str()?.split_once('=')?.1));
        self.reads(name, command).reads(name, values)
    }

    pub fn writes(
        mut self,
        name: &'static str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        self.outputs.extend(
            paths
                .into_iter()
                .map(|path| (name, path.as_ref().to_owned())),
        );
        self
    }

    pub fn refuse_clashes(&self) -> Result<(), Error> {
        for (index, (name, output)) in self.outputs.iter().enumerate() {
            let mut others = self.inputs.iter().chain(&self.outputs[..index]);
            if let Some((other_name, _)) = others.find(|(_, other)| is_same_file(output, other)) {
                return bad_usage!(
                    "{other_name} and {name} name one file, {}, which would be lost",
                    shown(output)
                );
            }
        }
        Ok(())
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    if one.is_file() && other.is_file() {
        return same_file::is_same_file(one, other).unwrap_or(false);
    }
    // A file that is yet to be made is known by its folder and its name.
    let place = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        let folder = path.parent()?;
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Some(folder.join(path.file_name()?))
    };
    place(one).is_some_and(|found| Some(found) == place(other))
}
