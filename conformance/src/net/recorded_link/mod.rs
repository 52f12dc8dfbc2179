//! A link that was recorded on a real network.
//!
//! A recording says how many bytes the link can deliver by each time. Packets queue for those, what
//! finds no packet is wasted, and the recording then starts again.

mod chances;
mod rates;

use serde::{Deserialize, Serialize};

use super::{Fate, Ms};
pub use chances::Chances;
pub use rates::{Rates, Stretch};

/// The headers of IPv4 and UDP.
const HEADER_BYTES: u64 = 28;
/// A day.
const MAX_LENGTH_MS: u32 = 86_400_000;
/// A packet that would wait for longer than this is lost.
const MAX_WAIT_MS: u64 = 60_000;
const MAX_EXCERPT_MS: u32 = 60_000;

/// A step holds it as one text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum RecordedLink {
    Chances(Chances),
    Rates(Rates),
}

impl RecordedLink {
    pub fn length_ms(&self) -> u32 {
        match self {
            Self::Chances(chances) => chances.length_ms(),
            Self::Rates(rates) => rates.length_ms(),
        }
    }

    /// The part that begins at `start`, small enough to be saved with a failure.
    pub fn excerpt(&self, start: u32, ms: u32) -> Self {
        let ms = ms.clamp(1, MAX_EXCERPT_MS);
        match self {
            Self::Chances(chances) => Self::Chances(chances.excerpt(start, ms)),
            Self::Rates(rates) => Self::Rates(rates.excerpt(start, ms)),
        }
    }

    fn bytes_before(&self, ms: u64) -> u64 {
        match self {
            Self::Chances(chances) => chances.bytes_before(ms),
            Self::Rates(rates) => rates.bytes_before(ms),
        }
    }

    /// When the link has delivered this many bytes, if it ever does.
    fn time_after(&self, bytes: u64) -> Option<u64> {
        match self {
            Self::Chances(chances) => Some(chances.time_after(bytes)),
            Self::Rates(rates) => rates.time_after(bytes),
        }
    }
}

impl TryFrom<String> for RecordedLink {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.contains(Rates::MARK) {
            return text.parse().map(Self::Rates);
        }
        Chances::parse(text.split_whitespace())
            .map(Self::Chances)
            .map_err(|error| error.message)
    }
}

impl From<RecordedLink> for String {
    fn from(link: RecordedLink) -> Self {
        match link {
            RecordedLink::Chances(chances) => chances.to_string(),
            RecordedLink::Rates(rates) => rates.to_string(),
        }
    }
}

/// The packets that wait for a recorded link.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// How many of the link's bytes have been used or wasted.
    spent: u64,
}

impl Queue {
    pub fn fate(&mut self, link: &RecordedLink, Ms(now_ms): Ms, length: usize) -> Fate {
        let start = self.spent.max(link.bytes_before(now_ms));
        let end = start + length as u64 + HEADER_BYTES;
        match link.time_after(end).map(|time| time - now_ms) {
            Some(wait) if wait <= MAX_WAIT_MS => {
                self.spent = end;
                Fate::late(Ms(wait))
            }
            _ => Fate::LOST,
        }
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

    #[test]
    fn a_packet_takes_as_long_as_the_rates_say() {
        // A byte in each millisecond, then none, and then ten. A packet has 28 bytes of headers.
        let rates = "100@8000 300@0 400@80000";
        let packets = [(0, 22), (0, 12), (95, 77), (350, 2), (399, 2)];
        assert_eq!(waits(rates, &packets), [49, 89, 214, 2, 20].map(Some));
        assert_eq!(waits("1000@100000000", &[(7, 1200)]), [Some(0)]);
        assert_eq!(waits("1000@0", &[(7, 1)]), [None]);
    }

    #[test]
    fn an_excerpt_of_rates_goes_round_the_end_and_keeps_its_length() {
        let excerpt = link("10@5 30@0 50@7").excerpt(65, 47);
        assert_eq!(excerpt, link("15@0 35@7 45@5 47@0"));
        assert_eq!(String::from(excerpt), "15@0 35@7 45@5 47@0");
    }

    #[test]
    fn stored_rates_that_make_no_sense_are_refused() {
        for text in [
            "0@5",
            "9@5 9@6",
            "9@5 12",
            "9@-1",
            "9@100000000001",
            "86400001@1",
        ] {
            assert!(RecordedLink::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
