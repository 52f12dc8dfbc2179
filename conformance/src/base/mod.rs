//! What every layer needs: errors, text, JSON, seeded randomness and panics.

mod choices;
mod error;
mod hex;
mod interrupt;
mod json;
mod panics;
mod random;
mod secrets;
mod shell;
mod text;
mod tree;

pub use error::*;
pub use hex::*;
pub use interrupt::{INTERRUPT, INTERRUPTED, is_interrupted, refuse_if_interrupted};
pub use json::*;
pub use panics::*;
pub use random::*;
pub use secrets::hide_secrets;
pub use shell::*;
pub use text::*;
pub use tree::*;
