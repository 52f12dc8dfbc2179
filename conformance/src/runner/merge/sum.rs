//! Adds up the shards' reports. Their text has been in a file, so it is made safe to print again.

use tickspec_spec::Rule;

use super::read::{StoredFailure, StoredReport, StoredRole, StoredRule, StoredWarning};
use crate::base::printable;
use crate::contract::Violation;
use crate::drive::{Driver, find_driver};
use crate::file::find_rule;
use crate::report::{CaseResult, Failure, Report, RoleSummary, Shard, Status, Warning};

/// A rule is unchecked until some shard has checked it.
pub fn begin(report: &mut Report) {
    report.unchecked = Rule::all()
        .map(|rule| (rule, "no shard reports on it".to_owned()))
        .collect();
}

pub fn add(
    drivers: &[Driver],
    report: &mut Report,
    stored: &StoredReport,
    shard: &Shard,
) -> Result<(), String> {
    report.seconds += stored.seconds;
    for role in &stored.roles {
        add_role(drivers, report, role, shard)?;
    }
    for rule in &stored.rules {
        add_rule(report, rule)?;
    }
    for failure in &stored.failures {
        add_failure(report, read_failure(drivers, failure)?);
    }
    for warning in &stored.warnings {
        report.warn(read_warning(warning)?);
    }
    for (index, entry) in shard.known_failures.iter().enumerate() {
        if let Some((rule, cases)) = &entry.hits {
            let (_, total) = report
                .known_hits
                .entry(index)
                .or_insert((find_rule(rule)?, 0));
            *total = total.saturating_add(*cases);
        }
        report
            .known_cases_run
            .extend(entry.has_run_case.then_some(index));
    }
    for why in &shard.shortfalls.hollow {
        let number = shard.number;
        report
            .shortfalls
            .hollow(format!("in shard {number}, {}", printable(why)));
    }
    for why in &shard.shortfalls.limits {
        report.shortfalls.limit(printable(why));
    }
    for note in all_printable(&shard.notes) {
        if !report.notes.contains(&note) {
            report.notes.push(note);
        }
    }
    Ok(())
}

fn all_printable(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| printable(text)).collect()
}

fn add_role(
    drivers: &[Driver],
    report: &mut Report,
    stored: &StoredRole,
    shard: &Shard,
) -> Result<(), String> {
    let role = find_driver(drivers, &stored.role)?.role;
    let name = role.name();
    let index = report.roles.iter().position(|summary| summary.name == name);
    let index = index.unwrap_or_else(|| {
        report.roles.push(RoleSummary {
            name,
            ..RoleSummary::default()
        });
        report.roles.len() - 1
    });
    let summary = &mut report.roles[index];
    summary.counts += stored.counts;
    for (reason, &cases) in &stored.skip_reasons {
        let total = summary.skip_reasons.entry(printable(reason)).or_default();
        *total = total.saturating_add(cases);
    }
    let counts = stored.counts;
    let status = match (counts.passed, [counts.failed, counts.known, counts.skipped]) {
        (0, [0, 0, 0]) => return Ok(()),
        (0, _) => Status::Skipped("none of its cases passed".to_owned()),
        _ => Status::Passed,
    };
    // A report lists no case that passed, so one entry stands for them all.
    report.cases.push(CaseResult {
        role: name,
        id: format!("{name}/shard-{}", shard.number),
        cases: counts.passed,
        seconds: 0.0,
        status,
    });
    report
        .concerned
        .extend(Rule::all().filter(|&rule| role.can_break(rule)));
    Ok(())
}

fn add_rule(report: &mut Report, stored: &StoredRule) -> Result<(), String> {
    let rule = find_rule(&stored.rule)?;
    let times = &mut report.tally.counts[rule.index()];
    *times = times.saturating_add(stored.exercised);
    match (&stored.reason, report.unchecked.get_mut(&rule)) {
        (Some(reason), Some(so_far)) => *so_far = printable(reason),
        (Some(_), None) => {}
        (None, _) => drop(report.unchecked.remove(&rule)),
    }
    Ok(())
}

fn read_failure(drivers: &[Driver], stored: &StoredFailure) -> Result<Failure, String> {
    let role = find_driver(drivers, &stored.role)?.role.name();
    let violation = Violation::new(find_rule(&stored.rule)?, &stored.expected, &stored.actual);
    let mut failure = Failure {
        cases: stored.cases,
        case_ids: all_printable(&stored.case_ids),
        also: stored
            .also
            .iter()
            .map(|rule| find_rule(rule))
            .collect::<Result<_, _>>()?,
        steps: stored.steps,
        logs: all_printable(&stored.logs),
        confirmed: stored.confirmed,
        notes: all_printable(&stored.notes),
        repro: stored.repro.as_deref().map(printable),
        replay: stored.replay.as_deref().map(printable),
        ..Failure::new(role, printable(&stored.case), violation)
    };
    failure.trace.story = stored.story.as_deref().map(printable);
    Ok(failure)
}

/// Shards often shrink one bug to the same failure.
fn add_failure(report: &mut Report, new: Failure) {
    let is_same = |old: &&mut Failure| {
        let one = &old.violation;
        let other = &new.violation;
        old.role == new.role
            && one.rule == other.rule
            && one.expected == other.expected
            && one.actual == other.actual
    };
    match report.failures.iter_mut().find(is_same) {
        Some(old) => {
            old.cases = old.cases.saturating_add(new.cases);
            old.case_ids.extend(new.case_ids);
        }
        None => report.failures.push(new),
    }
}

fn read_warning(stored: &StoredWarning) -> Result<Warning, String> {
    let mut violation = Violation::new(find_rule(&stored.rule)?, &stored.expected, &stored.actual);
    violation.extent = stored.extent;
    Ok(Warning {
        violation,
        case: printable(&stored.case),
        cases: stored.cases,
    })
}
