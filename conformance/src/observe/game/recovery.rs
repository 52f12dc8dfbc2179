//! Whether every player gets going again after the last fault.

use tickspec_spec::rules::STACK_RECOVERY_PROGRESS;

use super::line::Frame;
use super::{GameJudge, seconds};
use crate::contract::{Judged, fail};

/// Each round begins after this pause, in which any late packet has arrived.
const PAUSE_MS: u64 = 1000;
const ROUNDS: u32 = 2;

/// A number that should keep rising, and when it last did.
#[derive(Clone, Copy)]
pub struct Gauge {
    value: u64,
    rose_at: u64,
}

impl Gauge {
    fn note(&mut self, value: u64, now: u64) {
        if value > self.value {
            *self = Self {
                value,
                rose_at: now,
            };
        }
    }
}

/// What one node has done.
#[derive(Clone, Default)]
pub struct Track {
    pub frame: Option<Gauge>,
    counts: Vec<Gauge>,
    pub has_sent: bool,
}

impl Track {
    pub fn note(&mut self, frame: &Frame, now: u64) {
        let new = |value| Gauge {
            value,
            rose_at: now,
        };
        self.frame
            .get_or_insert(new(frame.number))
            .note(frame.number, now);
        for (seat, &count) in frame.inputs.iter().enumerate() {
            match self.counts.get_mut(seat) {
                Some(gauge) => gauge.note(count, now),
                None => self.counts.push(new(count)),
            }
        }
    }

    /// The frame's, and then each seat's.
    fn gauges(&self) -> impl Iterator<Item = Gauge> {
        self.frame.into_iter().chain(self.counts.iter().copied())
    }
}

#[derive(Default)]
pub struct Recovery {
    rounds: u32,
    /// When the last round ended.
    since: u64,
    /// What each gauge must pass in this round.
    targets: Option<Vec<Option<u64>>>,
}

impl GameJudge {
    pub(super) fn recovers(&mut self, started_at: u64, now: u64) -> Judged<bool> {
        let begins = self.recovery.since.max(started_at + self.course.end) + PAUSE_MS;
        if now < begins {
            return Ok(false);
        }
        let targets = self
            .recovery
            .targets
            .take()
            .unwrap_or_else(|| self.targets());
        let (patience, trouble) = (self.terms.patience, self.course.trouble);
        let (longest_stall, longest_round) = (patience + 3 * trouble, 2 * patience + 20 * trouble);
        let mut has_passed = true;
        for player in 0..self.terms.roster.players {
            for (index, (gauge, target)) in self.tracks[player].gauges().zip(&targets).enumerate() {
                let Some(target) = target.filter(|&target| gauge.value <= target) else {
                    continue;
                };
                has_passed = false;
                let what = |value| match index {
                    0 => format!("frame {value}"),
                    _ => format!("input {value} of seat {}", index - 1),
                };
                if now - gauge.rose_at.max(started_at + self.course.healed) > longest_stall {
                    fail!(
                        STACK_RECOVERY_PROGRESS,
                        format!(
                            "every player goes on, with every seat's inputs, within {} of healthy network",
                            seconds(longest_stall)
                        ),
                        format!("{} never passes {}", self.name(player), what(gauge.value))
                    );
                } else if now - begins > longest_round {
                    fail!(
                        STACK_RECOVERY_PROGRESS,
                        format!(
                            "every player passes {} within {}",
                            what(target),
                            seconds(longest_round)
                        ),
                        format!("{} is still at {}", self.name(player), what(gauge.value))
                    );
                }
            }
        }
        match has_passed {
            true => (self.recovery.rounds, self.recovery.since) = (self.recovery.rounds + 1, now),
            false => self.recovery.targets = Some(targets),
        }
        Ok(self.recovery.rounds == ROUNDS)
    }

    /// The highest that anyone has printed. A game may list more seats than there are players, and
    /// the empty ones need not move.
    fn targets(&self) -> Vec<Option<u64>> {
        let mut highest: Vec<u64> = Vec::new();
        for (index, gauge) in self
            .tracks
            .iter()
            .flat_map(|track| track.gauges().enumerate())
        {
            highest.resize(highest.len().max(index + 1), 0);
            highest[index] = highest[index].max(gauge.value);
        }
        let taken = highest.iter().skip(1).filter(|&&count| count > 0).count();
        let is_empty = |index, value| index > 0 && value == 0 && taken >= self.terms.roster.players;
        let target = |(index, value)| (!is_empty(index, value)).then_some(value);
        highest.into_iter().enumerate().map(target).collect()
    }
}
