//! `check` and `replay`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::network::NetworkArgs;
use super::output::ReportArgs;
use super::progress::Progress;
use super::select::SelectArgs;
use super::subject::SubjectArgs;
use super::{CommandResult, parse_duration};
use crate::base::{Error, bad_usage, printable};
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
    fn run(self, options: Options, files: Option<&[Document]>) -> CommandResult {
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
        let report = runner::run(DRIVERS, &self.subject.subject()?, &options, files)?;
        // This clears the progress bar.
        drop(options);
        self.report.print(&report)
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
    /// Run only part K of N, counting from 1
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
    )
}

#[derive(Args)]
pub struct ReplayArgs {
    /// Vector files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn replay(arguments: ReplayArgs) -> CommandResult {
    let mut documents = Vec::new();
    for path in arguments.files {
        if !path.exists() && !documents.is_empty() && arguments.run.subject.adapter.is_empty() {
            let name = printable(&path.display().to_string());
            return bad_usage!("there is no file {name}; {}", super::ADAPTER_TIP);
        }
        // Windows shells do not expand `*.yaml`, so a folder stands for its files.
        let Ok(folder) = std::fs::read_dir(&path) else {
            documents.push(Document::open(&path)?);
            continue;
        };
        let is_vector = |path: &PathBuf| {
            path.extension().is_some_and(|end| {
                ["yaml", "yml", "json"]
                    .iter()
                    .any(|known| end.eq_ignore_ascii_case(known))
            })
        };
        let mut paths: Vec<PathBuf> = folder
            .flatten()
            .map(|entry| entry.path())
            .filter(is_vector)
            .collect();
        if paths.is_empty() {
            return Err(Error::Usage(printable(&format!(
                "{} holds no .yaml files",
                path.display()
            ))));
        }
        paths.sort();
        documents.extend(
            paths
                .iter()
                .map(|path| Document::open(path))
                .collect::<Result<Vec<_>, _>>()?,
        );
    }
    // One process runs the cases in order, since a saved failure may need the case before it.
    arguments.run.run(
        Options {
            jobs: Some(1),
            ..Options::default()
        },
        Some(&documents),
    )
}
