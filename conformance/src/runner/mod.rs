//! A run: choosing cases, playing them on several workers, and turning failures into reproductions.

mod budget;
mod coverage;
mod findings;
mod group;
pub mod guided;
#[cfg(feature = "cli")]
pub mod merge;
mod options;
mod pattern;
mod queue;
pub mod real_clock;
mod repeats;
mod reproduce;
mod required;
mod rerun;
mod results;
mod run;
mod save;
mod select;
mod shard;
mod shortfall;
pub mod shrink;
#[cfg(feature = "cli")]
pub mod simulate;
mod stale;
mod state;
mod streams;
mod symptom;
mod totals;
mod watchdog;

pub use options::Options;
pub use pattern::Pattern;
pub use run::{named_roles, run};
pub use select::{misspellings, refuse_idle_server};
pub use watchdog::run_watched;
