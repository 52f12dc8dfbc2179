//! Which ports programs listen on, found without sending them anything. A server may take any connection
//! for a player.

use std::net::{Ipv4Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

use crate::net::Carrier;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listener {
    pub carrier: Carrier,
    pub address: SocketAddr,
}

/// Whether a program that asks for no favours could bind this port now. It is held for an instant, so
/// this is not for a port that a program may be about to bind.
pub fn is_free(carrier: Carrier, port: u16) -> bool {
    let kind = match carrier {
        Carrier::Tcp => Type::STREAM,
        Carrier::Udp => Type::DGRAM,
    };
    // On Windows neither of these excludes the other.
    [Ipv4Addr::LOCALHOST, Ipv4Addr::UNSPECIFIED]
        .into_iter()
        .all(|ip| {
            let address = SocketAddr::from((ip, port));
            let socket = Socket::new(Domain::IPV4, kind, None);
            socket
                .and_then(|socket| socket.bind(&address.into()))
                .is_ok()
        })
}

/// Where something listens on this port, on a system that says.
pub fn on_port(carrier: Carrier, port: u16) -> Option<Vec<SocketAddr>> {
    let addresses = system::all(carrier)?
        .into_iter()
        .map(|(address, _)| address);
    Some(addresses.filter(|address| address.port() == port).collect())
}

/// All that the processes of this group listen on, as far as the system says.
pub fn of_group(group: u32) -> Vec<Listener> {
    let own = system::sockets_of(group);
    let mut found = Vec::new();
    for carrier in Carrier::BOTH {
        let all = system::all(carrier).unwrap_or_default().into_iter();
        let theirs = all.filter(|(_, socket)| own.contains(socket));
        found.extend(theirs.map(|(address, _)| Listener { carrier, address }));
    }
    found.sort();
    found
}

#[cfg(target_os = "linux")]
mod system {
    use std::net::SocketAddr;

    use procfs::net::{self, TcpState};
    use procfs::process::{FDTarget, all_processes};

    use crate::net::Carrier;

    /// Each with the number of its socket.
    pub fn all(carrier: Carrier) -> Option<Vec<(SocketAddr, u64)>> {
        Some(match carrier {
            Carrier::Tcp => {
                let all = net::tcp()
                    .ok()?
                    .into_iter()
                    .chain(net::tcp6().unwrap_or_default());
                let listening = all.filter(|entry| entry.state == TcpState::Listen);
                listening
                    .map(|entry| (entry.local_address, entry.inode))
                    .collect()
            }
            Carrier::Udp => {
                let all = net::udp()
                    .ok()?
                    .into_iter()
                    .chain(net::udp6().unwrap_or_default());
                all.map(|entry| (entry.local_address, entry.inode))
                    .collect()
            }
        })
    }

    pub fn sockets_of(group: u32) -> Vec<u64> {
        let processes = all_processes().into_iter().flatten().flatten();
        let members =
            processes.filter(|process| process.stat().is_ok_and(|stat| stat.pgrp as u32 == group));
        let files = members.flat_map(|process| process.fd()).flatten().flatten();
        let sockets = files.filter_map(|file| match file.target {
            FDTarget::Socket(number) => Some(number),
            _ => None,
        });
        sockets.collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::net::SocketAddr;

    use crate::net::Carrier;

    pub fn all(_: Carrier) -> Option<Vec<(SocketAddr, u64)>> {
        None
    }

    pub fn sockets_of(_group: u32) -> Vec<u64> {
        Vec::new()
    }
}
