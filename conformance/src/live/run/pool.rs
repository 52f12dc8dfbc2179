//! Plays matches side by side, and plays a void one again.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::one_match::{self, Played};
use super::programs::Game;
use crate::base::{Error, bad_adapter};
use crate::file::schedule::Schedule;
use crate::observe::game::Terms;

/// Between the starts of two matches.
const STAGGER: Duration = Duration::from_millis(200);
const MAX_VOIDS: u32 = 3;

pub struct Pool<'a> {
    pub game: &'a Game,
    pub terms: Terms,
    /// One fewer after each void.
    pub jobs: usize,
    pub voids: u64,
    /// When any match is called off.
    pub deadline: Option<Instant>,
}

impl Pool<'_> {
    /// Plays `schedule(0)` and so on, and gives each result to `take`, which says whether to go on.
    pub fn play(
        &mut self,
        count: usize,
        schedule: impl Fn(usize) -> Schedule,
        mut take: impl FnMut(usize, Played) -> bool,
    ) -> Result<(), Error> {
        let (game, terms, deadline, stop) =
            (self.game, self.terms, self.deadline, AtomicBool::new(false));
        let is_called_off =
            || stop.load(Relaxed) || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            let (mut fresh, mut again, mut voids) = (0..count, VecDeque::new(), BTreeMap::new());
            let (mut running, mut next_start) = (0, Instant::now());
            let result = loop {
                if running < self.jobs
                    && Instant::now() >= next_start
                    && let Some(index) = again.pop_front().or_else(|| fresh.next())
                {
                    let (sender, schedule, is_called_off) =
                        (sender.clone(), schedule(index), &is_called_off);
                    scope.spawn(move || {
                        sender
                            .send((
                                index,
                                one_match::play(game, &schedule, terms, is_called_off),
                            ))
                            .ok()
                    });
                    (running, next_start) = (running + 1, Instant::now() + STAGGER);
                }
                if running == 0 && again.is_empty() && fresh.is_empty() {
                    break Ok(());
                }
                let Ok((index, result)) = results.recv_timeout(STAGGER) else {
                    continue;
                };
                running -= 1;
                match result {
                    Err(error) => break Err(error),
                    Ok(Some(played)) if played.is_void => {
                        (self.voids, self.jobs) = (self.voids + 1, self.jobs.max(2) - 1);
                        let times = voids.entry(index).or_insert(0);
                        *times += 1;
                        if *times == MAX_VOIDS {
                            break bad_adapter!(
                                "the machine is too busy for a verdict: three times, a node left a match while \
                                 the runner itself was held up. Try fewer --jobs, or a longer timeout in the game"
                            );
                        }
                        again.push_back(index);
                    }
                    Ok(played) => {
                        if !played.is_some_and(|played| take(index, played)) {
                            break Ok(());
                        }
                    }
                }
            };
            stop.store(true, Relaxed);
            result
        })
    }

    /// Plays each of these, and returns the results in order. One is absent only past the deadline, or
    /// after an interrupt.
    pub fn play_all(&mut self, schedules: &[&Schedule]) -> Result<Vec<Option<Played>>, Error> {
        let mut results = Vec::from_iter(schedules.iter().map(|_| None));
        self.play(
            schedules.len(),
            |index| schedules[index].clone(),
            |index, played| {
                results[index] = Some(played);
                true
            },
        )?;
        Ok(results)
    }
}
