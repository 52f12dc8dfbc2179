//! What `check`, `run` and `replay` share: the flags that judge a run, and playing it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::CommandResult;
use super::output::ReportArgs;
use super::paths::Paths;
use super::progress::Progress;
use super::signals::handle_interrupts;
use crate::base::Error;
use crate::drive::Driver;
use crate::file::{Document, known};
use crate::runner::{self, Options};
use crate::subject::{Settings, Subject};

#[derive(Args)]
pub struct VerdictArgs {
    /// Fail when a SHOULD is broken
    #[arg(long, help_heading = "Verdict")]
    strict: bool,
    /// Give no pass unless this feature is declared (kick, stack.pauses), or this rule is exercised (stack.state.agree)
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
}

/// What is to be judged, as the command line has named it.
pub struct Defendant<'a> {
    pub subject: Subject,
    pub drivers: &'static [Driver],
    pub settings: Settings,
    /// The words that give the same subject to `replay`.
    pub words: Vec<OsString>,
    /// The files that the command reads.
    pub paths: Paths,
    /// Adds any advice to an error of the subject's.
    pub explain: Box<dyn Fn(Error) -> Error + 'a>,
}

impl VerdictArgs {
    pub fn judge(
        self,
        defendant: Defendant<'_>,
        options: Options,
        files: Option<&[Document]>,
    ) -> CommandResult {
        let known = self
            .known_failures
            .as_deref()
            .map(|path| known::read(&Document::open(path)?));
        let strict = self.strict.then(|| "--strict".into());
        let progress = Progress::start(options.time);
        let options = Options {
            require: self.require,
            known: known.transpose()?.unwrap_or_default(),
            settings: Settings {
                strict: self.strict,
                ..defendant.settings
            },
            replay_words: [super::program_name()]
                .into_iter()
                .chain(strict)
                .chain(defendant.words)
                .collect(),
            progress: Some(Arc::new(move |what| progress.now_doing(what))),
            counts_pairs: self.report.coverage,
            ..options
        };
        runner::named_roles(defendant.drivers, &options, files)?;
        let paths = defendant
            .paths
            .reads("--known-failures", &self.known_failures);
        handle_interrupts();
        self.report.deliver(paths, || {
            let report = runner::run(defendant.drivers, &defendant.subject, &options, files);
            // This clears the progress bar.
            drop(options);
            report.map_err(defendant.explain)
        })
    }
}

/// A remark on the first word of the user's command that is a flag of `A`'s, and that a program is
/// unlikely to have for itself.
pub fn misplaced_flag<A: Args>(command: &[OsString], receiver: &str) -> Option<String> {
    const TELLING_HEADINGS: [&str; 4] = ["Selection", "Verdict", "Report", "Judging"];
    let own = A::augment_args(clap::Command::new(""));
    let is_ours = |name: &&str| {
        let mut flags = own
            .get_arguments()
            .filter(|flag| flag.get_long() == name.strip_prefix("--"));
        name.starts_with("--")
            && flags.any(|flag| {
                flag.get_help_heading()
                    .is_some_and(|heading| TELLING_HEADINGS.contains(&heading))
            })
    };
    let mut names = command
        .iter()
        .filter_map(|word| word.to_str()?.split('=').next());
    let flag = names.find(is_ours)?;
    Some(format!(
        "`{flag}` follows `--`, so it went to the {receiver}"
    ))
}
