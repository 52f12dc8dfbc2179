//! Embeds the files that `tickspec new` writes: those that the `starter.txt` of each adapter and driver lists.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let adapters =
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("adapters");
    let mut table = String::from("&[");
    let drivers = [
        "drivers/python",
        "drivers/csharp",
        "drivers/typescript",
        "drivers/go",
    ];
    for language in ["python", "csharp", "typescript", "rust", "go", "cpp"]
        .into_iter()
        .chain(drivers)
    {
        println!("cargo::rerun-if-changed=adapters/{language}/starter.txt");
        let list = fs::read_to_string(adapters.join(language).join("starter.txt"))?;
        let names = list
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once(':'))
            .flat_map(|(_, names)| names.split_whitespace());
        for name in names.chain(["starter.txt"]).collect::<BTreeSet<_>>() {
            let path = format!("/adapters/{language}/{name}");
            let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
            table += &format!("({language:?}, {name:?}, {text}),");
        }
    }
    fs::write(
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("starters.rs"),
        table + "]",
    )
}
