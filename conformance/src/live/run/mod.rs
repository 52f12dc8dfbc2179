//! The driver of `run`, which plays its cases with a game's real programs.

mod events;
mod game;
mod hints;
mod one_match;
mod opening;
mod output;
mod programs;
mod restarts;
mod wiring;

use super::jobs::play_each;
use crate::base::Error;
use crate::drive::JobSource;
use crate::net::Carriers;
use crate::roles::matches::MatchRole;
use crate::roles::run::RunRole;
use crate::subject::Session;
pub use game::{Commands, Game};

/// The first case that a game is given opens the run, and must have no faults.
pub fn play(session: &mut Session<'_>, source: &mut dyn JobSource) -> Result<(), Error> {
    let game = session
        .subject
        .provided::<Game>(RunRole::NAME)
        .expect("only a game has this role");
    let settings = session.settings;
    play_each(source, settings, |case, is_called_off| {
        match game.terms(settings) {
            Some(terms) => Ok(game
                .play(case, terms, is_called_off)?
                .map(|played| played.outcome)),
            None => {
                let outcome = opening::play(game, case, settings, is_called_off)?;
                if let Some(record) = outcome.as_ref().and_then(|outcome| outcome.record.as_ref()) {
                    session
                        .hello
                        .carriers
                        .get_or_init(|| Carriers::of(record.traffic));
                }
                Ok(outcome)
            }
        }
    })
}
