//! Lets matches start one after another, and only so many run at once.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::jobs::CalledOff;
use crate::base::{Error, bad_adapter, lock};

/// Between the starts of two matches, since a game is at its busiest while it loads.
const STAGGER: Duration = Duration::from_millis(200);

/// How often one case may come to nothing.
const MAX_VOIDS: u64 = 3;

struct Crowd {
    running: usize,
    most: usize,
    /// Of those that run, how many are still starting their programs.
    loading: usize,
    most_loading: usize,
    next_start: Instant,
}

pub struct Turnstile {
    crowd: Mutex<Crowd>,
    has_room: Condvar,
}

/// A match's place, until it is dropped.
pub struct Place<'a> {
    turnstile: &'a Turnstile,
    is_loading: bool,
}

impl Turnstile {
    pub fn new(most: usize, most_loading: usize) -> Self {
        let crowd = Crowd {
            running: 0,
            most,
            loading: 0,
            most_loading,
            next_start: Instant::now(),
        };
        Self {
            crowd: Mutex::new(crowd),
            has_room: Condvar::new(),
        }
    }

    /// Plays a match when its turn comes, and again if it is void. Returns it with the number of void ones, or
    /// `None` if it was called off.
    pub fn play<T>(
        &self,
        is_called_off: CalledOff<'_>,
        play: impl Fn(&mut Place<'_>) -> Result<Option<T>, Error>,
        is_void: fn(&T) -> bool,
    ) -> Result<Option<(T, u64)>, Error> {
        for voids in 0..MAX_VOIDS {
            let Some(mut place) = self.enter(is_called_off) else {
                return Ok(None);
            };
            match play(&mut place)? {
                Some(played) if is_void(&played) => self.admit_fewer(),
                played => return Ok(played.map(|played| (played, voids))),
            }
        }
        bad_adapter!(
            "the machine is too busy for a verdict: three times, a match failed while the runner itself was \
             held up. Try fewer --jobs, or a longer timeout in the game"
        )
    }

    /// Waits for a place. Whatever calls this match off ends those that it waits for too.
    fn enter(&self, is_called_off: CalledOff<'_>) -> Option<Place<'_>> {
        let waited = self.has_room.wait_while(lock(&self.crowd), |crowd| {
            crowd.running >= crowd.most || crowd.loading >= crowd.most_loading
        });
        let mut crowd = waited.unwrap_or_else(PoisonError::into_inner);
        crowd.running += 1;
        crowd.loading += 1;
        let place = Place {
            turnstile: self,
            is_loading: true,
        };
        let start = crowd.next_start.max(Instant::now());
        crowd.next_start = start + STAGGER;
        drop(crowd);
        while !is_called_off() {
            match start.checked_duration_since(Instant::now()) {
                Some(wait) => std::thread::sleep(wait.min(STAGGER)),
                None => return Some(place),
            }
        }
        None
    }

    fn admit_fewer(&self) {
        let mut crowd = lock(&self.crowd);
        crowd.most = (crowd.most - 1).max(1);
    }
}

impl Place<'_> {
    /// Lets another match start its programs. On a machine that is behind this comes later, so fewer run at once.
    pub fn end_loading(&mut self) {
        if std::mem::take(&mut self.is_loading) {
            lock(&self.turnstile.crowd).loading -= 1;
            self.turnstile.has_room.notify_one();
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        lock(&self.turnstile.crowd).running -= 1;
        self.end_loading();
        self.turnstile.has_room.notify_one();
    }
}
