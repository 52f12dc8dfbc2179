//! Giving each client on a real network a seat.

mod gate;
mod joiner;

pub use gate::{Admitted, Gate};
pub use joiner::{Joiner, Ticket};

/// `Welcome.mode` of a lockstep room.
pub const MODE_ROOM: u32 = 0;
/// `Welcome.mode` of a snapshot authority.
pub const MODE_AUTHORITY: u32 = 1;

/// Why a server denies a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// The join token is wrong.
    #[error("the server refused the join token")]
    Token = 1,
    /// Every seat is held, or this address holds another.
    #[error("the server has no seat free")]
    NoSeat = 2,
}
