//! A replica's world: what its nodes are given, what its reports say, and which worlds get no verdict.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tickspec::internals::deviant;
use tickspec::{
    Actions, Check, Engine, Error, Field, Packet, Replica, ReplicaProfile, ReplicaReply,
    ReplicaStep, Report, Subject, WorldProfile,
};

use crate::common::{PYTHON, Scratch, failures};

type World = BTreeMap<String, Value>;
/// Gets the number of the node, of which 2 is the server.
type Tamper = Arc<dyn Fn(usize, &ReplicaStep, &mut ReplicaReply) + Send + Sync>;
const SERVER: usize = 2;

/// Its server sends each entity that it sets in a reliable packet.
struct Node {
    node: usize,
    world: World,
    has_greeted: bool,
    tamper: Tamper,
}

impl Replica for Node {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        if self.node == SERVER {
            let mut messages = Vec::new();
            if !std::mem::replace(&mut self.has_greeted, true) {
                messages.push(World::new());
            }
            for change in &step.changes {
                messages.push([(format!("e{}", change.pick), json!({"hp": step.now}))].into());
            }
            for message in messages {
                let packet = serde_json::to_vec(&message).unwrap();
                reply
                    .send
                    .extend([0, 1].map(|to| Packet::new(to, packet.clone()).reliable(true)));
                self.world.extend(message);
            }
        }
        for incoming in &step.receive {
            self.world
                .extend(serde_json::from_slice::<World>(&incoming.packet).unwrap());
        }
        if !reply.send.is_empty() || !step.receive.is_empty() {
            reply.world = Some(self.world.clone());
        }
        (self.tamper)(self.node, step, &mut reply);
        reply
    }
}

fn subject(
    declare: impl FnOnce(&mut ReplicaProfile, &mut WorldProfile),
    tamper: impl Fn(usize, &ReplicaStep, &mut ReplicaReply) + Send + Sync + 'static,
) -> Subject {
    let mut profile = ReplicaProfile::default();
    profile.avatars = false;
    profile.tick_ms = 50;
    let mut world = WorldProfile::default();
    world.changes = vec!["set".into()];
    declare(&mut profile, &mut world);
    let tamper: Tamper = Arc::new(tamper);
    let make = move |config: &tickspec::NodeConfig| Node {
        node: config.node,
        world: World::new(),
        has_greeted: false,
        tamper: tamper.clone(),
    };
    Subject::replica(profile, make).world(world)
}

fn plain(
    tamper: impl Fn(usize, &ReplicaStep, &mut ReplicaReply) + Send + Sync + 'static,
) -> Subject {
    subject(|_, _| {}, tamper)
}

fn replay_with(subject: Subject, config: &str, steps: &str) -> Result<Report, Error> {
    let scratch = Scratch::new();
    scratch.write("case.yaml", format!("version: 1\nrole: replica\ncases: [{{name: one, config: {{{config}}}, steps: [{steps}]}}]"));
    Check::new(subject)
        .strict()
        .replay(scratch.path("case.yaml"))
}

fn replay(subject: Subject, steps: &str) -> Result<Report, Error> {
    replay_with(subject, "clean_start: true", steps)
}

fn refusal(result: Result<Report, Error>) -> String {
    match result {
        Err(Error::Adapter(text)) => text,
        other => panic!("{:?}", other.map(|report| report.to_string())),
    }
}

fn one_line(report: &Report) -> String {
    Vec::from_iter(report.to_string().split_whitespace()).join(" ")
}

/// Has player 1 show this in place of every entity.
fn misshows(entity: Value) -> impl Fn(usize, &ReplicaStep, &mut ReplicaReply) + Send + Sync {
    move |node, _, reply| {
        for shown in reply
            .world
            .iter_mut()
            .flat_map(|world| world.values_mut())
            .filter(|_| node == 1)
        {
            *shown = entity.clone();
        }
    }
}

const ONE_CHANGE: &str = "change: {what: set, pick: 7, tick: 3}";

#[test]
fn changes_come_in_order_never_in_a_first_step_and_at_most_300_at_once() {
    let given = Arc::new(Mutex::new(Vec::new()));
    let shared = given.clone();
    let watch = move |node, step: &ReplicaStep, _: &mut ReplicaReply| {
        assert_eq!(step.direction, None);
        let picks = Vec::from_iter(step.changes.iter().map(|change| change.pick));
        shared
            .lock()
            .unwrap()
            .extend((node == SERVER || !picks.is_empty()).then_some((node, picks)));
    };
    // Player 0 has not joined at tick 0, and player 1 gets its command once its pause is over.
    let steps = "change: {pick: 5, tick: 0}, change: {pick: 10, tick: 1, count: 300, stride: 1}, change: {node: 0, pick: 1, tick: 0}, \
                 pause: {node: 1, first: 4, ticks: 3}, change: {node: 1, what: ask, pick: 2, tick: 5}, play: {ticks: 9}";
    let report = replay_with(
        subject(|_, world| world.commands = vec!["ask".into()], watch),
        "seed: 1",
        steps,
    )
    .unwrap();
    assert!(report.passed(), "{report}");
    let given = given.lock().unwrap();
    let first = given
        .iter()
        .position(|(_, picks)| !picks.is_empty())
        .unwrap();
    assert_eq!(given[first - 1], (SERVER, vec![]));
    assert_eq!(
        given[first].1,
        Vec::from_iter([5].into_iter().chain(10..309))
    );
    let rest = Vec::from_iter(
        given[first + 1..]
            .iter()
            .filter(|(_, picks)| !picks.is_empty()),
    );
    assert_eq!(rest, [&(SERVER, vec![309]), &(1, vec![2])]);
}

#[test]
fn a_failure_names_the_entity_the_field_both_values_and_the_changes() {
    let report = replay(plain(misshows(json!({"hp": 0.5}))), ONE_CHANGE).unwrap();
    assert!(
        report.broken_rules().contains(&"replica.world.real"),
        "{report}"
    );
    let report = replay(
        plain(misshows(json!({"hp": [1]}))),
        "change: {what: set, pick: 7123, tick: 3}",
    )
    .unwrap();
    assert_eq!(report.broken_rules(), ["replica.world.agree"]);
    let text = one_line(&report);
    assert!(
        text.contains("player 1 shows `e7123.hp` as [1], but on the server it is "),
        "{report}"
    );
    assert!(
        text.contains("on the server, `e7123` appeared with `set` 7123 at tick 3"),
        "{report}"
    );
}

#[test]
fn only_a_declared_field_may_be_out_or_guessed_at() {
    let rounds = |node, _: &ReplicaStep, reply: &mut ReplicaReply| {
        for entity in reply
            .world
            .iter_mut()
            .flat_map(|world| world.values_mut())
            .filter(|_| node == 1)
        {
            entity["hp"] = (entity["hp"].as_f64().unwrap() + 360.25).into();
        }
    };
    let passes = |tolerance, period| {
        let mut field = Field::default();
        field.tolerance = Some(tolerance);
        field.period = period;
        replay(
            subject(
                |_, world| _ = world.fields.insert("hp".into(), field),
                rounds,
            ),
            ONE_CHANGE,
        )
        .unwrap()
        .passed()
    };
    assert_eq!(
        [
            passes(0.25, Some(360.0)),
            passes(0.2, Some(360.0)),
            passes(0.25, None)
        ],
        [true, false, false]
    );
}

#[test]
fn a_world_that_never_rests_is_too_large_or_is_too_deep_gets_no_verdict_and_is_told_why() {
    let has = |world: fn(u64) -> World| {
        let tamper = move |node, step: &ReplicaStep, reply: &mut ReplicaReply| {
            if node == SERVER {
                reply.world = Some(world(step.now));
            }
        };
        refusal(replay(plain(tamper), ONE_CHANGE))
    };
    let restless = has(|now| [("clock".to_owned(), json!({"name": "a", "age": now}))].into());
    assert!(
        restless.contains("does not come to rest") && restless.contains("`clock` changed `age`"),
        "{restless}"
    );
    let large = has(|_| (0..4097).map(|id| (id.to_string(), json!({}))).collect());
    assert!(
        large.contains("4097 entities, and the most is 4,096"),
        "{large}"
    );
    let deep = has(|_| {
        [(
            "a".to_owned(),
            json!({"tree": (0..33).fold(json!(0), |inner, _| json!([inner]))}),
        )]
        .into()
    });
    assert!(deep.contains("`a.tree` nests over 32 levels"), "{deep}");
    let flat = has(|_| [("a".to_owned(), json!(3))].into());
    assert!(
        flat.contains("`world.a` must be an object of fields"),
        "{flat}"
    );
}

#[test]
fn a_world_that_never_changes_or_does_not_cross_the_network_is_no_pass() {
    let check = |subject| {
        one_line(
            &Check::new(subject)
                .engine(Engine::World)
                .cases(6)
                .jobs(1)
                .run()
                .unwrap(),
        )
    };
    assert!(check(plain(|_, _, _| {})).contains(" PASS"));
    let idle = check(plain(|_, _, reply| reply.world = Some(World::new())));
    assert!(
        idle.contains("INCONCLUSIVE") && idle.contains("`world` never changed"),
        "{idle}"
    );

    let shared = Mutex::new(World::new());
    let telepathy = move |node, _: &ReplicaStep, reply: &mut ReplicaReply| {
        let mut shared = shared.lock().unwrap();
        match reply.world.clone() {
            Some(world) if node == SERVER => *shared = world,
            _ => reply.world = Some(shared.clone()),
        }
    };
    let steps = "change: {pick: 0, tick: 0, ticks: 5, stride: 1}";
    let report = replay_with(
        plain(telepathy),
        "clean_start: true, latency_ms: 150",
        steps,
    )
    .unwrap();
    assert!(
        !report.passed() && one_line(&report).contains("before any packet can have brought them"),
        "{report}"
    );
}

#[test]
fn a_step_may_have_more_packets_in_a_larger_world() {
    let passes = |entities: u32| {
        let bursts = |node, step: &ReplicaStep, reply: &mut ReplicaReply| {
            if node == SERVER && step.changes.iter().any(|change| change.pick == 9999) {
                reply
                    .send
                    .extend(vec![Packet::new(0, "{}").reliable(true); 6000]);
            }
        };
        let steps = format!(
            "change: {{pick: 0, tick: 0, count: {entities}, stride: 1}}, change: {{pick: 9999, tick: 1}}"
        );
        replay(plain(bursts), &steps).unwrap().passed()
    };
    assert_eq!([passes(1), passes(300)], [false, true]);
}

#[test]
fn a_declaration_that_contradicts_another_is_refused_with_both_names() {
    let refused = |declare: fn(&mut ReplicaProfile, &mut WorldProfile)| {
        refusal(replay(subject(declare, |_, _, _| {}), ONE_CHANGE))
    };
    assert!(
        refused(|profile, _| profile.smooth = true)
            .contains("`replica.smooth` is about avatars, and `replica.avatars` is false")
    );
    assert!(
        refused(|_, world| world.delivery = Some(Actions::ExactlyOnce))
            .contains("`replica.world.delivery` needs `replica.world.commands`")
    );
    assert!(refused(|_, world| world.changes.push("set".into())).contains("has a name twice"));
}

#[test]
fn a_failure_shrinks_to_a_few_changes_with_small_picks() {
    let check = Check::new(deviant("world-dirty-pool").unwrap())
        .engine(Engine::World)
        .cases(12);
    let report = tickspec::internals::failing_fast(check).run().unwrap();
    let story = failures(&report)[0]["story"].to_string();
    let picks = Vec::from_iter(
        regex::Regex::new(r"does `\w+` (\d+) at tick ")
            .unwrap()
            .captures_iter(&story)
            .map(|found| found[1].parse::<u32>().unwrap()),
    );
    assert!(
        (3..=5).contains(&picks.len()) && picks.iter().all(|&pick| pick < 12),
        "{story}"
    );
}

#[test]
#[ignore = "needs Python 3"]
fn the_report_has_the_two_worlds_side_by_side_and_ids_and_values_stay_text() {
    let scratch = Scratch::new();
    scratch.write(
        "adapter.py",
        r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    reply = {}
    if request["op"] == "hello":
        reply = {"protocol": 1, "roles": ["replica"], "replica": {"avatars": False, "world": {"changes": ["<i>"]}}}
    elif request["op"] == "reset":
        node = request["config"]["node"]
    else:
        reply = {"world": {"<script>\x1b[2J": {"<b>": "</code><img>" + str(node), "same": 1}}, "hidden": {"1": [5]}, "events": None}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"#,
    );
    let ran = scratch
        .run(&format!(
            "check --case replica/world/each-change --report report.html -- {PYTHON} adapter.py"
        ))
        .exits(1);
    assert!(
        !ran.out.contains('\x1b') && !ran.out.contains("unknown field"),
        "{}",
        ran.out
    );
    let html = scratch.read("report.html");
    assert!(
        ["<script>", "<img>", "<i>`", "\x1b"]
            .iter()
            .all(|markup| !html.contains(markup))
    );
    assert!(
        html.contains("<th>The server has</th><th>Player 0 shows</th>"),
        "{html}"
    );
    assert_eq!(html.matches(r#"<tr class="differs">"#).count(), 1);
    assert!(html.contains("&lt;/code&gt;&lt;img&gt;2") && html.contains("<code>same</code>"));
}

#[test]
fn the_longest_wait_is_found_again_in_the_case_that_is_named() {
    let run = |cases: &str| {
        let words = format!(
            "check --role replica {cases} --format json -- SELF adapter --variant world-log"
        );
        Scratch::new().run(&words).exits(0).json()["roles"][0]["play"].clone()
    };
    let all = run("--engine vectors");
    let one = run(&format!(
        "--case {}",
        all["longest_rest_case"].as_str().unwrap()
    ));
    assert!(all["longest_rest_ms"].as_u64() > Some(0));
    assert_eq!(one["longest_rest_ms"], all["longest_rest_ms"]);
}

#[test]
fn doctor_tries_only_what_a_replica_with_no_avatars_can_do() {
    let ran = Scratch::new().run("doctor -- SELF adapter --variant world-log");
    ran.gives(
        0,
        &[
            "a player restarts in a world",
            "the server makes each change",
            "a player gives each command",
        ],
    );
}

#[test]
fn an_avatar_that_comes_back_into_view_must_be_drawn_smoothly() {
    let scratch = Scratch::new();
    scratch.write(
        "regained.yaml",
        "version: 1
role: replica
cases:
  - name: regained
    config: {players: 2, clean_start: true}
    steps:
      - change: {what: cloak, pick: 0, tick: 0}
      - change: {what: uncloak, pick: 0, tick: 3}
      - rest: {tick: 3}
      - move: {node: 0, direction: -1, first: 3, ticks: 100}
",
    );
    let replay = |flags| scratch.run(&format!("replay regained.yaml -- SELF adapter {flags}"));
    replay("--fault replica-regained-jerky").gives(1, &["FAIL replica.remote.smooth"]);
    replay("--variant replica-cloaks").exits(0);
}

#[test]
fn a_player_may_show_a_level_that_it_has_loaded_by_itself() {
    let with_wall = |servers_height: u32| {
        let subject = plain(move |node, _, reply| {
            let height = if node == SERVER { servers_height } else { 3 };
            reply.world = Some([("wall".into(), json!({"height": height}))].into());
        });
        replay(subject, "").unwrap()
    };
    let same = with_wall(3);
    assert!(same.broken_rules().is_empty(), "{same}");
    let other = with_wall(4);
    assert!(
        other.broken_rules().contains(&"replica.world.real"),
        "{other}"
    );
}

#[test]
fn a_report_on_a_world_alone_lists_no_rule_on_avatars() {
    let text = one_line(&replay(plain(|_, _, _| {}), ONE_CHANGE).unwrap());
    assert!(text.contains("replica.command.once"), "{text}");
    assert!(!text.contains("replica.own.prompt"), "{text}");
}
