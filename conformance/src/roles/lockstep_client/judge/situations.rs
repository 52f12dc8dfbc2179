//! The situations of a lockstep client's step.

use super::{ClientJudge, Slot};
use crate::contract::{Situations, holding};
use crate::roles::lockstep_client::Step;
use crate::wire::{Reading, ServerMessage};

pub fn of(judge: &ClientJudge, step: &Step) -> Situations {
    let (mut holes, mut missing, mut timers, mut was_missing) = (0, 0, Vec::new(), false);
    for slot in &judge.slots {
        if let &Slot::Missing { since, asked_in } = slot {
            (holes, missing) = (holes + usize::from(!was_missing), missing + 1);
            timers.extend(asked_in.map(|_| since));
        }
        was_missing = matches!(slot, Slot::Missing { .. });
    }
    let window_end = judge.next + u64::from(judge.config.window);
    let mut found = holding([
        ("the clock is large", judge.clock >= 1 << 24),
        ("a frame was asked for at time zero", timers.contains(&0)),
        (
            "timers began at different times",
            timers.iter().min() != timers.iter().max(),
        ),
        ("`retry_ms` is long", judge.config.retry_ms > 30_000),
        ("many frames have been consumed", judge.next > 255),
        (
            "the window is full",
            judge.slots.len() - missing == judge.config.window as usize,
        ),
        ("there are more holes than a round takes", holes > 4),
        ("more frames are missing than a round takes", missing > 256),
        (
            "the horizon is beyond the window",
            judge.horizon > window_end,
        ),
        ("the end is known", judge.frame_count.is_some()),
    ]);
    found.extend(match step {
        &Step::Tick { elapsed_ms, .. } => holding([
            ("a tick", true),
            ("a tick is very long", elapsed_ms > 65_535),
        ]),
        Step::Consume { .. } => holding([("frames are consumed", true)]),
        Step::ReportHash { .. } => holding([("a hash", true)]),
        Step::Receive { packet } => match packet.read(&judge.incoming) {
            Reading::Regular(message) => match &*message {
                ServerMessage::Frames(list) => holding([
                    ("frames arrive", true),
                    (
                        "consumed frames arrive",
                        u64::from(list.first_frame) < judge.next,
                    ),
                    ("frames beyond the window arrive", list.end() > window_end),
                ]),
                _ => holding([("an end arrives", true)]),
            },
            _ => holding([("a bad datagram", true)]),
        },
    });
    found
}
