//! A server as the subject of a run. A case may need several matches before it has an outcome.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::driver::ask_hello;
use super::one_match::{self, Ending, PlayedMatch};
use super::target::Target;
use crate::base::Error;
use crate::contract::{BreachKind, Case, Outcome, Rate, ServerProfile};
use crate::live::jobs::CalledOff;
use crate::live::open_files::matches_that_fit;
use crate::live::turnstile::{Place, Turnstile};
use crate::roles::matches::MatchRole;
use crate::roles::server::ServerRole;
use crate::roles::server::director::{Lessons, ServerTerms};
use crate::subject::{Session, Settings, Subject};

/// About what a match holds, and what it holds for each player of a room and each port.
const FILES_PER_MATCH: usize = 16;
const FILES_PER_PLAYER: usize = 6;
const FILES_PER_DOOR: usize = 8;
/// One match for each core may be starting its programs, and at least so many.
const FEWEST_LOADING: usize = 2;
/// How often a case is played that fails before any trouble. So many such failures in a run are a bug.
const TRIES: u64 = 3;
/// A server that runs on gets room numbers that it has not had. Each match has so many to itself.
const ROOMS_PER_MATCH: u64 = 256;
const FIRST_SHARED_ROOMS: u64 = 1 << 22;

pub struct DrivenServer {
    target: Target,
    profile: ServerProfile,
    lessons: OnceLock<Lessons>,
    turnstile: Turnstile,
    /// How many matches may run at once.
    pub jobs: usize,
    matches: AtomicU64,
    failed_starts: AtomicU64,
}

impl DrivenServer {
    /// Asks the driver what it declares.
    pub fn new(target: Target, wanted_jobs: usize, start_timeout: Duration) -> Result<Self, Error> {
        let profile = ask_hello(&target.driver, start_timeout)?;
        let files = FILES_PER_MATCH + profile.players * (FILES_PER_PLAYER + FILES_PER_DOOR);
        let fitting = matches_that_fit(files);
        // One match's trouble must not be blamed on another's, and two servers cannot share a port.
        let room = if target.ports.is_empty() { fitting } else { 1 };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = wanted_jobs.min(room).max(1);
        Ok(Self {
            target,
            profile,
            lessons: OnceLock::new(),
            turnstile: Turnstile::new(jobs, cores.max(FEWEST_LOADING)),
            jobs,
            matches: AtomicU64::new(0),
            failed_starts: AtomicU64::new(0),
        })
    }

    pub fn into_subject(self, name: &str, is_foreign: bool) -> Subject {
        let mut subject = Subject::named(name);
        subject.hello.server = Some(self.profile.clone());
        subject.hello.is_foreign = is_foreign;
        subject.provide(ServerRole::NAME, Arc::new(self));
        subject
    }

    /// For the next match. A session's timeout is the patience.
    fn terms(&self, settings: Settings) -> ServerTerms {
        let number = self.matches.fetch_add(1, Relaxed);
        let shared = u64::from(std::process::id()) * ROOMS_PER_MATCH + number;
        let is_shared = self.target.is_running();
        ServerTerms {
            profile: self.profile.clone(),
            patience: settings.timeout.into(),
            launch: settings.start_timeout.into(),
            lessons: self.lessons.get().copied(),
            first_room: 1 + if is_shared {
                shared % FIRST_SHARED_ROOMS * ROOMS_PER_MATCH
            } else {
                0
            },
            is_shared,
        }
    }

    fn play_once(
        &self,
        case: &Case,
        settings: Settings,
        is_called_off: CalledOff<'_>,
    ) -> Result<Option<PlayedMatch>, Error> {
        let play = |place: &mut Place<'_>| {
            one_match::play(
                &self.target,
                case,
                self.terms(settings),
                place,
                is_called_off,
            )
        };
        let played = self.turnstile.play(is_called_off, play, |played| {
            matches!(played.ending, Ending::Void)
        })?;
        Ok(played.map(|(mut played, voids)| {
            played.record().voids = voids;
            played
        }))
    }

    /// `None` if it was called off.
    pub(super) fn play(
        &self,
        case: &Case,
        session: &Session<'_>,
        is_called_off: CalledOff<'_>,
    ) -> Result<Option<Outcome>, Error> {
        let is_opening = self.lessons.get().is_none();
        let mut failures = 0;
        loop {
            let Some(mut played) = self.play_once(case, session.settings, is_called_off)? else {
                return Ok(None);
            };
            played.record().failed_starts = failures;
            failures += 1;
            let kind = played.outcome.breach.as_ref().map(|breach| breach.kind);
            match played.ending {
                // A match that has waited out its whole start is not worth another try.
                Ending::NoStart(problem)
                    if failures == TRIES || (is_opening && !played.is_brief) =>
                {
                    return Err(Error::Adapter(problem));
                }
                Ending::NoStart(_) if !is_opening && kind.is_none() => continue,
                Ending::NoStart(_) | Ending::FailedStart => {}
                _ if is_opening && kind == Some(BreachKind::Timed) => {}
                _ if is_opening => return Ok(Some(self.open(played, failures, session))),
                _ => return Ok(Some(played.outcome)),
            }
            // A start that fails now and then would be blamed on every kind of trouble, so it is reported once.
            if self.failed_starts.fetch_add(1, Relaxed) + 1 == TRIES {
                played.outcome.rate = Some(Rate {
                    failed: TRIES,
                    played: self.matches.load(Relaxed),
                });
                return Ok(Some(played.outcome));
            } else if failures == TRIES {
                played.outcome.breach = None;
                played.outcome.skip_reason = Some("its match did not start");
                return Ok(Some(played.outcome));
            }
        }
    }

    /// Takes in what the opening match has shown.
    fn open(&self, mut played: PlayedMatch, tries: u64, session: &Session<'_>) -> Outcome {
        if played.outcome.breach.is_some() {
            played.outcome.rate = Some(Rate {
                failed: 1,
                played: tries,
            });
            return played.outcome;
        }
        let lessons = *self.lessons.get_or_init(|| played.lessons);
        session.hello.carriers.get_or_init(|| lessons.carriers);
        let limits = &mut played.record().limits;
        let mut undeclared = self.profile.undeclared();
        if lessons.has_frames {
            undeclared.extend(self.profile.first_frame.is_none().then_some("first_frame"));
            undeclared.extend(self.profile.promises.is_empty().then_some("promises"));
        }
        if !undeclared.is_empty() {
            let fields = undeclared.join("`, `");
            limits.insert(format!(
                "the driver's `hello` does not declare these, so they were not tested: `{fields}`"
            ));
        }
        if !lessons.has_frames && !lessons.inputs_act_alone {
            limits.insert("one player's inputs alone did not change the world, so a player who is ignored might go unseen".to_owned());
        }
        if self.profile.raw && !lessons.has_samples {
            limits.insert(
                "the driver reports no message as `sent`, so no copy of one was damaged".to_owned(),
            );
        }
        if session.hello.is_foreign {
            limits.insert(
                "nothing damaged, forged or flooding was sent, since --own-server is not given"
                    .to_owned(),
            );
        }
        played.outcome
    }
}
