//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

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
