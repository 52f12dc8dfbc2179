//! `run`, on the example game and on copies of it with one mistake each.

use std::sync::Mutex;
use std::time::Instant;

use crate::common::{PYTHON, Ran, Scratch, TICKSPEC, run, workspace};

pub const STAR: bool = true;
pub const PEERS: bool = false;

/// A fault's name, the rule that it breaks, its form, and the edit that makes it.
pub type Fault = (&'static str, &'static str, bool, &'static str, &'static str);

pub const FAULTS: [Fault; 10] = [
    (
        "never-resends",
        "stack.recovery.progress",
        PEERS,
        "first = neighbour.has.get(seat, 0)",
        "first = max(0, len(self.inputs[seat]) - BATCH) if neighbour.has.get(seat) else 0",
    ),
    (
        "welcomes-once",
        "stack.recovery.progress",
        STAR,
        "    self.send(sender, {\"welcome\": True})",
        "        self.send(sender, {\"welcome\": True})",
    ),
    (
        "ignores-a-seat",
        "stack.recovery.progress",
        STAR,
        "self.applied[seat] += pressed != 0",
        "self.applied[seat] += seat == 0 or all(len(own) < self.frame + 40 for own in self.inputs) and self.applied[seat] == self.frame",
    ),
    (
        "short-timeout",
        "stack.link.timeout",
        STAR,
        "TIMEOUT = 6.0",
        "TIMEOUT = 2.0",
    ),
    (
        "crashes-on-old-packets",
        "run.process.alive",
        PEERS,
        "neighbour.has[seat] = max(neighbour.has.get(seat, 0), count)",
        "assert count >= neighbour.has.get(seat, 0); neighbour.has[seat] = count",
    ),
    (
        "appends-twice",
        "stack.state.agree",
        PEERS,
        "known.extend(inputs[len(known) - first :])",
        "known.extend(inputs if len(known) - first > 8 else inputs[len(known) - first :])",
    ),
    (
        "guesses-late-inputs",
        "stack.state.agree",
        STAR,
        "        while all(",
        "        if self.frame and self.seat is not None and len(self.inputs[self.seat]) > self.frame + 60: self.play([1] * len(self.inputs))\n        while all(",
    ),
    (
        "catches-up-in-one-packet",
        "stack.link.datagram",
        STAR,
        "[first : first + BATCH]",
        "[first:]",
    ),
    (
        "replays-after-a-stall",
        "run.frames.rise",
        PEERS,
        "        while all(",
        "        if self.frame > 4 and max(map(len, self.inputs)) == self.frame + 50: print('tickspec frame=0', flush=True)\n        while all(",
    ),
    (
        "bad-hash",
        "stack.state.agree",
        PEERS,
        "self.state = 0",
        "self.state = seat or 0",
    ),
];

pub fn game(edits: &[(&str, &str)]) -> Scratch {
    let mut source = std::fs::read_to_string(workspace().join("games/python/game.py")).unwrap();
    for (old, new) in edits {
        assert_eq!(source.matches(old).count(), 1, "{old}");
        source = source.replace(old, new);
    }
    let scratch = Scratch::new();
    scratch.write("game.py", source);
    scratch
}

pub fn words(is_star: bool) -> Vec<String> {
    let server = format!("{PYTHON} game.py server {{listen}} {{players}}");
    let words: &[&str] = match is_star {
        true => &[
            "--server",
            &server,
            "--",
            PYTHON,
            "game.py",
            "client",
            "{server}",
            "{node}",
            "{players}",
        ],
        false => &["--", PYTHON, "game.py", "peer", "{peers}", "{node}"],
    };
    words.iter().map(|word| word.to_string()).collect()
}

pub fn play(scratch: &Scratch, is_star: bool, flags: &str) -> Ran {
    scratch.run_with(
        &format!("run --timeout-ms 6000 --max-datagram 200 {flags}"),
        &words(is_star),
    )
}

pub fn faulty(name: &str) -> (Scratch, Fault) {
    let fault @ (_, _, _, old, new) = *FAULTS.iter().find(|fault| fault.0 == name).unwrap();
    (game(&[(old, new)]), fault)
}

/// Does the work for each item, a few at a time, since a game mostly waits.
pub fn side_by_side<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    let waiting = Mutex::new(items.iter());
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while let Some(item) = { waiting.lock().unwrap().next() } {
                    work(item);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn the_example_game_passes_in_both_forms() {
    let scratch = game(&[]);
    for seed in crate::power::seeds() {
        let flags = format!("--seed {seed} --players {}", 2 + seed % 2);
        side_by_side(&[STAR, PEERS], |&form| {
            let ran = play(&scratch, form, &flags)
                .exits(0)
                .says("7 rules exercised");
            println!("{}", ran.out.lines().last().unwrap());
        });
    }
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn each_fault_of_the_example_game_is_caught() {
    side_by_side(&FAULTS, |&(name, rule, form, old, new)| {
        let began = Instant::now();
        let ran = play(&game(&[(old, new)]), form, "--format json").exits(1);
        assert_eq!(ran.failures(), [rule], "{name}");
        println!("{name}: {:.0} s", began.elapsed().as_secs_f64());
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_failure_is_shrunk_saved_and_replayed() {
    let (scratch, (_, rule, form, ..)) = faulty("catches-up-in-one-packet");
    scratch.write("long.yaml", SAVED);
    let ran = play(
        &scratch,
        form,
        "--replay long.yaml --cases 1 --shrink-time 10m --format json --report report.html",
    )
    .exits(1);
    let failure = &ran.json()["failures"][0];
    assert_eq!(
        (failure["rule"].as_str(), failure["steps"].as_u64()),
        (Some(rule), Some(1))
    );
    assert!(
        failure["notes"]
            .to_string()
            .contains("it is shrunk from long.yaml"),
        "{failure}"
    );
    let mended = game(&[]);
    mended.write(
        "short.yaml",
        scratch.read(failure["repro"].as_str().unwrap()),
    );
    play(&mended, form, "--replay short.yaml --cases 2").gives(0, &["3 passed"]);
}

/// As version 1 writes it.
const SAVED: &str = "version: 1
purpose: \"Found in run/3 with seed 1, and this schedule failed 5 times in 5.\"
run: {players: 2, server: true, seed: 7, latency_ms: 20}
handshake:
  - {from: 2, to: 1, packet: 0}
steps:
  - drop: {to: 0, first: 0, ticks: 2500}
  - weather: {on: {first: 2500, ticks: 300}, network: {loss: 0.2}, seed: \"5\"}
";

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn what_does_not_repeat_or_fails_with_no_faults_is_no_verdict() {
    // Player 0 exits in some of the matches that reach frame 20. Case 0 is the first.
    for (when, text) in [
        ("== 2", "passed all 4 repeats"),
        (">= 2", "a match failed with no network faults at all"),
    ] {
        let dies = format!(
            "        if self.seat == 0 and self.frame == 20:\n            with open('starts', 'a') as file:\n                file.write('.')\n                if file.tell() {when}: sys.exit(9)\n        self.frame += 1"
        );
        let ran = play(
            &game(&[("        self.frame += 1", &dies)]),
            PEERS,
            "--cases 2 --format json",
        )
        .exits(3);
        assert_eq!(
            ran.says(text).says("exit").says("replay").failures(),
            [""; 0]
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs Python 3, and plays in real time"]
fn a_match_in_which_the_runner_was_held_up_is_played_again() {
    // Once, player 0 stops the runner for longer than the game's timeout.
    let stops = "        if self.frame == 10 and self.seat == 0 and not os.path.exists('held'):
            open('held', 'w').close()
            os.system(f'kill -STOP {os.getppid()}; (sleep 7; kill -CONT {os.getppid()}) &')
        self.frame += 1";
    let stays = "time.sleep(60)";
    let scratch = game(&[
        ("import json", "import json, os"),
        ("        self.frame += 1", stops),
        ("sys.exit(1)", stays),
    ]);
    play(&scratch, PEERS, "--cases 1")
        .gives(0, &["the runner was held up, so 1 case came to nothing"]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn lines_are_read_from_a_log_and_from_a_stdout_that_is_never_flushed() {
    let print = "print(f\"tickspec {line}\", flush=True)";
    let logs = "open(f'{self.seat}.log', 'a').write(f'[info] tickspec {line}\\r\\n')";
    let scratch = game(&[(print, logs)]);
    scratch.write("0.log", "tickspec frame=900 hash=old\n");
    play(&scratch, PEERS, "--cases 1 --log {node}.log").gives(0, &["no network fault was tried"]);
    if cfg!(unix) {
        play(
            &game(&[(print, "print(f'tickspec {line}')")]),
            PEERS,
            "--cases 1 --start-timeout 20",
        )
        .exits(0);
    }
    play(&game(&[(print, "print('tickspec frame=one')")]), PEERS, "")
        .gives(3, &["printed a bad line", "frame=one"]);
}

#[test]
fn a_game_that_does_not_start_gets_no_verdict() {
    run("run -- no-such-game {peers}").gives(3, &["cannot start player 0's program no-such-game"]);
    run("run -- SELF explain no.such.{node}")
        .gives(3, &["did not start", "exits", "player 1: error"]);
    run("run --start-timeout 0.3 -- SELF adapter")
        .gives(3, &["sends no packet", "{server} or {peers}"]);
}

#[test]
fn a_server_command_that_was_written_for_a_shell_gets_a_hint() {
    let quoted = format!("\"{TICKSPEC}\" explain no.such.rule > log");
    for server in ["cd x && ./srv", "FOO=1 ./srv", "'My Game'/srv", &quoted] {
        Scratch::new()
            .run_with("run --server", &[server, "--", "game", "{server}"])
            .gives(3, &["--server is run with no shell, and quotes only group"]);
    }
}

#[test]
fn bad_flags_and_bad_schedules_are_refused_before_anything_starts() {
    let scratch = Scratch::new();
    for (flags, text) in [
        (
            "-- game {peer}",
            "unknown placeholder `peer`; did you mean `peers`?",
        ),
        ("-- game {server}", "need --server"),
        ("--players 1 -- game", "nobody to talk to"),
        ("--log game.log -- game", "put {dir} or {node} in its name"),
    ] {
        scratch.run(&format!("run {flags}")).gives(2, &[text]);
    }
    for (old, new, text) in [
        (
            "version: 1",
            "version: 2",
            "saved.yaml:1: the file has version 2",
        ),
        (
            "players: 2",
            "players: 17",
            "saved.yaml:3: `players` is from 2 to 16",
        ),
        (
            "to: 1, packet",
            "to: 3, packet",
            "saved.yaml:5: there is no node 3",
        ),
        (
            "drop: {to: 0,",
            "pause: {node: 0,",
            "saved.yaml:7: a `run` takes no `pause` step",
        ),
        (
            "\n",
            "\r\n",
            "the schedule is for 2 players, and a --server",
        ),
    ] {
        scratch.write("saved.yaml", SAVED.replace(old, new));
        scratch
            .run("run --replay saved.yaml -- game")
            .gives(2, &[text]);
    }
    for (words, text) in [
        ("replay saved.yaml", "put a player's command after `--`"),
        (
            "replay saved.yaml --timeout 9 -- game",
            "--timeout would do nothing",
        ),
        ("replay saved.yaml room.yaml -- game", "replay them apart"),
        (
            "replay room.yaml --patience 9",
            "the flags of a game would do nothing",
        ),
        (
            "run --replay room.yaml -- game",
            "run it with `tickspec replay`",
        ),
        (
            "run --replay saved.yaml --loss 1% -- game",
            "has its own network faults",
        ),
        ("run --case run/24 -- game", "the cases count from run/0"),
        ("run --loss 1% --from 2 -- game", "there is no server"),
    ] {
        scratch.write(
            "room.yaml",
            std::fs::read(crate::stored::stored("room")).unwrap(),
        );
        scratch.run(words).gives(2, &[text]);
    }
}
