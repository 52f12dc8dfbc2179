//! Whether a node may disconnect, and whether it must.

use tickspec_spec::rules::*;

use super::StackJudge;
use super::players::Player;
use super::recovery::Stage;
use crate::contract::{Halt, Judged, Tally, fail};
use crate::net::{Disconnect, Ms, Network, NodeId, Standing};

/// The news that the host has gone may pass through one other node.
const HOPS_OF_THE_NEWS: u64 = 2;
/// On each hop a packet may wait for a step of its sender's, and one of its receiver's.
const TICKS_PER_HOP: u64 = 2;

impl StackJudge {
    /// Judges a node that says it has disconnected, and returns what that amounts to.
    pub(super) fn judge_disconnect(
        &mut self,
        node: NodeId,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<Standing, Halt> {
        if network.absences.disconnect_of(node, now) == Disconnect::Passing {
            return Ok(Standing::Lapsed);
        } else if self.may_give_up(node, network) {
            return Ok(Standing::Quit);
        }
        let remaining = self
            .roster
            .all_players()
            .filter(|&player| !network.is_out(player));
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
                Ok(Standing::Quit)
            }
            halt => Err(halt),
        }
    }

    /// Whether a node, or a player whom it cannot do without, has been away or behind for too long.
    fn may_give_up(&self, node: NodeId, network: &Network) -> bool {
        let is_forsaken = |node: NodeId| network.absences.is_lost(node) || self.laggards.has(node);
        let players = self.roster.all_players();
        let others = players
            .clone()
            .filter(|&player| !is_forsaken(player) && !network.is_out(player));
        let must_play_on = self.profile.leaves && !is_forsaken(NodeId(0)) && others.count() > 1;
        is_forsaken(node) || (players.clone().any(is_forsaken) && !must_play_on)
    }

    /// Whether a player who was cut off has dropped the others, as they have dropped it. With no server,
    /// neither side can know that it is the one who has gone.
    pub(super) fn plays_alone(&self, node: NodeId, now: Ms, network: &Network) -> bool {
        let (true, Some(returned_at)) = (
            network.absences.is_lost(node),
            network.absences.returned_at(node),
        ) else {
            return false;
        };
        let player = &self.players[node];
        let healthy_since = returned_at.max(self.stage_began);
        self.profile.leaves
            && !self.roster.has_server
            && matches!(
                self.stage,
                Stage::Recovering(_) | Stage::Advancing | Stage::StillAdvancing
            )
            && now > healthy_since + network.timing.timeout.unwrap_or_default()
            && player.freshness[node] > self.tokens.epoch
            && player.freshness[NodeId(0)] <= self.tokens.epoch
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
        // A player may try to rejoin before it gives up.
        let mut allowed = timeout * HOPS_OF_THE_NEWS + self.profile.rejoin_ms.unwrap_or(0).into();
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
