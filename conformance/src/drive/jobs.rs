//! Cases on their way through a subject.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::contract::{Case, Engine, Outcome};

/// A case's engine, and its number there.
pub type Order = (Engine, u64);

pub struct Job {
    pub case: Arc<Case>,
    /// Its place in the run, which breaks ties in the same way at any `--jobs`.
    pub order: Order,
    /// Whether its last steps have been cut off, so that it cannot pass.
    pub is_cut: bool,
}

/// Where a driver takes its jobs from, and returns them to.
pub trait JobSource {
    fn next(&mut self) -> Option<Job>;
    fn done(&mut self, job: Job, outcome: Outcome);
    /// Takes back a job that was not run, to give it out again.
    fn retry(&mut self, job: Job);

    /// Is told of a job that was called off before it had an outcome.
    fn abandon(&mut self) {}

    /// Whether the jobs that are under way are no longer wanted. Only a slow driver need ask.
    fn is_called_off(&self) -> bool {
        false
    }
}

pub struct JobList {
    pub waiting: VecDeque<Job>,
    pub finished: Vec<(Job, Outcome)>,
}

impl JobList {
    pub fn new(jobs: impl IntoIterator<Item = Job>) -> Self {
        Self {
            waiting: jobs.into_iter().collect(),
            finished: Vec::new(),
        }
    }
}

impl JobSource for JobList {
    fn next(&mut self) -> Option<Job> {
        self.waiting.pop_front()
    }

    fn done(&mut self, job: Job, outcome: Outcome) {
        self.finished.push((job, outcome));
    }

    fn retry(&mut self, job: Job) {
        self.waiting.push_back(job);
    }
}
