//! What cuts, long outages, settings and frames do to a match's nodes, and which declarations are refused.

use std::sync::{Arc, Mutex};

use crate::common::Scratch;
use tickspec::internals::{deviant, stack_parts, with_replica, with_stack};
use tickspec::{
    Check, Engine, Node, NodeConfig, NodeReply, NodeStep, Report, Setting, StackProfile, Subject,
};

/// What each instance of a node was made with, and each step that it got.
type Lives = Vec<(NodeConfig, Vec<NodeStep>)>;

struct Watched {
    inner: Box<dyn Node>,
    lives: Arc<Mutex<Lives>>,
    life: usize,
}

impl Node for Watched {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        self.lives.lock().unwrap()[self.life].1.push(step.clone());
        self.inner.step(step)
    }
}

fn replay(subject: Subject, role: &str, steps: &str) -> Result<Report, tickspec::Error> {
    let scratch = Scratch::new();
    let case = format!("{{name: one, config: {{clean_start: true}}, steps: [{steps}]}}");
    scratch.write(
        "case.yaml",
        format!("version: 1\nrole: {role}\ncases: [{case}]"),
    );
    Check::new(subject).replay(scratch.path("case.yaml"))
}

/// The lives of player 0, player 1 and the server, in a match of `stack-sessions` that passes. Its ticks are of 20 ms.
fn lives(declare: impl FnOnce(&mut StackProfile), steps: &str) -> [Lives; 3] {
    let (mut profile, make) = stack_parts(deviant("stack-sessions").unwrap());
    declare(&mut profile);
    let all = Arc::new(Mutex::new(Lives::new()));
    let shared = all.clone();
    let subject = Subject::stack(profile, move |config| {
        let mut lives = shared.lock().unwrap();
        lives.push((config.clone(), Vec::new()));
        Watched {
            inner: make(config),
            lives: shared.clone(),
            life: lives.len() - 1,
        }
    })
    .setting("window", Setting::new([12, 6]).live())
    .setting("particles", Setting::new([true, false]).per_node());
    let report = replay(subject, "stack", steps).unwrap();
    assert!(report.passed(), "{report}");
    // A twin has a seed of its own.
    let all = all.lock().unwrap();
    [0, 1, 2].map(|node| {
        all.iter()
            .filter(|(config, _)| config.seed == 0 && config.node == node)
            .cloned()
            .collect()
    })
}

fn in_ticks(profile: &mut StackProfile) {
    profile.frame_ms = None;
}

fn times(steps: &[NodeStep], test: impl Fn(&NodeStep) -> bool) -> Vec<u64> {
    steps
        .iter()
        .filter(|step| test(step))
        .map(|step| step.now)
        .collect()
}

#[test]
fn a_player_who_resumes_is_stepped_throughout_and_comes_from_a_new_connection() {
    let [_, player, server] = lives(
        in_ticks,
        "{resume: {node: 1, first: 10, ticks: 5, closed: 8}}",
    );
    let [(_, steps)] = &player[..] else {
        panic!("it was made anew")
    };
    assert!(steps.windows(2).all(|pair| pair[1].now - pair[0].now == 20));
    let [back] = times(steps, |step| step.rejoin)[..] else {
        panic!("it rejoins once")
    };
    assert_eq!(
        times(steps, |step| step.receive.is_empty()
            && (back - 120..back).contains(&step.now))
        .len(),
        5
    );

    let server = &server[0].1;
    let heard_on = |connection| {
        times(server, |step| {
            step.receive
                .iter()
                .any(|got| got.from == 1 && got.connection == connection)
        })
    };
    // What it sent in the tick before the cut was on its way, and is lost.
    assert_eq!(heard_on(0).last(), Some(&(back - 120)));
    assert_eq!(heard_on(1)[0], back + 20);
    let is_closed = |step: &NodeStep| {
        step.closed
            .iter()
            .any(|closed| (closed.node, closed.connection) == (1, 0))
    };
    assert_eq!(times(server, is_closed), [back + 60]);
}

#[test]
fn a_player_who_restarts_is_a_new_one_with_its_clock_run_on_and_the_settings_of_the_moment() {
    let steps =
        "{restart: {node: 1, first: 10, ticks: 5}}, {set: {name: window, value: 6, tick: 12}},
        {set: {name: particles, value: false, node: 1}}";
    let [other, player, server] = lives(in_ticks, steps);
    let [(first, before), (second, after)] = &player[..] else {
        panic!("it has two lives")
    };
    assert_eq!((first.rejoin, second.rejoin), (false, true));
    assert_eq!(after[0].now - before.last().unwrap().now, 120);
    assert_ne!(after[0].input, before.last().unwrap().input);
    assert!(
        after
            .iter()
            .all(|step| !step.rejoin && step.settings.is_empty())
    );
    assert!(server[0].1.iter().all(|step| step.closed.is_empty()));

    let settings = |config: &NodeConfig| serde_json::to_string(&config.settings).unwrap();
    assert_eq!(settings(first), r#"{"particles":false,"window":12}"#);
    assert_eq!(settings(second), r#"{"particles":false,"window":6}"#);
    assert_eq!(settings(&other[0].0), r#"{"particles":true,"window":12}"#);
    assert_eq!(
        times(&other[0].1, |step| !step.settings.is_empty()),
        [after[0].now - 60]
    );
}

#[test]
fn a_player_who_disconnects_in_a_long_outage_rejoins_or_gets_no_more_steps() {
    let deaf = "{drop: {to: 1, first: 0, ticks: 150}}";
    let [_, player, _] = lives(in_ticks, deaf);
    assert_eq!(times(&player[0].1, |step| step.rejoin).len(), 1);

    for steps_after_disconnect in [false, true] {
        let declare = |profile: &mut StackProfile| {
            in_ticks(profile);
            (profile.rejoins, profile.rejoin_ms) = Default::default();
            profile.steps_after_disconnect = steps_after_disconnect;
        };
        let [other, player, _] = lives(declare, deaf);
        assert_eq!(
            player[0].1.len() == other[0].1.len(),
            steps_after_disconnect
        );
        assert!(player[0].1.iter().all(|step| !step.rejoin));
    }
}

#[test]
fn players_have_their_own_frames_and_every_node_its_own_time() {
    let [quick, uneven, server] = lives(
        |_| {},
        "{frames: {node: 0, shortest_ms: 7, longest_ms: 7}}, {drift: {node: 0, ppm: -5000}},
        {frames: {node: 1, shortest_ms: 30, longest_ms: 50}}, {play: {ticks: 1000}}",
    );
    let frames =
        |lives: &Lives| Vec::from_iter(lives[0].1.windows(2).map(|pair| pair[1].now - pair[0].now));
    let range = |lives| {
        (
            frames(lives).into_iter().min().unwrap(),
            frames(lives).into_iter().max().unwrap(),
        )
    };
    assert_eq!(
        [&quick, &uneven, &server].map(range),
        [(7, 7), (30, 50), (20, 20)]
    );
    let gain =
        frames(&quick).iter().sum::<u64>() as f64 / frames(&server).iter().sum::<u64>() as f64;
    assert!((0.993..0.996).contains(&gain), "{gain}");
    assert_ne!(quick[0].1[0].now, server[0].1[0].now);
}

#[test]
fn a_held_key_may_be_lost_until_a_rejoiner_is_back() {
    let steps = "{resume: {node: 0, first: 16, ticks: 5}}, {idle: {node: 0, first: 23, ticks: 1}}, {hold: {node: 0, first: 15, ticks: 26}}";
    let report = replay(
        deviant("stack-stale-input-numbers").unwrap(),
        "stack",
        steps,
    )
    .unwrap();
    assert!(report.passed(), "{report}");
}

#[test]
fn a_report_counts_the_frames_that_were_skipped() {
    let report = replay(
        deviant("stack-plays-on").unwrap(),
        "stack",
        "{drop: {from: 1, first: 0, ticks: 150}}",
    )
    .unwrap();
    assert!(
        report.passed() && report.to_string().contains("skipped by loading"),
        "{report}"
    );
}

#[test]
fn settings_shrink_to_the_one_that_matters() {
    let check = Check::new(deviant("stack-local-setting").unwrap())
        .role("stack")
        .engine(Engine::Play)
        .cases(12);
    let failure = &crate::common::failures(&check.run().unwrap())[0];
    assert_eq!(failure["steps"], 1, "{failure}");
    assert!(
        failure["story"]
            .as_str()
            .unwrap()
            .contains("`particles` to false")
    );
}

#[test]
fn declarations_that_contradict_each_other_are_both_named() {
    let refusal = |subject: Subject, role: &str| {
        Check::new(subject)
            .role(role)
            .run()
            .unwrap_err()
            .to_string()
    };
    let stack = |declare: fn(&mut StackProfile)| {
        refusal(with_stack(Subject::reference(), declare), "stack")
    };
    let refusals = [
        (
            stack(|profile| profile.rejoins = Default::default()),
            ["stack.rejoin_ms", "stack.rejoins"],
        ),
        (
            stack(|profile| profile.rejoin_ms = Some(30)),
            ["stack.rejoin_ms", "stack.rejoins"],
        ),
        (
            stack(|profile| profile.max_lag_ms = Some(64)),
            ["stack.max_lag_ms", "stack.tick_ms"],
        ),
        (
            stack(|profile| profile.timeout_ms = Some(300)),
            ["stack.timeout_ms", "stack.frame_ms"],
        ),
        (
            stack(|profile| profile.frame_ms = Some([50, 7])),
            ["stack.frame_ms", "shortest"],
        ),
        (
            refusal(
                with_replica(Subject::reference(), |profile| {
                    profile.rejoins = Default::default()
                }),
                "replica",
            ),
            ["replica.rejoin_ms", "replica.rejoins"],
        ),
        (
            refusal(
                Subject::reference().setting("a", Setting::new([0; 0])),
                "stack",
            ),
            ["stack.settings.a.values", "1 to 256"],
        ),
        (
            refusal(
                Subject::reference().setting("a", Setting::new([[1]])),
                "replica",
            ),
            ["replica.settings.a.values", "numbers"],
        ),
    ];
    for (refusal, words) in refusals {
        assert!(words.iter().all(|word| refusal.contains(word)), "{refusal}");
    }
}

#[test]
fn a_step_that_does_not_suit_the_netcode_is_skipped_and_one_that_suits_none_is_refused() {
    for (steps, reason) in [
        (
            "{set: {name: window, value: 7}}",
            "a setting `window` with the value 7",
        ),
        (
            "{set: {name: window, value: 6, node: 0}}",
            "whose `scope` is `node`",
        ),
        (
            "{frames: {node: 0, shortest_ms: 1, longest_ms: 9}}",
            "covers 1 to 9",
        ),
        ("{set: {name: window, value: [6]}}", "expected a string"),
        ("{drift: {node: 0, ppm: 5001}}", "from -5000 to 5000"),
        ("{resume: {node: 2, first: 0, ticks: 1}}", "no player"),
        (
            "{spoil: {node: 0, tick: 0}}, {leave: {node: 1, tick: 5}}",
            "nobody leaves",
        ),
    ] {
        let text = match replay(deviant("stack-sessions").unwrap(), "stack", steps) {
            Ok(report) => report.to_string(),
            Err(error) => error.to_string(),
        };
        assert!(text.contains(reason), "{text}");
    }
}
