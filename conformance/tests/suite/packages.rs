//! What each published crate must carry, since it is read without the rest of the repository.

use std::fs;

use regex::Regex;

use crate::common::workspace;

const PUBLISHED: [&str; 5] = ["conformance", "proto", "reference", "spec", "vectors"];

fn read(folder: &str, name: &str) -> String {
    let path = workspace().join(folder).join(name);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[test]
fn each_crate_has_a_copy_of_the_licence() {
    for folder in PUBLISHED {
        assert_eq!(read(folder, "LICENSE"), read(".", "LICENSE"), "{folder}");
    }
}

#[test]
fn each_crate_has_its_own_readme_with_no_relative_link() {
    let readme_key = Regex::new(r#"(?m)^readme = "(\w[^"]*)""#).unwrap();
    let link = Regex::new(r"\]\(([^)]*)\)").unwrap();
    for folder in PUBLISHED {
        let manifest = read(folder, "Cargo.toml");
        let key = readme_key.captures(&manifest);
        let key = key.unwrap_or_else(|| panic!("{folder} names no readme in its own folder"));
        for found in link.captures_iter(&read(folder, &key[1])) {
            assert!(found[1].starts_with("https://"), "{folder}: {}", &found[1]);
        }
    }
}
