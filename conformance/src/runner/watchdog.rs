//! Catches a hang in Rust code, which has no process to end.
//!
//! The run goes on another thread, and the caller watches it. A thread cannot be stopped, so a hang
//! that happens again on a second thread ends the run: it is not shrunk, and its thread is left behind.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::group::{FailedCases, Suspect};
use super::reproduce::{Reproduction, describe};
use super::run::run;
use super::state::Run;
use super::{Options, coverage};
use crate::base::{Error, bad_adapter, lock};
use crate::contract::{Breach, BreachKind, Case, MatchConfig, Violation};
use crate::drive::{Driver, find_driver};
use crate::file::Document;
use crate::net::NodeId;
use crate::report::{CaseResult, Report, RoleSummary, Status};
use crate::subject::{Place, Pulses, Session, Subject};

/// A worker is stuck if it is in one place at so many looks in a row. Looks are counted, and not
/// time, so that a process which was suspended is not blamed.
const LOOKS: u32 = 50;

/// As much as a main thread usually has.
const STACK_SIZE: usize = 8 << 20;

const NOTE: &str = "the run ended at this hang, and the case was not shrunk, since a thread cannot \
                    be stopped; `Check::timeout` allows a slow step more time";

/// As [`run`], with a hang of code in this process reported as a failure.
pub fn run_watched(
    drivers: &'static [Driver],
    subject: &Subject,
    options: &Options,
    files: Option<Vec<Document>>,
) -> Result<Report, Error> {
    if subject.command.is_some() {
        return run(drivers, subject, options, files.as_deref());
    }
    let started = Instant::now();
    let timeout = options.settings.timeout;
    let own_options = options.clone();
    let runner = Watched::start(subject, move |subject| {
        run(drivers, subject, &own_options, files.as_deref())
    });
    let mut last_stuck = None;
    while let Some((case, place)) = runner.wait(timeout) {
        let suspect = suspect(case.clone(), place, options);
        if hangs_again(drivers, subject, options, case)? {
            let mut report = report(drivers, subject, options, suspect)?;
            report.seconds = started.elapsed().as_secs_f64();
            return Ok(report);
        }
        // A step that was only slow has ended by the second time.
        if last_stuck.replace(place) == Some(place) {
            return bad_adapter!(
                "inconclusive: in {}, {}, but that did not happen again. So it is a rare hang, or a \
                 busy machine, for which a longer `Check::timeout` helps",
                suspect.case.id(),
                suspect.breach.violation.actual
            );
        }
    }
    let finished = runner.thread.join();
    finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn hangs_again(
    drivers: &'static [Driver],
    subject: &Subject,
    options: &Options,
    case: Arc<Case>,
) -> Result<bool, Error> {
    let driver = find_driver(drivers, case.role.name()).map_err(Error::Usage)?;
    let settings = options.settings;
    let again = Watched::start(subject, move |subject| {
        driver
            .run(&mut Session::open(subject, settings)?, &[case])
            .map(drop)
    });
    Ok(again.wait(settings.timeout).is_some())
}

/// Work with the subject, on a thread of its own.
struct Watched<T> {
    thread: JoinHandle<T>,
    pulses: Pulses,
    /// Disconnects when the work ends.
    ended: Receiver<()>,
}

impl<T: Send + 'static> Watched<T> {
    fn start(subject: &Subject, work: impl FnOnce(&Subject) -> T + Send + 'static) -> Self {
        let pulses = Pulses::default();
        let subject = Subject {
            pulses: Some(pulses.clone()),
            ..subject.clone()
        };
        let (running, ended) = mpsc::channel();
        let thread = std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn(move || {
                let _running = running;
                work(&subject)
            })
            .expect("a thread can be started");
        Self {
            thread,
            pulses,
            ended,
        }
    }

    /// Waits until the work ends, or returns where a worker has been stuck for the timeout.
    fn wait(&self, timeout: Duration) -> Option<(Arc<Case>, Place)> {
        // For each pulse: where it was last seen, and at how many looks in a row.
        let mut sightings: Vec<(Option<Place>, u32)> = Vec::new();
        while self.ended.recv_timeout(timeout / LOOKS) == Err(RecvTimeoutError::Timeout) {
            let readings = Vec::from_iter(lock(&self.pulses).iter().map(|pulse| pulse.read()));
            sightings.resize(readings.len(), (None, 0));
            for (reading, (seen, looks)) in readings.into_iter().zip(&mut sightings) {
                let place = reading.as_ref().map(|own| own.1);
                *looks = if place == *seen { *looks + 1 } else { 0 };
                *seen = place;
                if *looks >= LOOKS && reading.is_some() {
                    return reading;
                }
            }
        }
        None
    }
}

fn suspect(case: Arc<Case>, Place { step, node, .. }: Place, options: &Options) -> Suspect {
    let is_match = case.role.is_match();
    let place = match step {
        0 => "while it was made".to_owned(),
        _ if is_match => format!("in tick {} of the match", step - 1),
        _ => format!("in step {step}"),
    };
    let mut actual = format!(
        "it hung {place}, with no reply for {:?}",
        options.settings.timeout
    );
    let mut length = step;
    if is_match {
        let name = case
            .config
            .get::<MatchConfig>()
            .widest_roster()
            .name(NodeId(node));
        actual = format!("{name}: {actual}");
        length = case.len();
    }
    let breach = Breach {
        violation: Violation::crash(&actual),
        length,
        kind: BreachKind::Hung,
    };
    Suspect::alone(Arc::new(case.truncated(length)), breach)
}

fn report(
    drivers: &[Driver],
    subject: &Subject,
    options: &Options,
    suspect: Suspect,
) -> Result<Report, Error> {
    let role = suspect.case.role.name();
    let driver = find_driver(drivers, role).map_err(Error::Usage)?;
    let run = Run::new(
        options,
        None,
        vec![Session::open(subject, options.settings)?],
    );
    let reproduction = Reproduction::unconfirmed(&suspect, NOTE);
    let failure = describe(
        driver,
        &reproduction,
        &suspect,
        FailedCases::only(&suspect),
        &run,
    );

    let mut report = run.report;
    let status = Status::Failed(failure.violation.rule);
    let mut summary = RoleSummary {
        name: role,
        is_unfinished: true,
        ..RoleSummary::default()
    };
    summary.counts.add(&status, 1);
    summary.counts.steps = failure.steps;
    report.roles.push(summary);
    report.cases.push(CaseResult {
        role,
        id: failure.case.clone(),
        cases: 1,
        seconds: 0.0,
        status,
    });
    report.failures.push(failure);
    let stopped = Options {
        fail_fast: true,
        ..options.clone()
    };
    let roles = Vec::from_iter(drivers.iter().map(|driver| driver.role));
    coverage::finish(&roles, &mut report, &run.sessions[0].hello, &stopped);
    Ok(report)
}
