//! Turns a failed case into a small reproduction that is confirmed in a fresh process.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::rerun::shrink;
use super::results::{FailedCases, Suspect};
use super::run::Run;
use super::save;
use crate::base::{command_line, flow, is_interrupted};
use crate::contract::{Breach, BreachKind, Case, Situations, Trace};
use crate::drive::Driver;
use crate::report::{Failure, KEPT_ENTRIES};
use crate::subject::Settings;

/// A hang costs a whole timeout on each try, so shrinking one waits no longer than this.
const SHRINK_TIMEOUT: Duration = Duration::from_millis(500);

const INTERRUPTED: &str =
    "the run was interrupted, so this may not be the smallest case, and it was not tried again";

/// Cases that one process runs in order, of which the last fails.
pub struct Reproduction {
    cases: Vec<Arc<Case>>,
    pub breach: Breach,
    trace: Trace,
    logs: Vec<String>,
    note: Option<&'static str>,
    /// Whether shrinking used up its time.
    is_rough: bool,
    /// Whether it was seen to fail a second time.
    pub has_recurred: bool,
}

impl Reproduction {
    /// The case as it failed, with why it was not confirmed.
    pub fn unconfirmed(suspect: &Suspect, note: &'static str) -> Self {
        Self {
            cases: vec![suspect.case.clone()],
            breach: suspect.breach.clone(),
            trace: Trace {
                story: suspect.story.clone(),
                ..Trace::default()
            },
            logs: suspect.logs.clone(),
            note: Some(note),
            is_rough: false,
            has_recurred: false,
        }
    }

    pub fn case(&self) -> &Arc<Case> {
        self.cases.last().expect("a reproduction has a case")
    }
}

/// Runs cases in a fresh process, and returns what happened if the last breaks the same rule.
fn confirm(
    driver: &Driver,
    cases: Vec<Arc<Case>>,
    expected: &Breach,
    note: Option<&'static str>,
    run: &Run<'_>,
) -> Option<Reproduction> {
    if is_interrupted() {
        return None;
    }
    let mut session = run.sessions[0].fresh();
    let write_ahead = expected.kind != BreachKind::Hung;
    session.settings = Settings {
        record: true,
        write_ahead,
        ..session.settings
    };
    let outcome = driver.run(&mut session, &cases).ok()?;
    // Then the adapter has been killed.
    if is_interrupted() {
        return None;
    }
    let breach = outcome
        .breach
        .filter(|again| again.violation.rule == expected.violation.rule)?;
    let trace = Trace {
        hints: session.hints(driver.role.name()),
        ..outcome.trace
    };
    let logs = [outcome.logs, session.close()].concat();
    Some(Reproduction {
        cases,
        breach,
        trace,
        logs,
        note,
        is_rough: false,
        has_recurred: true,
    })
}

/// The last step of a shrunk case does not have all of any set of situations in `avoid`.
pub fn reproduce(
    driver: &Driver,
    suspect: &Suspect,
    avoid: Vec<Situations>,
    deadline: Instant,
    run: &Run<'_>,
) -> Reproduction {
    let breach = &suspect.breach;
    let whole = Arc::new(suspect.case.truncated(breach.length));
    let mut note = None;
    if run.files.is_none() && breach.kind != BreachKind::Expectation && !is_interrupted() {
        let mut session = run.sessions[0].fresh();
        if breach.kind == BreachKind::Hung {
            let timeout = session.settings.timeout.min(SHRINK_TIMEOUT);
            session.settings = Settings {
                timeout,
                write_ahead: false,
                ..session.settings
            };
        }
        if let Some((small, shown)) = shrink(driver, (&whole, breach), avoid, session, deadline) {
            let is_rough = Instant::now() >= deadline;
            if let Some(reproduction) = confirm(driver, vec![small.clone()], &shown, None, run) {
                return Reproduction {
                    is_rough,
                    ..reproduction
                };
            } else if is_interrupted() && breach.kind != BreachKind::Hung {
                return Reproduction::unconfirmed(&Suspect::alone(small, shown), INTERRUPTED);
            }
            note = Some(
                "a smaller case did not fail again in a fresh process, so the \
                 implementation may not be deterministic",
            );
        }
    }
    let is_rough = run.files.is_none() && Instant::now() >= deadline;
    if let Some(reproduction) = confirm(driver, vec![whole.clone()], breach, note, run) {
        return Reproduction {
            is_rough,
            ..reproduction
        };
    }
    let note = "it fails only after another case, so `reset` does not discard all state, or the \
     implementation is not deterministic";
    if let Some(previous) = suspect.previous.clone()
        && let Some(reproduction) = confirm(
            driver,
            vec![previous, whole.clone()],
            breach,
            Some(note),
            run,
        )
    {
        return reproduction;
    }
    if is_interrupted() {
        return Reproduction {
            cases: vec![whole],
            ..Reproduction::unconfirmed(suspect, INTERRUPTED)
        };
    }
    let note = "it did not fail again in a fresh process: the implementation is not deterministic, keeps state across \
                `reset`, or loses requests that are written ahead";
    // Output may have been lost in a crash, so the blamed step is not certain, and none is cut off.
    Reproduction::unconfirmed(suspect, note)
}

/// Saves a reproduction, and says all that a report shows of it.
pub fn describe(
    driver: &Driver,
    reproduction: &Reproduction,
    suspect: &Suspect,
    cases: FailedCases,
    run: &Run<'_>,
) -> Failure {
    let (case, breach) = (reproduction.case(), &reproduction.breach);
    let mut trace = reproduction.trace.clone();
    let mut notes = Vec::from_iter(reproduction.note.map(str::to_owned));
    if reproduction.is_rough {
        notes.push(
            "the time for shrinking ran out; a longer --shrink-time may leave fewer steps"
                .to_owned(),
        );
    }
    notes.extend(trace.hints.clone());
    let mut repro = case.file.clone();
    if repro.is_none() {
        match save::failure(&reproduction.cases, &breach.violation, run.options) {
            Ok(file) => repro = file,
            Err(problem) => notes.push(problem),
        }
    }
    let replay = repro
        .as_ref()
        .filter(|_| !run.options.replay_words.is_empty())
        .map(|file| {
            let (program, rest) = run.options.replay_words.split_at(1);
            let file = if file.starts_with('-') {
                format!("./{file}")
            } else {
                file.clone()
            };
            command_line(
                program
                    .iter()
                    .chain(&["replay".into(), file.into()])
                    .chain(rest),
            )
        });
    if trace.has_samples() {
        let settings = Settings {
            record: true,
            ..Settings::default()
        };
        trace.expect(driver.run_reference(case, settings).trace);
    }
    let last_entries = &case.entries[case.entries.len().saturating_sub(KEPT_ENTRIES)..];
    Failure {
        role: driver.role.name(),
        violation: breach.violation.clone(),
        is_expectation: breach.kind == BreachKind::Expectation,
        case: suspect.case.id(),
        cases: cases.count(),
        case_ids: cases.ids.into_values().collect(),
        config: flow(&case.config),
        entries: last_entries
            .iter()
            .map(|entry| {
                (
                    driver
                        .role
                        .show(&case.config, &entry.step, &run.sessions[0].hello),
                    entry.repeat,
                )
            })
            .collect(),
        steps: case.len(),
        trace,
        logs: reproduction.logs.clone(),
        confirmed: reproduction.note.is_none(),
        notes,
        repro,
        replay,
    }
}
