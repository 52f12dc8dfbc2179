//! Whether a room has sent what a vector expects.

use tickspec_reference::room::END_TICKS;

use super::{RoomJudge, State};
use crate::base::{flow, to_json, without_nulls};
use crate::contract::Unmet;
use crate::roles::room::Step;
use crate::roles::room::expect::{Expected, Run};
use crate::wire::{FrameList, ServerMessage};

pub fn meets(judge: &RoomJudge, step: &Step, expect: &[Expected]) -> Result<(), Unmet> {
    let is_receive = matches!(step, Step::Receive { .. });
    let has_ended = matches!(judge.state, State::Ended(_));
    let must_announce =
        *step == Step::Tick && matches!(judge.state, State::Ended(ticks) if ticks <= END_TICKS);
    for seat in judge.judged_seats() {
        let expected: Vec<&Expected> = expect
            .iter()
            .filter(|expected| expected.seat.is_none_or(|to| to == seat))
            .collect();
        // The judge has seen that the parts of a repair join up.
        let mut parts: Vec<&FrameList> = judge
            .sent
            .frames_to(seat)
            .filter(|list| !list.frames.is_empty())
            .collect();
        parts.sort_by_key(|list| list.first_frame);
        let frames = parts.first().map(|first| {
            FrameList::new(
                first.first_frame,
                parts.iter().flat_map(|part| part.frames.clone()).collect(),
            )
        });
        let runs: Vec<&Run> = expected
            .iter()
            .filter_map(|expected| expected.frames.as_ref())
            .collect();
        let frames_agree = match (&runs[..], &frames) {
            ([run], Some(frames)) => run.is_met_by(
                frames,
                is_receive && !judge.has_budget,
                judge.outgoing.layout().is_opaque(),
            ),
            ([], frames) => frames.is_none() || (has_ended && !is_receive),
            _ => false,
        };
        let notices: Vec<ServerMessage> = expected
            .iter()
            .flat_map(|expected| expected.notices())
            .collect();
        let notices_agree = notices.iter().all(|notice| judge.sent.has(seat, notice))
            && judge
                .votes
                .due
                .iter()
                .all(|notice| notices.contains(notice))
            && (!must_announce || expected.iter().any(|expected| expected.match_end.is_some()));
        if !(frames_agree && notices_agree) {
            let actual: Vec<_> = judge
                .sent
                .iter()
                .filter(|&(to, _)| to == seat)
                .map(|(_, message)| message)
                .collect();
            return Err((
                format!(
                    "seat {seat} is sent {}",
                    flow(&without_nulls(to_json(&expected)))
                ),
                flow(&actual),
            ));
        }
    }
    Ok(())
}
