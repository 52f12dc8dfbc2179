//! `check`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::network::NetworkArgs;
use super::select::{SelectArgs, parse_shard};
use super::subject::SubjectArgs;
use super::verdict::{VerdictArgs, misplaced_flag};
use super::{CommandResult, parse_duration};
use crate::runner::Options;

#[derive(Args)]
pub struct CheckArgs {
    /// The seed of the generated cases
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many cases each engine generates for each role
    #[arg(long, value_name = "N", help_heading = "Selection")]
    cases: Option<u64>,
    /// Run cases for this long in all, such as 90 or 10m: the default ones, shortest first, and
    /// then more
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, conflicts_with = "cases")]
    time: Option<Duration>,
    /// How many cases run at once [default: one for each core. With an adapter: up to 4 for a
    /// stack or a replica, and otherwise 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Start no more cases once one has failed
    #[arg(long, help_heading = "Verdict")]
    fail_fast: bool,
    /// Run only part K of N, counting from 1. `tickspec merge` judges the parts together
    #[arg(long, value_name = "K/N", value_parser = parse_shard, default_value = "1/1", help_heading = "Selection")]
    shard: (u64, u64),
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "tickspec-failures")]
    out: PathBuf,
    /// How long one failure may be shrunk. A role's failures together get 3 times this, or 1.2 times
    /// for a stack or a replica
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, default_value = "10")]
    shrink_time: Duration,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
    #[command(flatten)]
    subject: SubjectArgs,
}

pub fn check(arguments: CheckArgs) -> CommandResult {
    let network = &arguments.network;
    let subject = &arguments.subject;
    network.refuse_idle_flags()?;
    let options = Options {
        seed: arguments.seed,
        cases: arguments.cases,
        time: arguments.time,
        jobs: arguments.jobs.map(usize::from),
        fail_fast: arguments.fail_fast,
        shard: arguments.shard,
        out: Some(arguments.out),
        shrink_time: arguments.shrink_time,
        impairment: network.impairment()?,
        misplaced_flag: misplaced_flag::<CheckArgs>(&subject.adapter, "adapter"),
        ..arguments.select.options()?
    };
    let defendant = subject.defendant(network.conditions.paths())?;
    arguments.verdict.judge(defendant, options, None)
}
