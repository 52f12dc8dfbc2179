//! What a role's requests, replies and cases are made of.

use std::marker::PhantomData;
use std::mem::discriminant;
use std::sync::Arc;

use tickspec_spec::Rule;

use super::{Engine, Entry, Hello, Needs};
use crate::base::{Data, Hex, Random, step_text};
use crate::net::Impairment;
use crate::wire::Format;

/// How an implementation of a role is driven, in process or over stdio.
pub trait Protocol: Sized + 'static {
    /// The role's name.
    const NAME: &'static str;
    /// The `config` of `reset`.
    type Setup: Data;
    /// An enum whose variant names are the `op`s.
    type Request: Data;
    type Reply: Data;
    /// The public trait that a Rust implementation has.
    type Api: ?Sized;

    fn drive(implementation: &mut Self::Api, request: &Self::Request) -> Self::Reply;

    /// The reference implementation, or why it refuses the configuration.
    fn reference(setup: &Self::Setup) -> Result<Box<Self::Api>, String>;

    /// An implementation of tickspec's own packets, made to speak a user's format.
    fn translated(own: Box<Self::Api>, _: &Self::Setup, _: &Arc<Format>) -> Box<Self::Api> {
        own
    }

    /// A faster way to read and write its commonest lines.
    const SHORTCUT: Option<Shortcut<Self>> = None;
}

/// Whatever gives a role its name: its protocol, if it has one.
pub trait Named {
    const ROLE: &'static str;
}

impl<P: Protocol> Named for P {
    const ROLE: &'static str = P::NAME;
}

/// Each function takes or writes the part of a line that follows its id, with packets as bytes.
/// `None` leaves a line to serde.
pub struct Shortcut<P: Protocol> {
    pub write_request: fn(&P::Request, &mut Vec<u8>) -> Option<()>,
    pub read_request: fn(&[u8]) -> Option<P::Request>,
    pub write_reply: fn(&P::Reply, &mut Vec<u8>),
    pub read_reply: fn(&[u8]) -> Option<P::Reply>,
}

/// The data of a role's cases, and what makes it valid.
pub trait CaseFormat: Sized + Sync + 'static {
    type Config: Data + Default;
    type Step: Data + PartialEq;
    type Expect: Data;

    /// Whether a wire file describes its packets.
    const IS_LOCKSTEP: bool = false;

    /// Refuses a `hello` that does not say what the role needs to know.
    fn validate_hello(_hello: &Hello) -> Result<(), String> {
        Ok(())
    }

    /// Refuses a network that the user has confined to a link which none of its matches has.
    fn validate_impairment(_impairment: &Impairment, _hello: &Hello) -> Result<(), String> {
        Ok(())
    }

    /// Moves the settings that are free so that they suit those that are fixed.
    fn settle(_config: &mut Self::Config, _hello: &Hello) {}

    fn validate_config(config: &Self::Config) -> Result<(), String>;

    /// Refuses a step that the spec does not allow the runner to send. A judge must give a sound
    /// verdict on any sequence of steps that pass, since the shrinker will try anything.
    fn validate_step(config: &Self::Config, step: &Self::Step) -> Result<(), String>;

    /// Refuses steps that are valid one by one, but not together.
    fn validate_entries(_entries: &[Entry]) -> Result<(), String> {
        Ok(())
    }

    /// Refuses an expectation that could never be compared with anything.
    fn validate_expect(_config: &Self::Config, _expect: &Self::Expect) -> Result<(), String> {
        Ok(())
    }

    fn needs(_config: &Self::Config, _step: &Self::Step) -> Needs {
        Needs::default()
    }

    /// What a user's wire format can carry in place of a step. `None` leaves it as it is.
    fn carried(_step: &Self::Step, _format: &Format) -> Option<Vec<Self::Step>> {
        None
    }

    /// A step that gives the implementation this datagram, if the role takes any.
    fn delivery(
        _config: &Self::Config,
        _datagram: Hex,
        _hello: &Hello,
        _rng: &mut Random,
    ) -> Option<Self::Step> {
        None
    }

    /// A step for people, with the user's names.
    fn show(_config: &Self::Config, step: &Self::Step, _hello: &Hello) -> String {
        step_text(step)
    }

    /// Whether an implementation gets this engine's cases.
    fn runs(_engine: Engine, _hello: &Hello) -> bool {
        true
    }

    /// Why an implementation cannot run a case, besides its features, packet form and `fixed`.
    fn unsupported(_config: &Self::Config, _entries: &[Entry], _hello: &Hello) -> Option<String> {
        None
    }

    /// What an implementation has not declared, and so is not tested for, with how to declare it.
    fn untested(_hello: &Hello) -> Option<String> {
        None
    }

    /// What an implementation lacks for a rule to be checked, besides a feature.
    fn lacks_for(_rule: Rule, _hello: &Hello) -> Option<&'static str> {
        None
    }

    /// Whether such a lack leaves a rule nothing to be about, so that nothing is missed by not checking it.
    fn is_mooting(_lack: &str) -> bool {
        false
    }

    /// Whether the netcode has a server of its own, for a role of whole matches.
    fn has_server(_hello: &Hello) -> bool {
        false
    }

    fn is_same_kind(one: &Self::Step, other: &Self::Step) -> bool {
        discriminant(one) == discriminant(other)
    }

    /// Adapts a step of one configuration to another, which the shrinker has made smaller.
    fn fit(_before: &Self::Config, _config: &Self::Config, _step: &mut Self::Step) {}

    /// Simpler forms of a case that need several of its steps changed at once.
    fn simpler_together(_entries: &[Entry], _hello: &Hello) -> Vec<Vec<Entry>> {
        Vec::new()
    }

    /// Simpler forms of a step that the shrinker cannot reach by making its numbers and lists
    /// smaller.
    fn simpler(_config: &Self::Config, _step: &Self::Step, _hello: &Hello) -> Vec<Self::Step> {
        Vec::new()
    }
}

/// Collects the steps of a generated case.
pub struct Steps<R>(pub Vec<Entry>, PhantomData<R>);

impl<R: CaseFormat> Steps<R> {
    pub fn new() -> Self {
        Self(Vec::new(), PhantomData)
    }

    pub fn push(&mut self, step: R::Step) {
        self.repeat(step, 1);
    }

    pub fn repeat(&mut self, step: R::Step, count: u32) {
        match self.0.last_mut() {
            Some(last) if *last.step.get::<R::Step>() == step => last.repeat += count,
            _ if count == 0 => {}
            _ => self.0.push(Entry::new(step, count)),
        }
    }
}
