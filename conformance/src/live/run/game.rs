//! A game's real programs, as the subject of a run.

use std::sync::{Arc, OnceLock};

use super::one_match::{self, PlayedMatch};
pub use super::programs::Commands;
use crate::base::Error;
use crate::contract::{Case, GameProfile};
use crate::live::open_files::matches_that_fit;
use crate::live::turnstile::{Place, Turnstile};
use crate::net::Ms;
use crate::roles::matches::MatchRole;
use crate::roles::run::{GameTerms, Host, RunRole};
use crate::subject::{Settings, Subject};

/// What a node holds, and what it holds for each other node: a door, and its half of a connection.
const FILES_PER_NODE: usize = 4;
const FILES_PER_PAIR: usize = 3;
/// With several matches at once, a start may take so many times as long as it did alone.
const SLOWEST_START: u64 = 3;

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
        let fitting = matches_that_fit(nodes * (FILES_PER_PAIR * (nodes - 1) + FILES_PER_NODE));
        let room = if commands.share_a_log() { 1 } else { fitting };
        let jobs = wanted_jobs.min(room).max(1);
        Self {
            commands,
            profile,
            lessons: OnceLock::new(),
            turnstile: Turnstile::new(jobs, jobs),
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
        let play = |_: &mut Place<'_>| one_match::play(&self.commands, case, terms, is_called_off);
        let played = self
            .turnstile
            .play(is_called_off, play, |played| played.is_void)?;
        Ok(played.map(|(mut played, voids)| {
            played.record().voids = voids;
            played
        }))
    }
}
