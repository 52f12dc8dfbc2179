//! What a role supplies to the runner.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Debug;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickspec_spec::Rule;

use crate::case::{Case, Entry};
use crate::dice::Dice;
use crate::error::Error;
use crate::hello::Hello;
use crate::network::Weather;
use crate::quirk::Quirk;
use crate::runner::Engine;
use crate::session::Session;
use crate::situation::Situations;
use crate::verdict::Outcome;

/// Anything that is stored in a file or sent to an adapter.
pub trait Data: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// How an implementation of a role is driven, in process or over stdio.
pub trait Protocol: Sized + 'static {
    /// The role's name.
    const NAME: &'static str;
    /// The `config` of `reset`.
    type Setup: Data + JsonSchema;
    /// An enum whose variant names are the `op`s.
    type Request: Data + JsonSchema;
    type Reply: Data + JsonSchema;
    /// The public trait that a Rust implementation has.
    type Api: ?Sized;

    fn drive(implementation: &mut Self::Api, request: &Self::Request) -> Self::Reply;

    /// The reference implementation, or why it refuses the configuration.
    fn reference(setup: &Self::Setup) -> Result<Box<Self::Api>, String>;

    /// The role's known faults and legal variants.
    const QUIRKS: &'static [Quirk];
    /// An implementation with the quirk at this index of [`Self::QUIRKS`].
    fn quirky(setup: &Self::Setup, quirk: usize) -> Box<Self::Api>;

    /// A faster way to read and write its commonest lines.
    const SHORTCUT: Option<Shortcut<Self>> = None;

    /// Adds to a `hello` what the reference, or a quirk, has to declare for this role.
    fn introduce(_hello: &mut Hello, _quirk: Option<usize>) {}
}

/// Each function takes or writes the part of a line that follows its id, with packets as bytes.
/// `None` leaves a line to serde.
pub struct Shortcut<P: Protocol> {
    pub write_request: fn(&P::Request, &mut Vec<u8>) -> Option<()>,
    pub read_request: fn(&[u8]) -> Option<P::Request>,
    pub write_reply: fn(&P::Reply, &mut Vec<u8>),
    pub read_reply: fn(&[u8]) -> Option<P::Reply>,
}

/// What a step asks of an implementation beyond the core of its role.
#[derive(Default)]
pub struct Needs {
    pub feature: Option<&'static str>,
    pub bytes: bool,
}

/// What a generator is asked for.
#[derive(Clone, Copy)]
pub struct Brief<'a> {
    pub hello: &'a Hello,
    /// The case's number. The first few are kept for the long matches.
    pub index: u64,
    /// The network that the user has asked for, in place of random ones.
    pub weather: Option<&'a Weather>,
}

/// A case on its way through a subject.
pub struct Job<R: Role> {
    pub case: std::sync::Arc<Case<R>>,
    /// Its place in the run, which breaks ties in the same way at any `--jobs`.
    pub order: (Engine, u64),
    /// Whether its last steps have been cut off, so that it cannot pass.
    pub is_cut: bool,
}

/// Where [`Role::PLAY`] takes its jobs from, and returns them to.
pub trait Feed<R: Role> {
    fn next(&mut self) -> Option<Job<R>>;
    fn done(&mut self, job: Job<R>, outcome: Outcome);
    /// Takes back a job that was not run, to give it out again.
    fn retry(&mut self, job: Job<R>);
}

/// A feed of a fixed list of jobs.
pub struct JobList<R: Role> {
    pub waiting: VecDeque<Job<R>>,
    pub finished: Vec<(Job<R>, Outcome)>,
}

impl<R: Role> JobList<R> {
    pub fn new(jobs: impl IntoIterator<Item = Job<R>>) -> Self {
        Self { waiting: jobs.into_iter().collect(), finished: Vec::new() }
    }
}

impl<R: Role> Feed<R> for JobList<R> {
    fn next(&mut self) -> Option<Job<R>> {
        self.waiting.pop_front()
    }

    fn done(&mut self, job: Job<R>, outcome: Outcome) {
        self.finished.push((job, outcome));
    }

    fn retry(&mut self, job: Job<R>) {
        self.waiting.push_back(job);
    }
}

/// A configuration and its steps.
pub type Script<R> = (<R as Role>::Config, Vec<Entry<R>>);

/// How one engine makes a role's cases.
pub struct Generator<R: Role> {
    pub make: fn(&mut Dice, &Brief<'_>) -> Script<R>,
    /// How many it makes by default, and how many of the first are long.
    pub cases: u64,
    pub long_cases: u64,
}

/// The distinct sets of situations that some steps of a case are in, counting from 1.
pub type FindSituations<R> = fn(&Case<R>, RangeInclusive<u64>, &Hello) -> BTreeSet<Situations>;

/// Runs jobs until the feed has no more.
pub type Play<R> = fn(&mut Session<'_>, &mut dyn Feed<R>) -> Result<(), Error>;

/// A part that an implementation can play, and how its cases are made and run.
pub trait Role: Sized + Sync + 'static {
    type Wire: Protocol;
    type Config: Data + Default;
    type Step: Data + PartialEq;
    type Expect: Data;

    /// Its engines, besides the vectors. The first is its stateful model.
    const GENERATORS: &'static [(Engine, Generator<Self>)];
    const PLAY: Play<Self>;
    const SITUATIONS: FindSituations<Self>;

    /// Whether a case is a whole match on a random network. Then a trace has `explicit_steps`, and
    /// each try costs so much that shrinking gets more time.
    const IS_MATCH: bool = false;

    /// Whether the role's judge can check this rule.
    fn owns(rule: Rule) -> bool {
        rule.chapter() == Self::Wire::NAME
    }

    /// Refuses a `hello` that does not say what the role needs to know.
    fn validate_hello(_hello: &Hello) -> Result<(), String> {
        Ok(())
    }

    /// Moves the settings that are free so that they suit those that are fixed.
    fn settle(_config: &mut Self::Config, _hello: &Hello) {}

    fn validate_config(config: &Self::Config) -> Result<(), String>;

    /// Refuses a step that the spec does not allow the runner to send. A judge must give a sound
    /// verdict on any sequence of steps that pass, since the shrinker will try anything.
    fn validate_step(config: &Self::Config, step: &Self::Step) -> Result<(), String>;

    /// Refuses steps that are valid one by one, but not together.
    fn validate_entries(_entries: &[Entry<Self>]) -> Result<(), String> {
        Ok(())
    }

    /// Refuses an expectation that could never be compared with anything.
    fn validate_expect(_config: &Self::Config, _expect: &Self::Expect) -> Result<(), String> {
        Ok(())
    }

    fn needs(_config: &Self::Config, _step: &Self::Step) -> Needs {
        Needs::default()
    }

    /// Why an implementation cannot run a case, besides its features, packet form and `fixed`.
    fn unsupported(
        _config: &Self::Config,
        _entries: &[Entry<Self>],
        _hello: &Hello,
    ) -> Option<String> {
        None
    }

    /// Adapts a step to a configuration that the shrinker has made smaller.
    fn fit(_config: &Self::Config, _step: &mut Self::Step) {}

    /// Simpler forms of a step that the shrinker cannot reach by making its numbers and lists smaller.
    fn simpler(_config: &Self::Config, _step: &Self::Step) -> Vec<Self::Step> {
        Vec::new()
    }
}
