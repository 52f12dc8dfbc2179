//! Turns a failed case into a small reproduction that is confirmed in a fresh process and saved.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickspec_spec::Rule;

use super::Run;
use super::ledger::Suspect;
use super::shrink::Shrinker;
use crate::case::Case;
use crate::error::Error;
use crate::file::vector;
use crate::random::stable_hash;
use crate::report::Failure;
use crate::role::{Protocol, Role};
use crate::session::{Session, Settings};
use crate::shell::command_line;
use crate::subject::Subject;
use crate::text::{flow, printable, step_text};
use crate::trace::Trace;
use crate::verdict::{Breach, BreachKind, Outcome};

/// A hang costs a whole timeout on each try, so shrinking one waits no longer than this.
const SHRINK_TIMEOUT: Duration = Duration::from_millis(500);

/// Cases that one process runs in order, of which the last fails.
struct Reproduction<R: Role> {
    cases: Vec<Arc<Case<R>>>,
    outcome: Outcome,
    note: Option<&'static str>,
    /// The rules that break when the case is made any simpler.
    neighbours: BTreeSet<Rule>,
}

/// One failure for each bug, as far as they can be told apart.
pub fn failures<R: Role>(suspects: Vec<Suspect<R>>, run: &Run<'_>) -> Result<Vec<Failure>, Error> {
    let mut found = Vec::new();
    for suspect in suspects {
        run.progress.set_message(format!("shrinking {}", suspect.breach.violation.rule));
        found.push((reproduce(&suspect, run)?, suspect));
    }
    // When a simpler case breaks another reported rule, the two are symptoms of one bug.
    let rules: Vec<Rule> = found.iter().map(|(_, suspect)| suspect.breach.violation.rule).collect();
    let mut owners: Vec<usize> = (0..found.len()).collect();
    for (index, (reproduction, _)) in found.iter().enumerate() {
        let simpler =
            (0..rules.len()).filter(|&other| reproduction.neighbours.contains(&rules[other]));
        if let Some(owner) = simpler.map(|other| owners[other]).find(|&owner| owner != index) {
            owners.iter_mut().filter(|old| **old == index).for_each(|old| *old = owner);
        }
    }
    // Of each group, the rule that most cases broke heads the report.
    for group in 0..found.len() {
        let members: Vec<usize> =
            (0..found.len()).filter(|&index| owners[index] == group).collect();
        if let Some(&head) =
            members.iter().max_by_key(|&&index| (found[index].1.cases, std::cmp::Reverse(index)))
        {
            members.into_iter().for_each(|index| owners[index] = head);
        }
    }
    let mut failures = Vec::new();
    for (index, (reproduction, suspect)) in
        found.iter().enumerate().filter(|&(index, _)| owners[index] == index)
    {
        let mut failure = describe(reproduction, suspect, run);
        for other in (0..found.len()).filter(|&other| other != index && owners[other] == index) {
            failure.also.push(rules[other]);
            failure.cases += found[other].1.cases;
        }
        failures.push(failure);
    }
    failures.sort_by_key(|failure| failure.steps);
    Ok(failures)
}

/// Runs cases in a fresh process, and returns what happened if the last breaks the same rule.
fn confirm<R: Role>(
    cases: &[Arc<Case<R>>],
    breach: &Breach,
    run: &Run<'_>,
) -> Result<Option<Outcome>, Error> {
    let mut session = run.sessions[0].fresh();
    session.settings =
        Settings { record: true, write_ahead: breach.kind != BreachKind::Hung, ..session.settings };
    let mut outcome = session.run(cases)?;
    outcome.trace.slips = session.slips::<R::Wire>();
    outcome.logs.extend(session.close());
    Ok(outcome
        .breach
        .as_ref()
        .is_some_and(|again| again.violation.rule == breach.violation.rule)
        .then_some(outcome))
}

fn reproduce<R: Role>(suspect: &Suspect<R>, run: &Run<'_>) -> Result<Reproduction<R>, Error> {
    let breach = &suspect.breach;
    let whole = Arc::new(suspect.case.truncated(breach.length));
    let mut attempts = vec![(vec![whole.clone()], None, BTreeSet::new())];
    if run.files.is_none() && breach.kind != BreachKind::Expectation {
        let (small, neighbours) =
            shrink(&whole, breach, run.sessions[0].fresh(), run.options.shrink_time);
        if let Some(small) = small {
            attempts[0].1 = Some(
                "a smaller case did not fail again in a fresh process, so the implementation may not be deterministic",
            );
            attempts.insert(0, (vec![Arc::new(small)], None, neighbours));
        }
    }
    if let Some(previous) = &suspect.previous {
        let note = "it fails only after another case, so `reset` does not discard all state, or the implementation is not deterministic";
        attempts.push((vec![previous.clone(), whole.clone()], Some(note), BTreeSet::new()));
    }
    for (cases, note, neighbours) in attempts {
        if let Some(outcome) = confirm(&cases, breach, run)? {
            return Ok(Reproduction { cases, outcome, note, neighbours });
        }
    }
    let note = "it did not fail again in a fresh process: the implementation is not deterministic, keeps state across \
                `reset`, or loses requests that are written ahead";
    let outcome =
        Outcome { breach: Some(breach.clone()), logs: suspect.logs.clone(), ..Outcome::new(false) };
    // Output may have been lost in a crash, so the blamed step is not certain, and none is cut off.
    Ok(Reproduction {
        cases: vec![suspect.case.clone()],
        outcome,
        note: Some(note),
        neighbours: BTreeSet::new(),
    })
}

/// The smallest case found, unless the failure does not happen again.
fn shrink<R: Role>(
    case: &Case<R>,
    breach: &Breach,
    mut session: Session<'_>,
    time: Duration,
) -> (Option<Case<R>>, BTreeSet<Rule>) {
    if breach.kind == BreachKind::Hung {
        let timeout = session.settings.timeout.min(SHRINK_TIMEOUT);
        session.settings = Settings { timeout, write_ahead: false, ..session.settings };
    }
    Shrinker::new(
        case,
        breach.violation.rule,
        session,
        Instant::now() + time * if R::IS_MATCH { 3 } else { 1 },
    )
    .run()
}

fn describe<R: Role>(
    reproduction: &Reproduction<R>,
    suspect: &Suspect<R>,
    run: &Run<'_>,
) -> Failure {
    let Reproduction { cases, outcome, note, .. } = reproduction;
    let (case, earlier) = cases.split_last().expect("a reproduction has a case");
    let violation = outcome.breach.as_ref().unwrap_or(&suspect.breach).violation.clone();
    let mut notes: Vec<String> =
        note.iter().map(|&note| note.to_owned()).chain(outcome.trace.slips.clone()).collect();

    let mut saved = case.with((case.config.clone(), case.entries.clone()));
    saved.name = format!("failure/{}", violation.rule);
    saved.purpose = format!(
        "Found in {} with seed {}. Expected {}. Got {}.",
        suspect.case.id(),
        run.options.seed,
        violation.expected,
        violation.actual
    );
    saved.rules.retain(|_| case.entries.iter().any(|entry| entry.expect.is_some()));
    saved.rules.retain(|&rule| rule != violation.rule);
    saved.rules.insert(0, violation.rule);
    let text =
        vector::write(&earlier.iter().map(|case| &**case).chain([&saved]).collect::<Vec<_>>());
    let repro = case.file.clone().or_else(|| {
        let folder = run.options.out.as_ref()?;
        let saved = save(
            folder,
            &format!("{}-{:08x}.yaml", violation.rule, stable_hash(&text) as u32),
            &text,
        );
        saved
            .map_err(|error| {
                notes.push(printable(&format!(
                    "it could not be saved in {}: {error}",
                    folder.display()
                )))
            })
            .ok()
    });
    let replay = repro.as_ref().filter(|_| !run.options.replay_words.is_empty()).map(|file| {
        let (program, rest) = run.options.replay_words.split_at(1);
        let file = if file.starts_with('-') { format!("./{file}") } else { file.clone() };
        command_line(program.iter().chain(&["replay".into(), file.into()]).chain(rest))
    });
    Failure {
        role: R::Wire::NAME,
        violation,
        case: suspect.case.id(),
        cases: suspect.cases,
        also: Vec::new(),
        config: flow(&case.config),
        entries: case.entries.iter().map(|entry| (step_text(&entry.step), entry.repeat)).collect(),
        steps: case.len(),
        trace: with_expected_positions(&outcome.trace, case),
        logs: outcome.logs.clone(),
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

/// The name holds a hash of the contents, so an earlier failure is never overwritten by another.
fn save(folder: &Path, name: &str, text: &str) -> std::io::Result<String> {
    std::fs::create_dir_all(folder)?;
    let path = folder.join(name);
    std::fs::write(&path, text)?;
    Ok(path.display().to_string())
}
