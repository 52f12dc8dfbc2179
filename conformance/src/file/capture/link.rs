//! The layers below IP in a captured packet.

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket};
use pcap_parser::Linktype;

use super::passed_over::Reason;

const PPP: Linktype = Linktype(9);
/// What most systems call raw IP in memory. Some tools write it to the file as it is.
const NATIVE_RAW: Linktype = Linktype(12);
const PPPOE: Linktype = Linktype(51);

const PPPOE_SESSION: EtherType = EtherType(0x8864);
const PPPOE_HEADER_BYTES: usize = 6;
/// Smaller values in an Ethernet header are lengths, as in a switch's spanning tree packets.
const FIRST_ETHER_TYPE: u16 = 0x600;

/// The IP packet in what was captured on a link.
pub fn ip_packet(link: Linktype, bytes: &[u8]) -> Result<LaxNetSlice<'_>, Reason> {
    match link {
        Linktype::ETHERNET => after_ether_type(bytes, 12, 14),
        Linktype::LINUX_SLL => after_ether_type(bytes, 14, 16),
        Linktype::LINUX_SLL2 => after_ether_type(bytes, 0, 20),
        Linktype::NULL | Linktype::LOOP => raw(after(bytes, 4)?),
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 | NATIVE_RAW => raw(bytes),
        PPP => ppp(bytes.strip_prefix(&[0xff, 0x03]).unwrap_or(bytes)),
        PPPOE => ppp(after(bytes, PPPOE_HEADER_BYTES)?),
        _ => Err(Reason::Link(link.0)),
    }
}

/// A capture on Linux's `any` is one interface to the file. These bytes tell the real ones apart.
pub fn interface_mark(link: Linktype, bytes: &[u8]) -> Option<&[u8]> {
    match link {
        // The direction, and the sender's hardware address.
        Linktype::LINUX_SLL => bytes.get(..14),
        // The interface's index, its kind, and the direction.
        Linktype::LINUX_SLL2 => bytes.get(4..11),
        _ => None,
    }
}

fn after(bytes: &[u8], header: usize) -> Result<&[u8], Reason> {
    bytes.get(header..).ok_or(Reason::Headers)
}

fn raw(bytes: &[u8]) -> Result<LaxNetSlice<'_>, Reason> {
    let packet = LaxSlicedPacket::from_ip(bytes).or(Err(Reason::Headers))?;
    packet.net.ok_or(Reason::Headers)
}

fn after_ether_type(
    bytes: &[u8],
    type_at: usize,
    header: usize,
) -> Result<LaxNetSlice<'_>, Reason> {
    let payload = after(bytes, header)?;
    let outer = EtherType(u16::from_be_bytes([bytes[type_at], bytes[type_at + 1]]));
    let packet = LaxSlicedPacket::from_ether_type(outer, payload);
    // This is what follows any VLAN tags.
    let inner = packet.ether_payload();
    match (packet.net, inner) {
        (Some(net), _) => Ok(net),
        _ if packet.stop_err.is_some() => Err(Reason::Headers),
        (None, Some(inner)) if inner.ether_type == PPPOE_SESSION => {
            ppp(after(inner.payload, PPPOE_HEADER_BYTES)?)
        }
        (None, inner) => match inner.map_or(outer, |inner| inner.ether_type).0 {
            // The last two are PPPoE's discovery, and LLDP.
            ..FIRST_ETHER_TYPE | 0x8863 | 0x88cc => Err(Reason::LinkControl),
            other => Err(Reason::EtherType(other)),
        },
    }
}

fn ppp(bytes: &[u8]) -> Result<LaxNetSlice<'_>, Reason> {
    match bytes {
        // These are IPv4 and IPv6. The two ends may agree to leave out the leading zero.
        [0, 0x21 | 0x57, packet @ ..] | [0x21 | 0x57, packet @ ..] => raw(packet),
        [0x80..=0xff, _, ..] => Err(Reason::LinkControl),
        &[high, low, ..] => Err(Reason::PppProtocol(u16::from_be_bytes([high, low]))),
        _ => Err(Reason::Headers),
    }
}
