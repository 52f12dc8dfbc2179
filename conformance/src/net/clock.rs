//! A node's own clock.

use super::Ms;

/// The match's time is known only to the runner. A node is told its own.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// What it is ahead of the match's time by.
    pub ahead: Ms,
}

impl Clock {
    /// Returns the node's time at its first step in this tick. One that gets several steps has a
    /// whole tick pass between them, and so gains on the match.
    pub fn run(&mut self, now: Ms, tick: Ms, steps: u32) -> Ms {
        let first = now + self.ahead;
        self.ahead += tick * steps.saturating_sub(1).into();
        first
    }
}
