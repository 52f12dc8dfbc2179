//! Real sockets and real clocks, and captures of them.

pub mod audit;
mod jobs;
mod listening;
pub mod open_files;
mod pacing;
mod ports;
pub mod probe;
pub mod proxy;
mod relay;
pub mod run;
pub mod serve;
pub mod server;
mod sockets;
mod streams;
mod template;
mod turnstile;

pub use ports::Door;
pub use template::Template;
