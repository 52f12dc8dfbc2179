//! The result of a run, and its formats.

pub mod json;
mod result;
mod steps;
pub mod text;

pub use result::*;
