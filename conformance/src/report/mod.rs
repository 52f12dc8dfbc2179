//! The result of a run, and its formats.

pub mod html;
pub mod json;
pub mod junit;
pub mod sweep;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use tickspec_spec::Rule;

use crate::file::known::Known;
use crate::hello::Hello;
use crate::roles::ROLES;
use crate::runner::Options;
use crate::text::{clip, count, suggestion};
use crate::trace::Trace;
use crate::verdict::{Tally, Violation};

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
    pub status: Status,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub known: u64,
    /// Replies that were judged.
    pub steps: u64,
}

impl Counts {
    pub fn add(&mut self, status: &Status) {
        *match status {
            Status::Skipped(_) => &mut self.skipped,
            Status::Passed => &mut self.passed,
            Status::Known(_) => &mut self.known,
            Status::Failed(_) => &mut self.failed,
        } += 1;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RoleResult {
    pub name: &'static str,
    pub counts: Counts,
    pub skip_reasons: BTreeMap<String, u64>,
}

/// A broken SHOULD.
#[derive(Clone, Debug)]
pub(crate) struct Warning {
    pub violation: Violation,
    /// The first case that broke it, and how many did.
    pub case: String,
    pub cases: u64,
}

/// One bug, with its smallest reproduction.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub role: &'static str,
    pub violation: Violation,
    /// The case that the reproduction came from, and how many cases failed in this way.
    pub case: String,
    pub cases: u64,
    /// Other rules that seem to be broken by the same bug.
    pub also: Vec<Rule>,
    pub config: String,
    /// Each step, and how many times it is repeated.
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
    pub(crate) roles: Vec<RoleResult>,
    pub(crate) cases: Vec<CaseResult>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) tally: Tally,
    /// Why each rule that was never exercised was not.
    pub(crate) unchecked: BTreeMap<Rule, String>,
    /// For each known failure that happened, by its index: a rule that it broke, and in how many cases.
    pub(crate) known_hits: BTreeMap<usize, (Rule, u64)>,
    pub(crate) known_cases_run: BTreeSet<usize>,
    /// Entries of the known-failures file that no longer hold. Each fails the run.
    pub(crate) stale: Vec<String>,
    pub(crate) notes: Vec<String>,
}

impl Report {
    /// Whether everything that ran conforms.
    pub fn passed(&self) -> bool {
        self.failures.is_empty() && self.stale.is_empty()
    }

    /// The id of each rule that was broken.
    pub fn broken_rules(&self) -> Vec<&'static str> {
        self.failures.iter().flat_map(|failure| failure.rules()).map(Rule::id).collect()
    }

    /// The report as `--format json` prints it.
    pub fn to_json(&self) -> String {
        json::render(self)
    }

    pub(crate) fn new(hello: &Hello, seed: u64) -> Self {
        Self {
            name: if hello.name.is_empty() {
                "the adapter".to_owned()
            } else {
                clip(&hello.name, 100)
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
        }
    }

    pub(crate) fn totals(&self) -> Counts {
        let sum =
            |field: fn(&Counts) -> u64| self.roles.iter().map(|role| field(&role.counts)).sum();
        Counts {
            passed: sum(|c| c.passed),
            failed: sum(|c| c.failed),
            skipped: sum(|c| c.skipped),
            known: sum(|c| c.known),
            steps: sum(|c| c.steps),
        }
    }

    pub(crate) fn roles_with_cases(&self) -> impl Iterator<Item = &RoleResult> {
        self.roles.iter().filter(|role| self.cases.iter().any(|case| case.role == role.name))
    }

    /// Says why, if no case ran.
    pub(crate) fn nothing_ran(&self) -> Option<String> {
        let Counts { passed, failed, known, skipped, .. } = self.totals();
        let reasons: Vec<&str> = self
            .roles
            .iter()
            .flat_map(|role| role.skip_reasons.keys())
            .map(String::as_str)
            .collect();
        (passed + failed + known == 0).then(|| match skipped {
            0 => "nothing is selected; `tickspec list` shows the cases".to_owned(),
            _ => {
                format!("nothing ran: {} skipped ({})", count(skipped, "case"), reasons.join("; "))
            }
        })
    }

    pub(crate) fn status(&self, rule: Rule) -> RuleStatus {
        if self.failures.iter().any(|failure| failure.rules().any(|broken| broken == rule)) {
            RuleStatus::Failed
        } else if self.known_hits.values().any(|&(broken, _)| broken == rule) {
            RuleStatus::Known
        } else if self.warnings.iter().any(|warning| warning.violation.rule == rule) {
            RuleStatus::Warned
        } else {
            self.unchecked
                .get(&rule)
                .map_or(RuleStatus::Passed, |reason| RuleStatus::Unchecked(reason.clone()))
        }
    }

    /// The unchecked rules, grouped by the reason.
    pub(crate) fn unchecked_by_reason(&self) -> Vec<(String, Vec<Rule>)> {
        let mut groups: Vec<(String, Vec<Rule>)> = Vec::new();
        for rule in Rule::all() {
            let RuleStatus::Unchecked(reason) = self.status(rule) else { continue };
            match groups.iter_mut().find(|(other, _)| *other == reason) {
                Some((_, rules)) => rules.push(rule),
                None => groups.push((reason, vec![rule])),
            }
        }
        groups
    }

    /// Works out what went unchecked, and which known failures no longer hold.
    pub(crate) fn finish(&mut self, hello: &Hello, options: &Options, is_check: bool) {
        for rule in Rule::all() {
            if let Some(reason) =
                self.why_unchecked(rule, hello, options.fail_fast && !self.passed())
            {
                self.unchecked.insert(rule, reason);
            }
        }
        for (index, known) in options.known.iter().enumerate() {
            let place = clip(&known.place, 200);
            if let Some(&(_, cases)) = self.known_hits.get(&index) {
                self.notes.push(format!(
                    "{place}: {} failed as known: {}",
                    count(cases, "case"),
                    clip(&known.reason, 200)
                ));
            } else if let Some(problem) = self.why_stale(index, known, options, is_check) {
                self.stale.push(format!("{place}: {problem}"));
            }
        }
    }

    fn ran(&self, role: &str) -> bool {
        self.roles.iter().any(|result| result.name == role)
    }

    fn why_unchecked(&self, rule: Rule, hello: &Hello, has_stopped: bool) -> Option<String> {
        let role = ROLES.iter().find(|role| role.owns(rule)).map(|role| role.name());
        Some(match (role, rule.feature()) {
            (Some(role), _) if !hello.plays(role) => "the role is not implemented".to_owned(),
            (Some(role), _) if !self.ran(role) && has_stopped => {
                "the run stopped at a failure".to_owned()
            }
            (Some(role), _) if !self.ran(role) => "the role was not selected".to_owned(),
            _ if self.tally.counts[rule.index()] > 0 => return None,
            (_, Some(feature)) if !hello.has(feature) => {
                format!("the feature `{feature}` is not declared")
            }
            _ if rule.bytes_only() && !hello.takes_bytes() => {
                "packets are messages, not bytes".to_owned()
            }
            (None, _) if rule.chapter() == "stdio" => "no adapter process was used".to_owned(),
            (None, _) => "no role covers this chapter".to_owned(),
            _ => "no case that ran exercised it".to_owned(),
        })
    }

    /// Judges a known failure that did not happen. A run that leaves cases out proves nothing of them.
    fn why_stale(
        &self,
        index: usize,
        known: &Known,
        options: &Options,
        is_check: bool,
    ) -> Option<String> {
        let complete = is_check && options.is_complete();
        let Some(case) = &known.case else {
            let rule = known.rule?;
            let could_break =
                |role: &&&dyn crate::roles::AnyRole| role.owns(rule) || rule.chapter() == "stdio";
            let all_ran = options.roles.is_empty()
                || ROLES.iter().filter(could_break).all(|role| self.ran(role.name()));
            return (complete && all_ran).then(|| match self.unchecked.get(&rule) {
                Some(reason) => format!("{rule} is not checked ({reason}), so this entry is stale"),
                None => format!("{rule} now passes, so remove this entry"),
            });
        };
        let name = clip(case, 100);
        if self.known_cases_run.contains(&index) {
            return Some(format!("{name} no longer fails as this entry says, so remove it"));
        }
        let vectors: Vec<String> = ROLES
            .iter()
            .flat_map(|role| role.vectors().unwrap_or_default())
            .map(|vector| vector.id)
            .collect();
        if is_check && !vectors.contains(case) && !ROLES.iter().any(|role| role.generates(case)) {
            return Some(format!(
                "there is no case {name}, so this entry is stale{}",
                suggestion(case, vectors.iter().map(String::as_str))
            ));
        }
        let role_was_wanted = options.roles.is_empty()
            || options.roles.iter().any(|role| case.split('/').next() == Some(role));
        (complete && role_was_wanted)
            .then(|| format!("{name} does not run for this implementation, so this entry is stale"))
    }
}

impl Failure {
    pub fn rules(&self) -> impl Iterator<Item = Rule> {
        std::iter::once(self.violation.rule).chain(self.also.iter().copied())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", anstream::adapter::strip_str(&text::render(self, false)))
    }
}
