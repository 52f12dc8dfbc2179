//! Writes down what a network really did, with nothing left to chance.

use std::collections::BTreeMap;

use super::{Ends, Fate, Harm, Span, Step, Ticks, Time};

/// How many of a match's first packets are listed.
const MAX_LISTED: usize = 4096;
/// More faults than this are too many to shrink, so none is kept.
const MAX_FAULTS: usize = 2000;

/// A packet of a match.
#[derive(Clone, Debug)]
pub struct Sent {
    /// Covers this packet alone.
    pub span: Span,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Recorder {
    faults: Vec<Step>,
    has_given_up: bool,
    pub packets: Vec<Sent>,
    /// For each link, the faults of its last tick with traffic, by index.
    open_runs: BTreeMap<Ends, Vec<usize>>,
}

fn span_of(ends: Ends, tick: Ticks) -> Span {
    Span::lasting(tick.0, 1).on(Some(ends.from.0), Some(ends.to.0))
}

impl Recorder {
    pub fn list(&mut self, ends: Ends, tick: Ticks, nth: u32, packet: &[u8]) {
        if self.packets.len() < MAX_LISTED {
            self.packets.push(Sent {
                span: span_of(ends, tick).only(nth),
                bytes: packet.to_vec(),
            });
        }
    }

    pub fn add(&mut self, fault: Step) {
        self.faults.push(fault);
    }

    /// The faults that happened, unless there were too many.
    pub fn faults(&self) -> Option<&[Step]> {
        (!self.has_given_up).then_some(&self.faults)
    }

    /// Adds a link's tick, lengthening a fault that its last packets had too.
    pub fn record(&mut self, ends: Ends, tick: Ticks, fates: &[Fate]) {
        let Some(&first) = fates.first() else { return };
        // Damaged packets are many too, but one is soon found among them.
        self.has_given_up |=
            fates.iter().any(|fate| fate.is_harm()) && self.faults.len() + fates.len() > MAX_FAULTS;
        if self.has_given_up {
            return;
        }
        let spell = |fate, span: Span| {
            Harm::spelling(fate)
                .into_iter()
                .map(move |harm| span.harmed_by(harm))
        };
        let span = span_of(ends, tick);
        let mut steps = Vec::new();
        if fates.iter().all(|&fate| fate == first) {
            steps.extend(spell(first, span));
        } else {
            for (nth, &fate) in (0..).zip(fates) {
                steps.extend(spell(fate, span.only(nth)));
            }
        }
        let open_runs = self.open_runs.entry(ends).or_default();
        let earlier = std::mem::take(open_runs);
        for step in steps {
            let is_alike = |&index: &usize| {
                let fault = &self.faults[index];
                fault.target == step.target && fault.effect == step.effect
            };
            let index = earlier.iter().copied().find(is_alike).unwrap_or_else(|| {
                self.faults.push(step);
                self.faults.len() - 1
            });
            if let Time::During { first, length } = &mut self.faults[index].time {
                *length = tick + Ticks(1) - *first;
            }
            open_runs.push(index);
        }
    }
}
