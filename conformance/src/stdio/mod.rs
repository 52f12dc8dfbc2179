//! Both ends of the stdio protocol.

pub mod adapter;
mod family;
mod fields;
mod handshake;
mod logs;
mod pipeline;
mod pipes;
mod process;
pub mod reply;
pub mod request;

pub use family::{kill_all, lock};
pub use fields::Fields;
pub use handshake::{await_hello, start};
pub use pipeline::{play, write_step};
pub use process::Process;
