//! What a judge finds.

use std::panic::Location;

use tickspec_spec::{Rule, rules};

use crate::base::{clip, hide_secrets};

/// Stands between the lines of an exception, since a violation's texts are one line each.
pub const NEXT_LINE: &str = " | ";

/// A broken rule.
#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: Rule,
    pub expected: String,
    pub actual: String,
    /// Which check of the judge failed. It tells failures under one rule apart.
    pub check: &'static Location<'static>,
    /// How bad it is, where that has a measure. The worst that was seen is shown.
    pub extent: u64,
    /// The rule that was broken first, where breaking that breaks this one.
    pub through: Option<Rule>,
    /// It is boxed, since every judge returns one of these.
    pub detail: Option<Box<Detail>>,
    /// Whether it may be the cause of whatever the same case breaks later.
    pub spoils: bool,
    /// Whether the match had to be played until a deadline to show it.
    pub is_overdue: bool,
}

#[derive(Clone, Debug)]
pub enum Detail {
    /// Of a crash, the one line that says what went wrong.
    Message(String),
    /// What else was seen that helps to find the cause.
    Evidence(String),
}

impl Violation {
    #[track_caller]
    pub fn new(rule: Rule, expected: &str, actual: &str) -> Self {
        Self {
            rule,
            expected: clip(expected, 600),
            actual: clip(actual, 600),
            check: Location::caller(),
            extent: 0,
            through: None,
            detail: None,
            spoils: false,
            is_overdue: false,
        }
    }

    pub fn message(&self) -> Option<&str> {
        match self.detail.as_deref()? {
            Detail::Message(message) => Some(message),
            Detail::Evidence(_) => None,
        }
    }

    pub fn evidence(&self) -> Option<&str> {
        match self.detail.as_deref()? {
            Detail::Message(_) => None,
            Detail::Evidence(evidence) => Some(evidence),
        }
    }

    /// The same, as the way in which a wider rule is broken.
    pub fn into_breach_of(mut self, wider: Rule) -> Self {
        self.expected += &format!(" ({})", self.rule);
        self.through = Some(self.rule);
        self.rule = wider;
        self
    }

    /// The implementation gave no reply.
    pub fn crash(what_happened: &str) -> Self {
        let what_happened = hide_secrets(what_happened);
        let lines = Vec::from_iter(what_happened.lines().map(str::trim));
        Self::new(rules::STDIO_REPLY_ALIVE, "a reply", &lines.join(NEXT_LINE))
    }

    /// Whether one bug is likely to be behind both this and what the same case breaks later. So it is
    /// for the rules of one group, such as `replica.own`.
    pub fn explains(&self, later: &Self) -> bool {
        let group = |rule: Rule| rule.id().rsplit_once('.').map(|(group, _)| group);
        self.spoils || group(self.rule) == group(later.rule)
    }

    /// An adapter's line is not the reply that was due.
    pub fn bad_line(problem: &str) -> Self {
        Self::new(
            rules::STDIO_REPLY_LINE,
            "one line of JSON, as the role's chapter gives it",
            &hide_secrets(problem),
        )
    }
}

pub type Judged<T = ()> = Result<T, Violation>;

/// A format string, or any other expression that can be shown.
macro_rules! words {
    ($text:literal) => {
        format!($text)
    };
    ($text:expr) => {
        $text.to_string()
    };
}

/// Returns a violation of a MUST: `fail!(rule, expected, actual)`.
macro_rules! fail {
    ($rule:expr, $expected:expr, $actual:expr) => {
        return Err($crate::contract::Violation::new(
            $rule,
            &$crate::contract::words!($expected),
            &$crate::contract::words!($actual),
        ))
    };
}

/// Exercises a rule, and breaks it unless a condition holds. The texts are made only then.
macro_rules! require {
    ($tally:expr, $rule:expr, $holds:expr, $expected:expr, $actual:expr) => {{
        let (rule, holds): (tickspec_spec::Rule, bool) = ($rule, $holds);
        $tally.exercise(rule);
        if !holds {
            let expected = $crate::contract::words!($expected);
            let actual = $crate::contract::words!($actual);
            $tally.broken($crate::contract::Violation::new(rule, &expected, &actual))?;
        }
    }};
}

/// Judges by a rule after which the case may go on: `endure!(tally, judge_something(tally))`.
macro_rules! endure {
    ($tally:expr, $verdict:expr) => {{
        let verdict = $verdict;
        $tally.endure(verdict)?;
    }};
}

pub(crate) use {endure, fail, require, words};

/// A reply that the spec may allow, but a vector's `expect` does not: expected, then actual.
pub type Unmet = (String, String);
