//! `run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use super::game::{GameArgs, Launch};
use super::network::NetworkArgs;
use super::replay::are_for_a_game;
use super::select::parse_shard;
use super::verdict::{VerdictArgs, misplaced_flag};
use super::{CommandResult, parse_duration};
use crate::base::bad_usage;
use crate::file::Document;
use crate::roles::run::USUAL_CASES;
use crate::runner::{Options, Pattern};

const AFTER_HELP: &str = "Placeholders, in any word of a command and in --log:
  {listen}, {port}           127.0.0.1:PORT, or just the port, that this node must bind
  {server}, {server_port}    where this player finds the server
  {peers}                    every player's address, with commas
  {node}, {players}, {seed}  players count from 0, and the server comes last
  {dir}                      an empty folder for this node of this match

Each player prints, a few times a second: tickspec frame=N [hash=WORD] [inputs=N,N]

To check a server alone, give --driver in place of a player's command:
  tickspec run --server \"python3 server.py {port}\" --driver \"python3 driver.py\"

The game is not confined: a bad network may make it call servers outside this machine.";

const SHRINK_TIME_WITH_A_DRIVER: Duration = Duration::from_secs(30);

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct RunArgs {
    /// The seed of the schedules
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many matches [default: 24, or with --driver, 64]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000), help_heading = "Selection")]
    cases: Option<u32>,
    /// Start matches for this long, such as 10m: the default ones, and then more
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, conflicts_with = "cases")]
    time: Option<Duration>,
    /// Only this case, such as run/7. `*` stands for any text
    #[arg(long, value_name = "PATTERN", help_heading = "Selection")]
    case: Vec<String>,
    /// Run only part K of N, counting from 1. `tickspec merge` judges the parts together
    #[arg(long, value_name = "K/N", value_parser = parse_shard, default_value = "1/1", help_heading = "Selection")]
    shard: (u64, u64),
    /// Run this saved failure as many times as --cases says
    #[arg(long, value_name = "FILE", conflicts_with_all = ["time", "case", "shard"])]
    replay: Option<PathBuf>,
    /// How long the first match may take to start [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, help_heading = "Judging")]
    start_timeout: Option<Duration>,
    /// How long a failure may be shrunk [default: 0, or with --driver, 30]
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration_or_zero, help_heading = "Judging")]
    shrink_time: Option<Duration>,
    /// Stop at the first failure. Without --driver, this is always on
    #[arg(long, requires = "driver", help_heading = "Selection")]
    fail_fast: bool,
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "tickspec-failures")]
    out: PathBuf,
    /// A player's program and arguments
    #[arg(last = true, required_unless_present = "driver", value_name = "PLAYER")]
    player: Vec<OsString>,
    #[command(flatten)]
    game: GameArgs,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
}

fn parse_duration_or_zero(text: &str) -> Result<Duration, String> {
    match text.trim_end_matches(['m', 's', 'h']).parse::<f64>() {
        Ok(0.0) => Ok(Duration::ZERO),
        _ => parse_duration(text),
    }
}

pub fn run(arguments: RunArgs) -> CommandResult {
    let network = &arguments.network;
    let game = &arguments.game;
    network.refuse_idle_flags()?;
    let usual_shrink_time = if game.has_driver() {
        SHRINK_TIME_WITH_A_DRIVER
    } else {
        Duration::ZERO
    };
    let mut options = Options {
        seed: arguments.seed,
        cases: arguments.cases.map(u64::from),
        time: arguments.time,
        case_patterns: arguments
            .case
            .iter()
            .map(|text| Pattern::new(text))
            .collect(),
        shard: arguments.shard,
        out: Some(arguments.out),
        shrink_time: arguments.shrink_time.unwrap_or(usual_shrink_time),
        fail_fast: arguments.fail_fast || arguments.replay.is_some(),
        impairment: network.impairment()?,
        misplaced_flag: misplaced_flag::<RunArgs>(&arguments.player, "game"),
        ..Options::default()
    };
    let mut files = Vec::new();
    if let Some(path) = &arguments.replay {
        files.push(Document::open(path)?);
        if !are_for_a_game(&files, game)? {
            return bad_usage!(
                "the file of --replay is for an adapter; run it with `tickspec replay`"
            );
        } else if options.impairment.is_some() {
            return bad_usage!(
                "the network flags would do nothing, since the file of --replay has its own network faults"
            );
        }
        options.times = options.cases.take().unwrap_or(USUAL_CASES);
    }
    let launch = Launch {
        player: &arguments.player,
        start_timeout: arguments.start_timeout,
    };
    let paths = network
        .conditions
        .paths()
        .reads("--replay", &arguments.replay);
    let defendant = game.defendant(launch, &files, paths, &mut options)?;
    let files = arguments.replay.is_some().then_some(&files[..]);
    arguments.verdict.judge(defendant, options, files)
}
