//! How a stack's matches went, beyond what the rules demand.

use serde::Serialize;

use super::{HashEvidence, Shortfalls};
use crate::net::{Ends, Ms, NodeId, Ticks};

/// Of one match, or the sum of several.
#[derive(Clone, Debug, Default)]
pub struct StackRecord {
    pub play: Play,
    /// Whether there were so few tokens that players or moments shared them.
    pub has_shared_tokens: bool,
    pub is_seatless: bool,
    pub hashes: HashEvidence,
    /// Of one match: what each link carried once it had settled, if it lasted that long.
    pub loads: Vec<(Ends, Load)>,
    /// What all links carried in a second, just after it had recovered.
    pub rate: Option<Load>,
    /// Of a twin, the worst pace that it had. Of another match, its best, if that was not good enough.
    pub pace: Option<Pace>,
    /// How many ticks it lasted.
    pub length: Ticks,
}

/// How well the players play in a stretch of time. Each figure is of the player who has it worst.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub frames_per_second: f64,
    pub slowest: NodeId,
    /// How long a fresh token from every seat takes to be confirmed.
    pub lag: Ms,
    pub latest: NodeId,
    pub tick: Ms,
    /// The longest steady delay.
    pub latency: Ms,
}

/// Sums over the players.
#[derive(Clone, Copy, Debug, Default)]
pub struct Play {
    pub frames: u64,
    /// From a player's first frame on.
    pub time: Ms,
    /// Inputs that reached a frame, and those that were taken no later than the last of them.
    pub delivered: u64,
    pub taken: u64,
    pub longest_stall: Ms,
    /// The longest part of a stall that came after the network's last fault.
    pub longest_healthy_stall: Ms,
}

/// What one link carried in a stretch of time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub packets: u64,
    pub bytes: u64,
}

/// How well a stack played. No rule demands any of it, so a reader must be shown.
#[derive(Serialize)]
pub struct StackFigures {
    frames_per_second: f64,
    inputs_delivered: f64,
    longest_stall_ms: u64,
    longest_healthy_stall_ms: u64,
}

impl StackFigures {
    pub fn tell(&self) -> Vec<String> {
        vec![
            format!("{:.1} frames a second", self.frames_per_second),
            format!("{:.1}% of inputs delivered", 100.0 * self.inputs_delivered),
            format!(
                "longest stall {} ms, or {} ms on a healthy network",
                self.longest_stall_ms, self.longest_healthy_stall_ms
            ),
        ]
    }
}

/// To four decimals.
fn ratio(part: u64, whole: u64) -> f64 {
    (1e4 * part as f64 / whole.max(1) as f64).round() / 1e4
}

impl StackRecord {
    pub fn add(&mut self, other: &Self) {
        let play = &mut self.play;
        play.frames += other.play.frames;
        play.time += other.play.time;
        play.delivered += other.play.delivered;
        play.taken += other.play.taken;
        play.longest_stall = play.longest_stall.max(other.play.longest_stall);
        play.longest_healthy_stall = play
            .longest_healthy_stall
            .max(other.play.longest_healthy_stall);
        self.has_shared_tokens |= other.has_shared_tokens;
        self.is_seatless |= other.is_seatless;
        self.hashes.add(&other.hashes);
    }

    pub fn figures(&self) -> StackFigures {
        let play = self.play;
        StackFigures {
            frames_per_second: ratio(Ms::SECOND.0 * play.frames, play.time.0),
            inputs_delivered: ratio(play.delivered, play.taken),
            longest_stall_ms: play.longest_stall.0,
            longest_healthy_stall_ms: play.longest_healthy_stall.0,
        }
    }

    pub fn weigh(&self, found: &mut Shortfalls) {
        found.limits.extend(self.hashes.flaw().map(str::to_owned));
        if self.is_seatless {
            found.limit("no player replied with its `seat`, so nothing checked whose input is in which seat");
        }
        if self.has_shared_tokens {
            found.limit(
                "its `input_bits` are too few to tell every player's fresh inputs from others",
            );
        }
    }
}
