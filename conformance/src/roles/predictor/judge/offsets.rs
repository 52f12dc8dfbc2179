//! The part of the predictor's judge that follows corrections. It goes by the positions that the
//! implementation reports, so it accepts any smoothing curve, and rounding does not pile up.

use std::collections::BTreeMap;

use tickspec_proto::Position;
use tickspec_reference::arena::distance;
use tickspec_spec::rules::*;

use crate::base::flow;
use crate::contract::{Judged, Tally, fail, require};
use crate::roles::predictor::{Placed, PredictorConfig, ShownUnit};
use crate::roles::shared::{TOLERANCE, is_close, point};

const ZERO: Position = point(0.0, 0.0);

/// What a step did that may change an offset.
#[derive(Clone, Copy)]
pub enum Event {
    Nothing,
    /// An update that counted this many microseconds.
    Time(u64),
    Snapshot,
}

#[derive(Clone, Copy)]
struct UnitOffset {
    predicted: Position,
    offset: Position,
    /// Microseconds since the offset was last smoothed.
    age: u64,
}

pub struct Offsets {
    config: PredictorConfig,
    tracks: BTreeMap<u64, UnitOffset>,
}

fn minus(a: Position, b: Position) -> Position {
    point(a.x - b.x, a.y - b.y)
}

impl Offsets {
    pub fn new(config: PredictorConfig) -> Self {
        Self {
            config,
            tracks: BTreeMap::new(),
        }
    }

    /// How long ago each correction that is under way began.
    pub fn ages(&self) -> impl Iterator<Item = u64> {
        self.tracks
            .values()
            .filter(|track| !is_close(track.offset, ZERO))
            .map(|track| track.age)
    }

    pub fn judge(
        &mut self,
        event: Event,
        predicted: &[Placed],
        shown: &[ShownUnit],
        tally: &mut Tally,
    ) -> Judged {
        let before = std::mem::take(&mut self.tracks);
        for &Placed { id, position } in predicted {
            let shown = shown
                .iter()
                .find(|unit| unit.id == id)
                .map_or(position, |unit| unit.position);
            let mut now = UnitOffset {
                predicted: position,
                offset: minus(shown, position),
                age: 0,
            };
            match before.get(&id) {
                Some(old) => now.age = self.judge_change(id, old, &now, event, tally)?,
                None if is_close(now.offset, ZERO) => {}
                None => fail!(
                    PREDICTOR_RECONCILE_REPLAY,
                    "unit {id} is new, so it is shown where it is predicted",
                    describe(id, &now)
                ),
            }
            self.tracks.insert(id, now);
        }
        Ok(())
    }

    /// Returns the offset's new age.
    fn judge_change(
        &self,
        id: u64,
        old: &UnitOffset,
        now: &UnitOffset,
        event: Event,
        tally: &mut Tally,
    ) -> Judged<u64> {
        let elapsed = match event {
            Event::Snapshot => return self.judge_correction(id, old, now, tally),
            Event::Time(elapsed) => elapsed,
            Event::Nothing => 0,
        };
        let shrank =
            |from: f32, to: f32| to >= from.min(0.0) - TOLERANCE && to <= from.max(0.0) + TOLERANCE;
        let (holds, allowed) = match event {
            Event::Time(_) => (
                shrank(old.offset.x, now.offset.x) && shrank(old.offset.y, now.offset.y),
                "between zero and",
            ),
            _ => (is_close(old.offset, now.offset), "still"),
        };
        if !(holds && is_close(old.offset, ZERO)) {
            require!(
                tally,
                PREDICTOR_SMOOTH_MONOTONIC,
                holds,
                format!("unit {id}'s offset is {allowed} {}", flow(&old.offset)),
                describe(id, now)
            );
        }
        let age = old.age + elapsed;
        if age >= u64::from(self.config.smooth_ms) * 1000
            && (old.age < u64::from(self.config.smooth_ms) * 1000 || !is_close(now.offset, ZERO))
        {
            require!(
                tally,
                PREDICTOR_SMOOTH_CONVERGE,
                is_close(now.offset, ZERO),
                format!(
                    "unit {id} has no offset, {} ms after its correction",
                    age / 1000
                ),
                describe(id, now)
            );
        }
        Ok(age)
    }

    fn judge_correction(
        &self,
        id: u64,
        old: &UnitOffset,
        now: &UnitOffset,
        tally: &mut Tally,
    ) -> Judged<u64> {
        let error = minus(old.predicted, now.predicted);
        let total = point(old.offset.x + error.x, old.offset.y + error.y);
        let (error, length) = (distance(ZERO, error), distance(ZERO, total));
        let PredictorConfig {
            threshold,
            snap_distance,
            ..
        } = self.config;
        let may_correct = error > threshold - TOLERANCE;
        // Smoothing comes first, since it gives the offset the most time.
        let outcomes = [
            (
                PREDICTOR_RECONCILE_SMOOTH,
                may_correct && length <= snap_distance + TOLERANCE,
                total,
                0,
            ),
            (
                PREDICTOR_RECONCILE_SNAP,
                may_correct && length > snap_distance - TOLERANCE,
                ZERO,
                old.age,
            ),
            (
                PREDICTOR_RECONCILE_ACCEPT,
                error <= threshold + TOLERANCE,
                old.offset,
                old.age,
            ),
        ];
        let allowed: Vec<_> = outcomes
            .into_iter()
            .filter(|&(_, is_allowed, ..)| is_allowed)
            .collect();
        match allowed
            .iter()
            .find(|&&(_, _, offset, _)| is_close(offset, now.offset))
        {
            Some(&(rule, .., age)) => {
                tally.exercise(rule);
                Ok(age)
            }
            None => {
                let (rule, _, offset, _) = allowed.first().copied().unwrap_or(outcomes[0]);
                fail!(
                    rule,
                    format!(
                        "after an error of {error:.2} and a total of {length:.2}, unit \
                         {id}'s offset is {}",
                        flow(&offset)
                    ),
                    describe(id, now)
                )
            }
        }
    }
}

fn describe(id: u64, track: &UnitOffset) -> String {
    format!(
        "unit {id} is predicted at {}, with an offset of {}",
        flow(&track.predicted),
        flow(&track.offset)
    )
}
