//! A recording of a link's rate over time. Bytes flow evenly, so a small packet waits only for its own.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::MAX_LENGTH_MS;
use crate::base::clip;

/// A millisecond at one bit a second carries a millibit.
const MILLIBITS_PER_BYTE: u128 = 8000;

/// A rate that holds from the end of the stretch before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub end_ms: u32,
    pub bits_per_second: u64,
}

/// A stretch, and what the link has carried by its end.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Total {
    stretch: Stretch,
    millibits: u64,
}

/// At least one stretch, and each ends after the one before.
#[derive(Clone, Debug, PartialEq)]
pub struct Rates(Arc<[Total]>);

impl Rates {
    /// A step writes each stretch as its end, this mark, and its rate.
    pub(super) const MARK: char = '@';
    /// A day at this rate still fits 64 bits of millibits.
    pub const MAX_BITS_PER_SECOND: u64 = 100_000_000_000;
    pub const MAX_LENGTH_MS: u32 = MAX_LENGTH_MS;

    pub fn new(stretches: impl IntoIterator<Item = Stretch>) -> Result<Self, String> {
        let mut totals = Vec::new();
        let mut start_ms = 0;
        let mut millibits = 0;
        for stretch in stretches {
            if stretch.end_ms <= start_ms || stretch.end_ms > MAX_LENGTH_MS {
                return Err(format!(
                    "in `{stretch}`, the time must be above {start_ms} ms and at most a day"
                ));
            } else if stretch.bits_per_second > Self::MAX_BITS_PER_SECOND {
                return Err(format!("in `{stretch}`, the rate is over 100 Gbit/s"));
            }
            millibits += u64::from(stretch.end_ms - start_ms) * stretch.bits_per_second;
            start_ms = stretch.end_ms;
            totals.push(Total { stretch, millibits });
        }
        match totals.is_empty() {
            true => Err("the trace has no rate".to_owned()),
            false => Ok(Self(totals.into())),
        }
    }

    fn whole(&self) -> Total {
        self.0[self.0.len() - 1]
    }

    pub(super) fn length_ms(&self) -> u32 {
        self.whole().stretch.end_ms
    }

    /// The index of the stretch that holds in a millisecond of the recording.
    fn index_at(&self, ms: u32) -> usize {
        self.0.partition_point(|total| total.stretch.end_ms <= ms)
    }

    /// How many bytes the link has begun to deliver before this time, counting through the repeats.
    pub(super) fn bytes_before(&self, ms: u64) -> u64 {
        let repeats = ms / u64::from(self.length_ms());
        let within = (ms % u64::from(self.length_ms())) as u32;
        let Total { stretch, millibits } = self.0[self.index_at(within)];
        let yet_to_come = u64::from(stretch.end_ms - within) * stretch.bits_per_second;
        let carried = u128::from(repeats) * u128::from(self.whole().millibits)
            + u128::from(millibits - yet_to_come);
        carried.div_ceil(MILLIBITS_PER_BYTE) as u64
    }

    /// The millisecond in which the last of this many bytes is delivered. `None` if every rate is 0.
    pub(super) fn time_after(&self, bytes: u64) -> Option<u64> {
        let last_millibit = u128::from(bytes) * MILLIBITS_PER_BYTE - 1;
        let each_repeat = u128::from(self.whole().millibits);
        let repeats = last_millibit.checked_div(each_repeat)?;
        let within = (last_millibit % each_repeat) as u64;
        let index = self.0.partition_point(|total| total.millibits <= within);
        let Total { stretch, millibits } = self.0[index];
        let before_end = (millibits - within).div_ceil(stretch.bits_per_second);
        let ms = repeats * u128::from(self.length_ms())
            + u128::from(u64::from(stretch.end_ms) - before_end);
        ms.try_into().ok()
    }

    pub(super) fn excerpt(&self, start: u32, ms: u32) -> Self {
        let mut stretches = Vec::new();
        let mut end_ms = 0;
        while end_ms < ms {
            let within = (start + end_ms) % self.length_ms();
            let stretch = self.0[self.index_at(within)].stretch;
            end_ms = ms.min(end_ms + stretch.end_ms - within);
            stretches.push(Stretch { end_ms, ..stretch });
        }
        Self::new(stretches).expect("a part of a recording is within its limits")
    }
}

impl FromStr for Rates {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let stretch = |word: &str| {
            let (end_ms, rate) = word.split_once(Self::MARK)?;
            Some(Stretch {
                end_ms: end_ms.parse().ok()?,
                bits_per_second: rate.parse().ok()?,
            })
        };
        let mut stretches = Vec::new();
        for word in text.split_whitespace() {
            stretches.push(stretch(word).ok_or_else(|| {
                format!(
                    "`{}` is not the millisecond at which a rate ends and its bits a second, such as 500@64000",
                    clip(word, 40)
                )
            })?);
        }
        Self::new(stretches)
    }
}

impl fmt::Display for Stretch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.end_ms, Rates::MARK, self.bits_per_second)
    }
}

impl fmt::Display for Rates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stretches = Vec::from_iter(self.0.iter().map(|total| total.stretch.to_string()));
        f.write_str(&stretches.join(" "))
    }
}
