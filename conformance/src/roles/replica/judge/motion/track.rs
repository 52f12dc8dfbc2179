//! Where one node had one avatar, through a leg.

use std::ops::Range;

use crate::base::units;
use crate::net::Ms;

/// A report gives the places of so many ticks.
const TOLD_TICKS: u64 = 6;

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub at: Ms,
    pub x: f64,
}

/// The first position, and each change.
#[derive(Clone, Default)]
pub struct Track(Vec<Point>);

/// A move against the direction that was held.
#[derive(Clone, Copy, Default)]
pub struct Fall {
    pub depth: f64,
    /// The times of the furthest point before it, and of its lowest.
    pub from: Ms,
    pub at: Ms,
}

/// A part of the track.
#[derive(Clone, Copy)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
}

impl Extent {
    const EMPTY: Self = Self {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
    };

    pub fn point(x: f64) -> Self {
        Self::EMPTY.with(x)
    }

    pub fn with(self, x: f64) -> Self {
        Self {
            low: self.low.min(x),
            high: self.high.max(x),
        }
    }

    /// It is below zero for a position within.
    pub fn distance_to(self, x: f64) -> f64 {
        (self.low - x).max(x - self.high)
    }
}

/// Such as "1.5 units".
pub fn distance(x: f64) -> String {
    match units(x).as_str() {
        "1" => "1 unit".to_owned(),
        number => format!("{number} units"),
    }
}

impl Track {
    pub fn note(&mut self, now: Ms, x: f64) {
        if self.0.last().is_none_or(|last| last.x != x) {
            self.0.push(Point { at: now, x });
        }
    }

    pub fn last(&self) -> Point {
        self.0.last().copied().unwrap_or_default()
    }

    /// The position at a time, and each change after it.
    fn since(&self, time: Ms) -> &[Point] {
        let after = self.0.partition_point(|point| point.at <= time);
        &self.0[after.saturating_sub(1)..]
    }

    /// From a time on, the point whose position has the greatest error.
    pub fn worst(&self, since: Ms, error: impl Fn(f64) -> f64) -> Point {
        let points = self.since(since).iter().copied();
        points
            .max_by(|a, b| error(a.x).total_cmp(&error(b.x)))
            .unwrap_or_default()
    }

    /// Its places in the last few ticks up to a time, such as "3, 4, 2".
    pub fn tell(&self, until: Ms, tick: Ms) -> String {
        let times = (0..TOLD_TICKS)
            .rev()
            .map(|ago| until.saturating_sub(tick * ago));
        let places = times
            .filter_map(|time| self.since(time).first())
            .map(|point| units(point.x));
        Vec::from_iter(places).join(", ")
    }

    pub fn changes(&self, during: Range<Ms>) -> u64 {
        self.0
            .iter()
            .skip(1)
            .filter(|point| during.contains(&point.at))
            .count() as u64
    }

    /// What it covers from a time on.
    pub fn extent(&self, since: Ms) -> Extent {
        self.since(since)
            .iter()
            .fold(Extent::EMPTY, |extent, point| extent.with(point.x))
    }

    /// The deepest fall before a time.
    pub fn fall(&self, direction: i8, until: Ms) -> Fall {
        let mut worst = Fall::default();
        let mut furthest = f64::NEG_INFINITY;
        let mut furthest_at = Ms::ZERO;
        for point in self.0.iter().take_while(|point| point.at < until) {
            let progress = point.x * f64::from(direction);
            if progress >= furthest {
                furthest = progress;
                furthest_at = point.at;
            } else if furthest - progress > worst.depth {
                worst = Fall {
                    depth: furthest - progress,
                    from: furthest_at,
                    at: point.at,
                };
            }
        }
        worst
    }

    /// The most that it moves within so long.
    pub fn travel(&self, within: Ms) -> f64 {
        let moved =
            |point: &Point| (point.x - self.since(point.at.saturating_sub(within))[0].x).abs();
        self.0.iter().map(moved).fold(0.0, f64::max)
    }

    /// Points for a chart, in seconds from `began`. It stands still until a tick before each change.
    pub fn line(&self, began: Ms, now: Ms, tick: Ms) -> Vec<(f64, f64)> {
        let end = Point {
            at: now,
            ..self.last()
        };
        let mut points: Vec<Point> = Vec::new();
        for &point in self.0.iter().chain([&end]) {
            if let Some(&before) = points.last()
                && before.at + tick < point.at
            {
                points.push(Point {
                    at: point.at - tick,
                    ..before
                });
            }
            points.push(point);
        }
        let in_seconds = |point: Point| (point.at.saturating_sub(began).seconds(), point.x);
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
            track.note(Ms(100) * tick, x);
        }
        let Fall { depth, from, at } = track.fall(1, Ms::NEVER);
        assert_eq!((depth, from, at), (3.0, Ms(400), Ms(600)));
        assert_eq!(track.fall(1, Ms(500)).depth, 0.5);
        assert_eq!(track.fall(-1, Ms::NEVER).depth, 6.0);
        assert_eq!((track.travel(Ms(100)), track.travel(Ms(400))), (4.5, 6.0));
        assert_eq!(track.changes(Ms(100)..Ms(400)), 2);
        let Extent { low, high } = track.extent(Ms(450));
        assert_eq!((low, high), (3.0, 6.0));
    }
}
