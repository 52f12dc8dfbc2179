//! Works out which rules a run left unchecked, and which known failures no longer hold.

use tickspec_spec::Rule;

use super::Options;
use super::results::DIED_TOO_OFTEN;
use crate::base::{clip, count, suggestion};
use crate::contract::{AnyRole, Hello, MatchRecord, generated_name};
use crate::file::known::Known;
use crate::file::vector;
use crate::report::Report;

pub fn finish(
    roles: &[&'static dyn AnyRole],
    report: &mut Report,
    hello: &Hello,
    options: &Options,
    is_check: bool,
) {
    let has_stopped = report.error.is_some() || (options.fail_fast && !report.failures.is_empty());
    for rule in Rule::all() {
        if let Some(reason) = why_unchecked(roles, report, rule, hello, has_stopped) {
            report.unchecked.insert(rule, reason);
        }
        let is_own = roles
            .iter()
            .any(|role| report.has_cases(role.name()) && role.can_break(rule));
        report.concerned.extend(is_own.then_some(rule));
    }
    let records = report.roles.iter().filter_map(|role| role.matches.as_ref());
    report
        .unchecked
        .extend(records.flat_map(MatchRecord::toothless_rules));
    let has_lost_cases = report.error.is_some()
        || report
            .roles
            .iter()
            .any(|role| role.skip_reasons.contains_key(DIED_TOO_OFTEN));
    let is_complete = is_check && options.is_complete() && !has_lost_cases;
    for (index, known) in options.known.iter().enumerate() {
        let place = clip(&known.place, 200);
        if let Some(&(_, cases)) = report.known_hits.get(&index) {
            let (cases, reason) = (count(cases, "case"), clip(&known.reason, 200));
            report
                .notes
                .push(format!("{place}: {cases} failed as known: {reason}"));
        } else if let Some(problem) =
            why_stale(roles, report, index, known, options, is_check, is_complete)
        {
            report.stale.push(format!("{place}: {problem}"));
        }
    }
}

fn why_unchecked(
    roles: &[&'static dyn AnyRole],
    report: &Report,
    rule: Rule,
    hello: &Hello,
    has_stopped: bool,
) -> Option<String> {
    let owner = roles.iter().find(|role| role.owns(rule));
    let hidden = hello.wire.as_ref().and_then(|format| format.hides(rule));
    Some(match (owner.map(|role| role.name()), rule.feature()) {
        (Some(role), _) if !hello.plays(role) => "the role is not implemented".to_owned(),
        (Some(role), _) if !report.ran(role) && has_stopped => {
            "the run stopped at a failure".to_owned()
        }
        (Some(role), _) if !report.ran(role) => "the role was not selected".to_owned(),
        _ if hidden.is_some() => return hidden,
        _ if report.tally.has(rule) => return None,
        (_, Some(feature)) if !hello.has(feature) => {
            format!("the feature `{feature}` is not declared")
        }
        _ if rule.bytes_only() && !hello.takes_bytes() => {
            "packets are messages, not bytes".to_owned()
        }
        (None, _) if rule.chapter() == "run" => "only `tickspec run` checks it".to_owned(),
        (None, _) if rule.chapter() != "stdio" => "no role covers this chapter".to_owned(),
        (None, _) if report.totals().steps > 0 => "no adapter process was used".to_owned(),
        _ => {
            let ran = owner.filter(|role| report.has_cases(role.name()));
            let lack = ran.and_then(|role| role.lacks_for(rule, hello));
            lack.unwrap_or("no case that ran exercised it").to_owned()
        }
    })
}

/// Judges a known failure that did not happen. A run that leaves cases out proves nothing of them.
fn why_stale(
    roles: &[&'static dyn AnyRole],
    report: &Report,
    index: usize,
    known: &Known,
    options: &Options,
    is_check: bool,
    complete: bool,
) -> Option<String> {
    let Some(case) = &known.case else {
        let rule = known.rule?;
        let all_ran = options.roles.is_empty()
            || roles
                .iter()
                .all(|role| !role.can_break(rule) || report.ran(role.name()));
        return (complete && all_ran).then(|| match report.unchecked.get(&rule) {
            Some(reason) => format!("{rule} is not checked ({reason}), so this entry is stale"),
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
    (complete && role_was_wanted)
        .then(|| format!("{name} does not run for this implementation, so this entry is stale"))
}

/// Whether this is the id of a case that the role generates.
fn generates(role: &dyn AnyRole, case_id: &str) -> bool {
    let Some(Ok(index)) = case_id.rsplit('/').next().map(str::parse) else {
        return false;
    };
    let id = |(engine, _)| format!("{}/{}", role.name(), generated_name(engine, index));
    role.generators()
        .into_iter()
        .map(id)
        .any(|id| id == case_id)
}
