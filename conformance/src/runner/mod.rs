//! A run: choosing cases, playing them on several workers, and turning failures into reproductions.

mod coverage;
mod findings;
mod ledger;
mod options;
mod pattern;
mod progress;
mod queue;
mod reproduce;
mod save;
mod select;
mod shortfall;
mod shrink;
mod streams;
mod symptom;

use std::sync::atomic::AtomicU32;
use std::time::Instant;

use crate::error::Error;
use crate::file::{Document, vector};
use crate::hello::FEATURES;
use crate::report::Report;
use crate::roles::{self, stack};
use crate::session::Session;
use crate::subject::Subject;
use crate::text::unknown;
pub use options::{Check, Engine, Options};
pub use pattern::Pattern;
pub use progress::Progress;
pub use queue::{RoleRun, begin_role, embedded_vectors};
pub use select::{misspellings, refuse_idle_server};
use streams::Round;

/// The state of a run, which each role adds to in turn.
pub struct Run<'a> {
    options: &'a Options,
    /// The user's files, in a replay. Otherwise the run is a check.
    files: Option<&'a [Document]>,
    /// One for each worker.
    sessions: Vec<Session<'a>>,
    /// What restarting dead adapters has cost so far.
    restarts: AtomicU32,
    progress: Progress,
    report: Report,
}

/// An error means that no case gave a result. One that comes later is in the report, beside what was
/// found before it.
pub fn run(
    subject: &Subject,
    options: &Options,
    files: Option<&[Document]>,
) -> Result<Report, Error> {
    let started = Instant::now();
    let mut named = options
        .roles
        .iter()
        .map(|name| roles::find(name).map_err(Error::Usage))
        .collect::<Result<Vec<_>, _>>()?;
    for document in files.unwrap_or_default() {
        // Bad files are refused before anything starts.
        let role = vector::role_of(document)?;
        role.validate(document)?;
        named.push(role);
    }
    if let Some(feature) =
        options.require.iter().find(|feature| !FEATURES.contains(&feature.as_str()))
    {
        return Err(Error::Usage(unknown("feature", feature, &FEATURES)));
    }

    let session = Session::open(subject, options.settings)?;
    let hello = session.hello.clone();
    let selected = select::roles(&hello, &named, options)?;
    if files.is_none() {
        select::refuse_idle_filters(&selected, options)?;
    }
    let runs_stack = selected.iter().any(|role| role.name() == "stack");
    refuse_idle_server(subject, &hello, runs_stack)?;
    if let Some(weather) = options.weather.filter(|_| runs_stack) {
        stack::validate_weather(&weather, &hello).map_err(Error::Usage)?;
    }
    let default_jobs = if session.in_process() {
        std::thread::available_parallelism().map_or(1, usize::from)
    } else {
        1
    };
    let mut sessions: Vec<_> =
        (1..options.jobs.unwrap_or(default_jobs)).map(|_| session.fresh()).collect();
    sessions.insert(0, session);
    let mut run = Run {
        options,
        files,
        sessions,
        restarts: AtomicU32::new(0),
        progress: Progress::start(options.progress, options.time),
        report: Report::new(&hello, options.seed),
    };
    run.report.notes = misspellings(&hello);
    let mut roles =
        selected.iter().map(|role| role.begin(&run)).collect::<Result<Vec<_>, Error>>()?;
    if let Err(error) = play(&mut roles, &mut run) {
        run.report.error = Some(error);
    }
    for role in roles {
        role.finish(&mut run);
    }

    let mut report = run.report;
    coverage::finish(&mut report, &hello, options, files.is_none());
    shortfall::weigh(&mut report, subject, &hello, options, files.is_none());
    report.seconds = started.elapsed().as_secs_f64();
    match (report.nothing_ran(), &report.error) {
        (Some(_), Some(error)) => Err(error.clone()),
        (Some(why), None) => Err(Error::Usage(why)),
        (None, _) => Ok(report),
    }
}

/// Under `--time` the roles take turns, in rounds, so that the cases have one order and any run is a
/// longer one cut short.
fn play(roles: &mut [Box<dyn RoleRun>], run: &mut Run<'_>) -> Result<(), Error> {
    let deadline = run.options.time.map(|time| Instant::now() + time);
    for number in 0.. {
        let round = deadline.map_or(Round::Whole, |deadline| Round::Timed { number, deadline });
        for role in roles.iter_mut() {
            role.play(round, run)?;
            if run.options.fail_fast && role.has_failure() {
                return Ok(());
            }
        }
        let is_over = deadline.is_none_or(|deadline| Instant::now() >= deadline);
        if is_over || roles.iter().all(|role| role.is_exhausted()) {
            break;
        }
    }
    Ok(())
}
