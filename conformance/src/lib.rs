//! A conformance suite for game netcode.
//!
//! To use it as an oracle in `cargo test`, implement the trait of your role, such as [`Room`] or
//! [`FrameBuffer`], and call [`assert_conforms`]. A broken rule, or a panic in your code, fails the
//! test with a reproduction of a few steps.
//!
//! ```
//! # use tickspec_reference::frame_buffer::FrameBuffer as MyBuffer;
//! tickspec::assert_conforms(tickspec::Subject::frame_buffer(MyBuffer::default));
//! ```
//!
//! [`assert_adapter_conforms`] does the same for a program in any language, and [`Check`] gives
//! control of the run.

mod case;
mod cli;
mod dice;
mod error;
mod file;
mod fuzz;
mod hello;
#[doc(hidden)]
pub mod internals;
mod match_record;
mod network;
mod pairs;
mod panics;
mod probe;
mod quirk;
mod random;
mod report;
mod role;
mod roles;
mod runner;
mod serve;
mod session;
mod shell;
mod situation;
mod stdio;
mod stepwise;
mod subject;
mod text;
mod trace;
mod verdict;
mod wire;

pub use error::Error;
pub use report::Report;
pub use roles::authority::{Authority, AuthorityConfig};
pub use roles::codec::{Codec, CodecConfig};
pub use roles::frame_buffer::FrameBuffer;
pub use roles::lockstep_client::{LockstepClient, LockstepClientConfig};
pub use roles::predictor::{Predictor, PredictorConfig};
pub use roles::room::{Room, RoomConfig};
pub use roles::stack::{Confirmed, Incoming, NodeReply, NodeState, NodeStep, Packet};
pub use roles::stack::{Node, NodeConfig, StackProfile};
pub use runner::{Check, Engine};
pub use subject::Subject;
/// The reference implementation, whose plain data types the traits use.
pub use tickspec_reference as reference;
pub use tickspec_reference::Outgoing;

/// Runs a default check of a subject.
///
/// # Panics
///
/// With the report, unless the subject passes.
#[track_caller]
pub fn assert_conforms(subject: Subject) {
    Check::new(subject).assert_passes();
}

/// Runs a default check of an adapter: a program and its arguments.
///
/// # Panics
///
/// With the report, unless the adapter passes.
#[track_caller]
pub fn assert_adapter_conforms(command: impl IntoIterator<Item = impl Into<std::ffi::OsString>>) {
    assert_conforms(Subject::adapter(command));
}
