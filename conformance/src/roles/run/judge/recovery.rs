//! Whether every player gets going again after the last fault.

use tickspec_spec::rules::STACK_RECOVERY_PROGRESS;

use super::progress::{Progress, Rising};
use super::terms::{Course, GameTerms, seconds};
use crate::contract::{Judged, fail};
use crate::net::Ms;
use crate::roles::matches::Deadlines;

/// Each round begins after this pause, in which any late packet has arrived.
const PAUSE: Ms = Ms(1000);
const ROUNDS: u32 = 2;

/// The highest numbers that anyone had printed when a round began.
pub struct Targets {
    pub frame: u64,
    counts: Vec<u64>,
}

/// A number of one player's that has not passed its target.
struct Laggard {
    rising: Rising,
    target: u64,
    /// `None` for the frame.
    seat: Option<usize>,
}

pub struct Recovery {
    players: usize,
    pub deadlines: Deadlines,
    healed_at: Ms,
    rounds: u32,
    round_begins_at: Ms,
    /// Once the round has begun.
    pub targets: Option<Targets>,
}

impl Recovery {
    /// Everyone has started playing by `now`.
    pub fn new(terms: GameTerms, course: Course, schedule_began: Ms, now: Ms) -> Self {
        Self {
            players: terms.profile.players,
            deadlines: Deadlines {
                // A program that is started again has as long as it had to start.
                patience: if course.has_restart {
                    terms.start.max(terms.patience)
                } else {
                    terms.patience
                },
                trouble: course.trouble,
            },
            healed_at: now.max(schedule_began + course.healed),
            rounds: 0,
            round_begins_at: now.max(schedule_began + course.end) + PAUSE,
            targets: None,
        }
    }

    /// Whether every player has passed the targets of every round.
    pub fn is_done(&mut self, nodes: &[Progress], now: Ms) -> Judged<bool> {
        if now < self.round_begins_at {
            return Ok(false);
        }
        let targets = self.targets.take().unwrap_or_else(|| Targets::of(nodes));
        let players = self.players;
        let mut has_passed = true;
        for (player, progress) in nodes[..players].iter().enumerate() {
            for laggard in targets.laggards(progress, players) {
                has_passed = false;
                self.judge_wait(player, &laggard, now)?;
            }
        }
        if has_passed {
            self.rounds += 1;
            self.round_begins_at = now + PAUSE;
        } else {
            self.targets = Some(targets);
        }
        Ok(self.rounds == ROUNDS)
    }

    fn judge_wait(&self, player: usize, laggard: &Laggard, now: Ms) -> Judged {
        let longest_round = self.deadlines.longest_wait();
        let what = |value| match laggard.seat {
            None => format!("frame {value}"),
            Some(seat) => format!("input {value} of seat {seat}"),
        };
        let Rising { value, rose_at } = laggard.rising;
        if now - rose_at.max(self.healed_at) > self.deadlines.longest_stall() {
            fail!(
                STACK_RECOVERY_PROGRESS,
                format!(
                    "every player goes on, with every seat's inputs, within {} of healthy network",
                    seconds(self.deadlines.longest_stall())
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
    fn of(nodes: &[Progress]) -> Self {
        let frames = nodes.iter().filter_map(|progress| progress.frame);
        let mut counts: Vec<u64> = Vec::new();
        for (seat, rising) in nodes
            .iter()
            .flat_map(|progress| progress.counts.iter().enumerate())
        {
            counts.resize(counts.len().max(seat + 1), 0);
            counts[seat] = counts[seat].max(rising.value);
        }
        Self {
            frame: frames.map(|rising| rising.value).max().unwrap_or(0),
            counts,
        }
    }

    /// A game may list more seats than there are players. Those that stay at 0 are empty, once as many
    /// others have moved as there are players.
    fn laggards(&self, progress: &Progress, players: usize) -> Vec<Laggard> {
        let mut laggards = Vec::from_iter(progress.frame.map(|rising| Laggard {
            rising,
            target: self.frame,
            seat: None,
        }));
        let seats = || progress.counts.iter().zip(&self.counts);
        let taken = seats()
            .filter(|&(rising, &target)| rising.value.max(target) > 0)
            .count();
        for (seat, (&rising, &target)) in seats().enumerate() {
            if target > 0 || taken < players {
                let seat = Some(seat);
                laggards.push(Laggard {
                    rising,
                    target,
                    seat,
                });
            }
        }
        laggards.retain(|laggard| laggard.rising.value <= laggard.target);
        laggards
    }
}
