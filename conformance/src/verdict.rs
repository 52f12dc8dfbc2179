//! What a judge finds.

use std::panic::Location;

use serde::Serialize;
use serde_json::Value;
use tickspec_spec::{Level, Rule, rules};

use crate::match_record::MatchRecord;
use crate::text::{clip, flow, to_json};
use crate::trace::Trace;

/// A broken rule.
#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: Rule,
    pub expected: String,
    pub actual: String,
    /// Which check of the judge failed. It tells failures under one rule apart.
    pub check: &'static Location<'static>,
}

impl Violation {
    #[track_caller]
    pub fn new(rule: Rule, expected: &str, actual: &str) -> Self {
        Self {
            rule,
            expected: clip(expected, 600),
            actual: clip(actual, 600),
            check: Location::caller(),
        }
    }

    /// The implementation raised an exception, panicked, exited or hung.
    pub fn crash(what_happened: &str) -> Self {
        Self::new(rules::STDIO_REPLY_ALIVE, "a reply", what_happened)
    }

    /// An adapter's line is not the reply that was due.
    pub fn bad_line(problem: &str) -> Self {
        Self::new(
            rules::STDIO_REPLY_LINE,
            "one line of JSON, as the role's chapter gives it",
            problem,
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

impl Tally {
    pub fn new(strict: bool) -> Self {
        Self { strict, counts: [0; Rule::COUNT], warnings: Vec::new() }
    }

    /// Notes that the situation which a rule is about has arisen, and was judged.
    pub fn exercise(&mut self, rule: Rule) {
        self.counts[rule.index()] += 1;
    }

    #[cold]
    pub fn broken(&mut self, violation: Violation) -> Judged {
        if self.strict || violation.rule.level() == Level::Must {
            return Err(violation);
        }
        if self.warnings.iter().all(|warning| warning.rule != violation.rule) {
            self.warnings.push(violation);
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
        return Err($crate::verdict::Violation::new(
            $rule,
            &$crate::verdict::words!($expected),
            &$crate::verdict::words!($actual),
        ))
    };
}

/// Exercises a rule, and breaks it unless a condition holds. The texts are made only then.
macro_rules! require {
    ($tally:expr, $rule:expr, $holds:expr, $expected:expr, $actual:expr) => {{
        let (rule, holds): (tickspec_spec::Rule, bool) = ($rule, $holds);
        $tally.exercise(rule);
        if !holds {
            let (expected, actual) =
                ($crate::verdict::words!($expected), $crate::verdict::words!($actual));
            $tally.broken($crate::verdict::Violation::new(rule, &expected, &actual))?;
        }
    }};
}

pub(crate) use {fail, require, words};

/// A reply that the spec may allow, but a vector's `expect` does not: expected, then actual.
pub type Unmet = (String, String);

/// Compares only the keys that `expected` has. Floats have the tolerances of the spec.
pub fn meets(expected: &impl Serialize, actual: &impl Serialize) -> Result<(), Unmet> {
    fn within(expected: &Value, actual: &Value, tolerance: f64) -> bool {
        match (expected, actual) {
            (Value::Null, _) => true,
            (Value::Object(expected), Value::Object(actual)) => {
                expected.iter().all(|(key, expected)| {
                    let tolerance = match key.as_str() {
                        "x" | "y" => crate::roles::TOLERANCE.into(),
                        "game_time" => {
                            crate::roles::time_tolerance(expected.as_f64().unwrap_or(0.0))
                        }
                        _ => 0.0,
                    };
                    within(expected, actual.get(key).unwrap_or(&Value::Null), tolerance)
                })
            }
            (Value::Array(expected), Value::Array(actual)) => {
                expected.len() == actual.len()
                    && expected.iter().zip(actual).all(|(a, b)| within(a, b, tolerance))
            }
            _ => match (expected.as_f64(), actual.as_f64()) {
                (Some(expected), Some(actual)) => (expected - actual).abs() <= tolerance,
                _ => expected == actual,
            },
        }
    }
    let (expected, mut actual) = (without_nulls(to_json(expected)), to_json(actual));
    if within(&expected, &actual, 0.0) {
        return Ok(());
    }
    if let (Some(expected), Some(actual)) = (expected.as_object(), actual.as_object_mut()) {
        actual.retain(|key, _| expected.contains_key(key));
    }
    Err((flow(&expected), flow(&actual)))
}

/// A value without the keys that are null, at any depth.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => map
            .into_iter()
            .filter(|(_, item)| !item.is_null())
            .map(|(key, item)| (key, without_nulls(item)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        scalar => scalar,
    }
}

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
            steps: 0,
            tally: Tally::new(strict),
            breach: None,
            trace: Trace::default(),
            logs: Vec::new(),
            skip_reason: None,
            record: None,
        }
    }
}

/// How what happened falls short of what a run set out to test.
#[derive(Clone, Debug, Default)]
pub struct Shortfalls {
    /// Each of these leaves nothing to trust, so the run is no pass.
    pub hollow: Vec<String>,
    /// Each of these only narrows a pass.
    pub limits: Vec<String>,
}

impl Shortfalls {
    pub fn hollow(&mut self, why: impl Into<String>) {
        self.hollow.push(why.into());
    }

    pub fn limit(&mut self, why: impl Into<String>) {
        self.limits.push(why.into());
    }
}
