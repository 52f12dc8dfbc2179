//! The result of a run.

use std::collections::{BTreeMap, BTreeSet};

use tickspec_spec::Rule;

use super::Shard;
use crate::base::{Error, clip, count, is_interrupted, is_zero};
use crate::contract::{Engine, Hello, MatchRecord, Pairs, Shortfalls, Tally, Trace, Violation};

/// How many of a reproduction's last entries a failure holds.
pub(crate) const KEPT_ENTRIES: usize = 1000;

/// What came of a case, from least to most worth telling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Skipped(String),
    Passed,
    /// It failed as the known-failures file says, for this reason.
    Known(String),
    Failed(Rule),
}

/// A vector, or all the cases that one engine generated for a role.
#[derive(Clone, Debug)]
pub(crate) struct CaseResult {
    pub role: &'static str,
    pub id: String,
    pub cases: u64,
    pub seconds: f64,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub known: u64,
    /// Those of the known failures that were judged to their end all the same.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub known_to_the_end: u64,
    /// Replies that were judged.
    pub steps: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.known = self.known.saturating_add(other.known);
        self.known_to_the_end = self.known_to_the_end.saturating_add(other.known_to_the_end);
        self.steps = self.steps.saturating_add(other.steps);
    }
}

impl Counts {
    pub fn add(&mut self, status: &Status, cases: u64) {
        *match status {
            Status::Skipped(_) => &mut self.skipped,
            Status::Passed => &mut self.passed,
            Status::Known(_) => &mut self.known,
            Status::Failed(_) => &mut self.failed,
        } += cases;
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RoleSummary {
    pub name: &'static str,
    pub counts: Counts,
    pub skip_reasons: BTreeMap<String, u64>,
    /// Whether the run ended before its default cases did.
    pub is_unfinished: bool,
    /// Whether a case was played, and gave no verdict.
    pub has_doubts: bool,
    /// Those that had a case.
    pub engines: BTreeSet<Engine>,
    pub matches: Option<MatchRecord>,
    /// Filled only on request.
    pub pairs: Pairs,
}

/// A broken SHOULD.
#[derive(Clone, Debug)]
pub(crate) struct Warning {
    pub violation: Violation,
    /// The first of the cases that broke it worst, and how many broke it at all.
    pub case: String,
    pub cases: u64,
}

/// One way to fail, with its smallest reproduction.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub role: &'static str,
    pub violation: Violation,
    /// The case that the reproduction came from, and how many cases failed in this way.
    pub case: String,
    pub cases: u64,
    pub case_ids: Vec<String>,
    /// The other rules that the case broke.
    pub also: Vec<Rule>,
    /// Whether only a vector's `expect` refused the reply.
    pub is_expectation: bool,
    pub config: String,
    /// The last steps, and how many times each is repeated.
    pub entries: Vec<(String, u32)>,
    pub steps: u64,
    pub trace: Trace,
    pub logs: Vec<String>,
    /// Whether it failed again, alone, in a fresh process.
    pub confirmed: bool,
    pub notes: Vec<String>,
    /// The saved file, and the command that replays it.
    pub repro: Option<String>,
    pub replay: Option<String>,
}

impl Failure {
    /// One case's, with no reproduction.
    pub fn new(role: &'static str, case: String, violation: Violation) -> Self {
        Self {
            role,
            violation,
            cases: 1,
            case_ids: vec![case.clone()],
            case,
            also: Vec::new(),
            is_expectation: false,
            config: String::new(),
            entries: Vec::new(),
            steps: 0,
            trace: Trace::default(),
            logs: Vec::new(),
            confirmed: true,
            notes: Vec::new(),
            repro: None,
            replay: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RuleStatus {
    Passed,
    Warned,
    Known,
    Failed,
    /// With the reason.
    Unchecked(String),
}

impl RuleStatus {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Warned => "warned",
            Self::Known => "known",
            Self::Failed => "failed",
            Self::Unchecked(_) => "unchecked",
        }
    }
}

/// The result of a run. It displays as the text that `tickspec check` prints.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) name: String,
    pub(crate) seed: u64,
    pub(crate) seconds: f64,
    pub(crate) roles: Vec<RoleSummary>,
    pub(crate) cases: Vec<CaseResult>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) tally: Tally,
    /// Why each rule that was never exercised was not.
    pub(crate) unchecked: BTreeMap<Rule, String>,
    /// For each known failure that happened, by its index: a rule that it broke, and in how many
    /// cases.
    pub(crate) known_hits: BTreeMap<usize, (Rule, u64)>,
    pub(crate) known_cases_run: BTreeSet<usize>,
    /// Entries of the known-failures file that no longer hold. Each fails the run.
    pub(crate) stale: Vec<String>,
    pub(crate) notes: Vec<String>,
    /// The rules of the roles that ran.
    pub(crate) concerned: BTreeSet<Rule>,
    /// Where a user's case cites a rule that it did not exercise.
    pub(crate) idle_citations: Vec<String>,
    pub(crate) shortfalls: Shortfalls,
    /// The adapter broke the protocol, or would not start again.
    pub(crate) error: Option<Error>,
    /// Only a check has one.
    pub(crate) shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Conclusion {
    Pass,
    Fail,
    /// No rule was seen to be broken, but too little was tested to say more.
    Inconclusive,
}

impl Report {
    /// Whether everything that ran conforms, and enough ran for that to mean something.
    pub fn passed(&self) -> bool {
        self.conclusion() == Conclusion::Pass
    }

    /// The id of each rule that was broken.
    pub fn broken_rules(&self) -> Vec<&'static str> {
        let mut rules = Vec::new();
        let failures = self.failures.iter();
        for rule in failures.map(|failure| failure.violation.rule.id()) {
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        rules
    }

    pub(crate) fn conclusion(&self) -> Conclusion {
        if !self.failures.is_empty() || !self.stale.is_empty() {
            Conclusion::Fail
        } else if self.error.is_some() || !self.shortfalls.hollow.is_empty() {
            Conclusion::Inconclusive
        } else {
            Conclusion::Pass
        }
    }

    /// Adds to the warning of the same rule, if there is one, and keeps the worse example.
    pub(crate) fn warn(&mut self, new: Warning) {
        let mut earlier = self.warnings.iter_mut();
        let Some(old) = earlier.find(|old| old.violation.rule == new.violation.rule) else {
            return self.warnings.push(new);
        };
        let cases = old.cases.saturating_add(new.cases);
        if new.violation.extent > old.violation.extent {
            *old = new;
        }
        old.cases = cases;
    }

    /// Whether it ended before its cases did.
    pub(crate) fn has_stopped(&self, fails_fast: bool) -> bool {
        self.error.is_some() || is_interrupted() || (fails_fast && !self.failures.is_empty())
    }

    /// Why the run is no pass, whatever else it found.
    pub(crate) fn obstacles(&self) -> Vec<String> {
        let is_shown = self
            .broken_rules()
            .contains(&tickspec_spec::rules::STDIO_REPLY_LINE.id());
        let error = self.error.iter().filter(|_| !is_shown);
        let first_line = |error: &Error| error.to_string().lines().take(1).collect();
        error
            .map(first_line)
            .chain(self.shortfalls.hollow.iter().cloned())
            .collect()
    }

    pub(crate) fn new(name: &str, seed: u64) -> Self {
        Self {
            name: if name.is_empty() {
                "the adapter".to_owned()
            } else {
                clip(name, 100)
            },
            seed,
            seconds: 0.0,
            roles: Vec::new(),
            cases: Vec::new(),
            failures: Vec::new(),
            warnings: Vec::new(),
            tally: Tally::new(false),
            unchecked: BTreeMap::new(),
            known_hits: BTreeMap::new(),
            known_cases_run: BTreeSet::new(),
            stale: Vec::new(),
            notes: Vec::new(),
            concerned: BTreeSet::new(),
            idle_citations: Vec::new(),
            shortfalls: Shortfalls::default(),
            error: None,
            shard: None,
        }
    }

    /// For a run that has no result.
    pub(crate) fn empty(why: Error) -> Self {
        let unchecked = Rule::all().map(|rule| (rule, "nothing ran".to_owned()));
        Self {
            unchecked: unchecked.collect(),
            error: Some(why),
            ..Self::new("no result", 0)
        }
    }

    /// For a judge that watches traffic, and has no cases: makes a case of each rule that is broken
    /// or checked.
    pub(crate) fn list_rules(&mut self, role: &'static str, command: &str, steps: u64) {
        let mut counts = Counts {
            steps,
            ..Counts::default()
        };
        for rule in Rule::all() {
            let status = match self.status(rule) {
                RuleStatus::Unchecked(_) => continue,
                RuleStatus::Failed => Status::Failed(rule),
                _ => Status::Passed,
            };
            self.unchecked.remove(&rule);
            counts.add(&status, 1);
            let id = format!("{role}/{command}/{rule}");
            self.cases.push(CaseResult {
                role,
                id,
                cases: 1,
                seconds: 0.0,
                status,
            });
        }
        self.roles.push(RoleSummary {
            name: role,
            counts,
            ..RoleSummary::default()
        });
    }

    /// Puts the user's names for the members in what the judges said.
    pub(crate) fn reword(&mut self, hello: &Hello) {
        let failures = self.failures.iter_mut().map(|own| &mut own.violation);
        let violations = failures.chain(self.warnings.iter_mut().map(|own| &mut own.violation));
        for Violation {
            rule,
            expected,
            actual,
            ..
        } in violations
        {
            let is_ours = ["codec", "room", "lockstep_client"].contains(&rule.chapter());
            if let Some(format) = hello.wire.as_ref().filter(|_| is_ours) {
                *expected = format.reworded(expected);
                *actual = format.reworded(actual);
            }
        }
    }

    pub(crate) fn totals(&self) -> Counts {
        let mut totals = Counts::default();
        for role in &self.roles {
            totals += role.counts;
        }
        totals
    }

    pub(crate) fn roles_with_cases(&self) -> impl Iterator<Item = &RoleSummary> {
        self.roles.iter().filter(|role| self.has_cases(role.name))
    }

    pub(crate) fn has_cases(&self, role: &str) -> bool {
        self.cases.iter().any(|case| case.role == role)
    }

    /// Says why, if no case ran.
    pub(crate) fn nothing_ran(&self) -> Option<String> {
        let Counts {
            passed,
            failed,
            known,
            skipped,
            ..
        } = self.totals();
        let reasons: Vec<&str> = self
            .roles
            .iter()
            .flat_map(|role| role.skip_reasons.keys())
            .map(String::as_str)
            .collect();
        ([passed, failed, known] == [0; 3]).then(|| match skipped {
            0 => "nothing is selected; `tickspec list` shows the cases".to_owned(),
            _ => {
                format!(
                    "nothing ran: {} skipped ({})",
                    count(skipped, "case"),
                    reasons.join("; ")
                )
            }
        })
    }

    pub(crate) fn status(&self, rule: Rule) -> RuleStatus {
        if self
            .failures
            .iter()
            .any(|failure| failure.violation.rule == rule)
        {
            RuleStatus::Failed
        } else if self.known_hits.values().any(|&(broken, _)| broken == rule) {
            RuleStatus::Known
        } else if self
            .warnings
            .iter()
            .any(|warning| warning.violation.rule == rule)
        {
            RuleStatus::Warned
        } else {
            self.unchecked
                .get(&rule)
                .map_or(RuleStatus::Passed, |reason| {
                    RuleStatus::Unchecked(reason.clone())
                })
        }
    }

    /// The unchecked rules, grouped by the reason.
    pub(crate) fn unchecked_by_reason(&self) -> Vec<(String, Vec<Rule>)> {
        let mut groups: Vec<(String, Vec<Rule>)> = Vec::new();
        for rule in Rule::all() {
            let RuleStatus::Unchecked(reason) = self.status(rule) else {
                continue;
            };
            match groups.iter_mut().find(|(other, _)| *other == reason) {
                Some((_, rules)) => rules.push(rule),
                None => groups.push((reason, vec![rule])),
            }
        }
        groups
    }

    pub(crate) fn ran(&self, role: &str) -> bool {
        self.roles.iter().any(|result| result.name == role)
    }
}
