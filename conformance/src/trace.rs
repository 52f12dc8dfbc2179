//! A record of what happened in a case, for people to read.

use std::collections::VecDeque;

use serde_json::Value;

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
            label: crate::text::clip(label, 200),
            kind,
        }
    }
}

/// Where one unit was, by one account: `predicted`, `authoritative` or `shown`.
#[derive(Clone, Debug)]
pub struct Sample {
    pub unit: u64,
    pub series: &'static str,
    pub position: (f32, f32),
}

/// One step.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    /// Its number, from 1.
    pub number: u64,
    pub arrows: Vec<Arrow>,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub moments: VecDeque<Moment>,
    /// The failure in one sentence, from a role whose steps do not speak for themselves.
    pub story: Option<String>,
    /// Steps that spell out what the case left to chance, for the shrinker to start from.
    pub explicit_steps: Vec<Value>,
}

impl Trace {
    pub fn extend(&mut self, moments: impl IntoIterator<Item = Moment>) {
        self.moments.extend(moments);
        self.moments.drain(..self.moments.len().saturating_sub(MAX_MOMENTS));
    }
}
