//! Failed cases, kept in groups that fail alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use tickspec_spec::Rule;

use crate::contract::{
    Breach, Case, Engine, MatchRecord, Outcome, Rate, Situations, Trace, Violation,
};
use crate::drive::Order;

/// Of the cases that fail alike, the one that does so soonest.
pub struct Suspect {
    pub case: Arc<Case>,
    pub order: Order,
    pub breach: Breach,
    pub logs: Vec<String>,
    pub trace: Trace,
    /// The other rules that it broke on the way.
    pub also: Vec<Rule>,
    /// How many steps it took to fail.
    pub cost: u64,
    /// Of a match: whether any step had had an effect, and how often it has failed so far.
    pub was_harmed: bool,
    pub rate: Option<Rate>,
    pub previous: Option<Arc<Case>>,
    pub situations: Situations,
}

impl Suspect {
    /// For the last rule that a case broke. `None` if it has passed.
    pub fn of(case: Arc<Case>, outcome: Outcome) -> Option<Self> {
        let breach = outcome.breach.as_ref()?;
        Some(Self {
            trace: outcome.trace.clone(),
            ..Self::for_breach(case, breach, &outcome)
        })
    }

    /// For any one of them.
    pub fn for_breach(case: Arc<Case>, breach: &Breach, outcome: &Outcome) -> Self {
        let broken = outcome.breaches().map(|breach| &breach.violation);
        Self {
            logs: outcome.logs.clone(),
            also: broken
                .chain(&outcome.tally.warnings)
                .map(|violation| violation.rule)
                .collect(),
            cost: if case.role.is_match() {
                outcome.steps
            } else {
                breach.length
            },
            was_harmed: outcome
                .record
                .as_ref()
                .is_some_and(MatchRecord::has_met_trouble),
            rate: outcome.rate,
            ..Self::alone(case, breach.clone())
        }
    }

    /// A case that failed outside a run's queues.
    pub fn alone(case: Arc<Case>, breach: Breach) -> Self {
        Self {
            case,
            order: (Engine::Fuzz, 0),
            cost: breach.length,
            breach,
            logs: Vec::new(),
            trace: Trace::default(),
            also: Vec::new(),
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
    pub unlisted: BTreeMap<Engine, u64>,
    /// Those that broke another rule first, and get their status from that.
    pub seconded: BTreeMap<Order, String>,
    /// The case that broke the rule by most, and how.
    pub worst: Option<(String, Violation)>,
}

impl FailedCases {
    pub fn only(suspect: &Suspect) -> Self {
        Self {
            ids: [(suspect.order, suspect.case.id())].into(),
            ..Self::default()
        }
    }

    pub fn all_ids(&self) -> Vec<String> {
        BTreeMap::from_iter(self.ids.iter().chain(&self.seconded))
            .into_values()
            .cloned()
            .collect()
    }

    pub fn count(&self) -> u64 {
        self.all_ids().len() as u64 + self.unlisted.values().sum::<u64>()
    }

    /// Of two that are as bad, the same is kept whichever ends first.
    pub fn note_worst(&mut self, worst: Option<(String, Violation)>) {
        let candidates = self.worst.take().into_iter().chain(worst);
        self.worst = candidates.max_by(|a, b| (a.1.extent, &b.0).cmp(&(b.1.extent, &a.0)));
    }

    pub fn append(&mut self, mut other: Self) {
        self.ids.append(&mut other.ids);
        self.seconded.append(&mut other.seconded);
        self.note_worst(other.worst);
        for (engine, cases) in other.unlisted {
            *self.unlisted.entry(engine).or_default() += cases;
        }
    }
}

pub struct Group {
    pub suspect: Suspect,
    pub cases: FailedCases,
}
