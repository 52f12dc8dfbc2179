//! The result of a run, and its formats.

pub mod json;
mod result;
mod shard;
mod steps;
pub mod text;

pub use result::Report;
pub(crate) use result::{
    CaseResult, Conclusion, Counts, Failure, KEPT_ENTRIES, RoleSummary, RuleStatus, Status, Warning,
};
pub use shard::{KnownFailure, Selection, Shard};
