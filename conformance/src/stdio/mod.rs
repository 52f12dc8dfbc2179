//! An adapter's process, and the lines of the stdio protocol.

mod fields;
mod handshake;
mod launch;
mod logs;
mod normalise;
mod pipes;
mod process;
mod process_tree;
mod repeats;
pub mod reply;
pub mod request;

pub use fields::Fields;
pub use handshake::{await_hello, start};
pub use launch::launch;
pub use logs::Logs;
pub use pipes::read_chunks;
pub use process::{MAX_LINE, Process};
pub use process_tree::{ProcessTree, kill_all};
pub use repeats::LastWorld;
