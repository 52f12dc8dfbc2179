//! Shrinks a failure by playing each candidate to the subject.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::budget::Budget;
use super::shrink::{Shrinker, Trial};
use super::symptom::Symptom;
use crate::base::{flow, is_interrupted, stable_hash};
use crate::contract::{Breach, Case, Entry, Outcome, Situations};
use crate::drive::Driver;
use crate::subject::Session;

/// A pass gives up after playing this many steps without cutting a hundredth off the case. That
/// happens to a bug that needs a long match.
const PATIENCE: u64 = 400_000;
/// So many faults, each spelled out, are easier to read than fewer that leave things to chance.
const FEW_FAULTS: usize = 8;
/// With more faults than this, it pays to make less of the chance first.
const MANY_FAULTS: usize = 100;

struct Rerun<'a> {
    driver: &'a Driver,
    /// How the best case fails.
    breach: Breach,
    avoid: &'a [Situations],
    session: Session<'a>,
    budget: Budget,
    /// Steps played in this pass since the last real gain.
    idle_steps: u64,
    /// A hash of each match that has been tried, since the shrinker comes back to them.
    tried: BTreeSet<u64>,
}

/// Returns the smallest case and how it fails, if the first still does. No candidate's failing step
/// may have all of one of the sets in `avoid`.
pub fn shrink<'a>(
    driver: &'a Driver,
    (case, breach): (&Case, &Breach),
    avoid: &'a [Situations],
    session: Session<'a>,
    budget: &mut Budget,
) -> Option<(Arc<Case>, Breach)> {
    let hello = session.hello.clone();
    let trial = Rerun {
        driver,
        breach: breach.clone(),
        avoid,
        session,
        budget: *budget,
        idle_steps: 0,
        tried: BTreeSet::new(),
    };
    let mut shrinker = Shrinker::new(case, hello, trial);
    let still_fails = shrinker.try_entries(shrinker.best.entries.clone());
    if still_fails {
        if driver.role.is_match() {
            spell_out(&mut shrinker, case.entries.len());
        }
        shrinker.run();
    }
    *budget = shrinker.trial.budget;
    still_fails.then_some((shrinker.best, shrinker.trial.breach))
}

/// Does a part of the shrinking with at most half of what is left.
fn with_half<'a>(shrinker: &mut Shrinker<Rerun<'a>>, part: impl FnOnce(&mut Shrinker<Rerun<'a>>)) {
    let budget = &mut shrinker.trial.budget;
    let saved = budget.lend(budget.left / 2);
    part(shrinker);
    shrinker.trial.budget.take_back(saved);
}

/// Replaces steps that leave things to chance with what chance did, unless that leaves more than
/// `longest` steps, or too many to read.
fn spell_out(shrinker: &mut Shrinker<Rerun<'_>>, longest: usize) {
    shrinker.remove_what_it_can();
    let mut explicit = shrinker.trial.explicit_entries(&shrinker.best);
    if explicit.is_empty() || explicit.len() > MANY_FAULTS {
        with_half(shrinker, Shrinker::thin_out);
        explicit = shrinker.trial.explicit_entries(&shrinker.best);
    }
    let chancy = shrinker.best.clone();
    let chancy_breach = shrinker.trial.breach.clone();
    with_half(shrinker, |shrinker| {
        if !explicit.is_empty() && shrinker.try_entries(explicit) {
            shrinker.remove_what_it_can();
        }
    });
    if shrinker.best.entries.len() > chancy.entries.len().max(FEW_FAULTS).min(longest) {
        shrinker.best = chancy;
        shrinker.trial.breach = chancy_breach;
    }
}

impl Rerun<'_> {
    fn play(&mut self, case: &Arc<Case>) -> Option<Outcome> {
        let settings = &mut self.session.settings;
        settings.wanted = Some(self.breach.violation.rule);
        settings.most_steps = self.budget.left;
        settings.deadline = Some(self.budget.deadline);
        let timeout = settings.timeout;
        let starts_before = self.session.starts;
        let outcome = self
            .driver
            .run(&mut self.session, std::slice::from_ref(case))
            .ok()?;
        let starts = self.session.starts - starts_before;
        self.idle_steps += self.budget.pay(case, &outcome, starts, timeout);
        // Then the adapter has been killed.
        (!is_interrupted()).then_some(outcome)
    }

    /// What a match's network really did. There are none if it did too much.
    fn explicit_entries(&mut self, case: &Arc<Case>) -> Vec<Entry> {
        self.session.settings.record = true;
        let outcome = self.play(case).unwrap_or_default();
        self.session.settings.record = false;
        outcome
            .trace
            .explicit_steps
            .into_iter()
            .map(Entry::once)
            .collect()
    }

    /// A judge has to guess which of several steps led to a wrong value. If the very same wrong
    /// value comes without the step that it blamed, then that step was innocent, and the rule
    /// changes. In a match, whose values move with every step, the same check is enough.
    fn fails_alike(&self, other: &Breach, has_fewer_steps: bool) -> bool {
        let old = &self.breach.violation;
        let new = &other.violation;
        let is_same_text = old.expected == new.expected && old.actual == new.actual;
        let is_same_value = has_fewer_steps && (is_same_text || self.driver.role.is_match());
        let symptom = Symptom::of(&self.breach);
        Symptom::of(other)
            == Symptom {
                rule: if is_same_value { new.rule } else { old.rule },
                ..symptom
            }
    }
}

impl Trial for Rerun<'_> {
    fn fails(&mut self, candidate: Arc<Case>, best: &Case) -> Option<Arc<Case>> {
        if self.driver.role.is_match() {
            let steps = Vec::from_iter(candidate.entries.iter().map(|entry| entry.step.json()));
            if !self
                .tried
                .insert(stable_hash(&flow(&(candidate.config.json(), steps))))
            {
                return None;
            }
        }
        let outcome = self.play(&candidate)?;
        let has_fewer_steps = candidate.len() < best.len();
        let breach = outcome
            .breaches()
            .find(|breach| self.fails_alike(breach, has_fewer_steps))?
            .clone();
        if !self.avoid.is_empty() {
            let situations = candidate.situations_at(breach.length, &self.session.hello);
            if self.avoid.iter().any(|known| known.is_subset(&situations)) {
                return None;
            }
        }
        self.breach = breach;
        Some(Arc::new(candidate.truncated(self.breach.length)))
    }

    fn is_spent(&self) -> bool {
        self.idle_steps > PATIENCE || self.budget.is_spent() || is_interrupted()
    }

    fn renew(&mut self) {
        self.idle_steps = 0;
    }
}
