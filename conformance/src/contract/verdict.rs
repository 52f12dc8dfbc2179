//! What a judge finds.

use std::panic::Location;

use tickspec_spec::{Level, Rule, rules};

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
    /// How bad it is, where that has a measure. Of a rule's warnings, the worst is shown.
    pub extent: u64,
    /// The rule that was broken first, where breaking that breaks this one.
    pub through: Option<Rule>,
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
        }
    }

    /// The implementation raised an exception, panicked, exited or hung.
    pub fn crash(what_happened: &str) -> Self {
        let what_happened = hide_secrets(what_happened);
        let lines = Vec::from_iter(what_happened.lines().map(str::trim));
        Self::new(rules::STDIO_REPLY_ALIVE, "a reply", &lines.join(NEXT_LINE))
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

/// How often each rule was put to the test, and the SHOULDs that were broken.
#[derive(Clone, Debug)]
pub struct Tally {
    strict: bool,
    pub counts: [u64; Rule::COUNT],
    pub warnings: Vec<Violation>,
}

impl Default for Tally {
    fn default() -> Self {
        Self::new(false)
    }
}

impl Tally {
    pub fn new(strict: bool) -> Self {
        Self {
            strict,
            counts: [0; Rule::COUNT],
            warnings: Vec::new(),
        }
    }

    /// Notes that the situation which a rule is about has arisen, and was judged.
    pub fn exercise(&mut self, rule: Rule) {
        self.counts[rule.index()] += 1;
    }

    pub fn times(&self, rule: Rule) -> u64 {
        self.counts[rule.index()]
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.times(rule) > 0
    }

    #[cold]
    pub fn broken(&mut self, violation: Violation) -> Judged {
        if self.strict || violation.rule.level() == Level::Must {
            return Err(violation);
        }
        let mut earlier = self.warnings.iter_mut();
        match earlier.find(|warning| warning.rule == violation.rule) {
            Some(warning) if violation.extent > warning.extent => *warning = violation,
            Some(_) => {}
            None => self.warnings.push(violation),
        }
        Ok(())
    }

    pub fn add_counts(&mut self, other: &Tally) {
        for (total, count) in self.counts.iter_mut().zip(other.counts) {
            *total += count;
        }
    }
}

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

pub(crate) use {fail, require, words};

/// A reply that the spec may allow, but a vector's `expect` does not: expected, then actual.
pub type Unmet = (String, String);
