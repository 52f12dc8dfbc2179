//! Plays the cases of `run --driver`: a real server, and a process of the user's driver for each player.

mod driver;
mod hints;
mod launch;
mod lines;
mod one_match;
mod processes;
mod target;
mod tries;

use super::jobs::play_each;
use crate::base::Error;
use crate::drive::JobSource;
use crate::roles::matches::MatchRole;
use crate::roles::server::ServerRole;
use crate::subject::Session;
pub use target::{Place, ServerPort, Target};
pub use tries::DrivenServer;

/// The first case that a server is given opens the run, and must have no trouble.
pub fn play(session: &mut Session<'_>, source: &mut dyn JobSource) -> Result<(), Error> {
    let server = session.subject.provided::<DrivenServer>(ServerRole::NAME);
    let server = server.expect("only a server has this role");
    play_each(source, session.settings, |case, is_called_off| {
        server.play(case, session, is_called_off)
    })
}
