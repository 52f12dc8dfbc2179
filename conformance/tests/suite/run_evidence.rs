//! `run` passes only what it has seen played together, and fails no correct way to print.

use crate::common::{PYTHON, Scratch};
use crate::run::{PEERS, STAR, game, play, side_by_side};

const PRINT: &str = "print(f\"tickspec {line}\", flush=True)";
const EVERY_FIFTH: &str = "if self.frame % 5 == 0:";
const HASH: &str = " hash={self.state:08x}";
const DESYNC: (&str, &str) = (
    "self.frame += 1",
    "self.frame += 1; self.state ^= self.seat == 1 and self.frame > 10",
);

/// It prints frames from its clock, reads nothing, and sends in so many frames.
const DEAF: &str = r#"
import socket, sys, time
link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for frame in range(10**9):
    for peer in sys.argv[1].split(",") if frame < int(sys.argv[2]) else []:
        link.sendto(b"x", ("127.0.0.1", int(peer.split(":")[1])))
    print(f"tickspec frame={frame} hash={frame * 7} inputs={frame},{frame}", flush=True)
    time.sleep(0.05)
"#;

/// The node at the first address of the third argument never waits. The others print its ticks.
const SNAPSHOTS: &str = r#"
import json, select, socket, sys, time
own, authority = (("127.0.0.1", int(word.split(",")[0].split(":")[1])) for word in sys.argv[1:4:2])
seat, is_deaf = int(sys.argv[2]), sys.argv[4] == "deaf"
link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
link.bind(own)
print("tickspec ready", flush=True)
tick, counts, players = 0, [0, 0], set()
while True:
    arrivals = []
    while select.select([link], [], [], 0)[0]:
        data, sender = link.recvfrom(200)
        arrivals.append(json.loads(data))
        players.add(sender)
    if own == authority:
        tick += 1
        seats = [0, 1] if is_deaf else [*arrivals, seat]
        counts = [count + (index in seats) for index, count in enumerate(counts)]
        for player in players:
            link.sendto(json.dumps([tick, counts]).encode(), player)
    else:
        tick, counts = max([[tick, counts], *arrivals])
        link.sendto(str(seat).encode(), authority)
    print(f"tickspec frame={tick} inputs={counts[0]},{counts[1]}", flush=True)
    time.sleep(0.05)
"#;

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_program_with_no_netcode_is_no_pass() {
    let scratch = Scratch::new();
    scratch.write("deaf.py", DEAF);
    let cases = [
        (1, "sends no more packets"),
        (20, "sends no more packets"),
        (1_000_000, "its frames do not depend on the others"),
    ];
    side_by_side(&cases, |(frames, cause)| {
        scratch
            .run(&format!(
                "run --patience 5 -- {PYTHON} deaf.py {{peers}} {frames}"
            ))
            .gives(3, &["INCONCLUSIVE: 0 passed, 0 failed", cause]);
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_snapshot_game_passes_with_a_server_or_a_host_unless_it_counts_inputs_that_never_came() {
    let scratch = Scratch::new();
    scratch.write("game.py", SNAPSHOTS);
    let cases = [
        (STAR, "honest", 0, "3 passed"),
        (
            PEERS,
            "honest",
            0,
            "player 0 plays on by itself, so it was taken for the host",
        ),
        (
            STAR,
            "deaf",
            3,
            "`inputs=` goes on rising while no player's packet arrives",
        ),
        (
            PEERS,
            "deaf",
            3,
            "`inputs=` goes on rising while no player's packet arrives",
        ),
    ];
    side_by_side(&cases, |&(form, counting, code, text)| {
        let command =
            |authority| format!("{PYTHON} game.py {{listen}} {{node}} {authority} {counting}");
        let server = ["--server".to_owned(), command("{listen}")];
        let player = command(if form == STAR { "{server}" } else { "{peers}" });
        let mut words = Vec::from_iter(server.into_iter().filter(|_| form == STAR));
        words.extend(format!("-- {player}").split(' ').map(str::to_owned));
        scratch
            .run_with("run --cases 3 --patience 8", &words)
            .gives(code, &[text]);
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_game_that_plays_on_with_bots_after_an_outage_fails() {
    let gives_up = "        if self.frame and any(time.monotonic() - other.heard_at > 2 for other in self.neighbours.values()): self.bots = True
        for known in self.inputs if hasattr(self, 'bots') else []: known.append(1)
        while all(";
    let scratch = game(&[("        while all(", gives_up), (HASH, "")]);
    play(&scratch, PEERS, "--cases 2").gives(
        1,
        &[
            "FAIL stack.recovery.progress",
            "do not depend on the others",
        ],
    );
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_desync_is_no_pass_where_the_hashes_were_not_compared() {
    let cases = [
        (
            (
                EVERY_FIFTH,
                "if self.frame == 0 or self.frame % 5 == self.seat:",
            ),
            2,
            "the hashes of player 0 were not compared with those of player 1",
        ),
        (
            (
                HASH,
                " {'hash' if self.seat != 1 else 'other'}={self.state:08x}",
            ),
            3,
            "player 1 prints no hash",
        ),
        (
            (HASH, " hash=({self.frame}, {self.state})"),
            2,
            "the stray word `",
        ),
        ((HASH, " hash=7"), 2, "the hash never changed"),
    ];
    side_by_side(&cases, |&(edit, players, cause)| {
        play(
            &game(&[DESYNC, edit]),
            PEERS,
            &format!("--patience 5 --players {players}"),
        )
        .gives(3, &[cause]);
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_game_may_print_on_a_timer_and_have_empty_seats_in_a_countdown() {
    let on_a_timer =
        "self.tick(); self.frame and print(f'tickspec\\tframe={self.frame - 1}', flush=True)";
    let countdown = "self.applied[seat] += self.frame > 120";
    let designs: [&[(&str, &str)]; 2] = [
        &[(PRINT, "pass"), ("self.tick()", on_a_timer)],
        &[
            ("self.applied[seat] += pressed != 0", countdown),
            ("inputs={counts}", "inputs={counts},0,0"),
        ],
    ];
    side_by_side(&designs, |edits| {
        play(&game(edits), STAR, "--cases 3").gives(0, &["3 passed"]);
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_pass_tells_of_large_packets_and_of_a_flag_that_went_to_the_game_but_of_no_secret() {
    let scratch = game(&[
        (".encode(), to)", ".encode().ljust(5000), to)"),
        ("sys.argv[1:]", "sys.argv[1:4]"),
    ]);
    let prefix = if cfg!(unix) { "env API_KEY=xyzzy" } else { "" };
    let ran = scratch.run(&format!(
        "run --cases 1 -- {prefix} {PYTHON} game.py peer {{peers}} {{node}} --max-datagram 5"
    ));
    assert!(
        ran.out.starts_with(&format!("{PYTHON} game.py, seed 1")),
        "{}",
        ran.out
    );
    ran.gives(
        0,
        &[
            "WARN stack.link.mtu",
            "5000 bytes",
            "`--max-datagram` follows `--`, so it went to the game",
        ],
    );
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_log_that_gives_no_line_says_why() {
    let with_cr = "open(f'{self.seat}.log', 'a', newline='').write(f'tickspec {line}\\r')";
    let cases = [
        ("pass", "0.log, never appeared"),
        (with_cr, "has no line end"),
    ];
    side_by_side(&cases, |&(print, cause)| {
        play(
            &game(&[(PRINT, print)]),
            PEERS,
            "--log {node}.log --start-timeout 15",
        )
        .gives(3, &[cause]);
    });
}

#[cfg(unix)]
#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn an_interrupted_run_leaves_no_folder_and_says_that_it_is_no_pass() {
    // Player 0 writes to its folder, and then interrupts the runner.
    let interrupts = "self.frame += 1; self.seat == 0 and self.frame == 9 and (open(sys.argv[4] + '/save', 'w'), os.kill(os.getppid(), 2))";
    let scratch = game(&[
        ("import json", "import json, os"),
        ("self.frame += 1", interrupts),
        ("sys.argv[1:]", "sys.argv[1:4]"),
    ]);
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let mut command = scratch.command(crate::common::TICKSPEC);
    command.env("TMPDIR", scratch.path("tmp"));
    command.args("run --report r.txt -- python3 game.py peer {peers} {node} {dir}".split(' '));
    crate::common::Ran::of(&mut command).gives(130, &["interrupted"]);
    assert_eq!(std::fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
    assert!(
        scratch
            .read("r.txt")
            .contains("It is no pass: the run was interrupted")
    );
}
