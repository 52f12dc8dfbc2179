//! The part of the predictor's judge that follows the playback time and the remote units.

use tickspec_proto::{Position, Snapshot};
use tickspec_reference::predictor::{KEPT_SNAPSHOTS, interpolate_position};
use tickspec_spec::rules::*;

use super::PredictorJudge;
use crate::base::flow;
use crate::contract::{Judged, Tally, require};
use crate::roles::predictor::{Placed, View};
use crate::roles::shared::{ROUNDING, TOLERANCE, is_within, time_tolerance};

impl PredictorJudge {
    /// In seconds.
    pub(super) fn time_of(&self, snapshot: &Snapshot) -> f64 {
        (u64::from(snapshot.tick) * u64::from(self.config.tick_ms) * 1000) as f64 / 1e6
    }

    pub(super) fn judge_remote(&self, actual: &View, own: &[Placed], tally: &mut Tally) -> Judged {
        let (playback, reported) = (self.view.game_time, actual.game_time);
        require!(
            tally,
            PREDICTOR_REMOTE_CLOCK,
            (playback - reported).abs() <= time_tolerance(playback),
            "game_time: {playback}",
            "game_time: {reported}"
        );
        let has_reached = |snapshot: &Snapshot| playback >= self.time_of(snapshot);
        let (rule, tolerance) = match self.taken.back() {
            Some(newest) if has_reached(newest) => (PREDICTOR_REMOTE_REST, ROUNDING),
            _ if self.taken.len() > KEPT_SNAPSHOTS && !has_reached(&self.taken[1]) => {
                (PREDICTOR_REMOTE_BOUND, TOLERANCE)
            }
            _ => (PREDICTOR_REMOTE_INTERPOLATE, TOLERANCE),
        };
        for (due, shown) in self.view.units.iter().zip(&actual.units) {
            if own.iter().all(|own| own.id != due.id) {
                let fits = |position: Position| is_within(position, shown.position, tolerance);
                let holds =
                    fits(due.position) || self.after_forgetting(due.id).into_iter().any(fits);
                let at =
                    |position: Position| format!("unit {} is shown at {}", due.id, flow(&position));
                require!(tally, rule, holds, at(due.position), at(shown.position));
            }
        }
        Ok(())
    }

    /// Where a unit is shown if the samples from before it was left out are forgotten, oldest
    /// first.
    fn after_forgetting(&self, id: u64) -> Vec<Position> {
        let sample = |snapshot: &Snapshot| {
            let unit = snapshot.units.iter().find(|unit| unit.id == id)?;
            Some((self.time_of(snapshot), unit.position.unwrap_or_default()))
        };
        let taken = self.taken.iter();
        let kept = taken.skip(self.taken.len().saturating_sub(KEPT_SNAPSHOTS));
        let (samples, playback): (Vec<_>, _) = (kept.map(sample).collect(), self.view.game_time);
        let shown = |first: usize| {
            let left = samples[first..].iter().flatten().copied();
            let before = left.clone().rfind(|&(time, _)| time <= playback);
            match (before, left.clone().find(|&(time, _)| time > playback)) {
                (Some((start, from)), Some((end, to))) => {
                    interpolate_position(from, to, ((playback - start) / (end - start)) as f32)
                }
                (before, after) => before.or(after).unwrap_or_default().1,
            }
        };
        let last_absence = samples.iter().rposition(Option::is_none).unwrap_or(0);
        (1..=last_absence).map(shown).collect()
    }
}
