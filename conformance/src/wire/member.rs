//! The lockstep members, which a wire file finds in a user's schema.

use tickspec_proto::{Desync, FrameRequest, InputCmd, KickNotice, MatchEnd, StateHash};
use tickspec_reference::codec::Frame;

use super::{ClientMessage, FrameList, ServerMessage, Side, client, server};

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// A frame's number or a seat's, which must not be negative.
    Number,
    /// Bits, for which a sign means nothing.
    Word,
    Hash,
    Frames,
}

#[derive(Debug, PartialEq)]
pub struct Member {
    pub name: &'static str,
    pub side: Side,
    /// In tickspec's schema.
    pub number: u32,
    pub fields: &'static [(&'static str, Content)],
    /// Whether only an optional feature needs it.
    pub is_optional: bool,
}

const fn member(
    name: &'static str,
    side: Side,
    number: u32,
    fields: &'static [(&'static str, Content)],
) -> Member {
    let is_optional = number
        > if matches!(side, Side::Client) {
            client::FRAME_REQUEST
        } else {
            server::FRAMES
        };
    Member {
        name,
        side,
        number,
        fields,
        is_optional,
    }
}

pub const MEMBERS: &[Member] = {
    use Content::*;
    use Side::*;
    &[
        member(
            "input_cmd",
            Client,
            client::INPUT_CMD,
            &[("frame_index", Number), ("input", Word)],
        ),
        member(
            "frame_request",
            Client,
            client::FRAME_REQUEST,
            &[("from", Number), ("to", Number)],
        ),
        member(
            "state_hash",
            Client,
            client::STATE_HASH,
            &[("frame", Number), ("hash", Hash)],
        ),
        member(
            "frames",
            Server,
            server::FRAMES,
            &[("first_frame", Number), ("frames", Frames)],
        ),
        member(
            "match_end",
            Server,
            server::MATCH_END,
            &[("frame_count", Number)],
        ),
        member(
            "kick_notice",
            Server,
            server::KICK_NOTICE,
            &[("seat", Number)],
        ),
        member("desync", Server, server::DESYNC, &[("frame", Number)]),
    ]
};

/// A lockstep message, whichever member it is. `F` is a frame, as words or as bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Flat<F = Frame> {
    /// The member's number in tickspec's schema.
    pub member: u32,
    /// In the order of [`Member::fields`].
    pub numbers: [u64; 2],
    pub frames: Vec<F>,
}

impl<F> Flat<F> {
    fn new(member: u32, first: u32, second: u64) -> Self {
        Self {
            member,
            numbers: [first.into(), second],
            frames: Vec::new(),
        }
    }

    pub fn with_frames<G>(&self, frames: Vec<G>) -> Flat<G> {
        Flat {
            member: self.member,
            numbers: self.numbers,
            frames,
        }
    }
}

pub trait Flatten: Sized {
    /// `None` for a message that is no part of lockstep.
    fn flat(&self) -> Option<Flat>;

    fn from_flat(flat: Flat) -> Self;
}

impl Flatten for ClientMessage {
    fn flat(&self) -> Option<Flat> {
        Some(match self {
            Self::InputCmd(body) => {
                Flat::new(client::INPUT_CMD, body.frame_index, body.input.into())
            }
            Self::FrameRequest(body) => Flat::new(client::FRAME_REQUEST, body.from, body.to.into()),
            Self::StateHash(body) => Flat::new(client::STATE_HASH, body.frame, body.hash),
            _ => return None,
        })
    }

    fn from_flat(
        Flat {
            member, numbers, ..
        }: Flat,
    ) -> Self {
        let [first, second] = numbers.map(|number| number as u32);
        match member {
            client::INPUT_CMD => Self::InputCmd(InputCmd {
                frame_index: first,
                input: second,
            }),
            client::FRAME_REQUEST => Self::FrameRequest(FrameRequest {
                from: first,
                to: second,
            }),
            _ => Self::StateHash(StateHash {
                frame: first,
                hash: numbers[1],
            }),
        }
    }
}

impl Flatten for ServerMessage {
    fn flat(&self) -> Option<Flat> {
        Some(match self {
            Self::Frames(list) => Flat {
                frames: list.frames.clone(),
                ..Flat::new(server::FRAMES, list.first_frame, 0)
            },
            Self::MatchEnd(body) => Flat::new(server::MATCH_END, body.frame_count, 0),
            Self::KickNotice(body) => Flat::new(server::KICK_NOTICE, body.seat, 0),
            Self::Desync(body) => Flat::new(server::DESYNC, body.frame, 0),
            _ => return None,
        })
    }

    fn from_flat(
        Flat {
            member,
            numbers,
            frames,
        }: Flat,
    ) -> Self {
        let number = numbers[0] as u32;
        match member {
            server::FRAMES => Self::Frames(FrameList::new(number, frames)),
            server::MATCH_END => Self::MatchEnd(MatchEnd {
                frame_count: number,
            }),
            server::KICK_NOTICE => Self::KickNotice(KickNotice { seat: number }),
            _ => Self::Desync(Desync { frame: number }),
        }
    }
}
