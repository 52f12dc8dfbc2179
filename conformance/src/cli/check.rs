//! `check` and `replay`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::network::NetworkArgs;
use super::output::ReportArgs;
use super::paths::{Paths, files_in, shown};
use super::progress::Progress;
use super::select::SelectArgs;
use super::signals::handle_interrupts;
use super::subject::SubjectArgs;
use super::{CommandResult, parse_duration};
use crate::base::bad_usage;
use crate::file::{Document, known};
use crate::registry::DRIVERS;
use crate::runner::{self, Options};
use crate::subject::Settings;

/// What `check` and `replay` share.
#[derive(Args)]
struct RunArgs {
    /// Fail when a SHOULD is broken
    #[arg(long, help_heading = "Verdict")]
    strict: bool,
    /// Give no pass without this feature (kick), ability (stack.pauses) or rule (stack.state.agree)
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Verdict"
    )]
    require: Vec<String>,
    /// Accept the failures listed in this file, and fail if one no longer happens
    #[arg(long, value_name = "FILE", help_heading = "Verdict")]
    known_failures: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    subject: SubjectArgs,
}

impl RunArgs {
    /// `paths` has the files that only one of the two reads.
    fn run(self, options: Options, files: Option<&[Document]>, paths: Paths) -> CommandResult {
        let known = self
            .known_failures
            .as_deref()
            .map(|path| known::read(&Document::open(path)?))
            .transpose()?;

        let strict = self.strict.then(|| "--strict".into());
        let progress = Progress::start(options.time);
        let options = Options {
            require: self.require,
            known: known.unwrap_or_default(),
            settings: Settings {
                strict: self.strict,
                ..self.subject.settings()
            },
            replay_words: [super::program_name()]
                .into_iter()
                .chain(strict)
                .chain(self.subject.words())
                .collect(),
            progress: Some(Arc::new(move |what| progress.now_doing(what))),
            counts_pairs: self.report.coverage,
            ..options
        };
        let subject = self.subject.subject()?;
        runner::named_roles(DRIVERS, &options, files)?;
        let paths = self
            .subject
            .paths(paths)
            .reads("--known-failures", &self.known_failures);
        handle_interrupts();
        self.report.deliver(paths, || {
            let report = runner::run(DRIVERS, &subject, &options, files);
            // This clears the progress bar.
            drop(options);
            report.map_err(|error| self.subject.with_shell_hint(error))
        })
    }
}

#[derive(Args)]
pub struct CheckArgs {
    /// The seed of the generated cases
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many cases each engine generates for each role
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Run cases for this long in all, such as 90 or 10m: the default ones, shortest first, and
    /// then more
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, conflicts_with = "cases")]
    time: Option<Duration>,
    /// How many cases run at once [default: one for each core. For an adapter at most 4, and 1 unless
    /// it plays a stack or a replica]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Start no more cases once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Run only part K of N, counting from 1. `tickspec merge` judges the parts together
    #[arg(long, value_name = "K/N", value_parser = parse_shard, default_value = "1/1")]
    shard: (u64, u64),
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "tickspec-failures")]
    out: PathBuf,
    /// How long one failure may be shrunk. All of a role's get three times as long, or for a stack
    /// 1.2 times
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, default_value = "10")]
    shrink_time: Duration,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    run: RunArgs,
}

fn parse_shard(text: &str) -> Result<(u64, u64), String> {
    match text
        .split_once('/')
        .map(|(part, parts)| (part.parse::<u64>(), parts.parse()))
    {
        Some((Ok(part), Ok(parts))) if (1..=parts).contains(&part) => Ok((part - 1, parts)),
        _ => Err("expected K/N with K from 1 to N, such as 2/4".to_owned()),
    }
}

pub fn check(arguments: CheckArgs) -> CommandResult {
    let CheckArgs {
        seed,
        cases,
        time,
        jobs,
        fail_fast,
        shard,
        out,
        shrink_time,
        select,
        network,
        run,
    } = arguments;
    network.refuse_idle_flags()?;
    run.run(
        Options {
            seed,
            cases,
            time,
            jobs: jobs.map(usize::from),
            fail_fast,
            shard,
            out: Some(out),
            shrink_time,
            impairment: network.impairment(),
            ..select.options()?
        },
        None,
        network.conditions.paths(),
    )
}

#[derive(Args)]
pub struct ReplayArgs {
    /// Vector files, or folders that have them at any depth
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn replay(arguments: ReplayArgs) -> CommandResult {
    let mut files = Vec::new();
    for path in &arguments.files {
        if !path.exists() && !files.is_empty() && arguments.run.subject.adapter.is_empty() {
            return bad_usage!("there is no file {}; {}", shown(path), super::ADAPTER_TIP);
        }
        files.extend(files_in(path, &["yaml", "yml", "json"])?);
    }
    let documents = files.iter().map(|path| Document::open(path));
    let documents = documents.collect::<Result<Vec<_>, _>>()?;
    // One process runs the cases in order, since a saved failure may need the case before it.
    arguments.run.run(
        Options {
            jobs: Some(1),
            ..Options::default()
        },
        Some(&documents),
        Paths::default().reads("a vector file", files),
    )
}
