//! How bad a network is.

use serde::{Deserialize, Serialize};

use super::Ms;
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
        match self {
            Profile::Perfect => Conditions::default(),
            Profile::Lan => Conditions {
                delay_ms: 1,
                jitter_ms: 1,
                ..Conditions::lossy(0.0001)
            },
            Profile::Wifi => Conditions {
                delay_ms: 15,
                jitter_ms: 15,
                burst: 0.002,
                burst_length: 3,
                duplicate: 0.001,
                reorder: 0.002,
                ..Conditions::lossy(0.01)
            },
            Profile::Mobile => Conditions {
                delay_ms: 50,
                jitter_ms: 40,
                burst: 0.005,
                burst_length: 6,
                duplicate: 0.005,
                reorder: 0.01,
                ..Conditions::lossy(0.02)
            },
            Profile::Awful => Conditions {
                delay_ms: 150,
                jitter_ms: 100,
                burst: 0.01,
                burst_length: 10,
                duplicate: 0.02,
                reorder: 0.05,
                ..Conditions::lossy(0.1)
            },
        }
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
    pub fn blackout_left(&self, now: Ms) -> Option<Ms> {
        let period = u64::from(self.blackout_every_ms);
        let left = Ms(period - now.0.checked_rem(period)?);
        (left <= self.blackout_ms.into()).then_some(left)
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
