//! A simulated network: its conditions, its links, and schedules of faults.

mod conditions;
mod links;
mod packet;
mod schedule;
mod transit;

pub use conditions::*;
pub use links::*;
pub use packet::*;
pub use schedule::*;
pub use transit::*;
