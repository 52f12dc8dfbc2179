//! What a judge has put to the test in a case, and what it has found without ending the case.

use tickspec_spec::{Level, Rule};

use super::{Judged, Violation};

/// What becomes of a case that breaks a rule which only watches, so that the others still make sense.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Endurance {
    Stops,
    GoesOn,
    /// It stops only at this one.
    GoesOnUntil(Rule),
}

/// How often each rule was put to the test, and the rules that were broken without ending the case.
#[derive(Clone, Debug)]
pub struct Tally {
    strict: bool,
    pub counts: [u64; Rule::COUNT],
    pub warnings: Vec<Violation>,
    pub endurance: Endurance,
    /// Each rule that the case has gone on after, at its worst.
    pub endured: Vec<Violation>,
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
            endurance: Endurance::Stops,
            endured: Vec::new(),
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
        keep_the_worst(&mut self.warnings, violation);
        Ok(())
    }

    /// Takes the verdict of a rule after which the case may go on.
    pub fn endure(&mut self, verdict: Judged) -> Judged {
        let Err(violation) = verdict else {
            return Ok(());
        };
        if [Endurance::Stops, Endurance::GoesOnUntil(violation.rule)].contains(&self.endurance) {
            return Err(violation);
        }
        keep_the_worst(&mut self.endured, violation);
        Ok(())
    }

    pub fn add_counts(&mut self, other: &Tally) {
        for (total, count) in self.counts.iter_mut().zip(other.counts) {
            *total += count;
        }
    }
}

fn keep_the_worst(violations: &mut Vec<Violation>, new: Violation) {
    match violations.iter_mut().find(|old| old.rule == new.rule) {
        Some(old) if new.extent > old.extent => *old = new,
        Some(_) => {}
        None => violations.push(new),
    }
}
