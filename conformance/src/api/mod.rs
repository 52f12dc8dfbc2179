//! The Rust API.

mod check;
#[cfg(feature = "cli")]
pub mod internals;
mod subject;

pub use check::Check;
