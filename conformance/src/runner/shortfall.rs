//! Compares what one run set out to test with what really happened.
//!
//! A difference that leaves nothing to trust makes the verdict *hollow*, and the run is no pass.
//! Any other is a *limit*, which stands beside the word PASS. Those that another shard may make up
//! for are in `totals.rs`.

use super::Options;
use super::results::DIED_TOO_OFTEN;
use crate::base::{INTERRUPTED, clip, count, is_interrupted};
use crate::contract::{AnyRole, Engine, Hello, Shortfalls};
use crate::report::Report;
use crate::subject::Subject;

pub const SOME_CASES: &str = "only some of the default cases were selected";

pub fn weigh(
    roles: &[&dyn AnyRole],
    report: &mut Report,
    subject: &Subject,
    hello: &Hello,
    options: &Options,
    is_check: bool,
) {
    let mut found = std::mem::take(&mut report.shortfalls);
    if is_interrupted() {
        found.hollow(INTERRUPTED);
    }
    for role in report.roles_with_cases() {
        if let Some(matches) = &role.matches {
            matches.weigh(is_check, &mut found);
        }
        if let Some(&lost) = role.skip_reasons.get(DIED_TOO_OFTEN) {
            found.hollow(format!(
                "{} of `{}` did not run to the end, since {DIED_TOO_OFTEN}",
                count(lost, "case"),
                role.name
            ));
        }
    }
    if let Some(first) = report.idle_citations.first() {
        found.limit(match report.idle_citations.len() - 1 {
            0 => first.clone(),
            more => format!("{first}, and {more} more like it"),
        });
    }
    requests(roles, report, subject, hello, options, is_check, &mut found);
    report.shortfalls = found;
}

/// Whether the flags leave out some default case of a role that ran, other than by sharding.
fn selects_fewer(
    roles: &[&dyn AnyRole],
    report: &Report,
    hello: &Hello,
    options: &Options,
) -> bool {
    let ran = roles.iter().filter(|role| report.ran(role.name()));
    let mut usual = ran
        .flat_map(|role| {
            role.generators()
                .into_iter()
                .filter(|&(engine, _)| role.runs(engine, hello))
        })
        .map(|(_, counts)| counts.usual);
    options.is_filtered()
        || options
            .cases
            .is_some_and(|cases| usual.any(|usual| cases < usual))
}

/// Whether each role that was to run has played all its default cases, or all of this shard's.
pub fn has_default_cases(
    roles: &[&dyn AnyRole],
    report: &Report,
    hello: &Hello,
    options: &Options,
) -> bool {
    let has_lost_cases = report.roles.iter().any(|role| {
        role.is_unfinished || role.has_doubts || role.skip_reasons.contains_key(DIED_TOO_OFTEN)
    });
    !has_lost_cases
        && !report.has_stopped(options.fail_fast)
        && !selects_fewer(roles, report, hello, options)
}

fn requests(
    roles: &[&dyn AnyRole],
    report: &Report,
    subject: &Subject,
    hello: &Hello,
    options: &Options,
    is_check: bool,
    found: &mut Shortfalls,
) {
    let engines_of = |name| {
        let summary = report.roles.iter().filter(move |role| role.name == name);
        summary.flat_map(|role| role.engines.iter().copied())
    };
    if report.roles.iter().any(|role| role.is_unfinished) && options.time.is_some() {
        found.limit("the time ran out before the default cases did");
    }
    if is_check && selects_fewer(roles, report, hello, options) {
        found.limit(SOME_CASES);
    }
    let engines = options.engines.iter();
    for engine in engines.filter(|&&engine| engine != Engine::Vectors) {
        if !report
            .roles
            .iter()
            .any(|role| role.engines.contains(engine))
        {
            found.limit(format!("the engine `{}` had no case to run", engine.name()));
        }
    }
    let takes_messages =
        |role: &&dyn AnyRole| !role.is_match() && report.ran(role.name()) && !hello.takes_bytes();
    if options.engines.contains(&Engine::Fuzz) && roles.iter().any(takes_messages) {
        found.limit("it takes messages, so it got odd values but no damaged datagram");
    }
    let is_impaired = |role: &&dyn AnyRole| {
        role.is_match() && engines_of(role.name()).any(Engine::takes_any_network)
    };
    if options.impairment.is_some() && !roles.iter().any(is_impaired) {
        found.limit("the network flags affect only whole matches, and only their generated cases");
    }
    for role in roles
        .iter()
        .filter(|role| is_check && report.has_cases(role.name()))
    {
        found.limits.extend(role.untested(hello));
    }
    if is_check && !hello.fixed.is_empty() {
        let settings: Vec<&str> = hello.fixed.keys().map(String::as_str).collect();
        found.limit(format!("it fixes {}", clip(&settings.join(", "), 100)));
    }
    if !is_check
        && subject.command.is_none()
        && !hello.is_of_real_programs()
        && !options.replay_words.is_empty()
    {
        found.limit("this ran the built-in reference; add `-- ADAPTER` to run your code");
    }
    found.limits.extend(options.misplaced_flag.clone());
}
