//! What a run is asked to do.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tickspec_spec::Rule;
use tickspec_spec::rules::STDIO_REPLY_LINE;

use super::Pattern;
use crate::error::Error;
use crate::file::Document;
use crate::file::known::Known;
use crate::network::Weather;
use crate::report::Report;
use crate::session::Settings;
use crate::subject::Subject;

/// A source of cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
#[non_exhaustive]
pub enum Engine {
    /// The golden vectors.
    Vectors,
    /// Cases generated from each role's stateful model.
    Models,
    /// Generated cases with damaged and odd datagrams mixed in.
    Fuzz,
    /// Generated cases that bring edges together, such as a full buffer and a large clock.
    Pairs,
}

impl Engine {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Engine::Vectors => "vectors",
            Engine::Models => "models",
            Engine::Fuzz => "fuzz",
            Engine::Pairs => "pairs",
        }
    }
}

/// An empty list selects everything.
#[derive(Clone, Debug)]
pub struct Options {
    pub roles: Vec<String>,
    pub engines: Vec<Engine>,
    pub case_patterns: Vec<Pattern>,
    pub rules: Vec<Rule>,
    /// Which part to run, from 0, of how many.
    pub shard: (u64, u64),
    pub require: Vec<String>,
    pub known: Vec<Known>,
    pub seed: u64,
    pub cases: Option<u64>,
    pub time: Option<Duration>,
    pub jobs: Option<usize>,
    /// Whether to start no more cases once one has failed.
    pub fail_fast: bool,
    pub weather: Option<Weather>,
    pub settings: Settings,
    /// How long one failure may be shrunk.
    pub shrink_time: Duration,
    /// Where failures are saved.
    pub out: Option<PathBuf>,
    /// The words that follow the file in the command that replays a failure.
    pub replay_words: Vec<OsString>,
    pub progress: bool,
    /// Whether to note the pairs of situations that the cases meet.
    pub counts_pairs: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            roles: Vec::new(),
            engines: Vec::new(),
            case_patterns: Vec::new(),
            rules: Vec::new(),
            shard: (0, 1),
            require: Vec::new(),
            known: Vec::new(),
            seed: 1,
            cases: None,
            time: None,
            jobs: None,
            fail_fast: false,
            weather: None,
            settings: Settings::default(),
            shrink_time: Duration::from_secs(10),
            out: None,
            replay_words: Vec::new(),
            progress: false,
            counts_pairs: false,
        }
    }
}

impl Options {
    pub fn runs(&self, engine: Engine) -> bool {
        self.engines.is_empty() || self.engines.contains(&engine)
    }

    pub fn selects(&self, case_id: &str) -> bool {
        self.case_patterns.is_empty()
            || self.case_patterns.iter().any(|pattern| pattern.selects(case_id))
    }

    /// The number of the first generated case, from `least` on, that the patterns select.
    pub fn next_selected(&self, role: &str, engine: Engine, least: u64) -> Option<u64> {
        if self.case_patterns.is_empty() {
            return Some(least);
        }
        let prefix = format!("{role}/{}/", engine.name());
        self.case_patterns.iter().filter_map(|pattern| pattern.next_number(&prefix, least)).min()
    }

    /// How many cases an engine may make, given its default.
    pub fn case_count(&self, usual: u64) -> u64 {
        self.cases.unwrap_or(if self.time.is_some() { u64::MAX } else { usual })
    }

    pub fn selects_rules(&self, cited: &[Rule]) -> bool {
        self.rules.is_empty() || cited.iter().any(|rule| self.rules.contains(rule))
    }

    pub fn is_filtered(&self) -> bool {
        !(self.engines.is_empty() && self.case_patterns.is_empty() && self.rules.is_empty())
            || self.shard.1 > 1
    }

    /// Whether each role that runs has all its default cases, so that an unbroken rule has passed.
    pub fn is_complete(&self) -> bool {
        !self.is_filtered() && self.cases.is_none() && self.time.is_none() && !self.fail_fast
    }
}

/// A check of a subject, with the same defaults as `tickspec check`.
///
/// ```
/// use tickspec::{Check, Engine, Subject};
///
/// let report = Check::new(Subject::reference()).role("room").engine(Engine::Fuzz).seed(7).run()?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), tickspec::Error>(())
/// ```
#[must_use = "a check does nothing until it is run"]
pub struct Check {
    subject: Subject,
    options: Options,
}

impl Check {
    /// A check of every role that the subject has, with every engine.
    pub fn new(subject: Subject) -> Self {
        Self { subject, options: Options::default() }
    }

    /// Checks only this role, and any others that are named.
    pub fn role(mut self, role: &str) -> Self {
        self.options.roles.push(role.to_owned());
        self
    }

    /// Runs only this engine, and any others that are named.
    pub fn engine(mut self, engine: Engine) -> Self {
        self.options.engines.push(engine);
        self
    }

    /// Runs only this case, or those below it such as `room/tail`, and any others that are named.
    pub fn case(mut self, pattern: &str) -> Self {
        self.options.case_patterns.push(Pattern::new(pattern));
        self
    }

    /// Sets the seed of the generated cases.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Sets how many cases each generating engine runs for each role.
    pub fn cases(mut self, cases: u64) -> Self {
        self.options.cases = Some(cases);
        self
    }

    /// Sets how many cases run at once.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.options.jobs = Some(jobs);
        self
    }

    /// Makes a broken SHOULD a failure.
    pub fn strict(mut self) -> Self {
        self.options.settings.strict = true;
        self
    }

    /// Saves each failure in this folder. By default the report shows the whole reproduction, and
    /// only one of over 100 lines is saved, in the system's temporary folder.
    pub fn save_failures_in(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.out = Some(folder.into());
        self
    }

    /// Runs the check. An adapter that breaks the protocol is an error, unless a rule of its role was
    /// found broken too.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_on(None)
    }

    /// Runs the cases of a vector file or a saved failure, and no others.
    pub fn replay(&self, file: impl AsRef<std::path::Path>) -> Result<Report, Error> {
        self.run_on(Some(&[Document::open(file.as_ref())?]))
    }

    fn run_on(&self, files: Option<&[Document]>) -> Result<Report, Error> {
        let report = super::run(&self.subject, &self.options, files)?;
        let has_findings = report.broken_rules().iter().any(|&rule| rule != STDIO_REPLY_LINE.id());
        match &report.error {
            Some(error) if !has_findings => Err(error.clone()),
            _ => Ok(report),
        }
    }

    /// Runs the check.
    ///
    /// # Panics
    ///
    /// With the report, unless the subject passes.
    #[track_caller]
    pub fn assert_passes(&self) {
        match self.run() {
            Ok(report) => assert!(report.passed(), "\n{report}"),
            Err(error) => panic!("{error}"),
        }
    }
}
