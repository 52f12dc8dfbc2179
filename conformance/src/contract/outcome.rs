//! What came of a case, and how a run falls short of what it set out to test.

use super::{MatchRecord, Tally, Trace, Violation};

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
    pub breach: Option<Breach>,
    /// Filled only when the session is recording.
    pub trace: Trace,
    /// The adapter's last log lines, if it died.
    pub logs: Vec<String>,
    /// Why the case showed nothing, though it was played.
    pub skip_reason: Option<&'static str>,
    /// What happened in it, if it was a match.
    pub record: Option<MatchRecord>,
}

impl Outcome {
    pub fn new(strict: bool) -> Self {
        Self {
            tally: Tally::new(strict),
            ..Self::default()
        }
    }
}

/// How what happened falls short of what a run set out to test.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Shortfalls {
    /// Each of these leaves nothing to trust, so the run is no pass.
    pub hollow: Vec<String>,
    /// Each of these only narrows a pass.
    pub limits: Vec<String>,
}

impl Shortfalls {
    pub fn hollow(&mut self, why: impl Into<String>) {
        push_new(&mut self.hollow, why.into());
    }

    pub fn limit(&mut self, why: impl Into<String>) {
        push_new(&mut self.limits, why.into());
    }

    pub fn append(&mut self, other: Self) {
        other.hollow.into_iter().for_each(|why| self.hollow(why));
        other.limits.into_iter().for_each(|why| self.limit(why));
    }
}

fn push_new(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}
