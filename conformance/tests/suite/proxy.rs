//! `proxy`, on loopback, and `audit` on what it records.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::Stdio;
use std::time::Instant;

use crate::common::{Scratch, TICKSPEC, adapters, run};
use crate::udp::{GIVE_UP, Server, receive, receive_from};
use tickspec::reference::lockstep_client::{self, LockstepClient};
use tickspec::reference::room;

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(GIVE_UP)).unwrap();
    socket
}

fn proxy(scratch: &Scratch, to: impl ToString, flags: &str) -> Server {
    Server::of(
        scratch
            .command(TICKSPEC)
            .args(["proxy", "--to", &to.to_string()])
            .args(flags.split_whitespace()),
    )
}

/// The proxy's log without its times, once it has so many packets.
fn fates(scratch: &Scratch, packets: usize) -> Vec<String> {
    let began = Instant::now();
    while scratch.read("fates.tsv").matches('\n').count() < packets + 2 {
        assert!(began.elapsed() < GIVE_UP, "{}", scratch.read("fates.tsv"));
        std::thread::yield_now();
    }
    let log = scratch.read("fates.tsv");
    log.lines()
        .skip(2)
        .map(|line| line.split_once('\t').unwrap().1.replace('\t', " "))
        .collect()
}

#[test]
fn each_client_has_its_own_address_and_network_and_strangers_get_nothing_through() {
    let (scratch, server) = (Scratch::new(), socket());
    let flags = "--to 0 --duplicate 100% --client 1:delay=30 --max-clients 2 --log fates.tsv";
    let proxy = proxy(&scratch, server.local_addr().unwrap(), flags);
    assert!(proxy.address.starts_with("127.0.0.1:"));
    let clients = [socket(), socket(), socket()];
    let ask = |client: usize, payload: &[u8]| -> SocketAddr {
        clients[client].send_to(payload, &proxy.address).unwrap();
        let (heard, from) = receive_from(&server);
        assert_eq!(heard, payload);
        from
    };
    let seen = [ask(0, b""), ask(1, &[1; 1200])];
    assert_ne!(seen[0], seen[1]);
    clients[2].send_to(b"one too many", &proxy.address).unwrap();
    assert_eq!(ask(0, b"again"), seen[0]);
    clients[2].send_to(b"not the server", seen[1]).unwrap();
    server.send_to(b"b", seen[1]).unwrap();
    assert_eq!(receive(&clients[1]), b"b");
    server.send_to(b"a", seen[0]).unwrap();
    assert_eq!([receive(&clients[0]), receive(&clients[0])], [b"a"; 2]);
    let fates = fates(&scratch, 5);
    let first = [
        "0 server 0 delivered 0 -",
        "1 server 1200 delivered 30 -",
        "0 server 5 delivered 0 -",
        "server 1 1 delivered 30 -",
    ];
    assert_eq!(fates[..4], first);
    assert!(fates[4].starts_with("server 0 1 delivered 0 ") && !fates[4].ends_with('-'));
}

#[test]
fn each_direction_waits_for_its_own_trace() {
    let scratch = Scratch::new();
    let server = socket();
    let client = socket();
    // With its headers, a packet of two bytes takes 30 ms up, and 60 ms down.
    scratch.write("up.csv", "s,kbit/s\n0,8\n");
    scratch.write("down.csv", "s,kbit/s\n0,4\n");
    let flags = "--trace-up up.csv --trace-down down.csv --log fates.tsv";
    let proxy = proxy(&scratch, server.local_addr().unwrap(), flags);
    client.send_to(b"up", &proxy.address).unwrap();
    server.send_to(b"ok", receive_from(&server).1).unwrap();
    assert_eq!(receive(&client), b"ok");
    let fates = fates(&scratch, 2);
    assert_eq!(fates[0], "0 server 2 delivered 29 -");
    // At half a byte in a millisecond, it may have to wait for the next whole byte.
    let down = [59, 60].map(|ms| format!("server 0 2 delivered {ms} -"));
    assert!(down.contains(&fates[1]), "{fates:?}");
}

#[test]
fn a_seed_fixes_which_packets_are_lost_and_the_log_says_which() {
    let lost = |seed: u64| {
        let scratch = Scratch::new();
        let server = socket();
        let client = socket();
        let proxy = proxy(
            &scratch,
            server.local_addr().unwrap(),
            &format!("--loss 30% --seed {seed} --log fates.tsv"),
        );
        for number in 0..60 {
            client.send_to(&[number], &proxy.address).unwrap();
        }
        let lost = Vec::from_iter(fates(&scratch, 60).iter().map(|fate| fate.contains("lost")));
        for number in (0..60).filter(|&number| !lost[usize::from(number)]) {
            assert_eq!(receive(&server), [number]);
        }
        lost
    };
    assert_eq!(lost(1), lost(1));
    assert_ne!(lost(1), lost(2));
}

#[test]
fn flags_that_name_nothing_are_refused() {
    for (flags, text) in [
        ("--to 5000", "--to takes the server's address"),
        ("--to 0.0.0.0:5000", "not the address of one server"),
        (
            "--to 127.0.0.1:5000 --listen 127.0.0.1:5000",
            "would send to itself",
        ),
        (
            "--to 127.0.0.1:5000 --to 1 --from 0 --loss 1%",
            "name no link",
        ),
        ("--to 127.0.0.1:5000 --from server", "--from does nothing"),
        ("--to 127.0.0.1:5000 --client 1:los=5%", "'--los'"),
        (
            "--to 127.0.0.1:5000 --client 1:loss=5% --client 1:delay=9",
            "given twice",
        ),
        (
            "--to 127.0.0.1:5000 --pcap no/such/folder",
            "cannot write no/such/folder",
        ),
    ] {
        run(&format!("proxy --time 1 {flags}")).gives(2, &[text]);
    }
}

#[cfg(unix)]
#[test]
fn it_says_that_the_server_never_answered_and_that_a_client_never_came() {
    let scratch = Scratch::new();
    let server = socket();
    let proxy = proxy(
        &scratch,
        server.local_addr().unwrap(),
        "--from 900 --loss 5% --client 500:loss=5%",
    );
    socket().send_to(b"hello", &proxy.address).unwrap();
    receive(&server);
    proxy.interrupt();
    let log = proxy.finish();
    for text in [
        "the server never answered",
        "--from 900 did nothing, since no such client came",
        "--client 500 did nothing, since no such client came",
    ] {
        assert!(log.contains(text), "{log}");
    }
}

/// A room and a client, with the proxy between them. Each waits for what the other has sent, so no
/// speed of the machine changes the match.
struct Ends {
    server: UdpSocket,
    proxy: Server,
}

/// The frame that the client of [`Ends::freeze`] lacks.
const LOST_FRAME: usize = 20;

impl Ends {
    fn new(scratch: &Scratch) -> Self {
        let server = socket();
        // The delay paces the match, so that it lasts for seconds.
        let proxy = proxy(
            scratch,
            server.local_addr().unwrap(),
            "--delay 10 --pcap match.pcap",
        );
        Self { server, proxy }
    }

    /// The room skips three tails and answers no request. The client's clock stands still, so it asks once.
    fn freeze(&self) {
        let mut room = room::Room::new(room::Config::new(1)).unwrap();
        let mut client = LockstepClient::new(lockstep_client::Config::new(1)).unwrap();
        let link = socket();
        room.start();
        for tick in 0..150 {
            while client.consume().is_some() {}
            let sent = client.tick(0, 7);
            for datagram in &sent {
                link.send_to(datagram, &self.proxy.address).unwrap();
            }
            let senders = Vec::from_iter(sent.iter().map(|_| receive_from(&self.server).1));
            let tail = room.tick().remove(0).datagram;
            if !(LOST_FRAME..LOST_FRAME + 3).contains(&tick) {
                self.server.send_to(&tail, senders[0]).unwrap();
                client.receive(&receive(&link));
            }
        }
    }
}

fn assert_explains(scratch: &Scratch, words: &str) {
    scratch.run(words).gives(
        3,
        &[
            &format!("Frame {LOST_FRAME} was asked for once"),
            "The request was never repeated",
        ],
    );
}

#[test]
fn its_capture_explains_the_freeze_of_a_client_that_never_retries() {
    let scratch = Scratch::new();
    Ends::new(&scratch).freeze();
    assert_explains(&scratch, "audit match.pcap");
}

#[test]
#[ignore = "needs tshark, and the right to capture"]
fn a_capture_by_tshark_explains_it_too() {
    let scratch = Scratch::new();
    let ends = Ends::new(&scratch);
    let filter = format!(
        "udp port {}",
        ends.proxy.address.rsplit(':').next().unwrap()
    );
    let mut captures = ["lo", "any"].map(|interface| {
        let flags = [
            "-i",
            interface,
            "-p",
            "-f",
            &filter,
            "-a",
            "duration:120",
            "-w",
            interface,
        ];
        let mut tshark = scratch
            .command("tshark")
            .args(flags)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut said = BufReader::new(tshark.stderr.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("File: ")));
        (tshark, said)
    });
    ends.freeze();
    for (tshark, _) in &mut captures {
        scratch
            .command("kill")
            .arg(tshark.id().to_string())
            .status()
            .unwrap();
        tshark.wait().unwrap();
    }
    for file in ["lo", "any"] {
        assert_explains(&scratch, &format!("audit {file}"));
    }
    // It reads ours, and finds the checksums right.
    let right = [
        "-r",
        "match.pcap",
        "-c",
        "9",
        "-o",
        "udp.check_checksum:TRUE",
        "-T",
        "fields",
        "-e",
        "udp.checksum.status",
    ];
    assert_eq!(
        scratch
            .command("tshark")
            .args(right)
            .output()
            .unwrap()
            .stdout,
        b"1\n".repeat(9)
    );
}

#[test]
#[ignore = "slow: a probe in real time"]
fn a_capture_in_the_users_own_format_is_audited_through_a_wire_file() {
    let scratch = Scratch::new();
    let wire = ["--wire".into(), adapters().join("battle/battle.yaml")];
    let serve = [
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--seats",
        "1",
        "--fault",
        "room-short-tail",
    ];
    let server = Server::of(scratch.command(TICKSPEC).args(serve).args(&wire));
    let proxy = proxy(&scratch, &server.address, "--pcap match.pcap");
    scratch.run_with(
        &format!("probe {} --seats 1 --time 3", proxy.address),
        &wire,
    );
    let ran = scratch
        .run_with("audit match.pcap --redundant-frames 3 --format json", &wire)
        .exits(1);
    assert!(
        ran.failures().contains(&"room.tail.length".to_owned()),
        "{}",
        ran.out
    );
    scratch
        .run("audit match.pcap")
        .gives(2, &["--wire takes your own .proto"]);
}
