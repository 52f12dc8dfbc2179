//! Saving a failure. No file is ever overwritten.

use std::path::Path;
use std::sync::Arc;

use super::Options;

use crate::contract::{Case, Violation};
use crate::file::store::write_beside;
use crate::file::{Document, vector};

/// With no folder to save in, a report shows this many entries. A longer case goes to the system's
/// temporary folder.
const PRINTED_ENTRIES: usize = 100;

/// Saves cases of which the last fails, and returns the file, if one is needed.
pub fn failure(
    cases: &[Arc<Case>],
    violation: &Violation,
    options: &Options,
) -> Result<Option<String>, String> {
    let (case, earlier) = cases.split_last().expect("a reproduction has a case");
    let folder = match &options.out {
        Some(folder) => folder.clone(),
        None if earlier.is_empty() && case.entries.len() <= PRINTED_ENTRIES => return Ok(None),
        None => std::env::temp_dir(),
    };
    let Violation {
        rule,
        expected,
        actual,
        ..
    } = violation;
    let mut saved = Case::clone(case);
    saved.purpose = format!(
        "Found in {} with seed {}. Expected: {expected}. Actual: {actual}.",
        case.id(),
        options.seed
    );
    saved.name = format!("failure/{rule}");
    saved
        .rules
        .retain(|other| other != rule && case.entries.iter().any(|entry| entry.expect.is_some()));
    saved.rules.insert(0, *rule);
    let cases: Vec<&Case> = earlier.iter().map(|case| &**case).chain([&saved]).collect();

    let text = vector::write(&cases);
    write_beside(&folder, rule.id(), &text, |path| holds(path, &cases)).map(Some)
}

/// Whether a file has these configurations and steps, whatever its owner has written round them.
fn holds(path: &Path, cases: &[&Case]) -> bool {
    let script = |case: &Case| {
        vector::write(&[&Case::new(
            case.role,
            String::new(),
            case.config.clone(),
            case.entries.clone(),
        )])
    };
    Document::open(path)
        .and_then(|document| vector::read(cases[0].role, &document))
        .is_ok_and(|found| {
            let found = found.iter();
            found.map(script).eq(cases.iter().copied().map(script))
        })
}
