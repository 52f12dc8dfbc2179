//! `probe` and `serve` with a wire file, on loopback.

use std::net::UdpSocket;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tickspec::{Outgoing, Room};

use crate::common::{PYTHON, Ran, TICKSPEC, adapters};
use crate::own_room::{self, Duel};
use crate::udp::{GIVE_UP, Server, receive};
use crate::wire::battle;

/// Probes a room of two seats that runs in this process, and ticks every 8 ms.
fn probe_own(change: fn(&mut Duel), file: &str) -> Ran {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    let (address, is_done) = (socket.local_addr().unwrap(), AtomicBool::new(false));
    let serve = || {
        let (mut room, mut seats) = (Duel::new(&Default::default()), Vec::new());
        change(&mut room);
        while !is_done.load(Relaxed) {
            let (mut buffer, mut sent) = ([0; 2000], Vec::new());
            while let Ok((length, from)) = socket.recv_from(&mut buffer) {
                if !seats.contains(&from) && seats.len() < 2 {
                    seats.push(from);
                }
                if let Some(seat) = seats.iter().position(|&own| own == from) {
                    sent.extend(room.receive(seat, &buffer[..length]));
                }
            }
            if seats.len() == 2 {
                room.start();
            }
            for Outgoing { seat, datagram } in [sent, room.tick()].concat() {
                socket.send_to(&datagram, seats[seat]).ok();
            }
            std::thread::sleep(Duration::from_millis(8));
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(serve);
        let flags = "--seats 2 --redundant-frames 3 --time 100 --timeout 100 --format json";
        let ran = own_room::files().run(&format!("probe {address} --wire {file} {flags}"));
        is_done.store(true, Relaxed);
        ran
    })
}

#[test]
#[ignore = "slow: six probes in real time"]
fn a_room_with_its_own_packets_is_probed_through_a_wire_file() {
    for file in ["duel.yaml", "opaque.yaml"] {
        probe_own(|_| {}, file).exits(0);
        assert_eq!(
            probe_own(|room| room.tail = 2, file).failures(),
            ["room.tail.length"]
        );
        assert_eq!(
            probe_own(|room| room.answers = false, file).failures(),
            ["room.repair.answer"]
        );
    }
}

#[test]
#[ignore = "needs Python, with protobuf and grpcio-tools"]
fn a_room_on_googles_protobuf_passes_through_a_wire_file() {
    let (scratch, room) = (battle(), adapters().join("python/battle_room.py"));
    for file in ["battle.yaml", "opaque.yaml"] {
        scratch
            .run_with(&format!("check --wire {file} -- {PYTHON}"), &[&room])
            .exits(0);
        let server = Server::of(Command::new(PYTHON).arg(&room).args([
            "--seats",
            "2",
            "--loss",
            "0.05",
            "--seconds",
            "120",
        ]));
        scratch
            .run(&format!(
                "probe {} --wire {file} --time 100 --seats 2 --redundant-frames 3",
                server.address
            ))
            .exits(0);
    }
}

#[test]
fn serve_speaks_a_wire_format_and_welcomes_a_client_until_it_plays() {
    let scratch = battle();
    let flags = "serve --listen 127.0.0.1:0 --seats 1 --wire battle.yaml --welcome beef";
    let server = Server::of(scratch.command(TICKSPEC).args(flags.split(' ')));
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(&server.address).unwrap();
    socket.set_read_timeout(Some(GIVE_UP)).unwrap();
    socket.send(b"hello").unwrap();
    assert_eq!(receive(&socket), [0xbe, 0xef]);
    let holds_input = |_| {
        socket.send(b"\x08\x03\x52\x03\x08\x89\x02").unwrap();
        let datagram = receive(&socket);
        assert_eq!(datagram[0], 0x3a);
        datagram.windows(6).any(|frame| frame == [0, 1, 0, 0, 1, 9])
    };
    assert!((0..300).any(holds_input));
    scratch
        .run("serve --wire battle.yaml --listen 0.0.0.0:0")
        .gives(2, &["only on loopback"]);
    scratch
        .run("serve --wire opaque.yaml")
        .gives(2, &["cannot write frames"]);
}
