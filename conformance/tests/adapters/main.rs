//! How the runner copes with adapters that misbehave. Given `--be`, this program is such an adapter.

#[path = "../common/mod.rs"]
mod common;
mod misbehave;

use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

#[cfg(unix)]
use common::signal;
use common::{Ran, Scratch, TICKSPEC};
use libtest_mimic::{Arguments, Trial};
use misbehave::{be, hang};
use serde_json::{Value, json};

/// `how` is a way to misbehave, and after a space, its argument.
fn adapter(how: &str) -> [String; 5] {
    let (how, argument) = how.split_once(' ').unwrap_or((how, ""));
    let program = std::env::current_exe().unwrap().display().to_string();
    ["--", &program, "--be", how, argument].map(str::to_owned)
}

fn check(flags: &str, how: &str) -> Ran {
    Scratch::new().run_with(&format!("check --role room {flags}"), &adapter(how))
}

/// The kick vectors, and some that come after them.
const KICKS: &str = "--case room/kick --case room/tail";

const KNOWN_CRASH: &str =
    "{version: 1, known_failures: [{rule: stdio.reply.alive, reason: later}]}";

fn hello(fields: Value, flags: &str) -> Ran {
    check(flags, &format!("hello {fields}"))
}

/// Starts a runner whose adapter hangs with a child, and returns once both have died.
fn outlive(flags: &str, end: fn(&mut std::process::Child)) -> Option<i32> {
    let (scratch, listener) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut command = scratch.command(TICKSPEC);
    command
        .args(["check", "--case", "room/tail/grows"])
        .args(flags.split_whitespace())
        .args(adapter(&format!(
            "hangs-with-a-child {}",
            listener.local_addr().unwrap()
        )));
    let mut runner = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let held = [listener.accept().unwrap().0, listener.accept().unwrap().0];
    end(&mut runner);
    for mut connection in held {
        connection
            .set_read_timeout(Some(std::time::Duration::from_secs(30)))
            .unwrap();
        assert!(connection.read(&mut [0]).map_or_else(
            |error| error.kind() == std::io::ErrorKind::ConnectionReset,
            |length| length == 0
        ));
    }
    runner.wait().unwrap().code()
}

const TESTS: &[(&str, fn())] = &[
    ("missing", || {
        Scratch::new()
            .run("check -- no-such-program")
            .gives(3, &["cannot start the adapter no-such-program", "PATH"]);
    }),
    ("quoted_as_one_word", || {
        Scratch::new()
            .run_with("check --", &["python3 adapter.py"])
            .gives(3, &["no shell is used"]);
    }),
    ("exits_at_once", || {
        check("", "exits-at-once").gives(3, &["did not answer `hello`: the adapter exited", "7"]);
    }),
    ("never_flushes", || {
        check("--start-timeout 1", "never-flushes").gives(3, &["does not flush"]);
    }),
    ("wrong_protocol", || {
        hello(json!({"protocol": 2}), "").gives(3, &["it speaks protocol 2"]);
    }),
    ("impossible_fixed", || {
        hello(json!({"fixed": {"seats": 40}}), "").gives(3, &["`seats` is 40"]);
    }),
    ("lacks_the_role", || {
        hello(json!({"roles": ["codec"]}), "").gives(2, &["lacks the role `room`"]);
    }),
    ("lacks_a_required_feature", || {
        hello(json!({"features": []}), "--require kick").gives(2, &["`kick` is required"]);
    }),
    ("misspelt_feature", || {
        hello(json!({"features": ["kik"]}), KICKS).gives(
            0,
            &["did you mean `kick`?", "the feature `kick` is not declared"],
        );
    }),
    ("misspelt_hello_field", || {
        hello(json!({"fixd": {}}), KICKS).gives(
            0,
            &["unknown field `fixd`, which is ignored; did you mean `fixed`?"],
        );
    }),
    ("misspelt_reply_field", || {
        check("--case room/tail/grows", "misspells").gives(
            1,
            &[
                "did you mean `send`?",
                "replies with decoded packets, but is sent hex",
            ],
        );
    }),
    ("a_stack_with_no_seats_leaves_a_rule_unchecked", || {
        Scratch::new()
            .run_with("check --case stack/handshake", &adapter("no-seat"))
            .gives(
                0,
                &["no player replied with its `seat`", "stack.input.offered"],
            );
    }),
    ("one_of_two_related_settings_is_fixed", || {
        for fixed in [
            r#"{"fixed":{"threshold":100}}"#,
            r#"{"fixed":{"snap_distance":0.2}}"#,
        ] {
            Scratch::new()
                .run_with(
                    "check --case predictor/models/1?",
                    &adapter(&format!("hello {fixed}")),
                )
                .exits(0);
        }
    }),
    ("everything_skipped", || {
        hello(json!({"features": []}), "--case room/kick").gives(2, &["nothing ran"]);
    }),
    ("fixed_settings_are_used", || {
        let report = hello(
            json!({"fixed": {"seats": 3, "redundant_frames": 5}}),
            "--engine vectors,models --case room/tail --case room/models/2? --format json",
        )
        .exits(0)
        .json();
        assert_eq!(&report["passed"], &json!(10));
        assert!(report["skipped"].as_u64().unwrap() > 3);
    }),
    ("a_crash_is_blamed_on_its_step_and_the_run_goes_on", || {
        let ran = check(&format!("{KICKS} --format json"), "crashes").exits(1);
        let (report, failure) = (ran.json(), &ran.json()["failures"][0]);
        assert_eq!(ran.failures(), vec!["stdio.reply.alive".to_owned()]);
        assert_eq!(&failure["steps"], &json!(1));
        assert_eq!(&failure["logs"], &json!(["Segmentation fault in kick()"]));
        assert!(
            report["passed"].as_u64() > Some(3) && report["skipped"] == 0,
            "{report}"
        );
    }),
    ("a_known_crash_in_every_case_is_no_pass", || {
        let scratch = Scratch::new();
        scratch.write("known.yaml", KNOWN_CRASH);
        scratch
            .run_with(
                "check --role room --known-failures known.yaml",
                &adapter("crashes-in-reset"),
            )
            .gives(3, &["INCONCLUSIVE", "the adapter died too often"]);
    }),
    ("a_known_hang_hides_no_other_bug", || {
        let scratch = Scratch::new();
        scratch.write("known.yaml", KNOWN_CRASH);
        scratch
            .run_with(
                &format!("check {KICKS} --timeout 0.5 --known-failures known.yaml"),
                &adapter("hangs --fault=room-short-tail"),
            )
            .gives(1, &["FAIL room.tail.length"]);
    }),
    ("a_protocol_error_loses_no_finding", || {
        check(KICKS, "bad-json --fault=room-short-tail")
            .gives(3, &["FAIL room.tail.length", "not valid JSON"]);
    }),
    (
        "a_number_that_is_too_large_fails_its_case_and_is_no_protocol_error",
        || {
            Scratch::new()
                .run_with(
                    "check --role predictor --engine vectors",
                    &adapter("huge-health"),
                )
                .gives(1, &["4294967295"]);
        },
    ),
    ("a_whole_number_may_be_written_as_a_float", || {
        hello(json!({"fixed": {"seats": 2.0}}), "--case room/models/2?").gives(0, &["10 passed"]);
    }),
    ("a_crash_is_no_rejection", || {
        check("--engine vectors", "crashes-on-garbage")
            .gives(1, &["FAIL stdio.reply.alive", "packet: \"0a0515090000\""]);
    }),
    ("an_exception_fails_its_case", || {
        check(KICKS, "raises").gives(
            1,
            &[
                "1. kick: {seat: 0}",
                "an exception: KeyError: 3 | in kick The rule",
            ],
        );
    }),
    ("hangs_until_the_budget_is_spent", || {
        check(&format!("{KICKS} --timeout 0.5 --shrink-time 0.1"), "hangs").gives(
            1,
            &["no reply came within 0.5 s", "the adapter died too often"],
        );
    }),
    ("a_late_reply_that_does_not_recur_breaks_no_rule", || {
        let scratch = Scratch::new();
        scratch
            .run_with(
                "check --case room/kick/* --timeout 2",
                &adapter("hangs-once marker"),
            )
            .gives(
                3,
                &[
                    "0 failed",
                    "that did not happen again",
                    "a busy machine",
                    "--timeout",
                ],
            );
        assert!(!scratch.path("tickspec-failures").exists());
    }),
    ("a_crash_keeps_its_cause_however_much_follows", || {
        check(KICKS, "crashes-at-length").gives(
            1,
            &["heap-buffer-overflow in kick()", "more lines", "legend 199"],
        );
    }),
    (
        "a_reply_behind_a_log_breaks_the_protocol_and_is_no_hang",
        || {
            let flags = "--case room/kick/* --timeout 0.5 --shrink-time 0.1 --fail-fast";
            for how in ["glued", "coloured"] {
                check(flags, how).gives(3, &["stdio.reply.line", "log"]);
            }
            check(flags, "logs-its-request-and-hangs").gives(1, &["stdio.reply.alive"]);
        },
    ),
    ("utf16_is_named_at_once", || {
        check("--start-timeout 1h", "utf16").gives(3, &["its stdout is UTF-16"]);
    }),
    ("a_null_position_is_not_taken_for_zero", || {
        Scratch::new()
            .run_with("check --case replica/speed", &adapter("null-x"))
            .gives(
                3,
                &[
                    "stdio.reply.line",
                    "missing field `x`, where a null counts as left out",
                ],
            );
    }),
    #[cfg(target_os = "linux")]
    (
        "a_long_reply_takes_a_few_times_its_size_or_is_refused",
        || {
            let within_150_mb = |how| {
                let script = r#"ulimit -d 150000 && exec "$0" check --timeout 60 --shrink-time 0.1 --case room/tail/grows "$@""#;
                Ran::of(
                    Scratch::new()
                        .command("sh")
                        .args(["-c", script, TICKSPEC])
                        .args(adapter(how)),
                )
            };
            within_150_mb("pads 3000000").exits(0);
            within_150_mb("pads 4000000").gives(3, &["over 4,000,000 values"]);
        },
    ),
    ("no_line_of_a_report_is_a_command_to_a_ci_server", || {
        for format in ["text", "markdown", "junit", "html", "json"] {
            let out = hello(
                json!({"name": "::error::x ##[error]y"}),
                &format!("{KICKS} --format {format}"),
            )
            .exits(0)
            .out;
            assert!(out.contains("::error::x") && !out.contains("##["), "{out}");
            assert!(
                out.lines().all(|line| !line.trim_start().starts_with("::")),
                "{out}"
            );
        }
    }),
    #[cfg(unix)]
    (
        "an_interrupted_run_prints_and_saves_what_it_has_found",
        || {
            for name in ["-INT", "-TERM"] {
                let scratch = Scratch::new();
                let listener = TcpListener::bind("127.0.0.1:0").unwrap();
                // The runner writes only so far ahead, so it has judged the first case by the second.
                let failing = "{name: a, steps: [start, {tick: null, repeat: 5}]}";
                let waiting = "{name: b, features: [kick], steps: [{start: null, repeat: 10000}, {kick: {seat: 0}}]}";
                scratch.write(
                    "a.yaml",
                    format!("{{version: 1, role: room, cases: [{failing}, {waiting}]}}"),
                );
                let runner = scratch
                    .command(TICKSPEC)
                    .env("TEST_ADDRESS", listener.local_addr().unwrap().to_string())
                    .args(["replay", "a.yaml", "--timeout", "1h", "--report", "r.xml"])
                    .args(adapter("waits-in-kick --fault=room-short-tail"))
                    .stdout(Stdio::piped())
                    .stderr(Stdio::piped())
                    .spawn()
                    .unwrap();
                let _held = listener.accept().unwrap();
                assert!(scratch.read("r.xml").contains("the run has not finished"));
                signal(&runner, name);
                Ran::from_output(runner.wait_with_output().unwrap()).gives(
                    130,
                    &[
                        "FAIL room.tail.length",
                        "0 passed, 1 failed",
                        "the run was interrupted",
                    ],
                );
                assert!(scratch.read("r.xml").contains("room.tail.length"));
            }
        },
    ),
    #[cfg(unix)]
    ("an_interrupted_check_saves_its_failures_unshrunk", || {
        let scratch = Scratch::new();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let runner = scratch
            .command(TICKSPEC)
            .env("TEST_ADDRESS", listener.local_addr().unwrap().to_string())
            .args("check --role codec,room --engine vectors --jobs 1 --timeout 1h".split(' '))
            .args(adapter("waits-in-kick --fault=codec-big-endian-word"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _held = listener.accept().unwrap();
        signal(&runner, "-INT");
        Ran::from_output(runner.wait_with_output().unwrap())
            .gives(130, &["FAIL codec.", "replay:"]);
        scratch
            .run("replay tickspec-failures -- SELF adapter --fault codec-big-endian-word")
            .exits(1);
    }),
    ("logs_do_not_extend_the_timeout", || {
        check(
            &format!("{KICKS} --timeout 0.5 --shrink-time 0.1"),
            "logs-for-ever",
        )
        .gives(1, &["| still working"]);
    }),
    ("floods_stderr", || {
        check(KICKS, "floods-stderr").exits(0);
    }),
    ("bad_json", || {
        check(KICKS, "bad-json").gives(3, &["not valid JSON", "at `kick"]);
    }),
    ("pretty_json", || {
        check(KICKS, "pretty").gives(3, &["on one line"]);
    }),
    ("wrong_id", || {
        check(KICKS, "wrong-id").gives(3, &["the reply has id 0"]);
    }),
    ("json_log", || {
        check(KICKS, "json-log").gives(3, &["send it to stderr"]);
    }),
    ("signed_words", || {
        check(KICKS, "signed").gives(
            3,
            &["send[0].packet.frames.frames[0][0]", "`-1`, expected u32"],
        );
    }),
    ("bad_hex", || {
        check(KICKS, "bad-hex").gives(3, &["is not hex"]);
    }),
    ("endless_line", || {
        check(KICKS, "endless-line").gives(3, &["over 64 MiB"]);
    }),
    ("every_legal_way_to_write_a_line", || {
        check("--engine vectors", "windows").exits(0);
    }),
    ("state_that_survives_reset_is_saved_as_two_cases", || {
        let scratch = Scratch::new();
        scratch
            .run_with(
                "check --case room/tail --out found",
                &adapter("keeps-state"),
            )
            .gives(1, &["some state outlives `reset`"]);
        scratch
            .run_with("replay found", &adapter("keeps-state"))
            .exits(1);
        scratch.run("replay found").exits(0);
    }),
    ("a_failure_that_does_not_repeat_says_so", || {
        check("--case room/tail", "flaky marker").gives(1, &["not deterministic"]);
    }),
    ("markup_stays_text", || {
        let [text, html, junit] = ["text", "html", "junit"].map(|format| {
            check(&format!("{KICKS} --format {format}"), "markup")
                .exits(1)
                .out
        });
        assert!(
            [&text, &html, &junit]
                .iter()
                .all(|report| !report.contains(|c: char| c.is_control() && c != '\n'))
        );
        assert!(
            ["<script", "<img", "<b>bold"]
                .iter()
                .all(|tag| !html.contains(tag))
                && html.contains("&lt;img src=x")
        );
        let xml = roxmltree::Document::parse(&junit).unwrap();
        assert_eq!(
            xml.root_element().attribute("name"),
            Some(r#"<script>alert(1)</script>\u{1b}[2J"&"#)
        );
        assert!(xml.descendants().any(|node| {
            node.has_tag_name("failure")
                && node
                    .text()
                    .unwrap()
                    .contains("<img src=x onerror=alert(2)>]]>")
        }));
    }),
    ("doctor_explains", || {
        Scratch::new()
            .run_with("doctor", &adapter("bad-hex"))
            .gives(3, &["ok hello", "ok codec", "is not hex"]);
    }),
    ("no_process_outlives_a_timeout", || {
        assert_eq!(outlive("--timeout 0.1 --shrink-time 0.1", |_| {}), Some(1))
    }),
    #[cfg(unix)]
    ("no_process_outlives_ctrl_c", || {
        assert_eq!(
            outlive("--timeout 1h", |runner| signal(runner, "-INT")),
            Some(130)
        );
    }),
    ("no_process_outlives_a_runner_that_is_killed", || {
        outlive("--timeout 1h", |runner| runner.kill().unwrap());
    }),
    #[cfg(unix)]
    ("nohup_keeps_a_run_going", || {
        let (scratch, listener) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let mut runner = scratch
            .command("nohup")
            .args([TICKSPEC, "check"])
            .args(adapter(&format!(
                "exits-when-told {}",
                listener.local_addr().unwrap()
            )))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let connection = listener.accept().unwrap();
        signal(&runner, "-HUP");
        drop(connection);
        assert_eq!(runner.wait().unwrap().code(), Some(3));
    }),
    #[cfg(windows)]
    ("a_cmd_file_is_found", || {
        let scratch = Scratch::new();
        scratch.write("wrapper.cmd", format!("@\"{TICKSPEC}\" adapter\r\n"));
        Ran::of(
            scratch
                .command(TICKSPEC)
                .env("PATH", scratch.path(""))
                .args(["check", "--case", "room/tail", "--", "wrapper"]),
        )
        .exits(0);
    }),
];

fn main() {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, flag, how, address] if flag == "--be" && how == "a-child" => {
            let _held = TcpStream::connect(address).unwrap();
            println!();
            hang()
        }
        [_, flag, how, argument] if flag == "--be" => be(how, argument),
        _ => {
            let trial = |&(name, test): &(&str, fn())| {
                Trial::test(name, move || {
                    test();
                    Ok(())
                })
            };
            libtest_mimic::run(&Arguments::from_args(), TESTS.iter().map(trial).collect()).exit()
        }
    }
}
