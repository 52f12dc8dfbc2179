//! A run, from its options to its report.

use std::sync::Arc;
use std::time::Instant;

use super::options::Scope;
use super::queue::Queue;
use super::state::Run;
use super::streams::Round;
use super::totals;
use super::{
    Options, coverage, misspellings, refuse_idle_server, required, select, shard, shortfall,
};
use crate::base::{Error, is_interrupted, lock, refuse_if_interrupted};
use crate::contract::Hello;
use crate::drive::{Driver, find_driver, role_names};
use crate::file::{Document, vector};
use crate::report::Report;
use crate::subject::{Session, Sharing, Subject};

/// By default. Each job may hold a process for each of 17 nodes.
const MAX_ADAPTER_JOBS: usize = 4;

/// The roles that the options and the files name. It refuses all that is wrong with those before
/// anything has started.
pub fn named_roles(
    drivers: &'static [Driver],
    options: &Options,
    files: Option<&[Document]>,
) -> Result<Vec<&'static Driver>, Error> {
    let mut named = options
        .roles
        .iter()
        .map(|name| find_driver(drivers, name).map_err(Error::Usage))
        .collect::<Result<Vec<_>, _>>()?;
    for document in files.unwrap_or_default() {
        let driver = vector::role_of(document, |name| find_driver(drivers, name))?;
        vector::read(driver.role, document)?;
        named.push(driver);
    }
    required::refuse_unknown(options)?;
    Ok(named)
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
    let named = named_roles(drivers, options, files)?;
    let mut session = Session::open(subject, options.settings)?;
    let mut own_roles = drivers
        .iter()
        .filter(|driver| session.hello.plays(driver.role.name()));
    let has_only_matches = own_roles.all(|driver| driver.role.is_match());
    for role in role_names(drivers) {
        if options.asks_to_fuzz(role, has_only_matches) {
            Arc::make_mut(&mut session.hello).declare_fuzz(role);
        }
    }
    let hello = session.hello.clone();
    required::refuse_undeclared(options, &required::undeclared(&hello))?;
    let mut selected = select::roles(drivers, &session, &named, options)?;
    if files.is_none() {
        select::refuse_idle_filters(&selected, options)?;
    }
    select::refuse_idle_wire(&selected, &hello)?;
    refuse_idle_server(subject, &hello, &selected)?;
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
    if let Err(error) = play(&mut roles, &mut run)
        && !is_interrupted()
    {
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
            "a match of the `{role}` went differently with its nodes in one process, so each node got a process of its \
             own, which is slower. The netcode may keep a global, use threads, or draw random numbers with no seed"
        ));
    }
    weigh(
        drivers,
        &mut report,
        subject,
        &hello,
        options,
        files.is_none(),
    );
    report.seconds = started.elapsed().as_secs_f64();
    let has_doubts = report.roles.iter().any(|role| role.has_doubts);
    match (report.nothing_ran(), &report.error) {
        (Some(_), Some(error)) => Err(error.clone()),
        (Some(why), None) if !has_doubts => refuse_if_interrupted().and(Err(Error::Usage(why))),
        _ => Ok(report),
    }
}

/// Adds what the run left unchecked, and how it falls short of a pass.
fn weigh(
    drivers: &[Driver],
    report: &mut Report,
    subject: &Subject,
    hello: &Hello,
    options: &Options,
    is_check: bool,
) {
    report.reword(hello);
    let roles = Vec::from_iter(drivers.iter().map(|driver| driver.role));
    coverage::finish(&roles, report, hello, options);
    shortfall::weigh(&roles, report, subject, hello, options, is_check);
    let mut scope = Scope::Replay;
    if is_check {
        let has_default_cases = shortfall::has_default_cases(&roles, report, hello, options);
        report.shard = Some(shard::describe(report, hello, options, has_default_cases));
        scope = if has_default_cases && !options.is_sharded() {
            Scope::DefaultCases
        } else {
            Scope::SomeCases
        };
    }
    totals::judge(&roles, report, options, scope);
}

/// Under `--time` the roles take turns, in rounds, so that the cases have one order and any run is
/// a longer one cut short.
fn play(roles: &mut [Queue], run: &mut Run<'_>) -> Result<(), Error> {
    let deadline = run.options.time.map(|time| Instant::now() + time);
    for number in 0.. {
        let round = deadline.map_or(Round::Whole, |deadline| Round::Timed { number, deadline });
        for role in roles.iter_mut() {
            role.play(round, run.options, &mut run.sessions, &run.toll)?;
            if is_interrupted() || (run.options.fail_fast && role.has_failure()) {
                return Ok(());
            }
        }
        let is_over = deadline.is_none_or(|deadline| Instant::now() >= deadline);
        if is_over || roles.iter().all(|role| role.is_exhausted()) {
            break;
        }
    }
    roles
        .iter()
        .try_for_each(|role| role.see_a_match_start(run))
}
