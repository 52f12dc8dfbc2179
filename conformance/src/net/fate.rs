//! What happens to one packet, and the luck that decides it.

use super::{Conditions, Ends, MAX_LATENESS_MS, Ms};
use crate::base::{Random, stable_hash};

/// A packet that is held back is late by at least this, and by up to so many times as much.
const LEAST_LATENESS_MS: u32 = 20;
const LATENESS_RANGE: f64 = 50.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fate {
    pub lost: bool,
    pub delay: Ms,
    /// How long after the packet a copy of it arrives.
    pub copy_after: Option<Ms>,
    pub corrupt: bool,
}

impl Fate {
    pub const LOST: Self = Self {
        lost: true,
        ..Self::late(Ms::ZERO)
    };

    pub const fn late(delay: Ms) -> Self {
        Self {
            lost: false,
            delay,
            copy_after: None,
            corrupt: false,
        }
    }

    pub fn is_harm(self) -> bool {
        self != Self::default()
    }

    pub fn is_late(self) -> bool {
        self.delay > Ms::ZERO
    }

    /// Both fates together.
    pub fn and(self, other: Fate) -> Fate {
        Fate {
            lost: self.lost || other.lost,
            delay: self.delay + other.delay,
            copy_after: self.copy_after.or(other.copy_after),
            corrupt: self.corrupt || other.corrupt,
        }
    }
}

/// One link's luck under random conditions. A saved `weather` step holds only the seed, so what is
/// drawn here, and in which order, is part of the file format.
#[derive(Clone, Debug)]
pub struct Luck {
    rng: Random,
    in_burst: bool,
}

impl Luck {
    /// Each link has a stream of its own, so that traffic on one does not change the luck of
    /// another.
    pub fn new(seed: u64, Ends { from, to }: Ends) -> Self {
        Self {
            rng: Random::new(stable_hash(&format!("{seed} {from} {to}"))),
            in_burst: false,
        }
    }

    /// Always draws the same amount, so that changing one setting leaves the others' effects alone.
    pub fn fate(&mut self, conditions: &Conditions, now: Ms) -> Fate {
        let [burst, loss, jitter, reorder, duplicate, corrupt, lateness] =
            std::array::from_fn(|_| self.rng.f64());
        self.in_burst = if self.in_burst {
            burst >= 1.0 / f64::from(conditions.burst_length.max(1))
        } else {
            burst < conditions.burst
        };
        let is_blacked_out = conditions.blackout_left(now).is_some();
        // Each order of magnitude is as likely as the next.
        let lateness_ms = || (f64::from(LEAST_LATENESS_MS) * LATENESS_RANGE.powf(lateness)) as u32;
        let mut extra_ms = (jitter * f64::from(conditions.jitter_ms + 1)) as u32;
        if reorder < conditions.reorder {
            extra_ms += lateness_ms();
        }
        let is_copied = duplicate < conditions.duplicate;
        Fate {
            lost: is_blacked_out || self.in_burst || loss < conditions.loss,
            delay: (conditions.delay_ms + extra_ms.min(MAX_LATENESS_MS)).into(),
            copy_after: is_copied.then(|| (lateness_ms() - LEAST_LATENESS_MS).into()),
            corrupt: corrupt < conditions.corrupt,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::NodeId;

    fn fates(conditions: Conditions) -> Vec<Fate> {
        let mut luck = Luck::new(1, Ends::new(NodeId(0), NodeId(1)));
        (0..100_000)
            .map(|now| luck.fate(&conditions, Ms(now)))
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
            |fate| fate.copy_after.is_some(),
            |fate| fate.is_late(),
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
        let delays = fates.iter().map(|fate| fate.delay.0);
        assert_eq!((delays.clone().min(), delays.max()), (Some(50), Some(60)));
    }
}
