//! Decides whether a match of real programs that broke a rule shows a bug or a busy machine, and
//! shrinks it. No two plays of a case are alike, so each is played several times, side by side.

use std::sync::Arc;
use std::time::Instant;

use super::group::Suspect;
use super::reproduce::{ROUGH, Reproduction};
use super::save;
use super::shrink::{Shrinker, Trial};
use super::state::Run;
use super::symptom::Symptom;
use crate::base::{Error, count, is_interrupted, printable, refuse_if_interrupted};
use crate::contract::{BreachKind, Case, MatchConfig, Rate};
use crate::drive::Driver;
use crate::net::{Effect, Step, Ticks};
use crate::roles::matches::{entries, steps_of};
use crate::subject::Settings;

/// A suspect is played so many more times, beside so many *twins* with no faults.
const REPEATS: usize = 4;
const TWINS: usize = 2;
/// A smaller case must fail in each of so many plays.
const PLAYS_OF_A_CANDIDATE: usize = 2;
/// A stall is waited for only so large a part of the patience, while a case is shrunk.
const IMPATIENCE: u32 = 3;
/// A try takes many seconds, so faults that are only shorter must have lost this much, and a quarter.
const LEAST_GAIN: Ticks = Ticks(50);

/// Returns, for each case, how it failed if it did.
fn play_all(
    driver: &Driver,
    cases: &[Arc<Case>],
    settings: Settings,
    run: &Run<'_>,
) -> Result<Vec<Option<Suspect>>, Error> {
    let results: Result<Vec<_>, Error> = std::thread::scope(|scope| {
        let start = |case: &Arc<Case>| {
            let case = case.clone();
            let mut session = run.sessions[0].fresh();
            session.settings = settings;
            scope.spawn(move || {
                let outcome = driver.run(&mut session, std::slice::from_ref(&case))?;
                Ok(Suspect::of(case, outcome))
            })
        };
        let plays = Vec::from_iter(cases.iter().map(start));
        let joined = plays.into_iter().map(|play| {
            play.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        joined.collect()
    });
    refuse_if_interrupted().and(results)
}

/// The same match for as long, with no faults.
fn twin_of(case: &Case) -> Case {
    let steps = steps_of(&case.entries);
    let end = steps
        .iter()
        .map(|step| step.time.end())
        .max()
        .unwrap_or_default();
    let latencies = steps
        .into_iter()
        .filter(|step| matches!(step.effect, Effect::Latency { .. }));
    let length = Step::new(Effect::Play { frames: 0 }).before(end.0);
    Case {
        file: None,
        ..case.with(entries(latencies.cloned().chain([length]).collect()))
    }
}

fn is_final(suspect: &Suspect) -> bool {
    suspect.breach.kind != BreachKind::Timed
}

fn tell(Rate { failed, played }: Rate) -> String {
    format!("this schedule failed {} in {played}", count(failed, "time"))
}

fn with_rate(suspect: &Suspect, rate: Rate) -> Reproduction {
    let mut reproduction = Reproduction::of(suspect);
    reproduction.notes.push(tell(rate));
    reproduction.has_recurred = rate.failed > 1;
    reproduction.is_confirmed = reproduction.has_recurred;
    reproduction
}

pub fn reproduce(driver: &Driver, suspect: &Suspect, run: &Run<'_>) -> Reproduction {
    // The opening match has had its tries, and has no faults to shrink.
    if let Some(rate) = suspect.rate {
        return with_rate(suspect, rate);
    }
    run.options.now_doing(&format!(
        "{} failed, and is being repeated",
        suspect.case.id()
    ));
    let whole = confirm(driver, suspect, run);
    if whole.doubt.is_some() || run.options.shrink_time.is_zero() {
        return whole;
    }
    run.options.now_doing(&format!(
        "{} failed, and is being shrunk",
        suspect.case.id()
    ));
    let Some(mut shrunk) = shrink(driver, &whole, run) else {
        return whole;
    };
    // The small one may fail less often, so the user gets both.
    let saved = match &whole.case().file {
        Some(file) => Ok(Some(file.clone())),
        None => save::failure(
            std::slice::from_ref(whole.case()),
            &whole.breach.violation,
            run.options,
        ),
    };
    match saved {
        Ok(file) => {
            let note = |file: String| {
                format!(
                    "it is shrunk from {}, of which {}",
                    printable(&file),
                    whole.notes.join("; ")
                )
            };
            shrunk.notes.extend(file.map(note));
        }
        Err(problem) => shrunk.notes.push(problem),
    }
    shrunk.also.extend(whole.also);
    shrunk
}

/// A rule that is final needs no repeat, and takes the place of one that is not.
fn confirm(driver: &Driver, suspect: &Suspect, run: &Run<'_>) -> Reproduction {
    let twin = Arc::new(twin_of(&suspect.case));
    let mut cases = vec![suspect.case.clone(); REPEATS];
    // With few jobs, too, the twins must meet the machine as the repeats do.
    for place in 0..TWINS {
        cases.insert(1 + place * (REPEATS / TWINS + 1), twin.clone());
    }
    let failed = match play_all(driver, &cases, run.options.settings, run) {
        Ok(results) => results.into_iter().flatten(),
        Err(error) => {
            let mut alone = with_rate(
                suspect,
                Rate {
                    failed: 1,
                    played: 1,
                },
            );
            alone.doubt =
                (!is_final(suspect)).then(|| format!("it could not be repeated, since {error}"));
            return alone;
        }
    };
    let (twins, repeats): (Vec<_>, Vec<_>) =
        failed.partition(|other| Arc::ptr_eq(&other.case, &twin));
    let own_rate = Rate {
        failed: 1 + repeats.len() as u64,
        played: 1 + REPEATS as u64,
    };
    let twin_rate = Rate {
        failed: twins.len() as u64,
        played: TWINS as u64,
    };
    let all = || std::iter::once(suspect).chain(&twins).chain(&repeats);
    let shown = all().find(|one| is_final(one)).unwrap_or(suspect);
    let mut reproduction = with_rate(
        shown,
        if Arc::ptr_eq(&shown.case, &twin) {
            twin_rate
        } else {
            own_rate
        },
    );
    reproduction
        .also
        .extend(repeats.iter().map(|repeat| repeat.breach.violation.rule));
    if is_final(shown) {
        return reproduction;
    }
    // One that fails before any fault has touched a packet is as good as a twin.
    if let Some(calm) = all().find(|one| !one.was_harmed) {
        reproduction.doubt = Some(format!(
            "a match failed with no faults at all, so the game or the machine is unsteady: {}",
            calm.breach.violation.actual
        ));
    } else if repeats.is_empty() {
        reproduction.doubt = Some(format!(
            "it passed all {REPEATS} repeats, so it is a rare bug or a busy machine"
        ));
    }
    reproduction
}

fn shrink(driver: &Driver, whole: &Reproduction, run: &Run<'_>) -> Option<Reproduction> {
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
    };
    let unsaved = Case {
        file: None,
        ..Case::clone(whole.case())
    };
    let mut shrinker = Shrinker::new(&unsaved, run.sessions[0].hello.clone(), trial);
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
        &trial.always_fails(&shrinker.best)?,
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
}

impl Replays<'_> {
    fn always_fails(&self, case: &Arc<Case>) -> Option<Suspect> {
        let cases = vec![case.clone(); PLAYS_OF_A_CANDIDATE];
        let results = play_all(self.driver, &cases, self.settings, self.run).ok()?;
        let is_alike = |one: &Suspect| {
            Symptom::of(&one.breach) == self.symptom && (one.was_harmed || is_final(one))
        };
        let alike: Option<Vec<_>> = results
            .into_iter()
            .map(|result| result.filter(is_alike))
            .collect();
        alike?.pop()
    }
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
    // With no fault it is a twin, and those have been played.
    steps.iter().any(|step| step.is_fault())
        && (steps.len() < best_steps.len()
            || steps
                .iter()
                .zip(&best_steps)
                .any(|(new, old)| !new.is_same_kind(old))
            || (has_latency(best) && !has_latency(candidate))
            || gain >= LEAST_GAIN.max(length(&best_steps) / 4))
}

impl Trial for Replays<'_> {
    fn fails(&mut self, candidate: Arc<Case>, best: &Case) -> Option<Arc<Case>> {
        let steps = Vec::from_iter(steps_of(&candidate.entries).into_iter().cloned());
        if !is_worth_a_try(&candidate, best) || self.passed.contains(&steps) {
            return None;
        } else if self.always_fails(&candidate).is_none() {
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
