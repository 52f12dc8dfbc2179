//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{printable, stable_hash};

/// Saves a failure of this rule under a name that no other file has, unless a file that `is_same`
/// has that name. Returns the file, or why it could not be saved.
pub fn write_beside(
    folder: &Path,
    rule: &str,
    text: &str,
    is_same: impl Fn(&Path) -> bool,
) -> Result<String, String> {
    let stem = format!("{rule}-{:08x}", stable_hash(text) as u32);
    let (mut path, mut copy) = (folder.join(format!("{stem}.yaml")), 1);
    while path.symlink_metadata().is_ok() {
        if path.is_file() && is_same(&path) {
            return Ok(path.display().to_string());
        }
        copy += 1;
        path = folder.join(format!("{stem}-{copy}.yaml"));
    }
    match write_whole(&path, text) {
        Ok(()) => Ok(path.display().to_string()),
        Err(error) => Err(printable(&format!(
            "it could not be saved in {}: {error}",
            folder.display()
        ))),
    }
}

/// Makes the folder if need be. A file that is there is replaced only once the new one is complete.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    static DRAFTS: AtomicU32 = AtomicU32::new(0);
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)?;
    let name = format!(
        ".tickspec-{}-{}.tmp",
        std::process::id(),
        DRAFTS.fetch_add(1, Relaxed)
    );
    let draft = folder.join(name);
    let mut file = File::create_new(&draft)?;
    let written = file
        .write_all(contents.as_ref())
        .and_then(|()| file.sync_data());
    drop(file);
    let placed = written.and_then(|()| fs::rename(&draft, path));
    if placed.is_err() {
        fs::remove_file(&draft).ok();
    }
    placed
}
