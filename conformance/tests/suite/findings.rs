//! Every distinct failure is reported, whole, with a reproduction that runs as printed.

use crate::common::{Scratch, failures, json, run};
use serde_json::Value;
use tickspec::reference::frame_buffer::FrameBuffer as Reference;
use tickspec::reference::room;
use tickspec::{Check, FrameBuffer, Outgoing, Report, Room, Subject};

fn check_fault(name: &str, role: &str) -> Report {
    Check::new(tickspec::internals::deviant(name).unwrap())
        .role(role)
        .cases(40)
        .run()
        .unwrap()
}

/// Begins again at a second `start`, and ignores a kick.
struct TwoBugs {
    room: room::Room,
    config: room::Config,
    has_started: bool,
}

impl Room for TwoBugs {
    fn start(&mut self) {
        if std::mem::replace(&mut self.has_started, true) {
            self.room = room::Room::new(self.config).unwrap();
        }
        Room::start(&mut self.room);
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        Room::receive(&mut self.room, seat, datagram)
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        Room::tick(&mut self.room)
    }
}

#[test]
fn one_bug_does_not_hide_another_and_every_failing_case_is_listed() {
    let subject = Subject::room(|&config| TwoBugs {
        room: room::Room::new(config.into()).unwrap(),
        config: config.into(),
        has_started: false,
    });
    let report = Check::new(subject.features(["repair_budget", "kick"]))
        .cases(30)
        .run()
        .unwrap();
    for rule in ["room.start.once", "room.kick.zero"] {
        assert!(report.broken_rules().contains(&rule), "{report}");
    }
    let listed: usize = failures(&report)
        .iter()
        .map(|failure| failure["case_ids"].as_array().unwrap().len())
        .sum();
    assert_eq!(json(&report)["failed"], listed);
}

/// Panics at two places, and has room for `capacity` frames.
struct Brittle {
    frames: Reference,
    capacity: usize,
    panics: bool,
}

impl FrameBuffer for Brittle {
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool {
        assert!(!self.panics || frame < 1000, "far ahead");
        self.frames.buffered() < self.capacity && self.frames.add(frame, inputs, gaps)
    }

    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)> {
        assert!(!self.panics || self.frames.buffered() > 0, "empty");
        self.frames.consume(gaps)
    }

    fn next_frame(&self) -> u32 {
        self.frames.next_frame()
    }

    fn buffered(&self) -> usize {
        self.frames.buffered()
    }
}

fn brittle(capacity: usize, panics: bool) -> Check {
    Check::new(Subject::frame_buffer(move || Brittle {
        frames: Reference::default(),
        capacity,
        panics,
    }))
}

#[test]
fn two_failures_of_one_rule_each_get_a_reproduction() {
    let report = brittle(usize::MAX, true).cases(20).run().unwrap();
    let text = report.to_string();
    assert!(
        failures(&report).len() == 2 && text.contains("far ahead") && text.contains("empty"),
        "{text}"
    );
}

#[test]
fn a_long_reproduction_in_process_is_shown_whole_or_saved() {
    let short = brittle(40, false).cases(20).run().unwrap();
    assert!(
        short.to_string().contains(" 1. add") && !short.to_string().contains("steps before"),
        "{short}"
    );
    let long = brittle(150, false).cases(20).run().unwrap();
    let file = failures(&long)[0]["repro"].as_str().unwrap().to_owned();
    assert!(
        long.to_string().contains(&file) && !brittle(150, false).replay(&file).unwrap().passed()
    );
}

#[test]
fn a_failure_names_the_rule_whose_situation_arose() {
    for (fault, role, rule) in [
        (
            "predictor-takes-future-ack",
            "predictor",
            "predictor.snapshot.future",
        ),
        (
            "predictor-echoes-health",
            "predictor",
            "predictor.snapshot.invalid",
        ),
        (
            "authority-no-income-in-a-kill",
            "authority",
            "authority.tick.income",
        ),
    ] {
        let report = Check::new(tickspec::internals::deviant(fault).unwrap())
            .role(role)
            .run()
            .unwrap();
        assert!(report.broken_rules().contains(&rule), "{report}");
    }
}

#[test]
fn a_stall_comes_back_as_a_few_explicit_drops() {
    let scratch = Scratch::new();
    let ran = scratch.run(
        "check --case stack/play/4 --loss 30% --shrink-time 10m --format json -- SELF \
     adapter --fault stack-no-retry",
    );
    let saved = scratch.read(
        ran.exits(1).json()["failures"][0]["repro"]
            .as_str()
            .unwrap(),
    );
    assert!(
        (1..=6).contains(&saved.matches("drop:").count()) && !saved.contains("weather"),
        "{saved}"
    );
}

#[test]
fn steps_fold_only_when_their_replies_are_alike() {
    let text = check_fault("room-short-tail", "room").to_string();
    assert!(
        text.contains("{first_frame: 0, frames") && text.contains("{first_frame: 1, frames"),
        "{text}"
    );
    let text = check_fault("authority-endless-credit", "authority").to_string();
    assert!(
        text.contains("{tick: 1, ") && text.contains("with other replies"),
        "{text}"
    );
}

const SHORT_TAIL: &str = "check --case room/tail --format json";

#[test]
fn a_saved_failure_is_never_overwritten() {
    let scratch = Scratch::new();
    let save = || {
        let ran = scratch
            .run(&format!(
                "{SHORT_TAIL} -- SELF adapter --fault room-short-tail"
            ))
            .exits(1);
        ran.json()["failures"][0]["repro"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let file = save();
    let annotated = format!("# my note\n{}", scratch.read(&file));
    scratch.write(&file, &annotated);
    assert_eq!((save(), scratch.read(&file)), (file, annotated));
    assert_eq!(
        std::fs::read_dir(scratch.path("tickspec-failures"))
            .unwrap()
            .count(),
        1
    );
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_written_whole_does_not_appear() {
    let scratch = Scratch::new();
    let script = format!(
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" {SHORT_TAIL} -- \"$0\" adapter --fault \
         room-short-tail"
    );
    let ran = crate::common::Ran::of(scratch.command("sh").args([
        "-c",
        &script,
        crate::common::TICKSPEC,
    ]))
    .exits(1);
    assert_eq!(ran.json()["failures"][0]["repro"], Value::Null);
    assert_eq!(
        std::fs::read_dir(scratch.path("tickspec-failures"))
            .unwrap()
            .count(),
        0
    );
}

#[cfg(unix)]
#[test]
fn the_replay_command_runs_as_printed() {
    let scratch = Scratch::new();
    let script = "true\n\texec \"$0\" adapter --fault 'room-short-tail'\n";
    let ran = scratch.run_with(
        &format!("{SHORT_TAIL} --start-timeout 77 -- sh -c"),
        &[script, crate::common::TICKSPEC],
    );
    let replay = ran.exits(1).json()["failures"][0]["replay"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(replay.contains("--start-timeout 77"), "{replay}");
    crate::common::Ran::of(scratch.command("sh").args(["-c", &replay]))
        .gives(1, &["FAIL room.tail.length"]);
}

#[test]
fn one_run_writes_each_report_to_its_file_and_lists_the_failing_cases() {
    let scratch = Scratch::new();
    scratch
        .run(
            "check --case room/tail --failing-cases --report a.xml --report a.html --report \
         a.json -- SELF adapter --fault room-short-tail",
        )
        .gives(1, &["room/tail/past-16-bits"]);
    roxmltree::Document::parse(&scratch.read("a.xml")).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&scratch.read("a.json")).unwrap()["failed"],
        4
    );
    let html = scratch.read("a.html");
    assert!(
        html.contains("href=\"#failure-0\"") && !html.contains("predictor."),
        "{html}"
    );
}

#[test]
#[ignore = "slow: 100,000 steps of stalled matches, over stdio"]
fn a_stack_that_stalls_in_most_matches_is_not_played_to_the_last() {
    let check = "check --role stack --shrink-time 0.1";
    let adapter = "-- SELF adapter --fault stack-no-retry";
    let skipped = "many matches had failed already";
    run(&format!("{check} {adapter}")).gives(1, &["stack.recovery.progress", skipped]);
    let whole = run(&format!("{check} --cases 60 {adapter}")).exits(1);
    assert!(!whole.out.contains(skipped), "{}", whole.out);
}

#[test]
fn a_stack_that_seldom_regains_its_pace_is_not_played_to_the_last() {
    let check = "check --role stack --engine play --shrink-time 0.1 -- SELF adapter --fault stack-slow-motion";
    run(check).gives(
        1,
        &["stack.recovery.pace", "many matches had failed already"],
    );
}

#[test]
fn a_failure_lists_the_other_rules_that_its_case_broke() {
    let scratch = Scratch::new();
    let flags = "check --case stack/play --fail-fast --shrink-time 0.1 --report all.json -- SELF adapter --fault stack-join-queue-stuck";
    let ran = scratch.run(flags).exits(1);
    ran.says("it also breaks stack.recovery.progress");
    let also = |report: &serde_json::Value| report["failures"][0]["also"].clone();
    let report = serde_json::from_str(&scratch.read("all.json")).unwrap();
    assert_eq!(
        also(&report),
        serde_json::json!(["stack.recovery.progress"])
    );
    assert_eq!(
        also(&scratch.run("merge all.json --format json").json()),
        also(&report)
    );
}
