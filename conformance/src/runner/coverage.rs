//! Works out which rules a run left unchecked, and why.

use tickspec_spec::Rule;

use super::Options;
use crate::contract::{AnyRole, Hello, MatchRecord};
use crate::report::Report;

pub fn finish(
    roles: &[&'static dyn AnyRole],
    report: &mut Report,
    hello: &Hello,
    options: &Options,
) {
    let has_stopped = report.has_stopped(options.fail_fast);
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
        .extend(records.filter_map(MatchRecord::toothless_rule));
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
        (None, _) if hello.is_of_real_programs() => "`run` does not judge it".to_owned(),
        (Some(role), _) if !hello.plays(role) => "the role is not implemented".to_owned(),
        (Some(role), _) if !report.ran(role) && has_stopped => {
            "the run stopped before this role".to_owned()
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
        (None, _) if rule.chapter() == "server" => {
            "only `tickspec run --driver` checks it".to_owned()
        }
        (None, _) if rule.chapter() != "stdio" => "no role covers this chapter".to_owned(),
        (None, _) if report.totals().steps > 0 => "no adapter process was used".to_owned(),
        _ => {
            let ran = owner.filter(|role| report.has_cases(role.name()));
            let lack = ran.and_then(|role| role.lacks_for(rule, hello));
            lack.unwrap_or("no case that ran exercised it").to_owned()
        }
    })
}
