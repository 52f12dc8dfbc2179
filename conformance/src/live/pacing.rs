//! The clocks of a real match, which keep the runner's own delays out of its verdict.

use crate::net::Ms;

/// A turn of the loop counts towards deadlines for at most this long. The rest the runner has lost.
const LONGEST_TURN: Ms = Ms(50);
/// The runner was held up if one turn took so large a part of the timeout, or of this where none is declared.
const TURNS_PER_TIMEOUT: u64 = 8;
const USUAL_TIMEOUT: Ms = Ms(2000);

#[derive(Default)]
pub struct Pacing {
    /// By the wall, and without what the runner has lost.
    pub now: Ms,
    pub fair_now: Ms,
    longest_turn: Ms,
}

impl Pacing {
    /// Begins a turn.
    pub fn set(&mut self, now: Ms) {
        let turn = now - self.now;
        self.now = now;
        self.longest_turn = self.longest_turn.max(turn);
        self.fair_now += turn.min(LONGEST_TURN);
    }

    pub fn was_held_up(&self, timeout: Option<Ms>) -> bool {
        self.longest_turn >= timeout.unwrap_or(USUAL_TIMEOUT) / TURNS_PER_TIMEOUT
    }
}
