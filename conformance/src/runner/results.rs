//! What has come of one role's cases so far, in memory that does not grow with their number.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tickspec_spec::{Rule, rules};

use super::group::{FailedCases, Group, Suspect};
use super::symptom::Symptom;
use crate::base::clip;
use crate::contract::{
    AnyRole, Breach, BreachKind, Case, Engine, MatchRecord, Outcome, Pairs, Situations, Tally,
    Violation,
};
use crate::drive::{Job, Order};
use crate::file::known::Known;
use crate::report::{CaseResult, Counts, Report, RoleSummary, Status, Warning};

pub const DIED_TOO_OFTEN: &str = "the adapter died too often";
pub const WAS_SLOW_ONCE: &str = "a reply was late, and was not when the case was run again";
pub const IS_UNCONFIRMED: &str =
    "it seemed to fail, but that was not confirmed when it was run again";
pub const FAILED_ENOUGH: &str = "many matches had failed already; add `--time 10m` to run more";
pub const HAS_FAILED_TROUBLE: &str =
    "one with only some of its kinds of trouble had failed already";

/// Past these, failing cases are only counted, and are told apart only by the check that failed.
const MAX_LISTED_CASES: usize = 100_000;
const MAX_GROUPS: usize = 1000;

/// A case that has been run.
pub struct Played {
    pub job: Job,
    pub outcome: Outcome,
    /// The case that the same process ran before it.
    pub previous: Option<Arc<Case>>,
    pub seconds: f64,
    /// Those of the step that failed.
    pub situations: Situations,
    pub pairs: Pairs,
}

#[derive(Default)]
pub struct RoleResults {
    role: &'static str,
    /// Then every case has a result of its own.
    is_live: bool,
    /// How many vectors there are, each of which may be played several times.
    vectors: u64,
    counts: Counts,
    tally: Tally,
    /// An entry for each vector, and one for each engine that generates.
    results: BTreeMap<Order, CaseResult>,
    /// By the user's file, if there is one, and by how they fail.
    groups: BTreeMap<(Option<String>, Symptom, Situations), Group>,
    listed_cases: usize,
    /// How many cases have failed, other than as known, and their steps.
    pub failed_cases: u64,
    pub failed_steps: u64,
    pub failed_fuzz_cases: u64,
    /// The situations of each case of real programs that has failed.
    failed_situations: BTreeSet<Situations>,
    /// Whether some that were dealt were called off.
    pub has_lost_cases: bool,
    has_doubts: bool,
    warnings: BTreeMap<Rule, (Order, Warning)>,
    skip_reasons: BTreeMap<String, u64>,
    /// How many cases each known failure covered, by its index.
    known_hits: BTreeMap<usize, (Rule, u64)>,
    /// The known failures whose case ran.
    known_cases_run: Vec<usize>,
    idle_citations: BTreeSet<String>,
    /// The user's cases whose faults were not all played as they are written.
    cut_short: BTreeSet<String>,
    pub matches: Option<MatchRecord>,
    pairs: Pairs,
}

impl RoleResults {
    pub fn new(role: &dyn AnyRole, vectors: u64) -> Self {
        Self {
            role: role.name(),
            is_live: role.is_live(),
            vectors,
            ..Self::default()
        }
    }

    fn result(&mut self, (engine, index): Order, id: &str) -> &mut CaseResult {
        let own_index = match engine {
            Engine::Vectors => Some(index % self.vectors),
            _ => self.is_live.then_some(index),
        };
        self.results
            .entry((engine, own_index.unwrap_or(0)))
            .or_insert_with(|| {
                let id = if own_index.is_some() {
                    id.to_owned()
                } else {
                    format!("{}/{}", self.role, engine.name())
                };
                let status = Status::Skipped(String::new());
                CaseResult {
                    role: self.role,
                    id,
                    cases: 0,
                    seconds: 0.0,
                    status,
                }
            })
    }

    fn set_status(&mut self, order: Order, id: &str, status: &Status, cases: u64) {
        self.counts.add(status, cases);
        let result = self.result(order, id);
        result.cases += cases;
        if *status > result.status {
            result.status = status.clone();
        }
    }

    /// Gives failed cases their status.
    pub fn settle(&mut self, cases: &FailedCases, status: &Status) {
        for (&order, id) in &cases.ids {
            self.set_status(order, id, status, 1);
        }
        for (&engine, &count) in &cases.unlisted {
            self.set_status((engine, 0), "", status, count);
        }
    }

    /// Takes back failed cases that show nothing.
    pub fn withdraw(&mut self, cases: &FailedCases, reason: &str) {
        self.has_doubts = true;
        *self.skip_reasons.entry(reason.to_owned()).or_default() += cases.count();
        self.settle(cases, &Status::Skipped(reason.to_owned()));
    }

    /// Puts failed cases down to an entry of the known failures.
    pub fn excuse(&mut self, cases: &FailedCases, rule: Rule, index: usize, known: &[Known]) {
        self.known_hits.entry(index).or_insert((rule, 0)).1 += cases.count();
        self.settle(cases, &Status::Known(known[index].reason.clone()));
    }

    pub fn has_failure(&self) -> bool {
        !self.groups.is_empty()
    }

    /// Whether a case of real programs has failed with only some of these.
    pub fn has_failed_with_fewer(&self, situations: &Situations) -> bool {
        let mut failed = self.failed_situations.iter();
        failed.any(|fewer| fewer.len() < situations.len() && fewer.is_subset(situations))
    }

    pub fn take_groups(&mut self) -> Vec<Group> {
        std::mem::take(&mut self.groups).into_values().collect()
    }

    pub fn skip(&mut self, order: Order, id: &str, reason: &str) {
        *self.skip_reasons.entry(reason.to_owned()).or_default() += 1;
        self.set_status(order, id, &Status::Skipped(reason.to_owned()), 1);
    }

    pub fn record(&mut self, played: Played, known: &[Known]) {
        let Played {
            job:
                Job {
                    case,
                    order,
                    is_cut,
                },
            mut outcome,
            previous,
            situations,
            ..
        } = played;
        let id = case.id();
        self.result(order, &id).seconds += played.seconds;
        self.pairs.extend(played.pairs);
        self.counts.steps += outcome.steps;
        self.tally.add_counts(&outcome.tally);
        for violation in outcome.tally.warnings.iter().cloned() {
            self.warn(violation, order, &id);
        }
        let was_fuzzed = outcome
            .record
            .as_ref()
            .is_some_and(|record| record.fuzzed > 0);
        if let Some(record) = &mut outcome.record {
            record.name(&id);
            if order.0 == Engine::Sweep {
                record.discount();
            }
            self.matches.get_or_insert_default().add(record);
        }
        let skip_reason = if is_cut {
            Some(DIED_TOO_OFTEN)
        } else {
            outcome.skip_reason
        };
        if let (None, Some(reason)) = (&outcome.breach, skip_reason) {
            // Real programs that show too little have still been played, which is no mistake of usage.
            self.has_doubts |= self.is_live;
            return self.skip(order, &id, reason);
        }
        self.known_cases_run
            .extend((0..known.len()).filter(|&index| known[index].case.as_ref() == Some(&id)));
        if case.file.is_some()
            && outcome
                .record
                .as_ref()
                .is_some_and(MatchRecord::was_cut_short)
        {
            self.cut_short.insert(clip(&id, 100));
        }
        if outcome.breach.is_none() {
            if case.file.is_some() {
                for rule in case.rules.iter() {
                    if !outcome.tally.has(*rule) && rule.chapter() != "stdio" {
                        let citation =
                            format!("{} cites {rule}, but did not exercise it", clip(&id, 100));
                        self.idle_citations.insert(citation);
                    }
                }
            }
            return self.set_status(order, &id, &Status::Passed, 1);
        }
        let mut reason = None;
        let mut unknown = Vec::new();
        for breach in outcome.breaches() {
            match self.accept_as_known(breach, &id, known) {
                Some(own) => reason = Some(own),
                None => unknown.push(breach),
            }
        }
        if let (Some(reason), []) = (reason, &unknown[..]) {
            self.counts.known_to_the_end += u64::from(outcome.has_endured);
            return self.set_status(order, &id, &Status::Known(reason), 1);
        }
        self.failed_cases += 1;
        // One that comes with its rate has failed before its trouble.
        if self.is_live && outcome.rate.is_none() {
            self.failed_situations.insert(situations.clone());
        }
        // A match that went on to its end has seldom waited for a deadline.
        if !outcome.has_endured || unknown.iter().any(|breach| breach.violation.is_overdue) {
            self.failed_steps += outcome.steps;
        }
        self.failed_fuzz_cases += u64::from(was_fuzzed);
        for (index, breach) in unknown.iter().enumerate() {
            if unknown[..index]
                .iter()
                .any(|earlier| earlier.violation.explains(&breach.violation))
            {
                continue;
            }
            let mut suspect = Suspect {
                order,
                previous: previous.clone(),
                situations: situations.clone(),
                ..Suspect::for_breach(case.clone(), breach, &outcome)
            };
            if outcome
                .breach
                .as_ref()
                .is_some_and(|last| std::ptr::eq(last, *breach))
            {
                suspect.trace = outcome.trace.clone();
            }
            self.file(suspect, index == 0);
        }
    }

    fn warn(&mut self, violation: Violation, order: Order, id: &str) {
        let new = Warning {
            violation,
            case: id.to_owned(),
            cases: 0,
        };
        let (first, warning) = self
            .warnings
            .entry(new.violation.rule)
            .or_insert((order, new.clone()));
        let is_worse = new.violation.extent.cmp(&warning.violation.extent);
        if is_worse.then(Order::cmp(first, &order)).is_gt() {
            *first = order;
            *warning = Warning {
                cases: warning.cases,
                ..new
            };
        }
        warning.cases += 1;
    }

    /// Returns the reason of an entry that accepts it.
    fn accept_as_known(&mut self, breach: &Breach, id: &str, known: &[Known]) -> Option<String> {
        let rule = breach.violation.rule;
        let mut reason = None;
        // A line that cannot be read shows nothing of the netcode, so there is nothing to accept.
        for (index, known) in known.iter().enumerate() {
            if known.covers(id, &breach.violation) && rule != rules::STDIO_REPLY_LINE {
                self.known_hits.entry(index).or_insert((rule, 0)).1 += 1;
                reason = Some(known.reason.clone());
            }
        }
        reason
    }

    /// `gives_status` says that this is the first rule that its case is blamed for.
    fn file(&mut self, mut suspect: Suspect, gives_status: bool) {
        let id = suspect.case.id();
        // What crashed tells one crash from another, and not the situation.
        if suspect.breach.violation.message().is_some() {
            suspect.situations.clear();
        }
        let worst = (id.clone(), suspect.breach.violation.clone());
        let mut key = (
            suspect.case.file.clone(),
            Symptom::of(&suspect.breach),
            suspect.situations.clone(),
        );
        if self.groups.len() >= MAX_GROUPS && !self.groups.contains_key(&key) {
            key.1.gist.clear();
            key.2.clear();
        }
        // Any hang may be the machine's doing, so each is tried again by itself.
        if suspect.breach.kind == BreachKind::Hung {
            key.1.gist = id.clone();
        }
        let order = suspect.order;
        let mut group = match self.groups.remove(&key) {
            Some(old) => {
                let rank = |suspect: &Suspect| (suspect.cost, suspect.order);
                Group {
                    suspect: std::cmp::min_by_key(old.suspect, suspect, rank),
                    cases: old.cases,
                }
            }
            None => Group {
                suspect,
                cases: FailedCases::default(),
            },
        };
        group.cases.note_worst(Some(worst));
        if self.listed_cases < MAX_LISTED_CASES || order.0 == Engine::Vectors {
            self.listed_cases += 1;
            let cases = &mut group.cases;
            let ids = if gives_status {
                &mut cases.ids
            } else {
                &mut cases.seconded
            };
            ids.insert(order, id);
        } else if gives_status {
            *group.cases.unlisted.entry(order.0).or_default() += 1;
        }
        self.groups.insert(key, group);
    }

    /// Adds all but the failures to a report.
    pub fn file_in(self, report: &mut Report, is_unfinished: bool) {
        report
            .notes
            .extend(self.matches.iter().flat_map(MatchRecord::notes));
        if let Some(first) = self.cut_short.first() {
            let others = match self.cut_short.len() - 1 {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let text = format!(
                "a step of {first}{others} was cut short, to keep within the limits on silence and delay"
            );
            if self.counts.failed > 0 {
                report.notes.push(text);
            } else {
                report.shortfalls.limit(text);
            }
        }
        report.roles.push(RoleSummary {
            name: self.role,
            counts: self.counts,
            skip_reasons: self.skip_reasons,
            is_unfinished,
            has_doubts: self.has_doubts,
            engines: self.results.keys().map(|&(engine, _)| engine).collect(),
            matches: self.matches,
            pairs: self.pairs,
        });
        report.tally.add_counts(&self.tally);
        report.cases.extend(self.results.into_values());
        report
            .warnings
            .extend(self.warnings.into_values().map(|(_, warning)| warning));
        for (index, (rule, cases)) in self.known_hits {
            report.known_hits.entry(index).or_insert((rule, 0)).1 += cases;
        }
        report.known_cases_run.extend(self.known_cases_run);
        report.idle_citations.extend(self.idle_citations);
    }
}
