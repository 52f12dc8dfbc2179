//! Whether every player gets going again after the last fault.

use tickspec_spec::rules::STACK_RECOVERY_PROGRESS;

use super::terms::{Course, Terms, seconds};
use super::track::{Gauge, Track};
use crate::contract::{Judged, fail};

/// Each round begins after this pause, in which any late packet has arrived.
const PAUSE_MS: u64 = 1000;
const ROUNDS: u32 = 2;

/// The highest numbers that anyone had printed when a round began.
pub struct Targets {
    pub frame: u64,
    counts: Vec<u64>,
}

/// A number of one player's that has not passed its target.
struct Laggard {
    gauge: Gauge,
    target: u64,
    /// `None` for the frame.
    seat: Option<usize>,
}

pub struct Recovery {
    terms: Terms,
    trouble: u64,
    healed_at: u64,
    rounds: u32,
    round_begins_at: u64,
    /// Once the round has begun.
    pub targets: Option<Targets>,
}

impl Recovery {
    pub fn new(terms: Terms, course: Course, started_at: u64) -> Self {
        Self {
            terms,
            trouble: course.trouble,
            healed_at: started_at + course.healed,
            rounds: 0,
            round_begins_at: started_at + course.end + PAUSE_MS,
            targets: None,
        }
    }

    /// Whether every player has passed the targets of every round.
    pub fn is_done(&mut self, tracks: &[Track], now: u64) -> Judged<bool> {
        if now < self.round_begins_at {
            return Ok(false);
        }
        let targets = self.targets.take().unwrap_or_else(|| Targets::of(tracks));
        let players = self.terms.roster.players;
        let mut has_passed = true;
        for (player, track) in tracks[..players].iter().enumerate() {
            for laggard in targets.laggards(track, players) {
                has_passed = false;
                self.judge_wait(player, &laggard, now)?;
            }
        }
        if has_passed {
            self.rounds += 1;
            self.round_begins_at = now + PAUSE_MS;
        } else {
            self.targets = Some(targets);
        }
        Ok(self.rounds == ROUNDS)
    }

    pub fn longest_stall(&self) -> u64 {
        self.terms.patience + 3 * self.trouble
    }

    fn judge_wait(&self, player: usize, laggard: &Laggard, now: u64) -> Judged {
        let longest_round = 2 * self.terms.patience + 20 * self.trouble;
        let what = |value| match laggard.seat {
            None => format!("frame {value}"),
            Some(seat) => format!("input {value} of seat {seat}"),
        };
        let Gauge { value, rose_at } = laggard.gauge;
        if now - rose_at.max(self.healed_at) > self.longest_stall() {
            fail!(
                STACK_RECOVERY_PROGRESS,
                format!(
                    "every player goes on, with every seat's inputs, within {} of healthy network",
                    seconds(self.longest_stall())
                ),
                format!("player {player} never passes {}", what(value))
            );
        } else if now - self.round_begins_at > longest_round {
            fail!(
                STACK_RECOVERY_PROGRESS,
                format!(
                    "every player passes {} within {}",
                    what(laggard.target),
                    seconds(longest_round)
                ),
                format!("player {player} is still at {}", what(value))
            );
        }
        Ok(())
    }
}

impl Targets {
    fn of(tracks: &[Track]) -> Self {
        let frames = tracks.iter().filter_map(|track| track.frame);
        let mut counts: Vec<u64> = Vec::new();
        for (seat, gauge) in tracks
            .iter()
            .flat_map(|track| track.counts.iter().enumerate())
        {
            counts.resize(counts.len().max(seat + 1), 0);
            counts[seat] = counts[seat].max(gauge.value);
        }
        Self {
            frame: frames.map(|gauge| gauge.value).max().unwrap_or(0),
            counts,
        }
    }

    /// A game may list more seats than there are players. Those that stay at 0 are empty, once as many
    /// others have moved as there are players.
    fn laggards(&self, track: &Track, players: usize) -> Vec<Laggard> {
        let mut laggards = Vec::from_iter(track.frame.map(|gauge| Laggard {
            gauge,
            target: self.frame,
            seat: None,
        }));
        let seats = || track.counts.iter().zip(&self.counts);
        let taken = seats()
            .filter(|&(gauge, &target)| gauge.value.max(target) > 0)
            .count();
        for (seat, (&gauge, &target)) in seats().enumerate() {
            if target > 0 || taken < players {
                let seat = Some(seat);
                laggards.push(Laggard {
                    gauge,
                    target,
                    seat,
                });
            }
        }
        laggards.retain(|laggard| laggard.gauge.value <= laggard.target);
        laggards
    }
}
