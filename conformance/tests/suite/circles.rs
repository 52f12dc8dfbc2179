//! No files of `src` import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::layers::{code, source};

/// From the crate's root.
type Path = Vec<String>;

/// The paths that a `use` names: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn expand(tree: &str) -> Vec<Path> {
    let mut paths = Vec::new();
    let mut prefixes = vec![Path::new()];
    for part in tree.split_inclusive(['{', '}', ',']) {
        let own = part
            .trim_end_matches(['{', '}', ','])
            .split(" as ")
            .next()
            .unwrap();
        let words = own
            .split("::")
            .map(str::trim)
            .filter(|word| !word.is_empty());
        let mut path = prefixes.last().unwrap().clone();
        path.extend(words.map(str::to_owned));
        if part.ends_with('{') {
            prefixes.push(path);
            continue;
        } else if !own.trim().is_empty() {
            paths.push(path);
        }
        prefixes.pop_if(|_| part.ends_with('}'));
    }
    paths
}

/// For each module, the others that it uses. A name is followed to the file that defines it. What a
/// module takes from a folder that it lies in does not count, since a type's methods may fill several
/// files.
fn imports() -> BTreeMap<Path, BTreeSet<Path>> {
    let statement = Regex::new(r"(?m)^(pub\S* )?use ([^;]*);").unwrap();
    let mut uses: BTreeMap<Path, Vec<Path>> = BTreeMap::new();
    let mut exports = BTreeMap::new();
    for (file, code) in code(&source()) {
        let file = file.strip_prefix(source()).unwrap().with_extension("");
        let mut module = Vec::from_iter(file.iter().map(|name| name.to_str().unwrap().to_owned()));
        module.pop_if(|name| name == "mod" || name == "lib");
        let used = uses.entry(module.clone()).or_default();
        for found in statement.captures_iter(&code) {
            for words in expand(&found[2]) {
                let mut path = module.clone();
                for word in &words {
                    match word.as_str() {
                        "crate" => path.clear(),
                        "super" => drop(path.pop()),
                        _ => path.push(word.clone()),
                    }
                }
                if found.get(1).is_some() {
                    exports.insert(
                        [&module[..], &words[words.len() - 1..]].concat(),
                        path.clone(),
                    );
                }
                used.push(path);
            }
        }
    }
    let home = |path: &Path| {
        let mut path = path.clone();
        // A macro is exported from its own file, under its own name.
        while let Some(source) = exports.get(&path).filter(|&source| *source != path) {
            path.clone_from(source);
        }
        while !uses.contains_key(&path) {
            path.pop();
        }
        path
    };
    let others = |(module, used): (&Path, &Vec<Path>)| {
        let homes = used
            .iter()
            .map(home)
            .filter(|home| !module.starts_with(home));
        (module.clone(), homes.collect())
    };
    uses.iter().map(others).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut left = imports();
    let path = |text: &str| Vec::from_iter(text.split('/').map(str::to_owned));
    assert!(left[&path("runner/run")].contains(&path("runner/options")));
    // Its formats, dialects and messages are defined by each other, so it counts as one file.
    left.retain(|module, _| !module.starts_with(&path("wire")));
    while let Some(leaf) = left
        .keys()
        .find(|module| left[*module].iter().all(|used| !left.contains_key(used)))
    {
        left.remove(&leaf.clone());
    }
    let stuck = Vec::from_iter(left.keys().map(|module| module.join("/")));
    assert_eq!(stuck, [""; 0], "these are in a circle, or use one");
}
