//! The probe's judgement, against rooms on the simulated network, where a thousand runs take
//! seconds.

use std::sync::Arc;

use tickspec_spec::Rule;

use super::plan::Plan;
use crate::base::{Random, catch_panic};
use crate::contract::Violation;
use crate::faults::Deviation;
use crate::faults::room::DEVIATIONS;
use crate::net::{Conditions, Ends, Luck, Ms, NodeId, Profile, Transit};
use crate::observe::room::Facts;
use crate::roles::room::{RoomConfig, RoomRole};
use crate::subject::Subject;
use crate::wire::{Format, Layout};

fn subject(deviation: Option<&Deviation>) -> Subject {
    deviation.map_or_else(Subject::reference, |own| {
        crate::internals::deviant(own.name).unwrap()
    })
}

/// Probes for at most 20 s at 30 ticks a second.
fn probe(
    deviation: Option<&Deviation>,
    config: RoomConfig,
    facts: Facts,
    conditions: Conditions,
    seed: u64,
    format: &Option<Arc<Format>>,
) -> Plan {
    let mut subject = subject(deviation);
    subject.hello.wire.clone_from(format);
    let mut room = subject.make::<RoomRole>(&config).unwrap();
    let mut plan = Plan::new(facts, format, seed);
    let mut up = Transit::new();
    let mut down = Transit::new();
    let mut link = Luck::new(seed, Ends::new(NodeId(0), NodeId(0)));
    room.start();
    for now in (0..20_000).step_by(33).map(Ms) {
        for (seat, datagram) in plan.round(config.seats) {
            up.send(now, link.fate(&conditions, now), seat, datagram);
        }
        let sent = catch_panic(|| {
            let answers: Vec<_> = std::iter::from_fn(|| up.receive(now))
                .flat_map(|(seat, datagram)| room.receive(seat, &datagram))
                .collect();
            [answers, room.tick()].concat()
        });
        let Ok(sent) = sent else {
            plan.violation = Some(Violation::crash("a panic"));
            break;
        };
        for sent in sent {
            down.send(now, link.fate(&conditions, now), sent.seat, sent.datagram);
        }
        for (seat, datagram) in std::iter::from_fn(|| down.receive(now)) {
            plan.receive(seat, &datagram);
        }
        if plan.is_done() || plan.violation.is_some() {
            break;
        }
    }
    plan
}

/// tickspec's own, and another game's with its frames described and opaque.
fn formats() -> [Option<Arc<Format>>; 3] {
    let open = || crate::file::wire::open("adapters/battle/battle.yaml".as_ref()).unwrap();
    let mut opaque = open();
    Arc::get_mut(&mut opaque).unwrap().layout = Layout::Opaque;
    [None, Some(open()), Some(opaque)]
}

fn all_facts(config: RoomConfig) -> Facts {
    Facts {
        seats: Some(config.seats),
        redundant_frames: Some(config.redundant_frames),
        repair_budget: Some(config.repair_budget),
    }
}

#[test]
#[ignore = "slow: 1,500 probes"]
fn no_network_makes_a_correct_room_fail() {
    let variants = DEVIATIONS
        .iter()
        .filter(|deviation| deviation.breaks.is_none());
    let rooms: Vec<_> = variants.map(Some).chain([None]).collect();
    let hostile = Conditions {
        loss: 0.6,
        duplicate: 0.5,
        reorder: 0.5,
        jitter_ms: 300,
        ..Conditions::default()
    };
    let networks = [
        Profile::Perfect.conditions(),
        Conditions::lossy(0.1),
        Profile::Awful.conditions(),
        hostile,
    ];
    let formats = formats();
    for seed in 0..1500u64 {
        let mut rng = Random::for_case(seed, "");
        let deviation = rng.pick(&rooms);
        let config = RoomConfig {
            seats: rng.pick(&[1, 2, 3]),
            redundant_frames: rng.pick(&[0, 2, 3, 3, 4, 16]),
            repair_budget: rng.pick(&[1, 5, 256]),
        };
        let mut facts = if rng.one_in(2) {
            all_facts(config)
        } else {
            Facts::default()
        };
        if !subject(deviation).hello.has("repair_budget") {
            facts.repair_budget = None;
        }
        let name = deviation.map(|own| own.name);
        let network = seed as usize % networks.len();
        let plan = probe(
            deviation,
            config,
            facts,
            networks[network],
            seed,
            &formats[if seed < 1200 {
                0
            } else {
                1 + seed as usize / 4 % 2
            }],
        );
        assert!(
            plan.violation.is_none(),
            "seed {seed}, {name:?}, {config:?}: {:?}",
            plan.violation
        );
        assert!(
            plan.is_done() || network > 1,
            "seed {seed}, {name:?}, {config:?} did not finish"
        );
    }
}

#[test]
fn every_fault_that_shows_from_outside_is_caught() {
    faults_are_caught(&None, "", 10);
}

#[test]
#[ignore = "slow: each fault, in two more formats"]
fn so_it_is_in_a_users_format() {
    let [_, described, opaque] = formats();
    // The translator hides how a packet was encoded, and no field holds 4,294,967,295.
    let hidden = "strict-parser to-overflows";
    faults_are_caught(&described, hidden, 3);
    let about_inputs = "ignores-zero-input signed-input drops-late-input clears-input garbage-is-zero writes-zero-words";
    faults_are_caught(&opaque, &format!("{hidden} {about_inputs}"), 3);
}

fn faults_are_caught(format: &Option<Arc<Format>>, also_hidden: &str, seeds: u64) {
    // These need the room's clock or its host, or a longer or larger match than a probe plays.
    let hidden = "ticks-in-lobby restarts silent-seat-overflow first-input-wins eight-seats lobby-input input-expires \
                  16-bit-frames zero-tail ring-history kick-rewrites forgets-history no-repair-after-end forgets-header \
                  budget-per-request saves-budget shared-budget no-refill-after-end kick-keeps-input \
                  kicked-plays-on ends-in-lobby announces-end-once end-names-last-frame keeps-all-hashes \
                  trusts-first-seat silent-desync folds-hash kick-clears-hashes frees-history";
    let config = RoomConfig::default();
    let mut misses = Vec::new();
    for deviation in DEVIATIONS {
        if deviation.breaks.is_some()
            && !hidden
                .split(' ')
                .chain(also_hidden.split(' '))
                .any(|name| deviation.name == format!("room-{name}"))
        {
            let found = |seed| {
                probe(
                    Some(deviation),
                    config,
                    all_facts(config),
                    Conditions::lossy(0.1),
                    seed,
                    format,
                )
                .violation
            };
            let rules: Vec<Option<Rule>> = (0..seeds)
                .map(|seed| found(seed).map(|violation| violation.rule))
                .collect();
            // A wrongly numbered part of a repair looks like a changed frame.
            let expected = if deviation.name == "room-chunk-numbers" {
                Rule::find("room.history.immutable")
            } else {
                deviation.breaks
            };
            misses.extend(
                rules
                    .iter()
                    .any(|&rule| rule != expected)
                    .then(|| format!("{}: {rules:?}", deviation.name)),
            );
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
