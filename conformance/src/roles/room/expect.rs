//! What a vector expects a room to send.

use serde::{Deserialize, Serialize};
use tickspec_proto::{Desync, KickNotice, MatchEnd};
use tickspec_reference::codec::Frame;
use tickspec_reference::room::END_TICKS;

use super::Step;
use super::judge::{RoomJudge, State};
use crate::base::{flow, to_json, without_nulls};
use crate::contract::Unmet;
use crate::roles::shared::validate_seat;
use crate::wire::{FrameList, ServerMessage, validate_frame};

/// A packet to one seat, or to all that are not kicked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    seat: Option<usize>,
    frames: Option<Run>,
    match_end: Option<MatchEnd>,
    kick_notice: Option<KickNotice>,
    desync: Option<Desync>,
}

/// Consecutive frames, by their contents or only their number.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    #[serde(default)]
    first_frame: u32,
    frames: Option<Vec<Frame>>,
    count: Option<usize>,
}

impl Expected {
    fn notices(&self) -> impl Iterator<Item = ServerMessage> {
        let notices = [
            self.match_end.map(ServerMessage::MatchEnd),
            self.kick_notice.map(ServerMessage::KickNotice),
            self.desync.map(ServerMessage::Desync),
        ];
        notices.into_iter().flatten()
    }

    pub fn validate(&self, seats: usize) -> Result<(), String> {
        validate_seat("seat", self.seat.unwrap_or(0), seats)?;
        match &self.frames {
            _ if self.notices().count() + self.frames.iter().count() != 1 => Err(
                "each expected packet has one of `frames`, `match_end`, `kick_notice` and `desync`"
                    .to_owned(),
            ),
            Some(Run { frames, count, .. }) if frames.is_some() == count.is_some() => {
                Err("expected frames need either a `frames` list or a `count`".to_owned())
            }
            run => run
                .iter()
                .flat_map(|run| run.frames.iter().flatten())
                .try_for_each(|frame| validate_frame(frame, seats)),
        }
    }
}

impl Run {
    fn is_met_by(&self, actual: &FrameList, may_be_prefix: bool, is_opaque: bool) -> bool {
        let count = self
            .count
            .or(self.frames.as_ref().map(Vec::len))
            .unwrap_or(0);
        actual.first_frame == self.first_frame
            && (actual.frames.len() == count || (may_be_prefix && actual.frames.len() < count))
            && self
                .frames
                .as_ref()
                .is_none_or(|frames| is_opaque || frames.starts_with(&actual.frames))
    }
}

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
