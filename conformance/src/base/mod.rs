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
mod words;

pub use error::{Error, out_of_files_hint};
pub(crate) use error::{bad_adapter, bad_usage};
pub use hex::{Hex, hex_bytes};
pub use interrupt::{INTERRUPT, INTERRUPTED, is_interrupted, refuse_if_interrupted};
pub use json::{
    Data, any_text, fields, flow, is_zero, items, leading_number, normalised, normalised_map,
    optional_text, step_text, to_json, without_nulls, write_json,
};
pub use panics::{catch_panic, lock};
pub use random::{Random, stable_hash};
pub use secrets::hide_secrets;
pub use shell::command_line;
pub use text::{
    clip, count, is_unsafe, printable, quoted_lines, suggestion, units, unknown,
    without_ci_commands,
};
pub use tree::{FileError, Shape, Tree};
pub use words::{with_single_quotes, words_of};
