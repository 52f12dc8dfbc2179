//! The JSON report, which `docs/cli.md` describes.

use serde_json::{Value, json};
use tickspec_spec::Rule;

use super::{Failure, Report, RuleStatus};

impl Report {
    /// The report as `--format json` prints it.
    pub fn to_json(&self) -> String {
        render(self)
    }
}

pub fn render(report: &Report) -> String {
    let totals = report.totals();
    let rule = |rule: Rule| {
        let status = report.status(rule);
        let mut entry = json!({"rule": rule.id(), "status": status.name(), "exercised": report.tally.times(rule)});
        if let RuleStatus::Unchecked(reason) = status {
            entry["reason"] = reason.into();
        }
        entry
    };
    let roles = report.roles.iter().map(|role| {
        let mut entry = json!(role.counts);
        entry["role"] = role.name.into();
        entry["skip_reasons"] = json!(role.skip_reasons);
        if let Some(matches) = &role.matches {
            entry["play"] = json!(matches.figures());
        }
        if !role.pairs.is_empty() {
            entry["pairs"] = json!(role.pairs);
        }
        entry
    });
    let warnings = report.warnings.iter().map(|warning| {
        let violation = &warning.violation;
        json!({
            "rule": violation.rule.id(),
            "case": warning.case,
            "cases": warning.cases,
            "expected": violation.expected,
            "actual": violation.actual,
            "extent": violation.extent,
        })
    });
    let unchecked =
        Rule::all().filter(|&rule| matches!(report.status(rule), RuleStatus::Unchecked(_)));
    let mut fields = json!({
        "version": 1,
        "verdict": if report.passed() { "pass" } else { "fail" },
        "inconclusive": report.obstacles(),
        "limits": report.shortfalls.limits,
        "name": report.name,
        "seed": report.seed.to_string(),
        "passed": totals.passed,
        "failed": totals.failed,
        "skipped": totals.skipped,
        "known": totals.known,
        "steps": totals.steps,
        "seconds": (report.seconds * 1e3).round() / 1e3,
        "failures": report.failures.iter().map(failure).collect::<Value>(),
        "warnings": warnings.collect::<Value>(),
        "stale": report.stale,
        "notes": report.notes,
        "roles": roles.collect::<Value>(),
        "unchecked": unchecked.map(Rule::id).collect::<Value>(),
        "rules": Rule::all().map(rule).collect::<Value>(),
    });
    if let Some(shard) = &report.shard {
        fields["shard"] = json!(shard);
    }
    format!("{fields}\n")
}

fn failure(failure: &Failure) -> Value {
    json!({
        "rule": failure.violation.rule.id(),
        "case": failure.case,
        "steps": failure.steps,
        "repro": failure.repro,
        "role": failure.role,
        "cases": failure.cases,
        "case_ids": failure.case_ids,
        "also": failure.also.iter().map(|rule| rule.id()).collect::<Value>(),
        "story": failure.trace.story,
        "expected": failure.violation.expected,
        "actual": failure.violation.actual,
        "confirmed": failure.confirmed,
        "notes": failure.notes,
        "logs": failure.logs,
        "replay": failure.replay,
    })
}
