//! Writes down what a network really did, with nothing left to chance.

use std::collections::BTreeMap;
use std::mem::discriminant;

use super::{Fate, Span, Step};

/// How many of a match's first packets are listed.
const MAX_LISTED: usize = 4096;

/// A packet of a match.
#[derive(Clone, Debug)]
pub struct Sent {
    /// Covers this packet alone.
    pub span: Span,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Recorder {
    /// The faults that happened.
    pub faults: Vec<Step>,
    pub packets: Vec<Sent>,
    /// For each link, the faults of its last tick with traffic, by index.
    open_runs: BTreeMap<(usize, usize), Vec<usize>>,
}

impl Recorder {
    pub fn list(&mut self, span: Span, packet: &[u8]) {
        if self.packets.len() < MAX_LISTED {
            self.packets.push(Sent {
                span,
                bytes: packet.to_vec(),
            });
        }
    }

    /// Adds a link's tick, lengthening a fault that its last packets had too.
    pub fn record(&mut self, from: usize, to: usize, tick: u32, fates: &[Fate]) {
        let Some(&first) = fates.first() else { return };
        let span = Span::default().on(Some(from), Some(to)).during(tick, 1);
        let mut steps = Vec::new();
        if fates.iter().all(|&fate| fate == first) {
            steps.extend(Step::spelling(first, span));
        } else {
            for (nth, &fate) in (0..).zip(fates) {
                steps.extend(Step::spelling(fate, span.only(nth)));
            }
        }
        let timeless = |step: &Step| (discriminant(step), step.span().map(|on| (on.nth, on.ms)));
        let open_runs = self.open_runs.entry((from, to)).or_default();
        let earlier = std::mem::take(open_runs);
        for step in steps {
            let is_alike = |&index: &usize| timeless(&self.faults[index]) == timeless(&step);
            let index = earlier.iter().copied().find(is_alike);
            let index = index.unwrap_or_else(|| {
                self.faults.push(step);
                self.faults.len() - 1
            });
            if let Some((first, ticks)) = self.faults[index].stretch_mut() {
                *ticks = tick + 1 - *first;
            }
            open_runs.push(index);
        }
    }
}
