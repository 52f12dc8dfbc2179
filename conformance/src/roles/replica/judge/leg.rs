//! A leg, which is judged at its end, when it is known what the server did.

use std::collections::BTreeMap;
use std::ops::Range;

use tickspec_spec::rules::*;

use super::ReplicaJudge;
use super::cast::{Cast, distance, units};
use super::track::Track;
use crate::contract::{Judged, Plot, Tally, require};
use crate::net::direction_name;
use crate::roles::replica::Avatar;

/// A remote avatar may fall back by so many milliseconds of travel, which is measured over so many.
const SLIP_MS: u64 = 50;
const TRAVEL_MS: u64 = 500;

const SMOOTH_HOLD_MS: u64 = 2000;

/// What one player did.
#[derive(Clone, Default)]
pub struct Inputs {
    direction: i8,
    has_turned: bool,
    pub is_pushed: bool,
    held_ms: u64,
    /// The last unbroken hold, and the longest.
    last: Range<u64>,
    longest: Range<u64>,
}

impl Inputs {
    pub fn hold(&mut self, direction: i8, now: u64, tick_ms: u64) {
        self.has_turned |= std::mem::replace(&mut self.direction, direction) == -direction;
        let is_unbroken = self.held_ms > 0 && self.last.end == now;
        self.last = if is_unbroken { self.last.start } else { now }..now + tick_ms;
        self.held_ms += tick_ms;
        if self.last.end - self.last.start > self.longest.end - self.longest.start {
            self.longest = self.last.clone();
        }
    }

    fn telling(&self) -> String {
        let is_hold = self.longest.end - self.longest.start == self.held_ms;
        format!(
            "{} {}",
            if is_hold { "holding" } else { "tapping" },
            direction_name(self.direction)
        )
    }
}

pub struct Leg {
    began: u64,
    pub is_probe: bool,
    /// By player.
    pub inputs: Vec<Inputs>,
    /// By node, and then by avatar.
    tracks: Vec<BTreeMap<String, Track>>,
}

impl Leg {
    /// Each track begins where its node last had the avatar.
    pub fn new(cast: &Cast, now: u64) -> Self {
        let mut leg = Self {
            began: now,
            is_probe: false,
            inputs: vec![Inputs::default(); cast.server()],
            tracks: vec![BTreeMap::new(); cast.server() + 1],
        };
        for (node, member) in cast.nodes() {
            leg.note(node, &member.shown, now.saturating_sub(1));
        }
        leg
    }

    pub fn note(&mut self, node: usize, shown: &[Avatar], now: u64) {
        for Avatar { id, x, .. } in shown {
            match self.tracks[node].get_mut(id) {
                Some(track) => track.note(now, *x),
                None => self.tracks[node]
                    .entry(id.clone())
                    .or_default()
                    .note(now, *x),
            }
        }
    }

    pub fn track(&self, node: usize, id: &str) -> Option<&Track> {
        self.tracks[node].get(id)
    }

    /// Such as "1.40 s into the leg".
    pub fn when(&self, time: u64) -> String {
        let seconds = time.saturating_sub(self.began) as f64 / 1000.0;
        format!(
            "{seconds:.2} s into {}",
            if self.is_probe { "a probe" } else { "the leg" }
        )
    }

    /// For each player's avatar, where the server had it and where each player drew it.
    pub fn plots(&self, cast: &Cast, now: u64, tick_ms: u64) -> Vec<Plot> {
        let plot = |player: usize| {
            let id = cast[player].own.as_deref()?;
            let nodes = [cast.server()].into_iter().chain(0..cast.server());
            let line = |node| {
                Some((
                    cast.name(node),
                    self.track(node, id)?.line(self.began, now, tick_ms),
                ))
            };
            Some(Plot {
                title: format!("The avatar of player {player}"),
                lines: nodes.filter_map(line).collect(),
            })
        };
        (0..cast.server()).filter_map(plot).collect()
    }
}

/// One player's view of one avatar that moved.
struct View<'a> {
    viewer: usize,
    mover: usize,
    inputs: &'a Inputs,
    shown: &'a Track,
    real: &'a Track,
}

impl ReplicaJudge {
    pub(super) fn judge_leg(&mut self, tally: &mut Tally) -> Judged {
        let (server, mut views) = (self.cast.server(), Vec::new());
        // A player who has just come may still be setting its clocks.
        let is_settled = |player: usize| self.cast[player].is_settled;
        for (mover, id) in self.cast.movers().filter(|&(mover, _)| is_settled(mover)) {
            let inputs = &self.leg.inputs[mover];
            let Some(real) = self
                .leg
                .track(server, id)
                .filter(|_| inputs.held_ms > 0 && !inputs.is_pushed)
            else {
                continue;
            };
            if self.calm.is_steady() && inputs.longest.end - inputs.longest.start >= 2 * TRAVEL_MS {
                let window = self.tick_ms() * TRAVEL_MS.div_ceil(self.tick_ms());
                self.record.tick_travel = self
                    .record
                    .tick_travel
                    .max(real.travel(window) / (window / self.tick_ms()) as f64);
            }
            for (viewer, _) in self
                .cast
                .players()
                .filter(|&(viewer, _)| is_settled(viewer))
            {
                views.extend(self.leg.track(viewer, id).map(|shown| View {
                    viewer,
                    mover,
                    inputs,
                    shown,
                    real,
                }));
            }
        }
        let (own, remote): (Vec<_>, Vec<_>) = views
            .iter()
            .partition(|view| self.predicts(view.viewer, view.mover));
        own.iter()
            .try_for_each(|view| self.judge_forward(view, tally))?;
        own.iter()
            .try_for_each(|view| self.judge_own_rest(view, tally))?;
        self.judge_paths(tally)?;
        remote
            .iter()
            .try_for_each(|view| self.judge_forward(view, tally))?;
        remote
            .iter()
            .try_for_each(|view| self.judge_smoothness(view, tally))
    }

    fn predicts(&self, viewer: usize, mover: usize) -> bool {
        viewer == mover && self.profile.predict_ms.is_some()
    }

    fn judge_forward(&self, view: &View<'_>, tally: &mut Tally) -> Judged {
        let &View {
            viewer,
            mover,
            inputs,
            shown,
            real,
        } = view;
        let (rule, until, allowed) = if self.predicts(viewer, mover) {
            (
                REPLICA_OWN_FORWARD,
                self.calm.own_until,
                self.profile.margin(true),
            )
        } else {
            // A short move is over sooner, and shows the same speed in less travel.
            let slip =
                real.travel(TRAVEL_MS) * SLIP_MS as f64 / inputs.held_ms.min(TRAVEL_MS) as f64;
            (
                REPLICA_REMOTE_FORWARD,
                self.calm.remote_until,
                self.profile.margin(false) + slip,
            )
        };
        let server_fell = real.fall(inputs.direction, u64::MAX).depth > self.profile.tolerance;
        if until <= self.leg.began || allowed.is_infinite() || inputs.has_turned || server_fell {
            return Ok(());
        }
        let fall = shown.fall(inputs.direction, until);
        let screen = if viewer == mover {
            String::new()
        } else {
            format!(" by {}", self.cast.name(viewer))
        };
        require!(
            tally,
            rule,
            fall.depth <= allowed,
            format!("a fall of at most {}", distance(allowed)),
            format!(
                "{}, {} was drawn {} back{screen}, {}{}",
                inputs.telling(),
                self.cast.name(mover),
                distance(fall.depth),
                self.leg.when(fall.at),
                self.calm
                    .cause(viewer, fall.from.saturating_sub(TRAVEL_MS), fall.at)
            )
        );
        Ok(())
    }

    fn judge_own_rest(&self, view: &View<'_>, tally: &mut Tally) -> Judged {
        let (margin, end) = (self.profile.margin(true), view.real.last().1);
        if !self.calm.is_steady() || self.calm.own_until == 0 || margin.is_infinite() {
            return Ok(());
        }
        // The last move is one tick before the end of its hold.
        let still_from = view.inputs.last.end + self.tick_ms() + u64::from(self.profile.coast_ms);
        let error = |point: &&(u64, f64)| (point.1 - end).abs();
        let points = view.shown.since(still_from).iter();
        let (at, x) = points
            .max_by(|a, b| error(a).total_cmp(&error(b)))
            .copied()
            .unwrap_or_default();
        require!(
            tally,
            REPLICA_OWN_REST,
            (x - end).abs() <= margin,
            format!(
                "a position within {} of where the server leaves it",
                distance(margin)
            ),
            format!(
                "{} ms after it stopped {}, {} was drawn at {}, but the server left it at {}",
                at.max(still_from) - view.inputs.last.end,
                view.inputs.telling(),
                self.cast.name(view.mover),
                units(x),
                units(end)
            )
        );
        Ok(())
    }

    fn judge_paths(&self, tally: &mut Tally) -> Judged {
        let margin = self.profile.margin(false);
        for (viewer, tracks) in self.leg.tracks[..self.cast.server()].iter().enumerate() {
            for (id, shown) in tracks.iter().filter(|_| margin.is_finite()) {
                // A leaver's id may have passed to another player since.
                let is_own = self.cast[viewer].own.as_ref() == Some(id);
                let path = self.paths.get(id);
                if path.is_some_and(|path| path.is_pushed)
                    || (is_own && self.predicts(viewer, viewer))
                {
                    continue;
                }
                let (name, avatar) = (self.cast.name(viewer), self.cast.avatar_name(id, viewer));
                require!(
                    tally,
                    REPLICA_REMOTE_PATH,
                    path.is_some(),
                    "only avatars that the server has had",
                    "{name} shows {avatar}, which the server has never had"
                );
                let (low, high) = path.map_or((0.0, 0.0), |path| path.range);
                let outside = |point: &&(u64, f64)| (low - point.1).max(point.1 - high);
                let worst = shown
                    .since(0)
                    .iter()
                    .max_by(|a, b| outside(a).total_cmp(&outside(b)));
                let (at, x) = worst.copied().unwrap_or_default();
                require!(
                    tally,
                    REPLICA_REMOTE_PATH,
                    outside(&&(at, x)) <= margin,
                    format!("a position within {} of its path", distance(margin)),
                    format!(
                        "{name} drew {avatar} at {}, {}, but the server only ever had it from {} to {}",
                        units(x),
                        self.leg.when(at),
                        units(low),
                        units(high)
                    )
                );
            }
        }
        Ok(())
    }

    fn judge_smoothness(&self, view: &View<'_>, tally: &mut Tally) -> Judged {
        let Range { start, end } = view.inputs.longest;
        let lag = self
            .first_probe
            .as_ref()
            .and_then(|times| times.get(&(view.viewer, view.mover)));
        // An avatar that stops early on the server has met the end of the track.
        let kept_moving = view.real.changes(end - (end - start) / 10..end + TRAVEL_MS) > 0;
        let (Some(lag), true) = (
            lag,
            self.profile.smooth && end - start >= SMOOTH_HOLD_MS && kept_moving,
        ) else {
            return Ok(());
        };
        let (fifth, tick_ms) = (
            (end - start) / 5 / self.tick_ms() * self.tick_ms(),
            self.tick_ms(),
        );
        let middle = start + fifth + lag..end - fifth + lag;
        if self.calm.steady_until < middle.end || view.inputs.has_turned {
            return Ok(());
        }
        let ticks = ((middle.end - middle.start) / tick_ms) as usize;
        let still = ticks.saturating_sub(view.shown.changes(middle));
        require!(
            tally,
            REPLICA_REMOTE_SMOOTH,
            4 * still <= ticks,
            "no movement in at most 25% of those ticks",
            format!(
                "{}, {} was drawn standing still by {} in {still} of {ticks} ticks",
                view.inputs.telling(),
                self.cast.name(view.mover),
                self.cast.name(view.viewer)
            )
        );
        Ok(())
    }
}
