//! What `tickspec proxy` adds to a datagram's way, at 10,000 a second.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const PER_SECOND: u32 = 10_000;
pub const DATAGRAMS: u32 = 30_000;
const CLIENTS: usize = 8;

/// The milliseconds that each datagram took, of those that arrived.
pub fn delays(through_proxy: Option<&str>) -> Vec<f64> {
    let (sink, scratch) = (
        UdpSocket::bind("127.0.0.1:0").unwrap(),
        tempfile::tempdir().unwrap(),
    );
    sink.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
    socket2::SockRef::from(&sink)
        .set_recv_buffer_size(4 << 20)
        .ok();
    let direct = sink.local_addr().unwrap();
    let Some(tickspec) = through_proxy else {
        return stream(direct, &sink);
    };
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
    let delays = stream(first.rsplit(' ').next().unwrap().parse().unwrap(), &sink);
    proxy.kill().and_then(|()| proxy.wait()).unwrap();
    delays
}

fn stream(to: SocketAddr, sink: &UdpSocket) -> Vec<f64> {
    let clients = [(); CLIENTS].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let began = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (number, client) in (0..DATAGRAMS).zip(clients.iter().cycle()) {
                std::thread::sleep(
                    (Duration::from_secs(1) * number / PER_SECOND).saturating_sub(began.elapsed()),
                );
                let mut datagram = [0; 200];
                datagram[..8].copy_from_slice(&began.elapsed().as_secs_f64().to_le_bytes());
                client.send_to(&datagram, to).unwrap();
            }
        });
        let (mut delays, mut datagram) = (Vec::new(), [0; 200]);
        while delays.len() < DATAGRAMS as usize && sink.recv(&mut datagram).is_ok() {
            let sent = f64::from_le_bytes(*datagram.first_chunk().unwrap());
            delays.push(1000.0 * (began.elapsed().as_secs_f64() - sent));
        }
        delays
    })
}
