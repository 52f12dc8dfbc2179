//! TCP through the relay, by way of `proxy` and of `run`.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use crate::common::{PYTHON, Scratch, TICKSPEC};
use crate::udp::{GIVE_UP, Server};

/// A client's end and the server's, and the proxy between them.
fn connection(scratch: &Scratch, flags: &str) -> (TcpStream, TcpStream, Server) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let to = listener.local_addr().unwrap().to_string();
    let proxy = Server::of(
        scratch
            .command(TICKSPEC)
            .args(["proxy", "--to", &to])
            .args(flags.split_whitespace()),
    );
    let client = TcpStream::connect(&proxy.address).unwrap();
    let (server, _) = listener.accept().unwrap();
    for end in [&client, &server] {
        end.set_read_timeout(Some(GIVE_UP)).unwrap();
    }
    (client, server, proxy)
}

fn rest_of(mut stream: &TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_stream_arrives_whole_and_in_order_through_any_network_and_may_be_half_closed() {
    let flags =
        "--loss 30% --duplicate 50% --corrupt 50% --jitter 20 --reorder 50% --split 3 --merge 5";
    let (mut client, mut server, _proxy) = connection(&Scratch::new(), flags);
    let sent = Vec::from_iter((0..600_000u32).map(|number| (number % 251) as u8));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            client.write_all(&sent).unwrap();
            client.shutdown(Shutdown::Write).unwrap();
        });
        assert!(rest_of(&server) == sent);
    });
    server.write_all(b"thanks").unwrap();
    drop(server);
    assert_eq!(rest_of(&client), b"thanks");
}

#[test]
fn a_reader_that_stops_holds_the_writer_up_and_loses_nothing() {
    const MORE_THAN_ANY_BUFFERS: usize = 200 << 20;
    let (mut client, server, _proxy) = connection(&Scratch::new(), "");
    client
        .set_write_timeout(Some(Duration::from_millis(300)))
        .unwrap();
    let mut written = 0;
    while let Ok(length) = client.write(&[7; 1 << 16]) {
        written += length;
        assert!(written < MORE_THAN_ANY_BUFFERS);
    }
    client.shutdown(Shutdown::Write).unwrap();
    assert_eq!(rest_of(&server).len(), written);
}

#[test]
fn a_cut_is_seen_as_a_close_or_as_a_reset() {
    let (client, server, _proxy) = connection(&Scratch::new(), "--cut close --cut-after 500ms");
    assert!(rest_of(&client).is_empty() && rest_of(&server).is_empty());
    let (mut client, _server, _proxy) =
        connection(&Scratch::new(), "--cut reset --cut-after 500ms");
    assert_eq!(
        client.read(&mut [0]).unwrap_err().kind(),
        ErrorKind::ConnectionReset
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs tshark"]
fn tshark_reads_the_capture_of_a_stream_and_finds_nothing_wrong() {
    let scratch = Scratch::new();
    let (mut client, mut server, _proxy) = connection(&scratch, "--pcap match.pcap");
    client.write_all(b"GET /lobby HTTP/1.1\r\n\r\n").unwrap();
    client.shutdown(Shutdown::Write).unwrap();
    rest_of(&server);
    server
        .write_all(b"HTTP/1.1 418 Full\r\nContent-Length: 0\r\n\r\n")
        .unwrap();
    drop(server);
    rest_of(&client);
    let shown = |filter: &str| {
        let words = [
            "-r",
            "match.pcap",
            "-o",
            "tcp.check_checksum:TRUE",
            "-Y",
            filter,
        ];
        scratch
            .command("tshark")
            .args(words)
            .output()
            .unwrap()
            .stdout
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
    };
    let began = std::time::Instant::now();
    while shown("tcp.flags.fin == 1") < 2 {
        assert!(began.elapsed() < 4 * GIVE_UP);
    }
    assert_eq!(
        shown("http.request.uri == \"/lobby\" || http.response.code == 418"),
        2
    );
    assert_eq!(shown("tcp.checksum.status != 1 || tcp.analysis.flags"), 0);
}

/// The server counts frames, and each player prints them. A frame is one line.
const TCP_GAME: &str = r#"
import socket, sys, time
if sys.argv[1] == "server":
    listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
    players = [listener.accept()[0] for _ in range(2)]
    for frame in range(10**6):
        for player in players:
            player.sendall(b"%06d\n" % frame)
        time.sleep(0.03)
server = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
for line in server.makefile("rb"):
    assert len(line) >= 7
    server.sendall(b".")
    print(f"tickspec frame={int(line)} hash={int(line)}", flush=True)
"#;

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_game_on_tcp_is_run_and_one_that_takes_a_read_for_a_message_fails() {
    let scratch = Scratch::new();
    let server = format!("{PYTHON} game.py server {{port}}");
    let words = [
        "--server",
        &server,
        "--",
        PYTHON,
        "game.py",
        "player",
        "{server_port}",
    ];
    scratch.write("game.py", TCP_GAME);
    scratch
        .run_with("run --timeout-ms 3000 --cases 8", &words)
        .gives(0, &["8 passed"]);
    scratch.write(
        "game.py",
        TCP_GAME.replace(
            "server.makefile(\"rb\")",
            "iter(lambda: server.recv(7), b'')",
        ),
    );
    scratch
        .run_with("run --timeout-ms 3000", &words)
        .gives(1, &["run.process.alive", "split"]);
}
