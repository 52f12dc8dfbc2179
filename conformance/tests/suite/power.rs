//! The proof that the suite misses no known fault and fails no legal variant.

use std::collections::{BTreeMap, BTreeSet};

use crate::common::{items, run, workspace};
use serde_json::Value;
use tickspec::{Check, Engine, Subject};
use tickspec_spec::{Level, Rule};

struct Deviation {
    name: String,
    role: String,
    rule: String,
}

fn catalogue(flags: &str) -> Vec<Deviation> {
    let lines = run(&format!("faults {flags}")).exits(0).out;
    let words = lines
        .lines()
        .map(|line| line.split_whitespace().map(str::to_owned));
    words
        .map(|mut words| Deviation {
            name: words.next().unwrap(),
            role: words.next().unwrap(),
            rule: words.next().unwrap(),
        })
        .collect()
}

fn prepare(deviation: &Deviation, seed: u64) -> Check {
    Check::new(tickspec::internals::deviant(&deviation.name).unwrap())
        .role(&deviation.role)
        .seed(seed)
}

fn is_long_match(failure: &Value) -> bool {
    failure["story"].is_string() && failure["steps"].as_u64() > Some(30)
}

/// The start of a default run, if that names the fault's rule, and otherwise all of it.
fn catch(fault: &Deviation, seed: u64) -> tickspec::Report {
    let first = shrunk(|| tickspec::internals::failing_fast(prepare(fault, seed)));
    match first.broken_rules().contains(&fault.rule.as_str()) {
        true => first,
        false => shrunk(|| prepare(fault, seed)),
    }
}

/// Brief shrinking is nearly always enough. Where it is not, the default must be.
fn shrunk(check: impl Fn() -> Check) -> tickspec::Report {
    let brief = tickspec::internals::shrinking_briefly(check())
        .run()
        .unwrap();
    match crate::common::failures(&brief).iter().any(is_long_match) {
        true => check().run().unwrap(),
        false => brief,
    }
}

#[test]
#[ignore = "slow: a default run for each fault"]
fn a_default_run_catches_every_fault() {
    faults_are_caught(|_| true);
}

#[test]
#[ignore = "slow: a default run for each variant"]
fn a_default_run_fails_no_variant() {
    variants_pass(|_| true);
}

#[test]
fn a_default_run_catches_a_sample_of_faults_and_fails_none_of_a_sample_of_variants() {
    let faults = [
        "codec-big-endian-word",
        "room-writes-zero-words",
        "stack-local-order-differs",
        "replica-no-replay",
    ];
    faults_are_caught(|name| faults.contains(&name));
    variants_pass(|name| {
        ["codec-odd-encoding", "stack-chunks", "replica-held-keys"].contains(&name)
    });
}

fn engines_that_must_catch(fault: &Deviation) -> &'static [Engine] {
    if fault.role == "stack" {
        &[Engine::Models, Engine::Play, Engine::Pairs, Engine::Sweep]
    } else if fault.name.starts_with("world-") {
        &[Engine::World]
    } else {
        &[Engine::Models, Engine::Play, Engine::World]
    }
}

/// Vectors were written with these faults in mind, so only this says how good the search is.
#[test]
#[ignore = "slow: a search for each fault of a match, on three seeds"]
fn the_search_alone_catches_every_fault_of_a_match() {
    let mut escapes = Vec::new();
    let faults = catalogue("");
    for fault in faults
        .iter()
        .filter(|fault| ["stack", "replica"].contains(&fault.role.as_str()))
    {
        let mut cases_needed = Vec::new();
        for seed in 1..=*seeds().end().max(&3) {
            let mut check = prepare(fault, seed);
            for &engine in engines_that_must_catch(fault) {
                check = check.engine(engine);
            }
            let check = tickspec::internals::never_shrinking(check);
            let report = tickspec::internals::failing_fast(check).run().unwrap();
            if report.broken_rules().is_empty() {
                escapes.push(format!("{}, seed {seed}", fault.name));
            }
            cases_needed.push(crate::common::json(&report)["passed"].as_u64().unwrap() + 1);
        }
        println!("{}: {cases_needed:?}", fault.name);
    }
    assert_eq!(escapes, [""; 0]);
}

fn faults_are_caught(is_wanted: impl Fn(&str) -> bool) {
    let (mut lengths, mut problems) = (Vec::new(), Vec::new());
    for fault in catalogue("").iter().filter(|fault| is_wanted(&fault.name)) {
        for seed in seeds() {
            let report = catch(fault, seed);
            let failures = crate::common::failures(&report);
            if !report.broken_rules().contains(&fault.rule.as_str()) {
                problems.push(format!(
                    "{}, seed {seed}: {:?}, not {}",
                    fault.name,
                    report.broken_rules(),
                    fault.rule
                ));
            }
            if failures.iter().any(|failure| failure["confirmed"] != true) {
                problems.push(format!(
                    "{}, seed {seed}: a reproduction was not confirmed",
                    fault.name
                ));
            }
            if failures
                .iter()
                .any(|failure| failure["expected"] == failure["actual"])
            {
                problems.push(format!(
                    "{}, seed {seed}: it expects what it got",
                    fault.name
                ));
            }

            if failures.iter().any(is_long_match) {
                problems.push(format!(
                    "{}, seed {seed}: a match has over 30 steps",
                    fault.name
                ));
            }
            lengths.extend(
                failures
                    .iter()
                    .map(|failure| failure["steps"].as_u64().unwrap())
                    .min(),
            );
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    lengths.sort();
    let median = lengths[lengths.len() / 2];
    assert!(median <= 8, "the median reproduction has {median} steps");
}

fn variants_pass(is_wanted: impl Fn(&str) -> bool) {
    let variants = catalogue("--variants");
    let mut false_alarms = Vec::new();
    for variant in variants.iter().filter(|variant| is_wanted(&variant.name)) {
        for seed in seeds() {
            let report = prepare(variant, seed).run().unwrap();
            if !report.passed() {
                false_alarms.push(report.to_string());
            }
        }
    }
    assert!(false_alarms.is_empty(), "{}", false_alarms.join("\n"));
}

/// `TICKSPEC_SEEDS=20` repeats the proof for that many seeds.
pub fn seeds() -> std::ops::RangeInclusive<u64> {
    1..=std::env::var("TICKSPEC_SEEDS").map_or(1, |count| count.parse().unwrap())
}

/// So that none is dropped unseen. The manual gives the same numbers.
#[test]
fn every_planted_bug_and_correct_design_is_there() {
    let counts = |flags| {
        let mut counts = BTreeMap::new();
        for deviation in catalogue(flags) {
            *counts.entry(deviation.role).or_insert(0) += 1;
        }
        format!("{counts:?}").replace('"', "")
    };
    assert_eq!(
        counts(""),
        "{authority: 24, codec: 11, frame_buffer: 14, lockstep_client: 29, predictor: 33, replica: 69, room: 51, stack: 58}"
    );
    assert_eq!(
        counts("--variants"),
        "{authority: 4, codec: 2, lockstep_client: 7, predictor: 8, replica: 27, room: 11, stack: 14}"
    );
    assert_eq!(crate::run::FAULTS.len(), 10);
    let manual = std::fs::read_to_string(workspace().join("docs/power.md")).unwrap();
    assert!(manual.contains(&format!("lists {} realistic bugs", catalogue("").len())));
    assert!(manual.contains(&format!(
        "lists {} implementations",
        catalogue("--variants").len()
    )));
}

#[test]
fn every_must_has_a_fault() {
    let faults = catalogue("");
    // A breach of the protocol is no netcode bug, and tests/adapters has one of each kind.
    // Admission is no role.
    let musts = Rule::all().filter(|rule| {
        rule.level() == Level::Must
            && rule.id() != "stdio.reply.line"
            && rule.chapter() != "admission"
    });
    let without: Vec<Rule> = musts
        .filter(|rule| faults.iter().all(|fault| fault.rule != rule.id()))
        .filter(|rule| crate::run::FAULTS.iter().all(|fault| fault.1 != rule.id()))
        .filter(|rule| {
            crate::server_faults::FAULTS
                .iter()
                .all(|fault| fault.rule != rule.id())
        })
        .collect();
    assert_eq!(without, []);
}

/// For each role, the pairs of situations that arose together in a check with these flags.
fn pairs(flags: &str) -> BTreeMap<String, BTreeSet<String>> {
    let report = run(&format!("check --coverage --format json {flags}"))
        .exits(0)
        .json();
    let pairs = |role: &Value| items(&role["pairs"]).map(Value::to_string).collect();
    items(&report["roles"])
        .map(|role| (role["role"].to_string(), pairs(role)))
        .collect()
}

#[test]
#[ignore = "slow: 2,000 cases for each engine"]
fn a_default_run_meets_nearly_every_pair_of_situations_that_a_long_one_does() {
    let usual = pairs("");
    let unaimed = pairs("--engine vectors,models,fuzz");
    // A fuzzed match is in no situation, and takes the longest.
    let mut long =
        pairs("--cases 2000 --role codec,room,frame_buffer,lockstep_client,authority,predictor");
    long.extend(pairs(
        "--cases 500 --role stack,replica --engine vectors,models,pairs,play,sweep",
    ));
    for (role, all) in long {
        let missed: Vec<_> = all.difference(&usual[&role]).collect();
        println!(
            "{role}: {} of {}, or {} without `pairs`; missed {missed:?}",
            usual[&role].len(),
            all.len(),
            unaimed[&role].len()
        );
        assert!(missed.len() <= all.len() / 10, "{role} misses {missed:?}");
    }
}

#[test]
#[ignore = "slow: 28 checks"]
fn the_pairs_suit_the_least_and_greatest_fixed_settings() {
    for (role, setting, values) in [
        ("codec", "seats", [1.0, 16.0]),
        ("room", "seats", [1.0, 16.0]),
        ("room", "redundant_frames", [1.0, 16.0]),
        ("room", "repair_budget", [1.0, 4e9]),
        ("lockstep_client", "seats", [1.0, 16.0]),
        ("lockstep_client", "window", [1.0, 65_536.0]),
        ("lockstep_client", "retry_ms", [2.0, 60_000.0]),
        ("authority", "players", [1.0, 4.0]),
        ("predictor", "tick_ms", [5.0, 250.0]),
        ("predictor", "delay_ms", [0.0, 2000.0]),
        ("predictor", "smooth_ms", [1.0, 5000.0]),
        ("predictor", "threshold", [0.1, 100.0]),
        ("predictor", "snap_distance", [0.2, 4096.0]),
        ("stack", "players", [1.0, 4.0]),
    ] {
        for (seed, value) in (2..).zip(values) {
            let mut subject = Subject::reference().fixed(setting, value);
            if seed == 3 {
                subject = subject.features([]).messages();
            }
            Check::new(subject)
                .role(role)
                .engine(Engine::Pairs)
                .seed(seed)
                .assert_passes();
        }
    }
}

#[test]
#[ignore = "slow: 10 checks"]
fn the_matches_suit_any_number_of_nodes_that_a_stack_declares() {
    for (players, spectators) in [(1, 0), (1, 2), (2, 1), (3, 4), (16, 4)] {
        for (seed, is_fixed) in [(2, true), (3, false)] {
            let mut subject = Subject::reference();
            if is_fixed {
                subject = subject.fixed("players", players);
            }
            let subject = tickspec::internals::with_stack(subject, |profile| {
                (profile.max_players, profile.spectators) = (players as usize, spectators);
            });
            let check = Check::new(subject).role("stack").seed(seed);
            check
                .engine(Engine::Play)
                .engine(Engine::Sweep)
                .assert_passes();
        }
    }
}
