//! The rules about how avatars move along the track.

mod leg;
mod paths;
mod probe;
mod race;
pub mod recovery;
mod speed;
mod track;
mod views;

pub use leg::Leg;
pub use paths::Paths;
pub use probe::{Probe, Showing};
pub use race::{Lap, Race};
pub use speed::HURRIED_HOLD;
