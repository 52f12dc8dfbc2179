//! A codec's pairs: packets that are at two edges at once, in what they hold or how they are
//! written.

use tickspec_reference::codec::{MAX_DATAGRAM, encode_frame};

use super::{client_message, server_message};
use crate::base::{Hex, Random};
use crate::contract::{CaseRequest, Edges, Generator, Script, Steps, case_count};
use crate::roles::codec::{CodecConfig, CodecRole, Step};
use crate::wire::{
    Dialect, FrameList, Message, STYLES, ServerMessage, Style, styled, with_bad_frame,
};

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

pub const GENERATOR: Generator<CodecRole> = Generator::new(generate, case_count(EDGES.len()), 0);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<CodecRole> {
    let edges = Edges::draw(&EDGES, case.index, rng);
    let seats = if edges.has(Edge::ManySeats) {
        rng.range(9..=16) as usize
    } else {
        rng.seats()
    };
    let config = case.hello.fix(CodecConfig { seats });
    let dialect = config.dialect().in_format(&case.hello.wire);
    let mut steps = Steps::<CodecRole>::new();
    for _ in 0..12 {
        let list = frames(&edges, config.seats, rng);
        for inputs in list.frames.iter().take(2) {
            steps.push(Step::EncodeFrame {
                inputs: inputs.clone(),
            });
            steps.push(Step::DecodeFrame {
                bytes: Hex(dialect.layout().encode(inputs)),
            });
        }
        let message = ServerMessage::Frames(list);
        if !message.is_dropped() {
            steps.push(Step::EncodeServer {
                message: message.clone(),
            });
        }
        let other = server_message(rng, config.seats, false);
        let end = ServerMessage::MatchEnd(tickspec_proto::MatchEnd {
            frame_count: rng.word(),
        });
        steps.push(Step::DecodeServer {
            bytes: written(&message, &end, &edges, &dialect, rng),
        });
        steps.push(Step::DecodeServer {
            bytes: written(&end, &other, &edges, &dialect, rng),
        });
        for _ in 0..3 {
            let (message, other) = (client_message(rng), client_message(rng));
            steps.push(Step::DecodeClient {
                bytes: written(&message, &other, &edges, &dialect, rng),
            });
        }
    }
    (config, steps.0)
}

fn frames(edges: &Edges<Edge>, seats: usize, rng: &mut Random) -> FrameList {
    let is_busy = rng.one_in(2);
    let mut list = FrameList::new(rng.word() >> 1, Vec::new());
    let mut frame: Vec<u32> = (0..seats).map(|_| rng.word().max(is_busy.into())).collect();
    for _ in 0..rng.small(FrameList::capacity(seats).min(12)) {
        list.frames.push(frame.clone());
        frame = if edges.has(Edge::LikeFrames) {
            rng.like_frame(&frame)
        } else {
            rng.frame(seats)
        };
    }
    if edges.has(Edge::LastNumbers) {
        list.first_frame = rng.near(u32::MAX - (list.frames.len() as u32 - 1));
    }
    if edges.has(Edge::ExactLength) {
        let length = rng.pick(&[127, 128, 129, 255, 256, 512, 1024, MAX_DATAGRAM - 3]);
        fit_length(&mut list, length, seats);
    }
    list
}

/// Makes the body of a `Frames` this long. Each frame takes a multiple of 4 bytes, and
/// `first_frame` the rest.
fn fit_length(list: &mut FrameList, length: usize, seats: usize) {
    let (first_frame, header) = [(1 << 14, 4), (1 << 21, 5), (5, 2), (300, 3)][length % 4];
    let size = |frames: &[Vec<u32>]| {
        frames
            .iter()
            .map(|frame| 2 + encode_frame(frame).len())
            .sum::<usize>()
    };
    list.first_frame = first_frame;
    while header + size(&list.frames) > length {
        list.frames.pop();
    }
    let idle = (length - header - size(&list.frames)) / 4;
    list.frames.extend(vec![vec![0; seats]; idle]);
}

fn written<M: Message>(
    message: &M,
    other: &M,
    edges: &Edges<Edge>,
    dialect: &Dialect,
    rng: &mut Random,
) -> Hex {
    let mut datagram = dialect.encode(message);
    if edges.has(Edge::BadFrame) && !rng.one_in(4) {
        datagram = with_bad_frame(&datagram, dialect.schema(M::SIDE), rng);
    }
    let styles = STYLES
        .into_iter()
        .filter(|&style| edges.has(Edge::Styled(style)) && !rng.one_in(4));
    datagram = styled(
        &datagram,
        dialect.schema(M::SIDE),
        &styles.collect::<Vec<_>>(),
        rng,
    );
    if edges.has(Edge::TwoMembers) && other.member() != message.member() {
        let mut loser = dialect.encode(other);
        if rng.one_in(2) {
            loser = with_bad_frame(&loser, dialect.schema(M::SIDE), rng);
        }
        datagram.splice(..0, loser);
    }
    if edges.has(Edge::CutShort) && rng.one_in(2) {
        let cut = rng.small(datagram.len() as u32) as usize;
        datagram.truncate(datagram.len().saturating_sub(cut));
    }
    Hex(datagram)
}
