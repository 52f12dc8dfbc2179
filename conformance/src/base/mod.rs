//! What every layer needs: errors, text, JSON, seeded randomness and panics.

mod choices;
mod error;
mod hex;
mod json;
mod panics;
mod random;
mod shell;
mod text;
mod tree;

pub use error::*;
pub use hex::*;
pub use json::*;
pub use panics::*;
pub use random::*;
pub use shell::*;
pub use text::*;
pub use tree::*;
