//! Cases and a judge for your own property tests.
//!
//! [`cases`] is a proptest strategy, a step's `run` takes the step on your code, and a [`Judge`] says
//! whether what the code did breaks a rule. The type of step, such as [`RoomStep`], names the role.
//!
//! ```
//! use proptest::prelude::*;
//! use tickspec::Subject;
//! use tickspec::oracle::{FrameBufferStep, Judge, cases};
//! # use tickspec::reference::frame_buffer::FrameBuffer as MyBuffer;
//!
//! proptest!(|(case in cases::<FrameBufferStep>(&Subject::default()))| {
//!     let mut buffer = MyBuffer::default();
//!     let mut judge = Judge::new(&Subject::default(), &case.config);
//!     for step in &case.steps {
//!         judge.judge(step, &step.run(&mut buffer))?;
//!     }
//! });
//! ```
//!
//! They read only the declarations of a [`Subject`](crate::Subject): its features, fixed settings and packets.

mod arena;
mod codec;
mod datagram;
mod judge;
mod lockstep;
mod strategy;
#[cfg(all(test, feature = "cli"))]
mod tests;

use std::fmt::Debug;

pub use arena::{AuthorityStep, PredictorReply, PredictorStep};
pub use codec::{CodecReply, CodecStep};
pub use datagram::Datagram;
pub use judge::{Broken, Judge};
pub use lockstep::{
    FrameBufferReply, FrameBufferStep, LockstepClientReply, LockstepClientStep, RoomStep,
};
pub use strategy::{Case, cases};

/// A step of one role. Only this module's types have it.
pub trait Step: Clone + Debug + sealed::Bridge<Self::Config, Self::Reply> + 'static {
    /// What an implementation is made from.
    type Config: Clone + Debug;
    /// What it did in a step.
    type Reply;
}

mod sealed {
    use crate::contract::{CaseFormat, Hello, Protocol, Stepwise};

    pub type OwnConfig<R> = <R as CaseFormat>::Config;
    pub type OwnStep<R> = <R as CaseFormat>::Step;

    /// Between the public types, with configuration `C` and reply `R`, and the runner's own.
    pub trait Bridge<C, R>: Sized {
        type Role: Stepwise;
        const ROLE: &'static Self::Role;

        fn public_config(config: &OwnConfig<Self::Role>) -> C;
        fn own_config(config: &C) -> OwnConfig<Self::Role>;
        fn public(step: &OwnStep<Self::Role>, config: &C, hello: &Hello) -> Self;
        fn own(&self, config: &C) -> Result<OwnStep<Self::Role>, String>;
        fn own_reply(reply: &R, config: &C) -> <Self::Role as Protocol>::Reply;
    }
}
