//! Judges how each player drew each avatar in a leg.

use tickspec_spec::rules::*;

use super::leg::{Hold, Inputs};
use super::track::{Track, distance};
use crate::base::units;
use crate::contract::{Detail, Judged, Sight, Tally, Violation, endure, fail, require};
use crate::net::{Ms, NodeId};
use crate::roles::replica::judge::ReplicaJudge;

/// A remote avatar may fall back by so much of its travel, as when its clock is set right.
const SLIP: Ms = Ms(50);
/// Speed is measured over so long, since a server may move an avatar in jerks.
const TRAVEL_WINDOW: Ms = Ms(500);
/// A shorter hold has too few snapshots in it to tell how smoothly it is drawn.
const SMOOTH_HOLD: Ms = Ms(2000);
/// Smoothness is not judged in the first and the last of so many parts of a hold.
const PARTS_OF_A_HOLD: u64 = 5;
/// A smooth avatar stands still in at most one of so many ticks.
const TICKS_PER_STANDSTILL: u64 = 4;
/// An avatar that the server does not move in the last of so many parts of a hold has met a wall.
const PARTS_FOR_A_WALL: u64 = 10;

/// An error in units, as a whole number that keeps its order.
fn extent(error: f64) -> u64 {
    (error * 1e6) as u64
}

/// One player's view of one avatar that moved.
struct View<'a> {
    viewer: NodeId,
    mover: NodeId,
    inputs: &'a Inputs,
    shown: &'a Track,
    real: &'a Track,
}

impl ReplicaJudge {
    pub(in crate::roles::replica::judge) fn judge_leg(&mut self, tally: &mut Tally) -> Judged {
        self.record.tick_travel = self.record.tick_travel.max(self.tick_travel());
        let views = self.views();
        let own = || {
            views
                .iter()
                .filter(|view| self.predicts(view.viewer, view.mover))
        };
        let remote = || {
            views
                .iter()
                .filter(|view| !self.predicts(view.viewer, view.mover))
        };
        for view in own() {
            endure!(tally, self.judge_forward(view, tally));
        }
        for view in own() {
            endure!(tally, self.judge_own_rest(view, tally));
        }
        self.judge_paths(tally)?;
        for view in remote() {
            endure!(tally, self.judge_forward(view, tally));
            endure!(tally, self.judge_smoothness(view, tally));
        }
        Ok(())
    }

    /// Adds how far out a view was, and what led up to that time.
    fn with_error(&self, violation: Violation, error: f64, view: &View<'_>, time: Ms) -> Violation {
        let evidence = format!(
            "in the ticks up to then, {} drew it at {}, and the server had it at {}",
            self.cast.name(view.viewer),
            view.shown.tell(time, self.tick),
            view.real.tell(time, self.tick)
        );
        Violation {
            extent: extent(error),
            detail: Some(Detail::Evidence(evidence).into()),
            ..violation
        }
    }

    /// Each player that moved by its own inputs alone, with its avatar's id and its track on the
    /// server.
    fn moves(&self) -> impl Iterator<Item = (NodeId, &str, &Track)> {
        let has_moved = |&(mover, _): &(NodeId, &str)| {
            let inputs = &self.leg.inputs[mover];
            self.cast[mover].is_settled && inputs.held > Ms::ZERO && !inputs.is_pushed
        };
        let movers = self.cast.movers().filter(has_moved);
        movers.filter_map(|(mover, id)| Some((mover, id, self.leg.track(self.cast.server(), id)?)))
    }

    fn views(&self) -> Vec<View<'_>> {
        let mut views = Vec::new();
        for (mover, id, real) in self.moves() {
            // A player who has just come may still be setting its clocks.
            for (viewer, _) in self
                .cast
                .players()
                .filter(|&(viewer, member)| member.is_settled && !self.leg.is_concealed(id, viewer))
            {
                views.extend(self.leg.track(viewer, id).map(|shown| View {
                    viewer,
                    mover,
                    inputs: &self.leg.inputs[mover],
                    shown,
                    real,
                }));
            }
        }
        views
    }

    /// How far the server moved an avatar in a tick of a long, steady hold.
    fn tick_travel(&self) -> f64 {
        let ticks = TRAVEL_WINDOW.0.div_ceil(self.tick.0);
        let mut most = 0.0_f64;
        for (mover, _, real) in self.moves() {
            if self.calm.is_steady() && self.leg.inputs[mover].longest.length() >= TRAVEL_WINDOW * 2
            {
                most = most.max(real.travel(self.tick * ticks) / ticks as f64);
            }
        }
        most
    }

    /// How far a view may be out through the viewer's own frames and clock alone.
    fn clock_margin(&self, view: &View<'_>) -> f64 {
        let slack = self.calm.clock_slack(view.viewer, view.inputs.held);
        if slack == Ms::ZERO {
            return 0.0;
        }
        // The server may have missed a press that was shorter than its tick.
        let travel = view
            .real
            .travel(TRAVEL_WINDOW)
            .max(view.shown.travel(TRAVEL_WINDOW));
        travel * slack.0 as f64 / view.inputs.held.min(TRAVEL_WINDOW).0 as f64
    }

    fn predicts(&self, viewer: NodeId, mover: NodeId) -> bool {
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
                self.calm.own_until(mover),
                self.profile.own_margin(),
            )
        } else {
            // A short move is over sooner, and shows the same speed in less travel.
            let slip = real.travel(TRAVEL_WINDOW) * SLIP.0 as f64
                / inputs.held.min(TRAVEL_WINDOW).0 as f64;
            (
                REPLICA_REMOTE_FORWARD,
                self.calm.remote_until,
                self.profile.remote_margin() + slip,
            )
        };
        let allowed = allowed + self.clock_margin(view);
        let server_fell = real.fall(inputs.direction, Ms::NEVER).depth > self.profile.tolerance;
        if until <= self.leg.began || allowed.is_infinite() || inputs.has_turned || server_fell {
            return Ok(());
        }
        let fall = shown.fall(inputs.direction, until);
        let screen = if viewer == mover {
            String::new()
        } else {
            format!(" by {}", self.cast.name(viewer))
        };
        tally.exercise(rule);
        if fall.depth <= allowed {
            return Ok(());
        }
        let actual = format!(
            "{}, {} was drawn {} back{screen}, {}{}",
            inputs.tell_at(fall.at),
            self.cast.name(mover),
            distance(fall.depth),
            self.leg.when(fall.at),
            self.calm
                .cause(viewer, fall.from.saturating_sub(TRAVEL_WINDOW), fall.at)
        );
        let violation = Violation::new(
            rule,
            &format!("a fall of at most {}", distance(allowed)),
            &actual,
        );
        Err(self.with_error(violation, fall.depth, view, fall.at))
    }

    fn judge_own_rest(&self, view: &View<'_>, tally: &mut Tally) -> Judged {
        let margin = self.profile.own_margin() + self.clock_margin(view);
        if !self.calm.is_steady()
            || self.calm.own_until(view.mover) == Ms::ZERO
            || margin.is_infinite()
        {
            return Ok(());
        }
        let released_at = view.inputs.last.end;
        // The last move is one tick before the end of its hold.
        let still_from = released_at
            + self.tick
            + self.profile.coast_ms.into()
            + self.calm.clock_slack(view.mover, Ms::ZERO);
        let end = view.real.last().x;
        let error = |x: f64| (x - end).abs();
        let worst = view.shown.worst(still_from, error);
        tally.exercise(REPLICA_OWN_REST);
        if error(worst.x) <= margin {
            return Ok(());
        }
        let time = worst.at.max(still_from);
        let expected = format!(
            "a position within {} of where the server leaves it",
            distance(margin)
        );
        let actual = format!(
            "{}, {} was drawn at {}, {}, but the server left it at {}",
            view.inputs.tell_at(time),
            self.cast.name(view.mover),
            units(worst.x),
            self.leg.when(time),
            units(end)
        );
        let violation = Violation::new(REPLICA_OWN_REST, &expected, &actual);
        Err(self.with_error(violation, error(worst.x), view, time))
    }

    fn judge_paths(&self, tally: &mut Tally) -> Judged {
        if self.profile.remote_margin().is_infinite() {
            return Ok(());
        }
        for viewer in self.cast.roster.all_players() {
            for (id, shown) in &self.leg.tracks[viewer] {
                // A leaver's id may have passed to another player since.
                let is_own = self.cast[viewer].has_owned(id);
                let is_predicted = is_own && self.predicts(viewer, viewer);
                if !is_predicted && !self.leg.is_concealed(id, viewer) {
                    endure!(tally, self.judge_path(viewer, id, shown, tally));
                }
            }
        }
        Ok(())
    }

    fn judge_path(&self, viewer: NodeId, id: &str, shown: &Track, tally: &mut Tally) -> Judged {
        let name = self.cast.name(viewer);
        let avatar = self.cast.avatar_name(id, viewer);
        let Some(path) = self.paths.get(id) else {
            tally.exercise(REPLICA_REMOTE_PATH);
            fail!(
                REPLICA_REMOTE_PATH,
                "only avatars that the server has had",
                "{name} shows {avatar}, which the server has never had"
            );
        };
        if path.is_pushed {
            return Ok(());
        }
        let margin = self.profile.remote_margin();
        let worst = shown.worst(Ms::ZERO, |x| path.covered.distance_to(x));
        let error = path.covered.distance_to(worst.x);
        tally.exercise(REPLICA_REMOTE_PATH);
        if error <= margin {
            return Ok(());
        }
        let expected = format!("a position within {} of its path", distance(margin));
        let actual = format!(
            "{name} drew {avatar} at {}, {}, but the server only ever had it from {} to {}",
            units(worst.x),
            self.leg.when(worst.at),
            units(path.covered.low),
            units(path.covered.high)
        );
        Err(Violation {
            extent: extent(error),
            ..Violation::new(REPLICA_REMOTE_PATH, &expected, &actual)
        })
    }

    fn judge_smoothness(&self, view: &View<'_>, tally: &mut Tally) -> Judged {
        let hold @ Hold { start, end } = view.inputs.longest;
        let kept_moving = view
            .real
            .changes(end - hold.length() / PARTS_FOR_A_WALL..end + TRAVEL_WINDOW)
            > 0;
        let is_even = |player| self.calm.distance(player).is_even();
        if !self.profile.smooth
            || hold.length() < SMOOTH_HOLD
            || !kept_moving
            || !is_even(view.viewer)
            || !is_even(view.mover)
        {
            return Ok(());
        }
        let Some(lag) = self
            .first_probe
            .as_ref()
            .and_then(|responses| {
                responses.get(&Sight {
                    node: view.viewer,
                    mover: view.mover,
                })
            })
            .map(|response| response.time)
        else {
            return Ok(());
        };
        let edge = self.tick * ((hold.length() / PARTS_OF_A_HOLD).0 / self.tick.0);
        let middle = start + edge + lag..end - edge + lag;
        if self.calm.steady_until < middle.end || view.inputs.has_turned {
            return Ok(());
        }
        let frame = (self.calm.clock_slack(view.viewer, Ms::ZERO) / 2).max(self.tick);
        let mut ticks = (middle.end - middle.start).0 / frame.0;
        if self.calm.clock_slack(view.mover, Ms::ZERO) > Ms::ZERO {
            // A server may move an avatar only as its player's frames bring commands.
            ticks = ticks.min(view.real.changes(start + edge..end - edge));
        }
        let still = ticks.saturating_sub(view.shown.changes(middle));
        require!(
            tally,
            REPLICA_REMOTE_SMOOTH,
            TICKS_PER_STANDSTILL * still <= ticks,
            "no movement in at most 25% of those ticks",
            format!(
                "{}, {} was drawn standing still by {} in {still} of {ticks} ticks",
                view.inputs.tell(),
                self.cast.name(view.mover),
                self.cast.name(view.viewer)
            )
        );
        Ok(())
    }
}
