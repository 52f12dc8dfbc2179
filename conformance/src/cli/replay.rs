//! `replay`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use super::CommandResult;
use super::game::{GameArgs, Launch};
use super::paths::{Paths, files_in, shown};
use super::subject::SubjectArgs;
use super::verdict::{VerdictArgs, misplaced_flag};
use crate::base::{Error, bad_usage, printable};
use crate::drive::find_driver;
use crate::file::{Document, vector};
use crate::registry::STORED_DRIVERS;
use crate::roles::matches::MatchRole;
use crate::roles::run::USUAL_CASES;
use crate::roles::server::ServerRole;
use crate::runner::Options;

#[derive(Args)]
pub struct ReplayArgs {
    /// Vector files, or folders that have them at any depth
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How often each case is run [default: 1, or for a failure of `run`, 24]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    times: Option<u32>,
    #[command(flatten)]
    verdict: VerdictArgs,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    game: GameArgs,
}

/// Whether the files are for real programs. Refuses a mixture, and real programs of the wrong kind.
pub fn are_for_a_game(documents: &[Document], game: &GameArgs) -> Result<bool, Error> {
    let mut for_a_game = None;
    let mut for_an_adapter = None;
    for document in documents {
        let driver = vector::role_of(document, |name| find_driver(&STORED_DRIVERS, name))?;
        let name = printable(&document.name);
        let is_for_a_server = driver.role.name() == ServerRole::NAME;
        if is_for_a_server && !game.has_driver() {
            return bad_usage!(
                "{name} is for a server; give --server and --driver, as for `tickspec run`"
            );
        } else if game.has_driver() && !is_for_a_server {
            return bad_usage!(
                "--driver would do nothing, since {name} is for the role `{}`",
                driver.role.name()
            );
        }
        let kind = if driver.role.is_live() {
            &mut for_a_game
        } else {
            &mut for_an_adapter
        };
        kind.get_or_insert(name);
    }
    match (for_a_game, for_an_adapter) {
        (Some(one), Some(other)) => {
            bad_usage!(
                "{one} is for a game's real programs, and {other} for an adapter; replay them apart"
            )
        }
        (for_a_game, _) => Ok(for_a_game.is_some()),
    }
}

pub fn replay(arguments: ReplayArgs) -> CommandResult {
    let subject = &arguments.subject;
    let game = &arguments.game;
    let mut files = Vec::new();
    for path in &arguments.files {
        if !path.exists() && !files.is_empty() && subject.adapter.is_empty() {
            return bad_usage!("there is no file {}; {}", shown(path), super::ADAPTER_TIP);
        }
        files.extend(files_in(path, &["yaml", "yml", "json"])?);
    }
    let documents = files.iter().map(|path| Document::open(path));
    let documents = documents.collect::<Result<Vec<_>, _>>()?;
    let paths = Paths::default().reads("a vector file", files);
    let is_game = are_for_a_game(&documents, game)?;
    let mut options = Options {
        // One process runs the cases in order, since a saved failure may need the case before it.
        jobs: Some(1),
        times: arguments
            .times
            .map_or(if is_game { USUAL_CASES } else { 1 }, u64::from),
        shrink_time: Duration::ZERO,
        fail_fast: game.has_driver() && documents.len() == 1,
        misplaced_flag: misplaced_flag::<ReplayArgs>(
            &subject.adapter,
            if is_game { "game" } else { "adapter" },
        ),
        ..Options::default()
    };
    let defendant = match (is_game, subject.adapter_flag()) {
        (false, _) if *game != GameArgs::default() => {
            return bad_usage!(
                "the flags of a game would do nothing, since these files are for an adapter"
            );
        }
        (false, _) => subject.defendant(paths)?,
        (true, Some(flag)) => {
            return bad_usage!(
                "{flag} would do nothing, since these files are for a game's real programs"
            );
        }
        (true, None) if subject.adapter.is_empty() && !game.has_driver() => {
            return bad_usage!(
                "these files are for a game's real programs; put a player's command after `--`, as for `tickspec run`"
            );
        }
        (true, None) => {
            let launch = Launch {
                player: &subject.adapter,
                start_timeout: subject.start_timeout,
            };
            game.defendant(launch, &documents, paths, &mut options)?
        }
    };
    arguments
        .verdict
        .judge(defendant, options, Some(&documents))
}
