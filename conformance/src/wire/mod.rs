//! Packets as the runner sees them: decoded messages, datagrams, and the odd ones in between.

pub mod message;
pub mod mutate;
pub mod packet;
pub mod schema;
pub mod sort;
pub mod style;
