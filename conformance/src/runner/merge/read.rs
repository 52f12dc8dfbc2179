//! Reads back the JSON report of one shard.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::{Error, bad_usage, clip, printable};
use crate::file::as_text;
use crate::report::{Counts, Shard};

const VERSION: u64 = 1;

#[derive(Deserialize)]
pub struct StoredReport {
    /// What messages call it.
    #[serde(skip)]
    pub file: String,
    pub name: String,
    pub seed: String,
    pub seconds: f64,
    pub inconclusive: Vec<String>,
    pub roles: Vec<StoredRole>,
    pub rules: Vec<StoredRule>,
    pub failures: Vec<StoredFailure>,
    pub warnings: Vec<StoredWarning>,
    pub shard: Option<Shard>,
}

#[derive(Deserialize)]
pub struct StoredRole {
    pub role: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub skip_reasons: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
pub struct StoredRule {
    pub rule: String,
    pub exercised: u64,
    /// Why it is unchecked, if it is.
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub struct StoredFailure {
    pub rule: String,
    pub role: String,
    pub case: String,
    pub cases: u64,
    pub case_ids: Vec<String>,
    pub also: Vec<String>,
    pub steps: u64,
    pub expected: String,
    pub actual: String,
    pub story: Option<String>,
    pub confirmed: bool,
    pub logs: Vec<String>,
    pub notes: Vec<String>,
    pub repro: Option<String>,
    pub replay: Option<String>,
}

#[derive(Deserialize)]
pub struct StoredWarning {
    pub rule: String,
    pub case: String,
    pub cases: u64,
    pub expected: String,
    pub actual: String,
    #[serde(default)]
    pub extent: u64,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl StoredReport {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, Error> {
        let file = printable(file);
        let refuse = |error: serde_json::Error| {
            let problem = clip(&error.to_string(), 300);
            Error::Usage(format!("{file} is no JSON report of tickspec's: {problem}"))
        };
        let Some(text) = as_text(bytes) else {
            return bad_usage!("{file} is no JSON report of tickspec's: it is not text");
        };
        let Versioned { version } = serde_json::from_str(&text).map_err(refuse)?;
        if version != VERSION {
            return bad_usage!(
                "{file} has version {version}, and this tickspec reads version {VERSION}"
            );
        }
        let report = serde_json::from_str(&text).map_err(refuse)?;
        Ok(Self { file, ..report })
    }
}
