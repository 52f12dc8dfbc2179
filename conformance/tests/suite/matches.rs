//! What each step of a stack's schedule does to its nodes.

use std::sync::{Arc, Mutex};

use crate::common::{Scratch, json};
use tickspec::{
    Check, Confirmed, Engine, Node, NodeConfig, NodeReply, NodeState, NodeStep, Packet, Report,
    StackProfile, Subject,
};

type Diary = Arc<Mutex<Vec<(NodeConfig, NodeStep)>>>;

/// A correct stack with ticks of 10 ms. Its server puts each player's latest input in every frame,
/// and sends each node all that it lacks. Every node writes down what it is given.
struct Diarist {
    config: NodeConfig,
    diary: Diary,
    latest: Vec<u32>,
    frames: Vec<u32>,
}

impl Diarist {
    fn packet(to: usize, words: &[u32]) -> Packet {
        let packet: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Packet::new(to, packet)
    }
}

impl Node for Diarist {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        self.diary
            .lock()
            .unwrap()
            .push((self.config.clone(), step.clone()));
        let (players, mut reply) = (self.config.players, NodeReply::default());
        let is_server = self.config.node == players;
        if is_server {
            self.frames.extend(&self.latest);
        }
        for incoming in &step.receive {
            let words = incoming.packet.as_chunks().0.iter().copied();
            let words: Vec<u32> = words.map(u32::from_le_bytes).collect();
            if is_server {
                if let Some(latest) = self.latest.get_mut(incoming.from) {
                    *latest = words[1];
                }
                let answer = [&words[..1], &self.frames[words[0] as usize..]].concat();
                reply.send.push(Self::packet(incoming.from, &answer));
                continue;
            }
            let news = words[1..].get(self.frames.len() - words[0] as usize..);
            for frame in news.unwrap_or_default().chunks(players) {
                let inputs = frame.iter().map(|&word| vec![word.into()]).collect();
                reply
                    .confirmed
                    .push(Confirmed::new((self.frames.len() / players) as i64, inputs));
                self.frames.extend(frame);
            }
        }
        if !is_server {
            let report = [self.frames.len() as u32, step.input.unwrap_or(0)];
            reply.send.push(Self::packet(players, &report));
            (reply.state, reply.took) = (NodeState::Playing, true);
            reply.seat = Some(self.config.node as i64);
        }
        reply
    }
}

fn diarists(declares_all: bool) -> (Subject, Diary) {
    let (diary, mut profile) = (Diary::default(), StackProfile::default());
    (profile.server, profile.tick_ms, profile.max_players) = (true, 10, 3);
    if declares_all {
        (profile.idles, profile.pauses, profile.leaves, profile.joins) = (true, true, true, true);
        (profile.timeout_ms, profile.spectators) = (Some(1000), 2);
    }
    let shared = diary.clone();
    let subject = Subject::stack(profile, move |config| Diarist {
        config: config.clone(),
        diary: shared.clone(),
        latest: vec![0; config.players],
        frames: Vec::new(),
    });
    (subject, diary)
}

fn replay(subject: Subject, config: &str, steps: &str) -> Result<Report, tickspec::Error> {
    let scratch = Scratch::new();
    let case = format!("{{name: one, config: {{{config}}}, steps: [{steps}]}}");
    scratch.write(
        "case.yaml",
        format!("version: 1\nrole: stack\ncases: [{case}]"),
    );
    Check::new(subject).replay(scratch.path("case.yaml"))
}

/// Each node's steps in a match that passes.
fn play(config: &str, steps: &str) -> [Vec<NodeStep>; 5] {
    let (subject, diary) = diarists(true);
    let report = replay(subject, config, steps).unwrap();
    assert!(report.passed(), "{report}");
    let mut nodes: [Vec<NodeStep>; 5] = Default::default();
    // A twin may have been played before it, with a seed of its own.
    let own = |(config, _): &(NodeConfig, NodeStep)| config.seed == 0;
    for (config, step) in diary.lock().unwrap().drain(..).filter(own) {
        nodes[config.node].push(step);
    }
    nodes
}

fn ticks(steps: &[NodeStep], count: usize) -> Vec<u64> {
    steps.iter().take(count).map(|step| step.now / 10).collect()
}

#[test]
fn a_stack_that_declares_nothing_is_sent_nothing_new_and_is_told_what_it_could_declare() {
    let (subject, diary) = diarists(false);
    let report = Check::new(subject)
        .engine(Engine::Play)
        .cases(14)
        // Twins share a seed, so two at once would mix their diaries.
        .jobs(1)
        .run()
        .unwrap();
    assert!(report.passed(), "{report}");
    let fields = r#""idles":true, "pauses":true, "leaves":true, "joins":true, "spectators":1"#;
    assert!(report.to_string().contains(fields), "{report}");
    let mut steps_of_nodes = std::collections::BTreeMap::<_, Vec<u64>>::new();
    for (config, step) in diary.lock().unwrap().iter() {
        let (sent, given) = (
            serde_json::to_value(config).unwrap(),
            serde_json::to_string(step).unwrap(),
        );
        assert_eq!(
            Vec::from_iter(sent.as_object().unwrap().keys()),
            ["node", "players", "seed"]
        );
        assert!(step.input != Some(0) && !given.contains("leave"), "{given}");
        steps_of_nodes
            .entry((config.seed, config.node))
            .or_default()
            .push(step.now);
    }
    for times in steps_of_nodes.values() {
        assert!(
            times
                .windows(2)
                .all(|pair| pair[1] == pair[0] + 10 || pair[1] == 0)
        );
    }
}

#[test]
fn a_held_token_comes_again_and_an_idle_player_gets_zero() {
    let [held, idle, ..] = play(
        "",
        "hold: {node: 0, first: 0, ticks: 6, takes: 3}, idle: {node: 1, first: 2, ticks: 3}",
    );
    let runs = held[..9]
        .chunk_by(|a, b| a.input == b.input)
        .map(<[_]>::len);
    assert_eq!(Vec::from_iter(runs), [3, 3, 1, 1, 1]);
    let zeros = idle.iter().filter(|step| step.input == Some(0));
    assert_eq!(Vec::from_iter(zeros.map(|step| step.now)), [20, 30, 40]);
}

#[test]
fn a_paused_node_gets_its_packets_together_and_a_slow_one_misses_steps_evenly() {
    let [slow, _, server, ..] = play(
        "",
        "pause: {node: 2, first: 3, ticks: 5}, slow: {node: 0, percent: 75, first: 10, ticks: 9}",
    );
    assert_eq!(ticks(&server, 5), [0, 1, 2, 8, 9]);
    assert_eq!(server[3].receive.len(), 2 * 6);
    assert_eq!(ticks(&slow[9..], 5), [9, 11, 15, 19, 20]);
}

#[test]
fn a_pause_yields_before_any_link_is_silent_for_half_the_timeout() {
    let [_, paused, ..] = play("", "pause: {node: 1, first: 5, ticks: 300}");
    let longest = paused
        .windows(2)
        .map(|pair| pair[1].now - pair[0].now)
        .max();
    assert!((450..=500).contains(&longest.unwrap()), "{longest:?}");
}

#[test]
fn a_leaver_is_told_in_its_last_step_and_the_match_outlasts_two_timeouts() {
    let config = "players: 3, clean_start: true";
    let [survivor, leaver, vanisher, server, _] = play(
        config,
        "leave: {node: 1, tick: 4}, vanish: {node: 2, tick: 4}",
    );
    let last = leaver.last().unwrap();
    assert_eq!(
        leaver.iter().position(|step| step.leave),
        Some(leaver.len() - 1)
    );
    assert_eq!(
        vanisher.last().map(|step| (step.now, step.leave)),
        Some((last.now - 10, false))
    );
    let after = &server[leaver.len()];
    assert_eq!(
        Vec::from_iter(after.receive.iter().map(|packet| packet.from)),
        [0, 1]
    );
    assert!(survivor.last().unwrap().now > last.now + 2000);
}

#[test]
fn a_late_player_is_listed_and_waits_and_a_spectator_has_no_input() {
    let (subject, diary) = diarists(true);
    let report = replay(
        subject,
        "players: 3, spectators: 1",
        "join: {node: 2, tick: 7}",
    )
    .unwrap();
    assert!(report.passed(), "{report}");
    let diary = diary.lock().unwrap();
    let first = |node| {
        diary
            .iter()
            .find(|(config, _)| config.node == node && config.seed == 0)
            .unwrap()
    };
    assert_eq!(
        (first(0).0.late.as_slice(), first(0).0.spectators),
        (&[2][..], 1)
    );
    assert_eq!((first(2).1.now, first(2).1.receive.len()), (70, 0));
    assert_eq!(first(4).1.input, None);
}

#[test]
fn each_link_has_its_own_latency_and_a_match_lingers_for_its_frames() {
    let [player, _, server, ..] = play("", "latency: {from: 1, ms: 50}, linger: {frames: 400}");
    let hears = |from| {
        server
            .iter()
            .find(|step| step.receive.iter().any(|packet| packet.from == from))
    };
    assert_eq!([0, 1].map(|from| hears(from).unwrap().now), [10, 50]);
    assert!((400..480).contains(&player.len()), "{}", player.len());
}

#[test]
fn a_node_that_outlives_its_server_in_silence_has_not_noticed() {
    let report = replay(
        diarists(true).0,
        "clean_start: true",
        "vanish: {node: 2, tick: 3}",
    )
    .unwrap();
    assert_eq!(report.broken_rules(), ["stack.leave.notice"]);
    let story = &json(&report)["failures"][0]["story"];
    assert_eq!(
        story,
        "2 players; after a clean start, the server vanishes at tick 3: player 0 stays in the match, \
         and confirms no more frames"
    );
}

#[test]
fn a_step_that_cannot_be_played_is_refused_with_its_reason() {
    for (config, steps, reason) in [
        ("", "leave: {node: 1, tick: 3}", "only after a clean start"),
        ("", "join: {node: 0, tick: 3}", "never late"),
        ("", "join: {node: 1, tick: 3}, end: {tick: 9}", "not both"),
        (
            "",
            "slow: {node: 1, percent: 76, first: 0, ticks: 9}",
            "from 1 to 75",
        ),
        (
            "",
            "pause: {node: 3, first: 0, ticks: 9}",
            "there is no node 3",
        ),
        (
            "",
            "pause: {node: 1, first: 4294967295, ticks: 9}",
            "at most 1,000,000 ticks",
        ),
        ("", "idle: {node: 2, first: 0, ticks: 9}", "no player"),
        (
            "",
            "hold: {node: 1, first: 0, ticks: 9, takes: 1}",
            "2 or more",
        ),
        (
            "",
            "trace: {on: {first: 0, ticks: 9}, times: '5 3'}",
            "never fall",
        ),
        ("spectators: 15", "", "at most 16"),
    ] {
        let error = replay(diarists(true).0, config, steps)
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains(reason) && error.contains("case.yaml:3"),
            "{error}"
        );
    }
    let error = replay(
        diarists(false).0,
        "",
        "pause: {node: 1, first: 0, ticks: 9}",
    )
    .err();
    assert!(error.unwrap().to_string().contains("declares `pauses`"));
}

#[test]
fn a_list_that_accepts_a_case_accepts_no_other() {
    let scratch = Scratch::new();
    scratch.write(
        "known.yaml",
        "version: 1\nknown_failures: [{case: stack/handshake/first-leg, reason: later}]",
    );
    let check = |cases: &str| {
        scratch.run(&format!(
            "check --case stack/handshake/first-leg {cases} --known-failures known.yaml --shrink-time 0.1 \
             -- SELF adapter --fault stack-handshake-once"
        ))
    };
    check("--case stack/keys/held").gives(0, &["1 known to fail"]);
    check("--case stack/sweep/0").gives(1, &["1 known to fail"]);
}

#[test]
fn the_diagram_shows_labels_and_who_comes_and_goes() {
    let scratch = Scratch::new();
    scratch
        .run("check --case stack/going/last-packets --format html -- SELF adapter --fault stack-unshared-last-inputs")
        .gives(1, &[">vanishes<"]);
    scratch
        .run("check --case stack/handshake/first-leg --format html -- SELF adapter --fault stack-handshake-once")
        .gives(1, &["bytes: join<"]);
}

/// From frame 60, the seat of player 1 is gone, and player 2 has it.
struct Closer {
    inner: Diarist,
    tells_new_seat: bool,
}

impl Node for Closer {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = self.inner.step(step);
        for confirmed in reply.confirmed.iter_mut().filter(|own| own.frame >= 60) {
            confirmed.inputs.remove(1);
        }
        let has_heard = self.inner.frames.len() > 3 * 65;
        if self.tells_new_seat && has_heard && reply.seat == Some(2) {
            reply.seat = Some(1);
        }
        reply
    }
}

#[test]
fn a_survivor_may_move_to_a_leavers_seat_if_it_says_so() {
    let broken_rules = |tells_new_seat, steps| {
        let mut profile = StackProfile::default();
        (profile.server, profile.tick_ms, profile.max_players) = (true, 10, 3);
        (profile.leaves, profile.timeout_ms) = (true, Some(1000));
        let subject = Subject::stack(profile, move |config| Closer {
            inner: Diarist {
                config: config.clone(),
                diary: Diary::default(),
                latest: vec![0; config.players],
                frames: Vec::new(),
            },
            tells_new_seat,
        });
        let report = replay(subject, "players: 3, clean_start: true", steps);
        report.unwrap().broken_rules()
    };
    let leave = "leave: {node: 1, tick: 20}";
    assert_eq!(broken_rules(true, leave), [""; 0]);
    assert_eq!(broken_rules(false, leave), ["stack.leave.survive"]);
    let stay = "play: {ticks: 100}";
    assert_eq!(broken_rules(true, stay), ["stack.input.offered"]);
}

#[test]
#[ignore = "needs Python 3"]
fn netcode_with_a_global_is_judged_in_processes_of_its_own_whatever_it_declares() {
    let check = |setup: &str, step: &str| {
        let scratch = Scratch::new();
        scratch.run("new python --role stack .").exits(0);
        scratch.insert_line("stack.py", setup, "self.number, self.players =");
        scratch.insert_line("stack.py", step, "node, now =");
        scratch.run_with(
            "check --case stack/handshake --jobs 1 --",
            &[crate::common::PYTHON, "adapter.py"],
        )
    };
    assert!(!check("pass", "pass").exits(0).out.contains("many_nodes"));
    let note = "went differently with its nodes in one process";
    check("Steps.newest = self", "self = Steps.newest").gives(0, &[note]);
    // This one shows only in a later match.
    let counts = "Steps.newest = self; Steps.seen = getattr(Steps, 'seen', 0) + 1";
    check(counts, "assert Steps.newest is self or Steps.seen < 10").gives(0, &[note]);
}
