//! Turns a failed case into a small reproduction that is confirmed in a fresh process.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ledger::{FailedCases, Suspect};
use super::shrink::Shrinker;
use super::{Run, save};
use crate::case::Case;
use crate::report::{Failure, KEPT_ENTRIES};
use crate::role::{Protocol, Role};
use crate::session::{Session, Settings};
use crate::shell::command_line;
use crate::situation::Situations;
use crate::subject::Subject;
use crate::text::{flow, step_text};
use crate::trace::Trace;
use crate::verdict::{Breach, BreachKind};

/// A hang costs a whole timeout on each try, so shrinking one waits no longer than this.
const SHRINK_TIMEOUT: Duration = Duration::from_millis(500);

/// Cases that one process runs in order, of which the last fails.
pub struct Reproduction<R: Role> {
    cases: Vec<Arc<Case<R>>>,
    pub breach: Breach,
    trace: Trace,
    logs: Vec<String>,
    note: Option<&'static str>,
}

impl<R: Role> Reproduction<R> {
    pub fn case(&self) -> &Arc<Case<R>> {
        self.cases.last().expect("a reproduction has a case")
    }
}

/// Runs cases in a fresh process, and returns what happened if the last breaks the same rule.
fn confirm<R: Role>(
    cases: Vec<Arc<Case<R>>>,
    expected: &Breach,
    note: Option<&'static str>,
    run: &Run<'_>,
) -> Option<Reproduction<R>> {
    let mut session = run.sessions[0].fresh();
    let write_ahead = expected.kind != BreachKind::Hung;
    session.settings = Settings { record: true, write_ahead, ..session.settings };
    let outcome = session.run(&cases).ok()?;
    let breach = outcome.breach.filter(|again| again.violation.rule == expected.violation.rule)?;
    let trace = Trace { slips: session.slips::<R::Wire>(), ..outcome.trace };
    let logs = [outcome.logs, session.close()].concat();
    Some(Reproduction { cases, breach, trace, logs, note })
}

/// The last step of a shrunk case does not have all of any set of situations in `avoid`.
pub fn reproduce<R: Role>(
    suspect: &Suspect<R>,
    avoid: Vec<Situations>,
    deadline: Instant,
    run: &Run<'_>,
) -> Reproduction<R> {
    let breach = &suspect.breach;
    let whole = Arc::new(suspect.case.truncated(breach.length));
    let mut note = None;
    if run.files.is_none() && breach.kind != BreachKind::Expectation {
        let mut session = run.sessions[0].fresh();
        if breach.kind == BreachKind::Hung {
            let timeout = session.settings.timeout.min(SHRINK_TIMEOUT);
            session.settings = Settings { timeout, write_ahead: false, ..session.settings };
        }
        if let Some((small, shown)) = Shrinker::new(&whole, breach, avoid, session).run(deadline) {
            if let Some(reproduction) = confirm(vec![small], &shown, None, run) {
                return reproduction;
            }
            note = Some(
                "a smaller case did not fail again in a fresh process, so the implementation may not be deterministic",
            );
        }
    }
    if let Some(reproduction) = confirm(vec![whole.clone()], breach, note, run) {
        return reproduction;
    }
    let note = "it fails only after another case, so `reset` does not discard all state, or the implementation is not deterministic";
    if let Some(previous) = suspect.previous.clone()
        && let Some(reproduction) = confirm(vec![previous, whole], breach, Some(note), run)
    {
        return reproduction;
    }
    let note = "it did not fail again in a fresh process: the implementation is not deterministic, keeps state across \
                `reset`, or loses requests that are written ahead";
    // Output may have been lost in a crash, so the blamed step is not certain, and none is cut off.
    Reproduction {
        cases: vec![suspect.case.clone()],
        breach: breach.clone(),
        trace: Trace::default(),
        logs: suspect.logs.clone(),
        note: Some(note),
    }
}

/// Saves a reproduction, and says all that a report shows of it.
pub fn describe<R: Role>(
    reproduction: &Reproduction<R>,
    suspect: &Suspect<R>,
    cases: FailedCases,
    run: &Run<'_>,
) -> Failure {
    let (Reproduction { breach, trace, logs, note, .. }, case) =
        (reproduction, reproduction.case());
    let mut notes: Vec<String> =
        note.iter().map(|&note| note.to_owned()).chain(trace.slips.clone()).collect();
    let mut repro = case.file.clone();
    if repro.is_none() {
        match save::failure(&reproduction.cases, &breach.violation, run.options) {
            Ok(file) => repro = file,
            Err(problem) => notes.push(problem),
        }
    }
    let replay = repro.as_ref().filter(|_| !run.options.replay_words.is_empty()).map(|file| {
        let (program, rest) = run.options.replay_words.split_at(1);
        let file = if file.starts_with('-') { format!("./{file}") } else { file.clone() };
        command_line(program.iter().chain(&["replay".into(), file.into()]).chain(rest))
    });
    let last_entries = &case.entries[case.entries.len().saturating_sub(KEPT_ENTRIES)..];
    Failure {
        role: R::Wire::NAME,
        violation: breach.violation.clone(),
        is_expectation: breach.kind == BreachKind::Expectation,
        case: suspect.case.id(),
        cases: cases.count(),
        case_ids: cases.ids.into_values().collect(),
        config: flow(&case.config),
        entries: last_entries.iter().map(|entry| (step_text(&*entry.step), entry.repeat)).collect(),
        steps: case.len(),
        trace: with_expected_positions(trace, case),
        logs: logs.clone(),
        confirmed: note.is_none(),
        notes,
        repro,
        replay,
    }
}

fn with_expected_positions<R: Role>(trace: &Trace, case: &Arc<Case<R>>) -> Trace {
    let mut trace = trace.clone();
    if trace.has_samples() {
        let settings = Settings { record: true, ..Settings::default() };
        let played = Session::open(&Subject::reference(), settings)
            .and_then(|mut session| session.run(std::slice::from_ref(case)));
        trace.expect(played.map(|outcome| outcome.trace).unwrap_or_default());
    }
    trace
}
