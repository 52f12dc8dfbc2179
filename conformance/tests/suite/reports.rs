//! Snapshots of what people read.

use crate::common::Scratch;

fn snapshot(name: &str, text: &str) {
    let filters = vec![
        (r"(?m)replay: .*$", "replay: [command]"),
        (r#""replay": ".*""#, r#""replay": "[command]""#),
        (r"tickspec-failures(/|\\\\)", "tickspec-failures/"),
        (r"steps in [0-9.]+ s", "steps in [time]"),
        (r#"(time="|"seconds": )[0-9.]+"#, "$1[time]"),
    ];
    insta::with_settings!({ filters => filters, omit_expression => true }, { insta::assert_snapshot!(name, text) });
}

fn run(words: &str, code: i32) -> String {
    // How far a failure shrinks must not depend on how busy the machine is.
    let words = words.replacen("check ", "check --shrink-time 10m ", 1);
    Scratch::new().run(&words).exits(code).out
}

const SHORT_TAIL: &str = "--case room/tail -- SELF adapter --fault room-short-tail";

#[test]
fn text() {
    snapshot(
        "pass",
        &run("check --role frame_buffer --engine vectors --coverage", 0),
    );
    snapshot("failure", &run(&format!("check {SHORT_TAIL}"), 1));
    snapshot(
        "prediction",
        &run(
            "check --case predictor/reconcile -- SELF adapter --fault predictor-reverse-replay",
            1,
        ),
    );
    snapshot(
        "stall",
        &run(
            "check --case stack/outage/lost-repair -- SELF adapter --fault stack-no-retry",
            1,
        ),
    );
    snapshot(
        "warning",
        &run(
            "check --case lockstep_client/input* -- SELF adapter --variant client-wide-ranges",
            0,
        ),
    );
}

#[test]
fn json() {
    let mut report: serde_json::Value =
        serde_json::from_str(&run(&format!("check --format json {SHORT_TAIL}"), 1)).unwrap();
    assert_eq!(
        report["rules"].as_array().unwrap().len(),
        tickspec_spec::Rule::COUNT
    );
    report["rules"]
        .as_array_mut()
        .unwrap()
        .retain(|rule| rule["rule"].as_str().unwrap().starts_with("room.tail"));
    report["unchecked"].as_array_mut().unwrap().truncate(2);
    snapshot("json", &format!("{report:#}"));
}

#[test]
fn junit() {
    let xml = run(&format!("check --format junit {SHORT_TAIL}"), 1);
    let document = roxmltree::Document::parse(&xml).unwrap();
    for suite in document
        .descendants()
        .filter(|node| node.has_attribute("tests"))
    {
        // Jenkins' schema has no `skipped` at the top.
        assert_eq!(
            suite.has_attribute("skipped"),
            suite.has_tag_name("testsuite")
        );
        for (attribute, tag) in [
            ("tests", "testcase"),
            ("failures", "failure"),
            ("skipped", "skipped"),
        ] {
            if !suite.has_attribute(attribute) {
                continue;
            }
            assert_eq!(
                suite.attribute(attribute).unwrap(),
                suite
                    .descendants()
                    .filter(|node| node.has_tag_name(tag))
                    .count()
                    .to_string()
            );
        }
    }
    for case in document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
    {
        assert!(case.attribute("time").unwrap().parse::<f64>().is_ok());
        let name = case.attribute("name").unwrap();
        assert!(
            ["room", "stdio", "limit"]
                .iter()
                .any(|own| name.starts_with(own)),
            "{name}"
        );
    }
    snapshot("junit", &xml[..xml.find("</failure>").unwrap()]);
}

#[test]
fn explain_and_simulate() {
    snapshot("explain", &run("explain room.kick", 0));
    snapshot("explain_lists", &run("explain stack.recovery.progress", 0));
    snapshot(
        "simulate",
        &run(
            "simulate --profile mobile --duration 60 --sweep redundancy=1,3",
            0,
        ),
    );
}

#[test]
fn decoded_packets() {
    let cases = [
        ("0a051507000000", 0),
        ("0a0e 0805 120a 0500 07000000 02010000", 0),
        ("1200", 0),
        ("0a05150700", 1),
        ("0a041202 0100 --from server", 1),
        ("0800 --from client", 1),
    ];
    let decoded: String = cases
        .iter()
        .map(|&(hex, code)| format!("$ {hex}\n{}\n", run(&format!("decode {hex}"), code)))
        .collect();
    snapshot("decode", &decoded);
}

#[test]
fn one_run_writes_a_report_in_each_format() {
    let scratch = Scratch::new();
    let reports = "--report out/a.md --report out/a.xml --report out/a.html --report out/a.json";
    scratch
        .run(&format!("check --shrink-time 10m {reports} {SHORT_TAIL}"))
        .exits(1);
    snapshot("summary", &scratch.read("out/a.md"));
    for (file, start) in [("xml", "<?xml"), ("html", "<!DOCTYPE"), ("json", "{")] {
        let text = scratch.read(&format!("out/a.{file}"));
        assert!(text.starts_with(start) && text.contains("room.tail.length"));
    }
}
