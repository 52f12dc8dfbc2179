//! `run`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use super::output::ReportArgs;
use super::paths::Paths;
use super::progress::Progress;
use super::signals::{SCRATCH_FOLDER, handle_interrupts};
use super::words::{split_words, with_shell_hint};
use super::{CommandResult, parse_duration, program_name};
use crate::base::{Error, bad_usage, command_line, count};
use crate::file::Document;
use crate::file::schedule::Schedule;
use crate::live::run::{Game, Plan, Template};
use crate::net::Roster;
use crate::observe::game::{Host, Terms};
use crate::runner::misplaced_flag;

const AFTER_HELP: &str = "Placeholders, in any word of a command and in --log:
  {listen}, {port}           127.0.0.1:PORT, or just the port, that this node must bind
  {server}, {server_port}    where this player finds the server
  {peers}                    every player's address, with commas
  {node}, {players}, {seed}  players count from 0, and the server comes last
  {dir}                      an empty folder for this node of this match

Each player prints, a few times a second: tickspec frame=N [hash=WORD] [inputs=N,N]

The game is not confined: a fault may make it call servers outside this machine.";

/// Those of our flags that a game is unlikely to have.
const OUR_FLAGS: [&str; 7] = [
    "--timeout-ms",
    "--max-datagram",
    "--cases",
    "--patience",
    "--start-timeout",
    "--shrink-time",
    "--report",
];

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct RunArgs {
    /// The server's command. Words are split at spaces, except inside double quotes. Without it the
    /// match is peer to peer
    #[arg(long, value_name = "COMMAND")]
    server: Option<String>,
    /// How many players [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=16))]
    players: Option<u8>,
    /// The silence after which a node may disconnect [default: it never may]
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(100..))]
    timeout_ms: Option<u32>,
    /// The longest packet that a node may send, in bytes
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    max_datagram: Option<u16>,
    /// Read each node's lines from this file too, such as {dir}/game.log
    #[arg(long, value_name = "FILE")]
    log: Option<OsString>,
    /// The seed of the schedules
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many matches
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = value_parser!(u32).range(1..=1_000_000))]
    cases: u32,
    /// How many matches run at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// How long a player may stall on a healthy network, before the allowance for the faults
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = parse_duration)]
    patience: Duration,
    /// How long the first match may take to start
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_duration)]
    start_timeout: Duration,
    /// How long a failure may be shrunk
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = parse_duration_or_zero)]
    shrink_time: Duration,
    /// Play this saved schedule --cases times
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "tickspec-failures")]
    out: PathBuf,
    #[command(flatten)]
    report: ReportArgs,
    /// A player's program and arguments
    #[arg(last = true, required = true, value_name = "PLAYER")]
    player: Vec<OsString>,
}

fn parse_duration_or_zero(text: &str) -> Result<Duration, String> {
    match text.trim_end_matches(['m', 's', 'h']).parse::<f64>() {
        Ok(0.0) => Ok(Duration::ZERO),
        _ => parse_duration(text),
    }
}

fn templates(words: &[impl AsRef<OsStr>]) -> Result<Vec<Template>, Error> {
    words
        .iter()
        .map(|word| Template::parse(word.as_ref()))
        .collect()
}

impl RunArgs {
    fn game(&self) -> Result<Game, Error> {
        let scratch = tempfile::Builder::new().prefix("tickspec-").tempdir();
        let game = Game {
            scratch: scratch.map_err(|error| {
                Error::Usage(format!("cannot make a temporary folder: {error}"))
            })?,
            server: self
                .server
                .as_deref()
                .map(|command| templates(&split_words(command)))
                .transpose()?,
            player: templates(&self.player)?,
            log: self.log.as_deref().map(Template::parse).transpose()?,
        };
        let mut words = game.player.iter().chain(&game.log);
        if game.server.as_ref().is_some_and(Vec::is_empty) {
            bad_usage!("--server is empty")
        } else if game.server.is_none() && words.any(|word| word.has(&["server", "server_port"])) {
            bad_usage!("{{server}} and {{server_port}} need --server")
        } else if game
            .log
            .as_ref()
            .is_some_and(|log| !log.has(&["dir", "port", "listen", "node"]))
        {
            bad_usage!("every node would write the one --log; put {{dir}} or {{node}} in its name")
        } else {
            Ok(game)
        }
    }

    fn roster(&self, replay: Option<&Schedule>) -> Result<Roster, Error> {
        let saved = replay.map(|schedule| schedule.setting);
        let players = self
            .players
            .map(usize::from)
            .or(saved.map(|saved| saved.players))
            .unwrap_or(2);
        let has_server = self.server.is_some();
        match saved {
            Some(saved) if (saved.players, saved.server) != (players, has_server) => {
                let server = if saved.server { "a" } else { "no" };
                bad_usage!(
                    "the schedule is for {}, and {server} --server",
                    count(saved.players as u64, "player")
                )
            }
            _ if players == 1 && !has_server => {
                bad_usage!("one player has nobody to talk to; give --server, or more --players")
            }
            _ => Ok(Roster {
                players,
                has_server,
                spectators: 0,
            }),
        }
    }

    /// The player's program and its first argument, without any settings that come before them.
    fn name(&self) -> String {
        let is_setting =
            |word: &&OsString| *word == "env" || word.as_encoded_bytes().contains(&b'=');
        command_line(self.player.iter().skip_while(is_setting).take(2))
    }

    fn paths(&self) -> Paths {
        let server = self.server.as_deref().map(split_words);
        Paths::default()
            .reads("--replay", &self.replay)
            .runs("--server", &server.unwrap_or_default())
            .runs("the player's command", &self.player)
    }

    fn replay_words(&self) -> [Vec<OsString>; 2] {
        let time = |time: Duration, usual: u64| {
            (time != Duration::from_secs(usual)).then(|| time.as_secs_f64().to_string().into())
        };
        let flags: [(&str, Option<OsString>); 6] = [
            ("--server", self.server.as_ref().map(OsString::from)),
            (
                "--timeout-ms",
                self.timeout_ms.map(|ms| ms.to_string().into()),
            ),
            (
                "--max-datagram",
                self.max_datagram.map(|bytes| bytes.to_string().into()),
            ),
            ("--log", self.log.clone()),
            ("--patience", time(self.patience, 15)),
            ("--start-timeout", time(self.start_timeout, 60)),
        ];
        let mut after = Vec::from_iter(
            flags
                .into_iter()
                .filter_map(|(flag, value)| Some([flag.into(), value?]))
                .flatten(),
        );
        after.push("--".into());
        after.extend(self.player.iter().cloned());
        [vec![program_name(), "run".into(), "--replay".into()], after]
    }
}

pub fn run(arguments: &RunArgs) -> CommandResult {
    handle_interrupts();
    let game = arguments.game()?;
    SCRATCH_FOLDER.get_or_init(|| game.scratch.path().to_owned());
    let replay = arguments
        .replay
        .as_deref()
        .map(|path| Schedule::read(&Document::open(path)?))
        .transpose()?;
    let terms = Terms {
        roster: arguments.roster(replay.as_ref())?,
        timeout_ms: arguments.timeout_ms,
        max_datagram: arguments.max_datagram.map(usize::from),
        patience: arguments.patience.as_millis() as u64,
        start: arguments.start_timeout.as_millis() as u64,
        host: Host::Unknown,
        tests_counts: false,
    };
    // Two matches must not write one file.
    let shares_logs = game
        .log
        .as_ref()
        .is_some_and(|log| !log.has(&["dir", "port", "listen"]));
    let misplaced = misplaced_flag(&arguments.player, &OUR_FLAGS, "game");
    arguments.report.deliver(arguments.paths(), || {
        let progress = Progress::start(None);
        let plan = Plan {
            name: arguments.name(),
            game,
            terms,
            seed: arguments.seed,
            cases: arguments.cases as usize,
            jobs: if shares_logs {
                1
            } else {
                arguments.jobs.into()
            },
            shrink_time: arguments.shrink_time,
            replay,
            out: arguments.out.clone(),
            replay_words: arguments.replay_words(),
            progress: &|what| progress.now_doing(what),
        };
        let mut report = crate::live::run::run(&plan).map_err(|error| {
            let error = with_shell_hint(error, "--server", arguments.server.as_deref());
            match (error, &misplaced) {
                (Error::Adapter(problem), Some(note)) => {
                    Error::Adapter(format!("{problem}\n{note}"))
                }
                (error, _) => error,
            }
        })?;
        report.shortfalls.limits.extend(misplaced);
        Ok(report)
    })
}
