//! A probe: how long each node takes to show each player's move.

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::ReplicaJudge;
use super::cast::Cast;
use crate::contract::{Judged, Tally, fail, require};
use crate::net::direction_name;

const CONTROL_MS: u64 = 10_000;
const EXTRA_LAG_MS: u64 = 300;

/// By the node that shows a move, and the player that makes it.
pub type Times = BTreeMap<(usize, usize), u64>;

pub struct Probe {
    began: u64,
    /// By player.
    pub directions: BTreeMap<usize, i8>,
    /// Where each avatar stood that a node has yet to show moving.
    waiting: BTreeMap<(usize, usize), f64>,
    pub times: Times,
}

impl Probe {
    /// Each player heads for where it started, so that it keeps clear of the ends of the track.
    pub fn new(cast: &Cast, start_of: impl Fn(&str) -> f64, now: u64) -> Self {
        let (mut directions, mut waiting) = (BTreeMap::new(), BTreeMap::new());
        for (player, id) in cast.movers() {
            let away = cast[cast.server()]
                .find(id)
                .map_or(0.0, |avatar| avatar.x - start_of(id));
            let goes_left = away > 0.0 || (away == 0.0 && player % 2 == 1);
            directions.insert(player, if goes_left { -1 } else { 1 });
            for (node, member) in cast.nodes() {
                waiting.extend(member.find(id).map(|avatar| ((node, player), avatar.x)));
            }
        }
        Self {
            began: now,
            directions,
            waiting,
            times: Times::new(),
        }
    }
}

impl ReplicaJudge {
    /// Takes in the tick at `then`, and returns whether every move has been shown.
    pub(super) fn has_shown(
        &mut self,
        probe: &mut Probe,
        then: u64,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let (elapsed, round_trip) = (then - probe.began, 2 * self.calm.one_way);
        for ((node, player), origin) in probe.waiting.clone() {
            let (id, direction) = (
                self.cast[player].own.as_deref().unwrap_or_default(),
                probe.directions[&player],
            );
            let moved = self.cast[node]
                .find(id)
                .map_or(0.0, |avatar| (avatar.x - origin) * f64::from(direction));
            let (name, mover) = (|| self.cast.name(node), || self.cast.name(player));
            if moved <= 2.0 * self.profile.tolerance {
                // The server's is the first account to wait for.
                if elapsed >= CONTROL_MS
                    && (node == self.cast.server()
                        || !probe.waiting.contains_key(&(self.cast.server(), player)))
                {
                    fail!(
                        REPLICA_RECOVERY_CONTROL,
                        "a move on every node within 10 s",
                        format!(
                            "{} holds {} for 10 s on a healthy network, and {} never shows it move that way",
                            mover(),
                            direction_name(direction),
                            name()
                        )
                    );
                }
                continue;
            }
            probe.waiting.remove(&(node, player));
            probe.times.insert((node, player), elapsed);
            let soonest = if node == self.cast.server() {
                self.calm.one_way
            } else {
                round_trip
            };
            if node != player && elapsed < soonest && self.calm.is_steady() {
                self.bypass = Some(format!(
                    "{} showed a move of {} before any packet can have brought it",
                    name(),
                    mover()
                ));
            }
            let is_far = self
                .profile
                .prompt_latency()
                .is_some_and(|least| self.calm.one_way >= least.into());
            if node == player && is_far && self.calm.is_steady() && self.calm.own_until > then {
                require!(
                    tally,
                    REPLICA_OWN_PROMPT,
                    elapsed < round_trip,
                    "its own move sooner than the round trip of {round_trip} ms",
                    format!(
                        "holding {}, {} saw its avatar move only after {elapsed} ms",
                        direction_name(direction),
                        name()
                    )
                );
            }
        }
        if probe.waiting.is_empty() {
            tally.exercise(REPLICA_RECOVERY_CONTROL);
        }
        Ok(probe.waiting.is_empty())
    }

    /// Whether a probe after the trouble was about as quick as the first.
    pub(super) fn has_recovered(
        &mut self,
        times: &Times,
        now: u64,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let Some(first) = self.first_probe.as_ref().filter(|_| !self.calm.is_steady()) else {
            return Ok(true);
        };
        let before = |pair| first.get(pair).copied().unwrap_or(self.calm.probe_ms);
        let excess =
            |&(pair, &time): &(_, &u64)| time.saturating_sub(2 * before(pair) + EXTRA_LAG_MS);
        let Some((pair @ &(node, player), time)) = times
            .iter()
            .max_by_key(excess)
            .filter(|slowest| excess(slowest) > 0)
        else {
            tally.exercise(REPLICA_RECOVERY_LAG);
            return Ok(true);
        };
        let before = before(pair);
        if now > *self.lagging_since.get_or_insert(now) + self.deadline_ms {
            fail!(
                REPLICA_RECOVERY_LAG,
                format!("a move within {} ms again", 2 * before + EXTRA_LAG_MS),
                format!(
                    "{} s after the trouble, {} takes {time} ms to show a move of {}, where it took {before} ms before",
                    self.deadline_ms / 1000,
                    self.cast.name(node),
                    self.cast.name(player)
                )
            );
        }
        Ok(false)
    }
}
