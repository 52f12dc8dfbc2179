//! A probe: how long each node takes to show each player's move.

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::paths::Paths;
use crate::contract::{Judged, Response, Responses, Sight, Tally, endure, fail, require};
use crate::net::{Ms, direction_name};
use crate::roles::replica::judge::ReplicaJudge;
use crate::roles::replica::judge::cast::Cast;

/// How long a player holds its direction before the probe is given up.
const LONGEST_PROBE: Ms = Ms(10_000);

pub enum Showing {
    Unfinished,
    Whole,
    /// Some move has not been shown, but may only be behind a backlog.
    GivenUp,
}

pub struct Probe {
    began: Ms,
    /// By player.
    pub directions: Vec<i8>,
    /// Where each avatar stood that a node has yet to show moving.
    waiting: BTreeMap<Sight, f64>,
    /// For how many ticks a move is watched once it has been shown.
    watched_ticks: u64,
    /// Of each that is being watched, where it was last, and for how many more ticks.
    watching: BTreeMap<Sight, (f64, u64)>,
    pub responses: Responses,
}

impl Probe {
    /// Each player heads for where it started, so that it keeps clear of the ends of the track. After a probe
    /// that was given up, whose moves may yet be played, each goes back the way that it came.
    pub fn new(
        cast: &Cast,
        paths: &Paths,
        given_up: Option<Probe>,
        watched_ticks: u64,
        now: Ms,
    ) -> Self {
        let mut directions = cast.roster.for_each(0);
        let mut waiting = BTreeMap::new();
        for (mover, id) in cast.movers() {
            let homeward = paths.homeward(mover, id, cast.real());
            directions[mover] = given_up
                .as_ref()
                .map_or(homeward, |last| -last.directions[mover]);
            for (node, member) in cast.nodes() {
                waiting.extend(
                    member
                        .shown
                        .get(id)
                        .map(|avatar| (Sight { node, mover }, avatar.x)),
                );
            }
        }
        Self {
            began: now,
            directions,
            waiting,
            watched_ticks,
            watching: BTreeMap::new(),
            responses: Responses::new(),
        }
    }

    /// How far along its direction a node now shows an avatar, if it does.
    fn progress(&self, Sight { node, mover }: Sight, cast: &Cast) -> Option<f64> {
        let avatar = cast[node].shown.get(cast[mover].own.as_deref()?)?;
        Some(avatar.x * f64::from(self.directions[mover]))
    }

    fn watch(&mut self, cast: &Cast) {
        for (sight, (last, ticks_left)) in std::mem::take(&mut self.watching) {
            let progress = self.progress(sight, cast).unwrap_or(last);
            self.responses.entry(sight).or_default().still_ticks += u64::from(progress <= last);
            if ticks_left > 1 {
                self.watching.insert(sight, (progress, ticks_left - 1));
            }
        }
    }
}

impl ReplicaJudge {
    /// Takes in the last tick, and says how far the moves have been shown.
    pub(in crate::roles::replica::judge) fn showing(
        &mut self,
        probe: &mut Probe,
        tally: &mut Tally,
    ) -> Judged<Showing> {
        let elapsed = self.now - probe.began;
        let server = self.cast.server();
        let is_in_view = |sight: &Sight| {
            self.cast[sight.mover]
                .own
                .as_ref()
                .is_none_or(|id| !self.leg.is_concealed(id, sight.node))
        };
        probe.waiting.retain(|sight, _| is_in_view(sight));
        probe.watching.retain(|sight, _| is_in_view(sight));
        probe.responses.retain(|sight, _| is_in_view(sight));
        probe.watch(&self.cast);
        for (sight @ Sight { node, mover }, origin) in probe.waiting.clone() {
            let direction = probe.directions[mover];
            // Each of two positions may be out by the tolerance.
            let threshold = origin * f64::from(direction) + 2.0 * self.profile.tolerance;
            if let Some(progress) = probe
                .progress(sight, &self.cast)
                .filter(|&progress| progress > threshold)
            {
                probe.waiting.remove(&sight);
                let response = Response {
                    time: elapsed,
                    still_ticks: 0,
                };
                probe.responses.insert(sight, response);
                if probe.watched_ticks > 0 {
                    probe
                        .watching
                        .insert(sight, (progress, probe.watched_ticks));
                }
                endure!(tally, self.judge_sight(sight, direction, elapsed, tally));
                continue;
            }
            // A player cannot show a move that the server has not made.
            let is_to_blame = node == server
                || !probe.waiting.contains_key(&Sight {
                    node: server,
                    mover,
                });
            if elapsed >= LONGEST_PROBE && is_to_blame {
                if self.has_started && self.now < self.healed_at + self.catching_up {
                    return Ok(Showing::GivenUp);
                }
                fail!(
                    REPLICA_RECOVERY_CONTROL,
                    "a move on every node within 10 s",
                    format!(
                        "{} holds {} for 10 s on a healthy network, and {} never shows it move that way",
                        self.cast.name(mover),
                        direction_name(direction),
                        self.cast.name(node)
                    )
                );
            }
        }
        if !probe.waiting.is_empty() || !probe.watching.is_empty() {
            return Ok(Showing::Unfinished);
        }
        tally.exercise(REPLICA_RECOVERY_CONTROL);
        Ok(Showing::Whole)
    }

    /// A node first shows a move, `elapsed` after it began.
    fn judge_sight(
        &mut self,
        Sight { node, mover }: Sight,
        direction: i8,
        elapsed: Ms,
        tally: &mut Tally,
    ) -> Judged {
        if !self.calm.is_steady() {
            return Ok(());
        }
        let by_packet = self.calm.distance(mover).up + self.calm.distance(node).down;
        let name = self.cast.name(node);
        if node != mover {
            if elapsed < by_packet {
                let mover = self.cast.name(mover);
                self.bypass = Some(format!(
                    "{name} showed a move of {mover} before any packet can have brought it"
                ));
            }
            return Ok(());
        }
        let is_far = self
            .profile
            .prompt_latency_ms()
            .is_some_and(|least| self.calm.distance(node).up >= least.into());
        // A prediction waits for a frame too, which must be the far shorter wait.
        let is_telling = self.calm.clock_slack(node, Ms::ZERO) * 2 <= by_packet;
        if is_far && is_telling && self.calm.own_until(node) > self.now {
            require!(
                tally,
                REPLICA_OWN_PROMPT,
                elapsed < by_packet,
                "its own move sooner than the round trip of {by_packet} ms",
                format!(
                    "holding {}, {name} saw its avatar move only after {elapsed} ms",
                    direction_name(direction)
                )
            );
        }
        Ok(())
    }
}
