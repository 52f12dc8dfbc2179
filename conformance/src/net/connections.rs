//! Each node's connections. A player who rejoins has a new one, as it would have a new port or socket.

use std::collections::BTreeSet;

use super::{Closed, Ends, Ms, NodeId, Roster};

/// The numbers of the connections at the two ends of a packet.
#[derive(Clone, Copy, Default)]
pub struct Route {
    pub from: u32,
    pub to: u32,
}

#[derive(Clone, Default)]
struct Socket {
    /// The number of its newest connection.
    number: u32,
    is_cut: bool,
    /// The nodes that have had a packet from that connection, and so can be told that it has closed.
    known_to: BTreeSet<NodeId>,
    /// What it is yet to be told, and from when.
    notices: Vec<(Ms, Closed)>,
}

pub struct Connections(Vec<Socket>);

impl Connections {
    pub fn new(roster: Roster) -> Self {
        Self(roster.for_each(Socket::default()))
    }

    /// Of a packet that sets out now. `wanted` is the receiver's connection, if the sender names one.
    pub fn route(&self, ends: Ends, wanted: Option<u32>) -> Route {
        Route {
            from: self.0[ends.from].number,
            to: wanted.unwrap_or(self.0[ends.to].number),
        }
    }

    pub fn is_open(&self, ends: Ends, route: Route) -> bool {
        let is_open = |node: NodeId, number| !self.0[node].is_cut && self.0[node].number == number;
        is_open(ends.from, route.from) && is_open(ends.to, route.to)
    }

    pub fn note_delivery(&mut self, ends: Ends) {
        self.0[ends.from].known_to.insert(ends.to);
    }

    /// With no time, the other ends are never told.
    pub fn cut(&mut self, node: NodeId, told_at: Option<Ms>) {
        let socket = &mut self.0[node];
        let closed = Closed {
            node: node.0,
            connection: socket.number,
        };
        socket.is_cut = true;
        // They were about the connection that has ended.
        socket.notices.clear();
        for other in std::mem::take(&mut socket.known_to) {
            if !self.0[other].is_cut {
                self.0[other].notices.extend(told_at.map(|at| (at, closed)));
            }
        }
        for other in &mut self.0 {
            other.known_to.remove(&node);
        }
    }

    pub fn open_another(&mut self, node: NodeId) {
        self.0[node].number += 1;
        self.0[node].is_cut = false;
    }

    /// The connections that a node now learns have closed.
    pub fn take_notices(&mut self, node: NodeId, now: Ms) -> Vec<Closed> {
        let due = self.0[node]
            .notices
            .extract_if(.., |&mut (at, _)| at <= now);
        due.map(|(_, closed)| closed).collect()
    }
}
