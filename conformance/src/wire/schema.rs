//! The shape of the packets, for code that walks datagrams that may not decode.

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Uint32,
    Uint64,
    Fixed32,
    Fixed64,
    Float,
    Bytes,
    /// A repeated `bytes` field that holds frames.
    Frames,
    Message(Schema),
    Messages(Schema),
}

impl Kind {
    pub fn wire_type(self) -> u8 {
        match self {
            Uint32 | Uint64 => 0,
            Fixed64 => 1,
            Bytes | Frames | Message(_) | Messages(_) => 2,
            Fixed32 | Float => 5,
        }
    }
}

/// A message's fields. Field numbers count from 1, with none left out.
pub type Schema = &'static [(&'static str, Kind)];

use Kind::{Bytes, Fixed32, Fixed64, Float, Frames, Message, Messages, Uint32, Uint64};

pub fn field(schema: Schema, number: u64) -> Option<(&'static str, Kind)> {
    schema.get(usize::try_from(number).ok()?.checked_sub(1)?).copied()
}

const POSITION: Kind = Message(&[("x", Float), ("y", Float)]);

const COMMAND: Schema = &[
    ("move", Message(&[("target", POSITION)])),
    ("attack", Message(&[("entity_id", Uint64)])),
    ("train", Message(&[("kind", Uint32)])),
];

const UNIT: Schema = &[
    ("id", Uint64),
    ("owner", Uint32),
    ("team", Uint32),
    ("kind", Uint32),
    ("position", POSITION),
    ("health", Uint32),
    ("target", POSITION),
];

const SNAPSHOT: Schema = &[
    ("tick", Uint32),
    ("ack", Uint32),
    ("queued", Uint32),
    ("units", Messages(UNIT)),
    ("resources", Messages(&[("player", Uint32), ("gold", Uint32)])),
];

const WELCOME: Schema = &[
    ("seat", Uint32),
    ("seats", Uint32),
    ("tick_us", Uint32),
    ("mode", Uint32),
    ("redundant_frames", Uint32),
    ("repair_budget", Uint32),
];

pub const CLIENT_PACKET: Schema = &[
    ("input_cmd", Message(&[("frame_index", Uint32), ("input", Fixed32)])),
    ("frame_request", Message(&[("from", Uint32), ("to", Uint32)])),
    ("state_hash", Message(&[("frame", Uint32), ("hash", Fixed64)])),
    (
        "join",
        Message(&[("key", Fixed64), ("cookie", Fixed64), ("token", Bytes), ("epoch", Uint32)]),
    ),
    ("commands", Message(&[("first", Uint32), ("commands", Messages(COMMAND))])),
];

pub const SERVER_PACKET: Schema = &[
    ("frames", Message(&[("first_frame", Uint32), ("frames", Frames)])),
    ("match_end", Message(&[("frame_count", Uint32)])),
    ("kick_notice", Message(&[("seat", Uint32)])),
    ("desync", Message(&[("frame", Uint32)])),
    ("welcome", Message(WELCOME)),
    ("snapshot", Message(SNAPSHOT)),
    ("challenge", Message(&[("cookie", Fixed64)])),
    ("refusal", Message(&[("reason", Uint32)])),
];

/// What a receiver understands: the members that it implements, and how many seats a frame has.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub members: &'static [u32],
    pub seats: usize,
}

impl Dialect {
    /// Every member of either packet.
    pub const EVERYTHING: Self = Self { members: &[1, 2, 3, 4, 5, 6, 7, 8], seats: 0 };
    pub fn implements(self, number: u64) -> bool {
        self.members.iter().any(|&member| u64::from(member) == number)
    }
}
