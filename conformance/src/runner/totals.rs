//! The guards that look at all of a run's cases together. Merging shards applies them again, to the
//! sum.

use tickspec_spec::Rule;
use tickspec_spec::rules::STACK_STATE_AGREE;

use super::options::Scope;
use super::shortfall::SOME_CASES;
use super::{Options, required, stale};
use crate::base::{clip, count};
use crate::contract::{AnyRole, Shortfalls};
use crate::report::{Report, RoleSummary};

pub fn judge(roles: &[&'static dyn AnyRole], report: &mut Report, options: &Options, scope: Scope) {
    leave_out_moot_rules(roles, report);
    let mut found = Shortfalls::default();
    for role in report.roles_with_cases() {
        weigh_cases(roles, role, report, options, scope, &mut found);
    }
    weigh_named_rules(report, options, &mut found);
    required::weigh(options, report, &mut found);
    if options.is_sharded() {
        for why in &mut found.hollow {
            *why += " (another shard may make up for that, which `tickspec merge` judges)";
        }
    }
    if scope != Scope::Replay {
        weigh_unchecked_rules(roles, report, &mut found);
    }
    if options.is_sharded() {
        found.limit(SOME_CASES);
    }
    found.append(std::mem::take(&mut report.shortfalls));
    report.shortfalls = found;
    stale::judge(roles, report, options, scope);
}

/// It goes by the reasons, since merged shards have no `hello`.
fn leave_out_moot_rules(roles: &[&dyn AnyRole], report: &mut Report) {
    for (rule, reason) in &report.unchecked {
        if roles.iter().any(|role| role.is_mooting(reason)) {
            report.concerned.remove(rule);
        }
    }
}

fn rules_of(roles: &[&dyn AnyRole], name: &str) -> impl Iterator<Item = Rule> {
    let role = roles.iter().find(|role| role.name() == name);
    Rule::all().filter(move |&rule| role.is_some_and(|role| role.owns(rule)))
}

fn weigh_cases(
    roles: &[&dyn AnyRole],
    role: &RoleSummary,
    report: &Report,
    options: &Options,
    scope: Scope,
    found: &mut Shortfalls,
) {
    let name = role.name;
    let counts = role.counts;
    let has_judged = counts.passed > 0 || counts.failed > 0 || counts.known_to_the_end > 0;
    let stopped = counts.known.saturating_sub(counts.known_to_the_end);
    // A file may be kept just to show that a known failure is still there.
    let is_exhibit =
        scope == Scope::Replay && rules_of(roles, name).any(|rule| report.tally.has(rule));
    if counts.known > 0 && !has_judged && !is_exhibit {
        found.hollow(format!("every case of `{name}` stopped at a known failure"));
    } else if stopped > 0 {
        let cases = count(stopped, "case");
        found.limit(format!("{cases} of `{name}` stopped at a known failure"));
    }
    if counts.known_to_the_end > 0 {
        let cases = count(counts.known_to_the_end, "case");
        found.limit(format!("{cases} of `{name}` went on past a known failure"));
    }
    if !has_judged && counts.known == 0 && options.roles.iter().any(|named| named == name) {
        found.hollow(format!("every case of `{name}` was skipped"));
    } else if counts.skipped > 0 {
        found.limit(format!(
            "it skipped {} of `{name}`",
            count(counts.skipped, "case")
        ));
    }
}

/// Those of `--rule`.
fn weigh_named_rules(report: &Report, options: &Options, found: &mut Shortfalls) {
    let idle = options
        .rules
        .iter()
        .filter(|&&rule| !report.tally.has(rule));
    let idle = Vec::from_iter(idle.map(|rule| rule.id()));
    if idle.is_empty() {
        return;
    }
    let text = format!("nothing exercised {}", clip(&idle.join(", "), 200));
    if idle.len() == options.rules.len() {
        found.hollow(text);
    } else {
        found.limit(text);
    }
}

fn weigh_unchecked_rules(roles: &[&dyn AnyRole], report: &Report, found: &mut Shortfalls) {
    // The matches of real programs tell what they have left out in words of their own.
    let simulated = || {
        roles
            .iter()
            .filter(|role| report.has_cases(role.name()) && !role.is_live())
    };
    if simulated().any(|role| role.owns(STACK_STATE_AGREE)) && !report.tally.has(STACK_STATE_AGREE)
    {
        found.limit("no `hash` was compared, so a desync would show only in the inputs");
    }
    let own = simulated().flat_map(|role| rules_of(roles, role.name()));
    let unchecked = own
        .filter(|rule| report.concerned.contains(rule) && report.unchecked.contains_key(rule))
        .count() as u64;
    if unchecked > 0 {
        let rules = count(unchecked, "rule");
        found.limit(format!("{rules} of the roles that ran went unchecked"));
    }
}
