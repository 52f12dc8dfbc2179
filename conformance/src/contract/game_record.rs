//! What the matches of a game's real programs have shown, beyond the rules.

use std::collections::BTreeSet;

use super::Shortfalls;

/// Of one match, or of several.
#[derive(Clone, Debug, Default)]
pub struct GameRecord {
    pub has_counts: bool,
    /// Of the matches that passed, one in which the players printed hashes, and one in which they
    /// printed none.
    pub with_hashes: Option<String>,
    pub without_hashes: Option<String>,
    /// Why some match shows nothing, though it broke no rule.
    pub lack: Option<String>,
    /// How many matches were played again, since the runner had been held up.
    pub voids: u64,
    pub limits: BTreeSet<String>,
    pub notes: BTreeSet<String>,
}

impl GameRecord {
    pub fn add(&mut self, other: &Self) {
        self.has_counts |= other.has_counts;
        self.with_hashes = self
            .with_hashes
            .take()
            .or_else(|| other.with_hashes.clone());
        self.without_hashes = self
            .without_hashes
            .take()
            .or_else(|| other.without_hashes.clone());
        self.lack = self.lack.take().or_else(|| other.lack.clone());
        self.voids += other.voids;
        self.limits.extend(other.limits.iter().cloned());
        self.notes.extend(other.notes.iter().cloned());
    }

    pub fn has_passed_a_match(&self) -> bool {
        self.with_hashes.is_some() || self.without_hashes.is_some()
    }

    pub fn weigh(&self, found: &mut Shortfalls) {
        found.hollow.extend(self.lack.clone());
        if !self.has_passed_a_match() {
            return;
        }
        match (&self.with_hashes, &self.without_hashes) {
            (Some(with), Some(without)) => found.hollow(format!(
                "the players printed hashes in {with} and none in {without}; print one a few times a second"
            )),
            (None, _) => found.limit("no hashes were compared, so a desync would go unseen"),
            (Some(_), None) => {}
        }
        if !self.has_counts {
            found.limit("no line has `inputs=`, so a seat that is ignored would go unseen");
        }
        found.limits.extend(self.limits.iter().cloned());
    }
}
