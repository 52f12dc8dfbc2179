//! Roles whose case is a list of requests to one instance, with a judge for each reply.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::{
    Arrow, ArrowKind, Case, CaseFormat, Hello, Judged, Moment, Protocol, Role, Situations, Tally,
    Unmet,
};
use crate::base::{flow, step_text};
use crate::wire::translator::Translator;

/// No step depends on a reply, which is what lets the runner write ahead.
pub trait Stepwise:
    Role<Wire = Self>
    + Protocol<Setup = <Self as CaseFormat>::Config, Request = <Self as CaseFormat>::Step>
{
    type Judge: Judge<Self>;

    /// The same step with its packet as a datagram, if it holds a decoded one.
    fn encoded(_config: &Self::Config, _step: &Self::Step, _hello: &Hello) -> Option<Self::Step> {
        None
    }

    /// Replaces the datagrams in a reply with the messages that the user's code finds in them.
    fn translate(_reply: &mut Self::Reply, _translator: &Translator) {}

    /// Takes a step on an implementation in this process, in the user's format.
    fn take_step(
        implementation: &mut Self::Api,
        config: &Self::Config,
        step: &Self::Step,
        hello: &Hello,
    ) -> Self::Reply {
        if hello.wire.is_none() && hello.translator.is_none() {
            return Self::drive(implementation, step);
        }
        let encoded = Self::encoded(config, step, hello);
        let mut reply = Self::drive(implementation, encoded.as_ref().unwrap_or(step));
        if let Some(translator) = &hello.translator {
            Self::translate(&mut reply, translator);
        }
        reply
    }

    /// Draws a step, and its reply if there was one.
    fn draw(
        _config: &Self::Config,
        _hello: &Hello,
        step: &Self::Step,
        reply: Option<&Self::Reply>,
        moment: &mut Moment,
    ) {
        moment.arrows.push(Arrow::new(
            ArrowKind::Call,
            "host",
            Self::NAME,
            &step_text(step),
        ));
        moment.arrows.extend(
            reply.map(|reply| Arrow::new(ArrowKind::Sent, Self::NAME, "host", &flow(reply))),
        );
    }
}

/// Follows one case, and names the first rule that a reply breaks. It accepts all that the spec
/// leaves free.
pub trait Judge<R: CaseFormat + Protocol> {
    fn new(config: &R::Config, hello: &Hello) -> Self;

    fn judge(&mut self, step: &R::Step, reply: &R::Reply, tally: &mut Tally) -> Judged;

    /// Compares a reply that has just been accepted with a vector's expectation.
    fn meets(&self, step: &R::Step, reply: &R::Reply, expect: &R::Expect) -> Result<(), Unmet>;

    /// The situations of a step that is about to be judged.
    fn situations(&self, step: &R::Step) -> Situations;
}

/// [`Role::SITUATIONS`] for every stepwise role. The reference plays the case.
pub fn stepwise_situations<R: Stepwise>(
    case: &Case,
    wanted: RangeInclusive<u64>,
    hello: &Hello,
) -> BTreeSet<Situations> {
    let hello = &Hello {
        translator: None,
        ..hello.clone()
    };
    let mut reference = R::reference(case.config.get()).expect("the case is valid");
    if let Some(format) = &hello.wire {
        reference = R::translated(reference, case.config.get(), format);
    }
    let (mut judge, mut tally) = (R::Judge::new(case.config.get(), hello), Tally::new(false));
    let steps = case
        .entries
        .iter()
        .flat_map(|entry| std::iter::repeat_n(entry.step.get(), entry.repeat as usize));
    let mut found = BTreeSet::new();
    for (number, step) in (1..=*wanted.end()).zip(steps) {
        if wanted.contains(&number) {
            found.insert(judge.situations(step));
        }
        let reply = R::take_step(&mut reference, case.config.get(), step, hello);
        // Where the reference has a feature that the subject lacks, the judge may object.
        if judge.judge(step, &reply, &mut tally).is_err() {
            break;
        }
    }
    found
}
