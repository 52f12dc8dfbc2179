//! Playing cases to a subject, and passing its replies to a judge.

#[cfg(feature = "cli")]
pub mod adapter;
mod cursor;
mod driver;
mod jobs;
mod matches;
mod pipeline;
mod stepwise;

pub use driver::{Driver, find_driver, role_names};
pub use jobs::{Job, JobList, JobSource, Order};
pub use matches::{Match, telling};
pub use pipeline::write_step;
pub use stepwise::Judging;
