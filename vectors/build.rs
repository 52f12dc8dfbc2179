//! Embeds every `ROLE/*.yaml`, so that the installed binary needs no checkout.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=.");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let mut table = String::from("&[");
    for folder in sorted_entries(&root)?.iter().filter(|path| path.is_dir()) {
        for file in sorted_entries(folder)? {
            if file
                .extension()
                .is_some_and(|extension| extension == "yaml")
            {
                let (role, name) = (name(folder), name(&file));
                let path = format!("/{role}/{name}");
                let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
                table += &format!("File {{ role: {role:?}, name: {name:?}, text: {text} }},");
            }
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("files.rs"), table + "]")
}
