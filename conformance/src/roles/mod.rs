//! The roles. Each has its data in `protocol`, a judge, and a model that generates cases.

pub mod authority;
pub mod codec;
pub mod frame_buffer;
pub mod lockstep_client;
pub mod matches;
pub mod predictor;
pub mod replica;
pub mod room;
#[cfg(feature = "cli")]
pub mod run;
#[cfg(feature = "cli")]
pub mod server;
pub mod shared;
pub mod stack;
mod translated;
