//! Real sockets at the ends of the links that a simulated match has.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::sockets::{Arrival, Sockets};
use crate::net::{Ends, Fate, Impairment, Links, Ms, Outbound, Timing};

/// The most that is on its way at once.
const MAX_BYTES_IN_TRANSIT: usize = 64 << 20;

/// Where a datagram goes once it has crossed its link.
#[derive(Clone, Copy)]
pub enum Exit {
    Socket {
        number: usize,
        to: SocketAddr,
    },
    /// To this process, as from that address.
    Here {
        from: SocketAddr,
    },
}

#[derive(Clone, Copy)]
pub struct Label {
    exit: Exit,
    is_corrupt: bool,
}

/// A datagram that has crossed its link.
pub struct Delivery {
    pub ends: Ends,
    pub exit: Exit,
    pub datagram: Vec<u8>,
    pub is_corrupt: bool,
    /// Whether the system refused to send it.
    pub is_refused: bool,
}

pub struct Relay {
    pub sockets: Sockets,
    pub links: Links<Label>,
    began: Instant,
}

impl Relay {
    pub fn new(sockets: Sockets, links: Links<Label>) -> Self {
        Self {
            sockets,
            links,
            began: Instant::now(),
        }
    }

    /// With no schedule. Its links are perfect until they are impaired, and then spare nobody.
    pub fn unscheduled(sockets: Sockets) -> Self {
        let mut links = Links::new(Timing::real(None), Ms::ZERO, Vec::new());
        links.withdraw_mercy();
        Self::new(sockets, links)
    }

    /// Puts a network on both directions between two nodes.
    pub fn impair(&mut self, ends: Ends, impairment: &Impairment, seed: u64) {
        for ends in [ends, ends.back()] {
            self.links.impair(ends, impairment.harms_on(ends, seed));
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn now(&self) -> Ms {
        self.elapsed().into()
    }

    /// Waits for datagrams until this time, or until one has crossed its link.
    pub fn receive(&mut self, until: Duration) -> io::Result<Vec<Arrival>> {
        let until = self
            .links
            .next_arrival()
            .map_or(until, |arrival| until.min(arrival.into()));
        self.sockets.receive(until.saturating_sub(self.elapsed()))
    }

    /// Puts a datagram on its link, and returns its fate. It has none if the links are full.
    pub fn carry(&mut self, ends: Ends, datagram: Vec<u8>, exit: Exit) -> Option<Fate> {
        let now = self.now();
        let outbound = Outbound {
            ends,
            is_reliable: false,
            nth: 0,
        };
        // It is decided in any case, so that a full queue does not change the luck of later ones.
        let fate = self.links.decide(outbound, &datagram, now).fate;
        if !fate.lost && self.links.bytes_in_transit() >= MAX_BYTES_IN_TRANSIT {
            return None;
        }
        let label = Label {
            exit,
            is_corrupt: fate.corrupt,
        };
        self.links.carry(outbound, fate, label, datagram, now);
        Some(fate)
    }

    /// Sends on the next datagram that has crossed its link, if there is one.
    pub fn deliver(&mut self) -> Option<Delivery> {
        let now = self.now();
        let crossed = self.links.receive(now)?;
        self.links.note_heard(crossed.ends, now);
        let Label { exit, is_corrupt } = crossed.label;
        let is_refused = match exit {
            Exit::Socket { number, to } => !self.sockets.send(number, to, &crossed.bytes),
            Exit::Here { .. } => false,
        };
        Some(Delivery {
            ends: crossed.ends,
            exit,
            datagram: crossed.bytes,
            is_corrupt,
            is_refused,
        })
    }
}
