//! Packets as the runner sees them: decoded messages, datagrams, and the odd ones in between.

mod dialect;
mod format;
mod invent;
mod layout;
mod mangle;
mod member;
mod message;
mod mutate;
mod packet;
#[cfg(feature = "wire")]
pub mod reflect;
mod reshape;
mod schema;
mod sort;
mod style;
pub mod translator;

pub use dialect::*;
pub use format::*;
pub use invent::*;
pub use layout::*;
pub use mangle::*;
pub use member::*;
pub use message::*;
pub use mutate::*;
pub use packet::*;
pub use reshape::*;
pub use schema::*;
pub use sort::*;
pub use style::*;
