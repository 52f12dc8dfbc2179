//! The ports of one match: for each ordered pair of nodes, one as the other sees it.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::live::sockets::Sockets;
use crate::net::{Ends, NodeId};

/// Below every system's ephemeral range, so that no socket is given a node's port by chance.
const LOWEST: usize = 12_000;
const HIGHEST: usize = 32_000;
/// Every match begins at a multiple of this, so two runs that overlap both want a port that one holds.
const ALIGNMENT: usize = 32;
/// Runs whose process ids are near each other begin so many places apart.
const STRIDE: usize = 97;

#[derive(Clone, Copy)]
pub struct Ports {
    first: usize,
    nodes: usize,
}

impl Ports {
    /// Binds a socket for each pair, under [`Self::socket`]. Each node's own port is left free.
    pub fn reserve(nodes: usize) -> io::Result<(Self, Sockets)> {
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

    fn bind(self) -> io::Result<Sockets> {
        let mut sockets = Sockets::new()?;
        for Ends {
            from: viewer,
            to: seen,
        } in (0..self.nodes * self.nodes).map(|socket| self.ends(socket))
        {
            if viewer != seen {
                sockets.add(
                    self.socket(viewer, seen),
                    UdpSocket::bind(self.address(viewer, seen))?,
                )?;
            }
        }
        (0..self.nodes)
            .map(NodeId)
            .try_for_each(|node| UdpSocket::bind(self.address(node, node)).map(drop))?;
        Ok(sockets)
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

    /// Whether a node has bound its own port, on a system that says.
    pub fn is_bound(self, node: NodeId) -> Option<bool> {
        let [four, six] = ["/proc/net/udp", "/proc/net/udp6"].map(std::fs::read_to_string);
        let table = four.ok()? + &six.unwrap_or_default();
        let port = format!(":{:04X}", self.address(node, node).port());
        let mut addresses = table
            .lines()
            .filter_map(|line| line.split_whitespace().nth(1));
        Some(addresses.any(|address| address.ends_with(&port)))
    }
}
