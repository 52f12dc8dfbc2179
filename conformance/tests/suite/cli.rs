//! The command line, with the reference and its faults.

use std::process::Stdio;

use crate::common::{Ran, Scratch, TICKSPEC, items, run};
use serde_json::{Value, json};

fn timeless(ran: Ran) -> Value {
    let mut report = ran.json();
    report["seconds"].take();
    report
}

#[test]
#[ignore = "slow: two default checks"]
fn the_reference_passes_in_process_and_over_stdio_and_exercises_every_rule() {
    let direct = run("check --strict --format json").exits(0).json();
    let piped = run("check --strict --format json -- SELF adapter")
        .exits(0)
        .json();
    assert_eq!(&direct["passed"], &piped["passed"]);
    assert_eq!(&direct["steps"], &piped["steps"]);
    // The reference's stack may drop inputs, and sends no hashes. This design is checked for both.
    assert_eq!(&piped["skipped"], &json!(1));
    let sessions =
        "check --strict --role stack --format json -- SELF adapter --variant stack-sessions";
    let sessions = run(sessions).exits(0).json();
    // No adapter's role covers these chapters.
    let is_roleless = |rule: &str| {
        ["admission.", "run.", "server."]
            .iter()
            .any(|chapter| rule.starts_with(chapter))
    };
    let by_neither: Vec<_> = items(&piped["unchecked"])
        .filter(|&rule| items(&sessions["unchecked"]).any(|own| own == rule))
        .filter(|rule| !is_roleless(rule.as_str().unwrap()))
        .collect();
    assert!(by_neither.is_empty(), "{by_neither:?}");
}

#[test]
fn the_adapter_plays_the_exchange_of_the_stdio_chapter() {
    let chapter = include_str!("../../../spec/stdio.md");
    let lines = |mark: &'static str| {
        chapter
            .lines()
            .filter_map(move |line| line.strip_prefix(mark))
            .collect::<Vec<_>>()
    };
    let scratch = Scratch::new();
    scratch.write(
        "requests",
        format!(
            "\u{feff}{}\r\n\r\n{{\"op\": \"tick\", \"more\": 1, \"id\": \
     5}}\n{{\"id\":6,\"op\":\"dance\"}}",
            lines("    > ").join("\r\n")
        ),
    );
    let ran = Ran::of(
        scratch
            .command(TICKSPEC)
            .arg("adapter")
            .stdin(std::fs::File::open(scratch.path("requests")).unwrap()),
    )
    .exits(0);
    let replies: Vec<&str> = ran.out.lines().collect();
    assert_eq!(replies[1..5], lines("    < ")[1..]);
    assert!(
        replies[5].starts_with(r#"{"id":5,"send":"#)
            && replies[6].starts_with(r#"{"id":6,"error":"#),
        "{replies:?}"
    );
}

#[test]
fn a_saved_failure_replays_and_passes_once_the_bug_is_fixed() {
    for (role, fault, rule) in [
        ("room", "room-exclusive-to", "room.repair.answer"),
        ("room", "room-garbage-is-zero", "room.packet.drop"),
        ("room", "room-ring-history", "room.history.immutable"),
        ("codec", "codec-skips-bad-frames", "codec.packet.frames"),
        (
            "predictor",
            "predictor-no-replay",
            "predictor.reconcile.replay",
        ),
        (
            "predictor",
            "predictor-reverse-replay",
            "predictor.reconcile.replay",
        ),
        (
            "predictor",
            "predictor-nan-passes",
            "predictor.snapshot.invalid",
        ),
        ("stack", "stack-rewritten-frame", "stack.frames.agree"),
    ] {
        let scratch = Scratch::new();
        let ran = scratch
            .run(&format!(
                "check --role {role} --cases 20 --engine vectors,models,fuzz --shrink-time 0.2 --format json -- SELF adapter --fault {fault}"
            ))
            .exits(1);
        assert_eq!(ran.failures()[0], rule, "{fault}");
        let repro = ran.json()["failures"][0]["repro"]
            .as_str()
            .unwrap()
            .to_owned();
        assert_eq!(
            scratch
                .run(&format!(
                    "replay {repro} --format json -- SELF adapter --fault {fault}"
                ))
                .exits(1)
                .failures(),
            [rule]
        );
        scratch
            .run(&format!("replay {repro} -- SELF adapter"))
            .exits(0);
    }
}

#[test]
fn a_seed_gives_the_same_report_at_any_jobs_and_another_seed_does_not() {
    let report = |flags: &str| {
        timeless(
            run(&format!(
                "check --role room --engine models,fuzz --cases 60 --format json {flags} -- SELF \
         adapter --fault room-swaps-range"
            ))
            .exits(1),
        )
    };
    let one = report("--seed 5 --jobs 1");
    assert_eq!(one, report("--seed 5 --jobs 4"));
    assert_ne!(one["steps"], report("--seed 6 --jobs 1")["steps"]);
}

#[test]
fn fail_fast_stops_at_the_first_failure_and_changes_no_pass() {
    let ran =
        run("check --fail-fast --format json -- SELF adapter --fault codec-packs-seats").exits(1);
    assert_eq!(ran.failures(), vec!["codec.frame.decode".to_owned()]);
    assert_eq!(ran.json()["roles"].as_array().unwrap().len(), 1);
    assert!(ran.json()["steps"].as_u64() < Some(5000));
    assert_eq!(
        timeless(run("check --role codec --fail-fast --format json")),
        timeless(run("check --role codec --format json"))
    );
}

#[test]
fn shards_have_no_overlap_and_no_hole() {
    let counts = |flags: &str| {
        let report = run(&format!(
            "check --role codec,lockstep_client --cases 25 --format json {flags}"
        ))
        .exits(0)
        .json();
        items(&report["rules"])
            .map(|rule| &rule["exercised"])
            .chain([&report["passed"], &report["steps"]])
            .map(|count| count.as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    let parts = (1..=3)
        .map(|part| counts(&format!("--shard {part}/3")))
        .reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
    assert_eq!(parts, Some(counts("")));
}

#[test]
fn time_goes_on_past_the_default_number_of_cases() {
    let report = run("check --role codec --engine models --time 1 --format json")
        .exits(0)
        .json();
    assert!(
        report["seconds"].as_f64() >= Some(1.0) && report["passed"].as_u64() > Some(0),
        "{report}"
    );
}

#[test]
fn strict_turns_a_warning_into_a_failure() {
    let words = "--role lockstep_client --engine vectors --format json -- SELF adapter --variant \
     client-wide-ranges";
    let warnings = run(&format!("check {words}")).exits(0).json()["warnings"].clone();
    assert_eq!(warnings[0]["rule"], "lockstep_client.input.frame_index");
    assert!(
        run(&format!("check --strict {words}"))
            .exits(1)
            .failures()
            .contains(&"lockstep_client.input.frame_index".to_owned())
    );
}

#[test]
fn known_failures_are_accepted_until_they_pass_or_go_stale() {
    let check = |entry: &str, flags: &str| {
        let scratch = Scratch::new();
        scratch.write(
            "known.yaml",
            format!("version: 1\nknown_failures:\n  - {{{entry}, reason: later}}\n"),
        );
        scratch.run(&format!(
            "check --role frame_buffer --known-failures known.yaml {flags}"
        ))
    };
    let quiet = "rule: frame_buffer.gap.quiet";
    check(
        quiet,
        "--cases 2 -- SELF adapter --fault buffer-repeats-gap",
    )
    .gives(0, &["known to fail", "later"]);
    check(
        quiet,
        "--cases 2 -- SELF adapter --fault buffer-exclusive-gap",
    )
    .gives(1, &["FAIL frame_buffer.gap.report"]);
    check(quiet, "").gives(1, &["known.yaml:3: frame_buffer.gap.quiet now passes"]);
    check("rule: room.tail.length", "").exits(0);
    check(
        "case: frame_buffer/models/1",
        "--case frame_buffer/models/1 -- SELF adapter --fault buffer-capacity",
    )
    .gives(3, &["1 known to fail"]);
    // The next release may generate another case under that name, which must break no build.
    check("case: frame_buffer/models/1", "--cases 2")
        .gives(0, &["no longer fails", "name only the `rule`"]);
    check("case: frame_buffer/gone", "--cases 2").gives(1, &["there is no case frame_buffer/gone"]);
    check("rule: frame_buffer.gap.quite", "")
        .gives(2, &[":3: unknown rule", "mean `frame_buffer.gap.quiet`?"]);
}

#[test]
fn bad_usage_exits_with_2_and_says_why() {
    for (words, text) in [
        ("check --role rom", "did you mean `room`?"),
        (
            "check --role frame_buffer --engine fuzz",
            "nothing is selected",
        ),
        ("check --engine models --cases 0", "nothing is selected"),
        ("check --case nothing/here", "nothing is selected"),
        (
            "check --rule room.tale.length",
            "did you mean `room.tail.length`?",
        ),
        ("check --require kik", "did you mean `kick`?"),
        ("check --shard 3/2", "K from 1 to N"),
        ("check --timeout 0", "above 0"),
        ("check --timeout nan", "above 0"),
        ("check --jobs 0", "1..=256"),
        ("check --", "no adapter follows"),
        ("check node room.js", "put `--` before"),
        ("simulate --delay 1001ms", "from 0 to 1000"),
        (
            "explain room.tail.lenght",
            "did you mean `room.tail.length`?",
        ),
        (
            "adapter --fault room-short-tale",
            "did you mean `room-short-tail`?",
        ),
        ("replay missing.yaml", "cannot read missing.yaml"),
        ("simulate --loss 2", "from 0 to 1"),
        ("simulate --sweep loss=0,2", "from 0 to 1"),
        ("simulate --set redundncy=2", "did you mean `redundancy`?"),
        ("serve --listen 0.0.0.0:0", "give a --token"),
        ("serve --authority --seats 5", "at most 4"),
        ("decode 0a0", "is not hex"),
        ("new python --role server", "unknown role"),
    ] {
        run(words).gives(2, &[text]);
    }
}

#[test]
fn a_run_that_does_less_than_it_seems_to_says_so() {
    let scratch = Scratch::new();
    scratch.write(
        "v.yaml",
        "{version: 1, role: room, cases: [{name: a, steps: [tick]}]}",
    );
    scratch
        .run("replay v.yaml")
        .gives(0, &["this ran the built-in reference"]);
    scratch
        .run("replay v.yaml node room.js")
        .gives(2, &["put `--` before"]);
    scratch
        .run("check --case room/tail/grows --role room --delay 5ms")
        .gives(0, &["affect only whole matches"]);
    scratch
        .run("simulate --duration 5 --sweep los=1%")
        .gives(2, &["did you mean `loss`?"]);
}

#[test]
fn filters_select_what_list_shows() {
    for filter in [
        "--case room/tail",
        "--rule room.kick.zero",
        "--case */end/*",
    ] {
        let listed = run(&format!("list --engine vectors {filter}"))
            .exits(0)
            .out
            .lines()
            .count();
        assert!(
            listed > 1
                && run(&format!("check --engine vectors --format json {filter}"))
                    .exits(0)
                    .json()["passed"]
                    == listed,
            "{filter}"
        );
    }
    assert_eq!(
        run("list --rules").out.lines().count(),
        tickspec_spec::Rule::COUNT
    );
}

#[test]
fn colour_obeys_the_environment_and_a_closed_pipe_is_no_panic() {
    let scratch = Scratch::new();
    let coloured = |variables: &[(&str, &str)]| {
        Ran::of(
            scratch
                .command(TICKSPEC)
                .args(["check", "--case", "stack/outage/one-tick"])
                .env_remove("NO_COLOR")
                .envs(variables.iter().copied()),
        )
        .exits(0)
        .out
        .contains('\x1b')
    };
    assert_eq!(
        [
            coloured(&[]),
            coloured(&[("CLICOLOR_FORCE", "1")]),
            coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
        ],
        [false, true, false]
    );
    for words in [
        "list",
        "faults",
        "completions bash",
        "check --case stack/outage/one-tick",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Ran::of(
                scratch
                    .command(TICKSPEC)
                    .args(words.split(' '))
                    .stdout(Stdio::from(writer))
            )
            .exits(0)
            .err,
            ""
        );
    }
}

#[test]
fn the_server_of_a_stack_can_be_another_program() {
    let server = format!("\"{TICKSPEC}\" adapter --fault stack-oversized-catch-up");
    let ran = Scratch::new().run_with(
        "check --role stack --case stack/models/1? --fail-fast --shrink-time 0.1 --format json --server-adapter",
        &[server.as_str(), "--", TICKSPEC, "adapter"],
    );
    assert_eq!(ran.exits(1).failures(), ["stack.link.datagram"]);
}

#[test]
fn corruption_comes_only_on_request() {
    run("check --role stack --engine play --cases 4 --profile awful").exits(0);
    run("check --role stack --engine play --cases 8 --corrupt 20% --shrink-time 0.2")
        .gives(1, &["corrupt"]);
}

#[test]
fn new_and_export_overwrite_nothing() {
    let scratch = Scratch::new();
    scratch
        .run("new python --role room mine")
        .gives(0, &["python"]);
    scratch.write("mine/room.py", "my work");
    std::fs::remove_file(scratch.path("mine/adapter.py")).unwrap();
    scratch
        .run("new python --role room mine")
        .gives(2, &["nothing is overwritten"]);
    assert_eq!(scratch.read("mine/room.py").as_str(), "my work");
    assert!(!scratch.path("mine/adapter.py").exists());
}

#[test]
fn exported_vectors_replay_the_same_as_yaml_and_as_json() {
    let scratch = Scratch::new();
    scratch.run("export out").exits(0);
    assert!(
        scratch
            .read("out/proto/tickspec/v1/lockstep.proto")
            .contains("message InputCmd")
    );
    for role in std::fs::read_dir(scratch.path("out/vectors/json"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        let [from_yaml, from_json] = ["yaml", "json"].map(|form| {
            scratch
                .run(&format!("replay out/vectors/{form}/{role} --format json"))
                .exits(0)
                .json()
        });
        assert_eq!(&from_yaml["passed"], &from_json["passed"]);
        assert_eq!(&from_yaml["steps"], &from_json["steps"]);
    }
}

#[test]
fn decode_reads_hex_as_tools_print_it_and_binary() {
    let scratch = Scratch::new();
    let expected = scratch.run("decode 0a051507000000").exits(0).out;
    let files: [&[u8]; 5] = [
        b"\xef\xbb\xbf0A 05 15 07\r\n00 00 00\r\n",
        b"0x0a, 0x05, 0x15, 0x07, 0x00, 0x00, 0x00",
        b"0A-05-15-07-00-00-00",
        br"\x0a\x05\x15\x07\x00\x00\x00",
        &[10, 5, 21, 7, 0, 0, 0],
    ];
    for contents in files {
        scratch.write("packet", contents);
        assert_eq!(scratch.run("decode --file packet").exits(0).out, expected);
    }
}

#[test]
fn a_file_of_several_datagrams_is_decoded_line_by_line() {
    let scratch = Scratch::new();
    scratch.write("two", "0a051507000000\r\n1200\r\n");
    scratch.run("decode --file two").gives(0, &["datagram 2:"]);
}

#[test]
fn one_case_of_very_many_is_found_at_once() {
    run("check --cases 18446744073709551615 --case frame_buffer/models/3").gives(0, &["1 passed"]);
}

#[test]
fn go_and_cpp_have_starters_for_whole_matches_and_refuse_the_other_roles() {
    for (language, file, roles) in [
        ("go", "stack.go", "only stack, replica, driver."),
        ("c++", "stack.cpp", "only stack, rollback, replica."),
    ] {
        let scratch = Scratch::new();
        scratch
            .run(&format!("new {language} --role stack mine"))
            .gives(0, &[file]);
        assert!(
            !scratch
                .path("mine")
                .join(file.replace("stack", "replica"))
                .exists()
        );
        scratch
            .run(&format!("new {language} --role room"))
            .gives(2, &[roles, "python, csharp, typescript, rust"]);
        assert!(!scratch.path("tickspec-room").exists());
    }
}

#[test]
fn require_pins_an_ability_or_a_rule() {
    let check = "check --case stack/handshake --require";
    run(&format!("{check} stack.pauses,stack.state.agree")).exits(0);
    run(&format!(
        "{check} stack.joins -- SELF adapter --variant stack-rollback"
    ))
    .gives(2, &["`stack.joins` is required"]);
    run(&format!("{check} stack.pause")).gives(2, &["did you mean `stack.pauses`?"]);
    run(&format!("{check} stack.leave.notice")).gives(3, &["nothing exercised stack.leave.notice"]);
    run("check --role frame_buffer --require stack.state.agree").gives(
        3,
        &["nothing exercised stack.state.agree, which is required"],
    );
}
