//! A format that only the user's own Rust functions can read and write.

use std::fmt;

use tickspec_proto::{
    Commands, Desync, FrameRequest, InputCmd, KickNotice, MatchEnd, Snapshot, StateHash,
};

use super::{ClientMessage, FrameList, ServerMessage, WirePacket};

/// What a packet says, whatever its bytes are. The codec chapter defines each member.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Message {
    /// From a lockstep client: its input word.
    InputCmd { frame_index: u32, input: u32 },
    /// From a lockstep client: a request for the frames `from..=to`.
    FrameRequest { from: u32, to: u32 },
    /// From a lockstep client: the hash of its state after a frame.
    StateHash { frame: u32, hash: u64 },
    /// From a predictor: its unacknowledged commands.
    Commands(Commands),
    /// From a room: consecutive frames, each with a word for every seat.
    Frames {
        first_frame: u32,
        frames: Vec<Vec<u32>>,
    },
    /// From a room: the match has ended.
    MatchEnd { frame_count: u32 },
    /// From a room: a seat has been kicked.
    KickNotice { seat: u32 },
    /// From a room: the seats' hashes have no majority.
    Desync { frame: u32 },
    /// From an authority: the state of the arena.
    Snapshot(Snapshot),
}

/// The messages that go one way, as the public type has them.
pub trait Plain: Sized {
    fn plain(self) -> Option<Message>;

    /// One that goes the other way has no member here.
    fn from_plain(message: Message) -> Self;
}

impl Plain for ClientMessage {
    fn plain(self) -> Option<Message> {
        Some(match self {
            Self::InputCmd(InputCmd { frame_index, input }) => {
                Message::InputCmd { frame_index, input }
            }
            Self::FrameRequest(FrameRequest { from, to }) => Message::FrameRequest { from, to },
            Self::StateHash(StateHash { frame, hash }) => Message::StateHash { frame, hash },
            Self::Commands(commands) => Message::Commands(commands),
            Self::Other {} => return None,
        })
    }

    fn from_plain(message: Message) -> Self {
        match message {
            Message::InputCmd { frame_index, input } => {
                Self::InputCmd(InputCmd { frame_index, input })
            }
            Message::FrameRequest { from, to } => Self::FrameRequest(FrameRequest { from, to }),
            Message::StateHash { frame, hash } => Self::StateHash(StateHash { frame, hash }),
            Message::Commands(commands) => Self::Commands(commands),
            _ => Self::Other {},
        }
    }
}

impl Plain for ServerMessage {
    fn plain(self) -> Option<Message> {
        Some(match self {
            Self::Frames(FrameList {
                first_frame,
                frames,
            }) => Message::Frames {
                first_frame,
                frames,
            },
            Self::MatchEnd(MatchEnd { frame_count }) => Message::MatchEnd { frame_count },
            Self::KickNotice(KickNotice { seat }) => Message::KickNotice { seat },
            Self::Desync(Desync { frame }) => Message::Desync { frame },
            Self::Snapshot(snapshot) => Message::Snapshot(snapshot),
            Self::Other {} => return None,
        })
    }

    fn from_plain(message: Message) -> Self {
        match message {
            Message::Frames {
                first_frame,
                frames,
            } => Self::Frames(FrameList {
                first_frame,
                frames,
            }),
            Message::MatchEnd { frame_count } => Self::MatchEnd(MatchEnd { frame_count }),
            Message::KickNotice { seat } => Self::KickNotice(KickNotice { seat }),
            Message::Desync { frame } => Self::Desync(Desync { frame }),
            Message::Snapshot(snapshot) => Self::Snapshot(snapshot),
            _ => Self::Other {},
        }
    }
}

type Encode = dyn Fn(Message) -> Vec<u8> + Send + Sync;
type Decode = dyn Fn(&[u8]) -> Vec<Message> + Send + Sync;

pub struct Translator {
    pub encode: Box<Encode>,
    pub decode: Box<Decode>,
}

impl fmt::Debug for Translator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Translator")
    }
}

impl Translator {
    /// The user's bytes for a packet that the runner sends.
    pub fn write<M: super::Message>(&self, packet: &WirePacket<M>) -> Option<Vec<u8>> {
        match packet {
            WirePacket::Message(message) => message.clone().plain().map(&self.encode),
            WirePacket::Bytes(_) => None,
        }
    }

    /// The messages in a datagram that the implementation has sent.
    pub fn read<M: super::Message>(&self, packet: &WirePacket<M>) -> Vec<WirePacket<M>> {
        let messages = (self.decode)(&packet.datagram()).into_iter();
        messages
            .map(M::from_plain)
            .map(WirePacket::Message)
            .collect()
    }
}
