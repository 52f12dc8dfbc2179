//! A record of what happened in a case, for people to read.

use std::collections::VecDeque;

use super::Erased;
use crate::base::{clip, hide_secrets};
use crate::net::Sent;

/// A trace keeps this many of its last moments.
const MAX_MOMENTS: usize = 10_000;

/// A packet, or a call, between two parties.
#[derive(Clone, Debug)]
pub struct Arrow {
    pub from: String,
    pub to: String,
    pub label: String,
    pub kind: ArrowKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArrowKind {
    Call,
    Sent,
    Lost,
    /// A request for repair, or its answer.
    Repair,
}

impl Arrow {
    pub fn new(kind: ArrowKind, from: impl ToString, to: impl ToString, label: &str) -> Self {
        Self {
            from: from.to_string(),
            to: to.to_string(),
            label: clip(&hide_secrets(label), 200),
            kind,
        }
    }
}

/// Where one unit was, by one account: `predicted`, `authoritative`, `shown` or `expected`.
#[derive(Clone, Debug)]
pub struct Sample {
    pub unit: u64,
    pub series: &'static str,
    pub position: (f32, f32),
}

/// A chart of one avatar: for each node's account of it, seconds and positions.
#[derive(Clone, Debug)]
pub struct Plot {
    pub title: String,
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
}

/// The server's world beside one player's.
#[derive(Clone, Debug)]
pub struct WorldTable {
    pub player: String,
    /// The entities that differ come first.
    pub rows: Vec<WorldRow>,
    pub entities_left_out: usize,
}

/// One field of an entity, or an entity as a whole.
#[derive(Clone, Debug)]
pub struct WorldRow {
    pub id: String,
    pub field: String,
    pub real: String,
    pub shown: String,
    pub differs: bool,
}

/// One step.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    /// Its number: from 1 for a step, and for a match's tick from 0, or below during a clean start.
    pub number: i64,
    pub arrows: Vec<Arrow>,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub moments: VecDeque<Moment>,
    /// Whether those are a match's ticks. Otherwise each is a step of the case.
    pub is_of_a_match: bool,
    /// The failure in one sentence, from a role whose steps do not speak for themselves.
    pub story: Option<String>,
    pub plots: Vec<Plot>,
    pub worlds: Option<WorldTable>,
    /// Steps that spell out what the case left to chance, for the shrinker to start from.
    pub explicit_steps: Vec<Erased>,
    /// The first packets of a match.
    pub packets: Vec<Sent>,
    /// Mistakes in the adapter's replies that may be the real cause.
    pub hints: Vec<String>,
}

impl Trace {
    pub fn has_samples(&self) -> bool {
        self.moments.iter().any(|moment| !moment.samples.is_empty())
    }

    /// Adds where each unit belongs, from the reference's trace of the same steps: its prediction,
    /// or for a remote unit, what it shows.
    pub fn expect(&mut self, reference: Trace) {
        for moment in &mut self.moments {
            let Ok(index) = reference
                .moments
                .binary_search_by_key(&moment.number, |other| other.number)
            else {
                continue;
            };
            let correct = &reference.moments[index];
            let is_predicted = |unit| {
                correct
                    .samples
                    .iter()
                    .any(|other| other.unit == unit && other.series == "predicted")
            };
            let wanted = |sample: &&Sample| {
                sample.series
                    == if is_predicted(sample.unit) {
                        "predicted"
                    } else {
                        "shown"
                    }
            };
            moment
                .samples
                .extend(correct.samples.iter().filter(wanted).map(|sample| Sample {
                    series: "expected",
                    ..*sample
                }));
        }
    }

    pub fn extend(&mut self, moments: impl IntoIterator<Item = Moment>) {
        self.moments.extend(moments);
        self.moments
            .drain(..self.moments.len().saturating_sub(MAX_MOMENTS));
    }
}
