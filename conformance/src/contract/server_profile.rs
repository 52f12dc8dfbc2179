//! What a driver declares of its server.

use serde::{Deserialize, Serialize};

use super::{Fields, Terms, validate_fields};
use crate::net::{MAX_SEATED, Ms, Timing};

const MAX_TICK_MS: f64 = 1000.0;
const MIN_TIMEOUT_MS: u32 = 100;
const MAX_INPUT_BYTES: usize = 1 << 20;
/// With no timeout, a player may come back within so long. With one, within half of it, up to the other.
const REJOIN_WITH_NO_TIMEOUT: Ms = Ms(2000);
const LATEST_REJOIN: Ms = Ms(5000);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Promise {
    Once,
    Ordered,
    All,
}

/// The fields of a driver's `hello`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct ServerProfile {
    /// How many make a full room.
    pub players: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_frame: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tick_ms: Option<f64>,
    /// The silence after which the server drops a player.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u32>,
    /// The most filler bytes that an input can carry.
    #[serde(default)]
    pub max_input: usize,
    /// A frame waits for every player's input.
    #[serde(default)]
    pub waits: bool,
    /// The match goes on without a leaver.
    #[serde(default)]
    pub leaves: bool,
    #[serde(default)]
    pub rejoins: bool,
    #[serde(default)]
    pub rooms: bool,
    /// The driver obeys `raw`.
    #[serde(default)]
    pub raw: bool,
    /// The driver obeys `claim`.
    #[serde(default)]
    pub forge: bool,
    #[serde(default)]
    pub promises: Vec<Promise>,
    /// The fields of a world's entities that are not compared exactly.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
}

impl ServerProfile {
    pub fn validate(&self) -> Result<(), String> {
        let is_odd_tick = |ms: f64| !(1.0..=MAX_TICK_MS).contains(&ms);
        Err(if !(1..=MAX_SEATED).contains(&self.players) {
            format!("`players` must be from 1 to {MAX_SEATED}")
        } else if self.tick_ms.is_some_and(is_odd_tick) {
            format!("`tick_ms` must be from 1 to {MAX_TICK_MS}")
        } else if self.timeout_ms.is_some_and(|ms| ms < MIN_TIMEOUT_MS) {
            format!(
                "`timeout_ms` is in milliseconds, and must be {MIN_TIMEOUT_MS} or more; leave it out for none"
            )
        } else if self.max_input > MAX_INPUT_BYTES {
            format!("`max_input` is at most {MAX_INPUT_BYTES}")
        } else {
            return validate_fields(&self.fields, "hello");
        })
    }

    pub fn tick(&self) -> Option<Ms> {
        self.tick_ms.map(|ms| Ms(ms.ceil() as u64))
    }

    pub fn timeout(&self) -> Option<Ms> {
        self.timeout_ms.map(Ms::from)
    }

    /// The longest absence after which a player must be let back in.
    pub fn rejoin_window(&self) -> Ms {
        let within = |timeout: Ms| LATEST_REJOIN.min(timeout / 2);
        self.timeout().map_or(REJOIN_WITH_NO_TIMEOUT, within)
    }

    pub fn promises(&self, promise: Promise) -> bool {
        self.promises.contains(&promise)
    }

    /// The fields that would each have more tested.
    pub fn undeclared(&self) -> Vec<&'static str> {
        let fields = [
            ("timeout_ms", self.timeout_ms.is_some()),
            ("max_input", self.max_input > 0),
            ("leaves", self.leaves),
            ("rejoins", self.rejoins),
            ("rooms", self.rooms),
            ("raw", self.raw),
            ("forge", self.forge),
        ];
        let missing = fields.into_iter().filter(|(_, is_declared)| !is_declared);
        missing.map(|(field, _)| field).collect()
    }

    pub fn terms(&self) -> Terms {
        Terms::of_real_programs(Timing::real(self.timeout_ms), self.players, true)
    }
}
