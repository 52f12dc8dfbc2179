//! Which packets a receiver knows, and how it writes them.

use std::sync::Arc;

use super::{
    CLIENT_PACKET, Flat, Format, Layout, Message, SERVER_PACKET, Schema, Side, WirePacket, client,
    server,
};
use tickspec_reference::codec::MAX_DATAGRAM;

/// What a receiver understands: the members that it implements, by their numbers in tickspec's
/// schema, and how many seats a frame has.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub members: &'static [u32],
    pub seats: usize,
    /// The user's wire format, in place of tickspec's.
    pub format: Option<Arc<Format>>,
}

/// The members that every lockstep client sends, and that every room does.
pub const CLIENT_CORE: &[u32] = &[client::INPUT_CMD, client::FRAME_REQUEST];
pub const SERVER_CORE: &[u32] = &[server::FRAMES, server::MATCH_END];

/// With the feature `arbiter`.
pub const CLIENT_ALL: &[u32] = &[client::INPUT_CMD, client::FRAME_REQUEST, client::STATE_HASH];
pub const SERVER_ALL: &[u32] = &[
    server::FRAMES,
    server::MATCH_END,
    server::KICK_NOTICE,
    server::DESYNC,
];

/// Ends inside its first tag, so it is malformed in any schema.
const MALFORMED: [u8; 1] = [0x80];

impl Dialect {
    /// Every member of either packet. A client's have the same numbers as the first few of a
    /// server's.
    pub const EVERYTHING: Self = Self::new(
        &[
            server::FRAMES,
            server::MATCH_END,
            server::KICK_NOTICE,
            server::DESYNC,
            server::WELCOME,
            server::SNAPSHOT,
            server::CHALLENGE,
            server::REFUSAL,
        ],
        0,
    );

    pub const fn new(members: &'static [u32], seats: usize) -> Self {
        Self {
            members,
            seats,
            format: None,
        }
    }

    /// The same members in the user's format, if there is one.
    pub fn in_format(self, format: &Option<Arc<Format>>) -> Self {
        Self {
            format: format.clone(),
            ..self
        }
    }

    pub fn implements(&self, number: u64) -> bool {
        self.members
            .iter()
            .any(|&member| u64::from(member) == number)
    }

    pub fn schema(&self, side: Side) -> Schema<'_> {
        match &self.format {
            Some(format) => format.schema(side),
            None => [CLIENT_PACKET, SERVER_PACKET][side as usize],
        }
    }

    pub fn layout(&self) -> Layout {
        self.format
            .as_ref()
            .map_or(Layout::OWN, |format| format.layout)
    }

    pub fn encode<M: Message>(&self, message: &M) -> Vec<u8> {
        match &self.format {
            Some(format) => format.encode(message),
            None => message.encode(),
        }
    }

    /// Whether the receiver has members or fields that no rule describes, such as one to leave the
    /// match. An ambiguous datagram may then do anything but crash it.
    pub fn has_extras(&self, side: Side) -> bool {
        self.format
            .as_ref()
            .is_some_and(|format| format.has_extras(side, self))
    }

    /// What a datagram in this dialect says, as datagrams of tickspec's format.
    pub fn to_own<M: Message>(&self, datagram: &[u8]) -> Vec<Vec<u8>> {
        let (packet, mut own) = (WirePacket::<M>::bytes(datagram.to_vec()), Vec::new());
        match packet.decode_each(self, |message| own.push(message.encode())) {
            Err(_) => vec![MALFORMED.to_vec()],
            Ok(()) if own.is_empty() => vec![Vec::new()],
            Ok(()) => own,
        }
    }

    /// The reverse. What was invalid or too long stays so.
    pub fn translated<M: Message>(&self, own: &[u8]) -> Vec<Vec<u8>> {
        // Code with no arbiter may use those numbers for members of its own.
        let decode = |members| M::decode(own, &Self::new(members, self.seats));
        match (
            &self.format,
            decode(self.members).or_else(|_| decode(SERVER_CORE)),
        ) {
            (None, _) => vec![own.to_vec()],
            (Some(format), Err(_)) if M::SIDE == Side::Server && !format.layout.is_opaque() => {
                let bad_frame = Flat {
                    member: server::FRAMES,
                    numbers: [0; 2],
                    frames: vec![vec![0xff]],
                };
                vec![format.reflect.write(Side::Server, &bad_frame)]
            }
            (_, Err(_)) => vec![MALFORMED.to_vec()],
            (_, Ok(message)) if own.len() > MAX_DATAGRAM => vec![self.encode(&message)],
            (Some(format), Ok(message)) => {
                let parts = format.split(message).into_iter();
                parts.map(|part| format.encode(&part)).collect()
            }
        }
    }
}
