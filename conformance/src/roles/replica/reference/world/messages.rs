//! What the world's server and its clients tell each other.

use std::collections::BTreeMap;

use prost::Message;

/// No protobuf message starts with this byte, so it tells these packets from the avatars'.
const MARK: u8 = 0;
/// A height is rounded to one of so many steps.
pub const STEPS_PER_UNIT: f64 = 100.0;
/// [replica.link.datagram] With the pool of ids, this keeps a packet within a datagram.
pub const MOST_AT_ONCE: usize = 32;
/// A baseline is never more than so many views older than the view that is sent against it.
pub const OLDEST_BASELINE: u32 = 64;

/// An entity as it is sent. In a delta, a field that is as in the baseline is left out.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Entity {
    #[prost(bool, optional, tag = "1")]
    pub is_shot: Option<bool>,
    #[prost(uint32, optional, tag = "2")]
    pub hp: Option<u32>,
    #[prost(uint32, optional, tag = "3")]
    pub y: Option<u32>,
}

/// All that one player is to know.
#[derive(Clone, Default, PartialEq)]
pub struct View {
    pub entities: BTreeMap<u32, Entity>,
    /// How many of its commands the server has taken up.
    pub commands_done: u32,
}

/// To a player. View 0 is the empty one, which everyone has.
#[derive(Message)]
pub struct Update {
    #[prost(uint32, tag = "1")]
    pub view: u32,
    #[prost(uint32, tag = "2")]
    pub baseline: u32,
    #[prost(btree_map = "uint32, message", tag = "3")]
    pub changed: BTreeMap<u32, Entity>,
    #[prost(uint32, repeated, tag = "4")]
    pub removed: Vec<u32>,
    #[prost(uint32, tag = "5")]
    pub commands_done: u32,
    /// How many of this player's events come before these.
    #[prost(uint32, tag = "6")]
    pub events_before: u32,
    #[prost(uint32, repeated, tag = "7")]
    pub events: Vec<u32>,
}

/// To the server.
#[derive(Message)]
pub struct Report {
    #[prost(uint32, tag = "1")]
    pub newest_view: u32,
    #[prost(uint32, tag = "2")]
    pub events_played: u32,
    /// How many of this player's commands come before these. Each is the height of a shot.
    #[prost(uint32, tag = "3")]
    pub commands_before: u32,
    #[prost(uint32, repeated, tag = "4")]
    pub commands: Vec<u32>,
}

impl Entity {
    /// Every entity has every field, so this is right even where an id has passed to another.
    pub fn without(self, old: Self) -> Self {
        Self {
            is_shot: self.is_shot.filter(|_| self.is_shot != old.is_shot),
            hp: self.hp.filter(|_| self.hp != old.hp),
            y: self.y.filter(|_| self.y != old.y),
        }
    }

    pub fn over(self, old: Self) -> Self {
        Self {
            is_shot: self.is_shot.or(old.is_shot),
            hp: self.hp.or(old.hp),
            y: self.y.or(old.y),
        }
    }
}

pub fn wrapped(message: &impl Message) -> Vec<u8> {
    [vec![MARK], message.encode_to_vec()].concat()
}

/// The message in a packet, if that is one of the world's.
pub fn unwrapped(packet: &[u8]) -> Option<&[u8]> {
    packet.strip_prefix(&[MARK])
}

/// Of a list that follows `before` earlier items, those that come after the `known` ones. With a gap between, none.
pub fn unknown_part(list: &[u32], before: u32, known: u32) -> &[u32] {
    let skipped = known.checked_sub(before);
    skipped
        .and_then(|skipped| list.get(skipped as usize..))
        .unwrap_or_default()
}
