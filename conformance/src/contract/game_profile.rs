//! What the user says of a game whose real programs are played.

use super::Terms;
use crate::net::Timing;

#[derive(Clone, Copy, Debug, Default)]
pub struct GameProfile {
    pub players: usize,
    pub has_server: bool,
    pub timeout_ms: Option<u32>,
    pub max_datagram: Option<usize>,
}

impl GameProfile {
    pub fn terms(&self) -> Terms {
        Terms {
            timing: Timing::real(self.timeout_ms),
            has_connect_timeout: false,
            has_server: self.has_server,
            max_players: self.players,
            max_spectators: 0,
            max_datagram: self.max_datagram,
            max_bytes_per_second: None,
            reuse: false,
            many_nodes: false,
            fuzz: false,
        }
    }
}
