//! Generates a codec's cases. It has no state, so a case is only a batch.

pub mod pairs;

use tickspec_proto::{FrameRequest, InputCmd, MatchEnd};
use tickspec_reference::codec::encode_frame;

use super::{CodecConfig, CodecRole, Fields, Step};
use crate::base::{Hex, Random};
use crate::contract::{CaseRequest, Entry, Script};
use crate::wire::{ClientMessage, FrameList, Message, ServerMessage, damage_frame, mutate};

type Move = fn(&mut Random, usize) -> Step;

const VALID: &[(usize, Move)] = &[
    (1, |rng, _| Step::PackWord {
        fields: Fields::from_bytes(rng.word().to_le_bytes()),
    }),
    (1, |rng, _| Step::UnpackWord { word: rng.word() }),
    (2, |rng, seats| Step::EncodeFrame {
        inputs: rng.frame(seats),
    }),
    (2, |rng, seats| Step::DecodeFrame {
        bytes: Hex(encode_frame(&rng.frame(seats))),
    }),
    (2, |rng, _| Step::EncodeClient {
        message: client_message(rng),
    }),
    (2, |rng, _| Step::DecodeClient {
        bytes: Hex(client_message(rng).encode()),
    }),
    (2, |rng, seats| Step::EncodeServer {
        message: server_message(rng, seats, false),
    }),
    (2, |rng, seats| Step::DecodeServer {
        bytes: Hex(server_message(rng, seats, true).encode()),
    }),
];

const DAMAGED: &[(usize, Move)] = &[
    (2, |rng, _| Step::DecodeClient {
        bytes: damaged(client_message(rng), client_message(rng), rng),
    }),
    (2, |rng, seats| Step::DecodeServer {
        bytes: damaged(
            server_message(rng, seats, true),
            server_message(rng, seats, true),
            rng,
        ),
    }),
    (1, |rng, seats| {
        let mut frame = encode_frame(&rng.frame(seats));
        damage_frame(&mut frame, rng);
        Step::DecodeFrame { bytes: Hex(frame) }
    }),
    // Each seat in turn is the one with a word of zero, or the one that the match lacks.
    (1, |rng, seats| {
        let last = rng.index(seats + 1).min(15);
        let seat = rng.pick(&[0, seats - 1, last, last]);
        let mut inputs = if rng.one_in(2) {
            rng.frame(seat + 1)
        } else {
            vec![0; seat + 1]
        };
        inputs[seat] = 1;
        let mut frame = encode_frame(&inputs);
        let length = frame.len();
        frame[length - 4] = u8::from(seat == seats);
        Step::DecodeFrame { bytes: Hex(frame) }
    }),
];

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<CodecRole> {
    batch(VALID, rng, case)
}

pub fn fuzz(rng: &mut Random, case: &CaseRequest<'_>) -> Script<CodecRole> {
    batch(DAMAGED, rng, case)
}

fn batch(moves: &[(usize, Move)], rng: &mut Random, case: &CaseRequest<'_>) -> Script<CodecRole> {
    let config = case.hello.fix(CodecConfig { seats: rng.seats() });
    let plan = rng.plan(moves, 20..=60);
    (
        config,
        plan.into_iter()
            .map(|make| Entry::new(make(rng, config.seats), 1))
            .collect(),
    )
}

fn client_message(rng: &mut Random) -> ClientMessage {
    let (first, second) = (rng.word(), rng.word());
    if rng.one_in(2) {
        ClientMessage::InputCmd(InputCmd {
            frame_index: first,
            input: second,
        })
    } else {
        ClientMessage::FrameRequest(FrameRequest {
            from: first,
            to: second,
        })
    }
}

fn server_message(rng: &mut Random, seats: usize, may_overflow: bool) -> ServerMessage {
    if rng.one_in(4) {
        return ServerMessage::MatchEnd(MatchEnd {
            frame_count: rng.word(),
        });
    }
    if rng.one_in(16) {
        let count = rng.pick(&[128, 256, FrameList::IDLE_CAPACITY]);
        return ServerMessage::Frames(FrameList::idle(rng.word() >> 1, count, seats));
    }
    let count = rng.small(FrameList::capacity(seats) + 1) - 1;
    let first_frame = rng.word().min(if may_overflow {
        u32::MAX
    } else {
        u32::MAX - count.saturating_sub(1)
    });
    ServerMessage::Frames(FrameList::new(
        first_frame,
        (0..count).map(|_| rng.frame(seats)).collect(),
    ))
}

fn damaged<M: Message>(message: M, other: M, rng: &mut Random) -> Hex {
    Hex(mutate(&message.encode(), &other.encode(), M::SCHEMA, rng))
}
