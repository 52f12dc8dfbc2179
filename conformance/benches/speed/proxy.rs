//! What `tickspec proxy` adds to the way of a datagram, or of a message on TCP, at 10,000 a second.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const PER_SECOND: u32 = 10_000;
pub const MESSAGES: u32 = 30_000;
const CLIENTS: usize = 8;
const GIVE_UP: Option<Duration> = Some(Duration::from_secs(1));

/// It begins with the time at which it was sent.
type Message = [u8; 200];

/// The milliseconds that each datagram took, of those that arrived.
pub fn udp_delays(proxy: Option<&str>) -> Vec<f64> {
    let sink = UdpSocket::bind("127.0.0.1:0").unwrap();
    sink.set_read_timeout(GIVE_UP).unwrap();
    socket2::SockRef::from(&sink)
        .set_recv_buffer_size(4 << 20)
        .ok();
    through(proxy, sink.local_addr().unwrap(), |to| {
        let clients = [(); CLIENTS].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        let send = |number: u32, message: &Message| {
            drop(clients[number as usize % CLIENTS].send_to(message, to))
        };
        delays(send, |message| sink.recv(message).is_ok())
    })
}

/// The same of the messages on one connection.
pub fn tcp_delays(proxy: Option<&str>) -> Vec<f64> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    through(proxy, listener.local_addr().unwrap(), |to| {
        let client = TcpStream::connect(to).unwrap();
        client.set_nodelay(true).unwrap();
        let (mut sink, _) = listener.accept().unwrap();
        sink.set_read_timeout(GIVE_UP).unwrap();
        delays(
            |_, message| (&client).write_all(message).unwrap(),
            |message| sink.read_exact(message).is_ok(),
        )
    })
}

fn through(
    proxy: Option<&str>,
    direct: SocketAddr,
    stream: impl Fn(SocketAddr) -> Vec<f64>,
) -> Vec<f64> {
    let Some(tickspec) = proxy else {
        return stream(direct);
    };
    let scratch = tempfile::tempdir().unwrap();
    let mut proxy = Command::new(tickspec)
        .args([
            "proxy",
            "--log",
            "log",
            "--pcap",
            "pcap",
            "--to",
            &direct.to_string(),
        ])
        .current_dir(&scratch)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(proxy.stdout.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    let delays = stream(first.rsplit(' ').next().unwrap().parse().unwrap());
    proxy.kill().and_then(|()| proxy.wait()).unwrap();
    delays
}

fn delays(
    send: impl Fn(u32, &Message) + Sync,
    mut receive: impl FnMut(&mut Message) -> bool,
) -> Vec<f64> {
    let began = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in 0..MESSAGES {
                std::thread::sleep(
                    (Duration::from_secs(1) * number / PER_SECOND).saturating_sub(began.elapsed()),
                );
                let mut message = [0; 200];
                message[..8].copy_from_slice(&began.elapsed().as_secs_f64().to_le_bytes());
                send(number, &message);
            }
        });
        let mut delays = Vec::new();
        let mut message = [0; 200];
        while delays.len() < MESSAGES as usize && receive(&mut message) {
            let sent = f64::from_le_bytes(*message.first_chunk().unwrap());
            delays.push(1000.0 * (began.elapsed().as_secs_f64() - sent));
        }
        delays
    })
}
