//! The spec, the vectors and the code must agree on which rules there are.

use std::path::{Path, PathBuf};

use crate::common::workspace;
use tickspec_spec::Rule;

fn files(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir()
            && !name.starts_with('.')
            && ![
                "target",
                "node_modules",
                "dist",
                "obj",
                "out",
                "bin",
                "corpus",
            ]
            .contains(&&*name)
        {
            files(&path, found);
        } else if path.extension().is_some_and(|end| {
            ["rs", "py", "cs", "ts", "md", "yaml"]
                .iter()
                .any(|known| end == *known)
        }) {
            found.push(path);
        }
    }
}

fn text_of(folder: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    files(&workspace().join(folder), &mut found);
    found
        .into_iter()
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn every_rule_has_a_vector() {
    let vectors = tickspec::internals::vectors();
    let transcripts =
        std::fs::read_to_string(workspace().join("reference/tests/admission.rs")).unwrap();
    let is_covered = |rule: &Rule| match rule.chapter() {
        "admission" => transcripts.contains(&format!("[{rule}]")),
        // Real programs have no vectors.
        "run" => crate::run::FAULTS.iter().any(|fault| fault.1 == rule.id()),
        "server" => crate::server_faults::FAULTS
            .iter()
            .any(|fault| fault.rule == rule.id()),
        _ => vectors.iter().any(|vector| vector.rules.contains(rule)),
    };
    assert_eq!(
        Rule::all()
            .filter(|rule| !is_covered(rule))
            .collect::<Vec<_>>(),
        []
    );
}

/// A failure prints only that sentence.
#[test]
fn every_rule_opens_with_one_short_sentence_that_holds_its_level() {
    const MOST_WORDS: usize = 30;
    for rule in Rule::all() {
        let summary = rule.summary();
        let words = summary.split_whitespace().count();
        assert!(words <= MOST_WORDS, "{rule} opens with {words} words");
        assert!(
            summary.contains(&rule.level().to_string()),
            "{rule} does not open with its level: {summary}"
        );
        assert!(
            summary.ends_with('.') && rule.paragraphs()[0].starts_with(summary),
            "{rule} opens with a link, or with a sentence that runs into a list: {summary}"
        );
    }
}

#[test]
fn a_rule_with_lists_is_still_one_line_of_text() {
    let rule = tickspec_spec::rules::STACK_RECOVERY_PROGRESS;
    let item = rule.paragraphs().iter().find(|line| line.starts_with("- "));
    assert!(rule.text().contains(item.unwrap().trim_start_matches("- ")));
    assert!(!rule.text().contains('\n') && !rule.text().contains(" - "));
}

#[test]
fn vectors_have_purposes_and_distinct_ids_and_each_role_has_15() {
    let vectors = tickspec::internals::vectors();
    for vector in &vectors {
        let role = vector.id.split('/').next().unwrap();
        assert!(
            !vector.purpose.is_empty() && !vector.rules.is_empty(),
            "{}",
            vector.id
        );
        assert_eq!(
            vectors.iter().filter(|other| other.id == vector.id).count(),
            1,
            "{}",
            vector.id
        );
        assert!(
            vectors
                .iter()
                .filter(|other| other.id.starts_with(role))
                .count()
                >= 15,
            "{role}"
        );
    }
}

#[test]
fn every_id_in_a_comment_or_a_document_exists() {
    let mut groups: Vec<&str> = Rule::all()
        .map(|rule| rule.id().rsplit_once('.').unwrap().0)
        .collect();
    groups.dedup();
    // In square brackets, any id must exist. Elsewhere, so must one that starts like a real one.
    let chapters = Rule::all().map(Rule::chapter).collect::<Vec<_>>().join("|");
    let citation = regex::Regex::new(&format!(
        r"\[((?:{chapters})\.[a-z_]+\.[a-z_]+)\]|\b((?:{})\.[a-z_]+)\b[^(]",
        groups.join("|").replace('.', r"\.")
    ))
    .unwrap();
    let mut cited = 0;
    for (path, text) in text_of("") {
        let is_prose = path.extension().is_some_and(|end| end == "md");
        let comments = text.lines().filter_map(|line| {
            if is_prose {
                Some(line)
            } else {
                line.split_once("// ")
                    .or(line.split_once("# "))
                    .map(|(_, comment)| comment)
            }
        });
        for found in comments.flat_map(|comment| {
            citation
                .captures_iter(&format!("{comment} "))
                .map(|found| found.get(1).or(found.get(2)).unwrap().as_str().to_owned())
                .collect::<Vec<_>>()
        }) {
            assert!(
                Rule::find(&found).is_some(),
                "{} cites {found}",
                path.display()
            );
            cited += 1;
        }
    }
    assert!(cited > 400, "{cited}");
}

#[test]
fn the_reference_cites_every_rule_that_it_carries_out() {
    let source: String = text_of("reference/src")
        .into_iter()
        .map(|(_, text)| text)
        .collect();
    // The last is kept by there being no code that breaks it.
    let applies = |rule: &Rule| {
        !["stack", "replica", "run", "server", "stdio"].contains(&rule.chapter())
            && rule.id() != "room.send.unasked"
    };
    assert_eq!(
        Rule::all()
            .filter(applies)
            .filter(|rule| !source.contains(&format!("[{rule}]")))
            .collect::<Vec<_>>(),
        []
    );
}

#[test]
fn every_message_in_the_spec_is_the_one_in_the_proto_files() {
    let words = |text: &str| {
        regex::Regex::new(r"//.*")
            .unwrap()
            .replace_all(text, "")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let schema = words(
        &tickspec::reference::proto::FILES
            .iter()
            .map(|file| file.1)
            .collect::<String>(),
    );
    let spec = words(
        &tickspec_spec::CHAPTERS
            .iter()
            .map(|chapter| chapter.1)
            .collect::<String>(),
    );
    let messages: Vec<&str> = regex::Regex::new(r"message \w+ \{[^{}]*\}")
        .unwrap()
        .find_iter(&schema)
        .map(|found| found.as_str())
        .collect();
    assert!(messages.len() >= 18);
    assert_eq!(
        messages
            .into_iter()
            .filter(|message| !spec.contains(message))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}
