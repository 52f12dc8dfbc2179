//! Decoded packets, in the JSON form of the stdio protocol.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost::{DecodeError, Message as _};
use serde::{Deserialize, Serialize};
use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{
    ClientPacket, Commands, Desync, FrameRequest, Frames, InputCmd, KickNotice, MatchEnd,
    ServerPacket, Snapshot, StateHash,
};
use tickspec_reference::codec::{self, Frame};

use super::translator::Plain;
use super::{CLIENT_PACKET, Dialect, Flatten, SERVER_PACKET, Schema, Side, client, server};
use crate::base::Data;

/// The messages that go one way.
pub trait Message: Data + PartialEq + Flatten + Plain {
    const SIDE: Side;

    /// The member's field number, or 0 for one that the runner does not know.
    fn member(&self) -> u32;

    /// In tickspec's own format.
    fn encode(&self) -> Vec<u8>;

    /// Decodes that format, as a receiver whose schema has only the dialect's members.
    fn decode(datagram: &[u8], dialect: &Dialect) -> Result<Self, String>;

    /// Refuses what JSON can say and a datagram cannot.
    fn validate(&self, _seats: usize) -> Result<(), String> {
        Ok(())
    }

    /// Whether the codec drops it, though it can be encoded.
    fn is_dropped(&self) -> bool {
        false
    }
}

fn merge_members<M>(
    mut datagram: &[u8],
    packet: Schema<'_>,
    dialect: &Dialect,
    merge: impl Fn(&mut Option<M>, u32, WireType, &mut &[u8]) -> Result<(), DecodeError>,
) -> Result<Option<M>, String> {
    let mut member = None;
    while !datagram.is_empty() {
        let merged = decode_key(&mut datagram).and_then(|(number, wire_type)| {
            // One dialect may serve both packets, and prost panics on a number that a oneof lacks.
            if dialect.implements(number.into()) && packet.field(number.into()).is_some() {
                merge(&mut member, number, wire_type, &mut datagram)
            } else {
                skip_field(wire_type, number, &mut datagram, DecodeContext::default())
            }
        });
        merged.map_err(|error| error.to_string())?;
    }
    Ok(member)
}

/// Declares a message enum. It is read through a struct of options, so that JSON may hold members
/// that are null or unknown, while a vector file, which checks the keys of structs, may not.
macro_rules! messages {
    ($(#[$doc:meta])* $name:ident, $members:ident $members_name:literal { $($variant:ident $key:ident: $body:ty = $number:path,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case", try_from = $members_name)]
        pub enum $name {
            $($variant($body),)*
            /// No member, or one that the receiver does not implement.
            #[serde(untagged)]
            Other {},
        }

        /// A decoded packet: one of these keys.
        #[derive(Deserialize)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
        struct $members { $($key: Option<$body>,)* }

        impl TryFrom<$members> for $name {
            type Error = &'static str;

            fn try_from(members: $members) -> Result<Self, Self::Error> {
                let mut message = Self::Other {};
                $(if let Some(body) = members.$key {
                    if message.number() != 0 {
                        return Err("a packet holds one member");
                    }
                    message = Self::$variant(body);
                })*
                Ok(message)
            }
        }

        impl $name {
            fn number(&self) -> u32 {
                match self { $(Self::$variant(_) => $number,)* Self::Other {} => 0 }
            }
        }
    };
}

messages! {
    /// A packet from a client.
    ClientMessage, ClientMembers "ClientMembers" {
        InputCmd input_cmd: InputCmd = client::INPUT_CMD,
        FrameRequest frame_request: FrameRequest = client::FRAME_REQUEST,
        StateHash state_hash: StateHash = client::STATE_HASH,
        Commands commands: Commands = client::COMMANDS,
    }
}

messages! {
    /// A packet from a server.
    ServerMessage, ServerMembers "ServerMembers" {
        Frames frames: FrameList = server::FRAMES,
        MatchEnd match_end: MatchEnd = server::MATCH_END,
        KickNotice kick_notice: KickNotice = server::KICK_NOTICE,
        Desync desync: Desync = server::DESYNC,
        Snapshot snapshot: Snapshot = server::SNAPSHOT,
    }
}

/// `Frames`, with each frame as a word for every seat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct FrameList {
    pub first_frame: u32,
    pub frames: Vec<Frame>,
}

impl FrameList {
    pub fn new(first_frame: u32, frames: Vec<Frame>) -> Self {
        Self {
            first_frame,
            frames,
        }
    }

    /// How many frames fit a datagram, whatever they hold.
    pub fn capacity(seats: usize) -> u32 {
        ((codec::MAX_DATAGRAM - 9) / (4 + 4 * seats)) as u32
    }

    /// How many frames with no active seat fit a datagram.
    pub const IDLE_CAPACITY: u32 = (codec::MAX_DATAGRAM as u32 - 9) / 4;

    pub fn idle(first_frame: u32, count: u32, seats: usize) -> Self {
        Self {
            first_frame,
            frames: vec![vec![0; seats]; count as usize],
        }
    }

    /// One more than the number of the last frame.
    pub fn end(&self) -> u64 {
        u64::from(self.first_frame) + self.frames.len() as u64
    }

    /// Drops the words of seats that a smaller match lacks.
    pub fn fit(&mut self, seats: usize) {
        for frame in &mut self.frames {
            frame.truncate(seats);
        }
    }

    pub fn numbered(&self) -> impl Iterator<Item = (u64, &Frame)> {
        (u64::from(self.first_frame)..).zip(&self.frames)
    }
}

impl Message for ClientMessage {
    const SIDE: Side = Side::Client;

    fn member(&self) -> u32 {
        self.number()
    }

    fn encode(&self) -> Vec<u8> {
        let msg = match self.clone() {
            Self::InputCmd(body) => Some(ClientMsg::InputCmd(body)),
            Self::FrameRequest(body) => Some(ClientMsg::FrameRequest(body)),
            Self::StateHash(body) => Some(ClientMsg::StateHash(body)),
            Self::Commands(body) => Some(ClientMsg::Commands(body)),
            Self::Other {} => None,
        };
        ClientPacket { msg }.encode_to_vec()
    }

    fn decode(datagram: &[u8], dialect: &Dialect) -> Result<Self, String> {
        let merge = |member: &mut _, number, wire_type, rest: &mut &[u8]| {
            ClientMsg::merge(member, number, wire_type, rest, DecodeContext::default())
        };
        Ok(
            match merge_members(datagram, CLIENT_PACKET, dialect, merge)? {
                Some(ClientMsg::InputCmd(body)) => Self::InputCmd(body),
                Some(ClientMsg::FrameRequest(body)) => Self::FrameRequest(body),
                Some(ClientMsg::StateHash(body)) => Self::StateHash(body),
                Some(ClientMsg::Commands(body)) => Self::Commands(body),
                _ => Self::Other {},
            },
        )
    }
}

impl Message for ServerMessage {
    const SIDE: Side = Side::Server;

    fn member(&self) -> u32 {
        self.number()
    }

    fn encode(&self) -> Vec<u8> {
        let msg = match self {
            Self::Frames(FrameList {
                first_frame,
                frames,
            }) => {
                let frames = frames
                    .iter()
                    .map(|inputs| codec::encode_frame(inputs))
                    .collect();
                Some(ServerMsg::Frames(Frames {
                    first_frame: *first_frame,
                    frames,
                }))
            }
            Self::MatchEnd(body) => Some(ServerMsg::MatchEnd(*body)),
            Self::KickNotice(body) => Some(ServerMsg::KickNotice(*body)),
            Self::Desync(body) => Some(ServerMsg::Desync(*body)),
            Self::Snapshot(body) => Some(ServerMsg::Snapshot(body.clone())),
            Self::Other {} => None,
        };
        ServerPacket { msg }.encode_to_vec()
    }

    fn decode(datagram: &[u8], dialect: &Dialect) -> Result<Self, String> {
        let merge = |member: &mut _, number, wire_type, rest: &mut &[u8]| {
            ServerMsg::merge(member, number, wire_type, rest, DecodeContext::default())
        };

        if let Some(list) = plain_frames(datagram, dialect) {
            return Ok(Self::Frames(list));
        }
        Ok(
            match merge_members(datagram, SERVER_PACKET, dialect, merge)? {
                Some(ServerMsg::Frames(Frames {
                    first_frame,
                    frames,
                })) => {
                    let decode = |bytes: &Vec<u8>| {
                        codec::decode_frame(bytes, dialect.seats).map_err(|error| {
                            format!(
                                "the frame \"{}\" is rejected: {error}",
                                const_hex::encode(bytes)
                            )
                        })
                    };
                    Self::Frames(FrameList {
                        first_frame,
                        frames: frames.iter().map(decode).collect::<Result<_, _>>()?,
                    })
                }
                Some(ServerMsg::MatchEnd(body)) => Self::MatchEnd(body),
                Some(ServerMsg::KickNotice(body)) => Self::KickNotice(body),
                Some(ServerMsg::Desync(body)) => Self::Desync(body),
                Some(ServerMsg::Snapshot(body)) => Self::Snapshot(body),
                _ => Self::Other {},
            },
        )
    }

    fn validate(&self, seats: usize) -> Result<(), String> {
        match self {
            Self::Frames(list) => list
                .frames
                .iter()
                .try_for_each(|frame| validate_frame(frame, seats)),
            _ => Ok(()),
        }
    }

    fn is_dropped(&self) -> bool {
        matches!(self, Self::Frames(list) if list.end() > 1 << 32)
    }
}

/// Decodes a valid `Frames` that has nothing odd about it, without prost's copy of each frame.
/// Checking a room over stdio is a fifth slower without it.
fn plain_frames(datagram: &[u8], dialect: &Dialect) -> Option<FrameList> {
    let mut rest = datagram
        .strip_prefix(&[0x0a])
        .filter(|_| dialect.implements(1))?;
    decode_varint(&mut rest)
        .ok()
        .filter(|&length| length == rest.len() as u64)?;
    let mut list = FrameList::default();
    while let Some(tag) = rest.split_off_first() {
        let number = decode_varint(&mut rest).ok()?;
        match tag {
            0x08 => list.first_frame = number.try_into().ok()?,
            0x12 => {
                let frame = rest.split_off(..usize::try_from(number).ok()?)?;
                list.frames
                    .push(codec::decode_frame(frame, dialect.seats).ok()?);
            }
            _ => return None,
        }
    }
    Some(list)
}

pub fn validate_frame(frame: &[u32], seats: usize) -> Result<(), String> {
    match frame.len() {
        length if length == seats => Ok(()),
        length => Err(format!(
            "a frame must list a word for each of the {seats} seats, but one lists {length}"
        )),
    }
}
