//! The stages of a match, and whether it recovers.

use tickspec_spec::rules::*;

use super::desyncs::Spoil;
use super::pace::Reading;
use super::players::Player;
use super::{StackJudge, is_orphaned};
use crate::contract::{Judged, Tally, endure, require};
use crate::net::{Ms, Network, Standing};
use crate::roles::matches::Next;
use crate::roles::stack::format::ABSENCE_RULES;

/// How long players who are slow to overlap get to confirm a frame in common.
const OVERLAP: Ms = Ms(5000);
/// A stack may confirm fewer frames than it has ticks. A match waits for at most this many ticks for
/// each frame that `play` asks for, and for each that `linger` does.
const PLAY_TICKS_PER_FRAME: u64 = 4;
const LINGER_TICKS_PER_FRAME: u64 = 8;
/// The longest that a match waits for a timer which its trouble may have started.
const MAX_TIMER_WAIT: Ms = Ms(1000);

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Start,
    Faults,
    /// The network has not healed until this time, when the last late packet or copy arrives.
    Healing(Ms),
    Ending,
    /// Everyone must confirm tokens of the current epoch, within this budget if there is one.
    Recovering(Option<Ms>),
    /// And then tokens of the next, again and again until they come as quickly as in the twin.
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
    /// Passes every stage that is over.
    pub(super) fn advance(
        &mut self,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<Next> {
        if is_orphaned(network) {
            self.stage = Stage::Orphaned;
        } else if let Spoil::Done(spoiled, since) = self.spoil {
            return self.await_desync_report(spoiled, since, now, network);
        } else if let Spoil::Noticed = self.spoil {
            return Ok(Next::EndMatch);
        } else if let Spoil::Now(player) = self.spoil {
            // Its next frame may be in a later tick.
            return Ok(if network.is_present(player) {
                Next::Wait
            } else {
                Next::EndMatch
            });
        } else if self
            .roster
            .all_players()
            .all(|player| network.is_out(player))
        {
            ABSENCE_RULES.exercise(network, tally);
            return Ok(Next::EndMatch);
        } else if self.is_upset_anew(network) {
            self.stage = Stage::Healing(now);
            self.stage_began = now;
        }
        while self.is_stage_over(now, network, tally)? {
            self.stage = self.following_stage(network);
            self.stage_began = now;
            match self.stage {
                Stage::Faults => return Ok(Next::StartSchedule),
                Stage::Over => {
                    return self
                        .conclude(network, tally)
                        .map(|()| self.after_the_end(network));
                }
                Stage::Recovering(_) => {
                    self.tokens.epoch += 1;
                    self.recovery_began = now;
                }
                Stage::Advancing | Stage::StillAdvancing => {
                    self.tokens.epoch += 1;
                    self.recovered_at = now;
                    self.loads.begin_count(now);
                    if let Some(gauge) = &mut self.gauge {
                        gauge.begin(&self.players, now);
                    }
                }
                Stage::Lingering => {
                    self.loads.begin_settling(now);
                    for node in network.attendance.present() {
                        self.players[node].frames_at_recovery = self.players[node].frames;
                    }
                }
                _ => {}
            }
        }
        // An aim may outlast the faults' stage, and must not strike after it. Only an ending goes on.
        let is_running = match self.stage {
            Stage::Start => false,
            Stage::Faults | Stage::Orphaned => true,
            _ => network.schedule().outline.end.is_some(),
        };
        Ok(if is_running { Next::Tick } else { Next::Wait })
    }

    /// Whether somebody has rejoined or dropped out since recovery began, so that it must begin again.
    fn is_upset_anew(&self, network: &Network) -> bool {
        let is_after_healing = matches!(
            self.stage,
            Stage::Recovering(_) | Stage::Advancing | Stage::Lingering | Stage::StillAdvancing
        );
        let has_changed = network.absences.has_begun || self.players.leaver.is_some();
        is_after_healing && has_changed && network.absences.changed_at >= self.recovery_began
    }

    /// Judges what has had to wait for the end.
    fn conclude(&mut self, network: &Network, tally: &mut Tally) -> Judged {
        if is_orphaned(network) {
            return Ok(());
        }
        self.judge_withheld(network, tally)?;
        if network.schedule().outline.end.is_none() {
            self.seats.judge_moves(&self.players, network, tally)?;
        }
        self.judge_exactness(network, tally)?;
        ABSENCE_RULES.exercise(network, tally);
        Ok(())
    }

    /// Whether timeouts on somebody who has gone, or has been cut off, may yet fire.
    fn is_settling(&self, network: &Network) -> bool {
        self.players.leaver.is_some()
            || network.absences.is_anyone_lost()
            || !network.long_outages.is_empty()
    }

    /// Leaves only the check that the players share a frame, for a match that has been measured.
    pub fn skip_recovery(&mut self, now: Ms) {
        self.stage = Stage::Overlapping;
        self.stage_began = now;
    }

    fn is_stage_over(&mut self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<bool> {
        match self.stage {
            Stage::Start if !self.has_clean_start => Ok(true),
            Stage::Start => self.are_fresh(now, network, tally),
            Stage::Advancing | Stage::StillAdvancing => {
                Ok(self.are_fresh(now, network, tally)? && self.is_measured(now, network, tally))
            }
            Stage::Faults => self.has_played(now, network),
            Stage::Healing(healed) => Ok(now >= healed),
            Stage::Ending => self.have_finished(now, network, tally),
            Stage::Recovering(budget) => {
                let are_fresh = self.are_fresh(now, network, tally)?;
                if are_fresh && let Some(budget) = budget {
                    endure!(tally, self.judge_recovery_time(budget, tally));
                }
                Ok(are_fresh)
            }
            Stage::Lingering => self.has_lingered(now, network, tally),
            Stage::Overlapping | Stage::Over => self.have_overlapped(now, network, tally),
            Stage::Orphaned => self.have_noticed(now, network, tally),
        }
    }

    fn following_stage(&self, network: &Network) -> Stage {
        let outline = network.schedule().outline;
        match self.stage {
            Stage::Start => Stage::Faults,
            Stage::Faults => Stage::Healing(network.links.last_arrival().unwrap_or_default()),
            Stage::Healing(_) if outline.end.is_some() => Stage::Ending,
            Stage::Healing(_) => Stage::Recovering(self.recovery_budget(network)),
            Stage::Recovering(_) => Stage::Advancing,
            Stage::Advancing => Stage::Lingering,
            Stage::Lingering if outline.linger.is_some() || self.is_settling(network) => {
                Stage::StillAdvancing
            }
            Stage::Lingering | Stage::StillAdvancing => Stage::Overlapping,
            Stage::Ending | Stage::Overlapping | Stage::Orphaned | Stage::Over => Stage::Over,
        }
    }

    fn ticks_in_stage(&self, now: Ms) -> u64 {
        (now - self.stage_began).0 / u64::from(self.profile.tick_ms)
    }

    /// Everyone has confirmed the tokens of this round.
    fn is_measured(&mut self, now: Ms, network: &Network, tally: &mut Tally) -> bool {
        // Until a leaver has been dealt with, the pace says nothing.
        let is_early = self.stage == Stage::Advancing && self.is_settling(network);
        let Some(gauge) = self.gauge.as_mut().filter(|_| !is_early) else {
            return true;
        };
        let deadline = self.deadlines.longest_wait();
        match gauge.read(
            &self.players,
            self.stage_began,
            now,
            deadline,
            network,
            tally,
        ) {
            Reading::Done => true,
            Reading::TooSoon => false,
            Reading::NeedsAnotherRound => {
                self.tokens.epoch += 1;
                self.stage_began = now;
                false
            }
        }
    }

    fn has_played(&self, now: Ms, network: &Network) -> Judged<bool> {
        let outline = network.schedule().outline;
        let ticks = self.ticks_in_stage(now);
        let has_ticks = ticks >= outline.ticks.0.into();
        if outline.end.is_some() {
            return Ok(has_ticks);
        }
        let has_frames = self
            .players
            .present(network)
            .all(|(_, player)| player.frames >= outline.frames);
        // At its pace so far, it would not have the frames in time.
        let mut present = self.players.present(network);
        let is_hopeless = present.any(|(_, player)| player.frames * PLAY_TICKS_PER_FRAME < ticks)
            && ticks >= outline.frames;
        if has_ticks && (has_frames || is_hopeless) {
            return Ok(true);
        }
        self.refuse_stall(now, network)?;
        Ok(false)
    }

    fn has_lingered(&self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<bool> {
        let linger = network.schedule().outline.linger.unwrap_or_default();
        let mut until = self.stage_began + self.loads.linger(network);
        if self.is_settling(network) {
            until = until.max(self.stage_began + network.absences.timeouts());
        }
        if let Some(timeout) = network.timing.timeout
            && network.links.last_trouble.is_some()
        {
            // A timer that the trouble started may still fire.
            until = until.max(self.recovered_at + (timeout / 2).min(MAX_TIMER_WAIT));
        }
        let mut present = self.players.present(network);
        let has_frames =
            present.all(|(_, player)| player.frames >= player.frames_at_recovery + linger.frames);
        let is_too_slow = self.ticks_in_stage(now) >= LINGER_TICKS_PER_FRAME * linger.frames;
        if now >= until && (has_frames || is_too_slow) {
            tally.exercise(STACK_LINK_TIMEOUT);
            return Ok(true);
        }
        self.refuse_stall(now, network)?;
        Ok(false)
    }

    fn have_overlapped(&self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<bool> {
        if self.players.strangers(network).is_some() && now - self.stage_began < OVERLAP {
            return Ok(false);
        }
        self.players.judge_shared(network, tally)?;
        if self.players.leaver.is_some() {
            tally.exercise(STACK_LEAVE_SURVIVE);
        }
        self.early_disconnect.clone().map_or(Ok(true), Err)
    }

    fn have_finished(&self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<bool> {
        let is_done = |node, player: &Player| player.finished || !self.roster.is_player(node);
        if !self.have_all(STACK_END_FINISHED, is_done, now, network, tally)? {
            return Ok(false);
        }
        let players = self
            .players
            .present(network)
            .filter(|&(node, _)| self.roster.is_player(node));
        let last = Vec::from_iter(players.map(|(_, player)| player.last_frame.unwrap_or(-1)));
        require!(
            tally,
            STACK_END_FINISHED,
            last.iter().all(|&frame| frame == last[0]),
            "one last frame",
            "the players finish after frames {last:?}"
        );
        Ok(true)
    }

    fn are_fresh(&self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<bool> {
        let is_fresh = |_, player: &Player| {
            player.standing != Standing::Lapsed && self.unheard(player, network).is_none()
        };
        self.have_all(STACK_RECOVERY_PROGRESS, is_fresh, now, network, tally)
    }
}
