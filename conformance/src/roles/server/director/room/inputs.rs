//! What the players of a room press.

use serde_json::Value;

use super::{Phase, Room, Trust};
use crate::contract::Promise;
use crate::net::{Ms, Parting};
use crate::roles::server::director::member::Part;
use crate::roles::server::director::stage::{Order, Stage};
use crate::roles::server::judge::Offer;
use crate::roles::server::protocol::DriverRequest;

/// A player that has seen none of its last so many tokens slows down so many times, as a real client would
/// stop. It never quite stops, since its inputs may be all that keeps its connection alive.
const WINDOW: usize = 8;
const SLOWING: u64 = 4;
/// Between the inputs of a flood. Frames hold it back too, and worlds do not.
const FLOOD_GAP: Ms = Ms(2);
const FLOOD_GAP_FOR_WORLDS: Ms = Ms(10);

impl Room {
    pub fn begin_forging(&mut self, player: usize, length: Ms, stage: &mut Stage) {
        let member = &mut self.members[player];
        let until = stage.now + length.max(stage.input_gap() * 2);
        member.forges_until = Some(until);
        member.may_be_dropped = true;
        stage.calm_from = stage.calm_from.max(until + stage.input_gap() * 2);
        stage.trouble(member.node, "claims another's seat");
        self.ledger.line_up(member.node, None);
        if stage.terms.profile.waits {
            // The server may wait for a true input in the place of each false one.
            self.trust = self.trust.min(Trust::Frames);
        }
        self.note_leaver(Parting::Leave, stage);
    }

    pub(super) fn send_inputs(&mut self, stage: &mut Stage) {
        let is_resting = self.phase == Phase::Playing
            && !self.has_frames(stage)
            && self.index == 0
            && self.stall.is_none()
            && stage
                .time()
                .is_some_and(|time| stage.course.rest.contains(&time));
        for index in 0..self.members.len() {
            let member = &self.members[index];
            let may_send = member.is_playing()
                && member.part != Part::Forerunner
                && self
                    .probe
                    .as_ref()
                    .map_or(!is_resting, |probe| probe.lets_send(member.node));
            if may_send && stage.now >= member.input_at + self.gap_of(index, stage) {
                self.send_input(index, stage);
            }
        }
    }

    fn gap_of(&self, index: usize, stage: &Stage) -> Ms {
        let member = &self.members[index];
        let has_frames = self.has_frames(stage);
        let seen = self.ledger.newest(member.node, member.node);
        let is_behind = has_frames
            && member.is_watched()
            && member.last_tokens.len() == WINDOW
            && member.last_tokens[0] > seen;
        let gap = if is_behind {
            stage.input_gap() * SLOWING
        } else if !self.is_flooding() || !member.is_probed() {
            stage.input_gap()
        } else if has_frames {
            FLOOD_GAP
        } else {
            FLOOD_GAP_FOR_WORLDS
        };
        stage
            .terms
            .profile
            .timeout()
            .map_or(gap, |timeout| gap.min(timeout / 4))
    }

    pub fn send_input(&mut self, index: usize, stage: &mut Stage) {
        let is_flooding = self.is_flooding();
        if is_flooding {
            self.flooded_at = Some(stage.now);
        }
        let is_forged = self.members[index]
            .forges_until
            .is_some_and(|until| stage.now < until);
        let claim = is_forged.then(|| self.seat_beside(index));
        let profile = &stage.terms.profile;
        let pad = if is_flooding || stage.now < stage.pads_until {
            profile.max_input
        } else {
            0
        };
        // A limit on the rate may drop inputs for some time after a flood, and a slow reader's may be ignored.
        let is_owed =
            profile.promises(Promise::All) && self.has_started() && self.flooded_at.is_none();
        let member = &mut self.members[index];
        let is_owed = is_owed && !member.may_be_dropped;
        let token = stage.books.issue(Offer {
            sender: member.node,
            room: self.index,
            is_forged,
            is_owed,
            frame: None,
        });
        member.input_at = stage.now;
        member.last_tokens.push_back(token);
        if member.last_tokens.len() > WINDOW {
            member.last_tokens.pop_front();
        }
        stage.order(
            member.node,
            Order::Ask(DriverRequest::Input { token, pad, claim }),
        );
    }

    /// The seat of the next player.
    fn seat_beside(&self, player: usize) -> Value {
        let victim = &self.members[(player + 1) % self.players().count()];
        self.ledger
            .seats
            .of(victim.node)
            .cloned()
            .unwrap_or(victim.player.into())
    }
}
