//! Where one node had one avatar, through a leg.

use std::ops::Range;

/// The first position, and each change, with its time.
#[derive(Clone, Default)]
pub struct Track(Vec<(u64, f64)>);

/// A move against the direction that was held.
#[derive(Clone, Copy, Default)]
pub struct Fall {
    pub depth: f64,
    /// The times of the furthest point before it, and of its lowest.
    pub from: u64,
    pub at: u64,
}

impl Track {
    pub fn note(&mut self, now: u64, x: f64) {
        if self.0.last().is_none_or(|last| last.1 != x) {
            self.0.push((now, x));
        }
    }

    pub fn last(&self) -> (u64, f64) {
        self.0.last().copied().unwrap_or_default()
    }

    /// The position at a time, and each change after it.
    pub fn since(&self, time: u64) -> &[(u64, f64)] {
        &self.0[self
            .0
            .partition_point(|point| point.0 <= time)
            .saturating_sub(1)..]
    }

    pub fn changes(&self, during: Range<u64>) -> usize {
        self.0
            .iter()
            .skip(1)
            .filter(|point| during.contains(&point.0))
            .count()
    }

    /// The lowest and the highest position, from a time on.
    pub fn range(&self, since: u64) -> (f64, f64) {
        let positions = self.since(since).iter().map(|point| point.1);
        positions.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| {
            (low.min(x), high.max(x))
        })
    }

    /// The deepest fall before a time.
    pub fn fall(&self, direction: i8, until: u64) -> Fall {
        let (mut worst, mut furthest) = (Fall::default(), (0, f64::NEG_INFINITY));
        for &(at, x) in self.0.iter().take_while(|point| point.0 < until) {
            let x = x * f64::from(direction);
            if x >= furthest.1 {
                furthest = (at, x);
            } else if furthest.1 - x > worst.depth {
                worst = Fall {
                    depth: furthest.1 - x,
                    from: furthest.0,
                    at,
                };
            }
        }
        worst
    }

    /// The most that it moves within so long.
    pub fn travel(&self, ms: u64) -> f64 {
        let moved = |&(at, x): &(u64, f64)| (x - self.since(at.saturating_sub(ms))[0].1).abs();
        self.0.iter().map(moved).fold(0.0, f64::max)
    }

    /// Points for a chart, in seconds from `began`. It stands still until a tick before each change.
    pub fn line(&self, began: u64, now: u64, tick_ms: u64) -> Vec<(f64, f64)> {
        let mut points: Vec<(u64, f64)> = Vec::new();
        for &(at, x) in self.0.iter().chain([&(now, self.last().1)]) {
            if let Some(&(_, before)) = points.last().filter(|last| last.0 + tick_ms < at) {
                points.push((at - tick_ms, before));
            }
            points.push((at, x));
        }
        let in_seconds = |(at, x): (u64, f64)| (at.saturating_sub(began) as f64 / 1000.0, x);
        points.into_iter().map(in_seconds).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_knows_its_deepest_fall_and_its_travel() {
        let mut track = Track::default();
        for (tick, x) in (0..).zip([0.0, 2.0, 2.0, 1.5, 6.0, 5.0, 3.0, 4.0]) {
            track.note(100 * tick, x);
        }
        let Fall { depth, from, at } = track.fall(1, u64::MAX);
        assert_eq!((depth, from, at), (3.0, 400, 600));
        assert_eq!(track.fall(1, 500).depth, 0.5);
        assert_eq!(track.fall(-1, u64::MAX).depth, 6.0);
        assert_eq!((track.travel(100), track.travel(400)), (4.5, 6.0));
        assert_eq!((track.changes(100..400), track.range(450)), (2, (3.0, 6.0)));
    }
}
