//! Plays cases to an adapter, writing ahead of its replies and across the ends of cases.

use std::collections::VecDeque;
use std::time::Instant;

use serde::de::IgnoredAny;
use tickspec_spec::rules;

use super::process::Process;
use super::{reply, request};
use crate::error::Error;
use crate::role::{Feed, Job, JobList};
use crate::session::Session;
use crate::stepwise::{Cursor, Stepwise, Trial};
use crate::verdict::{BreachKind, Violation};

/// The most requests that wait for their replies.
const MAX_WINDOW: u64 = 4096;

/// A case whose requests are being written, or whose replies are awaited.
struct Flight<R: Stepwise> {
    job: Job<R>,
    trial: Trial<R>,
    /// The next step to write.
    cursor: Cursor,
    /// These two count `reset` too.
    written: u64,
    answered: u64,
}

impl<R: Stepwise> Flight<R> {
    fn has_more_to_write(&self) -> bool {
        self.trial.outcome.breach.is_none() && self.cursor.get(&self.job.case).is_some()
    }
}

/// The process stopped answering, or can no longer be understood.
struct Death<R: Stepwise> {
    /// The cases that were under way. The first is failed at its first unanswered step.
    flights: VecDeque<Flight<R>>,
}

struct Pipeline<R: Stepwise> {
    flights: VecDeque<Flight<R>>,
    outstanding: u64,
    window: u64,
    max_window: u64,
    last_fill: Instant,
    /// The line of the step that was written last, without its id, for repeats.
    line: Vec<u8>,
}

pub fn play<R: Stepwise>(session: &mut Session<'_>, feed: &mut dyn Feed<R>) -> Result<(), Error> {
    let max_window = if session.settings.write_ahead { MAX_WINDOW } else { 1 };
    while let Some(Death { mut flights }) = Pipeline::new(max_window).run(session, feed)? {
        if max_window > 1
            && (flights.len() > 1
                || flights.iter().any(|flight| flight.written > flight.answered + 1))
        {
            find_culprit(session, feed, flights)?;
        } else if let Some(flight) = flights.pop_front() {
            feed.done(flight.job, flight.trial.outcome);
        }
    }
    Ok(())
}

/// An adapter that buffers its output takes replies with it when it dies, so the first unanswered
/// step may be innocent. Runs the cases that were under way again, one step at a time, as far as
/// the first death, and hands the rest back.
fn find_culprit<R: Stepwise>(
    session: &mut Session<'_>,
    feed: &mut dyn Feed<R>,
    flights: VecDeque<Flight<R>>,
) -> Result<(), Error> {
    let (jobs, mut outcomes): (Vec<_>, VecDeque<_>) =
        flights.into_iter().map(|flight| (flight.job, flight.trial.outcome)).unzip();
    let mut rerun = JobList::new(jobs);
    match Pipeline::new(1).run(session, &mut rerun)? {
        Some(death) => rerun
            .finished
            .extend(death.flights.into_iter().map(|flight| (flight.job, flight.trial.outcome))),
        // It did not happen again, but it happened.
        None => rerun.finished[0].1 = outcomes.pop_front().expect("a death has a case"),
    }
    for (job, outcome) in rerun.finished {
        feed.done(job, outcome);
    }
    rerun.waiting.into_iter().for_each(|job| feed.retry(job));
    Ok(())
}

impl<R: Stepwise> Pipeline<R> {
    fn new(max_window: u64) -> Self {
        let window = max_window.min(16);
        Self {
            flights: VecDeque::new(),
            outstanding: 0,
            window,
            max_window,
            last_fill: Instant::now(),
            line: Vec::new(),
        }
    }

    /// Plays until the feed is empty or the process dies.
    fn run(
        mut self,
        session: &mut Session<'_>,
        feed: &mut dyn Feed<R>,
    ) -> Result<Option<Death<R>>, Error> {
        let Some(job) = feed.next() else { return Ok(None) };
        let mut first = Some(job);
        let mut process = session.take(false)?;
        let timeout = session.settings.timeout;
        loop {
            if self.outstanding <= self.window / 2 {
                self.fill(&mut process, session, &mut || first.take().or_else(|| feed.next()));
            }
            let Some(flight) = self.flights.front_mut() else {
                session.put_back(process, false);
                return Ok(None);
            };
            let id = process.next_id - self.outstanding;
            let fatal = match process.read_reply(timeout) {
                Ok(line) => take_reply(flight, line, id).err(),
                Err(silence) => Some(process.breach(silence, timeout)),
            };
            if let Some((violation, kind)) = fatal {
                if flight.trial.outcome.breach.is_none() {
                    flight.trial.abort(violation, kind, flight.answered > 0);
                }
                flight.trial.outcome.logs = process.kill();
                return Ok(Some(Death { flights: self.flights }));
            }
            flight.answered += 1;
            self.outstanding -= 1;
            if flight.answered == flight.written
                && !flight.has_more_to_write()
                && let Some(flight) = self.flights.pop_front()
            {
                feed.done(flight.job, flight.trial.outcome);
            }
        }
    }

    fn fill(
        &mut self,
        process: &mut Process,
        session: &Session<'_>,
        next_job: &mut dyn FnMut() -> Option<Job<R>>,
    ) {
        self.resize_window(session);
        let mut out = Vec::new();
        while self.outstanding < self.window {
            if let Some(flight) =
                self.flights.back_mut().filter(|flight| flight.has_more_to_write())
            {
                let case = &flight.job.case;
                if let Some(entry) =
                    flight.cursor.get(case).filter(|_| flight.cursor.repetition == 0)
                {
                    self.line.clear();
                    write_step::<R>(&entry.step, session.hello.takes_bytes(), &mut self.line);
                }
                flight.cursor.advance(case);
                flight.written += 1;
            } else if let Some(job) = next_job() {
                self.line.clear();
                request::write_reset(R::NAME, &job.case.config, &mut self.line);
                let trial = Trial::new(job.case.clone(), &session.hello, session.settings);
                self.flights.push_back(Flight {
                    job,
                    trial,
                    cursor: Cursor::default(),
                    written: 1,
                    answered: 0,
                });
            } else {
                break;
            }
            request::write_id(process.next_id, &mut out);
            out.extend(&self.line);
            process.next_id += 1;
            self.outstanding += 1;
        }
        process.write(&out);
    }

    /// An adapter may hold its replies until its input runs dry, so the work written ahead must stay
    /// far below the timeout.
    fn resize_window(&mut self, session: &Session<'_>) {
        let elapsed = std::mem::replace(&mut self.last_fill, Instant::now()).elapsed();
        if elapsed < session.settings.timeout / 200 {
            self.window = (self.window * 2).min(self.max_window);
        } else if elapsed > session.settings.timeout / 20 {
            self.window = (self.window / 2).max(1);
        }
    }
}

/// Writes the rest of a step's line, after its id, with its packet in the adapter's form.
pub fn write_step<R: Stepwise>(step: &R::Step, as_bytes: bool, out: &mut Vec<u8>) {
    if !as_bytes {
        request::write_step(step, out);
    } else if R::SHORTCUT.and_then(|shortcut| (shortcut.write_request)(step, out)).is_none() {
        request::write_step(R::encoded(step).as_ref().unwrap_or(step), out);
    }
}

/// Passes a reply to its trial. The error is one that the process cannot go on from.
fn take_reply<R: Stepwise>(
    flight: &mut Flight<R>,
    line: &[u8],
    id: u64,
) -> Result<(), (Violation, BreachKind)> {
    let trial = &mut flight.trial;
    // After a failure the implementation's state is unknown, and so is what it may say.
    if trial.outcome.breach.is_some() {
        return Ok(());
    }
    trial.outcome.tally.exercise(rules::STDIO_REPLY_LINE);
    let taken = match flight.answered {
        0 => reply::parse::<IgnoredAny>(line, id).map(drop),
        _ => reply::parse_step::<R>(line, id).map(|reply| trial.take(&reply)),
    };
    match taken.map_err(|problem| problem.breach()) {
        Err((violation, BreachKind::Judged)) => {
            trial.abort(violation, BreachKind::Judged, flight.answered > 0);
            Ok(())
        }
        other => other,
    }
}
