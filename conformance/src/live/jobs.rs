//! Gives real programs their cases, one after another.

use std::time::Instant;

use crate::base::{Error, is_interrupted};
use crate::contract::{Case, Outcome};
use crate::drive::JobSource;
use crate::subject::Settings;

/// Asks whether a match is no longer wanted.
pub type CalledOff<'a> = &'a dyn Fn() -> bool;

/// `play` returns `None` for a case that was called off.
pub fn play_each(
    source: &mut dyn JobSource,
    settings: Settings,
    play: impl Fn(&Case, CalledOff<'_>) -> Result<Option<Outcome>, Error>,
) -> Result<(), Error> {
    while let Some(job) = source.next() {
        let is_called_off = || {
            let is_late = settings
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline);
            is_late || is_interrupted() || source.is_called_off()
        };
        match play(&job.case, &is_called_off)? {
            Some(outcome) => source.done(job, outcome),
            None => {
                source.abandon();
                break;
            }
        }
    }
    Ok(())
}
