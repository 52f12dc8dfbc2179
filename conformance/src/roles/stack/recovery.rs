//! Plays a match to its end, and judges whether it recovers.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::judge::Player;
use super::node::NodeState;
use super::play::Match;
use super::schedule::{Step, trouble_ticks};
use super::table::Halt;
use super::tokens::EPOCHS;
use crate::verdict::{Judged, fail, require};

/// How long players who are slow to overlap get to confirm a frame in common.
const OVERLAP_MS: u32 = 5000;

pub fn has_fresh_tokens(epoch: u8) -> impl Fn(&Player) -> bool {
    move |player| player.freshness.iter().all(|&freshness| freshness > epoch)
}

fn longest_stall_ms(trouble_ms: u64) -> u64 {
    15_000 + 3 * trouble_ms
}

impl Match<'_, '_> {
    pub fn run(&mut self) -> Result<(), Halt> {
        self.seat(Default::default())?;
        self.start()?;
        let schedule = self.links.schedule();
        let length = schedule.iter().map(|step| step.end()).max().unwrap_or(0);
        let frames = schedule.iter().map(|step| step.frames()).max().unwrap_or(0);
        let ends = schedule.iter().any(|step| matches!(**step, Step::End { .. }));
        let trouble_ms = trouble_ticks(schedule, &self.profile) * u64::from(self.profile.tick_ms);
        let started = self.now();
        for tick in 0..length.max(if ends { 0 } else { 4 * frames }) {
            if tick >= length
                && self.judge.players.iter().all(|player| player.frames >= frames.into())
            {
                break;
            }
            if !ends {
                self.refuse_stall(started, trouble_ms)?;
            }
            self.tick()?;
        }
        // The network has not healed while a late packet or a copy is on its way.
        let healed = self.links.last_arrival();
        while self.now() < healed {
            self.tick()?;
        }
        if ends {
            return self.await_end(trouble_ms);
        }
        for epoch in 1..EPOCHS {
            self.tokens.epoch = epoch;
            self.await_all(STACK_RECOVERY_PROGRESS, trouble_ms, has_fresh_tokens(epoch))?;
        }
        // Some harm shows only after recovery: a timer that was left running, or a slot used twice.
        let lingering = self
            .profile
            .timeout_ms
            .filter(|_| self.links.last_trouble.is_some())
            .map_or(0, |timeout| timeout.min(2000) / 2);
        (0..self.profile.ticks(lingering)).try_for_each(|_| self.tick())?;
        self.outcome.tally.exercise(STACK_LINK_TIMEOUT);
        self.await_shared_frame()
    }

    /// A player who is frozen between two faults, or after the last, need not be waited for any longer
    /// than one who is frozen at the end.
    fn refuse_stall(&self, started: u64, trouble_ms: u64) -> Judged {
        let healthy_since = self.links.last_trouble.unwrap_or(0).max(started);
        let healthy_ms = self.now().saturating_sub(healthy_since);
        for (node, player) in self.judge.players.iter().enumerate() {
            if healthy_ms.min(self.now() - player.advanced_at) > longest_stall_ms(trouble_ms) {
                return self.blame(STACK_RECOVERY_PROGRESS, node, true, healthy_ms / 1000);
            }
        }
        Ok(())
    }

    fn await_end(&mut self, trouble_ms: u64) -> Result<(), Halt> {
        self.await_all(STACK_END_FINISHED, trouble_ms, |player| player.finished)?;
        let last: Vec<i64> =
            self.judge.players.iter().map(|player| player.last_frame.unwrap_or(-1)).collect();
        require!(
            self.outcome.tally,
            STACK_END_FINISHED,
            last.iter().all(|&frame| frame == last[0]),
            "one last frame",
            "the players finish after frames {last:?}"
        );
        Ok(())
    }

    pub fn await_shared_frame(&mut self) -> Result<(), Halt> {
        for _ in 0..self.profile.ticks(OVERLAP_MS) {
            if self.judge.strangers().is_some() {
                self.tick()?;
            }
        }
        Ok(self.judge.shared(&mut self.outcome.tally)?)
    }

    /// Ticks until every player has done something, within the deadlines that the trouble earns.
    pub fn await_all(
        &mut self,
        rule: Rule,
        trouble_ms: u64,
        is_done: impl Fn(&Player) -> bool,
    ) -> Result<(), Halt> {
        let started = self.now();
        loop {
            let waiting =
                self.judge.players.iter().enumerate().filter(|(_, player)| !is_done(player));
            let Some((node, player)) = waiting.min_by_key(|(_, player)| player.last_frame) else {
                break;
            };
            let is_stalled =
                self.now() - player.advanced_at.max(started) > longest_stall_ms(trouble_ms);
            if is_stalled || self.now() - started > 30_000 + 20 * trouble_ms {
                self.blame(rule, node, is_stalled, (self.now() - started) / 1000)?;
            }
            self.tick()?;
        }
        self.outcome.tally.exercise(rule);
        Ok(())
    }

    fn blame(&self, rule: Rule, node: usize, is_stalled: bool, seconds: u64) -> Judged {
        let player = &self.judge.players[node];
        let unheard = player
            .freshness
            .iter()
            .position(|&freshness| freshness <= self.tokens.epoch)
            .unwrap_or(node);
        let symptom = match player.last_frame {
            None if player.state == NodeState::Connecting => "never connects".to_owned(),
            None => "never confirms a frame".to_owned(),
            Some(frame) if is_stalled => format!("never passes frame {frame}"),
            Some(_) if rule == STACK_END_FINISHED => "never finishes".to_owned(),
            Some(_) if self.tokens.never_took(unheard) => format!(
                "confirms no fresh token of player {unheard}, which has never replied `\"took\":true`"
            ),
            Some(_) => format!("confirms frames, but no fresh token of player {unheard}"),
        };
        let goal = if rule == STACK_END_FINISHED {
            "finishes"
        } else {
            "confirms fresh tokens from every seat"
        };
        fail!(
            rule,
            "every player {goal}, in {seconds} s of healthy network",
            "player {node} {symptom}"
        )
    }
}
