//! The UDP datagram in a captured packet.

use std::net::{IpAddr, SocketAddr};

use etherparse::{IpNumber, Ipv6ExtensionSlice, LaxNetSlice, UdpHeader};

use super::passed_over::Reason;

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
    /// IPv4's number for the packet, which a copy shares. IPv6 has none.
    pub(super) identification: Option<u16>,
    checksum: u16,
}

impl<'a> Datagram<'a> {
    pub fn find(net: &LaxNetSlice<'a>, number: u64, seconds: f64) -> Result<Self, Reason> {
        let (from, to, ip): (IpAddr, IpAddr, _) = match net {
            LaxNetSlice::Ipv4(ip) => (
                ip.header().source().into(),
                ip.header().destination().into(),
                ip.payload(),
            ),
            LaxNetSlice::Ipv6(ip) => (
                ip.header().source().into(),
                ip.header().destination().into(),
                ip.payload(),
            ),
            LaxNetSlice::Arp(_) => return Err(Reason::Arp),
        };
        if ip.ip_number.is_ipv6_ext_header_value() && ip.incomplete {
            return Err(Reason::Headers);
        } else if ip.ip_number != IpNumber::UDP {
            return Err(Reason::IpProtocol(ip.ip_number.0));
        } else if is_later_fragment(net) {
            return Err(Reason::LaterFragment);
        }
        let (udp, payload) = UdpHeader::from_slice(ip.payload).or(Err(Reason::Headers))?;
        let length = usize::from(udp.length)
            .checked_sub(UdpHeader::LEN)
            .ok_or(Reason::UdpLength)?;
        // No receiver takes a datagram that claims more than its packet had.
        if length > payload.len() && !ip.incomplete && !ip.fragmented {
            return Err(Reason::UdpLength);
        }
        Ok(Self {
            number,
            seconds,
            from: (from, udp.source_port).into(),
            to: (to, udp.destination_port).into(),
            length,
            payload: &payload[..length.min(payload.len())],
            is_fragment: ip.fragmented,
            identification: match net {
                LaxNetSlice::Ipv4(ip) => Some(ip.header().identification()),
                _ => None,
            },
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
