//! The stages of a match, and whether it recovers.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::players::Player;
use crate::contract::{Judged, Tally, fail, require};
use crate::net::Links;
use crate::roles::stack::{NodeState, StackJudge};

/// How long players who are slow to overlap get to confirm a frame in common.
const OVERLAP_MS: u64 = 5000;
/// A match that lingers waits for at most this many ticks for each frame.
const LINGER_TICKS_PER_FRAME: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Start,
    Faults,
    /// The network has not healed until this time, when the last late packet or copy arrives.
    Healing(u64),
    Ending,
    /// Everyone must confirm tokens of the current epoch, within this budget if there is one.
    Recovering(Option<u32>),
    /// And then tokens of the next.
    Advancing,
    /// Some harm shows only after recovery: a timer that was left running, or a slot used twice.
    Lingering,
    StillAdvancing,
    Overlapping,
    /// The host has gone.
    Orphaned,
    Over,
}

impl StackJudge {
    /// Passes every stage that is over, and returns whether the next needs a tick.
    pub(super) fn advance(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        if links.attendance.has_host_gone() {
            self.stage = Stage::Orphaned;
        }
        while let Some(next) = self.next_stage(now, links, tally)? {
            (self.stage, self.since) = (next, now);
            match next {
                Stage::Faults | Stage::Over => return Ok(false),
                Stage::Recovering(_) | Stage::Advancing | Stage::StillAdvancing => {
                    self.tokens.epoch += 1;
                }
                Stage::Lingering => {
                    self.traffic.recovered_at = Some(now);
                    for node in links.attendance.present() {
                        self.players[node].frames_at_recovery = self.players[node].frames;
                    }
                }
                _ => {}
            }
        }
        Ok(true)
    }

    /// Leaves only the check that the players share a frame, for a match that has been measured.
    pub fn skip_recovery(&mut self, now: u64) {
        (self.stage, self.since) = (Stage::Overlapping, now);
    }

    fn next_stage(&self, now: u64, links: &Links, tally: &mut Tally) -> Judged<Option<Stage>> {
        let outline = links.schedule.outline;
        let (is_over, next) = match self.stage {
            Stage::Start => (
                !self.config.clean_start || self.are_fresh(now, links, tally)?,
                Stage::Faults,
            ),
            Stage::Faults => (
                self.has_played(now, links)?,
                Stage::Healing(links.last_arrival()),
            ),
            Stage::Healing(healed) if outline.end.is_some() => (now >= healed, Stage::Ending),
            Stage::Healing(healed) => (
                now >= healed,
                Stage::Recovering(self.recovery_budget(links)),
            ),
            Stage::Ending => (self.have_finished(now, links, tally)?, Stage::Over),
            Stage::Recovering(budget) => {
                let are_fresh = self.are_fresh(now, links, tally)?;
                if let (Some(budget), true) = (budget, are_fresh) {
                    self.judge_recovery_time(budget, tally)?;
                }
                (are_fresh, Stage::Advancing)
            }
            Stage::Advancing => (self.are_fresh(now, links, tally)?, Stage::Lingering),
            Stage::Lingering if outline.linger.is_some() || links.attendance.has_anyone_gone() => {
                (self.has_lingered(now, links, tally)?, Stage::StillAdvancing)
            }
            Stage::Lingering => (self.has_lingered(now, links, tally)?, Stage::Overlapping),
            Stage::StillAdvancing => (self.are_fresh(now, links, tally)?, Stage::Overlapping),
            Stage::Overlapping | Stage::Over => {
                (self.have_overlapped(now, links, tally)?, Stage::Over)
            }
            Stage::Orphaned => (self.have_noticed(now, links, tally)?, Stage::Over),
        };
        Ok(is_over.then_some(next))
    }

    fn ticks_in_stage(&self, now: u64) -> u64 {
        (now - self.since) / u64::from(self.profile.tick_ms)
    }

    fn has_played(&self, now: u64, links: &Links) -> Judged<bool> {
        let (outline, ticks) = (links.schedule.outline, self.ticks_in_stage(now));
        if outline.end.is_some() {
            return Ok(ticks >= outline.ticks);
        }
        let has_frames = self
            .players
            .present(links)
            .all(|(_, player)| player.frames >= outline.frames);
        if ticks >= outline.ticks && (has_frames || ticks >= 4 * outline.frames) {
            return Ok(true);
        }
        self.refuse_stall(now, links)?;
        Ok(false)
    }

    fn has_lingered(&self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        let (frames, ms) = links.schedule.outline.linger.unwrap_or_default();
        let timeout = links.last_trouble.and(self.profile.timeout_ms).unwrap_or(0);
        let ms = u64::from(ms.max(timeout.min(2000) / 2)).max(self.leaver_wait_ms(links));
        let frames = u64::from(frames);
        let mut present = self.players.present(links);
        let has_frames =
            present.all(|(_, player)| player.frames >= player.frames_at_recovery + frames);
        let is_too_slow = self.ticks_in_stage(now) >= LINGER_TICKS_PER_FRAME * frames;
        if now - self.since >= ms && (has_frames || is_too_slow) {
            tally.exercise(STACK_LINK_TIMEOUT);
            return Ok(true);
        }
        self.refuse_stall(now, links)?;
        Ok(false)
    }

    fn have_overlapped(&self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        if self.players.strangers(links).is_some() && now - self.since < OVERLAP_MS {
            return Ok(false);
        }
        self.players.judge_shared(links, tally)?;
        self.seats.judge_moves(&self.players, links, tally)?;
        if links.attendance.has_anyone_gone() {
            tally.exercise(STACK_LEAVE_SURVIVE);
        }
        self.early_disconnect.clone().map_or(Ok(true), Err)
    }

    /// The budget does not cover connecting, joining or waiting for a leaver.
    fn recovery_budget(&self, links: &Links) -> Option<u32> {
        let attendance = &links.attendance;
        let is_plain = links.last_trouble.is_some()
            && !attendance.has_anyone_gone()
            && attendance.late().is_empty()
            && self.players.seated().iter().all(|player| player.frames > 0);
        self.profile.recovery_ms.filter(|_| is_plain)
    }

    /// It is judged once they have recovered, so that a match that never does is told as that.
    fn judge_recovery_time(&self, budget: u32, tally: &mut Tally) -> Judged {
        let players = self.players.seated().iter().enumerate();
        let slowest = players.max_by_key(|(_, player)| player.freshened_at);
        let (node, player) = slowest.expect("a match has a player");
        let ms = player.freshened_at.saturating_sub(self.since);
        require!(
            tally,
            STACK_BUDGET_RECOVERY,
            ms <= budget.into(),
            "every player confirms fresh tokens from every seat, within {budget} ms of healthy network",
            "player {node} takes {ms} ms"
        );
        Ok(())
    }

    /// The trouble that has been so far, which earns the deadlines.
    fn trouble_ms(&self) -> u64 {
        if self.stage == Stage::Start {
            0
        } else {
            self.trouble_ms
        }
    }

    /// How long it may take to settle that a node has gone.
    fn leaver_wait_ms(&self, links: &Links) -> u64 {
        match self.profile.timeout_ms {
            Some(timeout) if links.attendance.has_anyone_gone() => 2 * u64::from(timeout),
            _ => 0,
        }
    }

    fn longest_stall_ms(&self, links: &Links) -> u64 {
        15_000 + 3 * self.trouble_ms() + self.leaver_wait_ms(links)
    }

    /// A player who is frozen between two faults, or after the last, need not be waited for any
    /// longer than one who is frozen at the end.
    fn refuse_stall(&self, now: u64, links: &Links) -> Judged {
        let unsettled = self
            .since
            .max(self.steered_at)
            .max(links.attendance.changed_at);
        let healthy_ms = now.saturating_sub(links.last_trouble.unwrap_or(0).max(unsettled));
        if healthy_ms <= 15_000 {
            return Ok(());
        }
        for (node, player) in self.players.present(links) {
            if healthy_ms.min(now - player.advanced_at) > self.longest_stall_ms(links) {
                return self.blame(
                    STACK_RECOVERY_PROGRESS,
                    node,
                    true,
                    healthy_ms / 1000,
                    links,
                );
            }
        }
        Ok(())
    }

    fn have_finished(&self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        let is_player = |node: usize| node < self.config.players;
        let is_done = |node, player: &Player| player.finished || !is_player(node);
        if !self.have_all(STACK_END_FINISHED, is_done, now, links, tally)? {
            return Ok(false);
        }
        let players = self
            .players
            .present(links)
            .filter(|&(node, _)| is_player(node));
        let last: Vec<i64> = players
            .map(|(_, player)| player.last_frame.unwrap_or(-1))
            .collect();
        require!(
            tally,
            STACK_END_FINISHED,
            last.iter().all(|&frame| frame == last[0]),
            "one last frame",
            "the players finish after frames {last:?}"
        );
        Ok(true)
    }

    /// A player in the match of whom this one has confirmed no token of the current epoch.
    fn unheard(&self, player: &Player, links: &Links) -> Option<usize> {
        let mut owners =
            (0..self.config.players).filter(|&owner| links.attendance.is_present(owner));
        owners.find(|&owner| player.freshness[owner] <= self.tokens.epoch)
    }

    fn are_fresh(&self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        let is_fresh = |_, player: &Player| self.unheard(player, links).is_none();
        self.have_all(STACK_RECOVERY_PROGRESS, is_fresh, now, links, tally)
    }

    /// Whether everyone has done something. One that is past its deadline breaks the rule.
    fn have_all(
        &self,
        rule: Rule,
        is_done: impl Fn(usize, &Player) -> bool,
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let waiting = self
            .players
            .present(links)
            .filter(|&(node, player)| !is_done(node, player));
        let Some((node, player)) = waiting.min_by_key(|(_, player)| player.last_frame) else {
            tally.exercise(rule);
            return Ok(true);
        };
        let is_stalled = now - player.advanced_at.max(self.since) > self.longest_stall_ms(links);
        let deadline = 30_000 + 20 * self.trouble_ms() + self.leaver_wait_ms(links);
        if is_stalled || now - self.since > deadline {
            self.blame(rule, node, is_stalled, (now - self.since) / 1000, links)?;
        }
        Ok(false)
    }

    fn blame(
        &self,
        rule: Rule,
        node: usize,
        is_stalled: bool,
        seconds: u64,
        links: &Links,
    ) -> Judged {
        let player = &self.players[node];
        let unheard = self.unheard(player, links).unwrap_or(0);
        let symptom = match player.last_frame {
            None if player.state == NodeState::Connecting => "never connects".to_owned(),
            None => "never confirms a frame".to_owned(),
            Some(frame) if is_stalled => format!("never passes frame {frame}"),
            Some(_) if rule == STACK_END_FINISHED => "never finishes".to_owned(),
            Some(_) if self.tokens.never_took(unheard) => format!(
                "confirms no fresh token of player {unheard}, which has never replied \
                 `\"took\":true`"
            ),
            Some(_) => format!("confirms frames, but no fresh token of player {unheard}"),
        };
        let goal = if rule == STACK_END_FINISHED {
            "finishes"
        } else {
            "confirms fresh tokens from every seat"
        };
        let name = self.players.name(node);
        fail!(
            rule,
            "every player {goal}, in {seconds} s of healthy network",
            "{name} {symptom}"
        )
    }
}
