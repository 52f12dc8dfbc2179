//! What has come of one role's cases so far, in memory that does not grow with their number.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tickspec_spec::{Rule, rules};

use super::symptom::Symptom;
use crate::base::clip;
use crate::contract::{
    AnyRole, Breach, BreachKind, Case, Engine, MatchRecord, Outcome, Pairs, Rate, Situations,
    Tally, Trace, Violation,
};
use crate::drive::{Job, Order};
use crate::file::known::Known;
use crate::report::{CaseResult, Counts, Report, RoleSummary, Status, Warning};

pub const DIED_TOO_OFTEN: &str = "the adapter died too often";
pub const WAS_SLOW_ONCE: &str = "a reply was late, and was not when the case was played again";
pub const IS_UNCONFIRMED: &str = "it is a suspect that was not confirmed";
pub const FAILED_ENOUGH: &str = "many matches had failed already; `--time` plays on";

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

/// Of the cases that fail alike, the one that does so soonest.
pub struct Suspect {
    pub case: Arc<Case>,
    pub order: Order,
    pub breach: Breach,
    pub logs: Vec<String>,
    pub trace: Trace,
    /// The SHOULDs that it broke on the way.
    pub warnings: Vec<Rule>,
    /// Of a match: whether any fault had touched a packet, and how often it has failed so far.
    pub was_harmed: bool,
    pub rate: Option<Rate>,
    pub previous: Option<Arc<Case>>,
    pub situations: Situations,
}

impl Suspect {
    /// `None` if the case has passed.
    pub fn of(case: Arc<Case>, outcome: Outcome) -> Option<Self> {
        Some(Self {
            logs: outcome.logs,
            trace: outcome.trace,
            warnings: outcome
                .tally
                .warnings
                .iter()
                .map(|warning| warning.rule)
                .collect(),
            was_harmed: outcome
                .record
                .is_some_and(|record| record.traffic.harmed > 0),
            rate: outcome.rate,
            ..Self::alone(case, outcome.breach?)
        })
    }

    /// A case that failed outside a run's queues.
    pub fn alone(case: Arc<Case>, breach: Breach) -> Self {
        Self {
            case,
            order: (Engine::Fuzz, 0),
            breach,
            logs: Vec::new(),
            trace: Trace::default(),
            warnings: Vec::new(),
            was_harmed: false,
            rate: None,
            previous: None,
            situations: Situations::default(),
        }
    }
}

/// Cases that have failed, and that have no status yet.
#[derive(Default)]
pub struct FailedCases {
    pub ids: BTreeMap<Order, String>,
    unlisted: BTreeMap<Engine, u64>,
}

impl FailedCases {
    pub fn only(suspect: &Suspect) -> Self {
        Self {
            ids: [(suspect.order, suspect.case.id())].into(),
            ..Self::default()
        }
    }

    pub fn count(&self) -> u64 {
        self.ids.len() as u64 + self.unlisted.values().sum::<u64>()
    }

    pub fn append(&mut self, mut other: Self) {
        self.ids.append(&mut other.ids);
        for (engine, cases) in other.unlisted {
            *self.unlisted.entry(engine).or_default() += cases;
        }
    }
}

pub struct Group {
    pub suspect: Suspect,
    pub cases: FailedCases,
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
        let Some(breach) = &outcome.breach else {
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
        };
        if !self.accept_as_known(breach, order, &case, known) {
            self.failed_cases += 1;
            self.failed_steps += outcome.steps;
            self.failed_fuzz_cases += u64::from(was_fuzzed);
            let suspect = Suspect {
                order,
                previous,
                situations,
                ..Suspect::of(case, outcome).expect("it has failed")
            };
            self.file(suspect, id);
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

    fn accept_as_known(
        &mut self,
        breach: &Breach,
        order: Order,
        case: &Case,
        known: &[Known],
    ) -> bool {
        let rule = breach.violation.rule;
        let id = &case.id();
        let mut reason = None;
        // A line that cannot be read shows nothing of the netcode, so there is nothing to accept.
        for (index, known) in known.iter().enumerate() {
            if known.covers(id, rule) && rule != rules::STDIO_REPLY_LINE {
                self.known_hits.entry(index).or_insert((rule, 0)).1 += 1;
                reason = Some(known.reason.clone());
            }
        }
        let Some(reason) = reason else { return false };
        self.set_status(order, id, &Status::Known(reason), 1);
        true
    }

    fn file(&mut self, suspect: Suspect, id: String) {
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
                let rank = |suspect: &Suspect| (suspect.breach.length, suspect.order);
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
        if self.listed_cases < MAX_LISTED_CASES || order.0 == Engine::Vectors {
            self.listed_cases += 1;
            group.cases.ids.insert(order, id);
        } else {
            *group.cases.unlisted.entry(order.0).or_default() += 1;
        }
        self.groups.insert(key, group);
    }

    /// Adds all but the failures to a report.
    pub fn file_in(self, report: &mut Report, is_unfinished: bool) {
        report
            .notes
            .extend(self.matches.iter().flat_map(MatchRecord::notes));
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
