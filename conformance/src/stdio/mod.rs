//! An adapter's process, and the lines of the stdio protocol.

mod fields;
mod handshake;
mod logs;
mod pipes;
mod process;
mod process_tree;
pub mod reply;
pub mod request;

pub use fields::Fields;
pub use handshake::{await_hello, start};
pub use process::{MAX_LINE, Process};
pub use process_tree::kill_all;
