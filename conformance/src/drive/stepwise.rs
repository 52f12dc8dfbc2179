//! Plays a case step by step, and has each reply judged.

use std::sync::Arc;

use tickspec_spec::rules;

use super::JobSource;
use super::cursor::Cursor;
use super::pipeline::{self, LineJudge, Lines, write_step};
use crate::base::{Error, catch_panic};
use crate::contract::{
    Breach, BreachKind, Case, Entry, Hello, Judge, Moment, Outcome, Stepwise, Violation,
};
use crate::stdio::reply::{self, NoReply};
use crate::subject::{Session, Settings};

/// One case being judged.
pub struct Judging<R: Stepwise> {
    case: Arc<Case>,
    judge: R::Judge,
    cursor: Cursor,
    /// Kept only to record a trace.
    recording: Option<Hello>,
    pub outcome: Outcome,
}

impl<R: Stepwise> Judging<R> {
    pub fn new(case: Arc<Case>, hello: &Hello, settings: Settings) -> Self {
        let judge = R::Judge::new(case.config.get(), hello);
        Self {
            case,
            judge,
            cursor: Cursor::default(),
            recording: settings.record.then(|| hello.clone()),
            outcome: Outcome::new(settings.strict),
        }
    }

    /// The step whose reply is awaited, until the case has ended or failed.
    pub fn step(&self) -> Option<&R::Step> {
        if self.outcome.breach.is_some() {
            return None;
        }
        Some(self.cursor.get(&self.case)?.step.get())
    }

    /// Judges the reply to [`Self::step`].
    pub fn take(&mut self, reply: &R::Reply) {
        self.count_step(Some(reply));
        let Some(Entry { step, expect, .. }) = self.cursor.get(&self.case) else {
            return;
        };
        let step = step.get();
        let verdict = self.judge.judge(step, reply, &mut self.outcome.tally);
        if let Err(violation) = verdict {
            self.fail(violation, BreachKind::Judged);
        } else if let Some(Err((expected, actual))) = expect
            .as_ref()
            .map(|expect| self.judge.meets(step, reply, expect.get()))
        {
            let rule = self
                .case
                .rules
                .first()
                .copied()
                .unwrap_or(rules::STDIO_REPLY_LINE);
            self.fail(
                Violation::new(rule, &expected, &actual),
                BreachKind::Expectation,
            );
        }
        self.cursor.advance(&self.case);
    }

    fn count_step(&mut self, reply: Option<&R::Reply>) {
        self.outcome.steps += 1;
        self.outcome.tally.exercise(rules::STDIO_REPLY_ALIVE);
        if let Some(hello) = &self.recording
            && let Some(entry) = self.cursor.get(&self.case)
        {
            let mut moment = Moment {
                number: self.outcome.steps as i64,
                ..Moment::default()
            };
            R::draw(
                self.case.config.get(),
                hello,
                entry.step.get(),
                reply,
                &mut moment,
            );
            self.outcome.trace.extend([moment]);
        }
    }

    fn fail(&mut self, violation: Violation, kind: BreachKind) {
        self.outcome.breach = Some(Breach {
            violation,
            length: self.outcome.steps,
            kind,
        });
    }
}

impl<R: Stepwise> LineJudge for Judging<R> {
    fn take_line(&mut self, line: &[u8], id: u64) -> Result<(), NoReply> {
        reply::parse_step::<R>(line, id).map(|reply| self.take(&reply))
    }

    fn abort(&mut self, mut violation: Violation, kind: BreachKind, in_step: bool) {
        if in_step {
            self.count_step(None);
        } else {
            violation.actual.insert_str(0, "in `reset`: ");
        }
        self.fail(violation, kind);
    }

    fn outcome(&mut self) -> &mut Outcome {
        &mut self.outcome
    }
}

pub fn play<R: Stepwise>(
    session: &mut Session<'_>,
    source: &mut dyn JobSource,
) -> Result<(), Error> {
    if !session.in_process() {
        let lines = Lines {
            begin: |case, session| {
                Box::new(Judging::<R>::new(case, &session.hello, session.settings))
            },
            write_step: write_step::<R>,
        };
        return pipeline::play(lines, session, source);
    }
    while let Some(job) = source.next() {
        let mut judging = Judging::<R>::new(job.case.clone(), &session.hello, session.settings);
        session.pulse.set_case(Some(&job.case));
        match catch_panic(|| session.subject.make::<R>(job.case.config.get())).and_then(|made| made)
        {
            Ok(mut implementation) => {
                while let Some(step) = judging.step() {
                    session.pulse.set_step(judging.outcome.steps + 1);
                    let config = job.case.config.get();
                    match catch_panic(|| {
                        R::take_step(&mut implementation, config, step, &session.hello)
                    }) {
                        Ok(reply) => judging.take(&reply),
                        Err(panic) => judging.abort(
                            Violation::exception("", &panic),
                            BreachKind::Judged,
                            true,
                        ),
                    }
                }
            }
            Err(panic) => {
                judging.abort(Violation::exception("", &panic), BreachKind::Judged, false)
            }
        }
        session.pulse.set_case(None);
        source.done(job, judging.outcome);
    }
    Ok(())
}
