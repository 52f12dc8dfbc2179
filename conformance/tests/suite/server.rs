//! `run --driver`, on correct servers of three designs.

use crate::common::{PYTHON, Ran, Scratch, adapters, workspace};
use crate::run::side_by_side;

#[derive(Clone, Copy, PartialEq)]
pub enum Design {
    /// The Python starter: frames over TCP.
    Starter,
    Udp,
    State,
}

impl Design {
    /// Its files, with each edit made in the one place that has its text.
    pub fn edited(self, edits: &[(&str, &str)]) -> Scratch {
        let servers = workspace().join("conformance/tests/servers");
        let (folder, names) = match self {
            Self::Starter => (
                adapters().join("drivers/python"),
                &["server.py", "driver.py", "framing.py"][..],
            ),
            Self::Udp => (servers, &["udp.py"][..]),
            Self::State => (servers, &["state.py"][..]),
        };
        let mut sources = Vec::from_iter(
            names
                .iter()
                .map(|name| std::fs::read_to_string(folder.join(name)).unwrap()),
        );
        for (old, new) in edits {
            assert_eq!(sources.concat().matches(old).count(), 1, "{old}");
            sources
                .iter_mut()
                .for_each(|source| *source = source.replace(old, new));
        }
        let scratch = Scratch::new();
        names
            .iter()
            .zip(sources)
            .for_each(|(name, source)| scratch.write(name, source));
        scratch
    }

    pub fn words(self) -> [String; 4] {
        let [server, driver] = match self {
            Self::Starter => ["server.py", "driver.py"],
            Self::Udp => ["udp.py server", "udp.py driver"],
            Self::State => ["state.py server", "state.py driver"],
        };
        [
            "--server".into(),
            format!("{PYTHON} {server} {{port}}"),
            "--driver".into(),
            format!("{PYTHON} {driver}"),
        ]
    }

    pub fn run(self, scratch: &Scratch, flags: &str) -> Ran {
        scratch.run_with(&format!("run {flags}"), &self.words())
    }
}

/// One that nothing has, below every system's ephemeral range and the runner's own.
pub fn free_port(from: u16) -> u16 {
    (from..)
        .find(|&port| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn correct_servers_pass() {
    for seed in crate::power::seeds() {
        side_by_side(&[Design::Udp, Design::State], |design| {
            let ran = design
                .run(&design.edited(&[]), &format!("--seed {seed}"))
                .exits(0)
                .says("64 passed");
            println!("{}", ran.out.lines().last().unwrap());
        });
    }
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_server_whose_world_waits_for_every_player_passes() {
    let design = Design::State;
    let scratch = design.edited(&[
        (
            "        self.world = {}\n        self.connections",
            "        self.world = {}\n        self.moves = {}\n        self.connections",
        ),
        (
            "room.change(name, {\"token\": message[\"token\"], \"pad\": message[\"pad\"]})",
            "room.moves[name] = {\"token\": message[\"token\"]}
                if len(room.moves) == PLAYERS:
                    while room.moves:
                        room.change(*room.moves.popitem())",
        ),
    ]);
    design
        .run(&scratch, "--cases 1")
        .gives(0, &["one player's inputs alone did not change the world"]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn the_damaged_message_that_kills_a_server_is_named_saved_and_replayed() {
    let design = Design::Udp;
    let scratch = design.edited(&[(
        "                    self.take(address, *json.loads(datagram))",
        "                    assert datagram != b'true', 'a bare true'\n                    self.take(address, *json.loads(datagram))",
    )]);
    let ran = design
        .run(
            &scratch,
            "--case server/18 --format json --report report.html",
        )
        .exits(1);
    let failure = &ran.json()["failures"][0];
    assert_eq!(
        (failure["rule"].as_str(), failure["steps"].as_u64()),
        (Some("server.process.alive"), Some(1))
    );
    let saved = scratch.read(failure["repro"].as_str().unwrap());
    assert!(
        saved.contains("74727565") && ran.out.contains("AssertionError: a bare true"),
        "{saved}"
    );
    assert!(scratch.read("report.html").contains("joins room 1"));

    let mended = design.edited(&[]);
    mended.write("saved.yaml", saved);
    mended
        .run_with("replay saved.yaml --times 2", &design.words())
        .gives(0, &["3 passed"]);
    mended
        .run("replay saved.yaml")
        .gives(2, &["give --server and --driver"]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_hard_coded_port_and_a_running_server_are_played_one_case_at_a_time() {
    let port = free_port(11_000);
    // Such a server cannot bind its port while the system keeps an old connection to it.
    let own_port = format!("{port}, reuse_address=False)");
    let dies = "import os; os.path.exists('fatal') and os._exit(1); raise ValueError";
    let scratch = Design::Starter.edited(&[
        ("int(sys.argv[1]))", &own_port),
        (r#"raise ValueError("the room is full")"#, dies),
    ]);
    let driver = ["--driver".to_owned(), format!("{PYTHON} driver.py")];
    let own = [
        &driver[..],
        &["--server".to_owned(), format!("{PYTHON} server.py")],
    ]
    .concat();
    let cases = format!("--port tcp:{port} --case server/7 --case server/14 --case server/38");
    scratch
        .run_with(&format!("run {cases}"), &own)
        .gives(0, &["3 passed"]);
    scratch
        .run_with(&format!("run --connect 127.0.0.1 {cases}"), &driver)
        .gives(3, &["nothing listens for TCP"]);

    let mut server = scratch
        .command(PYTHON)
        .arg("server.py")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdout = server.stdout.take().unwrap();
    std::io::Read::read_exact(&mut stdout, &mut [0]).unwrap();
    let running = scratch.run_with(&format!("run --connect localhost {cases}"), &driver);
    let taken = scratch.run_with(&format!("run {cases}"), &own);
    // A player too many now ends it.
    scratch.write("fatal", "");
    let died = scratch.run_with(
        &format!("run --connect localhost --port tcp:{port} --case server/38"),
        &driver,
    );
    server.kill().and_then(|()| server.wait()).unwrap();
    if cfg!(target_os = "linux") {
        died.gives(1, &["FAIL server.process.alive", "stops listening"]);
    }
    running.gives(0, &["the server at localhost", "3 passed"]);
    taken.gives(3, &[&format!("another program has tcp:{port}")]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_start_that_fails_now_and_then_is_reported_once_and_hides_nothing() {
    // Every third server refuses everyone.
    let flaky = "with open('starts', 'a') as file:\n    file.write('.')\n    PLAYERS = 3 if file.tell() % 3 else 0";
    let scratch = Design::Starter.edited(&[
        ("PLAYERS = 3", flaky),
        (
            "sender = self.seats.index(seat)",
            "sender = message['seat']",
        ),
    ]);
    let flags = "--jobs 1 --shrink-time 0 --format json";
    let cases = [14, 16, 18, 36, 37, 38, 39]
        .map(|case| format!("--case server/{case}"))
        .join(" ");
    let mut failures = Design::Starter
        .run(&scratch, &format!("{flags} {cases}"))
        .exits(1)
        .failures();
    failures.sort();
    assert_eq!(failures, ["server.inputs.offered", "server.match.progress"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python 3, and plays in real time"]
fn an_interrupt_ends_every_process() {
    let notes_itself =
        "import os\nprint(os.getpid(), file=open('ids', 'a'), flush=True)\nHEADER = 4";
    let scratch = Design::Starter.edited(&[("HEADER = 4", notes_itself)]);
    scratch.write("ids", "");
    let mut command = scratch.command(crate::common::TICKSPEC);
    command
        .arg("run")
        .args(Design::Starter.words())
        .stdout(std::process::Stdio::null());
    let mut runner = command.spawn().unwrap();
    while scratch.read("ids").lines().count() < 12 {
        assert!(runner.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    crate::common::signal(&runner, "-INT");
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    for id in scratch.read("ids").lines() {
        let state = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        assert!(state.is_empty() || state.contains(") Z "), "{state}");
    }
}
