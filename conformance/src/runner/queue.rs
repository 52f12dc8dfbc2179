//! Deals one role's cases to the workers.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use indicatif::ProgressBar;

use super::ledger::Ledger;
use super::{Engine, Options, Run, reproduce};
use crate::case::{Case, generated_name};
use crate::error::Error;
use crate::file::{Document, vector};
use crate::hello::Hello;
use crate::role::{Brief, Feed, Job, Protocol, Role};
use crate::session::Session;
use crate::verdict::{BreachKind, Outcome};

/// What a run may spend on restarts. An exit costs 1, and a hang, which takes far longer, costs
/// [`HANG_COST`]. Once it is spent, each role stops at its next death.
const RESTART_BUDGET: u32 = 50;
const HANG_COST: u32 = 20;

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

/// The cases of one engine, numbered from 0.
struct Stream {
    engine: Engine,
    /// How many of this shard's cases have been dealt.
    dealt: AtomicU64,
    end: u64,
    deadline: Option<Instant>,
}

struct Queue<'a, R: Role> {
    options: &'a Options,
    hello: &'a Hello,
    vectors: Vec<Arc<Case<R>>>,
    streams: Vec<Stream>,
    restarts: &'a AtomicU32,
    stopped: AtomicBool,
    progress: &'a ProgressBar,
    ledger: Mutex<Ledger<R>>,
}

impl<R: Role> Queue<'_, R> {
    fn ledger(&self) -> std::sync::MutexGuard<'_, Ledger<R>> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next case number of a stream. Shards take turns, so they neither overlap nor leave a hole.
    fn deal(&self, stream: &Stream) -> Option<u64> {
        let (shard, shards) = self.options.shard;
        let turn = stream.dealt.fetch_add(1, Relaxed);
        let in_time = turn == 0
            || stream
                .deadline
                .is_none_or(|deadline| Instant::now() < deadline && !self.stopped.load(Relaxed));
        turn.checked_mul(shards)?.checked_add(shard).filter(|&index| index < stream.end && in_time)
    }

    /// Makes a case, unless it is not selected or must be skipped.
    fn job(&self, engine: Engine, index: u64) -> Option<Job<R>> {
        let vector = self.vectors.get(index as usize).filter(|_| engine == Engine::Vectors);
        let name = vector.map_or_else(|| generated_name(engine, index), |case| case.name.clone());
        let id = format!("{}/{name}", R::Wire::NAME);
        if !self.options.selects(&id)
            || vector.is_some_and(|case| !self.options.selects_rules(&case.rules))
        {
            return None;
        }
        let skip_reason = match self.stopped.load(Relaxed) {
            true => Some("the adapter died too often".to_owned()),
            false => vector.and_then(|case| case.skip_reason(self.hello)),
        };
        if let Some(reason) = skip_reason {
            self.ledger().skip((engine, index), id, reason);
            return None;
        }
        let case = vector.cloned().unwrap_or_else(|| {
            let brief = Brief { hello: self.hello, index, weather: self.options.weather.as_ref() };
            let case = Case::generated(engine, self.options.seed, &brief);
            debug_assert_eq!(
                (case.validate(), case.skip_reason(self.hello)),
                (Ok(()), None),
                "{id}"
            );
            Arc::new(case)
        });
        Some(Job { case, order: (engine, index) })
    }

    fn work(&self, session: &mut Session<'_>) -> Result<(), Error> {
        let played = R::PLAY(
            session,
            &mut Worker { queue: self, stream: 0, retries: VecDeque::new(), previous: None },
        );
        self.stopped.fetch_or(played.is_err(), Relaxed);
        played
    }
}

struct Worker<'a, R: Role> {
    queue: &'a Queue<'a, R>,
    stream: usize,
    retries: VecDeque<Job<R>>,
    /// The case that this worker finished last.
    previous: Option<Arc<Case<R>>>,
}

impl<R: Role> Feed<R> for Worker<'_, R> {
    fn next(&mut self) -> Option<Job<R>> {
        while let Some(Job { order: (engine, index), .. }) = self.retries.pop_front() {
            if let Some(job) = self.queue.job(engine, index) {
                return Some(job);
            }
        }
        if self.queue.options.fail_fast && self.queue.ledger().has_failure() {
            return None;
        }
        loop {
            let stream = self.queue.streams.get(self.stream)?;
            match self.queue.deal(stream).map(|index| self.queue.job(stream.engine, index)) {
                Some(Some(job)) => return Some(job),
                Some(None) => {}
                None => self.stream += 1,
            }
        }
    }

    fn done(&mut self, job: Job<R>, outcome: Outcome) {
        let Queue { restarts, stopped, progress, options, .. } = self.queue;
        let cost = match outcome.breach.as_ref().map(|breach| breach.kind) {
            Some(BreachKind::Exited) => 1,
            Some(BreachKind::Hung) => HANG_COST,
            _ => 0,
        };
        if cost > 0 && restarts.fetch_add(cost, Relaxed) + cost >= RESTART_BUDGET {
            stopped.store(true, Relaxed);
        }
        if !progress.is_hidden() {
            progress.set_position(progress.elapsed().as_secs());
            progress.set_message(crate::text::clip(&job.case.id(), 60));
        }
        let previous = self.previous.replace(job.case.clone());
        self.queue.ledger().record(job, outcome, previous, &options.known);
    }

    fn retry(&mut self, job: Job<R>) {
        self.retries.push_back(job);
    }
}

/// Runs a role's cases, and adds the results to the report.
pub fn check_role<R: Role>(run: &mut Run<'_>) -> Result<(), Error> {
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
    let mut streams = vec![Stream {
        engine: Engine::Vectors,
        dealt: AtomicU64::new(0),
        end: vectors.len() as u64,
        deadline: None,
    }];
    let mut deadline = Instant::now();
    for engine in [Some(Engine::Models), R::FUZZ.map(|_| Engine::Fuzz)].into_iter().flatten() {
        if run.files.is_none() && options.runs(engine) {
            deadline += run.time_slice.unwrap_or_default();
            let end =
                options.cases.unwrap_or(if options.time.is_some() { u64::MAX } else { R::CASES });
            streams.push(Stream {
                engine,
                dealt: AtomicU64::new(0),
                end,
                deadline: run.time_slice.map(|_| deadline),
            });
        }
    }
    let queue = Queue {
        options,
        hello: &hello,
        vectors: vectors.into_iter().map(Arc::new).collect(),
        streams,
        restarts: &run.restarts,
        stopped: AtomicBool::new(false),
        progress: &run.progress,
        ledger: Mutex::new(Ledger::new()),
    };
    let (first, others) = run.sessions.split_first_mut().expect("a run has a session");
    std::thread::scope(|scope| {
        let workers: Vec<_> =
            others.iter_mut().map(|session| scope.spawn(|| queue.work(session))).collect();
        let joined = workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.fold(queue.work(first), Result::and)
    })?;

    let ledger = queue.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
    let suspects = ledger.file_in(&mut run.report);
    let failures = reproduce::failures(suspects, run)?;
    run.report.failures.extend(failures);
    Ok(())
}
