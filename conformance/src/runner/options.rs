//! What a run is asked to do.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tickspec_spec::Rule;

use super::Pattern;
use crate::contract::{AnyRole, Engine};
use crate::file::known::Known;
use crate::net::Impairment;
use crate::subject::Settings;

/// Is told of each case or failure as work on it begins.
pub type OnProgress = Arc<dyn Fn(&str) + Send + Sync>;

/// An empty list selects everything.
#[derive(Clone)]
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
    /// How often each case of the user's files is played.
    pub times: u64,
    /// Whether to start no more cases once one has failed.
    pub fail_fast: bool,
    pub impairment: Option<Impairment>,
    pub settings: Settings,
    /// How long one failure may be shrunk.
    pub shrink_time: Duration,
    /// Where failures are saved.
    pub out: Option<PathBuf>,
    /// The words that follow the file in the command that replays a failure.
    pub replay_words: Vec<OsString>,
    pub progress: Option<OnProgress>,
    /// Whether to note the pairs of situations that the cases meet.
    pub counts_pairs: bool,
    /// A remark on a flag of ours that went to the user's program.
    pub misplaced_flag: Option<String>,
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
            times: 1,
            fail_fast: false,
            impairment: None,
            settings: Settings::default(),
            shrink_time: Duration::from_secs(10),
            out: None,
            replay_words: Vec::new(),
            progress: None,
            counts_pairs: false,
            misplaced_flag: None,
        }
    }
}

impl Options {
    pub fn now_doing(&self, what: &str) {
        if let Some(progress) = &self.progress {
            progress(what);
        }
    }

    pub fn runs(&self, engine: Engine) -> bool {
        self.engines.is_empty() || self.engines.contains(&engine)
    }

    /// Whether the user has named the fuzzing of a role of whole matches, which it otherwise gets only
    /// if it declares it.
    pub fn asks_to_fuzz(&self, role: &str, has_only_matches: bool) -> bool {
        let is_named = self.roles.iter().any(|named| named == role) || has_only_matches;
        let prefix = format!("{role}/fuzz");
        (is_named && self.engines.contains(&Engine::Fuzz))
            || self
                .case_patterns
                .iter()
                .any(|pattern| pattern.text.starts_with(&prefix))
    }

    pub fn selects(&self, case_id: &str) -> bool {
        self.case_patterns.is_empty()
            || self
                .case_patterns
                .iter()
                .any(|pattern| pattern.selects(case_id))
    }

    /// The number of the first generated case, from `least` on, that the patterns select.
    pub fn next_selected(&self, role: &dyn AnyRole, engine: Engine, least: u64) -> Option<u64> {
        if self.case_patterns.is_empty() {
            return Some(least);
        }
        let prefix = role.id_prefix(engine);
        self.case_patterns
            .iter()
            .filter_map(|pattern| pattern.next_number(&prefix, least))
            .min()
    }

    /// How many cases an engine may make, given its default.
    pub fn case_count(&self, usual: u64) -> u64 {
        self.cases
            .unwrap_or(if self.time.is_some() { u64::MAX } else { usual })
    }

    pub fn selects_rules(&self, cited: &[Rule]) -> bool {
        self.rules.is_empty() || cited.iter().any(|rule| self.rules.contains(rule))
    }

    pub fn is_filtered(&self) -> bool {
        !(self.engines.is_empty() && self.case_patterns.is_empty() && self.rules.is_empty())
    }

    pub fn is_sharded(&self) -> bool {
        self.shard.1 > 1
    }
}

/// Which cases a report is of.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The user's own files.
    Replay,
    SomeCases,
    /// Every default case of each role that ran, so that a rule which is unbroken has passed.
    DefaultCases,
}
