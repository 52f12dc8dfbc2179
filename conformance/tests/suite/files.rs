//! Vector files as people write and save them.

use crate::common::{Ran, Scratch};

const FILE: &str = "\
version: 1
role: room
cases:
  - name: mine
    purpose: Frame 0 is repaired.
    rules: [room.repair.answer]
    config: {seats: 1}
    steps:
      - start
      - tick:
        repeat: 2
      - receive: {seat: 0, packet: 1200}
        expect: [{frames: {first_frame: 0, frames: [[0]]}}]
";

fn replay(contents: impl AsRef<[u8]>) -> Ran {
    let scratch = Scratch::new();
    scratch.write("v.yaml", contents);
    scratch.run("replay v.yaml")
}

#[test]
fn the_way_that_a_file_is_saved_changes_nothing() {
    let utf16: Vec<u8> = format!("\u{feff}{FILE}")
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        FILE.replace('\n', "\r\n"),
        FILE.replace('\n', "\r"),
        format!("\u{feff}{FILE}"),
        format!("\n---\n# note\n{}", FILE.replace('\n', "  \n\n")),
        FILE.trim_end().to_owned(),
FILE.replace("repeat: 2", "repeat: 2.0"),
FILE.replace("Frame 0 is repaired.", ""),
r#"{"version": 1.0, "role": "room", "cases": [{"name": "\ud83d\ude00 \\ud83d \u00e9", "steps": [{"tick": null, "repeat": 4}]}]}"#.to_owned(),
        FILE.replace("1200", "\"12 02 10 00\""),
        FILE.replace("1200", "12 03 8A0100"),
        FILE.replace("1200", "{frame_request: {to: 0x0}}"),
        FILE.replace("[room.repair.answer]", "room.repair.answer"),
    ];
    for contents in texts.into_iter().map(String::into_bytes).chain([utf16]) {
        replay(contents).gives(0, &["1 passed, 0 failed, 0 skipped; 4 steps"]);
    }
}

#[test]
fn hex_that_looks_like_a_number_keeps_its_bytes() {
    for hex in [
        "1200",
        "0800",
        "1e10",
        "00",
        "0012",
        "1E10",
        "12345678901234567890123456789012345678901234",
    ] {
        replay(FILE.replace("1200", hex).replace("[[0]]", "[[1]]"))
            .exits(1)
            .says(&format!("packet: \"{}\"", hex.to_lowercase()));
    }
}

#[test]
fn a_mistake_is_an_error_with_its_line_and_a_suggestion() {
    for (from, to, message) in [
        (
            "expect:",
            "expcet:",
            "v.yaml:13: unknown key `expcet`; did you mean `expect`?",
        ),
        (
            "purpose",
            "porpose",
            "v.yaml:5: unknown key `porpose`; did you mean `purpose`?",
        ),
        (
            "first_frame",
            "firstFrame",
            "v.yaml:13: unknown key `firstFrame`; did you mean `first_frame`?",
        ),
        (
            "seats: 1",
            "seat: 1",
            "v.yaml:7: unknown key `seat`; did you mean `seats`?",
        ),
        (
            "1200",
            "{frame_request: {too: 0}}",
            "v.yaml:12: unknown key `too`; did you mean `to`?",
        ),
        (
            "1200",
            "{frame_reqest: {}}",
            "v.yaml:12: unknown key `frame_reqest`; did you mean `frame_request`?",
        ),
        (
            "- start",
            "- strat",
            "v.yaml:9: unknown name `strat`; did you mean `start`?",
        ),
        (
            "repair.answer",
            "repair.anser",
            "v.yaml:6: unknown rule `room.repair.anser`; did you mean `room.repair.answer`?",
        ),
        (
            "role: room",
            "role: rooms",
            "v.yaml:2: unknown role `rooms`; did you mean `room`?",
        ),
        (
            "version: 1",
            "version: 2\nnew: 1",
            "v.yaml:1: the file has version 2",
        ),
        ("version: 1\n", "", "add `version: 1`"),
        ("1200", "120", "v.yaml:12: \"120\" is not hex"),
        ("seat: 0", "seat: 1", "v.yaml:12: there is no seat 1"),
        ("seat: 0", "seat: -1", "v.yaml:12: expected a whole number"),
        ("seats: 1", "seats: 17", "v.yaml:7: `seats` is 17"),
        (
            "seats: 1",
            "seats: 1, seats: 2",
            "v.yaml:7: the key `seats` is given twice",
        ),
        (
            "[[0]]",
            "[[0, 0]]",
            "v.yaml:13: a frame must list a word for each of the 1 seats",
        ),
        (
            "        repeat",
            "          repeat",
            "v.yaml:11: this step takes no fields",
        ),
        (
            "repeat: 2",
            "repeat: 0",
            "v.yaml:10: `repeat` must be 1 or more",
        ),
        (
            "      - start",
            "\t- start",
            "v.yaml:9: found character that cannot start any token",
        ),
        ("version", "```yaml\nversion", "v.yaml:1: "),
        ("version: 1", "version:\u{a0}1", "v.yaml:2: "),
        (
            "repeat: 2",
            "repeat: 2.5",
            "v.yaml:11: expected a whole number",
        ),
        (
            "expect: [{frames: {first_frame: 0, frames: [[0]]}}]",
            "expect:",
            "v.yaml:13: `expect` has no value",
        ),
        ("    rules: [room.repair.answer]\n", "", "needs `rules`"),
        (FILE, "# nothing\n", "the file is empty"),
    ] {
        replay(FILE.replace(from, to)).exits(2).says(message);
    }
    replay(b"version: 1\nrole: caf\xe9").gives(2, &["v.yaml:2: this is not UTF-8"]);
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let aliases: String = (1..12)
        .map(|level| {
            format!(
                "k{level}: &a{level} [{}]\n",
                format!("*a{},", level - 1).repeat(9)
            )
        })
        .collect();
    let groups = (0..6).fold("tick".to_owned(), |steps, _| {
        format!("{{repeat: 100, steps: [{steps}]}}")
    });
    for (contents, message) in [
        (
            format!("{FILE}#{}", "x".repeat(16 << 20)),
            "larger than the limit of 16 MiB",
        ),
        ("[".repeat(2_000_000), "nested more than 32 levels"),
        ("- ".repeat(100_000), "nested more than 32 levels"),
        (format!("k0: &a0 [x]\n{aliases}"), "aliases"),
        (
            format!("k: &a {}\nl: [{}]", "x".repeat(1 << 20), "*a,".repeat(1000)),
            "aliases",
        ),
        (
            FILE.replace("repeat: 2", "repeat: 1000000"),
            "more than 1,000,000 steps",
        ),
        (FILE.replace("start", &groups), "more than 1,000,000 steps"),
    ] {
        replay(contents).exits(2).says(message);
    }
    replay(FILE.replace("repeat: 2", "repeat: 999998")).exits(0);
}

#[test]
fn a_small_file_that_repeats_faults_without_end_is_refused() {
    replay(
        "{version: 1, role: stack, cases: [{name: a, steps: [{repeat: 400000, steps: [{drop: \
     {first: 1, ticks: 100}}, {delay: {first: 1, ticks: 100, ms: 5}}]}]}]}",
    )
    .gives(2, &["over 10,000 faults hold in tick 1"]);
}
