//! The situations of a predictor's step.

use tickspec_reference::predictor::{KEPT_SNAPSHOTS, MAX_DELTA_TIME, MAX_UNACKNOWLEDGED};

use super::PredictorJudge;
use crate::contract::{Situations, holding};
use crate::roles::authority::SNAPSHOTS;
use crate::roles::predictor::Step;
use crate::wire::{Reading, ServerMessage};

pub fn of(judge: &PredictorJudge, step: &Step) -> Situations {
    let buffered = judge.oracle.input_buffer().iter().len();
    let mut after = judge.oracle.clone();
    let mut found = holding([
        ("the input buffer is full", buffered == MAX_UNACKNOWLEDGED),
        ("the input buffer outgrows a packet", buffered > 64),
        ("many commands have been made", judge.ack > 255),
        ("the authority has a backlog", judge.queued >= 2),
        ("the clock is large", judge.view.game_time > 2000.0),
        (
            "playback is at zero",
            judge.view.game_time == 0.0 && judge.taken.len() > 1,
        ),
        (
            "there are over four own units",
            judge.oracle.predicted_positions().count() > 4,
        ),
        (
            "an id is large",
            judge
                .view
                .units
                .iter()
                .any(|unit| unit.id > u32::MAX.into()),
        ),
        (
            "a unit is being corrected",
            judge.offsets.ages().next().is_some(),
        ),
        (
            "corrections began at different times",
            judge.offsets.ages().min() != judge.offsets.ages().max(),
        ),
        (
            "all the snapshots that may be are kept",
            judge.taken.len() >= KEPT_SNAPSHOTS,
        ),
    ]);
    found.extend(match step {
        &Step::PredictInput { input } => {
            let input = tickspec_reference::arena::PlayerInput::from_command(input);
            let is_refused = !input.is_some_and(|input| after.predict_input(input));
            holding([("an input", true), ("an input is refused", is_refused)])
        }
        &Step::Update { delta_time } => holding([
            ("an update", true),
            (
                "an update has no time",
                !(delta_time.is_finite() && delta_time > 0.0),
            ),
            (
                "an update is too long",
                delta_time.is_finite() && delta_time > MAX_DELTA_TIME,
            ),
        ]),
        Step::Interpolate { .. } => holding([("an interpolation", true)]),
        Step::Receive { packet } => match packet.read(&SNAPSHOTS) {
            Reading::Regular(message) => {
                let ServerMessage::Snapshot(snapshot) = message.into_owned() else {
                    return found;
                };
                let ids = |units: &[tickspec_proto::Unit]| {
                    units.iter().fold(0, |ids, unit| ids ^ unit.id)
                };
                let has_other_units = judge
                    .taken
                    .back()
                    .is_some_and(|last| ids(&last.units) != ids(&snapshot.units));
                let (ack, taken) = (snapshot.ack, after.reconcile(snapshot));
                holding([
                    ("a snapshot", true),
                    ("a snapshot is dropped", taken.is_err()),
                    (
                        "a snapshot acknowledges commands",
                        taken.is_ok() && ack > judge.ack,
                    ),
                    (
                        "a snapshot has other units",
                        taken.is_ok() && has_other_units,
                    ),
                    (
                        "a snapshot corrects a unit",
                        taken.is_ok_and(|corrections| !corrections.is_empty()),
                    ),
                ])
            }
            _ => holding([("a bad datagram", true)]),
        },
    });
    found
}
