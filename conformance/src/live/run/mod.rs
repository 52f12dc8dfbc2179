//! Judges a game's real programs: "Cases and deadlines" in the run chapter.

mod cases;
mod hints;
mod network;
mod one_match;
mod output;
mod pool;
mod ports;
mod programs;
mod report;
mod suspect;
mod template;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::base::{Error, INTERRUPTED, bad_adapter};
use crate::file::schedule::Schedule;
use crate::observe::game::{Host, Signs, Terms};
use crate::report::Report;
use pool::Pool;
pub use programs::Game;
use report::Record;
use suspect::Suspect;
pub use template::Template;

/// How often case 0 may break a rule that is not final.
const TRIES: usize = 3;
/// All matches together hold at most about this many files and sockets, within the usual limit.
const MAX_OPEN: usize = if cfg!(target_os = "macos") { 200 } else { 900 };

pub struct Plan<'a> {
    pub name: String,
    pub game: Game,
    /// Its `start` is for case 0.
    pub terms: Terms,
    pub seed: u64,
    pub cases: usize,
    pub jobs: usize,
    pub shrink_time: Duration,
    /// Takes the place of every case but the first.
    pub replay: Option<Schedule>,
    pub out: PathBuf,
    /// A command that replays a file is the first of these, the file, and the second.
    pub replay_words: [Vec<OsString>; 2],
    pub progress: &'a dyn Fn(&str),
}

impl Plan<'_> {
    fn schedule(&self, case: usize) -> Schedule {
        match &self.replay {
            Some(schedule) if case > 0 => schedule.clone(),
            _ => cases::generate(self.seed, case, self.terms),
        }
    }

    /// With case 0.
    fn all_cases(&self) -> usize {
        self.cases + usize::from(self.replay.is_some())
    }
}

/// An error means that no match gave a result.
pub fn run(plan: &Plan<'_>) -> Result<Report, Error> {
    let (began, nodes) = (Instant::now(), plan.terms.roster.nodes().count());
    let jobs = plan.jobs.min(MAX_OPEN / (nodes * (nodes + 4))).max(1);
    let mut pool = Pool {
        game: &plan.game,
        terms: plan.terms,
        jobs,
        voids: 0,
        deadline: None,
    };
    let mut record = Record::new(plan);
    if let Some(suspect) = play_calm(plan, &mut pool, &mut record)? {
        record.accuse(suspect, None);
    } else if !record.is_hollow() {
        record.report.error = search(plan, &mut pool, &mut record).err();
    }
    Ok(record.finish(pool.voids, began.elapsed()))
}

/// Plays case 0, and learns from it how long a start takes, and whether a player is the host.
fn play_calm(
    plan: &Plan<'_>,
    pool: &mut Pool<'_>,
    record: &mut Record<'_>,
) -> Result<Option<Suspect>, Error> {
    let schedule = plan.schedule(0);
    let mut failures = 0;
    loop {
        (plan.progress)("run/0, with no faults");
        let Some(played) = pool.play_all(&[&schedule])?.remove(0) else {
            return bad_adapter!("{INTERRUPTED}");
        };
        record.add(0, &played);
        let startup_ms = played.startup_ms;
        let signs = played.signs.clone();
        let is_late = played.seconds * 1000.0 >= plan.terms.start as f64;
        let Some(mut suspect) = Suspect::of(0, &schedule, played) else {
            if !record.is_hollow() && needs_another_cut(&mut pool.terms, &signs) {
                continue;
            } else if let Host::Player(host) = pool.terms.host {
                let note =
                    format!("player {host} plays on by itself, so it was taken for the host");
                record.report.notes.push(note);
            }
            pool.terms.start = plan.terms.patience + 3 * startup_ms.unwrap_or(0);
            if failures > 0 {
                let why = format!(
                    "the match with no faults passed only at try {}",
                    failures + 1
                );
                record.report.shortfalls.limit(why);
            }
            return Ok(None);
        };
        failures += 1;
        if signs.is_offline {
            record.never_played_together(&suspect.violation);
            return Ok(None);
        } else if suspect.is_final() {
            suspect.rate = (1, failures);
            return Ok(Some(suspect));
        } else if startup_ms.is_none() && (failures == TRIES || is_late) {
            return bad_adapter!("{}", hints::no_start(plan, &suspect));
        } else if failures == TRIES {
            suspect.rate = (TRIES, TRIES);
            return Ok(Some(suspect));
        }
    }
}

/// Takes in what case 0 has shown, and sets the cut with which it is to be played again, if any.
fn needs_another_cut(terms: &mut Terms, signs: &Signs) -> bool {
    if let Some(host) = signs.host {
        terms.host = Host::Player(host);
        return true;
    } else if terms.host == Host::Unknown {
        terms.host = Host::None;
    }
    // Among peers who all wait, the counts have stopped with the frames.
    let has_authority = terms.roster.has_server || terms.host != Host::None;
    terms.tests_counts = !terms.tests_counts && has_authority && signs.has_counts;
    terms.tests_counts
}

fn search(plan: &Plan<'_>, pool: &mut Pool<'_>, record: &mut Record<'_>) -> Result<(), Error> {
    let mut found = None;
    let schedule = |index: usize| {
        (plan.progress)(&format!("run/{}", index + 1));
        plan.schedule(index + 1)
    };
    pool.play(plan.all_cases() - 1, schedule, |index, played| {
        record.add(index + 1, &played);
        found = Suspect::of(index + 1, &plan.schedule(index + 1), played);
        found.is_none()
    })?;
    let Some(suspect) = found else {
        return Ok(());
    };
    (plan.progress)(&format!(
        "run/{} failed, and is being repeated",
        suspect.case
    ));
    let suspect = suspect.confirm(pool);
    let mut shrunk = None;
    if suspect.doubt.is_none() && !plan.shrink_time.is_zero() {
        (plan.progress)(&format!("run/{} failed, and is being shrunk", suspect.case));
        shrunk = suspect.shrink(pool, plan.shrink_time);
    }
    record.accuse(suspect, shrunk);
    Ok(())
}
