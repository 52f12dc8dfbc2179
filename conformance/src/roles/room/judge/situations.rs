//! The situations of a room's step.

use super::{RoomJudge, State};
use crate::contract::{Situations, holding};
use crate::roles::room::Step;
use crate::wire::{ClientMessage, Reading};

pub fn of(judge: &RoomJudge, step: &Step) -> Situations {
    let (published, seats) = (judge.published(), &judge.seats);
    let mut found = holding([
        ("the match has not started", judge.state == State::Waiting),
        (
            "the match has ended",
            matches!(judge.state, State::Ended(_)),
        ),
        ("there are over eight seats", seats.len() > 8),
        ("the tail is long", judge.config.redundant_frames > 8),
        ("the history is long", published > 256),
        ("a seat is kicked", seats.iter().any(|seat| seat.kicked)),
        (
            "a budget is spent",
            seats.iter().any(|seat| seat.budget == 0),
        ),
        (
            "every seat has asked in this tick",
            seats.len() > 1
                && seats
                    .iter()
                    .all(|seat| seat.budget < judge.config.repair_budget),
        ),
        (
            "every seat has sent an input in this tick",
            seats.len() > 1 && seats.iter().all(|seat| seat.sent.is_some()),
        ),
    ]);
    found.extend(match step {
        Step::Start => holding([("a start", true)]),
        Step::Tick => holding([("a tick", true)]),
        Step::End => holding([("an end", true)]),
        Step::Kick { .. } => holding([("a kick", true)]),
        Step::Receive { packet, .. } => match packet.read(&judge.incoming) {
            Reading::Regular(message) => match *message {
                ClientMessage::FrameRequest(request) => holding([
                    ("a request", true),
                    ("a request for one frame", request.from == request.to),
                    (
                        "a request for old frames",
                        published.saturating_sub(request.from) > 64,
                    ),
                    ("a request up to the last number", request.to == u32::MAX),
                ]),
                ClientMessage::StateHash(_) => holding([("a hash", true)]),
                _ => holding([("an input", true)]),
            },
            _ => holding([("a bad datagram", true)]),
        },
    });
    found
}
