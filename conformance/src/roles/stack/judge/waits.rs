//! How long a player may take to go on, and what is said of one that takes longer.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::StackJudge;
use super::players::Player;
use super::recovery::Stage;
use crate::contract::{Judged, Tally, fail, require};
use crate::net::{Ms, Network, NodeId, Standing};
use crate::roles::matches::{Deadlines, prompt_recovery};
use crate::roles::stack::NodeState;

impl StackJudge {
    /// Judges the wait that a player's new frame ends. One that never ends is a failure to make progress.
    pub(super) fn judge_promptness(
        &self,
        node: NodeId,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged {
        let calm = self.gauge.as_ref().and_then(|gauge| gauge.yardstick);
        let (Some(calm), Some(last_trouble)) = (calm, network.links.last_trouble) else {
            return Ok(());
        };
        let stalled_at = self.players[node].advanced_at;
        // A handshake has timers of its own, and the others may wait for it.
        if !self.roster.is_player(node) || !self.players.had_all_started(stalled_at) {
            return Ok(());
        }
        let unsettled = last_trouble
            .max(self.steered_at)
            .max(self.players.gained_at)
            .max(network.company_changed_at());
        let waited = now.saturating_sub(stalled_at.max(unsettled));
        let declared = self.profile.recovery_ms.unwrap_or(0).into();
        let allowed = prompt_recovery(waited, network).max(declared)
            + calm.lag * 2
            + self.leaver_wait(network);
        require!(
            tally,
            STACK_RECOVERY_PROMPT,
            waited <= allowed,
            "a frame within {allowed} ms of healthy network",
            "player {node} stays frozen for {waited} ms on a healthy network"
        );
        Ok(())
    }

    /// The budget does not cover connecting, joining or waiting for a leaver.
    pub(super) fn recovery_budget(&self, network: &Network) -> Option<Ms> {
        let has_come_or_gone = |node| {
            network.attendance.is_late(node)
                || network.is_out(node)
                || network.absences.is_ever_away(node)
        };
        let is_plain = network.links.last_trouble.is_some()
            && self.laggards.is_empty()
            && !self.roster.nodes().any(has_come_or_gone)
            && self.players.seated().iter().all(|player| player.frames > 0);
        if is_plain {
            self.profile.recovery_ms.map(Ms::from)
        } else {
            None
        }
    }

    /// It is judged once they have recovered, so that a match that never does is told as that.
    pub(super) fn judge_recovery_time(&self, budget: Ms, tally: &mut Tally) -> Judged {
        let slowest = self
            .roster
            .all_players()
            .max_by_key(|&node| self.players[node].freshened_at);
        let slowest = slowest.expect("a match has a player");
        let taken = self.players[slowest]
            .freshened_at
            .saturating_sub(self.stage_began);
        require!(
            tally,
            STACK_BUDGET_RECOVERY,
            taken <= budget,
            "every player confirms fresh tokens from every seat, within {budget} ms of healthy network",
            "player {slowest} takes {taken} ms"
        );
        Ok(())
    }

    /// Only the trouble that has been so far earns time.
    fn deadlines(&self) -> Deadlines {
        let mut deadlines = self.deadlines;
        if self.stage == Stage::Start {
            deadlines.trouble = Ms::ZERO;
        }
        deadlines
    }

    /// How long it may take to settle that a node has gone, is away, or has been dropped.
    fn leaver_wait(&self, network: &Network) -> Ms {
        if !self.laggards.is_empty() {
            network.absences.longest_wait() + self.profile.max_lag_ms.unwrap_or(0).into()
        } else if self.players.leaver.is_some() || network.absences.has_begun {
            network.absences.longest_wait()
        } else {
            Ms::ZERO
        }
    }

    fn longest_stall(&self, network: &Network) -> Ms {
        self.deadlines().longest_stall() + self.leaver_wait(network)
    }

    /// A player who is frozen between two faults, or after the last, need not be waited for any
    /// longer than one who is frozen at the end.
    pub(super) fn refuse_stall(&self, now: Ms, network: &Network) -> Judged {
        let last_trouble = network.links.last_trouble.unwrap_or_default();
        let unsettled = self
            .stage_began
            .max(self.steered_at)
            .max(self.players.gained_at)
            .max(network.company_changed_at());
        let healthy = now.saturating_sub(last_trouble.max(unsettled));
        if healthy <= self.longest_stall(network) {
            return Ok(());
        }
        let mut present = self.players.present(network);
        match present.find(|(_, player)| now - player.advanced_at > self.longest_stall(network)) {
            Some((node, _)) => self.blame(STACK_RECOVERY_PROGRESS, node, true, healthy, network),
            None => Ok(()),
        }
    }

    /// A player in the match of whom this one has confirmed no token of the current epoch.
    pub(super) fn unheard(&self, player: &Player, network: &Network) -> Option<NodeId> {
        let mut owners = self
            .roster
            .all_players()
            .filter(|&owner| network.is_present(owner));
        owners.find(|&owner| player.freshness[owner] <= self.tokens.epoch)
    }

    /// Whether everyone has done something. One that is past its deadline breaks the rule.
    pub(super) fn have_all(
        &self,
        rule: Rule,
        is_done: impl Fn(NodeId, &Player) -> bool,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let waiting = self
            .players
            .present(network)
            .filter(|&(node, player)| !is_done(node, player));
        let Some((node, player)) = waiting.min_by_key(|(_, player)| player.last_frame) else {
            tally.exercise(rule);
            return Ok(true);
        };
        let waited = now - self.stage_began.max(self.players.gained_at);
        let is_stalled = waited.min(now - player.advanced_at) > self.longest_stall(network);
        if is_stalled || waited > self.deadlines().longest_wait() + self.leaver_wait(network) {
            self.blame(rule, node, is_stalled, waited, network)?;
        }
        Ok(false)
    }

    /// Names a node that is still connecting, which is most likely what the others are waiting for.
    fn latecomer(&self, network: &Network) -> String {
        let mut nodes = self.players.present(network);
        nodes
            .find(|(_, other)| other.state == NodeState::Connecting && other.last_frame.is_none())
            .map(|(node, _)| format!(", and {} never connects", self.roster.name(node)))
            .unwrap_or_default()
    }

    fn blame(
        &self,
        rule: Rule,
        node: NodeId,
        is_stalled: bool,
        waited: Ms,
        network: &Network,
    ) -> Judged {
        let player = &self.players[node];
        let unheard = self.unheard(player, network).unwrap_or_default();
        let symptom = match player.last_frame {
            _ if player.standing == Standing::Lapsed => "stays disconnected".to_owned(),
            None if player.state == NodeState::Connecting => "never connects".to_owned(),
            None => format!("never confirms a frame{}", self.latecomer(network)),
            Some(frame) if is_stalled => format!("never passes frame {frame}"),
            Some(_) if rule == STACK_END_FINISHED => "never finishes".to_owned(),
            Some(_) if self.tokens.never_took(unheard) => {
                format!(
                    "confirms no fresh token of player {unheard}, which has never replied `\"took\":true`"
                )
            }
            Some(_) => format!("confirms frames, but no fresh token of player {unheard}"),
        };
        let goal = if rule == STACK_END_FINISHED {
            "finishes"
        } else {
            "confirms fresh tokens from every seat"
        };
        let seconds = waited.whole_seconds();
        let name = self.roster.name(node);
        let kind = if self.roster.is_player(node) {
            "player"
        } else {
            "spectator"
        };
        fail!(
            rule,
            "every {kind} {goal}, in {seconds} s of healthy network",
            "{name} {symptom}"
        )
    }
}
