//! Packets as the runner sees them: decoded messages, datagrams, and the odd ones in between.

mod message;
mod mutate;
mod packet;
mod schema;
mod sort;
mod style;

pub use message::*;
pub use mutate::*;
pub use packet::*;
pub use schema::*;
pub use sort::*;
pub use style::*;
