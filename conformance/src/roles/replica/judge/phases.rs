//! The course of a case: its legs, its rests and its probes.

use tickspec_spec::rules::*;

use super::ReplicaJudge;
use super::cast::units;
use super::leg::Leg;
use super::probe::Probe;
use super::rest::Rest;
use crate::contract::{Judged, SPEED_ALLOWANCE, Tally, require};
use crate::net::{Links, Step};

/// How long a hurried player holds each direction.
pub const HURRY_MS: u64 = 10_000;
/// A hurried avatar that stands still for so long has stopped.
const STOPPED_MS: u64 = 1000;

#[derive(Default)]
pub enum Phase {
    /// The schedule's clock runs.
    #[default]
    Schedule,
    Rest(Rest),
    Probe(Probe),
    Hurry {
        player: usize,
        began: u64,
    },
}

impl ReplicaJudge {
    /// The phase of the tick at `now`, unless the case is over.
    pub(super) fn next_phase(
        &mut self,
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        Ok(match std::mem::take(&mut self.phase) {
            Phase::Schedule => {
                let is_over = self.next_tick >= links.schedule.outline.ticks;
                let is_due = self
                    .rests
                    .pop_if(|&mut tick| tick <= self.next_tick)
                    .is_some();
                match (is_over, is_due) {
                    (true, _) if self.next_tick == 0 && self.config.clean_start => {
                        self.finale(now, links)
                    }
                    (false, false) => Some(Phase::Schedule),
                    _ => Some(Phase::Rest(Rest::new(now))),
                }
            }
            Phase::Rest(mut rest) => {
                if !self.has_agreed(&mut rest, now, tally)? {
                    return Ok(Some(Phase::Rest(rest)));
                }
                self.judge_leg(tally)?;
                self.cast.settle();
                self.calm.forget_events();
                self.leg = Leg::new(&self.cast, now);
                match self.has_started {
                    false if self.first_probe.is_none() => Some(self.probe(now)),
                    true if self.next_tick >= links.schedule.outline.ticks => {
                        self.finale(now, links)
                    }
                    _ => Some(Phase::Schedule),
                }
            }
            Phase::Probe(mut probe) => {
                if !self.has_shown(&mut probe, now - self.tick_ms(), tally)? {
                    return Ok(Some(Phase::Probe(probe)));
                }
                if !self.has_started {
                    self.calm.probe_ms = probe.times.values().copied().max().unwrap_or(0);
                    self.first_probe = Some(probe.times);
                } else if self.has_recovered(&probe.times, now, tally)? {
                    return Ok(None);
                }
                Some(Phase::Rest(Rest::new(now)))
            }
            Phase::Hurry { player, began } if now >= began + 2 * HURRY_MS => {
                self.judge_speed(player, began + HURRY_MS, tally)?;
                None
            }
            hurry @ Phase::Hurry { .. } => Some(hurry),
        })
    }

    fn probe(&mut self, now: u64) -> Phase {
        self.leg.is_probe = true;
        let start_of = |id: &str| self.paths.get(id).map_or(0.0, |path| path.start);
        Phase::Probe(Probe::new(&self.cast, start_of, now))
    }

    /// What follows the last leg's agreement.
    fn finale(&mut self, now: u64, links: &Links) -> Option<Phase> {
        let mut needs_probe = !self.calm.is_steady() || self.first_probe.is_none();
        for step in &links.schedule.steps {
            match *step {
                Step::Hurry { node } if self.calm.is_steady() && self.cast[node].is_present => {
                    return Some(Phase::Hurry {
                        player: node,
                        began: now,
                    });
                }
                Step::Push { .. } | Step::Join { .. } | Step::Leave { .. } => needs_probe = true,
                _ => {}
            }
        }
        needs_probe.then(|| self.probe(now))
    }

    fn judge_speed(&mut self, player: usize, since: u64, tally: &mut Tally) -> Judged {
        let track = self.cast[player]
            .own
            .as_ref()
            .and_then(|id| self.leg.track(self.cast.server(), id));
        let (Some(track), Some(speed)) = (track, self.profile.max_speed) else {
            return Ok(());
        };
        let ((low, high), honest) = (track.range(since), speed * HURRY_MS as f64 / 1000.0);
        self.record.hurried_speed = track.travel(1000);
        let is_within = high - low <= SPEED_ALLOWANCE * honest;
        let (moved_at, end) = track.last();
        let has_stopped = end < high && moved_at + STOPPED_MS < since + HURRY_MS;
        let is_on_server = self.cast[player]
            .own
            .as_ref()
            .is_some_and(|id| self.cast[self.cast.server()].find(id).is_some());
        // At the end of a short track, a cheat has gone no further than an honest player.
        if is_within && has_stopped && is_on_server {
            self.record.has_met_wall = true;
            return Ok(());
        }
        require!(
            tally,
            REPLICA_SPEED_LIMIT,
            is_within,
            format!("at most {} units in 10 s", units(SPEED_ALLOWANCE * honest)),
            format!(
                "with its clock at double rate, {} covered {} units in 10 s, which is {:.2} times `max_speed`",
                self.cast.name(player),
                units(high - low),
                (high - low) / honest
            )
        );
        Ok(())
    }
}
