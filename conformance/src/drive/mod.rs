//! Playing cases to a subject, and passing its replies to a judge.

#[cfg(feature = "cli")]
pub mod adapter;
mod cursor;
mod damage;
mod driver;
mod jobs;
mod matches;
mod nodes;
mod pipeline;
mod sharing;
mod stepwise;
pub mod telling;

pub use driver::*;
pub use jobs::*;
pub use matches::Match;
pub use pipeline::write_step;
pub use stepwise::Judging;
