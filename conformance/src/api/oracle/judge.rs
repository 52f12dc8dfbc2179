//! A role's judge, one step at a time.

use std::fmt;
use std::sync::Arc;

use super::Step;
use super::sealed::{OwnConfig, OwnStep};
use crate::contract::{
    self, AnyRole, Case, CaseFormat, Entry, Erased, Hello, Stepwise, Tally, Violation,
};
use crate::report::text::rule_text;
use crate::subject::{Session, Settings, Subject};

/// Follows one implementation from its start, and names the first rule that it breaks. It is the
/// judge of `tickspec check`, so it accepts all that the spec leaves free.
pub struct Judge<S: Step> {
    judge: <S::Role as Stepwise>::Judge,
    config: S::Config,
    own_config: Erased,
    hello: Arc<Hello>,
    tally: Tally,
    steps: u64,
    broken: Option<Broken>,
}

/// What a subject declares, if it can play the role.
#[track_caller]
pub(super) fn declarations(subject: &Subject, role: &dyn AnyRole) -> Arc<Hello> {
    let hello = match Session::open(subject, Settings::default()) {
        Ok(session) => session.hello,
        Err(error) => panic!("{error}"),
    };
    if let Err(problem) = role.validate_hello(&hello) {
        panic!("the subject {problem}");
    }
    hello
}

impl<S: Step> Judge<S> {
    /// A judge of an implementation that was made from this configuration.
    ///
    /// # Panics
    ///
    /// If the spec does not allow the configuration.
    #[track_caller]
    pub fn new(subject: &Subject, config: &S::Config) -> Self {
        let (hello, own_config) = (declarations(subject, S::ROLE), S::own_config(config));
        if let Err(problem) = S::Role::validate_config(&own_config) {
            panic!("the spec does not allow {config:?}: {problem}");
        }
        Self {
            judge: contract::Judge::new(&own_config, &hello),
            config: config.clone(),
            own_config: Erased::new(own_config),
            hello,
            tally: Tally::new(false),
            steps: 0,
            broken: None,
        }
    }

    /// Makes a broken SHOULD an error too.
    #[must_use]
    pub fn strict(mut self) -> Self {
        self.tally = Tally::new(true);
        self
    }

    /// Judges what the code did in its next step. The steps may be any, in any order. Once a rule is
    /// broken, every later call returns the same error.
    ///
    /// # Panics
    ///
    /// If the spec does not allow the step, such as one for a seat that the match lacks, or if it needs
    /// something that the subject has not declared. That is a bug in the test.
    #[track_caller]
    pub fn judge(&mut self, step: &S, reply: &S::Reply) -> Result<(), Broken> {
        if self.broken.is_none() {
            let own_step = match self.allowed(step) {
                Ok(own_step) => own_step,
                Err(problem) => panic!("{step:?} cannot be judged: {problem}"),
            };
            let mut reply = S::own_reply(reply, &self.config);
            if let Some(translator) = &self.hello.translator {
                S::Role::translate(&mut reply, translator);
            }
            self.steps += 1;
            let verdict =
                contract::Judge::judge(&mut self.judge, &own_step, &reply, &mut self.tally);
            self.broken = verdict.err().map(|violation| Broken {
                violation: Box::new(violation),
                step: self.steps,
            });
        }
        self.broken.clone().map_or(Ok(()), Err)
    }

    fn allowed(&self, step: &S) -> Result<OwnStep<S::Role>, String> {
        let (step, config) = (
            step.own(&self.config)?,
            self.own_config.get::<OwnConfig<S::Role>>(),
        );
        S::Role::validate_step(config, &step)?;
        let entries = vec![Entry::new(step.clone(), 1)];
        let mut case = Case::new(S::ROLE, String::new(), self.own_config.clone(), entries);
        case.wire = self
            .hello
            .wire
            .as_ref()
            .map(|format| format.name().to_owned());
        case.step_reason(&self.hello)
            .map_or(Ok(step), |reason| Err(format!("it {reason}")))
    }
}

/// A broken rule. It displays the rule's text, and what was expected and done.
#[derive(Clone)]
pub struct Broken {
    violation: Box<Violation>,
    step: u64,
}

impl Broken {
    /// The rule's id, such as `room.tail.length`.
    pub fn rule(&self) -> &'static str {
        self.violation.rule.id()
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Violation {
            rule,
            expected,
            actual,
            ..
        } = &*self.violation;
        writeln!(
            f,
            "{rule} is broken in step {}\n{}",
            self.step,
            rule_text(*rule, 2)
        )?;
        writeln!(f, "  expected: {expected}\n  actual:   {actual}")
    }
}

/// As it displays, so that `unwrap` tells the whole story.
impl fmt::Debug for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Broken {}
