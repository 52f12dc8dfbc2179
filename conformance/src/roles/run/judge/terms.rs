//! What a match of real programs is judged by.

use crate::contract::GameProfile;
use crate::net::{Ms, NodeId, Roster, Schedule, Ticks, Timing};

/// What the game has declared, and how long it is given.
#[derive(Clone, Copy)]
pub struct GameTerms {
    pub profile: GameProfile,
    pub patience: Ms,
    /// For every player's first frame.
    pub start: Ms,
    pub host: Host,
    /// Whether the match ends by cutting only the players' inputs, to see that `inputs=` then stops.
    pub tests_counts: bool,
    /// Whether a broken SHOULD fails the match.
    pub is_strict: bool,
}

/// Whether one of the players runs the game, and so need not wait for anyone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    /// The match is to find out.
    Unknown,
    None,
    Player(NodeId),
}

/// A schedule's times, from its start.
#[derive(Clone, Copy, Default)]
pub struct Course {
    /// Otherwise it starts with the first packet, and not when everyone plays.
    pub has_clean_start: bool,
    pub trouble: Ms,
    pub healed: Ms,
    pub end: Ms,
    pub has_restart: bool,
}

impl Course {
    pub fn of(schedule: &Schedule, has_clean_start: bool, timing: Timing) -> Self {
        let faults = schedule
            .steps
            .iter()
            .filter(|step| step.is_fault() || step.is_rejoin());
        Self {
            has_clean_start,
            has_restart: schedule.steps.iter().any(|step| step.is_rejoin()),
            trouble: schedule.trouble(timing),
            healed: timing.time(
                faults
                    .map(|step| step.time.end())
                    .max()
                    .unwrap_or(Ticks::ZERO),
            ),
            end: timing.time(schedule.outline.ticks),
        }
    }
}

impl GameTerms {
    pub fn roster(&self) -> Roster {
        Roster {
            players: self.profile.players,
            has_server: self.profile.has_server,
            spectators: 0,
        }
    }

    pub fn timeout(&self) -> Option<Ms> {
        self.profile.timeout_ms.map(Ms::from)
    }
}

pub fn seconds(time: Ms) -> String {
    format!("{:.1} s", time.seconds())
}
