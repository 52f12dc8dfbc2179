//! What players do with their keys.

use super::Model;
use crate::net::{Effect, Step};

/// Each player changes its habit at most this many times.
const MAX_HABITS: u32 = 6;

impl Model<'_> {
    /// The tick at which the steps so far are over.
    pub(super) fn last_tick(&self) -> u32 {
        self.steps
            .iter()
            .map(|step| step.time.end().0)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn hold(&mut self, node: usize, first: u32, ticks: u32, takes: Option<u32>) {
        self.steps.push(
            Step::new(Effect::Hold { takes })
                .of(node)
                .during(first, ticks),
        );
    }

    /// Until this tick, each player by turns mashes its keys, taps, holds and lets go.
    pub(super) fn press_keys(&mut self, until: u32) {
        for node in 0..self.players {
            self.press_keys_of(node, until);
        }
    }

    fn press_keys_of(&mut self, node: usize, until: u32) {
        let mut first = 0;
        let shortest = (until / MAX_HABITS).max(20);
        while first < until {
            let ticks = self.rng.range(shortest..=3 * shortest).min(until - first);
            match self.rng.index(6) {
                0 => {}
                1 if self.profile.idles => self
                    .steps
                    .push(Step::new(Effect::Idle).of(node).during(first, ticks)),
                1 => self.hold(node, first, ticks, None),
                habit => {
                    let takes = self.rng.range(if habit < 4 { 2..=6 } else { 10..=50 });
                    self.hold(node, first, ticks, Some(takes));
                }
            }
            first += ticks;
        }
    }
}
