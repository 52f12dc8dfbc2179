//! Finds a packet that was captured twice, as it crossed two interfaces.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::Datagram;

/// A packet crosses a machine within this many seconds.
const WINDOW: f64 = 0.1;
/// Past this many packets in one window, the oldest are forgotten early.
const MAX_REMEMBERED: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Sighting {
    interface: u64,
    seconds: f64,
}

/// The sightings of this window and of the one before, by a hash of the packet.
#[derive(Default)]
pub struct Copies {
    newer: HashMap<u64, Sighting>,
    older: HashMap<u64, Sighting>,
    newer_since: f64,
}

impl Copies {
    /// Whether another interface has just shown it. A repeat on the same interface was sent twice.
    pub fn is_copy(&mut self, datagram: &Datagram<'_>, interface: impl Hash) -> bool {
        let seconds = datagram.seconds;
        if seconds - self.newer_since > WINDOW || self.newer.len() == MAX_REMEMBERED {
            self.older = std::mem::take(&mut self.newer);
            self.newer_since = seconds;
        }
        // It has no random key, so both readings of a file agree.
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let interface = hasher.hash_one(interface);
        let packet = hasher.hash_one((
            datagram.from,
            datagram.to,
            datagram.identification,
            datagram.payload,
        ));
        let earlier = self.newer.get(&packet).or_else(|| self.older.get(&packet));
        let is_copy = earlier.is_some_and(|earlier| {
            earlier.interface != interface && seconds - earlier.seconds <= WINDOW
        });
        if !is_copy {
            self.newer.insert(packet, Sighting { interface, seconds });
        }
        is_copy
    }
}
