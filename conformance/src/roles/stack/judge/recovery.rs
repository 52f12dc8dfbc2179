//! The stages of a match, and whether it recovers.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::frames::Player;
use super::tokens::EPOCHS;
use crate::contract::{Halt, Judged, Tally, Violation, fail, require};
use crate::net::{Links, node_name};
use crate::roles::stack::{NodeState, StackJudge};

/// How long players who are slow to overlap get to confirm a frame in common.
const OVERLAP_MS: u32 = 5000;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Start,
    Faults,
    /// The network has not healed until this time, when the last late packet or copy arrives.
    Healing(u64),
    Ending,
    /// The players must confirm tokens of the current epoch.
    Recovering,
    /// Some harm shows only after recovery: a timer that was left running, or a slot used twice.
    Lingering,
    Overlapping,
    Over,
}

impl StackJudge {
    /// Passes every stage that is over, and returns whether the next needs a tick.
    pub(super) fn advance(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        while let Some(next) = self.next_stage(now, links, tally)? {
            (self.stage, self.since) = (next, now);
            match next {
                Stage::Faults | Stage::Over => return Ok(false),
                Stage::Recovering => self.tokens.epoch += 1,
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
        let ticks = (now - self.since) / u64::from(self.profile.tick_ms);
        let has_lasted = |ms| ticks >= self.profile.ticks(ms).into();
        let is_fresh =
            |player: &Player| player.freshness.iter().all(|&own| own > self.tokens.epoch);
        let outline = links.outline;
        Ok(match self.stage {
            Stage::Start if !self.config.clean_start => Some(Stage::Faults),
            Stage::Start => self
                .have_all(STACK_RECOVERY_PROGRESS, is_fresh, now, tally)?
                .then_some(Stage::Faults),
            Stage::Faults => {
                let mut players = self.frames.players.iter();
                let has_frames = players.all(|player| player.frames >= outline.frames);
                let ends = outline.end.is_some();
                if ticks >= outline.ticks && (ends || has_frames || ticks >= 4 * outline.frames) {
                    return Ok(Some(Stage::Healing(links.last_arrival())));
                } else if !ends {
                    self.refuse_stall(now, links)?;
                }
                None
            }
            Stage::Healing(healed) if now < healed => None,
            Stage::Healing(_) if outline.end.is_some() => Some(Stage::Ending),
            Stage::Healing(_) => Some(Stage::Recovering),
            Stage::Ending => self.have_finished(now, tally)?.then_some(Stage::Over),
            Stage::Recovering => {
                let is_last = self.tokens.epoch + 1 == EPOCHS;
                let next = if is_last {
                    Stage::Lingering
                } else {
                    Stage::Recovering
                };
                self.have_all(STACK_RECOVERY_PROGRESS, is_fresh, now, tally)?
                    .then_some(next)
            }
            Stage::Lingering => {
                let timeout = links.last_trouble.and(self.profile.timeout_ms).unwrap_or(0);
                has_lasted(timeout.min(2000) / 2).then(|| {
                    tally.exercise(STACK_LINK_TIMEOUT);
                    Stage::Overlapping
                })
            }
            Stage::Overlapping if self.frames.strangers().is_some() && !has_lasted(OVERLAP_MS) => {
                None
            }
            Stage::Overlapping | Stage::Over => {
                self.frames.shared(tally)?;
                Some(Stage::Over)
            }
        })
    }

    /// The trouble that has been so far, which earns the deadlines.
    fn trouble_ms(&self) -> u64 {
        if self.stage == Stage::Start {
            0
        } else {
            self.trouble_ms
        }
    }

    fn longest_stall_ms(&self) -> u64 {
        15_000 + 3 * self.trouble_ms()
    }

    /// A player who is frozen between two faults, or after the last, need not be waited for any
    /// longer than one who is frozen at the end.
    fn refuse_stall(&self, now: u64, links: &Links) -> Judged {
        let healthy_ms = now.saturating_sub(links.last_trouble.unwrap_or(0).max(self.since));
        for (node, player) in self.frames.players.iter().enumerate() {
            if healthy_ms.min(now - player.advanced_at) > self.longest_stall_ms() {
                return self.blame(STACK_RECOVERY_PROGRESS, node, true, healthy_ms / 1000);
            }
        }
        Ok(())
    }

    fn have_finished(&self, now: u64, tally: &mut Tally) -> Judged<bool> {
        if !self.have_all(STACK_END_FINISHED, |player| player.finished, now, tally)? {
            return Ok(false);
        }
        let last: Vec<i64> = self
            .frames
            .players
            .iter()
            .map(|player| player.last_frame.unwrap_or(-1))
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

    /// Whether every player has done something. One that is past its deadline breaks the rule.
    fn have_all(
        &self,
        rule: Rule,
        is_done: impl Fn(&Player) -> bool,
        now: u64,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let players = self.frames.players.iter().enumerate();
        let waiting = players.filter(|(_, player)| !is_done(player));
        let Some((node, player)) = waiting.min_by_key(|(_, player)| player.last_frame) else {
            tally.exercise(rule);
            return Ok(true);
        };
        let is_stalled = now - player.advanced_at.max(self.since) > self.longest_stall_ms();
        if is_stalled || now - self.since > 30_000 + 20 * self.trouble_ms() {
            self.blame(rule, node, is_stalled, (now - self.since) / 1000)?;
        }
        Ok(false)
    }

    fn blame(&self, rule: Rule, node: usize, is_stalled: bool, seconds: u64) -> Judged {
        let player = &self.frames.players[node];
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
        fail!(
            rule,
            "every player {goal}, in {seconds} s of healthy network",
            "player {node} {symptom}"
        )
    }

    pub(super) fn disconnected(&self, node: usize, now: u64, links: &Links) -> Halt {
        let name = node_name(node, self.config.players);
        let (silence, tick_ms) = (links.longest_silence(now), u64::from(self.profile.tick_ms));
        // A node that counts in ticks may round by one at either end.
        let Some(timeout) = self
            .profile
            .timeout_ms
            .map(u64::from)
            .filter(|&timeout| silence + 2 * tick_ms >= timeout)
        else {
            let expected = self.profile.timeout_ms.map_or(
                "no disconnect, since no `timeout_ms` is declared".to_owned(),
                |timeout| format!("no disconnect before {timeout} ms of silence"),
            );
            return Violation::new(
                STACK_LINK_TIMEOUT,
                &expected,
                &format!(
                    "{name} disconnects, though no link has been silent for over {silence} ms"
                ),
            )
            .into();
        };
        if links
            .last_trouble
            .is_some_and(|trouble| now < trouble + timeout / 2)
        {
            return Halt::Excused;
        }
        Violation::new(
            STACK_RECOVERY_PROGRESS,
            "the match goes on once the network is healthy",
            &format!(
                "{name} times out, with the network healthy for the last {} ms or more",
                timeout / 2
            ),
        )
        .into()
    }
}
