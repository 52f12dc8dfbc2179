//! A codec's pairs: packets that are at two edges at once, in what they hold or how they are written.

use tickspec_reference::codec::{MAX_DATAGRAM, encode_frame};

use super::{client_message, server_message};
use crate::case::Steps;
use crate::dice::Dice;
use crate::pairs::{Edges, case_count};
use crate::role::{Brief, Generator, Script};
use crate::roles::codec::{CodecConfig, CodecRole, Step};
use crate::wire::message::{FrameList, Message, ServerMessage};
use crate::wire::mutate::with_bad_frame;
use crate::wire::packet::Hex;
use crate::wire::style::{STYLES, Style, styled};

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    ManySeats,
    /// Each frame is much like the one before.
    LikeFrames,
    /// The packet's length is one at which a varint grows, or the longest.
    ExactLength,
    LastNumbers,
    BadFrame,
    /// Another member comes first, and loses.
    TwoMembers,
    CutShort,
    Styled(Style),
}

const EDGES: [Edge; 13] = [
    Edge::ManySeats,
    Edge::LikeFrames,
    Edge::ExactLength,
    Edge::LastNumbers,
    Edge::BadFrame,
    Edge::TwoMembers,
    Edge::CutShort,
    Edge::Styled(STYLES[0]),
    Edge::Styled(STYLES[1]),
    Edge::Styled(STYLES[2]),
    Edge::Styled(STYLES[3]),
    Edge::Styled(STYLES[4]),
    Edge::Styled(STYLES[5]),
];

pub const GENERATOR: Generator<CodecRole> =
    Generator { make: generate, cases: case_count(EDGES.len()), long_cases: 0 };

fn generate(dice: &mut Dice, brief: &Brief<'_>) -> Script<CodecRole> {
    let edges = Edges::draw(&EDGES, brief.index, dice);
    let seats = if edges.has(Edge::ManySeats) { dice.range(9..=16) as usize } else { dice.seats() };
    let config = brief.hello.fix(CodecConfig { seats });
    let mut steps = Steps::new();
    for _ in 0..12 {
        let list = frames(&edges, config.seats, dice);
        for inputs in list.frames.iter().take(2) {
            steps.push(Step::EncodeFrame { inputs: inputs.clone() });
            steps.push(Step::DecodeFrame { bytes: Hex(encode_frame(inputs)) });
        }
        let message = ServerMessage::Frames(list);
        if !message.is_dropped() {
            steps.push(Step::EncodeServer { message: message.clone() });
        }
        let other = server_message(dice, config.seats, false);
        let end = ServerMessage::MatchEnd(tickspec_proto::MatchEnd { frame_count: dice.word() });
        steps.push(Step::DecodeServer { bytes: written(&message, &end, &edges, dice) });
        steps.push(Step::DecodeServer { bytes: written(&end, &other, &edges, dice) });
        for _ in 0..3 {
            let (message, other) = (client_message(dice), client_message(dice));
            steps.push(Step::DecodeClient { bytes: written(&message, &other, &edges, dice) });
        }
    }
    (config, steps.0)
}

fn frames(edges: &Edges<Edge>, seats: usize, dice: &mut Dice) -> FrameList {
    let is_busy = dice.one_in(2);
    let mut list = FrameList { first_frame: dice.word() >> 1, frames: Vec::new() };
    let mut frame: Vec<u32> = (0..seats).map(|_| dice.word().max(is_busy.into())).collect();
    for _ in 0..dice.small(FrameList::capacity(seats).min(12)) {
        list.frames.push(frame.clone());
        frame =
            if edges.has(Edge::LikeFrames) { dice.like_frame(&frame) } else { dice.frame(seats) };
    }
    if edges.has(Edge::LastNumbers) {
        list.first_frame = dice.near(u32::MAX - (list.frames.len() as u32 - 1));
    }
    if edges.has(Edge::ExactLength) {
        let length = dice.pick(&[127, 128, 129, 255, 256, 512, 1024, MAX_DATAGRAM - 3]);
        fit_length(&mut list, length, seats);
    }
    list
}

/// Makes the body of a `Frames` this long. Each frame takes a multiple of 4 bytes, and `first_frame`
/// the rest.
fn fit_length(list: &mut FrameList, length: usize, seats: usize) {
    let (first_frame, header) = [(1 << 14, 4), (1 << 21, 5), (5, 2), (300, 3)][length % 4];
    let size = |frames: &[Vec<u32>]| {
        frames.iter().map(|frame| 2 + encode_frame(frame).len()).sum::<usize>()
    };
    list.first_frame = first_frame;
    while header + size(&list.frames) > length {
        list.frames.pop();
    }
    let idle = (length - header - size(&list.frames)) / 4;
    list.frames.extend(vec![vec![0; seats]; idle]);
}

fn written<M: Message>(message: &M, other: &M, edges: &Edges<Edge>, dice: &mut Dice) -> Hex {
    let mut datagram = message.encode();
    if edges.has(Edge::BadFrame) && !dice.one_in(4) {
        datagram = with_bad_frame(&datagram, M::SCHEMA, dice);
    }
    let styles =
        STYLES.into_iter().filter(|&style| edges.has(Edge::Styled(style)) && !dice.one_in(4));
    datagram = styled(&datagram, M::SCHEMA, &styles.collect::<Vec<_>>(), dice);
    if edges.has(Edge::TwoMembers) && other.member() != message.member() {
        let mut loser = other.encode();
        if dice.one_in(2) {
            loser = with_bad_frame(&loser, M::SCHEMA, dice);
        }
        datagram.splice(..0, loser);
    }
    if edges.has(Edge::CutShort) && dice.one_in(2) {
        let cut = dice.small(datagram.len() as u32) as usize;
        datagram.truncate(datagram.len().saturating_sub(cut));
    }
    Hex(datagram)
}
