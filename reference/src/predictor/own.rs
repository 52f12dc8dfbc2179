//! An own unit: reconciling its prediction, and smoothing the correction.

use tickspec_proto::Unit;

use super::Config;
use crate::arena::{self, Position};

/// What reconciling did about a unit's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correction {
    /// The unit glides to its new position.
    Smooth,
    /// The unit jumps there.
    Snap,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct OwnUnit {
    pub predicted: Unit,
    offset: Position,
    /// Microseconds until the offset is zero.
    smoothing_left: u64,
}

impl OwnUnit {
    pub fn new(predicted: Unit) -> Self {
        Self {
            predicted,
            offset: Position::default(),
            smoothing_left: 0,
        }
    }

    pub fn position(&self) -> Position {
        self.predicted.position.unwrap_or_default()
    }

    pub fn shown(&self) -> Position {
        Position {
            x: self.position().x + self.offset.x,
            y: self.position().y + self.offset.y,
        }
    }

    /// Takes the result of a replay as the new prediction.
    pub fn reconcile(&mut self, replayed: Unit, config: &Config) -> Option<Correction> {
        let (was_predicted, was_shown) = (self.position(), self.shown());
        self.predicted = replayed;
        let now = self.position();
        // [predictor.reconcile.accept]
        if arena::distance(was_predicted, now) <= config.threshold {
            return None;
        }
        // [predictor.reconcile.snap]
        if arena::distance(was_shown, now) > config.snap_distance {
            self.offset = Position::default();
            return Some(Correction::Snap);
        }
        // [predictor.reconcile.smooth]
        self.offset = Position {
            x: was_shown.x - now.x,
            y: was_shown.y - now.y,
        };
        self.smoothing_left = u64::from(config.smooth_ms) * 1000;
        Some(Correction::Smooth)
    }

    /// Shrinks the offset at a steady speed.
    pub fn smooth(&mut self, elapsed: u64) {
        // [predictor.smooth.monotonic] [predictor.smooth.converge]
        let alpha = elapsed as f32 / self.smoothing_left as f32;
        self.offset = super::interpolate_position(self.offset, Position::default(), alpha);
        self.smoothing_left = self.smoothing_left.saturating_sub(elapsed);
    }
}
