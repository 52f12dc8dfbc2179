//! Plays cases to an adapter, writing ahead of its replies and across the ends of cases.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use serde::de::IgnoredAny;
use tickspec_spec::rules;

use super::cursor::Cursor;
use super::{Job, JobList, JobSource};
use crate::base::Error;
use crate::contract::{BreachKind, Case, Erased, Hello, Outcome, Stepwise, Violation};
use crate::stdio::reply::{self, NoReply};
use crate::stdio::{Process, request};
use crate::subject::Session;

/// The most requests that wait for their replies.
const MAX_WINDOW: u64 = 4096;

/// The judge of one case, as far as lines are concerned.
pub trait LineJudge {
    fn take_line(&mut self, line: &[u8], id: u64) -> Result<(), NoReply>;
    /// Fails the case because a step, or else `reset`, got no reply that can be judged.
    fn abort(&mut self, violation: Violation, kind: BreachKind, in_step: bool);
    fn outcome(&mut self) -> &mut Outcome;
}

/// All that the pipeline knows of a role.
#[derive(Clone, Copy)]
pub struct Lines {
    pub begin: fn(Arc<Case>, &Session<'_>) -> Box<dyn LineJudge>,
    pub write_step: fn(&Case, &Erased, &Hello, &mut Vec<u8>),
}

/// A case whose requests are being written, or whose replies are awaited.
struct PendingCase {
    job: Job,
    judging: Box<dyn LineJudge>,
    /// The next step to write.
    cursor: Cursor,
    /// These two count `reset` too.
    written: u64,
    answered: u64,
}

impl PendingCase {
    fn has_more_to_write(&mut self) -> bool {
        self.judging.outcome().breach.is_none() && self.cursor.get(&self.job.case).is_some()
    }

    fn finish(mut self) -> (Job, Outcome) {
        (self.job, std::mem::take(self.judging.outcome()))
    }
}

struct Pipeline {
    lines: Lines,
    pending: VecDeque<PendingCase>,
    outstanding: u64,
    window: u64,
    max_window: u64,
    last_fill: Instant,
    /// The line of the step that was written last, without its id, for repeats.
    line: Vec<u8>,
}

pub fn play(
    lines: Lines,
    session: &mut Session<'_>,
    source: &mut dyn JobSource,
) -> Result<(), Error> {
    let max_window = if session.settings.write_ahead {
        MAX_WINDOW
    } else {
        1
    };
    while let Some(mut pending) = Pipeline::new(lines, max_window).run(session, source)? {
        if max_window > 1
            && (pending.len() > 1 || pending.iter().any(|case| case.written > case.answered + 1))
        {
            find_culprit(lines, session, source, pending)?;
        } else if let Some(case) = pending.pop_front() {
            let (job, outcome) = case.finish();
            source.done(job, outcome);
        }
    }
    Ok(())
}

/// An adapter that buffers its output takes replies with it when it dies, so the first unanswered
/// step may be innocent. Runs the cases that were under way again, one step at a time, as far as
/// the first death, and hands the rest back.
fn find_culprit(
    lines: Lines,
    session: &mut Session<'_>,
    source: &mut dyn JobSource,
    pending: VecDeque<PendingCase>,
) -> Result<(), Error> {
    let (jobs, mut outcomes): (Vec<_>, VecDeque<_>) =
        pending.into_iter().map(PendingCase::finish).unzip();
    let mut rerun = JobList::new(jobs);
    match Pipeline::new(lines, 1).run(session, &mut rerun)? {
        Some(death) => rerun
            .finished
            .extend(death.into_iter().map(PendingCase::finish)),
        // It did not happen again, but it happened.
        None => rerun.finished[0].1 = outcomes.pop_front().expect("a death has a case"),
    }
    for (job, outcome) in rerun.finished {
        source.done(job, outcome);
    }
    for job in rerun.waiting {
        source.retry(job);
    }
    Ok(())
}

impl Pipeline {
    fn new(lines: Lines, max_window: u64) -> Self {
        let window = max_window.min(16);
        Self {
            lines,
            pending: VecDeque::new(),
            outstanding: 0,
            window,
            max_window,
            last_fill: Instant::now(),
            line: Vec::new(),
        }
    }

    /// Plays until the source is empty, or the process dies. Then it returns the cases that were
    /// under way, of which the first is failed at its first unanswered step.
    fn run(
        mut self,
        session: &mut Session<'_>,
        source: &mut dyn JobSource,
    ) -> Result<Option<VecDeque<PendingCase>>, Error> {
        let Some(job) = source.next() else {
            return Ok(None);
        };
        let mut first = Some(job);
        let mut process = session.take(false)?;
        let timeout = session.settings.timeout;
        loop {
            if self.outstanding <= self.window / 2 {
                self.fill(&mut process, session, &mut || {
                    first.take().or_else(|| source.next())
                });
            }
            let Some(case) = self.pending.front_mut() else {
                session.put_back(process, false);
                return Ok(None);
            };
            let id = process.next_id - self.outstanding;
            let fatal = match process.read_reply(timeout) {
                Ok(line) => take_reply(case, line, id).err(),
                Err(silence) => Some(process.breach(silence, timeout)),
            };
            if let Some((violation, kind)) = fatal {
                if case.judging.outcome().breach.is_none() {
                    case.judging.abort(violation, kind, case.answered > 0);
                }
                case.judging.outcome().logs = process.kill();
                return Ok(Some(self.pending));
            }
            case.answered += 1;
            self.outstanding -= 1;
            if case.answered == case.written
                && !case.has_more_to_write()
                && let Some(case) = self.pending.pop_front()
            {
                let (job, outcome) = case.finish();
                source.done(job, outcome);
            }
        }
    }

    fn fill(
        &mut self,
        process: &mut Process,
        session: &Session<'_>,
        next_job: &mut dyn FnMut() -> Option<Job>,
    ) {
        self.resize_window(session);
        let mut out = Vec::new();
        while self.outstanding < self.window {
            if let Some(case) = self.pending.back_mut()
                && case.has_more_to_write()
            {
                if case.cursor.repetition == 0
                    && let Some(entry) = case.cursor.get(&case.job.case)
                {
                    self.line.clear();
                    (self.lines.write_step)(
                        &case.job.case,
                        &entry.step,
                        &session.hello,
                        &mut self.line,
                    );
                }
                case.cursor.advance(&case.job.case);
                case.written += 1;
            } else if let Some(job) = next_job() {
                self.line.clear();
                request::write_reset(
                    job.case.role.name(),
                    &job.case.config.json(),
                    &mut self.line,
                );
                let judging = (self.lines.begin)(job.case.clone(), session);
                self.pending.push_back(PendingCase {
                    job,
                    judging,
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

    /// An adapter may hold its replies until its input runs dry, so the work written ahead must
    /// stay far below the timeout.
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
pub fn write_step<R: Stepwise>(case: &Case, step: &Erased, hello: &Hello, out: &mut Vec<u8>) {
    let step: &R::Step = step.get();
    let shortcut = R::SHORTCUT.filter(|_| hello.wire.is_none());
    if !hello.takes_bytes() {
        request::write_step(step, out);
    } else if shortcut
        .and_then(|shortcut| (shortcut.write_request)(step, out))
        .is_none()
    {
        request::write_step(
            R::encoded(case.config.get(), step, hello)
                .as_ref()
                .unwrap_or(step),
            out,
        );
    }
}

/// Passes a reply to its trial. The error is one that the process cannot go on from.
fn take_reply(case: &mut PendingCase, line: &[u8], id: u64) -> Result<(), (Violation, BreachKind)> {
    let judging = &mut case.judging;
    // After a failure the implementation's state is unknown, and so is what it may say.
    if judging.outcome().breach.is_some() {
        return Ok(());
    }
    judging.outcome().tally.exercise(rules::STDIO_REPLY_LINE);
    let taken = match case.answered {
        0 => reply::parse::<IgnoredAny>(line, id).map(drop),
        _ => judging.take_line(line, id),
    };
    match taken.map_err(|problem| problem.breach()) {
        Err((violation, BreachKind::Judged)) => {
            judging.abort(violation, BreachKind::Judged, case.answered > 0);
            Ok(())
        }
        other => other,
    }
}
