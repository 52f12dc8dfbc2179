//! The driver of `run`, which plays its cases with a game's real programs.

mod events;
mod game;
mod hints;
mod one_match;
mod opening;
mod output;
mod ports;
mod programs;
mod template;
mod turnstile;
mod wiring;

use std::time::Instant;

use crate::base::{Error, is_interrupted};
use crate::contract::Outcome;
use crate::drive::JobSource;
use crate::roles::matches::MatchRole;
use crate::roles::run::RunRole;
use crate::subject::Session;
pub use game::{Commands, Game};
pub use template::Template;

/// The first case that a game is given opens the run, and must have no faults.
pub fn play(session: &mut Session<'_>, source: &mut dyn JobSource) -> Result<(), Error> {
    let game = session
        .subject
        .provided::<Game>(RunRole::NAME)
        .expect("only a game has this role");
    let settings = session.settings;
    while let Some(job) = source.next() {
        let is_called_off = || {
            let is_late = settings
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline);
            is_late || is_interrupted() || source.is_called_off()
        };
        let outcome: Option<Outcome> = match game.terms(settings) {
            Some(terms) => game
                .play(&job.case, terms, &is_called_off)?
                .map(|played| played.outcome),
            None => opening::play(game, &job.case, settings, &is_called_off)?,
        };
        match outcome {
            Some(outcome) => source.done(job, outcome),
            None => {
                source.abandon();
                break;
            }
        }
    }
    Ok(())
}
