//! Whether a stack that detects desyncs reports those that there are, and no others.

use tickspec_spec::rules::*;

use super::{StackJudge, is_orphaned};
use crate::contract::{Halt, Judged, Tally, fail};
use crate::net::{Effect, Ms, Network, NodeId, Standing, Step, Ticks};
use crate::roles::matches::Next;
use crate::roles::stack::{NodeReply, NodeState};

#[derive(Clone, Copy)]
pub enum Spoil {
    Never,
    Due(NodeId, Ticks),
    /// Once all else has been judged, and from then on.
    AtTheEnd(NodeId),
    Now(NodeId),
    /// With the time from which the network has been left alone.
    Done(NodeId, Ms),
    Noticed,
}

impl Spoil {
    /// Of several, the earliest counts.
    pub fn of(steps: &[Step]) -> Self {
        let spoils = steps.iter().filter(|step| step.effect == Effect::Spoil);
        match spoils.min_by_key(|step| (!step.is_timed_spoil(), step.time.first())) {
            None => Self::Never,
            Some(step) => {
                let player = step.node().unwrap_or_default();
                step.time
                    .first()
                    .map_or(Self::AtTheEnd(player), |tick| Self::Due(player, tick))
            }
        }
    }

    /// Whether a player's state has been changed, so that nothing else is judged.
    pub fn has_happened(self) -> bool {
        matches!(self, Self::Done(..) | Self::Noticed)
    }
}

impl StackJudge {
    /// Whether a node is to spoil its state in this step.
    pub(super) fn is_spoiling(&mut self, node: NodeId, now: Ms, network: &Network) -> bool {
        let player = &self.players[node];
        let is_spoiling = match self.spoil {
            Spoil::Due(own, tick) if own == node && tick < network.schedule().next_tick => {
                player.state == NodeState::Playing && player.frames > 0
            }
            Spoil::Now(own) => own == node,
            _ => false,
        };
        if is_spoiling {
            self.spoil = Spoil::Done(node, now);
        }
        is_spoiling
    }

    /// What follows a match that has kept every other rule.
    pub(super) fn after_the_end(&mut self, network: &Network) -> Next {
        let Spoil::AtTheEnd(player) = self.spoil else {
            return Next::EndMatch;
        };
        let playing = self
            .roster
            .all_players()
            .filter(|&player| network.is_present(player));
        let is_going_on = network.schedule().outline.end.is_none()
            && !is_orphaned(network)
            && !network.absences.is_anyone_lost();
        if !is_going_on
            || playing.count() < 2
            || self.players[player].state != NodeState::Playing
            || !network.is_present(player)
        {
            return Next::EndMatch;
        }
        self.spoil = Spoil::Now(player);
        Next::Wait
    }

    /// Of a node in a match in which nobody has been spoiled.
    pub(super) fn judge_desync_report(
        &mut self,
        node: NodeId,
        reply: &NodeReply,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged {
        // A player who has been given up on may rightly have played another game since.
        if !self.profile.detects_desyncs || network.absences.is_anyone_lost() {
            return Ok(());
        }
        tally.exercise(STACK_DESYNC_FALSE);
        if !reply.desync {
            return Ok(());
        }
        self.judge_withheld(network, tally)?;
        if self.has_disagreed {
            return Ok(());
        }
        fail!(
            STACK_DESYNC_FALSE,
            "no report of a desync, since no state was spoiled",
            format!("{} reports a desync", self.roster.name(node))
        )
    }

    /// The match ends once the desync has been dealt with.
    pub(super) fn follow_spoiled(
        &mut self,
        spoiled: NodeId,
        replies: &[(NodeId, NodeReply)],
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        for &(node, ref reply) in replies {
            let disconnects = reply.state == NodeState::Disconnected;
            let loads = reply.confirmed.iter().any(|frame| frame.loaded);
            if reply.desync || (node == spoiled && (disconnects || loads)) {
                tally.exercise(STACK_DESYNC_NOTICED);
                self.spoil = Spoil::Noticed;
                return Ok(());
            }
            if disconnects && network.is_present(node) {
                let waits = network.waits_of(node, now);
                if let Halt::Excused = self.transport.judge_disconnect(node, "disconnects", waits) {
                    return Err(Halt::Excused);
                }
            }
            self.players
                .note_state(node, reply, disconnects.then_some(Standing::Quit));
            if self.roster.is_player(node) && reply.took {
                self.tokens.taken(node, 1);
            }
        }
        Ok(())
    }

    pub(super) fn await_desync_report(
        &mut self,
        spoiled: NodeId,
        since: Ms,
        now: Ms,
        network: &Network,
    ) -> Judged<Next> {
        if !network.schedule().is_over() {
            self.spoil = Spoil::Done(spoiled, now);
            return Ok(Next::Tick);
        }
        let deadline = self.deadlines.longest_wait();
        if now - since <= deadline {
            return Ok(Next::Wait);
        }
        fail!(
            STACK_DESYNC_NOTICED,
            format!(
                "a report of the desync, within {} s of healthy network",
                deadline.whole_seconds()
            ),
            "player {spoiled} has changed its state, and no node says so"
        )
    }
}
