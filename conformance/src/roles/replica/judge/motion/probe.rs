//! A probe: how long each node takes to show each player's move.

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::paths::Paths;
use crate::contract::{Judged, Tally, fail, require};
use crate::net::{Ms, NodeId, direction_name};
use crate::roles::replica::judge::ReplicaJudge;
use crate::roles::replica::judge::cast::Cast;

/// How long a player holds its direction before it counts as frozen.
const LONGEST_PROBE: Ms = Ms(10_000);
/// After trouble a move may take so many times as long as it did, and so much more, since a buffer
/// may rightly stay deeper.
const LAG_FACTOR: u64 = 2;
const EXTRA_LAG: Ms = Ms(300);

/// One player's move, as one node shows it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sight {
    node: NodeId,
    mover: NodeId,
}

/// How long each move took to be shown.
#[derive(Default)]
pub struct ProbeTimes(BTreeMap<Sight, Ms>);

impl ProbeTimes {
    pub fn of(&self, node: NodeId, mover: NodeId) -> Option<Ms> {
        self.0.get(&Sight { node, mover }).copied()
    }

    pub fn longest(&self) -> Ms {
        self.0.values().copied().max().unwrap_or_default()
    }
}

pub struct Probe {
    began: Ms,
    /// By player.
    pub directions: Vec<i8>,
    /// Where each avatar stood that a node has yet to show moving.
    waiting: BTreeMap<Sight, f64>,
    pub times: ProbeTimes,
}

impl Probe {
    /// Each player heads for where it started, so that it keeps clear of the ends of the track.
    pub fn new(cast: &Cast, paths: &Paths, now: Ms) -> Self {
        let mut directions = cast.roster.for_each(0);
        let mut waiting = BTreeMap::new();
        for (mover, id) in cast.movers() {
            let start = paths.get(id).map_or(0.0, |path| path.start);
            let away = cast.real().get(id).map_or(0.0, |avatar| avatar.x - start);
            let goes_left = away > 0.0 || (away == 0.0 && mover.0 % 2 == 1);
            directions[mover] = if goes_left { -1 } else { 1 };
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
            times: ProbeTimes::default(),
        }
    }
}

impl ReplicaJudge {
    /// Takes in the last tick, and returns whether every move has been shown.
    pub(in crate::roles::replica::judge) fn has_shown(
        &mut self,
        probe: &mut Probe,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let elapsed = self.now - probe.began;
        let server = self.cast.server();
        for (sight @ Sight { node, mover }, origin) in probe.waiting.clone() {
            let id = self.cast[mover].own.as_deref().unwrap_or_default();
            let direction = probe.directions[mover];
            let moved = self.cast[node]
                .shown
                .get(id)
                .map_or(0.0, |avatar| (avatar.x - origin) * f64::from(direction));
            // Each of two positions may be out by the tolerance.
            if moved > 2.0 * self.profile.tolerance {
                probe.waiting.remove(&sight);
                probe.times.0.insert(sight, elapsed);
                self.judge_sight(sight, direction, elapsed, tally)?;
                continue;
            }
            // A player cannot show a move that the server has not made.
            let is_to_blame = node == server
                || !probe.waiting.contains_key(&Sight {
                    node: server,
                    mover,
                });
            if elapsed >= LONGEST_PROBE && is_to_blame {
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
        if probe.waiting.is_empty() {
            tally.exercise(REPLICA_RECOVERY_CONTROL);
        }
        Ok(probe.waiting.is_empty())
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
        if is_far && self.calm.own_until(node) > self.now {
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

    /// Whether a probe after the trouble was about as quick as the first.
    pub(in crate::roles::replica::judge) fn has_recovered(
        &mut self,
        times: &ProbeTimes,
        now: Ms,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let Some(first) = &self.first_probe else {
            return Ok(true);
        };
        if self.calm.is_steady() {
            return Ok(true);
        }
        // A player who joined since has no time of its own, and may be further off than any who had.
        let joiners_time =
            |Sight { node, mover }| first.longest() + self.calm.extra_way(mover, node);
        let before = |sight: Sight| {
            first
                .0
                .get(&sight)
                .copied()
                .unwrap_or_else(|| joiners_time(sight))
        };
        let allowed = |sight| before(sight) * LAG_FACTOR + EXTRA_LAG;
        let too_slow = times
            .0
            .iter()
            .filter(|&(&sight, &time)| time > allowed(sight));
        let Some((&sight, time)) = too_slow.max_by_key(|&(&sight, &time)| time - allowed(sight))
        else {
            tally.exercise(REPLICA_RECOVERY_LAG);
            return Ok(true);
        };
        if now > *self.lagging_since.get_or_insert(now) + self.deadline {
            fail!(
                REPLICA_RECOVERY_LAG,
                format!("a move within {} ms again", allowed(sight)),
                format!(
                    "{} s after the trouble, {} takes {time} ms to show a move of {}, where it took {} ms before",
                    self.deadline.whole_seconds(),
                    self.cast.name(sight.node),
                    self.cast.name(sight.mover),
                    before(sight)
                )
            );
        }
        Ok(false)
    }
}
