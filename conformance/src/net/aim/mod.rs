//! Harm that waits for the packets which matter. Steady traffic is left alone, so one match tries many
//! faults that each need one particular packet. A saved `aim` step holds only a seed, so what is drawn
//! here, and in which order, is part of the file format.

mod content;
mod news;
mod wraps;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Ends, Fate, MAX_LATENESS_MS, Ms};
use crate::base::{Random, stable_hash};
use content::Content;
use news::{Kind, News, Novelty};
use wraps::Counters;

/// A changed packet is harmed so many times less often than a rare one.
const CHANGED_DISCOUNT: u32 = 3;
const SHORT_DELAY_MS: RangeInclusive<u32> = 20..=120;
const LONG_DELAY_MS: RangeInclusive<u32> = 200..=MAX_LATENESS_MS;
/// Long enough to outlast a few retries.
const BLOCK_MS: RangeInclusive<u32> = 130..=1500;
const CUT_MS: RangeInclusive<u32> = 130..=1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Aim {
    pub at: Quarry,
    /// The chance that such a packet is harmed.
    pub percent: u32,
    /// Each packet that is harmed gets one of these.
    pub blows: Vec<Blow>,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quarry {
    /// The first few packets of each kind, and those that differ from the last of their kind.
    News,
    /// The packets round the wrap of a counter of so many bits.
    #[serde(rename = "wraps_8")]
    Wraps8,
    #[serde(rename = "wraps_16")]
    Wraps16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blow {
    Drop,
    Copy,
    LateCopy,
    ShortDelay,
    LongDelay,
    /// Loses it, and for a while each packet like it.
    Block,
    /// Lets it through, and for a while loses all that comes back.
    CutBack,
}

impl Blow {
    pub const ALL: [Self; 7] = [
        Self::Drop,
        Self::Copy,
        Self::LateCopy,
        Self::ShortDelay,
        Self::LongDelay,
        Self::Block,
        Self::CutBack,
    ];
}

/// Packets of this kind or this length are lost until then.
struct Blockade {
    kind: Kind,
    length: usize,
    until: Ms,
}

/// What an aim has seen of one link.
pub struct Lookout {
    rng: Random,
    news: News,
    counters: Counters,
    blockade: Option<Blockade>,
    /// The link that goes the other way loses everything until then.
    pub cuts_back_until: Ms,
}

impl Lookout {
    pub fn new(aim: &Aim, Ends { from, to }: Ends) -> Self {
        Self {
            rng: Random::new(stable_hash(&format!("{} {from} {to}", aim.seed))),
            news: News::default(),
            counters: Counters::default(),
            blockade: None,
            cuts_back_until: Ms::ZERO,
        }
    }

    pub fn fate(&mut self, aim: &Aim, bytes: &[u8], now: Ms) -> Fate {
        let content = Content::of(bytes);
        let kind = self.news.kind_of(content);
        let odds = match aim.at {
            Quarry::News => match self.news.novelty(kind, content, now) {
                Novelty::Rare => Some(1),
                Novelty::Changed => Some(CHANGED_DISCOUNT),
                Novelty::Usual => None,
            },
            Quarry::Wraps8 => self.counters.is_near_wrap(content, 8).then_some(1),
            Quarry::Wraps16 => self.counters.is_near_wrap(content, 16).then_some(1),
        };
        let is_blocked = self.blockade.as_ref().is_some_and(|blockade| {
            now < blockade.until && (blockade.kind == kind || blockade.length == bytes.len())
        });
        if is_blocked {
            return Fate::LOST;
        } else if odds.is_none_or(|odds| self.rng.range(1..=100 * odds) > aim.percent) {
            return Fate::default();
        }
        let mut fate = Fate::default();
        match self.rng.pick(&aim.blows) {
            Blow::Drop => fate.lost = true,
            Blow::Copy => fate.copy_after = Some(Ms::ZERO),
            Blow::LateCopy => fate.copy_after = Some(self.rng.range(LONG_DELAY_MS).into()),
            Blow::ShortDelay => fate.delay = self.rng.range(SHORT_DELAY_MS).into(),
            Blow::LongDelay => fate.delay = self.rng.range(LONG_DELAY_MS).into(),
            Blow::Block => {
                fate.lost = true;
                self.blockade = Some(Blockade {
                    kind,
                    length: bytes.len(),
                    until: now + self.rng.range(BLOCK_MS).into(),
                });
            }
            Blow::CutBack => self.cuts_back_until = now + self.rng.range(CUT_MS).into(),
        }
        fate
    }
}

impl Aim {
    pub fn deals_any(&self, blows: &[Blow]) -> bool {
        self.blows.iter().any(|blow| blows.contains(blow))
    }

    pub fn validate(&self) -> Result<(), String> {
        if !(1..=100).contains(&self.percent) {
            Err("`percent` must be from 1 to 100".to_owned())
        } else if self.blows.is_empty() {
            Err("`harms` must name at least one".to_owned())
        } else {
            Ok(())
        }
    }

    pub fn tell(&self, packets: &str) -> String {
        let which = match self.at {
            Quarry::News => "that are rare or have changed",
            Quarry::Wraps8 => "in which an 8-bit counter wraps",
            Quarry::Wraps16 => "in which a 16-bit counter wraps",
        };
        format!("of {packets}, harm some {which}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::NodeId;

    /// The numbers of the packets that are lost, when each that is aimed at gets this blow.
    fn hits(at: Quarry, blow: Blow, packets: impl Iterator<Item = Vec<u8>>) -> Vec<u64> {
        let aim = Aim {
            at,
            percent: 100,
            blows: vec![blow],
            seed: 1,
        };
        let mut lookout = Lookout::new(&aim, Ends::new(NodeId(0), NodeId(1)));
        let lost = (0..)
            .zip(packets)
            .filter(|(number, bytes)| lookout.fate(&aim, bytes, Ms(16) * *number).lost);
        lost.map(|(number, _)| number).collect()
    }

    #[test]
    fn a_rare_packet_is_hit_and_steady_ones_are_not_wherever_its_kind_is_written() {
        let forms: [fn(u8, u8) -> Vec<u8>; 3] = [
            |kind, number| vec![kind, number, 0, 0],
            |kind, number| vec![number, 0, 0, kind],
            |kind, number| {
                let name = ["input", "leave"][usize::from(kind)];
                format!(r#"{{"type":"{name}","number":{number}}}"#).into()
            },
        ];
        for form in forms {
            let packets = (0..200).map(|number| form((number == 150).into(), number));
            let mut hits = hits(Quarry::News, Blow::Drop, packets);
            hits.retain(|&number| number >= 20);
            assert_eq!(hits, [150]);
        }
    }

    #[test]
    fn a_wrap_is_hit_from_both_sides_wherever_the_counter_starts() {
        let forms: [fn(u16) -> Vec<u8>; 3] = [
            |number| [&[7][..], &number.to_le_bytes()].concat(),
            |number| [&[7, 7, 7][..], &number.to_be_bytes()].concat(),
            |number| format!("[\"input\", {number}]").into(),
        ];
        for form in forms {
            let packets = (0..2000).map(|sent| form(u16::wrapping_add(64_536, sent)));
            let hits = hits(Quarry::Wraps16, Blow::Drop, packets);
            assert_eq!(hits, Vec::from_iter(996..1004));
        }
        let bytes = (0..300_u16).map(|sent| vec![sent as u8]);
        let hits = hits(Quarry::Wraps8, Blow::Drop, bytes);
        assert_eq!(hits, Vec::from_iter((124..132).chain(252..260)));
    }

    /// Saved failures depend on it.
    #[test]
    fn the_luck_of_a_seed_stays_as_it_is() {
        let packets = (0..400_u32).map(|sent| vec![0; 1 + usize::from(sent % 100 == 99)]);
        let hits = hits(Quarry::News, Blow::Block, packets);
        assert_eq!((hits.len(), hits.last()), (214, Some(&399)));
    }
}
