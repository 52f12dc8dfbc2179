//! Shrinks a failure by playing each candidate to the subject.

use std::sync::Arc;
use std::time::Instant;

use super::shrink::{Shrinker, Trial};
use super::symptom::Symptom;
use crate::base::is_interrupted;
use crate::contract::{Breach, Case, Entry, Situations};
use crate::drive::Driver;
use crate::subject::Session;

/// A pass gives up after playing this many steps without cutting a hundredth off the case. That
/// happens to a bug that needs a long match.
const PATIENCE: u64 = 400_000;

struct Rerun<'a> {
    driver: &'a Driver,
    /// How the best case fails.
    breach: Breach,
    avoid: Vec<Situations>,
    /// Its settings hold the deadline.
    session: Session<'a>,
    /// Steps played in this pass since the last real gain.
    idle_steps: u64,
}

/// Returns the smallest case and how it fails, if the first still does. No candidate's failing step
/// may have all of one of the sets in `avoid`.
pub fn shrink<'a>(
    driver: &'a Driver,
    (case, breach): (&Case, &Breach),
    avoid: Vec<Situations>,
    session: Session<'a>,
    deadline: Instant,
) -> Option<(Arc<Case>, Breach)> {
    let hello = session.hello.clone();
    let trial = Rerun {
        driver,
        breach: breach.clone(),
        avoid,
        session,
        idle_steps: 0,
    };
    let mut shrinker = Shrinker::new(case, hello, trial);
    if !shrinker.try_entries(shrinker.best.entries.clone()) {
        return None;
    }
    if driver.role.is_match() {
        spell_out(&mut shrinker, deadline);
    }
    shrinker.trial.session.settings.deadline = Some(deadline);
    shrinker.run();
    Some((shrinker.best, shrinker.trial.breach))
}

/// Replaces steps that leave things to chance with what chance did. A third of the time goes to
/// making less of them first. The replacing itself is done however late it is.
fn spell_out(shrinker: &mut Shrinker<Rerun<'_>>, deadline: Instant) {
    let now = Instant::now();
    shrinker.trial.session.settings.deadline =
        Some(now + deadline.saturating_duration_since(now) / 3);
    shrinker.thin_out();
    shrinker.trial.renew();
    let Rerun {
        driver, session, ..
    } = &mut shrinker.trial;
    session.settings.deadline = None;
    session.settings.record = true;
    let recorded = driver.run(session, std::slice::from_ref(&shrinker.best));
    session.settings.record = false;
    let steps = recorded
        .into_iter()
        .flat_map(|outcome| outcome.trace.explicit_steps);
    shrinker.try_entries(steps.map(Entry::once).collect());
}

impl Rerun<'_> {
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
        let outcome = self
            .driver
            .run(&mut self.session, std::slice::from_ref(&candidate))
            .ok()?;
        // Then the adapter has been killed.
        if is_interrupted() {
            return None;
        }
        self.idle_steps += outcome.steps;
        let has_fewer_steps = candidate.len() < best.len();
        let breach = outcome
            .breach
            .filter(|breach| self.fails_alike(breach, has_fewer_steps))?;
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
        let deadline = self.session.settings.deadline;
        let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        self.idle_steps > PATIENCE || is_late || is_interrupted()
    }

    fn renew(&mut self) {
        self.idle_steps = 0;
    }
}
