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
