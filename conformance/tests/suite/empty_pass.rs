//! A run that tested nothing is no pass, and one that tested less says so beside its verdict.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::common::{Scratch, items, json, run};
use tickspec::reference::room;
use tickspec::{
    Check, Confirmed, Error, Node, NodeReply, NodeState, NodeStep, Packet, Report, StackProfile,
    Subject,
};

/// Is given a frame's number and its inputs.
type Hasher = fn(usize, &[Vec<i64>]) -> String;

#[derive(Clone, Copy, Default)]
struct Design {
    sends_once: bool,
    is_reliable: bool,
    numbers_apart: bool,
    /// It sends nothing, and takes its own input for the other's.
    is_mute: bool,
    /// How many ticks it rests after each input.
    rest: u64,
    hash: Option<Hasher>,
    /// Given its tick, how many bytes a packet is padded to.
    padding: Option<fn(u64) -> usize>,
    /// It panics when a packet ends a silence of this many milliseconds.
    longest_silence: Option<u64>,
}

/// One of two peers in lockstep. Each packet has its two newest inputs.
struct Peer {
    design: Design,
    seat: usize,
    own: Vec<u32>,
    other: BTreeMap<usize, u32>,
    confirmed: usize,
    ticks: u64,
    heard_at: u64,
}

impl Node for Peer {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        (reply.state, reply.seat) = (NodeState::Playing, Some(self.seat as i64));
        for incoming in &step.receive {
            let inputs: Vec<(usize, u32)> = serde_json::from_slice(&incoming.packet).unwrap();
            self.other.extend(inputs);
            let silence = step.now - std::mem::replace(&mut self.heard_at, step.now);
            assert!(
                self.design
                    .longest_silence
                    .is_none_or(|most| silence <= most)
            );
        }
        reply.took =
            self.own.len() == self.confirmed && self.ticks.is_multiple_of(self.design.rest + 1);
        self.ticks += 1;
        self.own.extend(step.input.filter(|_| reply.took));
        let inputs = self.own.iter().copied().enumerate();
        let newest: Vec<(usize, u32)> = inputs
            .rev()
            .take(if self.design.sends_once { 1 } else { 2 })
            .collect();
        if self.design.is_mute {
            self.other.extend(newest);
        } else if reply.took || !self.design.sends_once {
            let mut packet = serde_json::to_vec(&newest).unwrap();
            let padding = self.design.padding.map_or(0, |padding| padding(self.ticks));
            packet.resize(packet.len().max(padding), b' ');
            reply
                .send
                .push(Packet::new(1 - self.seat, packet).reliable(self.design.is_reliable));
        }
        if let (Some(&own), Some(&other)) = (
            self.own.get(self.confirmed),
            self.other.get(&self.confirmed),
        ) {
            let mut inputs = vec![vec![i64::from(own)], vec![i64::from(other)]];
            inputs.rotate_left(self.seat);
            let offset = if self.design.numbers_apart {
                1_000_000 * self.seat
            } else {
                0
            };
            let mut confirmed = Confirmed::new((self.confirmed + offset) as i64, inputs);
            confirmed.hash = self
                .design
                .hash
                .map(|hash| hash(self.confirmed, &confirmed.inputs));
            reply.confirmed.push(confirmed);
            self.confirmed += 1;
        }
        reply
    }
}

fn check(design: Design, declare: impl Fn(&mut StackProfile)) -> Result<Report, Error> {
    plan(design, declare).run()
}

fn plan(design: Design, declare: impl Fn(&mut StackProfile)) -> Check {
    let mut profile = StackProfile::default();
    declare(&mut profile);
    let subject = Subject::stack(profile, move |config| Peer {
        design,
        seat: config.node,
        own: Vec::new(),
        other: BTreeMap::new(),
        confirmed: 0,
        ticks: 0,
        heard_at: 0,
    });
    Check::new(subject.fixed("players", 2)).cases(12)
}

fn verdict_line(report: &Report) -> String {
    report.to_string().lines().last().unwrap().to_owned()
}

const NEVER_RESENDS: Design = Design {
    sends_once: true,
    is_reliable: false,
    numbers_apart: false,
    is_mute: false,
    rest: 0,
    hash: None,
    padding: None,
    longest_silence: None,
};

#[test]
fn no_timeout_lets_a_stack_that_never_resends_pass() {
    for (tick_ms, timeout_ms) in [(16, 2), (16, 30), (1000, 2000)] {
        let error = check(NEVER_RESENDS, |profile| {
            (profile.tick_ms, profile.timeout_ms) = (tick_ms, Some(timeout_ms));
        });
        assert!(matches!(error, Err(Error::Adapter(text)) if text.contains("in milliseconds")));
    }
    for timeout_ms in [80, 81, 100, 200, 2000] {
        let report = check(NEVER_RESENDS, |profile| {
            profile.timeout_ms = Some(timeout_ms)
        })
        .unwrap();
        // An outage that outlasts the timeout freezes it too, under a rule of its own.
        let mut broken = report.broken_rules();
        broken.retain(|rule| *rule != "stack.link.notice");
        assert_eq!(broken, ["stack.recovery.progress"], "{timeout_ms} ms");
        assert!(
            check(Design::default(), |profile| profile.timeout_ms =
                Some(timeout_ms))
            .unwrap()
            .passed()
        );
    }
}

#[test]
fn a_stack_whose_silences_hold_back_every_fault_is_no_pass() {
    let slow = Design {
        rest: 8,
        ..NEVER_RESENDS
    };
    // An outage of one player alone would cut it off, and not be held back.
    let scratch = Scratch::new();
    scratch.write(
        "cases.yaml",
        "version: 1\nrole: stack\ncases:\n\
         - {name: total, config: {clean_start: true}, steps: [drop: {first: 5, ticks: 50}]}\n\
         - {name: calm, config: {clean_start: true}, steps: [play: {ticks: 50}]}",
    );
    let report = plan(slow, |profile| profile.timeout_ms = Some(200))
        .replay(scratch.path("cases.yaml"))
        .unwrap();
    assert!(
        !report.passed() && json(&report)["skipped"].as_u64() > Some(0),
        "{report}"
    );
    assert!(
        verdict_line(&report).contains("most network faults were held back"),
        "{report}"
    );
}

#[test]
fn a_pass_with_reliable_packets_says_that_none_could_be_lost() {
    let report = check(
        Design {
            is_reliable: true,
            ..NEVER_RESENDS
        },
        |_| {},
    )
    .unwrap();
    let line = verdict_line(&report);
    assert!(
        line.starts_with("PASS") && line.contains("no packet could be lost"),
        "{report}"
    );
}

#[test]
fn an_outage_silences_a_reliable_link_for_as_long_as_it_lasts() {
    let is_silent_for = |ms, timeout_ms, steps: &str| {
        let scratch = Scratch::new();
        let case = format!("{{name: a, config: {{clean_start: true}}, steps: [{steps}]}}");
        scratch.write(
            "a.yaml",
            format!("{{version: 1, role: stack, cases: [{case}]}}"),
        );
        let design = Design {
            is_reliable: true,
            longest_silence: Some(ms),
            ..Design::default()
        };
        let check = plan(design, |profile| profile.timeout_ms = timeout_ms);
        !check.replay(scratch.path("a.yaml")).unwrap().passed()
    };
    for steps in [
        "{drop: {to: 0, first: 0, ticks: 140}}",
        "{drop: {to: 0, first: 0, ticks: 70}}, {drop: {first: 70, ticks: 70}}",
        "{weather: {on: {first: 0, ticks: 140}, network: {loss: 1}}}",
        "{weather: {on: {first: 0, ticks: 400}, network: {blackout_ms: 2240, blackout_every_ms: 5000}}}",
    ] {
        for timeout_ms in [None, Some(5000)] {
            assert!(is_silent_for(2240, timeout_ms, steps), "{steps}");
            assert!(!is_silent_for(2500, timeout_ms, steps), "{steps}");
        }
        assert!(!is_silent_for(1500, Some(3000), steps), "{steps}");
    }
}

#[test]
fn a_hash_that_covers_nothing_does_not_count_as_a_check_of_the_state() {
    let status = |hash| {
        let report = check(
            Design {
                hash: Some(hash),
                ..Design::default()
            },
            |_| {},
        )
        .unwrap();
        let report = json(&report);
        let rule = items(&report["rules"])
            .find(|rule| rule["rule"] == "stack.state.agree")
            .unwrap();
        let reason = rule["reason"].as_str().unwrap_or_default().to_owned();
        assert!(reason.is_empty() || items(&report["limits"]).any(|limit| *limit == reason));
        format!("{} {reason}", rule["status"])
    };
    assert_eq!(status(|_, inputs| format!("{inputs:?}")), r#""passed" "#);
    assert!(status(|_, _| "0".to_owned()).starts_with(r#""unchecked" the hash never changed"#));
    assert!(status(|frame, _| frame.to_string()).contains("the same hash in every match"));
}

#[test]
fn hashes_that_differ_from_the_first_frame_get_a_hint() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let design = Design {
        hash: Some(|_, _| CALLS.fetch_add(1, Relaxed).to_string()),
        ..Design::default()
    };
    let report = plan(design, |_| {}).case("stack/outage").run().unwrap();
    assert_eq!(report.broken_rules(), ["stack.state.agree"]);
    assert!(report.to_string().contains("`GetHashCode`"), "{report}");
}

#[test]
fn with_no_limit_declared_the_largest_packet_is_warned_of_and_one_that_udp_cannot_carry_fails() {
    let padded = |padding| {
        plan(
            Design {
                padding: Some(padding),
                ..Design::default()
            },
            |_| {},
        )
        .case("stack/outage")
        .run()
        .unwrap()
    };
    let report = padded(|tick| if tick == 30 { 5000 } else { 2000 });
    let warning = &json(&report)["warnings"][0];
    assert!(
        report.passed() && warning["rule"] == "stack.link.mtu",
        "{report}"
    );
    assert!(
        warning["actual"].as_str().unwrap().ends_with(" 5000 bytes"),
        "{report}"
    );
    assert_eq!(padded(|_| 65_508).broken_rules(), ["stack.link.datagram"]);
}

#[test]
fn players_that_share_no_frame_number_fail() {
    let report = check(
        Design {
            numbers_apart: true,
            ..Design::default()
        },
        |_| {},
    )
    .unwrap();
    assert_eq!(report.broken_rules(), ["stack.frames.shared"]);
}

#[test]
fn a_stack_that_sends_nothing_is_no_pass() {
    let mute = Design {
        is_mute: true,
        ..Design::default()
    };
    let report = check(mute, |profile| profile.input_bits = 1).unwrap();
    assert!(
        !report.passed() && verdict_line(&report).contains("no node sent a packet"),
        "{report}"
    );
}

#[test]
fn a_stack_that_crawls_passes_and_its_figures_show_it() {
    let play = |rest| {
        let report = check(
            Design {
                rest,
                ..Design::default()
            },
            |_| {},
        )
        .unwrap();
        assert!(
            report.passed() && report.to_string().contains("frames a second"),
            "{report}"
        );
        json(&report)["roles"][0]["play"].clone()
    };
    let (brisk, crawling) = (play(0), play(124));
    assert!(brisk["frames_per_second"].as_f64() > Some(5.0), "{brisk}");
    assert!(
        crawling["frames_per_second"].as_f64() < Some(1.0),
        "{crawling}"
    );
    assert!(
        crawling["longest_healthy_stall_ms"].as_u64() >= Some(1900),
        "{crawling}"
    );
}

#[test]
fn a_room_behind_a_shim_leaves_the_rules_about_bytes_unchecked() {
    let unchecked = |declare: fn(Subject) -> Subject| {
        let subject = Subject::room(|&config| room::Room::new(config.into()).unwrap());
        let report = Check::new(declare(subject.features(["repair_budget"])))
            .cases(10)
            .run()
            .unwrap();
        assert!(report.passed(), "{report}");
        json(&report)["unchecked"]
            .as_array()
            .unwrap()
            .contains(&"room.send.size".into())
    };
    assert_eq!(
        [unchecked(|subject| subject), unchecked(Subject::messages)],
        [false, true]
    );
}

#[test]
fn a_match_that_stops_has_no_figures() {
    let ran = run("simulate --duration 60 --loss 10% --fault stack-rewritten-frame");
    ran.gives(
        1,
        &["frozen rejoin ms - - - - - - - - - - - note: the match stopped"],
    );
}

#[test]
fn a_part_of_a_command_that_would_do_nothing_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write(
        "idle.yaml",
        "{version: 1, role: room, cases: [{name: idle, steps: []}]}",
    );
    for (words, text) in [
        ("check --case room/tail --case room/typo", "`room/typo`"),
        (
            "check --role codec --rule room.tail.length --rule codec.word.layout",
            "room.tail.length",
        ),
        (
            "simulate --fault room-short-tail",
            "`room-short-tail` would do nothing",
        ),
        (
            "serve --fault stack-no-retry",
            "`stack-no-retry` would do nothing",
        ),
        ("simulate --from 99", "--from does nothing"),
        (
            "check --role stack --from 99 --loss 5%",
            "--from 99 names no node",
        ),
        (
            "check --role room --server-adapter SELF -- SELF adapter",
            "--server-adapter would do nothing",
        ),
        ("replay idle.yaml", "no steps"),
    ] {
        scratch.run(words).gives(2, &[text]);
    }
}

#[test]
fn a_link_that_only_a_stack_has_leaves_the_replica_out() {
    let link = "--case */models/5 --from 9 --loss 5%";
    let scratch = Scratch::new();
    scratch
        .run(&format!("check {link}"))
        .gives(0, &["`replica` was left out, since --from 9 names no node"]);
    scratch
        .run(&format!("check --role stack,replica {link}"))
        .gives(2, &["--from 9 names no node"]);
}

#[test]
fn a_timed_run_proves_no_known_failure_mended() {
    let scratch = Scratch::new();
    scratch.write(
        "known.yaml",
        "{version: 1, known_failures: [{rule: frame_buffer.add.accept, reason: later}]}",
    );
    scratch
        .run(
            "check --role frame_buffer --time 1ms --known-failures known.yaml -- SELF adapter \
         --fault buffer-capacity",
        )
        .gives(0, &["But the time ran out before the default cases did"]);
}
