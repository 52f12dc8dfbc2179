//! Deals one role's cases to the workers.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::results::{DIED_TOO_OFTEN, FAILED_ENOUGH, HAS_FAILED_TROUBLE, Played, RoleResults};
use super::state::{Run, Toll};
use super::streams::{Round, Streams};
use super::{Options, findings};
use crate::base::{Error, bad_adapter, count, is_interrupted, lock, refuse_if_interrupted};
use crate::contract::{
    Breach, BreachKind, Case, CaseRequest, Engine, Entry, Erased, Hello, MatchConfig, Outcome,
    Pairs, SURVEYS, Situations,
};
use crate::drive::{Driver, Job, JobSource, Order};
use crate::file::vector;
use crate::net::Sent;
use crate::subject::Session;

/// What a run may spend on restarts. Once it is spent, a case ends before the first step of a kind
/// that the adapter has since died in, so that bugs which lie elsewhere are still found.
const RESTART_BUDGET: u32 = 50;

/// A stalled match runs until its deadline, so a stack that stalls in most would take minutes. A
/// default check of an adapter starts no more matches once those that failed have had this many
/// steps.
const FAILED_STEPS: u64 = 100_000;
/// Nor is it fuzzed after this many crashes, each of which costs new processes.
const FAILED_FUZZ_CASES: u64 = 3;

fn restart_cost(kind: BreachKind) -> u32 {
    match kind {
        BreachKind::Exited => 1,
        BreachKind::Garbled => 10,
        BreachKind::Hung => 20,
        BreachKind::Judged | BreachKind::Timed | BreachKind::Expectation => 0,
    }
}

/// What is no longer sent to an adapter that has died too often.
struct Deadly {
    /// One step of each kind.
    steps: Vec<Erased>,
    everything: bool,
}

/// One role's part of a run.
pub struct Queue {
    driver: &'static Driver,
    hello: Arc<Hello>,
    vectors: Vec<Arc<Case>>,
    /// The packets that a sweep aims at.
    surveys: Vec<Vec<Sent>>,
    has_played: bool,
    stops_early: bool,
    streams: Mutex<Streams>,
    deadly: Mutex<Deadly>,
    results: Mutex<RoleResults>,
}

impl Queue {
    pub fn new(driver: &'static Driver, run: &Run<'_>) -> Result<Self, Error> {
        let role = driver.role;
        let options = run.options;
        let hello = run.sessions[0].hello.clone();
        if let Err(problem) = role.validate_hello(&hello) {
            return bad_adapter!("the adapter {problem}");
        }
        let mut vectors = Vec::new();
        if run.files.is_none() && options.runs(Engine::Vectors) {
            vectors = vector::golden(role)?;
        }
        for document in run.files.unwrap_or_default() {
            if vector::role_of(document, |name| Ok(name == role.name()))? {
                for case in vector::read(role, document)? {
                    vectors.push(Case {
                        file: Some(document.name.clone()),
                        ..case
                    });
                }
            }
        }
        Ok(Self {
            driver,
            hello: hello.clone(),
            surveys: Vec::new(),
            has_played: false,
            stops_early: role.is_match()
                && !run.sessions[0].in_process()
                && run.files.is_none()
                && options.known.is_empty()
                && options.cases.is_none()
                && options.time.is_none(),
            streams: Mutex::new(Streams::new(
                role,
                vectors.len() as u64 * options.times,
                run.files.is_none().then_some(&hello),
                options,
            )),
            deadly: Mutex::new(Deadly {
                steps: Vec::new(),
                everything: false,
            }),
            results: Mutex::new(RoleResults::new(role, vectors.len() as u64)),
            vectors: vectors.into_iter().map(Arc::new).collect(),
        })
    }

    pub fn play(
        &mut self,
        round: Round,
        options: &Options,
        sessions: &mut [Session<'_>],
        toll: &Toll,
    ) -> Result<(), Error> {
        let is_first_round = !std::mem::replace(&mut self.has_played, true);
        if is_first_round && self.driver.role.is_live() {
            self.open(&mut sessions[0], options)?;
        }
        if self.surveys.is_empty() && lock(&self.streams).has_cases_of(Engine::Sweep) {
            self.surveys = self.survey(&mut sessions[0], options.seed)?;
        }
        lock(&self.streams).begin(round);
        let work = |session: &mut Session<'_>| {
            let mut worker = Worker {
                queue: self,
                options,
                toll,
                retries: VecDeque::new(),
                previous: None,
                last_done: Instant::now(),
            };
            (self.driver.play)(session, &mut worker).inspect_err(|_| self.give_up())
        };
        let (first, others) = sessions.split_first_mut().expect("a run has a session");
        std::thread::scope(|scope| {
            let workers: Vec<_> = others
                .iter_mut()
                .map(|session| scope.spawn(|| work(session)))
                .collect();
            let joined = workers.into_iter().map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            joined.fold(work(first), Result::and)
        })
    }

    /// Plays case 0 of real programs, alone. No other can be judged unless it passes.
    fn open(&self, session: &mut Session<'_>, options: &Options) -> Result<(), Error> {
        let order = (Engine::Models, 0);
        let request = CaseRequest::new(&self.hello, 0, None);
        let case = Arc::new(
            self.driver
                .role
                .generate(Engine::Models, options.seed, &request),
        );
        options.now_doing(&format!("{}, with no network faults", case.id()));
        let began = Instant::now();
        let outcome = self.driver.run(session, std::slice::from_ref(&case))?;
        refuse_if_interrupted()?;
        let has_passed = outcome.breach.is_none() && outcome.skip_reason.is_none();
        let is_selected = options.selects(&case.id()) && options.shard.0 == 0;
        let mut results = lock(&self.results);
        if !has_passed {
            lock(&self.streams).stop();
        } else if !is_selected {
            results.matches = outcome.record;
            return Ok(());
        }
        let played = Played {
            job: Job {
                case,
                order,
                is_cut: false,
            },
            outcome,
            previous: None,
            seconds: began.elapsed().as_secs_f64(),
            situations: Situations::new(),
            pairs: Pairs::default(),
        };
        results.record(played, &options.known);
        Ok(())
    }

    /// Plays the sweep's matches with no faults. What they break is left for the cases to find.
    fn survey(&self, session: &mut Session<'_>, seed: u64) -> Result<Vec<Vec<Sent>>, Error> {
        let mut surveys = Vec::new();
        let settings = session.settings;
        session.settings.record = true;
        for index in 0..SURVEYS {
            let request = CaseRequest::new(&self.hello, index, None);
            let case = self.driver.role.generate(Engine::Sweep, seed, &request);
            surveys.push(self.driver.run(session, &[Arc::new(case)]));
        }
        session.settings = settings;
        surveys
            .into_iter()
            .map(|outcome| Ok(outcome?.trace.packets))
            .collect()
    }

    /// A fuzzed match need not get anywhere, so a check with no other kind also plays a clean start.
    pub fn see_a_match_start(&self, run: &mut Run<'_>) -> Result<(), Error> {
        let mut results = lock(&self.results);
        let Some(record) = &mut results.matches else {
            return Ok(());
        };
        if run.files.is_some() || !record.is_all_fuzzed() {
            return Ok(());
        }
        let request = CaseRequest::new(&self.hello, 0, None);
        let mut case = self
            .driver
            .role
            .generate(Engine::Fuzz, run.options.seed, &request);
        case.entries.clear();
        case.config = Erased::new(MatchConfig {
            clean_start: true,
            ..*case.config.get()
        });
        let outcome = self.driver.run(&mut run.sessions[0], &[Arc::new(case)])?;
        refuse_if_interrupted()?;
        record.failed_start = match outcome.breach {
            Some(breach) => Some(breach.violation.actual),
            None => outcome.record.and_then(|calm| calm.why_untouchable()),
        };
        Ok(())
    }

    pub fn has_failure(&self) -> bool {
        lock(&self.results).has_failure()
    }

    pub fn is_exhausted(&self) -> bool {
        lock(&self.streams).is_exhausted()
    }

    /// Adds the results to the report, if it has had a turn.
    pub fn finish(self, run: &mut Run<'_>) {
        if self.has_played {
            let mut results = self
                .results
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner);
            let is_unfinished =
                lock(&self.streams).has_default_cases_left() || results.has_lost_cases;
            findings::report(self.driver, &mut results, is_unfinished, run);
            results.file_in(&mut run.report, is_unfinished);
        }
    }

    fn has_failed_enough(&self, engine: Engine) -> bool {
        let results = lock(&self.results);
        results.failed_steps > FAILED_STEPS
            || (engine == Engine::Fuzz && results.failed_fuzz_cases >= FAILED_FUZZ_CASES)
    }

    fn give_up(&self) {
        lock(&self.deadly).everything = true;
        lock(&self.streams).drop_extras();
    }

    fn note_death(&self, case: &Case, breach: &Breach) {
        match case.step(breach.length) {
            Some(step) if !case.role.is_match() => {
                lock(&self.deadly).steps.push(step.clone());
                lock(&self.streams).drop_extras();
            }
            _ => self.give_up(),
        }
    }

    /// Makes a case, unless it is not selected or must be skipped.
    fn job(&self, order @ (engine, index): Order, options: &Options) -> Option<Job> {
        let vector =
            (engine == Engine::Vectors).then(|| &self.vectors[index as usize % self.vectors.len()]);
        let role = self.driver.role;
        let id = vector.map_or_else(
            || format!("{}{index}", role.id_prefix(engine)),
            |case| case.id(),
        );
        if vector.is_some_and(|case| !options.selects(&id) || !options.selects_rules(&case.rules)) {
            return None;
        }
        let skip = |reason: &str| {
            lock(&self.results).skip(order, &id, reason);
            None
        };
        if let Some(reason) = vector.and_then(|case| case.skip_reason(&self.hello)) {
            return skip(&reason);
        }
        if lock(&self.deadly).everything {
            return skip(DIED_TOO_OFTEN);
        }
        if self.stops_early && self.has_failed_enough(engine) {
            return skip(FAILED_ENOUGH);
        }
        let case = vector.cloned().unwrap_or_else(|| {
            let mut request = CaseRequest::new(&self.hello, index, options.impairment.as_ref());
            request.surveys = &self.surveys;
            let case = role.generate(engine, options.seed, &request);
            debug_assert_eq!(
                (role.validate(&case), case.skip_reason(&self.hello)),
                (Ok(()), None),
                "{id}"
            );
            Arc::new(case)
        });
        // It would most likely wait out a deadline, only to show the same bug.
        if role.is_live()
            && vector.is_none()
            && lock(&self.results).has_failed_with_fewer(&case.situations_at(1, &self.hello))
        {
            return skip(HAS_FAILED_TROUBLE);
        }
        let deadly = lock(&self.deadly).steps.clone();
        let is_deadly = |entry: &Entry| {
            deadly
                .iter()
                .any(|step| role.is_same_kind(step, &entry.step))
        };
        match case.entries.iter().position(is_deadly) {
            None => Some(Job {
                case,
                order,
                is_cut: false,
            }),
            Some(0) => skip(DIED_TOO_OFTEN),
            Some(safe) => {
                let case = Arc::new(case.with(case.entries[..safe].to_vec()));
                Some(Job {
                    case,
                    order,
                    is_cut: true,
                })
            }
        }
    }
}

struct Worker<'a> {
    queue: &'a Queue,
    options: &'a Options,
    toll: &'a Toll,
    retries: VecDeque<Order>,
    /// The case that this worker finished last, and when.
    previous: Option<Arc<Case>>,
    last_done: Instant,
}

impl Worker<'_> {
    fn tell_progress(&self, case: &Case) {
        self.options
            .now_doing(&match self.toll.failed_cases.load(Relaxed) {
                0 => case.id(),
                failed => format!("{} failed so far; {}", count(failed, "case"), case.id()),
            });
    }
}

impl JobSource for Worker<'_> {
    fn next(&mut self) -> Option<Job> {
        while !is_interrupted() {
            let order = match self.retries.pop_front() {
                Some(order) => order,
                None if self.is_called_off() => return None,
                None => lock(&self.queue.streams).deal(self.options)?,
            };
            if let Some(job) = self.queue.job(order, self.options) {
                self.tell_progress(&job.case);
                return Some(job);
            }
        }
        None
    }

    fn done(&mut self, job: Job, outcome: Outcome) {
        // The interrupt has cut it short, or killed its adapter.
        if is_interrupted() {
            return;
        }
        let hello = &self.queue.hello;
        let mut situations = Default::default();
        if let Some(breach) = &outcome.breach {
            let cost = restart_cost(breach.kind);
            if cost > 0 && self.toll.restarts.fetch_add(cost, Relaxed) + cost >= RESTART_BUDGET {
                self.queue.note_death(&job.case, breach);
            }
            situations = job.case.situations_at(breach.length, hello);
        }
        let mut pairs = Default::default();
        if self.options.counts_pairs {
            let length = outcome
                .breach
                .as_ref()
                .map_or(u64::MAX, |breach| breach.length);
            pairs = job.case.truncated(length).pairs(hello);
        }
        let previous = self.previous.replace(job.case.clone());
        let seconds = std::mem::replace(&mut self.last_done, Instant::now())
            .elapsed()
            .as_secs_f64();
        let played = Played {
            job,
            outcome,
            previous,
            seconds,
            situations,
            pairs,
        };
        let mut results = lock(&self.queue.results);
        let failed_before = results.failed_cases;
        results.record(played, &self.options.known);
        let newly_failed = results.failed_cases - failed_before;
        self.toll.failed_cases.fetch_add(newly_failed, Relaxed);
    }

    fn retry(&mut self, job: Job) {
        self.retries.push_back(job.order);
    }

    fn abandon(&mut self) {
        lock(&self.queue.results).has_lost_cases = true;
    }

    fn is_called_off(&self) -> bool {
        let has_met_error = self.queue.driver.role.is_live() && lock(&self.queue.deadly).everything;
        has_met_error || (self.options.fail_fast && self.queue.has_failure())
    }
}
