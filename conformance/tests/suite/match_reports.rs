//! One bug in a match is one failure, none hides another, and each says what happened.

use serde_json::Value;
use tickspec::internals::{deviant, replica_parts};
use tickspec::{Check, Engine, Replica, ReplicaReply, ReplicaStep, Report, Subject};

use crate::common::{PYTHON, Scratch, failures, json};

/// Changes each of a replica's replies.
struct Tampered<F> {
    node: Box<dyn Replica>,
    tamper: F,
    steps: u64,
}

impl<F: Fn(&ReplicaStep, &mut ReplicaReply, u64)> Replica for Tampered<F> {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = self.node.step(step);
        self.steps += 1;
        (self.tamper)(step, &mut reply, self.steps);
        reply
    }
}

fn tampered(name: &str, tamper: fn(&ReplicaStep, &mut ReplicaReply, u64)) -> Check {
    let (profile, make) = replica_parts(deviant(name).unwrap());
    Check::new(Subject::replica(profile, move |config| Tampered {
        node: make(config),
        tamper,
        steps: 0,
    }))
    .engine(Engine::Vectors)
}

fn with_known(check: Check, entry: &str) -> Report {
    let list = format!("version: 1\nknown_failures: [{{{entry}, reason: later}}]");
    tickspec::internals::with_known(check, &list).run().unwrap()
}

/// Early in every match, a player draws the others at zero for a tick.
fn flickers(step: &ReplicaStep, reply: &mut ReplicaReply, steps: u64) {
    let own = reply.own.clone();
    for avatar in reply
        .entities
        .iter_mut()
        .filter(|avatar| Some(&avatar.id) != own.as_ref())
    {
        if step.direction.is_some() && steps == 30 {
            avatar.x = 0.0;
        }
    }
}

#[test]
fn a_cosmetic_fault_hides_no_other_whether_or_not_it_is_known() {
    let both = || tampered("replica-ack-too-low", flickers).case("replica/own");
    let rules = both().run().unwrap().broken_rules();
    assert!(
        rules.contains(&"replica.remote.path") && rules.contains(&"replica.own.forward"),
        "{rules:?}"
    );
    let known = "rule: replica.remote.path";
    let rules = with_known(both(), known).broken_rules();
    assert!(
        !rules.contains(&"replica.remote.path") && rules.contains(&"replica.own.forward"),
        "{rules:?}"
    );
    let alone = with_known(
        tampered("replica-inertia", flickers).case("replica/own"),
        known,
    );
    assert!(
        alone.passed() && alone.to_string().contains("went on past a known failure"),
        "{alone}"
    );
}

#[test]
fn a_case_that_breaks_two_rules_is_counted_once() {
    let report = tampered("replica-ack-too-low", flickers)
        .case("replica/own/far")
        .run()
        .unwrap();
    assert_eq!(
        (failures(&report).len(), &json(&report)["failed"]),
        (2, &1.into()),
        "{report}"
    );
}

#[test]
fn a_position_that_is_not_finite_is_blamed_for_what_follows_from_it() {
    let check = tampered("replica-inertia", |_, reply, _| {
        reply
            .entities
            .iter_mut()
            .for_each(|avatar| avatar.x = f64::NAN);
    });
    let report = check.case("replica/rest/idle").run().unwrap();
    assert_eq!(report.broken_rules(), ["replica.view.finite"]);
    assert!(
        report
            .to_string()
            .contains("it also breaks replica.rest.agree"),
        "{report}"
    );
}

fn asserts_twice(step: &ReplicaStep, _: &mut ReplicaReply, _: u64) {
    assert!(
        step.receive.len() < 12,
        "{} packets are too many",
        step.receive.len()
    );
    assert!(step.leave.is_empty(), "nobody may leave");
}

#[test]
fn crashes_are_grouped_by_their_message_which_a_known_failure_can_name() {
    let check = || tampered("replica-inertia", asserts_twice);
    let report = check().run().unwrap();
    let text = report.to_string();
    let headlines = Vec::from_iter(
        text.lines()
            .filter(|line| line.starts_with("FAIL stdio.reply.alive")),
    );
    assert_eq!(headlines.len(), 2, "{report}");
    for message in ["packets are too many", "nobody may leave"] {
        assert!(
            headlines.iter().any(|line| line.ends_with(message)),
            "{report}"
        );
    }
    let rest = failures(&with_known(check(), "message: are too many"));
    assert!(
        rest.len() == 1 && rest[0]["actual"].to_string().contains("nobody may leave"),
        "{rest:?}"
    );
}

fn failure_of(fault: &str, cases: &str) -> Value {
    let report = Check::new(deviant(fault).unwrap())
        .case(cases)
        .run()
        .unwrap();
    failures(&report).swap_remove(0)
}

#[test]
fn a_failure_gives_the_worst_error_and_the_last_places() {
    let notes = failure_of("replica-no-replay", "replica/own")["notes"].to_string();
    assert!(
        notes.contains("the worst that was seen, in replica/own/")
            && notes.contains("and the server had it at"),
        "{notes}"
    );
}

#[test]
fn a_wrong_token_is_traced_to_where_it_came_from() {
    let actual = failure_of("stack-restages-input", "stack/keys")["actual"].to_string();
    assert!(actual.contains("was offered to player 0 at "), "{actual}");
    let actual = failure_of("stack-rollback-lost-at-limit", "stack/play")["actual"].to_string();
    assert!(
        actual.contains("is that seat's token of frame "),
        "{actual}"
    );
}

#[test]
fn a_storm_is_saved_no_longer_than_it_was_generated_and_alike_each_time() {
    let scratch = Scratch::new();
    let check = |shrink_time: &str| {
        let ran = scratch.run(&format!(
            "check --engine pairs --cases 3 --duplicate 50% --loss 30% --shrink-time {shrink_time} --format json --role stack -- SELF adapter --fault stack-no-retry"
        ));
        let failure = &ran.exits(1).json()["failures"][0];
        (
            failure["steps"].as_u64().unwrap(),
            failure["repro"].to_string(),
        )
    };
    assert!(check("0.001").0 <= 22);
    // The file is named for what it holds.
    assert_eq!(check("0.7"), check("0.7"));
}

#[test]
fn a_step_that_is_cut_short_says_so_and_a_reliable_packet_is_only_held_up() {
    let scratch = Scratch::new();
    let replay = |ticks: u32, adapter: &str| {
        let case = format!(
            "{{name: long, config: {{clean_start: true}}, steps: [drop: {{to: 0, first: 0, ticks: {ticks}}}]}}"
        );
        scratch.write(
            "case.yaml",
            format!("version: 1\nrole: replica\ncases: [{case}]"),
        );
        scratch.run(&format!("replay case.yaml -- SELF adapter {adapter}"))
    };
    replay(80, "--variant replica-times-out").gives(0, &["a step of replica/long was cut short"]);
    assert!(
        !replay(20, "--variant replica-times-out")
            .exits(0)
            .out
            .contains("cut short")
    );
    let held = tampered("replica-reliable", asserts_twice).case("replica/recovery/backlog");
    let story = failures(&held.run().unwrap())[0]["story"].to_string();
    assert!(
        story.contains("hold up ") && !story.contains("drop"),
        "{story}"
    );
}

#[test]
#[ignore = "needs Python 3"]
fn state_that_outlives_a_reset_is_one_failure_whose_replay_fails() {
    let scratch = Scratch::new();
    scratch.run("new python --role stack .").exits(0);
    let counts = "Steps.made = getattr(Steps, 'made', 0) + 1; self.is_stuck = Steps.made % 7 == 0";
    scratch.insert_line("stack.py", counts, "self.number, self.players =");
    scratch.insert_line("stack.py", "if self.is_stuck: return {}", "node, now =");
    let adapter = [PYTHON, "adapter.py"];
    let report = scratch
        .run_with(
            "check --case stack/handshake --case stack/outage --jobs 1 --format json --",
            &adapter,
        )
        .exits(1)
        .json();
    let [failure] = &report["failures"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert!(
        failure["notes"].to_string().contains("outlives `reset`"),
        "{failure}"
    );
    assert!(
        failure["replay"].to_string().contains("--times 20"),
        "{failure}"
    );
    let replay = format!(
        "replay {} --times 20 --",
        failure["repro"].as_str().unwrap()
    );
    scratch.run_with(&replay, &adapter).exits(1);
}
