//! The layers of `src`, which `docs/architecture.md` draws.

use std::path::{Path, PathBuf};

use regex::Regex;

/// From the bottom up. A folder uses only those of earlier rows.
const LAYERS: [&[&str]; 13] = [
    &["base"],
    &["wire", "net"],
    &["contract"],
    &["stdio", "file"],
    &["roles", "observe"],
    &["subject"],
    &["drive"],
    &["report", "faults"],
    &["runner"],
    &["live"],
    &["registry"],
    &["api"],
    &["cli"],
];

pub fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each file below a folder, without its comments and tests.
pub fn code(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(code(&path));
        } else if path.extension().unwrap() == "rs" && !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let lines = lines.filter(|line| !line.trim().starts_with("//"));
            files.push((path, lines.collect::<Vec<_>>().join("\n")));
        }
    }
    files
}

#[test]
fn only_the_two_roots_stand_loose() {
    let mut due = [&LAYERS.concat()[..], &["lib.rs", "main.rs"]].concat();
    let names = std::fs::read_dir(source())
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let mut found: Vec<_> = names.collect();
    due.sort();
    found.sort();
    assert_eq!(found, due);
}

#[test]
fn a_folder_uses_only_those_below_it() {
    let import = Regex::new(r"\bcrate::(\w*)").unwrap();
    for (row, folders) in LAYERS.iter().enumerate() {
        let below = LAYERS[..row].concat();
        for &folder in *folders {
            for (path, code) in code(&source().join(folder)) {
                for found in import.captures_iter(&code) {
                    let used = &found[1];
                    assert!(
                        used == folder || below.contains(&used),
                        "{path:?} uses `{used}`"
                    );
                }
                // Two ways round a path from the root.
                let depth = path.strip_prefix(source()).unwrap().iter().count()
                    - usize::from(path.ends_with("mod.rs"));
                assert!(
                    !code.contains(&"super::".repeat(depth)),
                    "{path:?} climbs out"
                );
                assert!(
                    row >= 11 || !code.contains("Subject::reference"),
                    "{path:?} uses `api`"
                );
            }
        }
    }
}

#[test]
fn a_judge_touches_no_process_file_socket_or_clock() {
    let outside = r"crate::(stdio|file)|\b(process|fs|net|env|thread|io)::|Instant|SystemTime";
    let outside = Regex::new(outside).unwrap();
    for folder in ["roles", "observe"] {
        for (path, code) in code(&source().join(folder)) {
            assert_eq!(
                outside.find(&code.replace("crate::net", "")),
                None,
                "{path:?}"
            );
        }
    }
}
