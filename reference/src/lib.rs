//! The reference implementation of the tickspec specification.
//!
//! Each module carries out the chapter of the same name, in the chapter's order, and cites its
//! rules in brackets. They are pure state machines: datagrams and time go in, datagrams come out.
//! Only [`udp`] has a socket, a clock or randomness.
//!
//! ```
//! use tickspec_reference::lockstep_client::{self, LockstepClient};
//! use tickspec_reference::room::{self, Room};
//!
//! let mut room = Room::new(room::Config::new(1))?;
//! let mut client = LockstepClient::new(lockstep_client::Config::new(1))?;
//! room.start();
//! for datagram in client.tick(33, 7) {
//!     room.receive(0, &datagram);
//! }
//! for outgoing in room.tick() {
//!     client.receive(&outgoing.datagram);
//! }
//! assert_eq!(client.consume(), Some((0, vec![7])));
//! # Ok::<(), tickspec_reference::ConfigError>(())
//! ```

pub mod admission;
pub mod arena;
pub mod authority;
pub mod codec;
mod config;
pub mod frame_buffer;
pub mod lockstep_client;
pub mod predictor;
pub mod room;
pub mod udp;

pub use arena::{PlayerInput, Position};
pub use config::ConfigError;
pub use tickspec_proto as proto;
pub use udp::Client;

/// A datagram that a server wants sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    /// The seat or player to send it to.
    pub seat: usize,
    /// The encoded `ServerPacket`.
    pub datagram: Vec<u8>,
}
