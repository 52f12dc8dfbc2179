//! Lets matches start one after another, and only so many run at once.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::lock;

/// Between the starts of two matches, since a game is at its busiest while it loads.
const STAGGER: Duration = Duration::from_millis(200);

struct Crowd {
    running: usize,
    most: usize,
    next_start: Instant,
}

pub struct Turnstile {
    crowd: Mutex<Crowd>,
    has_room: Condvar,
}

/// A match's place, until it is dropped.
pub struct Place<'a>(&'a Turnstile);

impl Turnstile {
    pub fn new(most: usize) -> Self {
        let crowd = Crowd {
            running: 0,
            most,
            next_start: Instant::now(),
        };
        Self {
            crowd: Mutex::new(crowd),
            has_room: Condvar::new(),
        }
    }

    /// Waits for a place. Whatever calls this match off ends those that it waits for too.
    pub fn enter(&self, is_called_off: &dyn Fn() -> bool) -> Option<Place<'_>> {
        let waited = self
            .has_room
            .wait_while(lock(&self.crowd), |crowd| crowd.running >= crowd.most);
        let mut crowd = waited.unwrap_or_else(PoisonError::into_inner);
        crowd.running += 1;
        let place = Place(self);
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

    pub fn admit_fewer(&self) {
        let mut crowd = lock(&self.crowd);
        crowd.most = (crowd.most - 1).max(1);
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        lock(&self.0.crowd).running -= 1;
        self.0.has_room.notify_one();
    }
}
