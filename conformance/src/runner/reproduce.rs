//! Turns a failed case into a small reproduction that is confirmed in a fresh process.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use tickspec_spec::Rule;

use super::budget::Budget;
use super::group::{FailedCases, Suspect};
use super::rerun::shrink;
use super::save;
use super::state::Run;
use crate::base::{clip, command_line, flow, is_interrupted};
use crate::contract::{Breach, BreachKind, Case, MatchConfig, Situations, Trace};
use crate::drive::Driver;
use crate::net::Step;
use crate::report::{Failure, KEPT_ENTRIES};
use crate::roles::matches::steps_of;
use crate::subject::Settings;

/// A hang costs a whole timeout on each try, so shrinking one waits no longer than this.
const SHRINK_TIMEOUT: Duration = Duration::from_millis(500);
/// A case is not shrunk unless the budget pays for so many tries of it.
const FEWEST_TRIES: u64 = 3;
/// State that outlives `reset` is looked for in so many plays of a case.
const PLAYS_IN_ONE_PROCESS: u64 = 20;

const LEFTOVER: &str = "it fails only once the same process has played other cases, so some state outlives `reset`. \
     Clear that state. Until then, a stack or a replica can declare `\"reuse\": false`";
const UNREPEATED: &str = "it did not fail again in a fresh process: the implementation is not deterministic, keeps \
     state across `reset`, or loses requests that are written ahead";
pub const ROUGH: &str =
    "the time for shrinking ran out; a longer --shrink-time may leave fewer steps";
const INTERRUPTED: &str =
    "the run was interrupted, so this may not be the smallest case, and it was not tried again";

/// Cases that one process runs in order, of which the last fails.
pub struct Reproduction {
    cases: Vec<Arc<Case>>,
    pub breach: Breach,
    pub trace: Trace,
    logs: Vec<String>,
    /// The other rules that it has been seen to break.
    pub also: BTreeSet<Rule>,
    pub notes: Vec<String>,
    /// Whether it was seen to fail a second time, and whether by itself and as it was meant to.
    pub has_recurred: bool,
    pub is_confirmed: bool,
    /// Why it may be the machine's doing, and so is no verdict.
    pub doubt: Option<String>,
    /// Whether it passes in a fresh process. Then its steps may have nothing to do with the bug.
    pub needs_history: bool,
    /// How often its cases must be played in one process.
    times: u64,
}

impl Reproduction {
    /// The case as it failed.
    pub fn of(suspect: &Suspect) -> Self {
        Self {
            cases: vec![suspect.case.clone()],
            breach: suspect.breach.clone(),
            trace: suspect.trace.clone(),
            logs: suspect.logs.clone(),
            also: suspect.also.iter().copied().collect(),
            notes: Vec::new(),
            has_recurred: false,
            is_confirmed: false,
            doubt: None,
            needs_history: false,
            times: 1,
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

/// Runs cases in a fresh process, up to `times` times over, and returns what happened if the last breaks
/// the same rule.
fn confirm(
    driver: &Driver,
    cases: Vec<Arc<Case>>,
    times: u64,
    expected: &Breach,
    note: Option<&'static str>,
    run: &Run<'_>,
) -> Option<Reproduction> {
    let mut session = run.sessions[0].fresh();
    session.settings = Settings {
        record: true,
        write_ahead: expected.kind != BreachKind::Hung,
        wanted: Some(expected.violation.rule),
        ..session.settings
    };
    let plays = (0..times).take_while(|_| !is_interrupted());
    let mut outcomes = plays.map_while(|_| driver.run(&mut session, &cases).ok());
    let outcome = outcomes.find(|outcome| outcome.breach.is_some())?;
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
        times,
        ..Reproduction::of(&again)
    };
    Some(reproduction.with_note(note))
}

/// The last step of a shrunk case does not have all of any set of situations in `avoid`.
pub fn reproduce(
    driver: &Driver,
    suspect: &Suspect,
    avoid: &[Situations],
    budget: &mut Budget,
    run: &Run<'_>,
) -> Reproduction {
    let breach = &suspect.breach;
    let whole = Arc::new(suspect.case.truncated(breach.length));
    let may_shrink = run.files.is_none() && breach.kind != BreachKind::Expectation;
    let is_too_long = driver.role.is_match() && least_cost(suspect) * FEWEST_TRIES > budget.left;
    let mut note = None;
    // An impatient try may take a slow recovery for none, so what it leads to may not hold.
    let tempers: &[bool] = if driver.role.is_match() {
        &[true, false]
    } else {
        &[false]
    };
    for &is_impatient in tempers {
        if !may_shrink || is_too_long || is_interrupted() {
            break;
        }
        let mut session = run.sessions[0].fresh();
        session.settings.is_impatient = is_impatient;
        if breach.kind == BreachKind::Hung {
            session.settings.timeout = session.settings.timeout.min(SHRINK_TIMEOUT);
            session.settings.write_ahead = false;
        }
        let Some((small, shown)) = shrink(driver, (&whole, breach), avoid, session, budget) else {
            continue;
        };
        if let Some(reproduction) = confirm(driver, vec![small.clone()], 1, &shown, None, run) {
            let is_rough = budget.is_spent() && small.len() > 1;
            return reproduction.with_note(is_rough.then_some(ROUGH));
        } else if is_interrupted() && breach.kind != BreachKind::Hung {
            return Reproduction::unconfirmed(&Suspect::alone(small, shown), INTERRUPTED);
        } else if !is_impatient && !budget.is_spent() {
            note = Some(
                "a smaller case did not fail again in a fresh process, so the implementation may not be deterministic",
            );
        }
    }
    if let Some(reproduction) = confirm(driver, vec![whole.clone()], 1, breach, note, run) {
        let is_rough = may_shrink && (is_too_long || budget.is_spent());
        return reproduction.with_note(is_rough.then_some(ROUGH));
    }
    let mut reproduction = with_history(driver, suspect, whole, run);
    reproduction.needs_history = !is_interrupted() && breach.kind != BreachKind::Hung;
    reproduction
}

/// About how many steps a try of a match takes. Those of its wait for a deadline do not count, since a
/// try hardly waits.
fn least_cost(suspect: &Suspect) -> u64 {
    let roster = suspect.case.config.get::<MatchConfig>().widest_roster();
    let ends = steps_of(&suspect.case.entries).into_iter().map(Step::reach);
    let ticks = u64::from(ends.max().unwrap_or_default().0);
    suspect.cost.min(ticks * roster.bound() as u64)
}

/// For a case that has passed in a fresh process.
fn with_history(
    driver: &Driver,
    suspect: &Suspect,
    whole: Arc<Case>,
    run: &Run<'_>,
) -> Reproduction {
    let mut histories = Vec::new();
    // Its faults may have nothing to do with it.
    if driver.role.is_match() && suspect.breach.kind != BreachKind::Hung && run.files.is_none() {
        histories.push((vec![Arc::new(whole.with(Vec::new()))], PLAYS_IN_ONE_PROCESS));
    }
    histories.extend(
        suspect
            .previous
            .clone()
            .map(|previous| (vec![previous, whole.clone()], 1)),
    );
    for (cases, times) in histories {
        if let Some(reproduction) =
            confirm(driver, cases, times, &suspect.breach, Some(LEFTOVER), run)
        {
            return reproduction;
        }
    }
    if is_interrupted() {
        return Reproduction {
            cases: vec![whole],
            ..Reproduction::unconfirmed(suspect, INTERRUPTED)
        };
    }
    // Output may have been lost in a crash, so the blamed step is not certain, and none is cut off.
    Reproduction::unconfirmed(suspect, UNREPEATED)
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
    notes.extend(breach.violation.evidence().map(str::to_owned));
    if let Some((case, worst)) = cases
        .worst
        .as_ref()
        .filter(|(_, worst)| worst.extent > breach.violation.extent)
    {
        notes.push(format!(
            "the worst that was seen, in {}: {}",
            clip(case, 100),
            worst.actual
        ));
    }
    notes.extend(trace.hints.clone());
    let mut repro = case.file.clone();
    if repro.is_none() {
        match save::failure(&reproduction.cases, &breach.violation, run.options) {
            Ok(file) => repro = file,
            Err(problem) => notes.push(problem),
        }
    }
    let mut flags = Vec::new();
    if reproduction.times > 1 {
        flags = vec!["--times".into(), reproduction.times.to_string().into()];
    }
    // A command that is known to pass would only mislead.
    let is_replayable = reproduction.has_recurred || !reproduction.needs_history;
    let replay = repro.as_deref().filter(|_| is_replayable);
    let replay = replay.and_then(|file| replay_command(file, &flags, &run.options.replay_words));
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
    also.extend(&suspect.also);
    also.remove(&breach.violation.rule);
    let last_entries = &case.entries[case.entries.len().saturating_sub(KEPT_ENTRIES)..];
    Failure {
        role: driver.role.name(),
        violation: breach.violation.clone(),
        is_expectation: breach.kind == BreachKind::Expectation,
        case: suspect.case.id(),
        cases: cases.count(),
        case_ids: cases.all_ids(),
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
fn replay_command(file: &str, flags: &[OsString], words: &[OsString]) -> Option<String> {
    let (program, rest) = words.split_first()?;
    let file = if file.starts_with('-') {
        format!("./{file}")
    } else {
        file.to_owned()
    };
    Some(command_line(
        [program, &"replay".into(), &file.into()]
            .into_iter()
            .chain(flags)
            .chain(rest),
    ))
}
