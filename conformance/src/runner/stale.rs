//! Finds the known failures that no longer hold.

use super::Options;
use super::options::Scope;
use crate::base::{clip, count, suggestion};
use crate::contract::AnyRole;
use crate::file::known::Known;
use crate::file::vector;
use crate::report::Report;

const GENERATED_CASES_CHANGE: &str =
    "Generated cases change between releases, so name only the `rule`";

pub fn judge(roles: &[&'static dyn AnyRole], report: &mut Report, options: &Options, scope: Scope) {
    for (index, known) in options.known.iter().enumerate() {
        let place = clip(&known.place, 200);
        if let Some(&(_, cases)) = report.known_hits.get(&index) {
            let cases = count(cases, "case");
            let reason = clip(&known.reason, 200);
            report
                .notes
                .push(format!("{place}: {cases} failed as known: {reason}"));
        } else if let Some(problem) = why_stale(roles, report, index, known, options, scope) {
            // The next release may generate other cases, which must not fail the user's build.
            let is_generated = |case| roles.iter().any(|role| generates(*role, case));
            if known.case.as_deref().is_some_and(is_generated) {
                report
                    .notes
                    .push(format!("{place}: {problem}. {GENERATED_CASES_CHANGE}"));
            } else {
                report.stale.push(format!("{place}: {problem}"));
            }
        }
    }
}

/// Judges a known failure that did not happen. A run that leaves cases out proves nothing of them.
fn why_stale(
    roles: &[&'static dyn AnyRole],
    report: &Report,
    index: usize,
    known: &Known,
    options: &Options,
    scope: Scope,
) -> Option<String> {
    let is_check = scope != Scope::Replay;
    let complete = scope == Scope::DefaultCases;
    let Some(case) = &known.case else {
        let rule = known.rule?;
        let all_ran = options.roles.is_empty()
            || roles
                .iter()
                .all(|role| !role.can_break(rule) || report.ran(role.name()));
        return (complete && all_ran).then(|| match report.unchecked.get(&rule) {
            Some(reason) => format!("{rule} is not checked ({reason}), so this entry is stale"),
            None if known.message.is_some() => {
                "no failure has that `message` any more, so remove this entry".to_owned()
            }
            None => format!("{rule} now passes, so remove this entry"),
        });
    };
    let name = clip(case, 100);
    if report.known_cases_run.contains(&index) {
        return Some(format!(
            "{name} no longer fails as this entry says, so remove it"
        ));
    }
    let vectors: Vec<String> = roles
        .iter()
        .flat_map(|&role| vector::golden(role).unwrap_or_default())
        .map(|case| case.id())
        .collect();
    if is_check && !vectors.contains(case) && !roles.iter().any(|role| generates(*role, case)) {
        return Some(format!(
            "there is no case {name}, so this entry is stale{}",
            suggestion(case, vectors.iter().map(String::as_str))
        ));
    }
    let role_was_wanted = options.roles.is_empty()
        || options
            .roles
            .iter()
            .any(|role| case.split('/').next() == Some(role));
    // A timed run may not get as far as a generated case.
    let was_due = options.time.is_none() || vectors.contains(case);
    (complete && role_was_wanted && was_due)
        .then(|| format!("{name} does not run for this implementation, so this entry is stale"))
}

/// Whether this is the id of a case that the role generates.
fn generates(role: &dyn AnyRole, case_id: &str) -> bool {
    let Some(Ok(index)) = case_id.rsplit('/').next().map(str::parse::<u64>) else {
        return false;
    };
    let id = |(engine, _)| format!("{}{index}", role.id_prefix(engine));
    role.generators()
        .into_iter()
        .map(id)
        .any(|id| id == case_id)
}
