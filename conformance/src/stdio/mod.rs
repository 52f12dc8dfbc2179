//! Both ends of the stdio protocol.

pub mod adapter;
mod handshake;
mod logs;
mod pipeline;
mod process;
pub mod reply;
pub mod request;

pub use handshake::{adapter_error, await_hello, start};
pub use pipeline::play;
pub use process::{Process, Silence, kill_all};
