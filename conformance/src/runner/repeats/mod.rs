//! Decides whether a match of real programs that broke a rule shows a bug or a busy machine, and
//! shrinks it. No two plays of a case are alike, so each is played several times, side by side.

mod smaller;

use std::sync::Arc;

use super::group::Suspect;
use super::reproduce::Reproduction;
use super::save;
use super::state::Run;
use super::symptom::Symptom;
use crate::base::{Error, count, printable, refuse_if_interrupted};
use crate::contract::{BreachKind, Case, Rate};
use crate::drive::Driver;
use crate::net::{Effect, Step};
use crate::roles::matches::{entries, steps_of};
use crate::subject::Settings;

/// A suspect is played so many more times, beside so many *twins* with no faults.
const REPEATS: usize = 4;
const TWINS: usize = 2;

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
                // One that comes with its rate has failed before its steps.
                Ok(Suspect::of(case, outcome).filter(|suspect| suspect.rate.is_none()))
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
    let calm = steps.into_iter().filter(|step| {
        matches!(
            step.effect,
            Effect::Latency { .. } | Effect::Play { frames: 1.. }
        )
    });
    let length = Step::new(Effect::Play { frames: 0 }).before(end.0);
    Case {
        file: None,
        ..case.with(entries(calm.cloned().chain([length]).collect()))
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
    let Some(mut shrunk) = smaller::shrink(driver, &whole, run) else {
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
    let (twins, others): (Vec<_>, Vec<_>) =
        failed.partition(|other| Arc::ptr_eq(&other.case, &twin));
    let rule = suspect.breach.violation.rule;
    let repeats = others
        .iter()
        .filter(|other| other.breach.violation.rule == rule)
        .count();
    let own_rate = Rate {
        failed: 1 + repeats as u64,
        played: 1 + REPEATS as u64,
    };
    let twin_rate = Rate {
        failed: twins.len() as u64,
        played: TWINS as u64,
    };
    let all = || std::iter::once(suspect).chain(&twins).chain(&others);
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
        .extend(others.iter().map(|other| other.breach.violation.rule));
    if is_final(shown) {
        return reproduction;
    }
    if twins.len() == TWINS && repeats == REPEATS && needs_only_time(driver, &twins, run) {
        return with_rate(&twins[0], twin_rate);
    }
    // One that fails before any fault has touched a packet is as good as a twin.
    if let Some(calm) = all().find(|one| !one.was_harmed) {
        reproduction.doubt = Some(format!(
            "a match failed with no network faults at all, so the game or the machine is unsteady: {}",
            calm.breach.violation.actual
        ));
    } else if repeats == 0 {
        reproduction.doubt = Some(format!(
            "it passed all {REPEATS} repeats, so it is a busy machine, or a rare bug in one of the programs"
        ));
    }
    reproduction
}

/// Whether matches with no faults fail alike for being long, as where a counter comes round. If the machine were
/// to blame, the shortest would fail too.
fn needs_only_time(driver: &Driver, twins: &[Suspect], run: &Run<'_>) -> bool {
    let symptom = Symptom::of(&twins[0].breach);
    let shortest = Arc::new(twins[0].case.with(Vec::new()));
    let shortest = vec![shortest; TWINS];
    twins
        .iter()
        .all(|twin| Symptom::of(&twin.breach) == symptom)
        && play_all(driver, &shortest, run.options.settings, run)
            .is_ok_and(|results| results.iter().all(Option::is_none))
}
