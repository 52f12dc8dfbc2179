//! The room, with no socket and no clock.

use std::ops::Range;

use crate::packet::{Turns, Up};

/// How many turns fit a datagram.
const MAX_TURNS: usize = 16;

/// Datagrams, each with the player that it is for.
pub type Sent = Vec<(usize, Vec<u8>)>;

pub struct Room {
    pub is_running: bool,
    pub history: Vec<Vec<u32>>,
    keys: Vec<u32>,
    /// How many turns each packet repeats.
    tail: usize,
}

impl Room {
    pub fn new(players: usize, tail: usize) -> Self {
        Self {
            is_running: false,
            history: Vec::new(),
            keys: vec![0; players],
            tail: tail.max(1),
        }
    }

    pub fn on_datagram(&mut self, player: usize, datagram: &[u8]) -> Sent {
        match Up::read(datagram) {
            Some(Up::Keys(keys)) if self.is_running => self.keys[player] = keys,
            Some(Up::Resend { from, to }) if from <= to && (from as usize) < self.history.len() => {
                let end = self.history.len().min((to as usize).saturating_add(1));
                let from = from as usize;
                // The planted bug: a request for one old turn gets the next one too.
                let is_wrong = cfg!(feature = "planted-bug") && end == from + 1 && from >= 20;
                let end = self.history.len().min(end + usize::from(is_wrong));
                return vec![(player, self.turns(from..end.min(from + MAX_TURNS)))];
            }
            _ => {}
        }
        Vec::new()
    }

    pub fn on_tick(&mut self) -> Sent {
        if !self.is_running {
            return Vec::new();
        }
        self.history.push(self.keys.clone());
        let tail = self.turns(self.history.len().saturating_sub(self.tail)..self.history.len());
        (0..self.keys.len())
            .map(|player| (player, tail.clone()))
            .collect()
    }

    fn turns(&self, range: Range<usize>) -> Vec<u8> {
        let (first, turns) = (range.start as u32, self.history[range].to_vec());
        Turns { first, turns }.write()
    }
}
