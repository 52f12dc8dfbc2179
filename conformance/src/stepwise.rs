//! Roles whose case is a list of requests to one instance, with a judge for each reply.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use tickspec_spec::rules;

use crate::case::{Case, Entry};
use crate::error::Error;
use crate::hello::Hello;
use crate::panics;
use crate::role::{Feed, Protocol, Role};
use crate::session::{Session, Settings};
use crate::situation::Situations;
use crate::stdio;
use crate::text::{flow, step_text};
use crate::trace::{Arrow, ArrowKind, Moment};
use crate::verdict::{Breach, BreachKind, Judged, Outcome, Tally, Unmet, Violation};

/// No step depends on a reply, which is what lets the runner write ahead.
pub trait Stepwise:
    Role<Wire = Self> + Protocol<Setup = <Self as Role>::Config, Request = <Self as Role>::Step>
{
    type Judge: Judge<Self>;

    /// The same step with its packet as a datagram, if it holds a decoded one.
    fn encoded(_step: &Self::Step) -> Option<Self::Step> {
        None
    }

    /// Draws a step, and its reply if there was one.
    fn draw(
        _config: &Self::Config,
        step: &Self::Step,
        reply: Option<&Self::Reply>,
        moment: &mut Moment,
    ) {
        moment.arrows.push(Arrow::new(ArrowKind::Call, "host", Self::NAME, &step_text(step)));
        moment.arrows.extend(
            reply.map(|reply| Arrow::new(ArrowKind::Sent, Self::NAME, "host", &flow(reply))),
        );
    }
}

/// Follows one case, and names the first rule that a reply breaks. It accepts all that the spec
/// leaves free.
pub trait Judge<R: Stepwise> {
    fn new(config: &R::Config, hello: &Hello) -> Self;

    fn judge(&mut self, step: &R::Step, reply: &R::Reply, tally: &mut Tally) -> Judged;

    /// Compares a reply that has just been accepted with a vector's expectation.
    fn meets(&self, step: &R::Step, reply: &R::Reply, expect: &R::Expect) -> Result<(), Unmet>;

    /// The situations of a step that is about to be judged.
    fn situations(&self, step: &R::Step) -> Situations;
}

/// [`Role::SITUATIONS`] for every stepwise role. The reference plays the case.
pub fn situations<R: Stepwise>(
    case: &Case<R>,
    wanted: RangeInclusive<u64>,
    hello: &Hello,
) -> BTreeSet<Situations> {
    let mut reference = R::reference(&case.config).expect("the case is valid");
    let (mut judge, mut tally) = (R::Judge::new(&case.config, hello), Tally::new(false));
    let steps = case
        .entries
        .iter()
        .flat_map(|entry| std::iter::repeat_n(&*entry.step, entry.repeat as usize));
    let mut found = BTreeSet::new();
    for (number, step) in (1..=*wanted.end()).zip(steps) {
        if wanted.contains(&number) {
            found.insert(judge.situations(step));
        }
        // Where the reference has a feature that the subject lacks, the judge may object.
        if judge.judge(step, &R::drive(&mut reference, step), &mut tally).is_err() {
            break;
        }
    }
    found
}

/// A place in a case's steps.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    entry: usize,
    pub repetition: u32,
}

impl Cursor {
    pub fn get<R: Role>(self, case: &Case<R>) -> Option<&Entry<R>> {
        case.entries.get(self.entry)
    }

    pub fn advance<R: Role>(&mut self, case: &Case<R>) {
        self.repetition += 1;
        if self.get(case).is_some_and(|entry| self.repetition == entry.repeat) {
            *self = Self { entry: self.entry + 1, repetition: 0 };
        }
    }
}

/// One case being judged.
pub struct Trial<R: Stepwise> {
    case: Arc<Case<R>>,
    judge: R::Judge,
    cursor: Cursor,
    record: bool,
    pub outcome: Outcome,
}

impl<R: Stepwise> Trial<R> {
    pub fn new(case: Arc<Case<R>>, hello: &Hello, settings: Settings) -> Self {
        let judge = R::Judge::new(&case.config, hello);
        Self {
            case,
            judge,
            cursor: Cursor::default(),
            record: settings.record,
            outcome: Outcome::new(settings.strict),
        }
    }

    /// The step whose reply is awaited, until the case has ended or failed.
    pub fn step(&self) -> Option<&R::Step> {
        self.cursor
            .get(&self.case)
            .filter(|_| self.outcome.breach.is_none())
            .map(|entry| &*entry.step)
    }

    /// Judges the reply to [`Self::step`].
    pub fn take(&mut self, reply: &R::Reply) {
        self.count_step(Some(reply));
        let Some(Entry { step, expect, .. }) = self.cursor.get(&self.case) else { return };
        let verdict = self.judge.judge(step, reply, &mut self.outcome.tally);
        if let Err(violation) = verdict {
            self.fail(violation, BreachKind::Judged);
        } else if let Some(Err((expected, actual))) =
            expect.as_ref().map(|expect| self.judge.meets(step, reply, expect))
        {
            let rule = self.case.rules.first().copied().unwrap_or(rules::STDIO_REPLY_LINE);
            self.fail(Violation::new(rule, &expected, &actual), BreachKind::Expectation);
        }
        self.cursor.advance(&self.case);
    }

    /// Fails the case because a step, or else `reset`, got no reply that can be judged.
    pub fn abort(&mut self, mut violation: Violation, kind: BreachKind, in_step: bool) {
        if in_step {
            self.count_step(None);
        } else {
            violation.actual.insert_str(0, "in `reset`: ");
        }
        self.fail(violation, kind);
    }

    fn count_step(&mut self, reply: Option<&R::Reply>) {
        self.outcome.steps += 1;
        self.outcome.tally.exercise(rules::STDIO_REPLY_ALIVE);
        if self.record
            && let Some(entry) = self.cursor.get(&self.case)
        {
            let mut moment = Moment { number: self.outcome.steps as i64, ..Moment::default() };
            R::draw(&self.case.config, &entry.step, reply, &mut moment);
            self.outcome.trace.extend([moment]);
        }
    }

    fn fail(&mut self, violation: Violation, kind: BreachKind) {
        self.outcome.breach = Some(Breach { violation, length: self.outcome.steps, kind });
    }
}

/// [`Role::PLAY`] for every stepwise role.
pub fn play<R: Stepwise>(session: &mut Session<'_>, feed: &mut dyn Feed<R>) -> Result<(), Error> {
    if !session.in_process() {
        return stdio::play(session, feed);
    }
    while let Some(job) = feed.next() {
        let mut trial = Trial::new(job.case.clone(), &session.hello, session.settings);
        match panics::catch(|| session.subject.make::<R>(&job.case.config)).and_then(|made| made) {
            Ok(mut implementation) => {
                while let Some(step) = trial.step() {
                    match panics::catch(|| R::drive(&mut implementation, step)) {
                        Ok(reply) => trial.take(&reply),
                        Err(panic) => {
                            trial.abort(Violation::crash(&panic), BreachKind::Judged, true)
                        }
                    }
                }
            }
            Err(panic) => trial.abort(Violation::crash(&panic), BreachKind::Judged, false),
        }
        feed.done(job, trial.outcome);
    }
    Ok(())
}
