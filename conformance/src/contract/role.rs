//! What a role supplies to the runner.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::ops::RangeInclusive;

use tickspec_spec::Rule;

use super::{Case, CaseFormat, Entry, Hello, Protocol, Situations};
use crate::base::Random;
use crate::net::{Impairment, Sent};

/// A source of cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Engine {
    /// The golden vectors.
    Vectors,
    /// Cases generated from each role's stateful model.
    Models,
    /// Generated cases with damaged and odd datagrams mixed in.
    Fuzz,
    /// Generated cases that bring edges together, such as a full buffer and a large clock.
    Pairs,
    /// Generated matches as people play them: with held keys, pauses, leavers and late joiners.
    Play,
    /// Matches that each lose or repeat one packet of the handshake or the first frames.
    Sweep,
}

impl Engine {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Engine::Vectors => "vectors",
            Engine::Models => "models",
            Engine::Fuzz => "fuzz",
            Engine::Pairs => "pairs",
            Engine::Play => "play",
            Engine::Sweep => "sweep",
        }
    }
}

/// What a generator is asked for.
#[derive(Clone, Copy)]
pub struct CaseRequest<'a> {
    pub hello: &'a Hello,
    /// The case's number. The first few are kept for the long matches.
    pub index: u64,
    /// The network that the user has asked for, in place of random ones.
    pub impairment: Option<&'a Impairment>,
    /// For a sweep: the packets of each of its first [`SURVEYS`] cases, played with no faults.
    pub surveys: &'a [Vec<Sent>],
}

/// How many matches are played to learn which packets a sweep can aim at.
pub const SURVEYS: u64 = 2;

impl<'a> CaseRequest<'a> {
    pub fn new(hello: &'a Hello, index: u64, impairment: Option<&'a Impairment>) -> Self {
        Self {
            hello,
            index,
            impairment,
            surveys: &[],
        }
    }
}

/// A configuration and its steps.
pub type Script<R> = (<R as CaseFormat>::Config, Vec<Entry>);

type Make<R> = fn(&mut Random, &CaseRequest<'_>) -> Script<R>;

/// How one engine makes a role's cases.
pub struct Generator<R: CaseFormat> {
    pub make: Make<R>,
    pub counts: CaseCounts,
}

impl<R: CaseFormat> Generator<R> {
    pub const fn new(make: Make<R>, usual: u64, long: u64) -> Self {
        let counts = CaseCounts { usual, long };
        Self { make, counts }
    }
}

/// How many cases an engine makes by default, and how many of the first are long.
#[derive(Clone, Copy)]
pub struct CaseCounts {
    pub usual: u64,
    pub long: u64,
}

/// The distinct sets of situations that some steps of a case are in, counting from 1.
pub type FindSituations = fn(&Case, RangeInclusive<u64>, &Hello) -> BTreeSet<Situations>;

/// A part that an implementation can play, and how its cases are made and run.
pub trait Role: CaseFormat {
    type Wire: Protocol;

    /// Its engines, besides the vectors. The first is its stateful model.
    const GENERATORS: &'static [(Engine, Generator<Self>)];

    const SITUATIONS: FindSituations;

    /// Whether a case is a whole match on a random network. Then a trace has `explicit_steps`, and
    /// each try costs so much that shrinking gets more time.
    const IS_MATCH: bool = false;

    /// Whether the role's judge can check this rule.
    fn owns(rule: Rule) -> bool {
        rule.chapter() == Self::Wire::NAME
    }
}
