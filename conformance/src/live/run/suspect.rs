//! Decides whether a match that broke a rule shows a bug or a busy machine, and shrinks it.

use std::time::{Duration, Instant};

use super::cases;
use super::one_match::Played;
use super::pool::Pool;
use crate::base::refuse_if_interrupted;
use crate::contract::Violation;
use crate::file::schedule::Schedule;
use crate::observe::game::is_final;

/// A match that broke a rule.
pub struct Suspect {
    pub case: usize,
    pub schedule: Schedule,
    pub violation: Violation,
    pub played: Played,
    /// How often the schedule failed, and how often it was played.
    pub rate: (usize, usize),
    /// Why it is no verdict.
    pub doubt: Option<String>,
}

impl Suspect {
    pub fn of(case: usize, schedule: &Schedule, played: Played) -> Option<Self> {
        let violation = played.violation.clone()?;
        Some(Self {
            case,
            schedule: schedule.clone(),
            violation,
            played,
            rate: (1, 1),
            doubt: None,
        })
    }

    pub fn is_final(&self) -> bool {
        is_final(self.violation.rule)
    }

    /// Plays it 4 more times, beside 2 twins with no faults. A rule that is final takes the place of
    /// one that is not.
    pub fn confirm(mut self, pool: &mut Pool<'_>) -> Self {
        let (own, twin) = (self.schedule.clone(), cases::twin(&self.schedule));
        let schedules = [&own, &twin, &own, &own, &twin, &own];
        let results = pool.play_all(&schedules);
        let results = match refuse_if_interrupted().and(results) {
            Ok(results) => results,
            Err(_) if self.is_final() => return self,
            Err(error) => {
                return Self {
                    doubt: Some(format!("it could not be repeated, since {error}")),
                    ..self
                };
            }
        };
        let played = schedules.into_iter().zip(results);
        let failed = played.filter_map(|(schedule, played)| Self::of(self.case, schedule, played?));
        let (mut repeats, mut twins): (Vec<_>, Vec<_>) =
            failed.partition(|other| other.schedule == own);
        let plays = 1 + schedules.iter().filter(|&&other| *other == own).count();
        let rates = [(1 + repeats.len(), plays), (twins.len(), 2)];
        self.rate = rates[0];
        repeats.iter_mut().for_each(|repeat| repeat.rate = rates[0]);
        twins.iter_mut().for_each(|twin| twin.rate = rates[1]);
        // A repeat that fails before any fault has touched a packet is as good as a twin.
        let mut all = twins.iter().chain(&repeats).chain(std::iter::once(&self));
        let doubt = match all.find(|one| one.played.traffic.harmed == 0) {
            Some(calm) => Some(format!(
                "a match failed with no faults at all, so the game or the machine is unsteady: {}",
                calm.violation.actual
            )),
            None if repeats.is_empty() => {
                Some("it passed all 4 repeats, so it is a rare bug or a busy machine".to_owned())
            }
            None => None,
        };
        if self.is_final() {
            return self;
        }
        let proof = twins.into_iter().chain(repeats).find(Self::is_final);
        proof.unwrap_or(Self { doubt, ..self })
    }

    /// The simplest schedule that is found to break the same rule twice, if any is.
    pub fn shrink(&self, pool: &mut Pool<'_>, time: Duration) -> Option<Self> {
        pool.deadline = Some(Instant::now() + time);
        pool.terms.patience /= 3;
        let mut best: Option<Self> = None;
        loop {
            let candidates = cases::simpler(&best.as_ref().unwrap_or(self).schedule);
            let twice = Vec::from_iter(candidates.iter().flat_map(|candidate| [candidate; 2]));
            let mut results = pool.play_all(&twice).unwrap_or_default().into_iter();
            let is_alike = |played: &Played| {
                played
                    .violation
                    .as_ref()
                    .is_some_and(|other| other.rule == self.violation.rule)
            };
            let found = candidates.iter().find_map(|candidate| {
                let [first, second] = [(); 2].map(|()| results.next().flatten().filter(is_alike));
                Self::of(self.case, candidate, first.and(second)?)
            });
            match found {
                Some(found) => {
                    best = Some(Self {
                        rate: (2, 2),
                        ..found
                    })
                }
                None => return best,
            }
        }
    }
}
