//! Wire files: a user's own packets, in every command that takes them.

use std::path::PathBuf;

use crate::common::{Scratch, adapters, items, json};
use crate::own_room::{self, Duel, PROTO, WIRE};
use tickspec::reference::room;
use tickspec::{Check, Outgoing, Room, Subject};

fn battle_file() -> PathBuf {
    adapters().join("battle/battle.yaml")
}

/// A folder with `battle.yaml`, and `opaque.yaml`.
pub fn battle() -> Scratch {
    let (scratch, text) = (
        Scratch::new(),
        std::fs::read_to_string(battle_file()).unwrap(),
    );
    std::fs::copy(
        battle_file().with_extension("proto"),
        scratch.path("battle.proto"),
    )
    .unwrap();
    scratch.write(
        "opaque.yaml",
        text.replace("{mask: u16be, word: u32be}", "opaque"),
    );
    scratch.write("battle.yaml", text);
    scratch
}

/// The vectors, and a few short cases of each engine.
fn briefly(subject: Subject) -> Check {
    let patterns = [
        "*/models/2?",
        "*/fuzz/?",
        "*/pairs/1?",
        "room/tail",
        "room/repair",
        "room/input",
        "room/end",
    ];
    patterns.into_iter().fold(Check::new(subject), Check::case)
}

fn duel(file: &str, change: fn(&mut Duel)) -> Subject {
    let room = Subject::room(move |config| {
        let mut room = Duel::new(config);
        change(&mut room);
        room
    });
    room.features(["end"])
        .wire(own_room::files().path(file))
        .unwrap()
}

#[test]
fn a_room_with_its_own_packets_passes_and_opaque_frames_leave_the_inputs_unchecked() {
    for (file, status) in [("duel.yaml", "passed"), ("opaque.yaml", "unchecked")] {
        let report = briefly(duel(file, |_| {})).run().unwrap();
        assert!(report.passed(), "{report}");
        let report = json(&report);
        let of = |rule: &str| {
            &items(&report["rules"])
                .find(|own| own["rule"] == rule)
                .unwrap()["status"]
        };
        assert_eq!(of("room.input.latest"), status);
        assert_eq!(of("room.input.frame_index"), "unchecked");
        for rule in [
            "tail.length",
            "repair.answer",
            "send.size",
            "history.immutable",
            "end.announce",
        ] {
            assert_eq!(of(&format!("room.{rule}")), "passed", "{file}: {rule}");
        }
    }
}

#[test]
#[ignore = "slow: two default checks"]
fn a_room_with_its_own_packets_passes_a_default_check() {
    for file in ["duel.yaml", "opaque.yaml"] {
        tickspec::assert_conforms(duel(file, |_| {}));
    }
}

#[test]
fn a_failure_is_told_in_the_users_names() {
    let deaf = Check::new(duel("duel.yaml", |room| room.answers = false));
    let report = deaf.case("room/models/2?").run().unwrap();
    assert_eq!(report.broken_rules(), ["room.repair.answer"]);
    let text = report.to_string();
    assert!(
        text.contains("again: {") && text.contains("ticks: {ticks: ["),
        "{text}"
    );
    assert!(
        !text.contains("frame_request") && !text.contains("first_frame"),
        "{text}"
    );
    let check = "check --wire battle.yaml --case room/end -- SELF adapter --wire battle.yaml";
    battle()
        .run(&format!("{check} --fault room-end-names-last-frame"))
        .gives(1, &["is sent {game_over: {turn_count:"]);
}

#[test]
fn every_lockstep_role_of_the_reference_passes_in_another_format() {
    let scratch = battle();
    let narrow = scratch.read("battle.yaml").replace("u16be", "u8");
    scratch.write("narrow.yaml", narrow);
    let duel = own_room::files();
    for file in [
        scratch.path("narrow.yaml"),
        duel.path("duel.yaml"),
        duel.path("opaque.yaml"),
    ] {
        let check = Check::new(Subject::reference().wire(file).unwrap());
        let check = check.role("codec").role("room").role("lockstep_client");
        check
            .case("*/models/21")
            .case("*/fuzz/2")
            .case("*/fuzz/3")
            .case("*/pairs/14")
            .assert_passes();
    }
}

#[test]
#[ignore = "slow: a check of each fault and variant of the room, twice"]
fn each_room_fault_that_stays_visible_is_caught_and_no_variant_fails() {
    // The translator in front of these hides how a packet was encoded, and splits long ones anew.
    // No field of the schema holds 4,294,967,295.
    let hidden = "strict-parser to-overflows";
    let hidden_if_opaque = "ignores-zero-input signed-input first-input-wins eight-seats lobby-input drops-late-input \
        clears-input input-expires kick-keeps-input kicked-plays-on garbage-is-zero";
    let (scratch, mut problems) = (battle(), Vec::new());
    let lines = scratch.run("faults").out + &scratch.run("faults --variants").out;
    for line in lines.lines().filter(|line| line.starts_with("room-")) {
        let [name, _, rule] = line.split_whitespace().collect::<Vec<_>>()[..3] else {
            unreachable!()
        };
        let is_in = |list: &str| {
            list.split_whitespace()
                .any(|own| name == format!("room-{own}"))
        };
        for file in ["battle.yaml", "opaque.yaml"] {
            if is_in(hidden) || (file == "opaque.yaml" && is_in(hidden_if_opaque)) {
                continue;
            }
            let (cases, flag, code) = match rule {
                "-" => (
                    "--case */*/2? --case room/repair --case room/end",
                    "--variant",
                    0,
                ),
                _ => ("--fail-fast --shrink-time 0.01", "--fault", 1),
            };
            let check = format!(
                "check --role room --wire {file} {cases} -- SELF adapter --wire {file} {flag} {name}"
            );
            if scratch.run(&check).code != code {
                problems.push(format!("{name}, {file}"));
            }
        }
    }
    assert_eq!(problems, [""; 0]);
}

#[test]
fn a_saved_datagram_replays_only_in_its_own_format() {
    let scratch = battle();
    let adapter = "-- SELF adapter --wire battle.yaml --fault room-decode-panic";
    let ran = scratch.run(&format!(
        "check --wire battle.yaml --case room/fuzz/0 --format json {adapter}"
    ));
    let failure = ran.exits(1).json()["failures"][0].clone();
    let file = failure["repro"].as_str().unwrap();
    assert!(
        scratch
            .read(file)
            .replace('"', "")
            .contains("wire: battle.C2s")
    );
    assert!(
        failure["replay"]
            .as_str()
            .unwrap()
            .contains("--wire battle.yaml --")
    );
    scratch
        .run(&format!("replay {file} --wire battle.yaml {adapter}"))
        .exits(1);
    scratch
        .run(&format!("replay {file} --wire battle.yaml"))
        .exits(0);
    scratch
        .run(&format!("replay {file}"))
        .gives(2, &["needs --wire, with the wire file of `battle.C2s`"]);
}

#[test]
fn a_mistake_names_its_file_and_line_and_the_candidates() {
    let scratch = own_room::files();
    for (old, new, texts) in [
        (
            "duel.Up",
            "duel.Upp",
            &["bad.yaml:3:", "the candidates are: duel.Up,"][..],
        ),
        (
            "body.keys",
            "body.key",
            &["bad.yaml:6:", "the candidates are: again, keys"],
        ),
        (
            "  frame_request.to: until\n",
            "",
            &["bad.yaml:9:", "until, from", "`frame_request.to`"],
        ),
        ("  frames: ticks\n", "", &["bad.yaml:4:", "done, ticks"]),
        (
            "input_cmd.input",
            "input_cmd.inptu",
            &["bad.yaml:7:", "did you mean `input_cmd.input`"],
        ),
        (
            "to: until",
            "to: from",
            &["bad.yaml:10:", "are both `from`"],
        ),
        (
            "frames.frames: ticks",
            "frames.frames: FirstFrame",
            &["bad.yaml:12:", "is not `repeated`"],
        ),
        ("magic:", "magick:", &["bad.yaml:15:", "body, magic"]),
        (
            "mask: none",
            "mask: u64",
            &["bad.yaml:16:", "none, u8, u16le"],
        ),
        (
            "duel.proto",
            "dual.proto",
            &["bad.yaml:2:", "there is no file"],
        ),
        (
            "version: 1",
            "version: 2",
            &["bad.yaml:1:", "reads version 1"],
        ),
    ] {
        scratch.write("bad.yaml", WIRE.replace(old, new));
        scratch
            .run("check --role room --wire bad.yaml")
            .gives(2, texts);
    }
    let deep = format!("{PROTO}{}", "message A {".repeat(50_000));
    for (schema, text) in [
        (PROTO.replace("Body body", "Bodi body"), "duel.proto:4:"),
        (PROTO.replace("= 33;", "= 33"), "duel.proto:5:"),
        (PROTO.replace("parts/", "part/"), "duel.proto:3:"),
        (deep, "duel.proto:7: brackets are nested over 100 deep"),
    ] {
        scratch.write("duel.proto", schema);
        scratch.run("decode --wire duel.yaml 00").gives(2, &[text]);
    }
    let saved = [
        b"\xef\xbb\xbf// \xd6\xa1\r\n",
        PROTO.replace('\n', "\r\n").as_bytes(),
    ]
    .concat();
    scratch.write("duel.proto", saved);
    scratch
        .run("check --role predictor --wire duel.yaml")
        .gives(2, &["--wire would do nothing"]);
}

#[test]
fn decode_sorts_strings_enums_packed_lists_and_maps() {
    let scratch = battle();
    for (hex, code, text) in [
        ("0803 5204 0807 2009", 0, "bits: 7 (buttons 7"),
        ("5a0b 08 ffffffffffffffffff01", 0, "last: -1"),
        ("5a06 08 ffffffff0f", 1, "ambiguous"),
        ("aa01 06 0802 12026869", 0, "channel: WHISPER"),
        ("aa01 02 0803", 1, "ambiguous at byte 4: an enum"),
        (
            "aa01 03 1201ff",
            1,
            "ambiguous at byte 5: a string is not UTF-8",
        ),
        ("aa01 03 120568", 1, "ambiguous"),
        ("b201 06 0a020102 0803", 0, "(packed)"),
        ("b201 04 0a020180", 1, "ambiguous"),
        ("b201 07 1205 0a0161 1200", 0, "key: \"a\""),
        ("b201 05 1203 0a0161", 1, "a map's key or value, is absent"),
        ("5204 0807 20", 1, "malformed"),
    ] {
        let ran = scratch.run(&format!("decode --wire battle.yaml --from client {hex}"));
        ran.gives(code, &["battle.C2s", text]);
    }
    scratch
        .run("decode --wire battle.yaml 3a08 1a06 000200000109")
        .gives(0, &["battle.S2c", "seat 1: 265"]);
}

#[test]
fn the_draft_guesses_the_names_and_overwrites_nothing() {
    let scratch = battle();
    scratch.run("new wire battle.proto").exits(0);
    let draft = scratch.read("battle.wire.yaml");
    for line in scratch
        .read("battle.yaml")
        .lines()
        .take_while(|line| *line != "values:")
    {
        assert!(
            draft.replace('"', "").contains(line),
            "{line} is not in:\n{draft}"
        );
    }
    scratch
        .run("check --wire battle.wire.yaml --case room/tail")
        .exits(0);
    scratch.write("battle.wire.yaml", "mine");
    scratch
        .run("new wire battle.proto")
        .gives(2, &["nothing is overwritten; edit it, or rename it"]);
}

#[test]
fn a_corpus_has_every_member_of_a_schema_or_a_stacks_own_packets() {
    let scratch = battle();
    let corpus = |flags: &str, folder: &str| {
        scratch
            .run(&format!("export --corpus {folder} {flags}"))
            .exits(0);
        let files = std::fs::read_dir(scratch.path(folder)).unwrap();
        Vec::from_iter(files.map(|file| std::fs::read(file.unwrap().path()).unwrap()))
    };
    let datagrams = corpus("--wire battle.yaml --from client", "schema");
    for tag in [
        &[0x52][..],
        &[0x5a],
        &[0x62],
        &[0xa2, 1],
        &[0xaa, 1],
        &[0xb2, 1],
        &[0xe2, 0x12],
    ] {
        let start = [&[8, 3], tag].concat();
        assert!(
            datagrams.iter().any(|own| own.starts_with(&start)),
            "{tag:x?}"
        );
    }
    let datagrams = corpus("-- SELF adapter --variant stack-rollback", "stack");
    assert!(
        datagrams.len() > 5
            && datagrams
                .iter()
                .all(|own| serde_json::from_slice::<serde_json::Value>(own).is_ok())
    );
}

pub const NOTES_PROTO: &str = r#"syntax = "proto2";
message C2s { optional InputCmd input_cmd = 1; optional FrameRequest frame_request = 2; }
message S2c { optional Frames frames = 1; optional string note = 2; }
message InputCmd { optional uint32 frame_index = 1; optional uint32 input = 2; }
message FrameRequest { optional uint32 from = 1; optional uint32 to = 2; }
message Frames { optional uint32 first_frame = 1; repeated bytes frames = 2; }"#;
pub const NOTES_WIRE: &str = "version: 1\nproto: notes.proto\nclient: C2s\nserver: S2c\n";

/// The reference, with a `note` in GBK on each tail. Its tails have the same bytes in both formats.
struct Annotator(room::Room);

impl Room for Annotator {
    fn start(&mut self) {
        self.0.start();
    }

    fn receive(&mut self, _seat: usize, _datagram: &[u8]) -> Vec<Outgoing> {
        Vec::new()
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        let mut sent = self.0.tick();
        for outgoing in &mut sent {
            outgoing.datagram.extend(b"\x12\x04\xc4\xe3\xba\xc3");
        }
        sent
    }
}

#[test]
fn a_string_need_not_be_utf8_in_proto2_and_must_in_proto3() {
    let broken_rules = |syntax| {
        let scratch = Scratch::new();
        scratch.write("notes.proto", NOTES_PROTO.replace("proto2", syntax));
        scratch.write("notes.yaml", NOTES_WIRE);
        scratch.write(
            "a.yaml",
            "{version: 1, role: room, cases: [{name: a, steps: [start, tick, tick]}]}",
        );
        let subject = Subject::room(|&config| Annotator(room::Room::new(config.into()).unwrap()));
        let check = Check::new(subject.wire(scratch.path("notes.yaml")).unwrap());
        check.replay(scratch.path("a.yaml")).unwrap().broken_rules()
    };
    assert_eq!(broken_rules("proto2"), [""; 0]);
    assert_eq!(broken_rules("proto3"), ["room.send.valid"]);
}
