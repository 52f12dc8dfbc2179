//! Deals one role's cases to the workers.

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::findings;
use super::ledger::{DIED_TOO_OFTEN, Ledger, Played};
use super::streams::{Order, Round, Streams};
use super::{Engine, Options, Progress, Run};
use crate::case::{Case, generated_name};
use crate::error::Error;
use crate::file::{Document, vector};
use crate::hello::Hello;
use crate::role::{Brief, Feed, Job, Protocol, Role};
use crate::session::Session;
use crate::situation;
use crate::stdio::lock;
use crate::verdict::{Breach, BreachKind, Outcome};

/// What a run may spend on restarts. Once it is spent, a case ends before the first step of a kind
/// that the adapter has since died in, so that bugs which lie elsewhere are still found.
const RESTART_BUDGET: u32 = 50;

fn restart_cost(kind: BreachKind) -> u32 {
    match kind {
        BreachKind::Exited => 1,
        BreachKind::Garbled => 10,
        BreachKind::Hung => 20,
        BreachKind::Judged | BreachKind::Expectation => 0,
    }
}

pub fn embedded_vectors<R: Role>() -> Result<Vec<Case<R>>, Error> {
    let mut cases = Vec::new();
    for file in tickspec_vectors::FILES.iter().filter(|file| file.role == R::Wire::NAME) {
        cases.extend(vector::read(&Document::parse(
            &format!("vectors/{}/{}", file.role, file.name),
            file.text.as_bytes(),
        )?)?);
    }
    Ok(cases)
}

fn vectors_in<R: Role>(files: &[Document]) -> Result<Vec<Case<R>>, Error> {
    let mut cases = Vec::new();
    for document in files {
        if vector::role_of(document)?.name() == R::Wire::NAME {
            cases.extend(
                vector::read(document)?
                    .into_iter()
                    .map(|case| Case { file: Some(document.name.clone()), ..case }),
            );
        }
    }
    Ok(cases)
}

/// One role's part of a run, with its types hidden.
pub trait RoleRun {
    fn play(&mut self, round: Round, run: &mut Run<'_>) -> Result<(), Error>;
    fn has_failure(&self) -> bool;
    fn is_exhausted(&self) -> bool;
    /// Adds the results to the report, if it has had a turn.
    fn finish(self: Box<Self>, run: &mut Run<'_>);
}

/// What is no longer sent to an adapter that has died too often.
struct Deadly<R: Role> {
    steps: Vec<Discriminant<R::Step>>,
    everything: bool,
}

struct Queue<R: Role> {
    hello: Arc<Hello>,
    vectors: Vec<Arc<Case<R>>>,
    has_played: bool,
    streams: Mutex<Streams>,
    deadly: Mutex<Deadly<R>>,
    ledger: Mutex<Ledger<R>>,
}

pub fn begin_role<R: Role>(run: &Run<'_>) -> Result<Box<dyn RoleRun>, Error> {
    let (options, hello) = (run.options, run.sessions[0].hello.clone());
    let fixed = hello.try_fix(&R::Config::default()).and_then(|mut config| {
        R::settle(&mut config, &hello);
        R::validate_config(&config)
    });
    R::validate_hello(&hello)
        .and(fixed.map_err(|problem| format!("in its `fixed`, {problem}")))
        .map_err(|problem| {
            Error::Adapter(format!(
                "the adapter cannot play `{}`: {}",
                R::Wire::NAME,
                crate::text::clip(&problem, 300)
            ))
        })?;
    let vectors = match run.files {
        Some(files) => vectors_in::<R>(files)?,
        None if options.runs(Engine::Vectors) => embedded_vectors()?,
        None => Vec::new(),
    };
    Ok(Box::new(Queue::<R> {
        hello,
        has_played: false,
        streams: Mutex::new(Streams::new::<R>(vectors.len(), run.files.is_none(), options)),
        vectors: vectors.into_iter().map(Arc::new).collect(),
        deadly: Mutex::new(Deadly { steps: Vec::new(), everything: false }),
        ledger: Mutex::new(Ledger::new()),
    }))
}

impl<R: Role> RoleRun for Queue<R> {
    fn play(&mut self, round: Round, run: &mut Run<'_>) -> Result<(), Error> {
        self.has_played = true;
        lock(&self.streams).begin(round);
        let Run { options, sessions, restarts, progress, .. } = run;
        let work = |session: &mut Session<'_>| {
            let mut worker = Worker {
                queue: self,
                options,
                restarts,
                progress,
                retries: VecDeque::new(),
                previous: None,
                last_done: Instant::now(),
            };
            R::PLAY(session, &mut worker).inspect_err(|_| self.give_up())
        };
        let (first, others) = sessions.split_first_mut().expect("a run has a session");
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                others.iter_mut().map(|session| scope.spawn(|| work(session))).collect();
            let joined = workers.into_iter().map(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            joined.fold(work(first), Result::and)
        })
    }

    fn has_failure(&self) -> bool {
        lock(&self.ledger).has_failure()
    }

    fn is_exhausted(&self) -> bool {
        lock(&self.streams).is_exhausted()
    }

    fn finish(self: Box<Self>, run: &mut Run<'_>) {
        if self.has_played {
            let mut ledger = self.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
            findings::report(&mut ledger, run);
            ledger.file_in(&mut run.report, lock(&self.streams).has_default_cases_left());
        }
    }
}

impl<R: Role> Queue<R> {
    fn give_up(&self) {
        lock(&self.deadly).everything = true;
        lock(&self.streams).drop_extras();
    }

    fn note_death(&self, case: &Case<R>, breach: &Breach) {
        match case.step(breach.length).filter(|_| !R::IS_MATCH) {
            Some(step) => {
                lock(&self.deadly).steps.push(discriminant(step));
                lock(&self.streams).drop_extras();
            }
            None => self.give_up(),
        }
    }

    /// Makes a case, unless it is not selected or must be skipped.
    fn job(&self, order @ (engine, index): Order, options: &Options) -> Option<Job<R>> {
        let vector = self.vectors.get(index as usize).filter(|_| engine == Engine::Vectors);
        let name = vector.map_or_else(|| generated_name(engine, index), |case| case.name.clone());
        let id = format!("{}/{name}", R::Wire::NAME);
        if vector.is_some_and(|case| !options.selects(&id) || !options.selects_rules(&case.rules)) {
            return None;
        }
        let skip = |reason: &str| {
            lock(&self.ledger).skip(order, &id, reason);
            None
        };
        if let Some(reason) = vector.and_then(|case| case.skip_reason(&self.hello)) {
            return skip(&reason);
        }
        if lock(&self.deadly).everything {
            return skip(DIED_TOO_OFTEN);
        }
        let case = vector.cloned().unwrap_or_else(|| {
            let brief = Brief { hello: &self.hello, index, weather: options.weather.as_ref() };
            let case = Case::generated(engine, options.seed, &brief);
            debug_assert_eq!(
                (case.validate(), case.skip_reason(&self.hello)),
                (Ok(()), None),
                "{id}"
            );
            Arc::new(case)
        });
        let deadly = lock(&self.deadly).steps.clone();
        match case.entries.iter().position(|entry| deadly.contains(&discriminant(&*entry.step))) {
            None => Some(Job { case, order, is_cut: false }),
            Some(0) => skip(DIED_TOO_OFTEN),
            Some(safe) => {
                let case =
                    Arc::new(case.with((case.config.clone(), case.entries[..safe].to_vec())));
                Some(Job { case, order, is_cut: true })
            }
        }
    }
}

struct Worker<'a, R: Role> {
    queue: &'a Queue<R>,
    options: &'a Options,
    restarts: &'a AtomicU32,
    progress: &'a Progress,
    retries: VecDeque<Order>,
    /// The case that this worker finished last, and when.
    previous: Option<Arc<Case<R>>>,
    last_done: Instant,
}

impl<R: Role> Feed<R> for Worker<'_, R> {
    fn next(&mut self) -> Option<Job<R>> {
        loop {
            let order = match self.retries.pop_front() {
                Some(order) => order,
                None if self.options.fail_fast && self.queue.has_failure() => return None,
                None => lock(&self.queue.streams).deal(self.options)?,
            };
            if let Some(job) = self.queue.job(order, self.options) {
                self.progress.now_doing(&job.case.id());
                return Some(job);
            }
        }
    }

    fn done(&mut self, job: Job<R>, outcome: Outcome) {
        let hello = &self.queue.hello;
        let mut situations = Default::default();
        if let Some(breach) = &outcome.breach {
            let cost = restart_cost(breach.kind);
            if cost > 0 && self.restarts.fetch_add(cost, Relaxed) + cost >= RESTART_BUDGET {
                self.queue.note_death(&job.case, breach);
            }
            situations = situation::at(&job.case, breach.length, hello);
        }
        let mut pairs = Default::default();
        if self.options.counts_pairs {
            let length = outcome.breach.as_ref().map_or(u64::MAX, |breach| breach.length);
            pairs = situation::pairs(&job.case.truncated(length), hello);
        }
        let previous = self.previous.replace(job.case.clone());
        let seconds =
            std::mem::replace(&mut self.last_done, Instant::now()).elapsed().as_secs_f64();
        let played = Played { job, outcome, previous, seconds, situations, pairs };
        lock(&self.queue.ledger).record(played, &self.options.known);
    }

    fn retry(&mut self, job: Job<R>) {
        self.retries.push_back(job.order);
    }
}
