//! No guard is weaker in a part of a check, and `merge` judges the parts as one.

use crate::common::{Scratch, items};

const SHORT_TAIL: &str = "-- SELF adapter --fault room-short-tail";

fn known(rule: &str) -> String {
    format!("{{version: 1, known_failures: [{{rule: {rule}, reason: later}}]}}")
}

/// Writes `shards/K/report.json` for each of three shards, and returns their exit codes.
fn check_in_shards(scratch: &Scratch, flags: &str) -> [i32; 3] {
    [1, 2, 3].map(|shard| {
        let words = format!("check --shard {shard}/3 --report shards/{shard}/report.json {flags}");
        scratch.run(&words).code
    })
}

#[test]
fn a_required_rule_that_nothing_exercised_is_no_pass_however_the_run_is_narrowed() {
    let scratch = Scratch::new();
    for flags in ["--shard 1/4", "--time 1ms", "--cases 1", "--engine vectors"] {
        scratch
            .run(&format!(
                "check --role frame_buffer --require stack.state.agree {flags}"
            ))
            .gives(
                3,
                &["nothing exercised stack.state.agree, which is required"],
            );
    }
}

#[test]
fn a_role_whose_every_case_stops_at_a_known_failure_is_no_pass_however_the_run_is_narrowed() {
    let scratch = Scratch::new();
    scratch.write("known.yaml", known("room.tail.length"));
    for flags in ["", "--shard 1/2", "--time 1ms", "--cases 21"] {
        scratch
            .run(&format!("check --case room/models/20 --case room/tail/grows --known-failures known.yaml {flags} {SHORT_TAIL}"))
            .gives(3, &["every case of `room` stopped at a known failure"]);
    }
}

#[test]
fn merged_shards_have_the_counts_of_the_whole_check_and_its_verdict() {
    let scratch = Scratch::new();
    let flags = "--role frame_buffer,codec";
    assert_eq!(check_in_shards(&scratch, flags), [0; 3]);
    let merged = scratch.run("merge shards --format json").exits(0).json();
    let whole = scratch.run(&format!("check {flags} --format json")).json();
    for field in ["verdict", "passed", "steps", "unchecked", "rules", "limits"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
}

#[test]
fn a_rule_that_only_one_shard_exercises_is_required_of_them_together() {
    let scratch = Scratch::new();
    let mut codes = check_in_shards(
        &scratch,
        "--case room/tail --case room/kick/zeroes --require room.kick.zero",
    );
    codes.sort();
    assert_eq!([codes[0], codes[2]], [0, 3]);
    scratch.run("merge shards").exits(0);
    scratch
        .run("merge shards --require room.budget.refill")
        .gives(
            3,
            &["nothing exercised room.budget.refill, which is required"],
        );
}

#[test]
fn merging_finds_a_known_failure_that_no_shard_has_any_more() {
    let scratch = Scratch::new();
    scratch.write("known.yaml", known("frame_buffer.add.accept"));
    let flags = "--role frame_buffer --known-failures known.yaml";
    assert_eq!(check_in_shards(&scratch, flags), [0; 3]);
    let stale = ["frame_buffer.add.accept now passes"];
    scratch.run("merge shards").gives(1, &stale);
    // More cases than the default ones prove it as well.
    scratch
        .run(&format!("check {flags} --cases 300"))
        .gives(1, &stale);
}

#[test]
fn a_failure_in_any_shard_is_one_failure_of_the_whole_in_every_format() {
    let scratch = Scratch::new();
    check_in_shards(
        &scratch,
        &format!("--case room/tail --shrink-time 10m {SHORT_TAIL}"),
    );
    let ran = scratch.run(
        "merge shards --format json --report a.xml --report a.html --report a.md --report a.txt",
    );
    let report = ran.exits(1).json();
    let failed: u64 = items(&report["failures"])
        .map(|failure| failure["cases"].as_u64().unwrap())
        .sum();
    assert_eq!((failed, report["failed"].as_u64()), (4, Some(4)));
    for file in ["a.xml", "a.html", "a.md", "a.txt"] {
        assert!(
            scratch.read(file).contains("replay tickspec-failures"),
            "{file}"
        );
    }
}

#[test]
fn shards_that_are_missing_unfinished_or_of_another_check_give_no_pass() {
    let scratch = Scratch::new();
    check_in_shards(&scratch, "--role frame_buffer --engine vectors");
    scratch
        .run("merge shards/1 shards/3")
        .gives(3, &["shard 2/3 has none"]);
    scratch
        .run("merge shards shards/2")
        .gives(2, &["are both shard 2/3"]);
    let second = "check --role frame_buffer --shard 2/3 --report shards/2/report.json";
    for (flags, code, text) in [
        ("--engine vectors --seed 2", 2, "they differ in their seed"),
        ("--engine models", 2, "they differ in the flags"),
        (
            "--engine vectors -- no-such-adapter",
            3,
            "has no result: cannot start the adapter",
        ),
    ] {
        scratch.run(&format!("{second} {flags}"));
        scratch.run("merge shards").gives(code, &[text]);
    }
    scratch.write("other.json", "{\"version\": 1}");
    scratch
        .run("merge other.json")
        .gives(2, &["other.json is no JSON report"]);
}

#[test]
fn a_report_that_powershell_has_redirected_is_merged_too() {
    let scratch = Scratch::new();
    let report = scratch.run("check --case room/tail --format json").out;
    let text = format!("\u{feff}{}", report.replace('\n', "\r\n"));
    scratch.write(
        "a.json",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    scratch.run("merge a.json").exits(0);
}
