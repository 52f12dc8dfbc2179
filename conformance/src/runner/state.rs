//! The state of a run, which each role adds to in turn.

use std::sync::atomic::{AtomicU32, AtomicU64};

use super::Options;
use crate::file::Document;
use crate::report::Report;
use crate::subject::Session;

/// What all the workers of a run count together.
#[derive(Default)]
pub struct Toll {
    /// What restarting dead adapters has cost so far.
    pub restarts: AtomicU32,
    pub failed_cases: AtomicU64,
}

pub struct Run<'a> {
    pub options: &'a Options,
    /// The user's files, in a replay. Otherwise the run is a check.
    pub files: Option<&'a [Document]>,
    /// One for each worker.
    pub sessions: Vec<Session<'a>>,
    pub toll: Toll,
    pub report: Report,
}

impl<'a> Run<'a> {
    pub fn new(
        options: &'a Options,
        files: Option<&'a [Document]>,
        sessions: Vec<Session<'a>>,
    ) -> Self {
        Self {
            report: Report::new(&sessions[0].hello.name, options.seed),
            options,
            files,
            sessions,
            toll: Toll::default(),
        }
    }
}
