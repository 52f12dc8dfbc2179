//! A link that was recorded on a real network, in Mahimahi's format.
//!
//! Each timestamp is a millisecond at which the link can deliver 1,500 bytes. Packets queue for
//! those chances, a chance that finds no packet is wasted, and the recording then starts again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Fate, Ms};
use crate::base::{FileError, clip};

const BYTES_PER_CHANCE: u64 = 1500;
/// The headers of IPv4 and UDP.
const HEADER_BYTES: u64 = 28;
/// A day.
const MAX_TIMESTAMP: u32 = 86_400_000;
/// A packet that would wait for longer than this is lost.
const MAX_WAIT_MS: u64 = 60_000;
/// An excerpt keeps no more than this many milliseconds, and chances in each.
const MAX_EXCERPT_MS: u32 = 60_000;
const MAX_EXCERPT_CHANCES: usize = 8;

/// Timestamps that never fall, of which the last is above 0. A step holds them as one text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RecordedLink(Arc<[u32]>);

impl RecordedLink {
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
                (Ok(time), _) if time > MAX_TIMESTAMP.into() => format!(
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

    /// The part that begins at `start`, small enough to be saved with a failure.
    pub fn excerpt(&self, start: u32, ms: u32) -> Self {
        let ms = ms.clamp(1, MAX_EXCERPT_MS);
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

impl TryFrom<String> for RecordedLink {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(text.split_whitespace()).map_err(|error| error.message)
    }
}

impl From<RecordedLink> for String {
    fn from(link: RecordedLink) -> Self {
        let times: Vec<String> = link.0.iter().map(u32::to_string).collect();
        times.join(" ")
    }
}

/// The packets that wait for a recorded link.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// How many bytes of the link's chances have been used or wasted.
    spent: u64,
}

impl Queue {
    pub fn fate(&mut self, link: &RecordedLink, Ms(now_ms): Ms, length: usize) -> Fate {
        let start = self.spent.max(link.chance_from(now_ms) * BYTES_PER_CHANCE);
        let end = start + length as u64 + HEADER_BYTES;
        let wait = link.time_of((end - 1) / BYTES_PER_CHANCE) - now_ms;
        if wait > MAX_WAIT_MS {
            return Fate::LOST;
        }
        self.spent = end;
        Fate::late(Ms(wait))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(times: &str) -> RecordedLink {
        times.to_owned().try_into().unwrap()
    }

    fn waits(times: &str, packets: &[(u64, usize)]) -> Vec<Option<u32>> {
        let link = link(times);
        let mut queue = Queue::default();
        let fates = packets
            .iter()
            .map(|&(now, length)| queue.fate(&link, Ms(now), length));
        fates
            .map(|fate| (!fate.lost).then_some(fate.delay.0 as u32))
            .collect()
    }

    #[test]
    fn small_packets_share_a_chance_and_a_large_one_takes_several() {
        let packets = [(0, 722), (0, 722), (0, 0), (0, 1472)];
        assert_eq!(waits("10 20 50", &packets), [10, 10, 20, 50].map(Some));
    }

    #[test]
    fn a_chance_is_not_kept_and_the_recording_repeats() {
        let packets = [(21, 1), (50, 1), (51, 1), (100, 1), (161, 1)];
        assert_eq!(waits("10 20 50", &packets), [29, 0, 9, 0, 9].map(Some));
    }

    #[test]
    fn a_packet_that_would_wait_over_a_minute_is_lost() {
        assert_eq!(
            waits("70000", &[(9_999, 1), (10_000, 1)]),
            [None, Some(60_000)]
        );
    }

    #[test]
    fn an_excerpt_goes_round_the_end_and_keeps_its_length() {
        assert_eq!(link("10 20 20 50").excerpt(15, 47), link("5 5 35 45 47"));
    }
}
