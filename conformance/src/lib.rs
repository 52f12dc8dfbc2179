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
//! control of the run. [`oracle`] has cases and a judge for your own property tests, and [`fuzz`] is
//! the body of a cargo-fuzz target.

// Without the command line, some of the lower layers' functions have no caller.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod base;
#[cfg(feature = "cli")]
mod cli;
mod contract;
mod drive;
#[cfg(feature = "cli")]
mod faults;
mod file;
#[cfg(feature = "cli")]
mod live;
mod net;
#[cfg(feature = "cli")]
mod observe;
mod registry;
mod report;
mod roles;
mod runner;
mod stdio;
mod subject;
mod wire;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internals {
    pub use crate::api::internals::*;
    pub use crate::cli::main;
}

pub use api::{Check, oracle};
pub use base::Error;
pub use contract::{
    Actions, Engine, Field, Inputs, ReplicaProfile, Setting, StackProfile, WorldProfile,
};
pub use net::{Closed, Incoming, Packet, Rejoins};
pub use report::Report;
pub use roles::authority::{Authority, AuthorityConfig};
pub use roles::codec::{Codec, CodecConfig};
pub use roles::frame_buffer::FrameBuffer;
pub use roles::lockstep_client::{LockstepClient, LockstepClientConfig};
pub use roles::matches::NodeConfig;
pub use roles::predictor::{Predictor, PredictorConfig};
pub use roles::replica::{Avatar, Change, Replica, ReplicaReply, ReplicaStep};
pub use roles::room::{Room, RoomConfig};
pub use roles::stack::{Confirmed, Node, NodeReply, NodeState, NodeStep};
pub use subject::Subject;
/// The reference implementation, whose plain data types the traits use.
pub use tickspec_reference as reference;
pub use tickspec_reference::Outgoing;
pub use wire::translator::Message;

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

/// The body of a cargo-fuzz target, for any role. The bytes choose one case: its configuration, its
/// steps, and raw datagrams to mix in. The same bytes always choose the same case within a release.
///
/// The case is played on the calling thread, so a hang is left to the fuzzer's own timeout.
///
/// ```
/// let subject = tickspec::Subject::reference();
/// tickspec::fuzz(&subject, b"any bytes at all");
/// ```
///
/// # Panics
///
/// With the broken rule and a shrunk reproduction, unless the subject passes that case.
#[track_caller]
pub fn fuzz(subject: &Subject, bytes: &[u8]) {
    if let Err(failure) = runner::guided::play(registry::DRIVERS, subject, bytes) {
        panic!("\n{failure}");
    }
}
