//! A run, from its options to its report.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Instant;

use super::queue::Queue;
use super::streams::Round;
use super::{Options, coverage, misspellings, refuse_idle_server, required, select, shortfall};
use crate::base::{Error, lock};
use crate::drive::{Driver, find_driver, role_names};
use crate::file::{Document, vector};
use crate::report::Report;
use crate::subject::{Session, Sharing, Subject};

/// By default. Each job may hold a process for each of 17 nodes.
const MAX_ADAPTER_JOBS: usize = 4;

/// The state of a run, which each role adds to in turn.
pub struct Run<'a> {
    pub options: &'a Options,
    /// The user's files, in a replay. Otherwise the run is a check.
    pub files: Option<&'a [Document]>,
    /// One for each worker.
    pub sessions: Vec<Session<'a>>,
    /// What restarting dead adapters has cost so far.
    pub restarts: AtomicU32,
    pub report: Report,
}

impl<'a> Run<'a> {
    pub fn new(
        options: &'a Options,
        files: Option<&'a [Document]>,
        sessions: Vec<Session<'a>>,
    ) -> Self {
        Self {
            report: Report::new(&sessions[0].hello.name, options.seed),
            options,
            files,
            sessions,
            restarts: AtomicU32::new(0),
        }
    }
}

/// An error means that no case gave a result. One that comes later is in the report, beside what
/// was found before it.
pub fn run(
    drivers: &'static [Driver],
    subject: &Subject,
    options: &Options,
    files: Option<&[Document]>,
) -> Result<Report, Error> {
    let started = Instant::now();
    let mut named = options
        .roles
        .iter()
        .map(|name| find_driver(drivers, name).map_err(Error::Usage))
        .collect::<Result<Vec<_>, _>>()?;
    for document in files.unwrap_or_default() {
        // Bad files are refused before anything starts.
        let driver = vector::role_of(document, |name| find_driver(drivers, name))?;
        vector::read(driver.role, document)?;
        named.push(driver);
    }
    required::refuse_unknown(options)?;

    let mut session = Session::open(subject, options.settings)?;
    for role in role_names(drivers) {
        if options.asks_to_fuzz(role, &session.hello) {
            Arc::make_mut(&mut session.hello).declare_fuzz(role);
        }
    }
    let hello = session.hello.clone();
    required::refuse_undeclared(options, &hello)?;
    let mut selected = select::roles(drivers, &session, &named, options)?;
    if files.is_none() {
        select::refuse_idle_filters(&selected, options)?;
    }
    select::refuse_idle_wire(&selected, &hello)?;
    let names = Vec::from_iter(selected.iter().map(|driver| driver.role.name()));
    refuse_idle_server(subject, &hello, &names)?;
    let left_out = select::keep_those_with_link(&mut selected, &hello, options)?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let default_jobs = if session.in_process() {
        cores
    } else if selected.iter().any(|driver| driver.role.is_match()) {
        // Such an adapter already runs as several processes at once.
        cores.min(MAX_ADAPTER_JOBS)
    } else {
        1
    };
    let mut sessions: Vec<_> = (1..options.jobs.unwrap_or(default_jobs))
        .map(|_| session.fresh())
        .collect();
    sessions.insert(0, session);
    let mut run = Run::new(options, files, sessions);
    run.report.notes = [misspellings(drivers, &run.sessions[0]), left_out].concat();
    let mut roles = selected
        .iter()
        .map(|driver| Queue::new(driver, &run))
        .collect::<Result<Vec<_>, Error>>()?;
    if let Err(error) = play(&mut roles, &mut run) {
        run.report.error = Some(error);
    }
    for role in roles {
        role.finish(&mut run);
    }

    let mut report = run.report;
    for (role, _) in lock(&run.sessions[0].sharing)
        .iter()
        .filter(|&(_, &found)| found == Sharing::Differs)
    {
        report.notes.push(format!(
            "a match of the `{role}` went differently with its nodes in one process, so each got its own. \
             Its netcode keeps a global or is not deterministic, and `many_nodes` is of no use to it"
        ));
    }
    report.reword(&hello);
    let roles: Vec<_> = drivers.iter().map(|driver| driver.role).collect();
    coverage::finish(&roles, &mut report, &hello, options, files.is_none());
    shortfall::weigh(
        &roles,
        &mut report,
        subject,
        &hello,
        options,
        files.is_none(),
    );
    report.seconds = started.elapsed().as_secs_f64();
    match (report.nothing_ran(), &report.error) {
        (Some(_), Some(error)) => Err(error.clone()),
        (Some(why), None) => Err(Error::Usage(why)),
        (None, _) => Ok(report),
    }
}

/// Under `--time` the roles take turns, in rounds, so that the cases have one order and any run is
/// a longer one cut short.
fn play(roles: &mut [Queue], run: &mut Run<'_>) -> Result<(), Error> {
    let deadline = run.options.time.map(|time| Instant::now() + time);
    for number in 0.. {
        let round = deadline.map_or(Round::Whole, |deadline| Round::Timed { number, deadline });
        for role in roles.iter_mut() {
            role.play(round, run.options, &mut run.sessions, &run.restarts)?;
            if run.options.fail_fast && role.has_failure() {
                return Ok(());
            }
        }
        let is_over = deadline.is_none_or(|deadline| Instant::now() >= deadline);
        if is_over || roles.iter().all(|role| role.is_exhausted()) {
            break;
        }
    }
    roles.iter().try_for_each(|role| role.see_a_match_start(run))
}
