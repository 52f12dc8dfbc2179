//! With segmentation offload, Linux shows a capture a whole batch of datagrams as one. All but the
//! last of them have the same size.

use prost::encoding::{DecodeContext, decode_key, skip_field};
use tickspec_reference::codec::MAX_DATAGRAM;

use crate::wire::{Dialect, Message, WirePacket};

/// A size at which the payload splits into several valid packets, if there is one.
pub fn segment_size<M: Message>(payload: &[u8], dialect: &Dialect) -> Option<usize> {
    let is_packet = |segment: &[u8]| {
        let mut has_member = false;
        let decoded =
            WirePacket::<M>::bytes(segment.to_vec()).decode_each(dialect, |_| has_member = true);
        decoded.is_ok() && has_member
    };
    let mut rest = payload;
    loop {
        let (number, wire_type) = decode_key(&mut rest).ok()?;
        skip_field(wire_type, number, &mut rest, DecodeContext::default()).ok()?;
        let size = payload.len() - rest.len();
        if rest.is_empty() || size > MAX_DATAGRAM {
            return None;
        }
        // Where the size proves nothing, only a field that comes again can begin another packet.
        let may_begin = payload.len() > MAX_DATAGRAM || rest[0] == payload[0];
        if may_begin && payload.chunks(size).all(is_packet) {
            return Some(size);
        }
    }
}
