//! What a check's JSON report holds for `tickspec merge`, beyond what people read in it.

use serde::{Deserialize, Serialize};

use crate::contract::Shortfalls;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shard {
    /// Which part it is, from 1, and of how many.
    pub number: u64,
    pub of: u64,
    pub selection: Selection,
    pub require: Vec<String>,
    /// The features and abilities that the adapter lacks.
    pub undeclared: Vec<String>,
    /// Whether it played its whole share of the default cases.
    pub has_default_cases: bool,
    pub known_failures: Vec<KnownFailure>,
    /// Those that hold whatever the other shards have seen.
    pub shortfalls: Shortfalls,
    pub notes: Vec<String>,
}

/// The flags that must be the same in every shard, if the shards are to leave no hole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub roles: Vec<String>,
    pub rules: Vec<String>,
    pub engines: Vec<String>,
    pub case_patterns: Vec<String>,
    pub cases: Option<u64>,
    pub is_timed: bool,
    pub is_strict: bool,
}

/// An entry of the known-failures file, and what this shard saw of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownFailure {
    pub place: String,
    pub rule: Option<String>,
    pub case: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub reason: String,
    /// A rule that was broken as the entry says, and in how many cases.
    pub hits: Option<(String, u64)>,
    pub has_run_case: bool,
}
