//! What shrinking may cost. It is counted in work and not in time, so that a busy machine gives the same
//! result.

use std::time::{Duration, Instant};

use crate::contract::{AnyRole, BreachKind, Case, Outcome};
use crate::subject::Session;

/// Besides its steps, a try costs so many.
const STEPS_PER_TRY: u64 = 20;
/// One step may hold hundreds of frames. Past its usual size, so many bytes of JSON cost as much as a step.
const USUAL_STEP_BYTES: usize = 200;
const BYTES_PER_STEP: usize = 10;
/// Only so many of a case's steps are weighed, since weighing all would take as long as the try.
const WEIGHED_ENTRIES: usize = 8;
/// What it takes to start a process.
const START: Duration = Duration::from_millis(25);
/// Code that is far slower than usual is given up on, once it has taken so many times as long as was meant,
/// and this much more.
const SLOWEST: u32 = 10;
const SLOWEST_EXTRA: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Budget {
    /// In steps.
    pub left: u64,
    steps_per_second: f64,
    pub deadline: Instant,
}

impl Budget {
    /// As many steps as a typical subject of this kind takes in that time.
    pub fn new(time: Duration, role: &dyn AnyRole, session: &Session<'_>) -> Self {
        let steps_per_second = match (role.is_match(), session.in_process()) {
            (true, false) => 20_000.0,
            (true, true) => 50_000.0,
            (false, false) => 200_000.0,
            (false, true) => 1_000_000.0,
        };
        Self {
            left: (time.as_secs_f64() * steps_per_second) as u64,
            steps_per_second,
            deadline: Instant::now() + time.saturating_mul(SLOWEST) + SLOWEST_EXTRA,
        }
    }

    /// Takes a part out. What is left of that can be given back.
    pub fn lend(&mut self, steps: u64) -> Self {
        let left = steps.min(self.left);
        self.left -= left;
        Self { left, ..*self }
    }

    pub fn take_back(&mut self, part: Self) {
        self.left += part.left;
    }

    /// For a try that started so many processes, and in which a reply was waited for so long. Returns the
    /// work of its steps.
    pub fn pay(&mut self, case: &Case, outcome: &Outcome, starts: u64, timeout: Duration) -> u64 {
        let has_hung = outcome
            .breach
            .as_ref()
            .is_some_and(|breach| breach.kind == BreachKind::Hung);
        let waited = START * starts as u32 + timeout * u32::from(has_hung);
        let waiting = (waited.as_secs_f64() * self.steps_per_second) as u64;
        let work = outcome.steps + cost_of_bulk(case);
        let cost = work + STEPS_PER_TRY + case.entries.len() as u64 / 4 + waiting;
        self.left = self.left.saturating_sub(cost);
        work
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0 || Instant::now() >= self.deadline
    }
}

/// What a case's large steps cost.
fn cost_of_bulk(case: &Case) -> u64 {
    if case.role.is_match() {
        return 0;
    }
    // An odd stride meets both of two kinds of step that take turns.
    let stride = (case.entries.len() / WEIGHED_ENTRIES) | 1;
    let weighed = case.entries.iter().step_by(stride);
    let sizes = weighed.map(|entry| entry.step.json().to_string().len());
    let excess: usize = sizes
        .map(|size| size.saturating_sub(USUAL_STEP_BYTES))
        .sum();
    (excess * stride / BYTES_PER_STEP) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::vector::golden;
    use crate::roles::lockstep_client::ClientRole;

    #[test]
    fn a_few_steps_with_thousands_of_frames_cost_about_a_step_for_each() {
        let cases = golden(&ClientRole).unwrap();
        let cost = |id| cost_of_bulk(cases.iter().find(|case| case.id() == id).unwrap());
        assert_eq!(cost("lockstep_client/window/one"), 0);
        let of_4096_frames = cost("lockstep_client/window/default-edge");
        assert!((1000..8000).contains(&of_4096_frames), "{of_4096_frames}");
    }
}
