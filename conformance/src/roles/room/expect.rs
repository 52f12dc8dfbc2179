//! What a vector expects a room to send.

use serde::{Deserialize, Serialize};
use tickspec_proto::{Desync, KickNotice, MatchEnd};
use tickspec_reference::codec::Frame;

use crate::roles::shared::validate_seat;
use crate::wire::{FrameList, ServerMessage, validate_frame};

/// A packet to one seat, or to all that are not kicked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub seat: Option<usize>,
    pub frames: Option<Run>,
    pub match_end: Option<MatchEnd>,
    kick_notice: Option<KickNotice>,
    desync: Option<Desync>,
}

/// Consecutive frames, by their contents or only their number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    #[serde(default)]
    first_frame: u32,
    frames: Option<Vec<Frame>>,
    count: Option<usize>,
}

impl Expected {
    pub fn notices(&self) -> impl Iterator<Item = ServerMessage> {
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
    pub fn is_met_by(&self, actual: &FrameList, may_be_prefix: bool, is_opaque: bool) -> bool {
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
