//! What a command writes: it replaces nothing of the user's, is of the last run, and holds no secret.

use crate::common::Scratch;

const REPORTS: &str = "--report r.txt --report r.json --report r.xml --report r.html --report r.md";
const FILES: [&str; 5] = ["r.txt", "r.json", "r.xml", "r.html", "r.md"];
const PROXY: &str = "proxy --to 127.0.0.1:9 --time 1ms";

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let scratch = Scratch::new();
    let inputs = [
        ("link.txt", "5\n"),
        ("known.json", "{\"version\": 1, \"known_failures\": []}"),
        (
            "cases/a.json",
            "{version: 1, role: room, cases: [{name: a, steps: [start]}]}",
        ),
        ("game.json", "{}"),
    ];
    for (name, text) in inputs {
        scratch.write(name, text);
    }
    for words in [
        "simulate --trace link.txt --report link.txt",
        "check --trace link.txt --report ./link.txt",
        "simulate --trace-down link.txt --report link.txt",
        "check --known-failures known.json --report known.json",
        "check --report game.json -- adapter --config=game.json",
        "check --report new.txt --report cases/../new.txt",
        "replay cases --report cases/a.json",
        "merge game.json --report game.json",
        "audit link.txt --report link.txt",
        "run --report game.json -- game game.json",
        &format!("{PROXY} --trace link.txt --log link.txt"),
        &format!("{PROXY} --log same --pcap ./same"),
    ] {
        scratch.run(words).gives(2, &["name one file"]);
    }
    for (name, text) in inputs {
        assert_eq!(scratch.read(name), text);
    }
    assert!(!scratch.path("same").exists() && !scratch.path("new.txt").exists());
}

#[test]
fn the_proxy_keeps_an_old_record_and_a_refusal_changes_nothing() {
    let scratch = Scratch::new();
    scratch.write("old", "precious");
    for flags in [
        "--pcap old --log new",
        "--log old",
        "--log old --pcap nowhere/new",
    ] {
        scratch
            .run(&format!("{PROXY} {flags}"))
            .gives(2, &["old exists"]);
    }
    scratch
        .run(&format!("{PROXY} --log new --pcap nowhere/new"))
        .gives(2, &["cannot write"]);
    assert_eq!(scratch.read("old"), "precious");
    assert!(!scratch.path("new").exists());
    // Files that recorded nothing are no loss.
    for _ in 0..2 {
        scratch
            .run(&format!("{PROXY} --log a.tsv --pcap a.pcap"))
            .exits(0);
    }
    assert_eq!(scratch.read("a.tsv").lines().count(), 2);
}

#[test]
fn a_read_only_report_is_refused_before_any_other_is_touched() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "old");
    scratch.write("b.txt", "old");
    let mut permissions = scratch.path("b.txt").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(scratch.path("b.txt"), permissions).unwrap();
    scratch
        .run("check --report a.txt --report b.txt")
        .gives(2, &["b.txt: it is read-only"]);
    scratch
        .run("check --report a.txt --role rom")
        .gives(2, &["unknown role"]);
    assert_eq!([scratch.read("a.txt"), scratch.read("b.txt")], ["old"; 2]);
}

#[cfg(unix)]
#[test]
fn a_report_goes_through_a_link_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    scratch.write("real.txt", "old");
    std::fs::set_permissions(scratch.path("real.txt"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("real.txt", scratch.path("link.txt")).unwrap();
    scratch
        .run("check --case room/tail --report link.txt")
        .exits(0);
    assert!(scratch.path("link.txt").is_symlink() && scratch.read("real.txt").contains("PASS"));
    assert_eq!(
        scratch
            .path("real.txt")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn an_old_pass_never_stays_in_a_reports_place() {
    for words in [
        "check REPORTS -- no-such-program",
        "check --require stack.joins REPORTS -- SELF adapter --variant stack-rollback",
        "run REPORTS -- no-such-program {peers}",
        "audit no-such-file REPORTS",
    ] {
        let scratch = Scratch::new();
        scratch
            .run(&format!("check --case room/tail {REPORTS}"))
            .exits(0);
        let ran = scratch.run(&words.replace("REPORTS", REPORTS));
        let cause = if ran.code == 3 {
            "cannot start"
        } else {
            ran.err[7..].split(['`', ':']).next().unwrap()
        };
        for file in FILES {
            let text = scratch
                .read(file)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            assert!(
                text.contains(cause.trim()) && !text.contains("PASS"),
                "{words}: {text}"
            );
        }
        assert!(scratch.read("r.json").contains(r#""verdict":"fail""#));
    }
}

#[test]
fn junit_gives_each_reason_as_text_too() {
    let xml = Scratch::new()
        .run("check --case room/tail --require room.kick.zero --format junit")
        .exits(3)
        .out;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let remarks = Vec::from_iter(
        document
            .descendants()
            .filter(|node| node.has_attribute("message")),
    );
    assert!(remarks.iter().any(|node| node.has_tag_name("error")));
    for remark in remarks {
        assert_eq!(remark.text(), remark.attribute("message"));
    }
}

#[cfg(unix)]
#[test]
fn no_secret_of_the_command_or_the_environment_is_in_any_file() {
    use crate::common::{Ran, TICKSPEC};

    let scratch = Scratch::new();
    let script =
        r#"echo "using $API_KEY and $CI_TOKEN" >&2; exec "$0" adapter --fault room-short-tail"#;
    let mut command = scratch.command(TICKSPEC);
    command.env("CI_TOKEN", "open-sesame");
    command.args(format!("check --case room/tail {REPORTS} -- env API_KEY=xyzzy sh -c").split(' '));
    let ran = Ran::of(command.args([script, TICKSPEC])).exits(1);
    let ran = ran.says("API_KEY=***").says("using *** and ***");
    let saved = std::fs::read_dir(scratch.path("tickspec-failures")).unwrap();
    let saved = saved.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    for text in FILES
        .map(|file| scratch.read(file))
        .into_iter()
        .chain(saved)
        .chain([ran.out])
    {
        assert!(
            !text.contains("xyzzy") && !text.contains("open-sesame"),
            "{text}"
        );
    }
}

#[test]
fn replay_finds_the_files_of_every_subfolder() {
    let scratch = Scratch::new();
    let adapter = "-- SELF adapter --fault room-short-tail";
    scratch.write(
        "kept/a.yaml",
        "{version: 1, role: room, cases: [{name: a, steps: [start]}]}",
    );
    scratch
        .run(&format!(
            "check --case room/tail --out kept/room/old {adapter}"
        ))
        .exits(1);
    scratch
        .run(&format!("replay kept {adapter}"))
        .gives(1, &["1 passed, 1 failed"]);
}
