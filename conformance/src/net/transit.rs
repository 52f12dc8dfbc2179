//! What happens to each packet on a seeded network with a virtual clock.

use std::collections::BTreeMap;

use super::{Conditions, MAX_LATENESS_MS, Queue};
use crate::base::{Random, stable_hash};

/// What happens to one packet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fate {
    pub lost: bool,
    pub delay_ms: u32,
    /// How long after the packet a copy of it arrives.
    pub copy_after_ms: Option<u32>,
    pub corrupt: bool,
}

impl Fate {
    pub const LOST: Self = Self {
        lost: true,
        delay_ms: 0,
        copy_after_ms: None,
        corrupt: false,
    };

    pub fn is_harm(self) -> bool {
        self != Self::default()
    }

    /// Both fates together.
    pub fn and(self, other: Fate) -> Fate {
        Fate {
            lost: self.lost || other.lost,
            delay_ms: self.delay_ms.saturating_add(other.delay_ms),
            copy_after_ms: self.copy_after_ms.or(other.copy_after_ms),
            corrupt: self.corrupt || other.corrupt,
        }
    }
}

/// One direction between two nodes.
#[derive(Clone, Debug)]
pub struct Link {
    rng: Random,
    in_burst: bool,
    /// For when the link is a recorded one.
    pub queue: Queue,
}

impl Link {
    /// Each link has a stream of its own, so that traffic on one does not change the luck of
    /// another.
    pub fn new(seed: u64, from: usize, to: usize) -> Self {
        Self {
            rng: Random::new(stable_hash(&format!("{seed} {from} {to}"))),
            in_burst: false,
            queue: Queue::default(),
        }
    }

    /// Always draws the same amount, so that changing one setting leaves the others' effects alone.
    pub fn fate(&mut self, conditions: &Conditions, now_ms: u64) -> Fate {
        let [burst, loss, jitter, reorder, duplicate, corrupt, lateness] =
            std::array::from_fn(|_| self.rng.f64());
        self.in_burst = if self.in_burst {
            burst >= 1.0 / f64::from(conditions.burst_length.max(1))
        } else {
            burst < conditions.burst
        };
        let blacked_out = conditions.blackout_left_ms(now_ms).is_some();
        // From 20 ms to 1 s, with each order of magnitude as likely as the next.
        let lateness = || (20.0 * 50f64.powf(lateness)) as u32;
        let jitter = (jitter * f64::from(conditions.jitter_ms + 1)) as u32;
        Fate {
            lost: blacked_out || self.in_burst || loss < conditions.loss,
            delay_ms: conditions.delay_ms
                + (jitter
                    + if reorder < conditions.reorder {
                        lateness()
                    } else {
                        0
                    })
                .min(MAX_LATENESS_MS),
            copy_after_ms: (duplicate < conditions.duplicate).then(|| lateness() - 20),
            corrupt: corrupt < conditions.corrupt,
        }
    }
}

/// Packets on their way, each with a label `T` such as its ends.
#[derive(Debug)]
pub struct Transit<T> {
    /// By time of arrival, then in order of sending.
    packets: BTreeMap<(u64, u64), (T, Vec<u8>)>,
    sent: u64,
}

impl<T: Clone> Transit<T> {
    pub fn new() -> Self {
        Self {
            packets: BTreeMap::new(),
            sent: 0,
        }
    }

    pub fn send(&mut self, now_ms: u64, fate: Fate, label: T, mut packet: Vec<u8>) {
        if fate.lost {
            return;
        }
        let arrival = now_ms + u64::from(fate.delay_ms);
        if let Some(after) = fate.copy_after_ms {
            self.packets.insert(
                (arrival + u64::from(after), self.sent + 1),
                (label.clone(), packet.clone()),
            );
        }
        if fate.corrupt && !packet.is_empty() {
            let bit = Random::new(now_ms).range(0..=8 * packet.len() as u32 - 1) as usize;
            packet[bit / 8] ^= 1 << (bit % 8);
        }
        self.packets.insert((arrival, self.sent), (label, packet));
        self.sent += 2;
    }

    /// The next packet that has arrived.
    pub fn receive(&mut self, now_ms: u64) -> Option<(T, Vec<u8>)> {
        Some(
            self.packets
                .first_entry()
                .filter(|first| first.key().0 <= now_ms)?
                .remove(),
        )
    }

    pub fn next_arrival(&self) -> Option<u64> {
        self.packets
            .first_key_value()
            .map(|(&(arrival, _), _)| arrival)
    }

    pub fn last_arrival(&self) -> Option<u64> {
        self.packets
            .last_key_value()
            .map(|(&(arrival, _), _)| arrival)
    }

    pub fn len(&self) -> usize {
        self.packets.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fates(conditions: Conditions) -> Vec<Fate> {
        let mut link = Link::new(1, 0, 1);
        (0..100_000)
            .map(|now| link.fate(&conditions, now))
            .collect()
    }

    fn share(fates: &[Fate], test: fn(&Fate) -> bool) -> f64 {
        fates.iter().filter(|fate| test(fate)).count() as f64 / fates.len() as f64
    }

    #[test]
    fn each_chance_is_met() {
        let fates = fates(Conditions {
            loss: 0.1,
            duplicate: 0.2,
            reorder: 0.3,
            corrupt: 0.4,
            ..Conditions::default()
        });
        let tests: [fn(&Fate) -> bool; 4] = [
            |fate| fate.lost,
            |fate| fate.copy_after_ms.is_some(),
            |fate| fate.delay_ms > 0,
            |fate| fate.corrupt,
        ];
        for (test, chance) in tests.into_iter().zip([0.1, 0.2, 0.3, 0.4]) {
            assert!((share(&fates, test) - chance).abs() < 0.005);
        }
    }

    #[test]
    fn bursts_have_their_mean_length() {
        let fates = fates(Conditions {
            burst: 0.02,
            burst_length: 5,
            ..Conditions::default()
        });
        let bursts: Vec<usize> = fates
            .chunk_by(|a, b| a.lost == b.lost)
            .filter(|run| run[0].lost)
            .map(<[Fate]>::len)
            .collect();
        assert!((bursts.iter().sum::<usize>() as f64 / bursts.len() as f64 - 5.0).abs() < 0.3);
    }

    #[test]
    fn blackouts_and_jitter_keep_their_bounds() {
        let fates = fates(Conditions {
            delay_ms: 50,
            jitter_ms: 10,
            blackout_ms: 100,
            blackout_every_ms: 1000,
            ..Conditions::default()
        });
        assert!(!fates[899].lost);
        assert!(fates[900].lost);
        assert!(fates[999].lost);
        assert!(!fates[1000].lost);
        let delays = fates.iter().map(|fate| fate.delay_ms);
        assert_eq!((delays.clone().min(), delays.max()), (Some(50), Some(60)));
    }

    #[test]
    fn packets_arrive_by_time_and_then_in_order() {
        let mut transit = Transit::new();
        transit.send(
            0,
            Fate {
                delay_ms: 10,
                copy_after_ms: Some(5),
                ..Fate::default()
            },
            'a',
            vec![],
        );
        transit.send(
            5,
            Fate {
                delay_ms: 5,
                ..Fate::default()
            },
            'b',
            vec![],
        );
        transit.send(6, Fate::default(), 'c', vec![]);
        transit.send(
            7,
            Fate {
                lost: true,
                ..Fate::default()
            },
            'd',
            vec![],
        );
        let mut by = |now| {
            std::iter::from_fn(|| transit.receive(now))
                .map(|(label, _)| label)
                .collect::<String>()
        };
        assert_eq!(by(9), "c");
        assert_eq!(by(14), "ab");
        assert_eq!(by(99), "a");
    }
}
