//! Turns the rules of the Markdown chapters into constants, so that the prose is their only source
//! and a mistyped id does not compile.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// The chapters, in reading order.
const CHAPTERS: &[&str] = &[
    "codec",
    "room",
    "frame_buffer",
    "lockstep_client",
    "arena",
    "authority",
    "predictor",
    "stack",
    "replica",
    "run",
    "server",
    "admission",
    "stdio",
];

const HEADING: &str = "\n#### `";
const CONSEQUENCE: &str = "*Without it:*";
const BULLET: &str = "- ";

fn main() {
    let mut constants = String::new();
    let mut table = String::new();
    let mut count = 0;
    for chapter in CHAPTERS {
        let file = format!("{chapter}.md");
        println!("cargo::rerun-if-changed={file}");
        let markdown = fs::read_to_string(&file).expect("a chapter is readable");
        for section in markdown.replace("\r\n", "\n").split(HEADING).skip(1) {
            let (id, entry) = parse_rule(chapter, section);
            let name = id.replace('.', "_").to_uppercase();
            writeln!(
                constants,
                "/// `{id}`\npub const {name}: Rule = Rule({count});"
            )
            .unwrap();
            writeln!(table, "{entry},").unwrap();
            count += 1;
        }
    }
    let text = |name: &&str| {
        format!(
            "(\"{name}.md\", include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{name}.md\"))),"
        )
    };
    let chapters: String = ["README"].iter().chain(CHAPTERS).map(text).collect();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("chapters.rs"), format!("[{chapters}]")).unwrap();
    fs::write(Path::new(&out).join("constants.rs"), constants).unwrap();
    fs::write(Path::new(&out).join("table.rs"), format!("[{table}]")).unwrap();
}

/// Returns a rule's id, and its entry in the table as Rust source.
fn parse_rule<'a>(chapter: &str, section: &'a str) -> (&'a str, String) {
    let (heading, body) = section.split_once('\n').expect("a rule has a body");
    let (id, marks) = heading.split_once('`').expect("an id is in backticks");
    assert!(id.starts_with(chapter), "{id} is in the chapter {chapter}");
    let (text, rest) = body
        .split_once(CONSEQUENCE)
        .unwrap_or_else(|| panic!("{id} does not say what goes wrong without it"));
    let consequence = unwrap_lines(rest.split("\n\n").next().unwrap_or_default());
    let blocks = blocks(text);
    let paragraphs = Vec::from_iter(blocks.iter().map(|block| without_links(block)));
    let sentences = blocks.iter().map(|block| block.trim_start_matches(BULLET));
    let text = Vec::from_iter(sentences).join(" ");
    let level = match (text.contains("MUST"), text.contains("SHOULD")) {
        (true, false) => "Must",
        (false, true) => "Should",
        _ => panic!("{id} needs exactly one of MUST and SHOULD"),
    };
    let feature = marks.split('`').nth(1);
    let bytes_only = marks.contains("bytes only");
    let entry = format!(
        "Entry {{ id: {id:?}, chapter: {chapter:?}, level: Level::{level}, text: {text:?}, \
         paragraphs: &{paragraphs:?}, consequence: {consequence:?}, feature: {feature:?}, \
         bytes_only: {bytes_only} }}"
    );
    (id, entry)
}

fn unwrap_lines(prose: &str) -> String {
    Vec::from_iter(prose.split_whitespace()).join(" ")
}

/// Each paragraph and each list item, as one line.
fn blocks(markdown: &str) -> Vec<String> {
    let spaced = markdown.replace(&format!("\n{BULLET}"), &format!("\n\n{BULLET}"));
    let lines = spaced.split("\n\n").map(unwrap_lines);
    lines.filter(|line| !line.is_empty()).collect()
}

/// Keeps only the words of each link, since its target means nothing outside the chapter.
fn without_links(markdown: &str) -> String {
    let mut plain = String::new();
    let mut rest = markdown;
    while let Some((before, after)) = rest.split_once("](") {
        let (outside, words) = before.rsplit_once('[').expect("a link opens");
        plain.extend([outside, words]);
        rest = after.split_once(')').expect("a link closes").1;
    }
    plain + rest
}
