//! `--trace`.

use crate::common::Scratch;

/// A chance in every 5 ms, but for a hole of 1.5 s in every 6 s.
fn with_trace() -> Scratch {
    let times = (5..=6000)
        .step_by(5)
        .filter(|time| !(3000..4500).contains(time));
    let scratch = Scratch::new();
    scratch.write(
        "link.txt",
        times.map(|time| format!("{time}\n")).collect::<String>(),
    );
    scratch
}

#[test]
fn a_hole_in_a_trace_is_a_stall_and_loses_nothing_however_the_file_was_saved() {
    let scratch = with_trace();
    let simulate = |file| {
        let ran = scratch.run(&format!(
            "simulate --trace {file} --duration 60 --format json"
        ));
        ran.exits(0).json()["rows"][0].clone()
    };
    let row = simulate("link.txt");
    assert_eq!(
        (
            row["stalls_per_minute"].as_f64().unwrap().round(),
            &row["missed"]
        ),
        (10.0, &0.0.into())
    );
    assert!(
        (1470..=1570).contains(&row["stall_max_ms"].as_u64().unwrap()),
        "{row}"
    );
    let saved = format!(
        "\u{feff}\r\n{}\r\n",
        scratch.read("link.txt").replace('\n', " \r\n")
    );
    scratch.write("saved.txt", saved);
    assert_eq!(simulate("saved.txt"), row);
}

#[test]
fn a_failure_on_a_trace_is_saved_as_explicit_steps_that_need_no_trace() {
    let (scratch, fault) = (with_trace(), "-- SELF adapter --fault stack-muted-seat");
    // This fault takes 1.5 s of silence.
    scratch.write("link.txt", scratch.read("link.txt") + "9000\n");
    let check = "check --case stack/models/2? --trace link.txt --fail-fast --format json";
    let report = scratch.run(&format!("{check} {fault}")).exits(1).json();
    let repro = report["failures"][0]["repro"].as_str().unwrap();
    assert!(
        !scratch.read(repro).contains("trace:"),
        "{}",
        scratch.read(repro)
    );
    scratch.run(&format!("replay {repro} {fault}")).exits(1);
    scratch.run(check).exits(0);
}

#[test]
fn a_bad_trace_is_refused_with_its_line_by_every_command() {
    let scratch = Scratch::new();
    for (command, text, reason) in [
        ("check", "1\n2\n3,5\n", "link.txt:3: `3,5` is no timestamp"),
        ("simulate", "7\n\n6\n", "link.txt:3: 6 follows 7"),
        (
            "serve",
            "1700000000000\n",
            "link.txt:1: 1700000000000 is past the limit of a day",
        ),
        ("check", "0\n0\n", "no timestamp above 0"),
    ] {
        scratch.write("link.txt", text);
        scratch
            .run(&format!("{command} --trace link.txt"))
            .gives(2, &[reason]);
    }
}

/// 1 Mbit/s, but for the same hole as [`with_trace`] has.
const RATES: &str = "0 1\n3 0\n4.5 1\n";

fn simulate(scratch: &Scratch, flags: &str) -> serde_json::Value {
    let ran = scratch.run(&format!("simulate {flags} --duration 12 --format json"));
    ran.exits(0).json()["rows"][0].clone()
}

#[test]
fn a_trace_of_rates_is_played_once_its_units_are_known() {
    let scratch = Scratch::new();
    scratch.write("bare.txt", RATES);
    scratch.write(
        "sheet.csv",
        "ms;kbit/s\r\n0;1000\r\n3000;0\r\n4500;1000\r\n",
    );
    let row = simulate(&scratch, "--trace bare.txt --trace-units s:Mbit/s");
    let longest_stall = row["stall_max_ms"].as_u64().unwrap();
    assert!((1470..=1570).contains(&longest_stall), "{row}");
    assert_eq!(simulate(&scratch, "--trace sheet.csv"), row);
    for command in ["simulate", "check", "serve", "proxy --to 127.0.0.1:9"] {
        scratch
            .run(&format!("{command} --trace bare.txt"))
            .gives(2, &["bare.txt: the trace does not say", "--trace-units"]);
    }
}

#[test]
fn each_direction_plays_its_own_trace() {
    let scratch = with_trace();
    // The server is node 2.
    let up = simulate(&scratch, "--trace-up link.txt");
    let down = simulate(&scratch, "--trace-down link.txt");
    assert_ne!(up, down);
    assert_eq!(up, simulate(&scratch, "--trace link.txt --to 2"));
    assert_eq!(down, simulate(&scratch, "--trace link.txt --from 2"));
    assert_eq!(
        simulate(&scratch, "--trace-up link.txt --trace-down link.txt"),
        simulate(&scratch, "--trace link.txt")
    );
}

#[test]
fn a_flag_for_traces_that_would_do_nothing_is_refused() {
    let scratch = with_trace();
    for (command, reason) in [
        ("simulate --trace-up link.txt --from 2", "--trace-up does"),
        ("simulate --trace-up link.txt --to 0", "--trace-up does"),
        (
            "proxy --to 127.0.0.1:9 --trace-down link.txt --to server",
            "--trace-down does nothing",
        ),
        (
            "check --trace link.txt --trace-units s:Mbit/s",
            "--trace-units does nothing",
        ),
        (
            "check --trace link.txt --trace-up link.txt",
            "cannot be used with",
        ),
    ] {
        scratch.run(command).gives(2, &[reason]);
    }
}

#[test]
fn a_failure_on_the_rates_of_one_direction_replays_without_the_file() {
    let scratch = Scratch::new();
    let fault = "-- SELF adapter --fault stack-muted-seat";
    scratch.write("up.txt", format!("s Mbps\n{RATES}6 0\n9 1\n"));
    let check = "check --role stack --case stack/models/2? --trace-up up.txt --fail-fast \
        --shrink-time 0.01 --format json";
    let report = scratch.run(&format!("{check} {fault}")).exits(1).json();
    let repro = report["failures"][0]["repro"].as_str().unwrap();
    std::fs::remove_file(scratch.path("up.txt")).unwrap();
    scratch.run(&format!("replay {repro} {fault}")).exits(1);
}
