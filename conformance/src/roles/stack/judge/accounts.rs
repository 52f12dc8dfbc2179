//! What becomes of the frames that a node confirms: whether they are judged at once, at the end, or never.

use super::{StackJudge, frames};
use crate::contract::{Judged, Tally, Violation, endure};
use crate::net::{Ms, Network, NodeId};
use crate::roles::stack::{Confirmed, NodeReply};

/// What a node has confirmed that counts only if it remains in the match, and does not rejoin.
#[derive(Clone, Default)]
pub struct Withheld {
    frames: Vec<Confirmed>,
    /// The first of them that was out of order.
    disorder: Option<Violation>,
}

impl StackJudge {
    /// Whether a node may drop out, and leave behind frames that the others never got the inputs of.
    fn may_drop_out(&self, node: NodeId, network: &Network) -> bool {
        let absences = &network.absences;
        let is_droppable_peer = self.profile.max_lag_ms.is_some() && !self.roster.has_server;
        absences.is_ever_away(node)
            || (absences.is_anyone_ever_away() && !self.profile.leaves)
            || is_droppable_peer
    }

    pub(super) fn judge_frames(
        &mut self,
        node: NodeId,
        reply: &mut NodeReply,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged {
        if !reply.confirmed.is_empty() {
            endure!(tally, self.judge_promptness(node, now, network, tally));
        }
        for mut confirmed in reply.confirmed.drain(..) {
            if confirmed.loaded {
                confirmed.inputs.clear();
            }
            confirmed.inputs = frames::normalised(confirmed.inputs);
            if self.players.goes_back(node, confirmed.frame) {
                self.withheld[node] = Withheld::default();
            }
            let order = self.players.judge_order(node, &confirmed, tally);
            self.players.confirm(node, &confirmed, now, network);
            for (seat, list) in (0..).zip(&confirmed.inputs) {
                for &token in list {
                    self.players
                        .trace(node, seat, token, &mut self.tokens, network);
                }
            }
            if self.may_drop_out(node, network) {
                let withheld = &mut self.withheld[node];
                withheld.disorder = withheld.disorder.take().or(order.err());
                withheld.frames.push(confirmed);
                continue;
            }
            order?;
            self.judge_frame(node, confirmed, network, tally)?;
            // A rejoiner may play any frame again.
            if !network.absences.is_anyone_ever_away() {
                self.frames.forget_before(self.players.settled(network));
            }
        }
        Ok(())
    }

    fn judge_frame(
        &mut self,
        node: NodeId,
        confirmed: Confirmed,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged {
        let Confirmed {
            frame,
            inputs,
            hash,
            loaded,
        } = confirmed;
        // What a leaver has confirmed may never reach the others.
        if !network.attendance.is_to_go(node) {
            let played = (!loaded).then_some(&inputs[..]);
            let verdict = self
                .frames
                .judge(node, frame, played, hash, &self.tokens, tally);
            self.has_disagreed |= verdict.is_err();
            // Netcode that notices a desync may do anything about it.
            let desync = |violation| Violation {
                spoils: true,
                ..self.as_it_matters(violation, network)
            };
            tally.endure(verdict.map_err(desync))?;
            match (&mut self.ledger, played) {
                (Some(ledger), Some(inputs)) => ledger.note_frame(frame, inputs),
                (Some(ledger), None) => ledger.note_loaded(frame),
                (None, _) => {}
            }
        }
        for (seat, list) in (0..).zip(&inputs) {
            for &token in list {
                self.seats
                    .judge(seat, token, &self.players, &self.tokens, tally)?;
            }
        }
        Ok(())
    }

    /// Of the nodes that remain. Those who were never away come first, since the first account of a frame
    /// is told as the right one.
    pub(super) fn judge_withheld(&mut self, network: &Network, tally: &mut Tally) -> Judged {
        let mut nodes = Vec::from_iter(network.attendance.present());
        nodes.sort_by_key(|&node| network.absences.is_ever_away(node));
        for node in nodes {
            let withheld = std::mem::take(&mut self.withheld[node]);
            withheld.disorder.map_or(Ok(()), Err)?;
            for confirmed in withheld.frames {
                self.judge_frame(node, confirmed, network, tally)?;
            }
        }
        Ok(())
    }

    pub(super) fn judge_exactness(&self, network: &Network, tally: &mut Tally) -> Judged {
        let Some(ledger) = &self.ledger else {
            return Ok(());
        };
        for player in self
            .roster
            .all_players()
            .filter(|&player| network.is_present(player))
        {
            let mut forgiven_until = Ms::ZERO;
            if network.absences.takes_rejoins() && network.absences.is_ever_away(player) {
                forgiven_until = self.players[player].back_at.unwrap_or(Ms::NEVER);
            }
            endure!(
                tally,
                ledger.judge(player, forgiven_until, &self.tokens, tally)
            );
        }
        Ok(())
    }
}
