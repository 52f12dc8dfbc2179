//! A role's models as a proptest strategy, which the runner's own shrinker shrinks.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::Step;
use super::judge::declarations;
use crate::base::Random;
use crate::contract::{self, AnyRole, CaseRequest, Hello, ORDINARY};
use crate::runner::shrink::{Shrinker, Trial};
use crate::subject::Subject;

/// Longer cases are left to a check, since a test runs hundreds.
const MAX_STEPS: u64 = 3000;

/// A configuration, and steps to take in order on an implementation made from it.
#[derive(Clone)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Case<S: Step> {
    pub config: S::Config,
    pub steps: Vec<S>,
}

impl<S: Step> Case<S> {
    pub(super) fn of(case: &contract::Case, hello: &Hello) -> Self {
        let config = S::public_config(case.config.get());
        let steps = case.entries.iter().flat_map(|entry| {
            let step = S::public(entry.step.get(), &config, hello);
            std::iter::repeat_n(step, entry.repeat as usize)
        });
        Self {
            steps: steps.collect(),
            config,
        }
    }
}

/// A line for each step, or for each run of equal steps.
impl<S: Step> fmt::Debug for Case<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.config)?;
        let lines = Vec::from_iter(self.steps.iter().map(|step| format!("{step:?}")));
        let mut number = 1;
        for run in lines.chunk_by(|one, other| one == other) {
            write!(f, "\n{number:>5}. {}", run[0])?;
            if run.len() > 1 {
                write!(f, ", {} times", run.len())?;
            }
            number += run.len();
        }
        Ok(())
    }
}

/// The generated cases of `tickspec check`, but for those of over 3,000 steps. They use only the
/// features, settings and packets that the subject declares.
///
/// A failing case shrinks to fewer steps, smaller numbers and a smaller configuration, and stays one
/// that the spec allows.
///
/// # Panics
///
/// If the subject fixes a setting at a value that the spec does not allow.
#[track_caller]
pub fn cases<S: Step>(subject: &Subject) -> impl Strategy<Value = Case<S>> + Clone + use<S> {
    Cases {
        hello: declarations(subject, S::ROLE),
        step: PhantomData,
    }
}

pub(super) fn generate(role: &'static dyn AnyRole, hello: &Hello, seed: u64) -> contract::Case {
    let mut rng = Random::new(seed);
    let (engine, _) = rng.pick(&role.generators());
    let request = CaseRequest::new(hello, ORDINARY + u64::from(rng.u32()), None);
    role.generate(engine, seed, &request).truncated(MAX_STEPS)
}

#[derive(Clone, Debug)]
struct Cases<S> {
    hello: Arc<Hello>,
    step: PhantomData<S>,
}

impl<S: Step> Strategy for Cases<S> {
    type Tree = Tree<S>;
    type Value = Case<S>;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let seed = proptest::num::u64::ANY.new_tree(runner)?.current();
        Ok(Tree {
            best: Arc::new(generate(S::ROLE, &self.hello, seed)),
            candidate: None,
            search: None,
            hello: self.hello.clone(),
            step: PhantomData,
        })
    }
}

/// proptest says how a candidate did by what it calls next: `simplify` if it failed, and `complicate`
/// if it passed. The shrinker wants to ask instead, so it runs on a thread of its own.
struct Tree<S> {
    /// The smallest case that is known to fail.
    best: Arc<contract::Case>,
    candidate: Option<Arc<contract::Case>>,
    /// The shrinker's candidates, and whether each failed.
    search: Option<(Receiver<Arc<contract::Case>>, Sender<bool>)>,
    hello: Arc<Hello>,
    step: PhantomData<S>,
}

impl<S> Tree<S> {
    /// Tells the shrinker how its candidate did, and takes its next.
    fn advance(&mut self, has_failed: bool) {
        let (candidates, verdicts) = self.search.get_or_insert_with(|| {
            let ((ask, candidates), (verdicts, answers)) = (mpsc::channel(), mpsc::channel());
            let trial = Asking {
                ask,
                answers,
                is_dropped: false,
            };
            let mut shrinker = Shrinker::new(&self.best, self.hello.clone(), trial);
            std::thread::spawn(move || shrinker.run());
            (candidates, verdicts)
        });
        if let Some(tried) = self.candidate.take() {
            verdicts.send(has_failed).ok();
            if has_failed {
                self.best = tried;
            }
        }
        self.candidate = candidates.recv().ok();
    }
}

impl<S: Step> ValueTree for Tree<S> {
    type Value = Case<S>;

    fn current(&self) -> Case<S> {
        Case::of(self.candidate.as_ref().unwrap_or(&self.best), &self.hello)
    }

    fn simplify(&mut self) -> bool {
        self.advance(true);
        self.candidate.is_some()
    }

    /// With no candidate left, the last change is back to the best case.
    fn complicate(&mut self) -> bool {
        let has_candidate = self.candidate.is_some();
        if has_candidate {
            self.advance(false);
        }
        has_candidate
    }
}

struct Asking {
    ask: Sender<Arc<contract::Case>>,
    answers: Receiver<bool>,
    /// Whether proptest has stopped shrinking.
    is_dropped: bool,
}

impl Trial for Asking {
    fn fails(
        &mut self,
        candidate: Arc<contract::Case>,
        _: &contract::Case,
    ) -> Option<Arc<contract::Case>> {
        self.ask.send(candidate.clone()).ok();
        let answer = self.answers.recv();
        self.is_dropped = answer.is_err();
        answer.ok()?.then_some(candidate)
    }

    fn is_spent(&self) -> bool {
        self.is_dropped
    }
}
