//! Which packets a receiver knows.

pub use tickspec_proto::schema::{
    CLIENT_PACKET, Kind, SERVER_PACKET, Schema, client, field, server,
};

/// What a receiver understands: the members that it implements, and how many seats a frame has.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub members: &'static [u32],
    pub seats: usize,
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

impl Dialect {
    /// Every member of either packet. A client's have the same numbers as the first few of a
    /// server's.
    pub const EVERYTHING: Self = Self {
        members: &[
            server::FRAMES,
            server::MATCH_END,
            server::KICK_NOTICE,
            server::DESYNC,
            server::WELCOME,
            server::SNAPSHOT,
            server::CHALLENGE,
            server::REFUSAL,
        ],
        seats: 0,
    };
    pub const fn new(members: &'static [u32], seats: usize) -> Self {
        Self { members, seats }
    }

    pub fn implements(self, number: u64) -> bool {
        self.members
            .iter()
            .any(|&member| u64::from(member) == number)
    }
}
