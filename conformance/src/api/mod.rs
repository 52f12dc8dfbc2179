//! The Rust API.

mod check;
#[cfg(feature = "cli")]
pub mod internals;
pub mod oracle;
mod subject;

pub use check::Check;
