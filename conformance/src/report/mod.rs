//! The result of a run, and its formats.

pub mod json;
mod result;
mod shard;
mod steps;
pub mod text;

pub use result::*;
pub use shard::{KnownFailure, Selection, Shard};
