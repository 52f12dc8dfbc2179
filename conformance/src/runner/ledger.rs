//! What has come of one role's cases so far, in memory that does not grow with their number.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tickspec_spec::Rule;

use super::Engine;
use crate::case::Case;
use crate::file::known::Known;
use crate::report::{CaseResult, Counts, Report, RoleResult, Status, Warning};
use crate::role::{Job, Protocol, Role};
use crate::verdict::{Breach, Outcome, Tally};

type Order = (Engine, u64);

/// The case that breaks a rule soonest.
pub struct Suspect<R: Role> {
    pub case: Arc<Case<R>>,
    order: Order,
    pub breach: Breach,
    pub logs: Vec<String>,
    /// The case that the same process ran before it.
    pub previous: Option<Arc<Case<R>>>,
    /// How many cases broke the rule.
    pub cases: u64,
}

pub struct Ledger<R: Role> {
    counts: Counts,
    tally: Tally,
    /// An entry for each vector, and one for each engine that generates.
    results: BTreeMap<Order, CaseResult>,
    /// By rule, and by file in a replay.
    suspects: BTreeMap<(Option<String>, Rule), Suspect<R>>,
    warnings: BTreeMap<Rule, (Order, Warning)>,
    skip_reasons: BTreeMap<String, u64>,
    /// How many cases each known failure covered, by its index.
    known_hits: BTreeMap<usize, (Rule, u64)>,
    /// The known failures whose case ran.
    known_cases_run: Vec<usize>,
    notes: BTreeSet<String>,
}

impl<R: Role> Ledger<R> {
    pub fn new() -> Self {
        Self {
            counts: Counts::default(),
            tally: Tally::new(false),
            results: BTreeMap::new(),
            suspects: BTreeMap::new(),
            warnings: BTreeMap::new(),
            skip_reasons: BTreeMap::new(),
            known_hits: BTreeMap::new(),
            known_cases_run: Vec::new(),
            notes: BTreeSet::new(),
        }
    }

    fn set_status(&mut self, (engine, index): Order, id: String, status: Status) {
        self.counts.add(&status);
        let (index, id) = if engine == Engine::Vectors {
            (index, id)
        } else {
            (0, format!("{}/{}", R::Wire::NAME, engine.name()))
        };
        let result = self.results.entry((engine, index)).or_insert_with(|| CaseResult {
            role: R::Wire::NAME,
            id,
            cases: 0,
            status: status.clone(),
        });
        result.cases += 1;
        result.status = status.max(result.status.clone());
    }

    pub fn has_failure(&self) -> bool {
        !self.suspects.is_empty()
    }

    pub fn skip(&mut self, order: Order, id: String, reason: String) {
        *self.skip_reasons.entry(reason.clone()).or_default() += 1;
        self.set_status(order, id, Status::Skipped(reason));
    }

    pub fn record(
        &mut self,
        Job { case, order }: Job<R>,
        outcome: Outcome,
        previous: Option<Arc<Case<R>>>,
        known: &[Known],
    ) {
        let id = case.id();
        self.counts.steps += outcome.steps;
        self.notes.extend(outcome.note.map(str::to_owned));
        self.tally.add_counts(&outcome.tally);
        self.known_cases_run
            .extend((0..known.len()).filter(|&index| known[index].case.as_ref() == Some(&id)));
        for violation in outcome.tally.warnings {
            let cases =
                self.warnings.get(&violation.rule).map_or(0, |(_, warning)| warning.cases) + 1;
            let new = (order, Warning { violation, case: id.clone(), cases });
            let first = self.warnings.entry(new.1.violation.rule).or_insert_with(|| new.clone());
            *first =
                if order < first.0 { new } else { (first.0, Warning { cases, ..first.1.clone() }) };
        }
        let Some(breach) = outcome.breach else {
            let idle = case
                .rules
                .iter()
                .filter(|rule| case.file.is_some() && outcome.tally.counts[rule.index()] == 0);
            self.notes.extend(idle.map(|rule| {
                format!("{} cites {rule}, but did not exercise it", crate::text::clip(&id, 100))
            }));
            return self.set_status(order, id, Status::Passed);
        };
        let rule = breach.violation.rule;
        let mut status = Status::Failed(rule);
        for (index, known) in known.iter().enumerate().filter(|(_, known)| known.covers(&id, rule))
        {
            self.known_hits.entry(index).or_insert((rule, 0)).1 += 1;
            status = Status::Known(known.reason.clone());
        }
        if let Status::Failed(_) = status {
            let key = (case.file.clone(), rule);
            let mut suspect =
                Suspect { case, order, breach, logs: outcome.logs, previous, cases: 1 };
            if let Some(rival) = self.suspects.remove(&key) {
                let cases = rival.cases + 1;
                suspect = Suspect {
                    cases,
                    ..std::cmp::min_by_key(rival, suspect, |suspect| {
                        (suspect.breach.length, suspect.order)
                    })
                };
            }
            self.suspects.insert(key, suspect);
        }
        self.set_status(order, id, status);
    }

    /// Adds all but the failures to a report, and returns those.
    pub fn file_in(self, report: &mut Report) -> Vec<Suspect<R>> {
        report.roles.push(RoleResult {
            name: R::Wire::NAME,
            counts: self.counts,
            skip_reasons: self.skip_reasons,
        });
        report.tally.add_counts(&self.tally);
        report.cases.extend(self.results.into_values());
        report.warnings.extend(self.warnings.into_values().map(|(_, warning)| warning));
        for (index, (rule, cases)) in self.known_hits {
            report.known_hits.entry(index).or_insert((rule, 0)).1 += cases;
        }
        report.known_cases_run.extend(self.known_cases_run);

        report.notes.extend(self.notes);
        self.suspects.into_values().collect()
    }
}
