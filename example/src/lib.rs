//! A lockstep room with its own packets. Nothing in `src` knows of tickspec.

pub mod packet;
pub mod room;
pub mod task;
