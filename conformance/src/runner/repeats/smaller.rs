//! Shrinks a failure of real programs. Each try takes seconds, so only real gains are tried.

use std::sync::Arc;
use std::time::Instant;

use super::{is_final, play_all, with_rate};
use crate::base::is_interrupted;
use crate::contract::{Case, Entry, MatchConfig, Rate};
use crate::drive::Driver;
use crate::net::{Effect, Step, Ticks};
use crate::roles::matches::steps_of;
use crate::runner::group::Suspect;
use crate::runner::reproduce::{ROUGH, Reproduction};
use crate::runner::shrink::{Shrinker, Trial};
use crate::runner::state::Run;
use crate::runner::symptom::Symptom;
use crate::subject::Settings;

/// A smaller case must fail in each of so many plays.
const PLAYS_OF_A_CANDIDATE: usize = 2;
/// A stall is waited for only so large a part of the patience, while a case is shrunk.
const IMPATIENCE: u32 = 3;
/// The search for the one damaged message that matters may take so many times `--shrink-time`.
const BISECTING: u32 = 8;
/// A try takes many seconds, so faults that are only shorter must have lost this much, and a quarter.
const LEAST_GAIN: Ticks = Ticks(50);

pub fn shrink(driver: &Driver, whole: &Reproduction, run: &Run<'_>) -> Option<Reproduction> {
    let deadline = Instant::now() + run.options.shrink_time;
    let settings = run.options.settings;
    let trial = Replays {
        driver,
        run,
        settings: Settings {
            timeout: settings.timeout / IMPATIENCE,
            deadline: Some(deadline),
            ..settings
        },
        symptom: Symptom::of(&whole.breach),
        passed: Vec::new(),
        has_gained: false,
        deadline,
        last_deadline: Instant::now() + run.options.shrink_time * BISECTING,
    };
    let unsaved = Case {
        file: None,
        ..Case::clone(whole.case())
    };
    let mut shrinker = Shrinker::new(&unsaved, run.sessions[0].hello.clone(), trial);
    if !whole.trace.explicit_steps.is_empty() {
        shrinker.try_entries(
            whole
                .trace
                .explicit_steps
                .iter()
                .cloned()
                .map(Entry::once)
                .collect(),
        );
    }
    shrinker.run();
    let is_rough = shrinker.trial.is_spent();
    let mut trial = shrinker.trial;
    if !trial.has_gained {
        return None;
    }
    // It may have been only slow, for all that impatience can tell.
    trial.settings = settings;
    let plays = PLAYS_OF_A_CANDIDATE as u64;
    let mut shrunk = with_rate(
        &trial.always_fails(&shrinker.best, PLAYS_OF_A_CANDIDATE)?,
        Rate {
            failed: plays,
            played: plays,
        },
    );
    shrunk.notes.extend(is_rough.then(|| ROUGH.to_owned()));
    Some(shrunk)
}

struct Replays<'a> {
    driver: &'a Driver,
    run: &'a Run<'a>,
    settings: Settings,
    symptom: Symptom,
    /// The steps of the candidates that did not fail, since the shrinker comes back to them.
    passed: Vec<Vec<Step>>,
    has_gained: bool,
    deadline: Instant,
    /// Until when that is put off, while damaged messages are being halved.
    last_deadline: Instant,
}

impl Replays<'_> {
    fn always_fails(&self, case: &Arc<Case>, plays: usize) -> Option<Suspect> {
        let cases = vec![case.clone(); plays];
        let results = play_all(self.driver, &cases, self.settings, self.run).ok()?;
        let is_alike = |one: &Suspect| {
            Symptom::of(&one.breach).resembles(&self.symptom) && (one.was_harmed || is_final(one))
        };
        let alike: Option<Vec<_>> = results
            .into_iter()
            .map(|result| result.filter(is_alike))
            .collect();
        alike?.pop()
    }
}

/// How many damaged messages are left to chance.
fn drawn_messages(steps: &[&Step]) -> u32 {
    let count = |step: &&Step| match step.effect {
        Effect::Damage { count, .. } => count,
        _ => 0,
    };
    steps.iter().map(count).sum()
}

fn given_messages(case: &Case) -> usize {
    let steps = steps_of(&case.entries).into_iter();
    steps
        .filter(|step| matches!(step.effect, Effect::Inject { .. }))
        .count()
}

/// Whether it is so much simpler that a reader would care.
fn is_worth_a_try(candidate: &Case, best: &Case) -> bool {
    let steps = steps_of(&candidate.entries);
    let best_steps = steps_of(&best.entries);
    let length = |steps: &[&Step]| {
        let stretches = steps.iter().filter_map(|step| step.time.stretch());
        stretches.fold(Ticks::ZERO, |sum, ticks| sum + (ticks.end - ticks.start))
    };
    let has_latency = |case: &Case| case.config.get::<MatchConfig>().latency_ms > 0;
    let gain = length(&best_steps).saturating_sub(length(&steps));
    // With no trouble it is a twin, and those have been played.
    steps.iter().any(|step| !step.is_calm())
        && (steps.len() < best_steps.len()
            || steps
                .iter()
                .zip(&best_steps)
                .any(|(new, old)| !new.is_same_kind(old))
            || drawn_messages(&steps) < drawn_messages(&best_steps)
            || (has_latency(best) && !has_latency(candidate))
            || gain >= LEAST_GAIN.max(length(&best_steps) / 4))
}

impl Trial for Replays<'_> {
    fn fails(&mut self, candidate: Arc<Case>, best: &Case) -> Option<Arc<Case>> {
        let steps = Vec::from_iter(steps_of(&candidate.entries).into_iter().cloned());
        if !is_worth_a_try(&candidate, best) || self.passed.contains(&steps) {
            return None;
        }
        // What is left of the messages is played twice in the end.
        let is_bisecting = given_messages(best).max(given_messages(&candidate)) > 1;
        let deadline = if is_bisecting {
            self.last_deadline
        } else {
            self.deadline
        };
        self.settings.deadline = Some(deadline);
        let plays = if is_bisecting {
            1
        } else {
            PLAYS_OF_A_CANDIDATE
        };
        if self.always_fails(&candidate, plays).is_none() {
            self.passed.push(steps);
            return None;
        }
        self.has_gained = true;
        Some(candidate)
    }

    fn is_spent(&self) -> bool {
        is_interrupted()
            || self
                .settings
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
    }
}
