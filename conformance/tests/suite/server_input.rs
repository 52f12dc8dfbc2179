//! `run --driver`, on bad flags, bad drivers, and servers that cannot be reached.

use crate::common::{Scratch, run};
use crate::run::side_by_side;
use crate::server::Design;

#[test]
fn bad_flags_are_refused_before_anything_starts() {
    for (flags, text) in [
        ("--driver d", "--driver needs --server"),
        ("--server s --driver d", "put {port} in its command"),
        ("--server s{port}{peers} --driver d", "there is no {server}"),
        ("--server s --port 8765 --driver d", "such as tcp:8765"),
        (
            "--server s --port tcp:1 --port TCP:1 --driver d",
            "--port tcp:1 is given twice",
        ),
        (
            "--server s{port} --driver d -- game",
            "no command follows `--`",
        ),
        (
            "--server s{port} --driver d --players 3",
            "cannot be used with",
        ),
        ("--connect 127.0.0.1 --driver d", "--port"),
        ("--server s --port tcp:1 -- game", "--driver"),
    ] {
        run(&format!("run {flags}")).gives(2, &[text]);
    }
    run("run --server s{port} --driver no-such-driver")
        .gives(3, &["cannot start the driver no-such-driver"]);
}

#[test]
fn a_driver_that_says_no_hello_gets_no_verdict() {
    let scratch = Scratch::new();
    for (words, text) in [
        ("adapter", "says nothing for 0.3 s"),
        ("explain no.such.rule", "exits before its `hello`"),
    ] {
        let timeout = if words == "adapter" { "0.3" } else { "60" };
        let driver = format!("\"{}\" {words}", crate::common::TICKSPEC);
        scratch
            .run_with(
                &format!("run --start-timeout {timeout} --server s{{port}} --driver"),
                &[driver],
            )
            .gives(3, &[text]);
    }
}

/// Reports its own inputs as frames, and perhaps only after it has logged in.
const ECHO: (&str, &str) = (
    r#"        client.send({"type": "input", "seat": seat, "token": token, "pad": pad})"#,
    r#"        report("frame", frame=token, inputs=[[seat, token]])"#,
);
const DEAF: (&str, &str) = (r#"elif message["type"] == "frame":"#, "elif False:");
const OFFLINE: (&str, &str) = (
    r#"client.connect(request["ports"], {"type": "join", "room": client.room})"#,
    r#"report("playing")"#,
);

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_bad_driver_or_a_hollow_one_gets_no_verdict_and_the_cause() {
    let on_input = |code: &str| format!("        {code}\n        token = ");
    let edits = [
        on_input("sys.exit('out of luck')"),
        on_input("while True: report('noise')"),
        on_input("print('x' * 5000000)"),
        on_input("report('frame', frame='one')"),
    ];
    let input = "        token = ";
    let cases: [(&[(&str, &str)], &str); 12] = [
        (&[(input, &edits[0])], "out of luck"),
        (&[(input, &edits[1])], "floods its output"),
        (&[(input, &edits[2])], "a line of over 4 MiB"),
        (
            &[(input, &edits[3])],
            "prints a bad event: frame: invalid type",
        ),
        (&[ECHO, OFFLINE], "has sent the server nothing"),
        (&[ECHO, DEAF], "while it is cut off from the server"),
        (
            &[(r#""first_frame": 0"#, r#""first_frame": 1"#)],
            "`first_frame` of 1, and reports frame 0",
        ),
        (
            &[(r#""first_frame": 0"#, r#""first_frame": -1"#)],
            "every player's frames begin at 0",
        ),
        (
            &[(r#""players": 3"#, r#""players": 2"#)],
            "waits for more than the `players` in `hello`",
        ),
        (
            &[(
                r#""max_input": 1000"#,
                r#""max_input": __import__("os").getpid() % 9999"#,
            )],
            "says another `hello`",
        ),
        (
            &[
                (r#"== "raw""#, "== 0"),
                ("HEARTBEAT = 0.5", "HEARTBEAT = 50"),
            ],
            "declares `raw`, and sends nothing",
        ),
        (
            &[(r#"request["op"] == "rejoin""#, "False")],
            "declares `rejoins`, and sends nothing",
        ),
    ];
    side_by_side(&cases, |(edits, text)| {
        let flags = "--case server/7 --patience 4 --start-timeout 8";
        Design::Starter
            .run(&Design::Starter.edited(edits), flags)
            .gives(3, &[text]);
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python 3, and plays in real time"]
fn a_server_that_never_listens_is_told_from_one_on_another_port_or_protocol() {
    use crate::common::PYTHON;
    use crate::server::free_port;

    let port = free_port(11_100);
    let cases = [
        (
            "-c \"import time; time.sleep(99)\" {port}".to_owned(),
            "or on any other port, within 5 s".to_owned(),
        ),
        (
            "-c \"exit('no licence')\" {port}".to_owned(),
            "before it listens the last output was: | the server: no licence".to_owned(),
        ),
        (
            format!("udp.py server {port} {{port}}"),
            format!("listens on udp:{port}, and not on its {{port}}"),
        ),
        (
            "udp.py server {port}".to_owned(),
            "a driver speaks TCP to {port}, and the server listens on udp:".to_owned(),
        ),
    ];
    let scratch = Design::Starter.edited(&[]);
    scratch.write("udp.py", Design::Udp.edited(&[]).read("udp.py"));
    side_by_side(&cases, |(server, text)| {
        let words = [
            "--server".to_owned(),
            format!("{PYTHON} {server}"),
            "--driver".to_owned(),
            format!("{PYTHON} driver.py"),
        ];
        scratch
            .run_with("run --patience 2 --start-timeout 5", &words)
            .gives(3, &[text]);
    });
}
