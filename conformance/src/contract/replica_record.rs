//! How a replica's matches went, beyond what the rules demand.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::{ReplicaProfile, Shortfalls};
use crate::net::{Ms, NodeId, Ticks};

/// How many times `max_speed` a player with a doubled clock may cover.
pub const SPEED_ALLOWANCE: f64 = 1.25;
const FEW_SIGHTINGS: u64 = 3;

/// One player's move, as one node shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sight {
    pub node: NodeId,
    pub mover: NodeId,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Response {
    /// How long the move took to be shown.
    pub time: Ms,
    /// In how many of the ticks that were watched after that the avatar got no further.
    pub still_ticks: u64,
}

pub type Responses = BTreeMap<Sight, Response>;

/// Whether a replica's world has really been put to the test.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorldRecord {
    /// Whether the server's world has had reason to change, and whether it did.
    pub was_due_to_change: bool,
    pub has_changed: bool,
    /// How often a player showed a change before any packet can have brought it, and how often after.
    pub early_sightings: u64,
    pub timely_sightings: u64,
    /// Whether a case ended because the runner's own changes had made the world too large.
    pub was_overfilled: bool,
}

impl WorldRecord {
    fn add(&mut self, other: Self) {
        self.was_due_to_change |= other.was_due_to_change;
        self.has_changed |= other.has_changed;
        self.early_sightings += other.early_sightings;
        self.timely_sightings += other.timely_sightings;
        self.was_overfilled |= other.was_overfilled;
    }

    fn weigh(self, is_check: bool, found: &mut Shortfalls) {
        if is_check && self.was_due_to_change && !self.has_changed {
            found.hollow("the server's `world` never changed: carry out each of a step's `changes`, and report the result");
        }
        // A few may be chance, as when a value goes there and back.
        if self.early_sightings > self.timely_sightings + FEW_SIGHTINGS {
            found.hollow("players showed the server's changes before any packet can have brought them, so its world does not travel by `send` and `receive`");
        }
        if self.was_overfilled {
            found.limit("some cases ended early with over 4,096 entities: have the adapter ignore a change that would make more");
        }
    }
}

/// Of one match, or the worst of several.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ReplicaRecord {
    /// From the end of a leg's inputs until agreement began.
    pub longest_rest_ms: u64,
    /// The case in which that was.
    pub longest_rest_case: String,
    /// How far the server moves an avatar in a tick of a steady hold.
    pub tick_travel: f64,
    /// How far the server moved an avatar in a second, while its player's clock was doubled.
    #[serde(skip)]
    pub hurried_speed: f64,
    /// Whether a hurried avatar stopped with its key held, so that its speed was not judged.
    #[serde(skip)]
    pub has_met_wall: bool,
    /// Of a twin, the worst that its probes showed. Of another match, the best, if that was not good enough.
    #[serde(skip)]
    pub responses: Responses,
    /// How many ticks the match lasted.
    #[serde(skip)]
    pub length: Ticks,
    /// What the players' own frames and clocks may have added to those times.
    #[serde(skip)]
    pub clock_slack: Ms,
    #[serde(skip)]
    pub profile: ReplicaProfile,
    #[serde(skip)]
    pub world: WorldRecord,
}

impl ReplicaRecord {
    pub fn add(&mut self, other: &Self) {
        // The id decides a tie, so that the order in which matches end makes no difference.
        let rank = |record: &Self| {
            (
                record.longest_rest_ms,
                Reverse(record.longest_rest_case.clone()),
            )
        };
        if rank(other) > rank(self) {
            self.longest_rest_ms = other.longest_rest_ms;
            self.longest_rest_case.clone_from(&other.longest_rest_case);
        }
        self.tick_travel = self.tick_travel.max(other.tick_travel);
        self.hurried_speed = self.hurried_speed.max(other.hurried_speed);
        self.has_met_wall |= other.has_met_wall;
        self.profile = other.profile;
        self.world.add(other.world);
    }

    /// A sentence for each slack that is declared. Slack is on trust, so a reader must be shown.
    pub fn slack(&self) -> Vec<String> {
        let slacks = [
            (
                "own_slack",
                self.profile.own_slack,
                "replica.own.rest and replica.own.forward",
            ),
            (
                "remote_slack",
                self.profile.remote_slack,
                "replica.remote.forward and replica.remote.path",
            ),
        ];
        let tell = |(name, slack, rules): (&str, f64, &str)| match slack / self.tick_travel {
            _ if slack.is_infinite() => format!("its infinite `{name}` turns off {rules}"),
            ticks if ticks.is_finite() => {
                format!("its `{name}` allows {ticks:.1} ticks of travel in {rules}")
            }
            _ => format!("its `{name}` allows {slack} units in {rules}"),
        };
        slacks
            .into_iter()
            .filter(|slack| slack.1 > 0.0)
            .map(tell)
            .collect()
    }

    pub fn weigh(&self, is_check: bool, found: &mut Shortfalls) {
        self.world.weigh(is_check, found);
        found.limits.extend(self.slack());
        let ticks = self.profile.tolerance / self.tick_travel;
        if ticks.is_finite() && ticks >= 0.5 {
            found.limit(format!(
                "its `tolerance` is {ticks:.1} ticks of travel, which hides an error of one tick"
            ));
        }
        if self.has_met_wall {
            found.limit("a player with a doubled clock stopped as if at a wall, which would hide its speed: give it 10 s of clear track each way");
        }
        found.limits.extend(self.loose_speed_limit());
    }

    /// Says so, if an avatar could go twice as fast as any did and still keep to `max_speed`.
    pub fn loose_speed_limit(&self) -> Option<String> {
        let steady_speed = self.tick_travel * 1000.0 / f64::from(self.profile.tick_ms);
        let seen = if steady_speed > 0.0 {
            steady_speed
        } else {
            self.hurried_speed
        };
        let times = self.profile.max_speed? / seen;
        (times.is_finite() && times * SPEED_ALLOWANCE >= 2.0).then(|| {
            format!(
                "its `max_speed` is {times:.1} times the fastest that an avatar went, which hides a doubled clock"
            )
        })
    }
}
