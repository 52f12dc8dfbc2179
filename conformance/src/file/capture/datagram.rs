//! The UDP datagram in a captured packet.

use std::net::{IpAddr, SocketAddr};

use etherparse::{
    EtherType, IpNumber, Ipv6ExtensionSlice, LaxNetSlice, LaxSlicedPacket, UdpHeader,
};
use pcap_parser::Linktype;

/// The links that [`Datagram::find`] reads.
pub const LINKS: [Linktype; 8] = [
    Linktype::ETHERNET,
    Linktype::NULL,
    Linktype::LOOP,
    Linktype::LINUX_SLL,
    Linktype::LINUX_SLL2,
    Linktype::RAW,
    Linktype::IPV4,
    Linktype::IPV6,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checksum {
    Right,
    /// A sender may leave it to its network card, so this alone proves no damage.
    Wrong,
    Unknown,
}

pub struct Datagram<'a> {
    /// Its packet's place in the file, from 1 as in Wireshark.
    pub number: u64,
    /// Since the first packet. It never falls.
    pub seconds: f64,
    pub from: SocketAddr,
    pub to: SocketAddr,
    /// How long it was. `payload` is shorter if the capture kept only the start, or it went in
    /// fragments.
    pub length: usize,
    pub payload: &'a [u8],
    pub is_fragment: bool,
    checksum: u16,
}

impl<'a> Datagram<'a> {
    pub fn find(link: Linktype, bytes: &'a [u8], number: u64, seconds: f64) -> Option<Self> {
        let cooked = |type_at: usize, header: usize| {
            let ether_type = u16::from_be_bytes(*bytes.get(type_at..)?.first_chunk()?);
            Some(LaxSlicedPacket::from_ether_type(
                EtherType(ether_type),
                bytes.get(header..)?,
            ))
        };
        let packet = match link {
            Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(bytes).ok()?,
            Linktype::NULL | Linktype::LOOP => LaxSlicedPacket::from_ip(bytes.get(4..)?).ok()?,
            Linktype::LINUX_SLL => cooked(14, 16)?,
            Linktype::LINUX_SLL2 => cooked(0, 20)?,
            _ => LaxSlicedPacket::from_ip(bytes).ok()?,
        };
        let net = packet.net?;
        let (from, to): (IpAddr, IpAddr) = match &net {
            _ if is_later_fragment(&net) => return None,
            LaxNetSlice::Ipv4(ip) => (
                ip.header().source().into(),
                ip.header().destination().into(),
            ),
            LaxNetSlice::Ipv6(ip) => (
                ip.header().source().into(),
                ip.header().destination().into(),
            ),
            _ => return None,
        };
        let ip = net
            .ip_payload_ref()
            .filter(|ip| ip.ip_number == IpNumber::UDP)?;
        let (udp, payload) = UdpHeader::from_slice(ip.payload).ok()?;
        let length = usize::from(udp.length).checked_sub(UdpHeader::LEN)?;
        // No receiver takes a datagram that claims more than its packet had.
        if length > payload.len() && !ip.incomplete && !ip.fragmented {
            return None;
        }
        Some(Self {
            number,
            seconds,
            from: (from, udp.source_port).into(),
            to: (to, udp.destination_port).into(),
            length,
            payload: &payload[..length.min(payload.len())],
            is_fragment: ip.fragmented,
            checksum: udp.checksum,
        })
    }

    pub fn is_whole(&self) -> bool {
        self.payload.len() == self.length
    }

    pub fn checksum(&self) -> Checksum {
        let header = UdpHeader {
            source_port: self.from.port(),
            destination_port: self.to.port(),
            length: (self.length + UdpHeader::LEN) as u16,
            checksum: 0,
        };
        let due = match (self.from.ip(), self.to.ip()) {
            _ if self.checksum == 0 || !self.is_whole() => None,
            (IpAddr::V4(from), IpAddr::V4(to)) => header
                .calc_checksum_ipv4_raw(from.octets(), to.octets(), self.payload)
                .ok(),
            (IpAddr::V6(from), IpAddr::V6(to)) => header
                .calc_checksum_ipv6_raw(from.octets(), to.octets(), self.payload)
                .ok(),
            _ => None,
        };
        match due {
            None => Checksum::Unknown,
            Some(due) if due == self.checksum => Checksum::Right,
            Some(_) => Checksum::Wrong,
        }
    }
}

/// Only the first fragment has the UDP header.
fn is_later_fragment(net: &LaxNetSlice<'_>) -> bool {
    match net {
        LaxNetSlice::Ipv4(ip) => ip.header().fragments_offset().value() > 0,
        LaxNetSlice::Ipv6(ip) => ip.extensions().clone().into_iter().any(|extension| {
            matches!(extension, Ipv6ExtensionSlice::Fragment(fragment) if fragment.fragment_offset().value() > 0)
        }),
        _ => false,
    }
}
