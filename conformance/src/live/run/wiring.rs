//! Joins the programs of one match through the relay.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::ports::Ports;
use crate::live::relay::{Exit, Label, Relay};
use crate::net::{Ends, Fate, Links, NodeId, Roster};

/// The longest wait for a packet, before the programs' lines are looked at.
const WAIT: Duration = Duration::from_millis(2);

pub struct Wiring {
    pub relay: Relay,
    pub ports: Ports,
    /// By sender and then by receiver, where the receiver is.
    addresses: Vec<Vec<SocketAddr>>,
    is_up: Vec<bool>,
}

impl Wiring {
    pub fn open(roster: Roster, links: Links<Label>) -> io::Result<Self> {
        let (ports, sockets) = Ports::reserve(roster.nodes().count())?;
        let listening = roster
            .nodes()
            .map(|node| ports.address(node, node))
            .collect();
        Ok(Self {
            relay: Relay::new(sockets, links),
            ports,
            addresses: roster.for_each(listening),
            is_up: roster.for_each(false),
        })
    }

    /// Waits a moment for packets.
    pub fn receive(&mut self) -> io::Result<Vec<(Ends, Vec<u8>)>> {
        let mut packets = Vec::new();
        for arrival in self.relay.receive(self.relay.elapsed() + WAIT)? {
            let ends = self.ports.ends(arrival.socket);
            self.addresses[ends.to][ends.from] = arrival.from;
            self.is_up[ends.from] = true;
            packets.push((ends, arrival.datagram));
        }
        Ok(packets)
    }

    /// Puts a packet on its link, and returns its fate.
    pub fn carry(&mut self, ends: Ends, packet: Vec<u8>) -> Fate {
        // A packet for a node that is not yet up is lost in any case, so it must use up no number.
        if self.relay.links.drops_by_number() && !self.has_come_up(ends.to) {
            return Fate::LOST;
        }
        let exit = Exit::Socket {
            number: self.ports.socket(ends.to, ends.from),
            to: self.addresses[ends.from][ends.to],
        };
        self.relay.carry(ends, packet, exit).unwrap_or(Fate::LOST)
    }

    fn has_come_up(&mut self, node: NodeId) -> bool {
        self.is_up[node] = self.is_up[node] || self.ports.is_bound(node) != Some(false);
        self.is_up[node]
    }
}
