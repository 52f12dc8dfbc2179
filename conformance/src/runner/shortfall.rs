//! Compares what a run set out to test with what really happened.
//!
//! A difference that leaves nothing to trust makes the verdict *hollow*, and the run is no pass.
//! Any other is a *limit*, which stands beside the word PASS.

use tickspec_spec::Rule;
use tickspec_spec::rules::STACK_STATE_AGREE;

use super::results::DIED_TOO_OFTEN;
use super::{Options, required};
use crate::base::{clip, count};
use crate::contract::{AnyRole, Engine, Hello, Shortfalls};
use crate::report::{Report, RoleSummary};
use crate::subject::Subject;

/// Flags that an adapter is unlikely to have.
const OUR_FLAGS: [&str; 11] = [
    "--role",
    "--engine",
    "--format",
    "--case",
    "--cases",
    "--strict",
    "--known-failures",
    "--fail-fast",
    "--require",
    "--shard",
    "--report",
];

pub fn weigh(
    roles: &[&dyn AnyRole],
    report: &mut Report,
    subject: &Subject,
    hello: &Hello,
    options: &Options,
    is_check: bool,
) {
    let mut found = Shortfalls::default();
    for role in report.roles_with_cases() {
        if let Some(matches) = &role.matches {
            matches.weigh(is_check, &mut found);
        }
        cases(roles, role, report, options, is_check, &mut found);
    }
    rules(roles, report, options, is_check, &mut found);
    requests(roles, report, subject, hello, options, is_check, &mut found);
    report.shortfalls = found;
}

fn rules_of(roles: &[&dyn AnyRole], name: &str) -> impl Iterator<Item = Rule> {
    Rule::all().filter(move |&rule| {
        roles
            .iter()
            .any(|role| role.name() == name && role.owns(rule))
    })
}

fn cases(
    roles: &[&dyn AnyRole],
    role: &RoleSummary,
    report: &Report,
    options: &Options,
    is_check: bool,
    found: &mut Shortfalls,
) {
    let (name, counts) = (role.name, role.counts);
    let (known, skipped, judged) = (counts.known, counts.skipped, counts.passed + counts.failed);
    if let Some(&lost) = role.skip_reasons.get(DIED_TOO_OFTEN) {
        found.hollow(format!(
            "{} of `{name}` did not run to the end, since {DIED_TOO_OFTEN}",
            count(lost, "case")
        ));
    }
    let judged_nothing = !rules_of(roles, name).any(|rule| report.tally.has(rule));
    if known > 0 && judged == 0 && (judged_nothing || (is_check && options.is_complete())) {
        found.hollow(format!("every case of `{name}` stopped at a known failure"));
    } else if known > 0 {
        found.limit(format!(
            "{} of `{name}` stopped at a known failure",
            count(known, "case")
        ));
    }
    if judged + known == 0 && options.roles.iter().any(|named| named == name) {
        found.hollow(format!("every case of `{name}` was skipped"));
    } else if skipped > 0 {
        found.limit(format!("it skipped {} of `{name}`", count(skipped, "case")));
    }
}

fn rules(
    roles: &[&dyn AnyRole],
    report: &Report,
    options: &Options,
    is_check: bool,
    found: &mut Shortfalls,
) {
    let idle: Vec<&str> = options
        .rules
        .iter()
        .filter(|&&rule| !report.tally.has(rule))
        .map(|rule| rule.id())
        .collect();
    if !idle.is_empty() {
        let text = format!("nothing exercised {}", clip(&idle.join(", "), 200));
        if idle.len() == options.rules.len() {
            found.hollow(text)
        } else {
            found.limit(text)
        }
    }
    required::weigh(options, report, is_check, found);
    if is_check && report.has_cases("stack") && !report.tally.has(STACK_STATE_AGREE) {
        found.limit("no `hash` was compared, so a desync would show only in the inputs");
    }
    if let Some(first) = report.idle_citations.first() {
        let more = report.idle_citations.len() - 1;
        found.limit(if more == 0 {
            first.clone()
        } else {
            format!("{first}, and {more} more like it")
        });
    }
    let own = report
        .roles_with_cases()
        .flat_map(|role| rules_of(roles, role.name));
    let unchecked = own
        .filter(|rule| report.unchecked.contains_key(rule))
        .count() as u64;
    if is_check && unchecked > 0 {
        found.limit(format!(
            "{} of the roles that ran went unchecked",
            count(unchecked, "rule")
        ));
    }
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
    let ran = |id_end: &str| report.cases.iter().any(|case| case.id.ends_with(id_end));
    let is_small = |cases| {
        let roles = roles.iter().filter(|role| report.ran(role.name()));
        roles
            .flat_map(|role| role.generators())
            .any(|(_, counts)| cases < counts.usual)
    };
    if report.roles.iter().any(|role| role.is_unfinished) && options.time.is_some() {
        found.limit("the time ran out before the default cases did");
    }
    if is_check && (options.is_filtered() || options.cases.is_some_and(is_small)) {
        found.limit("only some of the default cases were selected");
    }
    let engines = options.engines.iter();
    for engine in engines.filter(|&&engine| engine != Engine::Vectors) {
        if !ran(&format!("/{}", engine.name())) {
            found.limit(format!("the engine `{}` had no case to run", engine.name()));
        }
    }
    let takes_messages =
        |role: &&dyn AnyRole| !role.is_match() && report.ran(role.name()) && !hello.takes_bytes();
    if options.engines.contains(&Engine::Fuzz) && roles.iter().any(takes_messages) {
        found.limit("it takes messages, so it got odd values but no damaged datagram");
    }
    let impaired = [
        "stack/models",
        "stack/pairs",
        "stack/play",
        "replica/models",
        "replica/play",
    ];
    if options.impairment.is_some() && !impaired.into_iter().any(ran) {
        found.limit(
            "the network flags affect only `stack` and `replica`, and only their generated cases",
        );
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
    if !is_check && subject.command.is_none() && !options.replay_words.is_empty() {
        found.limit("this ran the built-in reference; add `-- ADAPTER` to run your code");
    }
    let mut words = subject.command.iter().flatten();
    if let Some(flag) = words.find(|word| OUR_FLAGS.iter().any(|flag| *word == flag)) {
        found.limit(format!(
            "`{}` follows `--`, so it went to the adapter",
            flag.display()
        ));
    }
}
