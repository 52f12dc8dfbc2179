//! What a match of real programs is judged by. Times are in milliseconds.

use crate::net::{Roster, node_name};

/// What the game has declared, and how long it is given.
#[derive(Clone, Copy)]
pub struct Terms {
    pub roster: Roster,
    pub timeout_ms: Option<u32>,
    pub max_datagram: Option<usize>,
    pub patience: u64,
    /// For every player's first frame.
    pub start: u64,
    pub host: Host,
    /// Whether the match ends by cutting only the players' inputs, to see that `inputs=` then stops.
    pub tests_counts: bool,
}

/// Whether one of the players runs the game, and so need not wait for anyone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    /// The match is to find out.
    Unknown,
    None,
    Player(usize),
}

/// A schedule's times, from its start.
#[derive(Clone, Copy, Default)]
pub struct Course {
    pub trouble: u64,
    pub healed: u64,
    pub end: u64,
}

impl Terms {
    pub fn name(&self, node: usize) -> String {
        node_name(node, self.roster.players)
    }
}

pub fn seconds(ms: u64) -> String {
    format!("{:.1} s", ms as f64 / 1000.0)
}
