//! The ports that the relay holds. In a match of `run`, each node sees each other at one of its own.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::listening;
use crate::net::{Carrier, Ends, NodeId};

/// Below every system's ephemeral range, so that no socket is given a node's port by chance.
const LOWEST: usize = 12_000;
const HIGHEST: usize = 32_000;
/// Every match begins at a multiple of this, so two runs that overlap both want a port that one holds.
const ALIGNMENT: usize = 32;
/// Runs whose process ids are near each other begin so many places apart.
const STRIDE: usize = 97;

/// One port, bound for both carriers.
pub struct Door {
    pub datagrams: UdpSocket,
    pub calls: TcpListener,
}

impl Door {
    /// Port 0 picks one that is free for both.
    pub fn open(address: SocketAddr) -> io::Result<Self> {
        const TRIES: usize = 20;
        let mut tries = if address.port() == 0 { TRIES } else { 1 };
        loop {
            let calls = TcpListener::bind(address)?;
            tries -= 1;
            match UdpSocket::bind(calls.local_addr()?) {
                Ok(datagrams) => return Ok(Self { datagrams, calls }),
                Err(error) if tries == 0 => return Err(error),
                Err(_) => {}
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Ports {
    first: usize,
    nodes: usize,
}

impl Ports {
    /// Opens a door for each pair, with its number from [`Self::socket`]. Each node's own port is left free.
    pub fn reserve(nodes: usize) -> io::Result<(Self, Vec<(usize, Door)>)> {
        // Moving on each time keeps a late packet out of the next match.
        static TRIED: AtomicUsize = AtomicUsize::new(0);
        let places = (HIGHEST - LOWEST) / ALIGNMENT;
        for _ in 0..places {
            let place = (std::process::id() as usize % places * STRIDE
                + TRIED.fetch_add(1, Relaxed))
                % places;
            let ports = Self {
                first: LOWEST + place * ALIGNMENT,
                nodes,
            };
            match ports.bind() {
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::AddrInUse | ErrorKind::PermissionDenied
                    ) => {}
                bound => return Ok((ports, bound?)),
            }
        }
        Err(io::Error::other("no free run of ports was found"))
    }

    fn bind(self) -> io::Result<Vec<(usize, Door)>> {
        let mut doors = Vec::new();
        for number in 0..self.nodes * self.nodes {
            let Ends {
                from: viewer,
                to: seen,
            } = self.ends(number);
            if viewer != seen {
                doors.push((number, Door::open(self.address(viewer, seen))?));
            }
        }
        for node in (0..self.nodes).map(NodeId) {
            let is_free = |carrier| listening::is_free(carrier, self.address(node, node).port());
            if !Carrier::BOTH.into_iter().all(is_free) {
                return Err(ErrorKind::AddrInUse.into());
            }
        }
        Ok(doors)
    }

    /// It rises with the node that is seen, so a game that sorts addresses gets the same seats
    /// everywhere.
    pub fn socket(self, viewer: NodeId, seen: NodeId) -> usize {
        seen.0 * self.nodes + viewer.0
    }

    /// The link of the packets that arrive at a socket: from the viewer, to the node that it sees there.
    pub fn ends(self, socket: usize) -> Ends {
        Ends::new(NodeId(socket % self.nodes), NodeId(socket / self.nodes))
    }

    pub fn address(self, viewer: NodeId, seen: NodeId) -> SocketAddr {
        (
            Ipv4Addr::LOCALHOST,
            (self.first + self.socket(viewer, seen)) as u16,
        )
            .into()
    }

    /// Whether a node listens on its own port, on a system that says.
    pub fn is_bound(self, node: NodeId, carrier: Carrier) -> Option<bool> {
        let found = listening::on_port(carrier, self.address(node, node).port())?;
        Some(!found.is_empty())
    }
}
