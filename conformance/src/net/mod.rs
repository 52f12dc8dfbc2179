//! A simulated network: its conditions, its links, and schedules of faults.

mod attendance;
mod conditions;
mod links;
mod packet;
mod recorded_link;
mod recorder;
mod roster;
mod schedule;
mod silence;
mod step;
mod telling;
mod transit;
mod validity;

pub use attendance::*;
pub use conditions::*;
pub use links::*;
pub use packet::*;
pub use recorded_link::*;
pub use recorder::*;
pub use roster::*;
pub use schedule::*;
pub use step::*;
pub use telling::*;
pub use transit::*;
