//! Whether a node may disconnect, and whether it must.

use tickspec_spec::rules::*;

use super::StackJudge;
use super::players::Player;
use crate::contract::{Halt, Judged, Tally, fail};
use crate::net::{Ms, Network, NodeId};

/// The news that the host has gone may pass through one other node.
const HOPS_OF_THE_NEWS: u64 = 2;
/// On each hop a packet may wait for a step of its sender's, and one of its receiver's.
const TICKS_PER_HOP: u64 = 2;

impl StackJudge {
    /// Judges the first node that disconnects in a tick.
    pub(super) fn judge_disconnect(
        &mut self,
        node: NodeId,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        let remaining = self
            .roster
            .all_players()
            .filter(|&player| !network.attendance.is_gone(player));
        // A match may end when one player is left of several.
        let is_alone = remaining.count() == 1 && self.roster.players > 1;
        if is_alone && (self.roster.is_player(node) || self.roster.is_server(node)) {
            tally.exercise(STACK_LEAVE_SURVIVE);
            return Err(Halt::Over);
        }
        match self
            .transport
            .judge_disconnect(node, "disconnects", network.waits_of(node, now))
        {
            Halt::Broken(violation, _) if is_alone => {
                self.early_disconnect.get_or_insert(violation);
                Ok(())
            }
            halt => Err(halt),
        }
    }

    /// Whether everyone who was playing has disconnected, or has shown that it plays on.
    pub(super) fn have_noticed(
        &self,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let timeout = network.timing.timeout.unwrap_or_default();
        let connect_timeout = self.profile.connect_timeout_ms.map(Ms::from);
        let since = network
            .attendance
            .changed_at
            .max(network.links.last_trouble.unwrap_or_default());
        // Frames that were on their way, or in a buffer, show nothing.
        let is_frozen = |player: &Player| {
            (player.frames > 0 || connect_timeout.is_some())
                && player.advanced_at <= since + timeout
        };
        let frozen = self
            .players
            .present(network)
            .filter(|(_, player)| is_frozen(player));
        // One that was playing has the nearer deadline.
        let Some((node, player)) = frozen.min_by_key(|(_, player)| player.frames == 0) else {
            tally.exercise(STACK_LEAVE_NOTICE);
            return Ok(true);
        };
        let mut allowed = timeout * HOPS_OF_THE_NEWS;
        if player.frames == 0 {
            allowed += connect_timeout.unwrap_or_default();
        }
        let hop = network.links.longest_latency() + network.timing.tick * TICKS_PER_HOP;
        // Frames may be far apart even on a healthy network.
        let grace = hop * HOPS_OF_THE_NEWS + self.players.longest_healthy_stall;
        if now > since + allowed + grace {
            fail!(
                STACK_LEAVE_NOTICE,
                "every node disconnects or goes on confirming frames, within {allowed} ms",
                format!(
                    "{} stays in the match, and confirms no more frames",
                    self.roster.name(node)
                )
            );
        }
        Ok(false)
    }
}
