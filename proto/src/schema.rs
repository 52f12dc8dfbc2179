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
            Self::Uint32 | Self::Uint64 => 0,
            Self::Fixed64 => 1,
            Self::Bytes | Self::Frames | Self::Message(_) | Self::Messages(_) => 2,
            Self::Fixed32 | Self::Float => 5,
        }
    }
}

/// A message's fields. Field numbers count from 1, with none left out.
pub type Schema = &'static [(&'static str, Kind)];

pub fn field(schema: Schema, number: u64) -> Option<(&'static str, Kind)> {
    schema
        .get(usize::try_from(number).ok()?.checked_sub(1)?)
        .copied()
}

include!("generated/schema.rs");
