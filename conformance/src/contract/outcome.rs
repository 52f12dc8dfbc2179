//! What came of a case.

use super::{MatchRecord, Tally, Trace, Violation};
use crate::base::Error;

/// How a case failed.
#[derive(Clone, Debug)]
pub struct Breach {
    pub violation: Violation,
    /// How many of the case's steps it takes to get there.
    pub length: u64,
    pub kind: BreachKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BreachKind {
    /// The judge refused a reply, or the implementation reported an exception.
    Judged,
    /// The judge refused what a program did on a real clock, which a busy machine may explain.
    Timed,
    /// Only a vector's `expect` refused the reply, so the case cannot be shrunk.
    Expectation,
    Exited,
    Hung,
    /// A line could not be matched with its request, so the process was ended.
    Garbled,
}

/// What came of one case.
#[derive(Default)]
pub struct Outcome {
    /// How many replies were judged.
    pub steps: u64,
    pub tally: Tally,
    /// The last rule that it broke, and in order, those that it had gone on after.
    pub breach: Option<Breach>,
    pub earlier_breaches: Vec<Breach>,
    /// Whether it broke a rule, and was judged to its end all the same.
    pub has_endured: bool,
    /// Filled only when the session is recording.
    pub trace: Trace,
    /// The adapter's last log lines, if it died.
    pub logs: Vec<String>,
    /// Why the case showed nothing, though it was played.
    pub skip_reason: Option<&'static str>,
    /// What happened in it, if it was a match.
    pub record: Option<MatchRecord>,
    /// How often it failed, if its driver has repeated it already.
    pub rate: Option<Rate>,
}

impl Outcome {
    pub fn new(strict: bool) -> Self {
        Self {
            tally: Tally::new(strict),
            ..Self::default()
        }
    }

    pub fn breaches(&self) -> impl Iterator<Item = &Breach> {
        self.earlier_breaches.iter().chain(&self.breach)
    }
}

/// Of a case that is not the same each time.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub failed: u64,
    pub played: u64,
}

/// Why a match stopped before its time.
pub enum Halt {
    Broken(Violation, BreachKind),
    /// A node timed out, and the network was to blame.
    Excused,
    /// A node has rightly ended the match.
    Over,
    /// The netcode is such that no verdict is possible, for this reason.
    Unjudgeable(String),
    /// The session's time or its steps have run out, or the run has been stopped.
    OutOfTime,
    Fatal(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Violation> for Halt {
    fn from(violation: Violation) -> Self {
        Self::Broken(violation, BreachKind::Judged)
    }
}
