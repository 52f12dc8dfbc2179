//! Captures of simulated matches, in each form that a capturing tool writes.

use std::net::{IpAddr, SocketAddr};

use etherparse::PacketBuilder;
use tickspec::reference::{lockstep_client, room};

pub const SERVER: &str = "10.0.0.1:5000";
const TICK_US: u64 = 33_000;

#[derive(Clone)]
pub struct Packet {
    pub micros: u64,
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub payload: Vec<u8>,
}

/// The same numbers for the same seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn percent(&mut self, chance: u64) -> bool {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) % 100 < chance
    }
}

/// A match of two seats on the reference, captured at the clients' end.
pub struct Match {
    pub ticks: u64,
    pub redundant_frames: u32,
    /// A client's clock stands still without this, so it never retries.
    pub retries: bool,
    /// The first client's port. It also varies the inputs.
    pub port: u16,
    /// Given the tick, the seat and whether the packet is the server's.
    pub loses: Box<dyn FnMut(u64, usize, bool) -> bool>,
}

impl Default for Match {
    fn default() -> Self {
        Self {
            ticks: 300,
            redundant_frames: 3,
            retries: true,
            port: 7000,
            loses: Box::new(|_, _, _| false),
        }
    }
}

impl Match {
    pub fn play(mut self) -> Vec<Packet> {
        let mut config = room::Config::new(2);
        config.redundant_frames = self.redundant_frames;
        let mut room = room::Room::new(config).unwrap();
        let mut clients = [(); 2].map(|()| {
            lockstep_client::LockstepClient::new(lockstep_client::Config::new(2)).unwrap()
        });
        let server: SocketAddr = SERVER.parse().unwrap();
        let address = |seat: usize| SocketAddr::from(([10, 0, 0, 2], self.port + seat as u16));
        let (mut packets, mut answers) = (Vec::new(), Vec::new());
        room.start();
        for tick in 0..self.ticks {
            let micros = tick * TICK_US;
            answers.extend(room.tick());
            for sent in std::mem::take(&mut answers) {
                if !(self.loses)(tick, sent.seat, true) {
                    clients[sent.seat].receive(&sent.datagram);
                    packets.push(Packet {
                        micros,
                        from: server,
                        to: address(sent.seat),
                        payload: sent.datagram,
                    });
                }
            }
            for (seat, client) in clients.iter_mut().enumerate() {
                while client.consume().is_some() {}
                let input = (tick as u32 / 4 * 7 + seat as u32) << 16 | u32::from(self.port);
                for payload in client.tick(if self.retries { 33 } else { 0 }, input) {
                    if !(self.loses)(tick, seat, false) {
                        answers.extend(room.receive(seat, &payload));
                    }
                    packets.push(Packet {
                        micros,
                        from: address(seat),
                        to: server,
                        payload,
                    });
                }
            }
        }
        packets
    }
}

impl Packet {
    /// As it is on the link with this number.
    pub fn framed(&self, link: u16) -> Vec<u8> {
        let (builder, ether_type, family) = match (self.from.ip(), self.to.ip()) {
            (IpAddr::V4(from), IpAddr::V4(to)) => (
                PacketBuilder::ipv4(from.octets(), to.octets(), 9),
                [8, 0],
                2,
            ),
            (IpAddr::V6(from), IpAddr::V6(to)) => (
                PacketBuilder::ipv6(from.octets(), to.octets(), 9),
                [0x86, 0xdd],
                30,
            ),
            _ => unreachable!(),
        };
        let ppp = [0, if family == 2 { 0x21 } else { 0x57 }];
        let mut bytes = match link {
            9 => [[0xff, 3], ppp].concat(),
            51 => [&[0x11, 0, 0, 1, 0, 0][..], &ppp].concat(),
            0 => vec![family, 0, 0, 0],
            1 => [&[2; 12][..], &[0x81, 0, 0, 7], &ether_type].concat(),
            108 => vec![0, 0, 0, family],
            113 => [&[0; 14][..], &ether_type].concat(),
            276 => [&ether_type[..], &[0; 18]].concat(),
            _ => Vec::new(),
        };
        builder
            .udp(self.from.port(), self.to.port())
            .write(&mut bytes, &self.payload)
            .unwrap();
        bytes
    }
}

/// `word` gives the byte order, and each packet keeps at most `kept` bytes.
pub fn pcap_with(packets: &[Packet], link: u16, word: fn(u32) -> [u8; 4], kept: usize) -> Vec<u8> {
    let version = if word(1)[0] == 1 { 0x4_0002 } else { 0x2_0004 };
    let mut file = [0xa1b2_c3d4, version, 0, 0, kept as u32, link.into()]
        .map(word)
        .concat();
    for packet in packets {
        let bytes = packet.framed(link);
        let kept = &bytes[..bytes.len().min(kept)];
        let (seconds, micros) = (packet.micros / 1_000_000, packet.micros % 1_000_000);
        file.extend(
            [
                1_800_000_000 + seconds as u32,
                micros as u32,
                kept.len() as u32,
                bytes.len() as u32,
            ]
            .map(word)
            .concat(),
        );
        file.extend(kept);
    }
    file
}

pub fn pcap(packets: &[Packet]) -> Vec<u8> {
    pcap_with(packets, 101, u32::to_le_bytes, 65_535)
}

/// With times in nanoseconds.
pub fn pcapng(packets: &[Packet], link: u16) -> Vec<u8> {
    let block = |kind: u32, words: &[u32], data: &[u8]| {
        let mut body = Vec::from_iter(
            words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .chain(data.iter().copied()),
        );
        body.resize(body.len().next_multiple_of(4), 0);
        let length = (body.len() as u32 + 12).to_le_bytes();
        [&kind.to_le_bytes()[..], &length, &body, &length].concat()
    };
    let mut file = block(0x0a0d_0d0a, &[0x1a2b_3c4d, 1, u32::MAX, u32::MAX], &[]);
    file.extend(block(1, &[link.into(), 65_535, 0x1_0009, 9, 0], &[]));
    for packet in packets {
        let (bytes, nanos) = (packet.framed(link), packet.micros * 1000);
        let length = bytes.len() as u32;
        file.extend(block(
            6,
            &[0, (nanos >> 32) as u32, nanos as u32, length, length],
            &bytes,
        ));
    }
    file
}

/// As on loopback, where nothing fills them in.
pub fn without_checksums(packets: &[Packet]) -> Vec<u8> {
    let mut file = pcap(&[]);
    for packet in packets {
        let mut record = pcap(std::slice::from_ref(packet)).split_off(24);
        let end = record.len() - packet.payload.len();
        record[end - 2..end].copy_from_slice(&[0xfe, 0x2b]);
        file.extend(record);
    }
    file
}
