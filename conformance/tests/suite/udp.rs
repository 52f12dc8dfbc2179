//! `serve`, `probe` and the UDP clients, on loopback. Real sockets need real time, so these tests
//! pace themselves by the clock, but none passes or fails on speed.

use std::io::{BufRead, BufReader, ErrorKind, Lines};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::common::{PYTHON, Ran, Scratch, TICKSPEC, adapters, items, run};
use tickspec::reference::admission::{Joiner, Refused, Ticket};
use tickspec::reference::udp::{Error, JoinOptions, LockstepSession};
use tickspec::reference::{Client, PlayerInput, Position};

pub const GIVE_UP: Duration = Duration::from_secs(120);

/// A busy machine must not make a client give up.
fn patiently() -> JoinOptions {
    let mut options = JoinOptions::default();
    options.timeout = GIVE_UP;
    options
}

pub struct Server {
    child: Child,
    log: Lines<BufReader<ChildStdout>>,
    pub address: String,
}

impl Server {
    pub fn of(command: &mut Command) -> Self {
        let mut child = command
            .env_remove("TICKSPEC_TOKEN")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stdout.take().unwrap()).lines();
        let address = log
            .next()
            .unwrap()
            .unwrap()
            .strip_prefix("listening on ")
            .unwrap()
            .to_owned();
        Self {
            child,
            log,
            address,
        }
    }

    pub fn serve(flags: &str) -> Self {
        Self::of(
            Command::new(TICKSPEC)
                .args(["serve", "--listen", "127.0.0.1:0"])
                .args(flags.split_whitespace()),
        )
    }

    fn python(flags: &str) -> Self {
        Self::of(
            Command::new(PYTHON)
                .arg(adapters().join("python/udp_room.py"))
                .args(["--port", "0"])
                .args(flags.split_whitespace()),
        )
    }

    fn probe(&self, flags: &str) -> Ran {
        run(&format!(
            "probe {} --format json --timeout 120 {flags}",
            self.address
        ))
    }

    fn join(&self) -> LockstepSession {
        LockstepSession::join(&self.address, &patiently()).unwrap()
    }

    /// A seat on a bare socket.
    fn raw_seat(&self) -> UdpSocket {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.connect(&self.address).unwrap();
        socket.set_read_timeout(Some(GIVE_UP)).unwrap();
        let mut joiner = Joiner::new(Ticket { key: 1, epoch: 0 }, b"");
        let mut next = joiner.tick(0);
        while let Some(join) = next {
            socket.send(&join).unwrap();
            next = joiner.receive(&receive(&socket));
        }
        socket
    }

    #[cfg(unix)]
    pub fn interrupt(&self) {
        crate::common::signal(&self.child, "-INT");
    }

    /// Waits for the server to end by itself, and returns the rest of its log.
    pub fn finish(mut self) -> String {
        let log = self
            .log
            .by_ref()
            .map(Result::unwrap)
            .collect::<Vec<_>>()
            .join("\n");
        assert!(self.child.wait().unwrap().success(), "{log}");
        log
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub fn receive(socket: &UdpSocket) -> Vec<u8> {
    receive_from(socket).0
}

/// The next datagram. A signal interrupts a read that has a timeout, whatever the signal is for.
pub fn receive_from(socket: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    let mut buffer = [0; 1200];
    loop {
        match socket.recv_from(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            read => {
                return read
                    .map(|(length, from)| (buffer[..length].to_vec(), from))
                    .unwrap();
            }
        }
    }
}

/// Ticks every 2 ms until the match is over, or `frames` have been played.
fn play(session: &mut LockstepSession, frames: usize) -> Vec<Vec<u32>> {
    let (began, mut played) = (Instant::now(), Vec::new());
    let mut clock_ms = 0;
    while !session.is_finished() && played.len() < frames {
        assert!(began.elapsed() < GIVE_UP, "stuck at frame {}", played.len());
        std::thread::sleep(Duration::from_millis(2));
        let elapsed_ms = began.elapsed().as_millis() as u32 - clock_ms;
        clock_ms += elapsed_ms;
        played.extend(
            session
                .tick(elapsed_ms, clock_ms << 8 | (session.welcome().seat + 1))
                .unwrap()
                .into_iter()
                .map(|(_, inputs)| inputs),
        );
    }
    played
}

#[test]
fn sixteen_clients_finish_with_identical_frames_at_20_percent_loss_and_one_rejoins() {
    let server = Server::serve("--seats 16 --frames 3000 --tick-rate 500 --loss 20%");
    let client = |index: usize| {
        let mut session = server.join();
        if index == 0 {
            play(&mut session, 1500);
            let mut options = patiently();
            options.ticket = Some(session.ticket());
            session = LockstepSession::join(&server.address, &options).unwrap();
        }
        play(&mut session, usize::MAX)
    };
    let histories: Vec<_> = std::thread::scope(|scope| {
        (0..16)
            .map(|index| scope.spawn(move || client(index)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|client| client.join().unwrap())
            .collect()
    });
    assert!(
        histories
            .iter()
            .all(|history| history.len() == 3000 && *history == histories[0])
    );
    assert!(
        (0..16).all(|seat| histories[0][2999][seat] & 0xff == seat as u32 + 1),
        "each seat holds its own client's input"
    );
    assert!(server.finish().contains("rejoined"));
}

#[test]
fn the_snapshot_client_moves_its_unit_and_the_authority_agrees() {
    let server = Server::serve("--authority --seats 1 --tick-rate 200 --profile wifi");
    let mut client = Client::join(&server.address, &patiently()).unwrap();
    client.predict_input(PlayerInput::Move {
        target: Position { x: 100.0, y: 200.0 },
    });
    client.predict_input(PlayerInput::Train { kind: 1 });
    let began = Instant::now();
    loop {
        std::thread::sleep(Duration::from_millis(5));
        client.update(0.005).unwrap();
        if let [scout, tank] = &client.get_frontend_snapshot().units[..]
            && scout.position == (100.0, 200.0)
        {
            return assert_eq!((tank.unit_type.as_str(), tank.health), ("tank", (100, 100)));
        }
        assert!(began.elapsed() < GIVE_UP);
    }
}

#[test]
fn a_client_is_told_why_it_has_no_seat() {
    let server = Server::serve("--seats 1 --token secret");
    let mut options = patiently();
    assert!(matches!(
        LockstepSession::join(&server.address, &options),
        Err(Error::Refused(Refused::Token))
    ));
    server.probe("").gives(3, &["refused the join token"]);
    options.token = "secret".to_owned();
    assert!(matches!(
        Client::join(&server.address, &options),
        Err(Error::WrongMode)
    ));
    assert!(matches!(
        LockstepSession::join(&server.address, &options),
        Err(Error::Refused(Refused::NoSeat))
    ));
}

#[cfg(target_os = "linux")]
fn peak_memory_kb(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn a_flood_from_one_seat_does_not_stall_another_and_its_breaches_are_logged() {
    let server = Server::serve("--seats 2 --frames 600 --tick-rate 200 --delay 20");
    let flooder = server.raw_seat();
    let everything: &[u8] = &[0x12, 0x06, 0x10, 0xff, 0xff, 0xff, 0xff, 0x0f];
    let flood = [everything, &[0xff; 1100], &[0x0a; 5000]];
    let mut session = server.join();
    // One of each gets in before the match is over, however late the flood's thread starts.
    receive(&flooder);
    for datagram in flood {
        flooder.send(datagram).unwrap();
    }
    let mut frames = play(&mut session, 100).len();
    #[cfg(target_os = "linux")]
    let before = peak_memory_kb(&server);
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for datagram in flood
                .iter()
                .cycle()
                .take(300_000)
                .take_while(|_| !is_over.load(Relaxed))
            {
                flooder.send(datagram).ok();
            }
        });
        frames += play(&mut session, usize::MAX).len();
        is_over.store(true, Relaxed);
    });
    assert_eq!(frames, 600);
    #[cfg(target_os = "linux")]
    assert!(peak_memory_kb(&server) < before + 4096);
    let log = server.finish();
    assert!(
        log.contains("seat 0 breaks lockstep_client.repair.limit")
            && log.contains("seat 0 breaks lockstep_client.send.valid"),
        "{log}"
    );
    assert!(
        !log.contains("seat 1 breaks lockstep_client.repair")
            && !log.contains("seat 1 breaks lockstep_client.send"),
        "{log}"
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_match_for_its_clients() {
    let server = Server::serve("--seats 1 --tick-rate 200");
    let mut session = server.join();
    let before = play(&mut session, 10).len();
    server.interrupt();
    let frames = before + play(&mut session, usize::MAX).len();
    assert!(
        server
            .finish()
            .contains(&format!("the match has ended after {frames} ticks"))
    );
}

#[test]
fn serve_holds_each_datagram_until_its_trace_lets_one_through() {
    let (scratch, began) = (Scratch::new(), Instant::now());
    scratch.write("link.txt", "500\n");
    let words = "serve --listen 127.0.0.1:0 --seats 1 --trace link.txt".split(' ');
    let server = Server::of(scratch.command(TICKSPEC).args(words));
    server.raw_seat();
    assert!(began.elapsed() >= Duration::from_millis(500));
}

#[test]
fn the_probe_passes_serve_and_lists_what_it_cannot_see() {
    let report = Server::serve("--seats 3 --tick-rate 60 --loss 10% --token t")
        .probe("--token t --time 60")
        .exits(0)
        .json();
    let status = |id: &str| {
        items(&report["rules"])
            .find(|rule| rule["rule"] == id)
            .unwrap()["status"]
            .clone()
    };
    assert_eq!(
        [
            "room.tail.length",
            "room.repair.private",
            "room.packet.drop",
            "room.start.once"
        ]
        .map(status),
        ["passed", "passed", "passed", "unchecked"]
    );
}

#[test]
fn the_probe_catches_faults_over_real_sockets() {
    for (fault, rule) in [
        ("room-exclusive-to", "room.repair.answer"),
        ("room-oversized-repair", "room.send.size"),
        ("room-decode-panic", "stdio.reply.alive"),
        ("room-echoes-tail", "room.send.unasked"),
    ] {
        assert_eq!(
            Server::serve(&format!("--tick-rate 120 --fault {fault}"))
                .probe("--time 60")
                .exits(1)
                .failures(),
            [rule]
        );
    }
}

#[test]
fn the_probe_gives_no_verdict_on_silence() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    run(&format!(
        "probe {} --timeout 0.5",
        silent.local_addr().unwrap()
    ))
    .gives(3, &["nothing answers at 127.0.0.1"]);
    Server::serve("--tick-rate 2")
        .probe("--time 1")
        .gives(3, &["inconclusive"]);
}

#[test]
fn the_probe_names_other_field_numbers_as_the_cause() {
    // A tail as member 9, and one whose `first_frame` is field 3.
    for tail in [
        &[0x4a, 4, 0x12, 2, 0, 0][..],
        &[0x0a, 6, 0x18, 7, 0x12, 2, 0, 0],
    ] {
        let server = UdpSocket::bind("127.0.0.1:0").unwrap();
        server
            .set_read_timeout(Some(Duration::from_millis(20)))
            .unwrap();
        let (address, is_over) = (server.local_addr().unwrap(), AtomicBool::new(false));
        let ran = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    if let Ok((_, client)) = server.recv_from(&mut [0; 2048]) {
                        (0..10).for_each(|_| drop(server.send_to(tail, client)));
                    }
                }
            });
            let ran = run(&format!("probe {address} --timeout 2 --time 3"));
            is_over.store(true, Relaxed);
            ran
        });
        assert_ne!(ran.says("other field numbers").code, 0);
    }
}

#[test]
#[ignore = "needs Python 3"]
fn the_probe_passes_a_room_with_its_own_admission() {
    Server::python("--seats 3 --loss 0.1")
        .probe("--time 60")
        .exits(0);
    Server::python("--seats 2 --loss 0.1 --password hi")
        .probe("--greeting 6869 --seats 2 --time 60")
        .exits(0);
}

#[test]
#[ignore = "slow, and needs Python 3: 40 probes with every core busy"]
fn the_probe_passes_20_times_out_of_20_under_load_and_loss() {
    let is_over = AtomicBool::new(false);
    let results: Vec<Ran> = std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let five = |batch: u64| {
            let servers = (5 * batch..5 * batch + 5).flat_map(|seed| {
                [
                    Server::serve(&format!("--loss 10% --seed {seed}")),
                    Server::python(&format!("--seats 2 --loss 0.1 --seed {seed}")),
                ]
            });
            servers
                .map(|server| scope.spawn(move || server.probe("")))
                .collect::<Vec<_>>()
                .into_iter()
                .map(|probe| probe.join())
        };
        let results: Vec<_> = (0..4).flat_map(five).collect();
        is_over.store(true, Relaxed);
        results.into_iter().map(Result::unwrap).collect()
    });
    let slowest = results
        .into_iter()
        .map(|ran| ran.exits(0).json()["seconds"].as_f64().unwrap())
        .fold(0.0, f64::max);
    println!("the slowest of 40 probes took {slowest} s");
}
