//! What one check must hand on, for its shards to be judged together.

use super::{Options, required};
use crate::contract::Hello;
use crate::file::known::Known;
use crate::report::{KnownFailure, Report, Selection, Shard};

/// `report` is as it stands before its totals are judged.
pub fn describe(
    report: &Report,
    hello: &Hello,
    options: &Options,
    has_default_cases: bool,
) -> Shard {
    let known_failure = |(index, known): (usize, &Known)| KnownFailure {
        place: known.place.clone(),
        rule: known.rule.map(|rule| rule.to_string()),
        case: known.case.clone(),
        message: known.message.clone(),
        reason: known.reason.clone(),
        hits: report
            .known_hits
            .get(&index)
            .map(|(rule, cases)| (rule.to_string(), *cases)),
        has_run_case: report.known_cases_run.contains(&index),
    };
    let mut shortfalls = report.shortfalls.clone();
    shortfalls.hollow = report.obstacles();
    Shard {
        number: options.shard.0 + 1,
        of: options.shard.1,
        selection: Selection {
            roles: options.roles.clone(),
            rules: options.rules.iter().map(|rule| rule.to_string()).collect(),
            engines: options
                .engines
                .iter()
                .map(|engine| engine.name().to_owned())
                .collect(),
            case_patterns: options
                .case_patterns
                .iter()
                .map(|pattern| pattern.text.clone())
                .collect(),
            cases: options.cases,
            is_timed: options.time.is_some(),
            is_strict: options.settings.strict,
        },
        require: options.require.clone(),
        undeclared: required::undeclared(hello),
        has_default_cases,
        known_failures: options
            .known
            .iter()
            .enumerate()
            .map(known_failure)
            .collect(),
        shortfalls,
        notes: report.notes.clone(),
    }
}
