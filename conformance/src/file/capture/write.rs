//! Writing a pcap file of raw IP packets.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use etherparse::PacketBuilder;
use pcap_parser::{LegacyPcapBlock, Linktype, PcapHeader, ToVec};

const HOP_LIMIT: u8 = 64;

pub fn heading() -> Vec<u8> {
    let header = PcapHeader {
        snaplen: 1 << 18,
        network: Linktype::RAW,
        ..PcapHeader::new()
    };
    header.to_vec_raw().expect("a Vec takes any write")
}

/// One datagram, `at` this long after 1970. A corrupt one gets a wrong checksum, as on a real link.
pub fn record(
    at: Duration,
    (from, to): (SocketAddr, SocketAddr),
    datagram: &[u8],
    is_corrupt: bool,
) -> Vec<u8> {
    let wide = |ip| match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    };
    let builder = match (from.ip(), to.ip()) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            PacketBuilder::ipv4(from.octets(), to.octets(), HOP_LIMIT)
        }
        (from, to) => PacketBuilder::ipv6(wide(from).octets(), wide(to).octets(), HOP_LIMIT),
    };
    let mut packet = Vec::new();
    if builder
        .udp(from.port(), to.port())
        .write(&mut packet, datagram)
        .is_err()
    {
        // It is too long for any packet, so no socket has carried it.
        return Vec::new();
    }
    if is_corrupt {
        // Zero would mean that there is no checksum.
        let last = packet.len() - datagram.len() - 1;
        packet[last] = packet[last] % 255 + 1;
    }
    let block = LegacyPcapBlock {
        ts_sec: at.as_secs() as u32,
        ts_usec: at.subsec_micros(),
        caplen: packet.len() as u32,
        origlen: packet.len() as u32,
        data: &packet,
    };
    block.to_vec_raw().expect("a Vec takes any write")
}
