//! A game's real programs, as the subject of a run.

use std::sync::{Arc, OnceLock};

use super::one_match::{self, PlayedMatch};
pub use super::programs::Commands;
use super::turnstile::Turnstile;
use crate::base::{Error, bad_adapter};
use crate::contract::{Case, GameProfile};
use crate::net::Ms;
use crate::roles::matches::MatchRole;
use crate::roles::run::{GameTerms, Host, RunRole};
use crate::subject::{Settings, Subject};

/// All matches together hold at most about this many files and sockets, within the usual limit.
const MAX_OPEN: usize = if cfg!(target_os = "macos") { 200 } else { 900 };
/// What a node holds besides a socket for each other node.
const FILES_PER_NODE: usize = 4;
/// With several matches at once, a start may take so many times as long as it did alone.
const SLOWEST_START: u64 = 3;
/// How often one case may come to nothing.
const MAX_VOIDS: u64 = 3;

/// What the opening match has shown.
pub(super) struct Lessons {
    pub host: Host,
    /// How long it took until every player had printed a frame.
    pub startup: Ms,
}

pub struct Game {
    pub(super) commands: Commands,
    profile: GameProfile,
    pub(super) lessons: OnceLock<Lessons>,
    turnstile: Turnstile,
    /// How many matches may run at once.
    pub jobs: usize,
}

impl Game {
    pub fn new(commands: Commands, profile: GameProfile, wanted_jobs: usize) -> Self {
        let nodes = profile.players + usize::from(profile.has_server);
        let room = if commands.share_a_log() {
            1
        } else {
            MAX_OPEN / (nodes * (nodes + FILES_PER_NODE))
        };
        let jobs = wanted_jobs.min(room).max(1);
        Self {
            commands,
            profile,
            lessons: OnceLock::new(),
            turnstile: Turnstile::new(jobs),
            jobs,
        }
    }

    pub fn into_subject(self, name: &str) -> Subject {
        let mut subject = Subject::named(name);
        subject.hello.game = Some(self.profile);
        subject.provide(RunRole::NAME, Arc::new(self));
        subject
    }

    /// For the opening match. A session's timeout is the patience.
    pub(super) fn first_terms(&self, settings: Settings) -> GameTerms {
        GameTerms {
            profile: self.profile,
            patience: settings.timeout.into(),
            start: settings.start_timeout.into(),
            host: Host::Unknown,
            tests_counts: false,
            is_strict: settings.strict,
        }
    }

    /// For any later match, once the opening one has passed.
    pub(super) fn terms(&self, settings: Settings) -> Option<GameTerms> {
        let lessons = self.lessons.get()?;
        let first = self.first_terms(settings);
        Some(GameTerms {
            start: first.patience + lessons.startup * SLOWEST_START,
            host: lessons.host,
            ..first
        })
    }

    /// Plays a case when its turn comes, and again if the match is void. `None` if it was called off.
    pub(super) fn play(
        &self,
        case: &Case,
        terms: GameTerms,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<Option<PlayedMatch>, Error> {
        for voids in 0..MAX_VOIDS {
            let Some(_place) = self.turnstile.enter(is_called_off) else {
                return Ok(None);
            };
            let Some(mut played) = one_match::play(&self.commands, case, terms, is_called_off)?
            else {
                return Ok(None);
            };
            if !played.is_void {
                played.record().voids = voids;
                return Ok(Some(played));
            }
            self.turnstile.admit_fewer();
        }
        bad_adapter!(
            "the machine is too busy for a verdict: three times, a node left a match while the runner itself was \
             held up. Try fewer --jobs, or a longer timeout in the game"
        )
    }
}
