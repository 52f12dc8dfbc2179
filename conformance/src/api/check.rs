//! A run, from Rust.

use std::path::PathBuf;
use std::time::Duration;

use tickspec_spec::rules::STDIO_REPLY_LINE;

use crate::base::Error;
use crate::contract::Engine;
use crate::file::Document;
use crate::registry::DRIVERS;
use crate::report::Report;
use crate::runner::{self, Options, Pattern};
use crate::subject::Subject;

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
    pub(super) options: Options,
}

impl Check {
    /// A check of every role that the subject has, with every engine.
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            options: Options::default(),
        }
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

    /// Sets how long one step may take, which is 5 s by default. A longer one is a hang.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.settings.timeout = timeout;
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

    /// Runs the check. An adapter that breaks the protocol is an error, unless a rule of its role
    /// was found broken too.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_on(None)
    }

    /// Runs the cases of a vector file or a saved failure, and no others.
    pub fn replay(&self, file: impl AsRef<std::path::Path>) -> Result<Report, Error> {
        self.run_on(Some(vec![Document::open(file.as_ref())?]))
    }

    fn run_on(&self, files: Option<Vec<Document>>) -> Result<Report, Error> {
        let report = runner::run_watched(DRIVERS, &self.subject, &self.options, files)?;
        let mut failures = report.failures.iter();
        let has_findings = failures.any(|own| own.violation.rule != STDIO_REPLY_LINE);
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
