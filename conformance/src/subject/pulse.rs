//! Where each worker is in the code under test, so that a watchdog can tell if it is stuck.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use crate::base::lock;
use crate::contract::Case;

/// The pulses of all a run's sessions.
pub type Pulses = Arc<Mutex<Vec<Arc<Pulse>>>>;

#[derive(Default)]
pub struct Pulse {
    case: Mutex<Option<Arc<Case>>>,
    cases_begun: AtomicU64,
    step: AtomicU64,
    node: AtomicUsize,
}

/// It differs in any two calls of the code under test.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    cases_begun: u64,
    /// Counting from 1, or 0 while the implementation is made. In a match, the tick.
    pub step: u64,
    pub node: usize,
}

impl Pulse {
    /// Says which case is being played, if any.
    pub fn set_case(&self, case: Option<&Arc<Case>>) {
        *lock(&self.case) = case.cloned();
        self.cases_begun.fetch_add(1, Relaxed);
        self.set_step(0);
    }

    pub fn set_step(&self, step: u64) {
        self.step.store(step, Relaxed);
    }

    pub fn set_node(&self, node: usize) {
        self.node.store(node, Relaxed);
    }

    pub fn read(&self) -> Option<(Arc<Case>, Place)> {
        let place = Place {
            cases_begun: self.cases_begun.load(Relaxed),
            step: self.step.load(Relaxed),
            node: self.node.load(Relaxed),
        };
        lock(&self.case).clone().map(|case| (case, place))
    }
}
