//! What the user says of a game whose real programs are played.

use super::Terms;
use crate::net::Timing;

#[derive(Clone, Copy, Debug, Default)]
pub struct GameProfile {
    pub players: usize,
    pub has_server: bool,
    pub timeout_ms: Option<u32>,
    pub max_datagram: Option<usize>,
    /// Whether a player's program may be killed in mid-match, and started again.
    pub restarts: bool,
}

impl GameProfile {
    pub fn terms(&self) -> Terms {
        Terms {
            max_datagram: self.max_datagram,
            ..Terms::of_real_programs(Timing::real(self.timeout_ms), self.players, self.has_server)
        }
    }
}
