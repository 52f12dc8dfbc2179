//! Generates a codec's cases. It has no state, so a case is only a batch.

pub mod pairs;

use tickspec_proto::{FrameRequest, InputCmd, MatchEnd};

use super::{CodecConfig, CodecRole, Fields, Step};
use crate::base::{Hex, Random};
use crate::contract::{CaseRequest, Entry, Script, invented};
use crate::wire::{ClientMessage, Dialect, FrameList, Message, ServerMessage, Side, mutate};

type Move = fn(&mut Random, &Dialect) -> Step;

const VALID: &[(usize, Move)] = &[
    (1, |rng, _| Step::PackWord {
        fields: Fields::from_bytes(rng.word().to_le_bytes()),
    }),
    (1, |rng, _| Step::UnpackWord { word: rng.word() }),
    (2, |rng, dialect| Step::EncodeFrame {
        inputs: rng.frame(dialect.seats),
    }),
    (2, |rng, dialect| Step::DecodeFrame {
        bytes: Hex(dialect.layout().encode(&rng.frame(dialect.seats))),
    }),
    (2, |rng, _| Step::EncodeClient {
        message: client_message(rng),
    }),
    (2, |rng, dialect| Step::DecodeClient {
        bytes: Hex(dialect.encode(&client_message(rng))),
    }),
    (2, |rng, dialect| Step::EncodeServer {
        message: server_message(rng, dialect.seats, false),
    }),
    (2, |rng, dialect| Step::DecodeServer {
        bytes: Hex(dialect.encode(&server_message(rng, dialect.seats, true))),
    }),
];

const DAMAGED: &[(usize, Move)] = &[
    (2, |rng, dialect| Step::DecodeClient {
        bytes: damaged(client_message(rng), client_message(rng), dialect, rng),
    }),
    (2, |rng, dialect| Step::DecodeServer {
        bytes: damaged(
            server_message(rng, dialect.seats, true),
            server_message(rng, dialect.seats, true),
            dialect,
            rng,
        ),
    }),
    (1, |rng, dialect| {
        let mut frame = dialect.layout().encode(&rng.frame(dialect.seats));
        dialect.layout().damage(&mut frame, rng);
        Step::DecodeFrame { bytes: Hex(frame) }
    }),
    // Each seat in turn is the one with a word of zero, or the one that the match lacks.
    (1, |rng, dialect| {
        let last = rng
            .index(dialect.seats + 1)
            .min(dialect.layout().max_seats() - 1);
        let seat = rng.pick(&[0, dialect.seats - 1, last, last]);
        let mut inputs = if rng.one_in(2) {
            rng.frame(seat + 1)
        } else {
            vec![0; seat + 1]
        };
        inputs[seat] = 1;
        let mut frame = dialect.layout().encode(&inputs);
        if seat != dialect.seats {
            let length = frame.len();
            frame[length - 4..].fill(0);
        }
        Step::DecodeFrame { bytes: Hex(frame) }
    }),
];

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<CodecRole> {
    batch(VALID, rng, case)
}

pub fn fuzz(rng: &mut Random, case: &CaseRequest<'_>) -> Script<CodecRole> {
    let (config, mut entries) = batch(DAMAGED, rng, case);
    if let Some(format) = &case.hello.wire {
        let side = Side::BOTH[case.index as usize % 2];
        for bytes in invented(format, side, case.index / 2, rng)
            .into_iter()
            .map(Hex)
        {
            let step = match side {
                Side::Client => Step::DecodeClient { bytes },
                Side::Server => Step::DecodeServer { bytes },
            };
            entries.push(Entry::new(step, 1));
        }
    }
    (config, entries)
}

fn batch(
    moves: &'static [(usize, Move)],
    rng: &mut Random,
    case: &CaseRequest<'_>,
) -> Script<CodecRole> {
    let config = case.hello.fix(CodecConfig { seats: rng.seats() });
    let dialect = config.dialect().in_format(&case.hello.wire);
    let mut plan = rng.plan(moves, 20..=60);
    let mut entries = Vec::new();
    while let Some(make) = plan.next(rng) {
        entries.push(Entry::new(make(rng, &dialect), 1));
    }
    (config, entries)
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

fn damaged<M: Message>(message: M, other: M, dialect: &Dialect, rng: &mut Random) -> Hex {
    Hex(mutate(
        &dialect.encode(&message),
        &dialect.encode(&other),
        dialect.schema(M::SIDE),
        rng,
    ))
}
