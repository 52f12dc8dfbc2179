//! How bad a network is.

use serde::{Deserialize, Serialize};

use super::{Fate, Link, RecordedLink, Span, Step};
use crate::base::is_zero;

/// Nothing arrives later than this, beyond the network's steady delay.
pub const MAX_LATENESS_MS: u32 = 1000;

/// What a link does to packets, in one direction. Chances are from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    #[serde(skip_serializing_if = "is_zero")]
    pub delay_ms: u32,
    /// Each packet is delayed by up to this much more.
    #[serde(skip_serializing_if = "is_zero")]
    pub jitter_ms: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub loss: f64,
    /// The chance that a packet begins a burst of loss, and the mean number of packets in one.
    #[serde(skip_serializing_if = "is_zero")]
    pub burst: f64,
    #[serde(skip_serializing_if = "is_zero")]
    pub burst_length: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub duplicate: f64,
    /// The chance that a packet is held back while later ones pass.
    #[serde(skip_serializing_if = "is_zero")]
    pub reorder: f64,
    #[serde(skip_serializing_if = "is_zero")]
    pub corrupt: f64,
    /// The last `blackout_ms` of every `blackout_every_ms` lose everything.
    #[serde(skip_serializing_if = "is_zero")]
    pub blackout_ms: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub blackout_every_ms: u32,
}

/// Conditions, and the links that they hold on. `None` stands for every node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impairment {
    pub conditions: Conditions,
    pub trace: Option<RecordedLink>,
    pub from: Option<usize>,
    pub to: Option<usize>,
}

/// Typical networks. The figures are round guesses for trying things out, not measurements.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Profile {
    Perfect,
    Lan,
    Wifi,
    Mobile,
    Awful,
}

impl Profile {
    pub fn conditions(self) -> Conditions {
        let (delay_ms, jitter_ms, loss, burst, burst_length, duplicate, reorder) = match self {
            Profile::Perfect => (0, 0, 0.0, 0.0, 0, 0.0, 0.0),
            Profile::Lan => (1, 1, 0.0001, 0.0, 0, 0.0, 0.0),
            Profile::Wifi => (15, 15, 0.01, 0.002, 3, 0.001, 0.002),
            Profile::Mobile => (50, 40, 0.02, 0.005, 6, 0.005, 0.01),
            Profile::Awful => (150, 100, 0.1, 0.01, 10, 0.02, 0.05),
        };
        Conditions {
            delay_ms,
            jitter_ms,
            loss,
            burst,
            burst_length,
            duplicate,
            reorder,
            ..Conditions::default()
        }
    }
}

impl Impairment {
    /// What it does to a packet of this length, on the link between these ends.
    pub fn fate(
        &self,
        link: &mut Link,
        (from, to): (usize, usize),
        now_ms: u64,
        length: usize,
    ) -> Fate {
        if self.from.is_some_and(|node| node != from) || self.to.is_some_and(|node| node != to) {
            return Fate::default();
        }
        let fate = link.fate(&self.conditions, now_ms);
        match &self.trace {
            Some(trace) => fate.and(link.queue.fate(trace, now_ms, length)),
            None => fate,
        }
    }

    /// The steps that put it on a stretch of a match. `trace` stands in for its own.
    pub fn steps(
        &self,
        first: u32,
        ticks: u32,
        seed: u64,
        trace: Option<RecordedLink>,
    ) -> Vec<Step> {
        let on = Span::default().on(self.from, self.to).during(first, ticks);
        let mut steps = vec![Step::Weather {
            on,
            network: self.conditions,
            seed,
        }];
        steps.extend(trace.map(|times| Step::Trace { on, times }));
        steps
    }

    /// Refuses ends that no link of a match has. The server comes after the players.
    pub fn validate_ends(&self, players: usize, has_server: bool) -> Result<(), String> {
        for (flag, node) in [("--from", self.from), ("--to", self.to)] {
            if let Some(node) = node.filter(|&node| node >= players + usize::from(has_server)) {
                let server = if has_server {
                    format!("the server is {players}")
                } else {
                    "there is no server".to_owned()
                };
                return Err(format!(
                    "{flag} {node} names no node: the players are below {players}, and {server}"
                ));
            }
        }
        if self.from.is_some() && self.from == self.to {
            return Err("--from and --to name one node, which sends nothing to itself".to_owned());
        }
        Ok(())
    }
}

impl Conditions {
    pub fn lossy(loss: f64) -> Self {
        Self {
            loss,
            ..Self::default()
        }
    }

    pub fn loses(&self) -> bool {
        self.loss > 0.0 || self.burst > 0.0 || self.blackout_ms > 0
    }

    /// How much longer the blackout lasts, if there is one at this time.
    pub fn blackout_left_ms(&self, now_ms: u64) -> Option<u32> {
        let period = u64::from(self.blackout_every_ms);
        let left = (period - now_ms.checked_rem(period)?) as u32;
        (left <= self.blackout_ms).then_some(left)
    }

    pub fn delays(&self) -> bool {
        self.delay_ms > 0 || self.jitter_ms > 0 || self.reorder > 0.0
    }

    pub fn validate(&self) -> Result<(), String> {
        if ![
            self.loss,
            self.burst,
            self.duplicate,
            self.reorder,
            self.corrupt,
        ]
        .iter()
        .all(|chance| (0.0..=1.0).contains(chance))
        {
            return Err("a chance must be from 0 to 1".to_owned());
        }
        if self.delay_ms.max(self.jitter_ms) > MAX_LATENESS_MS {
            return Err("a delay or jitter is at most 1000 ms".to_owned());
        }
        Ok(())
    }
}
