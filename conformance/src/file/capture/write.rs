//! Writing a pcap file of raw IP packets.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use etherparse::{IpHeaders, PacketBuilder, PacketBuilderStep};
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

/// The fields of a TCP header that say where a segment stands in its stream.
#[derive(Clone, Copy)]
pub struct TcpPlace {
    pub sequence: u32,
    /// Only the first segment of a connection has none.
    pub acknowledged: Option<u32>,
    pub flag: Option<TcpFlag>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TcpFlag {
    Syn,
    Fin,
    Rst,
}

fn ip_packet(from: SocketAddr, to: SocketAddr) -> PacketBuilderStep<IpHeaders> {
    let wide = |ip| match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    };
    match (from.ip(), to.ip()) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            PacketBuilder::ipv4(from.octets(), to.octets(), HOP_LIMIT)
        }
        (from, to) => PacketBuilder::ipv6(wide(from).octets(), wide(to).octets(), HOP_LIMIT),
    }
}

/// One datagram, `at` this long after 1970. A corrupt one gets a wrong checksum, as on a real link.
pub fn record(
    at: Duration,
    (from, to): (SocketAddr, SocketAddr),
    datagram: &[u8],
    is_corrupt: bool,
) -> Vec<u8> {
    let mut packet = Vec::new();
    let builder = ip_packet(from, to).udp(from.port(), to.port());
    if builder.write(&mut packet, datagram).is_err() {
        // It is too long for any packet, so no socket has carried it.
        return Vec::new();
    }
    if is_corrupt {
        // Zero would mean that there is no checksum.
        let last = packet.len() - datagram.len() - 1;
        packet[last] = packet[last] % 255 + 1;
    }
    block(at, &packet)
}

/// One segment of a stream, which must fit a packet.
pub fn tcp_record(
    at: Duration,
    (from, to): (SocketAddr, SocketAddr),
    place: TcpPlace,
    bytes: &[u8],
) -> Vec<u8> {
    let mut builder = ip_packet(from, to).tcp(from.port(), to.port(), place.sequence, u16::MAX);
    if let Some(number) = place.acknowledged {
        builder = builder.ack(number);
    }
    builder = match place.flag {
        Some(TcpFlag::Syn) => builder.syn(),
        Some(TcpFlag::Fin) => builder.fin(),
        Some(TcpFlag::Rst) => builder.rst(),
        None if bytes.is_empty() => builder,
        None => builder.psh(),
    };
    let mut packet = Vec::new();
    builder
        .write(&mut packet, bytes)
        .expect("a segment fits a packet");
    block(at, &packet)
}

fn block(at: Duration, packet: &[u8]) -> Vec<u8> {
    let block = LegacyPcapBlock {
        ts_sec: at.as_secs() as u32,
        ts_usec: at.subsec_micros(),
        caplen: packet.len() as u32,
        origlen: packet.len() as u32,
        data: packet,
    };
    block.to_vec_raw().expect("a Vec takes any write")
}
