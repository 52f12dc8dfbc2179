//! Real sockets and real clocks.

pub mod probe;
pub mod serve;
