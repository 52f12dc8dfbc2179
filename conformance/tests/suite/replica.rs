//! The `replica` role: what its reports say, what it refuses, and what is no pass.

use std::sync::{Arc, Mutex};

use tickspec::internals::deviant;
use tickspec::{
    Avatar, Check, Packet, Replica, ReplicaProfile, ReplicaReply, ReplicaStep, Subject,
};

use crate::common::{Scratch, run};

#[test]
fn a_failure_reads_as_a_player_tells_it_and_is_plotted_and_replays() {
    let scratch = Scratch::new();
    let flags =
        "check --case replica/remote/old-packet --shrink-time 10m --out out --report report.html";
    let report = scratch
        .run(&format!(
            "{flags} --format json -- SELF adapter --fault replica-drops-only-copies"
        ))
        .exits(1)
        .json();
    let failure = &report["failures"][0];
    let actual = failure["actual"].as_str().unwrap();
    assert!(
        actual.contains("holding right, player 0 was drawn ")
            && actual.contains(" units back by player 1, ")
            && actual.ends_with(" s into the leg, after an old packet arrived"),
        "{actual}"
    );
    assert_eq!(failure["steps"], 2);
    assert!(
        scratch
            .read("report.html")
            .contains("The avatar of player 0")
    );
    let replay = format!(
        "replay {} -- SELF adapter",
        failure["repro"].as_str().unwrap()
    );
    assert_eq!(
        scratch
            .run(&format!("{replay} --fault replica-drops-only-copies"))
            .code,
        1
    );
    scratch
        .run(&format!("{replay} --variant replica-jumps"))
        .exits(0);
}

#[test]
fn slack_is_told_in_ticks_of_travel_with_the_rules_that_it_turns_off() {
    let report = |name| {
        Check::new(deviant(name).unwrap())
            .case("replica/remote")
            .run()
            .unwrap()
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert!(
        report("replica-extrapolates").contains("its `remote_slack` allows 5.0 ticks of travel")
    );
    let text = report("replica-predicts-everyone");
    assert!(
        text.contains("turns off replica.remote.forward and replica.remote.path"),
        "{text}"
    );
    assert!(
        text.contains("replica.remote.forward, replica.remote.path: `remote_slack` is infinite"),
        "{text}"
    );
}

/// Every node reads one shared world, and sends packets that say nothing.
struct Telepath(usize, Arc<Mutex<[f64; 2]>>);

impl Replica for Telepath {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let (mut world, mut reply) = (self.1.lock().unwrap(), ReplicaReply::default());
        if let Some(direction) = step.direction {
            world[self.0] += f64::from(direction);
            reply.own = Some(self.0.to_string());
            reply.send.push(Packet::new(2, vec![0]));
        }
        reply.entities = vec![Avatar::new(0, world[0]), Avatar::new(1, world[1])];
        reply
    }
}

fn telepaths(profile: ReplicaProfile) -> Check {
    let world = Arc::<Mutex<_>>::default();
    Check::new(Subject::replica(profile, move |config| {
        Telepath(config.node, world.clone())
    }))
    .jobs(1)
    .case("replica/rest/idle")
}

#[test]
fn a_game_that_does_not_cross_the_network_is_no_pass() {
    let report = telepaths(ReplicaProfile::default()).run().unwrap();
    assert!(
        !report.passed() && report.broken_rules().is_empty(),
        "{report}"
    );
    assert!(
        report
            .to_string()
            .contains("before any packet can have brought it"),
        "{report}"
    );
}

/// Its server moves an avatar for every packet, so a doubled clock doubles a player's speed.
struct Trusting {
    node: usize,
    wall: f64,
    world: [f64; 2],
}

impl Replica for Trusting {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        let packet = |to, packet| Packet::new(to, packet).reliable(true);
        if let Some(direction) = step.direction {
            for incoming in &step.receive {
                self.world = serde_json::from_slice(&incoming.packet).unwrap();
            }
            reply.own = Some(self.node.to_string());
            reply.send.push(packet(2, vec![direction as u8]));
        } else {
            for incoming in &step.receive {
                let x = &mut self.world[incoming.from];
                *x = (*x + f64::from(incoming.packet[0] as i8)).clamp(-self.wall, self.wall);
            }
            reply.send = vec![0, 1]
                .into_iter()
                .map(|to| packet(to, serde_json::to_vec(&self.world).unwrap()))
                .collect();
        }
        reply.entities = vec![Avatar::new(0, self.world[0]), Avatar::new(1, self.world[1])];
        reply
    }
}

#[test]
fn a_wall_or_a_generous_max_speed_does_not_hide_a_doubled_clock_in_silence() {
    let check = |wall, max_speed| {
        let mut profile = ReplicaProfile::default();
        (profile.tick_ms, profile.max_players, profile.max_speed) = (20, 2, Some(max_speed));
        let subject = Subject::replica(profile, move |config| Trusting {
            node: config.node,
            wall,
            world: [0.0; 2],
        });
        let report = Check::new(subject)
            .case("replica/speed")
            .case("replica/remote")
            .run()
            .unwrap();
        Vec::from_iter(report.to_string().split_whitespace()).join(" ")
    };
    let open = check(1e6, 50.0);
    assert!(open.contains("FAIL replica.speed.limit"), "{open}");
    let walled = check(200.0, 50.0);
    let (unchecked, verdict) = walled.split_once("PASS:").expect(&walled);
    assert!(
        unchecked.contains("replica.speed.limit") && verdict.contains("as if at a wall"),
        "{walled}"
    );
    let generous = check(1e6, 100.0);
    assert!(
        generous.contains("its `max_speed` is 2.0 times the fastest"),
        "{generous}"
    );
}

#[test]
fn a_declaration_that_cannot_be_is_refused_by_name() {
    type Change = fn(&mut ReplicaProfile);
    let changes: [(Change, &str); 6] = [
        (|profile| profile.tick_ms = 0, "`replica.tick_ms` must be"),
        (
            |profile| profile.tolerance = f64::NAN,
            "`replica.tolerance` must be",
        ),
        (
            |profile| profile.predict_ms = Some(1),
            "`replica.predict_ms` must be 4 ticks",
        ),
        (
            |profile| profile.remote_slack = -1.0,
            "`replica.remote_slack` must be",
        ),
        (
            |profile| profile.max_speed = Some(0.0),
            "`replica.max_speed` must be",
        ),
        (
            |profile| profile.timeout_ms = Some(2),
            "`replica.timeout_ms` is 2",
        ),
    ];
    for (change, message) in changes {
        let mut profile = ReplicaProfile::default();
        change(&mut profile);
        let error = telepaths(profile).run().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn each_role_refuses_the_others_steps_with_their_line() {
    let scratch = Scratch::new();
    for (role, step, message) in [
        ("stack", "rest: {tick: 1}", "a `stack` takes no `rest` step"),
        (
            "replica",
            "end: {tick: 1}",
            "a `replica` takes no `end` step",
        ),
        (
            "replica",
            "move: {node: 0, direction: 2, first: 0, ticks: 1}",
            "must be 1 or -1",
        ),
        (
            "replica",
            "pause: {node: 2, first: 0, ticks: 1}",
            "that node is the server",
        ),
        ("replica", "rest: {tick: 100001}", "at most 100,000 ticks"),
    ] {
        let case =
            format!("version: 1\nrole: {role}\ncases:\n  - name: a\n    steps:\n      - {step}\n");
        scratch.write("case.yaml", case);
        scratch
            .run("replay case.yaml")
            .gives(2, &["case.yaml:6", message]);
    }
}

#[test]
fn simulate_takes_the_role_and_its_settings() {
    let behind = |delay_ms: u32| {
        let ran = run(&format!(
            "simulate --role replica --duration 12 --format json --set delay_ms={delay_ms}"
        ));
        ran.exits(0).json()["rows"][0]["behind_p50_ms"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(behind(400) - behind(100), 300);
    run("simulate --role replica --set dealy_ms=1").gives(2, &["delay_ms"]);
}

/// Sends a byte to everyone, and reads nothing.
struct Chatter;

impl Replica for Chatter {
    fn step(&mut self, _: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        reply.send.extend((0..3).map(|to| Packet::new(to, vec![0])));
        reply
    }
}

#[test]
fn fuzzing_alone_passes_only_a_game_whose_match_starts() {
    let fuzz = |subject| {
        Check::new(subject)
            .role("replica")
            .engine(tickspec::Engine::Fuzz)
            .cases(2)
            .run()
            .unwrap()
    };
    assert!(fuzz(Subject::reference()).passed());
    let report = fuzz(Subject::replica(ReplicaProfile::default(), |_| Chatter));
    assert!(
        !report.passed() && report.to_string().contains("no match starts"),
        "{report}"
    );
}

#[test]
fn a_max_speed_in_the_wrong_unit_leaves_the_speed_limit_unchecked() {
    let cheat = deviant("replica-speed-hack").unwrap();
    let subject =
        tickspec::internals::with_replica(cheat, |profile| profile.max_speed = Some(10_000.0));
    let report = Check::new(subject).case("replica/speed").run().unwrap();
    let unchecked = crate::common::json(&report)["unchecked"].to_string();
    assert!(unchecked.contains("replica.speed.limit"), "{report}");
    assert!(
        report
            .to_string()
            .lines()
            .last()
            .unwrap()
            .contains("which hides a doubled clock"),
        "{report}"
    );
}

/// The times, from a player's last packet, at which the server is told to remove it.
fn removals_after_vanishing(timeout_ms: Option<u32>) -> Vec<u64> {
    struct Watched {
        node: Box<dyn Replica>,
        heard_at: u64,
        waits: Arc<Mutex<Vec<u64>>>,
    }
    impl Replica for Watched {
        fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
            if step.receive.iter().any(|incoming| incoming.from == 1) {
                self.heard_at = step.now;
            }
            if step.leave.contains(&1) {
                self.waits.lock().unwrap().push(step.now - self.heard_at);
            }
            self.node.step(step)
        }
    }
    let waits = Arc::new(Mutex::new(Vec::new()));
    let shared = waits.clone();
    let (mut profile, make) =
        tickspec::internals::replica_parts(deviant("replica-inertia").unwrap());
    profile.timeout_ms = timeout_ms;
    let subject = Subject::replica(profile, move |config| Watched {
        node: make(config),
        heard_at: 0,
        waits: shared.clone(),
    });
    let report = Check::new(subject)
        .case("replica/rest/vanished")
        .run()
        .unwrap();
    assert!(report.passed(), "{report}");
    waits.lock().unwrap().clone()
}

#[test]
fn the_server_is_told_once_of_a_player_who_vanished_and_well_before_its_timeout() {
    assert_eq!(removals_after_vanishing(None), [3000]);
    assert_eq!(removals_after_vanishing(Some(2000)), [1000]);
}
