//! Joins the programs of one match through the relay.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use crate::live::ports::Ports;
use crate::live::relay::{Exit, Label, Relay};
use crate::live::sockets::Sockets;
use crate::live::streams::{Route, Segment, StreamEvent};
use crate::net::{Carrier, Ends, Fate, Links, NodeId, Roster};

/// The longest wait for a packet, before the programs' lines are looked at.
const WAIT: Duration = Duration::from_millis(2);

/// What a program has sent.
pub enum Sending {
    Datagram(Ends, Vec<u8>),
    Segment(Segment),
}

impl Sending {
    pub fn parts(&self) -> (Ends, &[u8]) {
        match self {
            Self::Datagram(ends, bytes) | Self::Segment(Segment { ends, bytes, .. }) => {
                (*ends, bytes)
            }
        }
    }
}

pub struct Wiring {
    roster: Roster,
    pub relay: Relay,
    pub ports: Ports,
    /// By sender and then by receiver, where the receiver is.
    addresses: Vec<Vec<SocketAddr>>,
    is_up: Vec<bool>,
    /// Whether a player has called the server by TCP, and found nothing that listens.
    pub was_refused: bool,
}

impl Wiring {
    pub fn open(roster: Roster, links: Links<Label>) -> io::Result<Self> {
        let (ports, doors) = Ports::reserve(roster.nodes().count())?;
        let mut relay = Relay::new(Sockets::new()?, links)?;
        for (number, door) in doors {
            relay.add(number, door)?;
        }
        let listening = roster
            .nodes()
            .map(|node| ports.address(node, node))
            .collect();
        Ok(Self {
            roster,
            relay,
            was_refused: false,
            ports,
            addresses: roster.for_each(listening),
            is_up: roster.for_each(false),
        })
    }

    /// Waits a moment for packets.
    pub fn receive(&mut self) -> io::Result<Vec<Sending>> {
        let mut packets = Vec::new();
        for arrival in self.relay.receive(self.relay.elapsed() + WAIT)? {
            let ends = self.ports.ends(arrival.socket);
            self.addresses[ends.to][ends.from] = arrival.from;
            self.is_up[ends.from] = true;
            packets.push(Sending::Datagram(ends, arrival.datagram));
        }
        for event in self.relay.streams.take_events() {
            match event {
                StreamEvent::Called(call) => {
                    let ends = self.ports.ends(call.listener);
                    let route = Route {
                        // Players start together, and after the server.
                        waits_for_listener: self.roster.is_player(ends.to),
                        ..Route::to(self.ports.address(ends.to, ends.to))
                    };
                    self.relay.streams.connect(call, ends, route)?;
                }
                StreamEvent::Read(segment) => packets.push(Sending::Segment(segment)),
                StreamEvent::Refused(..) => self.was_refused = true,
                StreamEvent::Finished(_) => {}
            }
        }
        Ok(packets)
    }

    /// Puts a packet on its link, and returns its fate.
    pub fn carry(&mut self, sending: Sending) -> Fate {
        let (ends, packet) = match sending {
            Sending::Datagram(ends, packet) => (ends, packet),
            Sending::Segment(segment) => return self.relay.carry_segment(segment),
        };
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
        self.is_up[node] =
            self.is_up[node] || self.ports.is_bound(node, Carrier::Udp) != Some(false);
        self.is_up[node]
    }
}
