//! What a role supplies to the runner.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use tickspec_spec::Rule;

use super::{Case, CaseCounts, CaseFormat, CaseRequest, Engine, Entry, Hello, Named, Situations};
use crate::base::Random;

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

/// The distinct sets of situations that some steps of a case are in, counting from 1.
pub type FindSituations = fn(&Case, RangeInclusive<u64>, &Hello) -> BTreeSet<Situations>;

/// A part that an implementation can play, and how its cases are made and run.
pub trait Role: CaseFormat {
    type Wire: Named;

    /// Its engines, besides the vectors. The first is its stateful model.
    const GENERATORS: &'static [(Engine, Generator<Self>)];

    const SITUATIONS: FindSituations;

    /// The situations that tell its bugs apart, if not all do.
    const CAUSES: Option<&[&str]> = None;

    /// Whether a case is a whole match on a random network. Then a trace has `explicit_steps`, and
    /// each try costs so much that shrinking gets more time.
    const IS_MATCH: bool = false;

    /// Whether its matches are played by real programs, on a real clock. Then no two plays of a case
    /// are alike, and case 0 opens every run, to show that the game starts.
    const IS_LIVE: bool = false;

    /// Whether the role's judge can check this rule.
    fn owns(rule: Rule) -> bool {
        rule.chapter() == Self::Wire::ROLE
    }
}
