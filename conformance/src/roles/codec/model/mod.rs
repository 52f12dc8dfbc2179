//! Generates a codec's cases. It has no state, so a case is only a batch.

pub mod pairs;

use tickspec_proto::{FrameRequest, InputCmd, MatchEnd};
use tickspec_reference::codec::encode_frame;

use super::{CodecConfig, CodecRole, Fields, Step};
use crate::case::Entry;
use crate::dice::Dice;
use crate::role::{Brief, Script};
use crate::wire::message::{ClientMessage, FrameList, Message, ServerMessage};
use crate::wire::mutate::{damage_frame, mutate};
use crate::wire::packet::Hex;

type Move = fn(&mut Dice, usize) -> Step;

const VALID: &[(usize, Move)] = &[
    (1, |dice, _| Step::PackWord { fields: Fields::from_bytes(dice.word().to_le_bytes()) }),
    (1, |dice, _| Step::UnpackWord { word: dice.word() }),
    (2, |dice, seats| Step::EncodeFrame { inputs: dice.frame(seats) }),
    (2, |dice, seats| Step::DecodeFrame { bytes: Hex(encode_frame(&dice.frame(seats))) }),
    (2, |dice, _| Step::EncodeClient { message: client_message(dice) }),
    (2, |dice, _| Step::DecodeClient { bytes: Hex(client_message(dice).encode()) }),
    (2, |dice, seats| Step::EncodeServer { message: server_message(dice, seats, false) }),
    (2, |dice, seats| Step::DecodeServer {
        bytes: Hex(server_message(dice, seats, true).encode()),
    }),
];

const DAMAGED: &[(usize, Move)] = &[
    (2, |dice, _| Step::DecodeClient {
        bytes: damaged(client_message(dice), client_message(dice), dice),
    }),
    (2, |dice, seats| Step::DecodeServer {
        bytes: damaged(server_message(dice, seats, true), server_message(dice, seats, true), dice),
    }),
    (1, |dice, seats| {
        let mut frame = encode_frame(&dice.frame(seats));
        damage_frame(&mut frame, dice);
        Step::DecodeFrame { bytes: Hex(frame) }
    }),
    // Each seat in turn is the one with a word of zero, or the one that the match lacks.
    (1, |dice, seats| {
        let last = dice.index(seats + 1).min(15);
        let seat = dice.pick(&[0, seats - 1, last, last]);
        let mut inputs = if dice.one_in(2) { dice.frame(seat + 1) } else { vec![0; seat + 1] };
        inputs[seat] = 1;
        let mut frame = encode_frame(&inputs);
        let length = frame.len();
        frame[length - 4] = u8::from(seat == seats);
        Step::DecodeFrame { bytes: Hex(frame) }
    }),
];

pub fn generate(dice: &mut Dice, brief: &Brief<'_>) -> Script<CodecRole> {
    batch(VALID, dice, brief)
}

pub fn fuzz(dice: &mut Dice, brief: &Brief<'_>) -> Script<CodecRole> {
    batch(DAMAGED, dice, brief)
}

fn batch(moves: &[(usize, Move)], dice: &mut Dice, brief: &Brief<'_>) -> Script<CodecRole> {
    let config = brief.hello.fix(CodecConfig { seats: dice.seats() });
    let plan = dice.plan(moves, 20..=60);
    (config, plan.into_iter().map(|make| Entry::new(make(dice, config.seats), 1)).collect())
}

fn client_message(dice: &mut Dice) -> ClientMessage {
    let (first, second) = (dice.word(), dice.word());
    match dice.one_in(2) {
        true => ClientMessage::InputCmd(InputCmd { frame_index: first, input: second }),
        false => ClientMessage::FrameRequest(FrameRequest { from: first, to: second }),
    }
}

fn server_message(dice: &mut Dice, seats: usize, may_overflow: bool) -> ServerMessage {
    if dice.one_in(4) {
        return ServerMessage::MatchEnd(MatchEnd { frame_count: dice.word() });
    }
    if dice.one_in(16) {
        let count = dice.pick(&[128, 256, FrameList::IDLE_CAPACITY]);
        return ServerMessage::Frames(FrameList::idle(dice.word() >> 1, count, seats));
    }
    let count = dice.small(FrameList::capacity(seats) + 1) - 1;
    let first_frame =
        dice.word().min(if may_overflow { u32::MAX } else { u32::MAX - count.saturating_sub(1) });
    ServerMessage::Frames(FrameList {
        first_frame,
        frames: (0..count).map(|_| dice.frame(seats)).collect(),
    })
}

fn damaged<M: Message>(message: M, other: M, dice: &mut Dice) -> Hex {
    Hex(mutate(&message.encode(), &other.encode(), M::SCHEMA, dice))
}
