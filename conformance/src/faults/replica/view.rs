//! How a player shows the other avatars.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::Kind::{self, *};
use super::game::{Body, Snapshot, TICK_MS, interval};
use crate::roles::replica::Avatar;

pub const KEPT: usize = 64;

pub struct View {
    kind: Kind,
    /// Oldest first.
    kept: VecDeque<Snapshot>,
    /// In ticks of the server.
    playback: f64,
    /// What is shown, but for the positions.
    roster: BTreeMap<usize, Body>,
    seen: BTreeSet<u64>,
    has_run_dry: bool,
    /// The avatars that a snapshot has lacked, after another had them.
    once_missing: BTreeSet<usize>,
}

impl View {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            kept: VecDeque::new(),
            playback: 0.0,
            roster: BTreeMap::new(),
            seen: BTreeSet::new(),
            has_run_dry: false,
            once_missing: BTreeSet::new(),
        }
    }

    pub fn newest(&self) -> Option<&Snapshot> {
        self.kept.back()
    }

    fn delay(&self) -> f64 {
        match self.kind {
            ShortDelay => 0.5,
            CollapsedBuffer if self.has_run_dry => 0.5,
            _ => 2.0 * interval(self.kind) as f64 + 1.0,
        }
    }

    /// Takes a whole snapshot, which may be stale.
    pub fn take(&mut self, snapshot: Snapshot, is_stale: bool) {
        let tick = snapshot.tick as f64;
        let is_new = self.seen.insert(snapshot.tick);
        if !is_stale
            || matches!(self.kind, StaleRoster | PlaysByArrival)
            || (self.kind == DropsOnlyCopies && is_new)
        {
            self.once_missing
                .extend(self.roster.keys().filter(|id| !snapshot.ids.contains(id)));
            self.roster.retain(|_, _| self.kind == KeepsLeaver);
            self.roster
                .extend(snapshot.bodies.iter().map(|&body| (body.id, body)));
        }
        self.has_run_dry |= self
            .newest()
            .is_some_and(|newest| tick > newest.tick as f64 + 2.0 * self.delay());
        if self.kept.is_empty() || self.kind == ClockFollowsStale {
            self.playback = tick - self.delay();
        } else if !is_stale && self.kind != StaysBehind {
            let slack = if self.kind == Degrades { 2.0 } else { 1.0 };
            self.playback = self.playback.max(tick - slack * self.delay());
        }
        let is_copy = self
            .newest()
            .is_some_and(|newest| newest.tick == snapshot.tick);
        if !is_stale || (self.kind == ZeroInterval && is_copy) {
            self.kept.push_back(snapshot);
            self.kept.drain(..self.kept.len().saturating_sub(KEPT));
        }
    }

    pub fn advance(&mut self, elapsed_ms: u64) {
        let ahead = match self.kind {
            Extrapolates => 5.0,
            PredictsAll | EndlessGuess => f64::INFINITY,
            _ => 0.0,
        };
        let newest = self.newest().map_or(0.0, |newest| newest.tick as f64);
        self.playback =
            (self.playback + elapsed_ms as f64 / f64::from(TICK_MS)).min(newest + ahead);
    }

    pub fn avatars(&self) -> Vec<Avatar> {
        self.roster
            .values()
            .map(|body| body.avatar(self.position(body)))
            .collect()
    }

    fn position(&self, newest: &Body) -> f64 {
        let is_regained = self.kind == RegainedJerky && self.once_missing.contains(&newest.id);
        if is_regained || matches!(self.kind, Jumps | Steps | PlaysByArrival | DropsOnlyCopies) {
            return newest.x as f64;
        }
        let mut samples = self
            .kept
            .iter()
            .filter_map(|snapshot| Some((snapshot.tick as f64, snapshot.body(newest.id)?)));
        if self.kind == ZeroInterval
            && let Some((last, before)) = samples
                .clone()
                .rev()
                .zip(samples.clone().rev().skip(1))
                .next()
        {
            let speed = (last.1.x - before.1.x) as f64 / (last.0 - before.0);
            if !speed.is_finite() {
                return speed;
            }
        }
        let before = samples.clone().rfind(|sample| sample.0 <= self.playback);
        let origin = (self.kind == FromOrigin).then(|| (self.playback - 1.0, Body::default()));
        match (
            before.or(origin),
            samples.find(|sample| sample.0 > self.playback),
        ) {
            (Some((start, from)), Some((end, to))) => {
                from.x as f64 + (to.x - from.x) as f64 * (self.playback - start) / (end - start)
            }
            (Some((start, from)), None) => {
                from.x as f64 + from.speed as f64 * (self.playback - start)
            }
            (None, after) => after.map_or(newest.x, |after| after.1.x) as f64,
        }
    }
}
