//! Turns a failed case into a small reproduction that is confirmed in a fresh process.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickspec_spec::Rule;

use super::rerun::shrink;
use super::results::{FailedCases, Suspect};
use super::save;
use super::state::Run;
use crate::base::{command_line, flow, is_interrupted};
use crate::contract::{Breach, BreachKind, Case, Situations, Trace};
use crate::drive::Driver;
use crate::report::{Failure, KEPT_ENTRIES};
use crate::subject::Settings;

/// A hang costs a whole timeout on each try, so shrinking one waits no longer than this.
const SHRINK_TIMEOUT: Duration = Duration::from_millis(500);

pub const ROUGH: &str =
    "the time for shrinking ran out; a longer --shrink-time may leave fewer steps";
const INTERRUPTED: &str =
    "the run was interrupted, so this may not be the smallest case, and it was not tried again";

/// Cases that one process runs in order, of which the last fails.
pub struct Reproduction {
    cases: Vec<Arc<Case>>,
    pub breach: Breach,
    trace: Trace,
    logs: Vec<String>,
    /// The other rules that it has been seen to break.
    pub also: BTreeSet<Rule>,
    pub notes: Vec<String>,
    /// Whether it was seen to fail a second time, and whether by itself and as it was meant to.
    pub has_recurred: bool,
    pub is_confirmed: bool,
    /// Why it may be the machine's doing, and so is no verdict.
    pub doubt: Option<String>,
}

impl Reproduction {
    /// The case as it failed.
    pub fn of(suspect: &Suspect) -> Self {
        Self {
            cases: vec![suspect.case.clone()],
            breach: suspect.breach.clone(),
            trace: suspect.trace.clone(),
            logs: suspect.logs.clone(),
            also: suspect.warnings.iter().copied().collect(),
            notes: Vec::new(),
            has_recurred: false,
            is_confirmed: false,
            doubt: None,
        }
    }

    /// The same, with why it was not confirmed.
    pub fn unconfirmed(suspect: &Suspect, note: &str) -> Self {
        Self::of(suspect).with_note(Some(note))
    }

    fn with_note(mut self, note: Option<&str>) -> Self {
        self.notes.extend(note.map(str::to_owned));
        self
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
    let mut again = Suspect::of(cases.last()?.clone(), outcome)?;
    if again.breach.violation.rule != expected.violation.rule {
        return None;
    }
    again.trace.hints = session.hints(driver.role.name());
    again.logs.extend(session.close());
    let reproduction = Reproduction {
        cases,
        has_recurred: true,
        is_confirmed: note.is_none(),
        ..Reproduction::of(&again)
    };
    Some(reproduction.with_note(note))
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
                return reproduction.with_note(is_rough.then_some(ROUGH));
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
        return reproduction.with_note(is_rough.then_some(ROUGH));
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
    let case = reproduction.case();
    let breach = &reproduction.breach;
    let mut trace = reproduction.trace.clone();
    trace.is_of_a_match = driver.role.is_match();
    let mut notes = reproduction.notes.clone();
    notes.extend(trace.hints.clone());
    let mut repro = case.file.clone();
    if repro.is_none() {
        match save::failure(&reproduction.cases, &breach.violation, run.options) {
            Ok(file) => repro = file,
            Err(problem) => notes.push(problem),
        }
    }
    let replay = repro
        .as_deref()
        .and_then(|file| replay_command(file, &run.options.replay_words));
    if trace.has_samples() {
        let settings = Settings {
            record: true,
            ..Settings::default()
        };
        trace.expect(driver.run_reference(case, settings).trace);
    }
    let mut also = reproduction.also.clone();
    also.extend(breach.violation.through);
    // Shrinking may have moved the blame, and have left out the steps that broke a SHOULD.
    also.insert(suspect.breach.violation.rule);
    also.extend(&suspect.warnings);
    also.remove(&breach.violation.rule);
    let last_entries = &case.entries[case.entries.len().saturating_sub(KEPT_ENTRIES)..];
    Failure {
        role: driver.role.name(),
        violation: breach.violation.clone(),
        is_expectation: breach.kind == BreachKind::Expectation,
        case: suspect.case.id(),
        cases: cases.count(),
        case_ids: cases.ids.into_values().collect(),
        also: also.into_iter().collect(),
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
        confirmed: reproduction.is_confirmed,
        notes,
        repro,
        replay,
    }
}

/// `words` are the program's name, and what follows the file.
fn replay_command(file: &str, words: &[OsString]) -> Option<String> {
    let (program, rest) = words.split_first()?;
    let file = if file.starts_with('-') {
        format!("./{file}")
    } else {
        file.to_owned()
    };
    Some(command_line(
        [program, &"replay".into(), &file.into()]
            .into_iter()
            .chain(rest),
    ))
}
