//! Showing remote units as they were a short while ago.

use std::collections::VecDeque;

use tickspec_proto::Snapshot;

use super::Config;
use crate::arena::Position;

/// How many snapshots are kept.
pub const KEPT_SNAPSHOTS: usize = 32;

/// The point `alpha` of the way from `current` to `target`, and never beyond either.
pub fn interpolate_position(current: Position, target: Position, alpha: f32) -> Position {
    // [predictor.remote.alpha]
    if alpha.is_nan() || alpha <= 0.0 {
        return current;
    }
    if alpha >= 1.0 {
        return target;
    }
    Position {
        x: current.x + (target.x - current.x) * alpha,
        y: current.y + (target.y - current.y) * alpha,
    }
}

/// The kept snapshots, and the playback time. Times are in microseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Timeline {
    kept: VecDeque<(u64, Snapshot)>,
    pub playback: u64,
}

impl Timeline {
    pub fn newest(&self) -> Option<&Snapshot> {
        self.kept.back().map(|(_, snapshot)| snapshot)
    }

    pub fn take(&mut self, snapshot: Snapshot, config: &Config) {
        // [predictor.remote.clock]
        let time = u64::from(snapshot.tick) * config.tick_us();
        let delay = u64::from(config.delay_ms) * 1000;
        let furthest_behind = if self.kept.is_empty() {
            delay
        } else {
            2 * delay
        };
        self.playback = self.playback.max(time.saturating_sub(furthest_behind));
        // [predictor.remote.bound]
        if self.kept.len() == KEPT_SNAPSHOTS {
            self.kept.pop_front();
        }
        self.kept.push_back((time, snapshot));
    }

    pub fn advance(&mut self, elapsed: u64) {
        if let Some(&(newest, _)) = self.kept.back() {
            self.playback = (self.playback + elapsed).min(newest);
        }
    }

    /// Where a remote unit is shown.
    pub fn position_of(&self, id: u64) -> Position {
        // [predictor.remote.interpolate]
        let samples = self.kept.iter().filter_map(|(time, snapshot)| {
            let unit = snapshot.units.iter().find(|unit| unit.id == id)?;
            Some((*time, unit.position.unwrap_or_default()))
        });
        let before = samples.clone().rfind(|&(time, _)| time <= self.playback);
        let after = samples.clone().find(|&(time, _)| time > self.playback);
        match (before, after) {
            (Some((start, from)), Some((end, to))) => interpolate_position(
                from,
                to,
                (self.playback - start) as f32 / (end - start) as f32,
            ),
            // [predictor.remote.rest]
            (before, after) => before.or(after).unwrap_or_default().1,
        }
    }
}
