//! Real sockets and real clocks, and captures of them.

pub mod audit;
pub mod probe;
pub mod proxy;
mod relay;
pub mod run;
pub mod serve;
mod sockets;
