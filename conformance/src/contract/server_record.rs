//! What the matches of a server have shown, beyond the rules.

use std::collections::BTreeSet;

use super::Shortfalls;
use crate::base::count;
use crate::net::Ms;

/// One refusal may be for a good reason. So many, and never a welcome, are not.
const TELLING_REJOINS: u64 = 3;

/// Of one match, or of several.
#[derive(Clone, Debug, Default)]
pub struct ServerRecord {
    pub passed: u64,
    /// The steps that were taken, other than those on links.
    pub troubles: u64,
    /// How many frames the opening match had, in how long.
    pub pace: Option<(u64, Ms)>,
    pub rejoins_tried: u64,
    pub rejoins_done: u64,
    /// The matches that were played again: since the runner had been held up, and since they did not start.
    pub voids: u64,
    pub failed_starts: u64,
    pub limits: BTreeSet<String>,
}

impl ServerRecord {
    pub fn add(&mut self, other: &Self) {
        self.passed += other.passed;
        self.troubles += other.troubles;
        self.pace = self.pace.or(other.pace);
        self.rejoins_tried += other.rejoins_tried;
        self.rejoins_done += other.rejoins_done;
        self.voids += other.voids;
        self.failed_starts += other.failed_starts;
        self.limits.extend(other.limits.iter().cloned());
    }

    pub fn frames_per_second(&self) -> Option<f64> {
        let (frames, time) = self.pace.filter(|&(_, time)| time > Ms::ZERO)?;
        Some((10.0 * frames as f64 / time.seconds()).round() / 10.0)
    }

    pub fn weigh(&self, found: &mut Shortfalls) {
        if self.passed == 0 {
            return;
        }
        if self.rejoins_tried >= TELLING_REJOINS && self.rejoins_done == 0 {
            found.hollow("the driver declares `rejoins`, and no player was ever let back in");
        }
        if self.failed_starts > 0 {
            let times = count(self.failed_starts, "time");
            found.limit(format!(
                "a match with no trouble failed {times}, and was run again"
            ));
        }
        found.limits.extend(self.limits.iter().cloned());
    }
}
