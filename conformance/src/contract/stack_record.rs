//! How a stack's matches went, beyond what the rules demand.

use serde::{Deserialize, Serialize};

use super::{HashEvidence, Shortfalls};
use crate::base::{count, is_zero};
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
    /// By player.
    pub predictions: Vec<Depth>,
}

/// How many frames a player has simulated past its last final one, over the steps in which it said.
#[derive(Clone, Copy, Debug, Default)]
pub struct Depth {
    steps: u64,
    sum: u64,
    greatest: u32,
}

impl Depth {
    pub fn note(&mut self, frames: u32) {
        self.add(Self {
            steps: 1,
            sum: frames.into(),
            greatest: frames,
        });
    }

    fn add(&mut self, other: Self) {
        self.steps += other.steps;
        self.sum += other.sum;
        self.greatest = self.greatest.max(other.greatest);
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Prediction {
    pub player: usize,
    pub mean: f64,
    pub greatest: u32,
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
    /// The frames that nodes passed over by loading a state.
    pub skipped: u64,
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
    #[serde(skip_serializing_if = "is_zero")]
    frames_skipped: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    predicted: Vec<Prediction>,
}

impl StackFigures {
    pub fn tell(&self) -> Vec<String> {
        let mut parts = vec![
            format!("{:.1} frames a second", self.frames_per_second),
            format!("{:.1}% of inputs delivered", 100.0 * self.inputs_delivered),
            format!(
                "longest stall {} ms, or {} ms on a healthy network",
                self.longest_stall_ms, self.longest_healthy_stall_ms
            ),
        ];
        if self.frames_skipped > 0 {
            parts.push(format!(
                "{} skipped by loading a state",
                count(self.frames_skipped, "frame")
            ));
        }
        if !self.predicted.is_empty() {
            parts.push(tell_predictions(&self.predicted));
        }
        parts
    }
}

pub fn tell_predictions(predicted: &[Prediction]) -> String {
    let tell = |one: &Prediction| {
        format!(
            "{:.1} by player {} (at most {})",
            one.mean, one.player, one.greatest
        )
    };
    format!(
        "frames predicted: {}",
        Vec::from_iter(predicted.iter().map(tell)).join(", ")
    )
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
        play.skipped = play.skipped.saturating_add(other.play.skipped);
        let players = self.predictions.len().max(other.predictions.len());
        self.predictions.resize(players, Depth::default());
        for (sum, &depth) in self.predictions.iter_mut().zip(&other.predictions) {
            sum.add(depth);
        }
    }

    /// Of each player that has said how far it predicts.
    pub fn predicted(&self) -> Vec<Prediction> {
        let known = self
            .predictions
            .iter()
            .enumerate()
            .filter(|(_, depth)| depth.steps > 0);
        let prediction = |(player, depth): (usize, &Depth)| Prediction {
            player,
            mean: ratio(depth.sum, depth.steps),
            greatest: depth.greatest,
        };
        known.map(prediction).collect()
    }

    pub fn figures(&self) -> StackFigures {
        let play = self.play;
        StackFigures {
            frames_per_second: ratio(Ms::SECOND.0 * play.frames, play.time.0),
            inputs_delivered: ratio(play.delivered, play.taken),
            longest_stall_ms: play.longest_stall.0,
            longest_healthy_stall_ms: play.longest_healthy_stall.0,
            frames_skipped: play.skipped,
            predicted: self.predicted(),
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
