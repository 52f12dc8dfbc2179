//! A recording in Mahimahi's format: each timestamp is a millisecond at which the link can deliver
//! 1,500 bytes.

use std::fmt;
use std::sync::Arc;

use super::MAX_LENGTH_MS;
use crate::base::{FileError, clip};

const BYTES_PER_CHANCE: u64 = 1500;
/// An excerpt keeps no more than this many chances in a millisecond.
const MAX_EXCERPT_CHANCES: usize = 8;

/// Timestamps that never fall, of which the last is above 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Chances(Arc<[u32]>);

impl Chances {
    /// Reads one timestamp from each line that is not blank.
    pub fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Self, FileError> {
        let mut times: Vec<u32> = Vec::new();
        for (number, line) in (1..).zip(lines.map(str::trim)) {
            let problem = match (line.parse::<u64>(), times.last()) {
                _ if line.is_empty() => continue,
                (Err(_), _) => format!(
                    "`{}` is no timestamp; a trace has one whole number of milliseconds to a line",
                    clip(line, 40)
                ),
                (Ok(time), _) if time > MAX_LENGTH_MS.into() => format!(
                    "{time} is past the limit of a day; timestamps are milliseconds from the \
                     start of the recording"
                ),
                (Ok(time), Some(&last)) if time < last.into() => {
                    format!("{time} follows {last}, but timestamps never fall")
                }
                (Ok(time), _) => {
                    times.push(time as u32);
                    continue;
                }
            };
            return Err(FileError::new(Some(number), problem));
        }
        match times.last() {
            None | Some(0) => Err(FileError::new(
                None,
                "the trace has no timestamp above 0, so it lasts for no time".to_owned(),
            )),
            Some(_) => Ok(Self(times.into())),
        }
    }

    pub fn length_ms(&self) -> u32 {
        self.0[self.0.len() - 1]
    }

    /// The time of a chance, counting through the repeats.
    fn time_of(&self, chance: u64) -> u64 {
        let repeats = chance / self.0.len() as u64;
        let index = chance % self.0.len() as u64;
        repeats * u64::from(self.length_ms()) + u64::from(self.0[index as usize])
    }

    /// The first chance at this time or later.
    fn chance_from(&self, ms: u64) -> u64 {
        let repeats = ms.saturating_sub(1) / u64::from(self.length_ms());
        let within = ms - repeats * u64::from(self.length_ms());
        let index = self.0.partition_point(|&time| u64::from(time) < within);
        repeats * self.0.len() as u64 + index as u64
    }

    /// How many bytes the link can deliver before this time.
    pub fn bytes_before(&self, ms: u64) -> u64 {
        self.chance_from(ms) * BYTES_PER_CHANCE
    }

    /// When the link has delivered this many bytes, which is at least one.
    pub fn time_after(&self, bytes: u64) -> u64 {
        self.time_of((bytes - 1) / BYTES_PER_CHANCE)
    }

    /// The part that begins at `start`, small enough to be saved with a failure.
    pub fn excerpt(&self, start: u32, ms: u32) -> Self {
        let mut times = Vec::new();
        for time in 1..=ms {
            let from = u64::from(start + time);
            let chances = self.chance_from(from + 1) - self.chance_from(from);
            times.extend(std::iter::repeat_n(
                time,
                MAX_EXCERPT_CHANCES.min(chances as usize),
            ));
        }
        if times.last() != Some(&ms) {
            times.push(ms);
        }
        Self(times.into())
    }
}

impl fmt::Display for Chances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = Vec::from_iter(self.0.iter().map(u32::to_string));
        f.write_str(&times.join(" "))
    }
}
