//! Each client's way to the server, through the relay.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};
use std::sync::LazyLock;
use std::time::Duration;

use super::target::Entrance;
use crate::live::ports::Door;
use crate::live::relay::{Exit, Relay};
use crate::live::sockets::Arrival;
use crate::live::streams::{Call, ConnectionId, Route, Segment, Side, StreamEvent};
use crate::net::{Carrier, Carriers, Ends, Fate, NodeId, Parting};
use crate::roles::server::protocol::PortMap;

/// The longest wait for a packet, before the drivers' lines are looked at.
const WAIT: Duration = Duration::from_millis(4);
/// The most connections, and the most UDP sockets, that one line has at once.
const MAX_PER_LINE: usize = 64;

/// Whether this system has more loopback addresses than 127.0.0.1.
static HAS_MANY_ADDRESSES: LazyLock<bool> =
    LazyLock::new(|| UdpSocket::bind((own_address(NodeId(0)), 0)).is_ok());

fn own_address(client: NodeId) -> Ipv4Addr {
    const PER_BLOCK: usize = 250;
    Ipv4Addr::new(
        127,
        0,
        (client.0 / PER_BLOCK) as u8,
        (2 + client.0 % PER_BLOCK) as u8,
    )
}

#[derive(Default)]
struct Line {
    client: NodeId,
    is_cut: bool,
    is_stalled: bool,
    connections: Vec<ConnectionId>,
    /// By door and caller, the socket towards the server.
    flows: BTreeMap<(usize, SocketAddr), usize>,
    /// A stranger's own connections to its doors.
    calls: Vec<TcpStream>,
}

#[derive(Clone, Copy)]
enum Socket {
    /// Where a client finds an entrance.
    Door { line: usize, entrance: usize },
    /// Where the server finds one UDP socket of a client's.
    Flow {
        line: usize,
        entrance: usize,
        door: usize,
        caller: SocketAddr,
    },
}

/// What has set out on a link.
pub struct Sending {
    pub client: NodeId,
    pub ends: Ends,
    pub bytes: Vec<u8>,
    pub fate: Fate,
}

#[derive(Default)]
pub struct Layout {
    pub entrances: Vec<Entrance>,
    pub server: NodeId,
    pub has_one_address: bool,
    /// Those that will stop reading.
    pub slow_readers: Vec<NodeId>,
    pub is_server_running: bool,
}

pub struct Lines {
    pub relay: Relay,
    pub layout: Layout,
    /// That of each entrance, once the server is ready.
    pub addresses: Vec<IpAddr>,
    /// Whether nothing is carried any more.
    pub is_isolated: bool,
    /// What clients have tried at each entrance, and whether the server has refused a connection.
    pub tried: BTreeSet<(usize, Carrier)>,
    pub refusal: Option<io::Error>,
    lines: Vec<Line>,
    /// By number.
    sockets: Vec<Socket>,
}

impl Lines {
    pub fn new(relay: Relay, layout: Layout) -> Self {
        Self {
            relay,
            layout,
            addresses: Vec::new(),
            is_isolated: false,
            tried: BTreeSet::new(),
            refusal: None,
            lines: Vec::new(),
            sockets: Vec::new(),
        }
    }

    /// Whether the server can be shown another IP address for each client.
    pub fn has_many_addresses(&self) -> bool {
        *HAS_MANY_ADDRESSES
            && self
                .addresses
                .iter()
                .all(|address| address.is_ipv4() && address.is_loopback())
    }

    fn source_of(&self, client: NodeId) -> Option<IpAddr> {
        (self.has_many_addresses() && !self.layout.has_one_address)
            .then(|| own_address(client).into())
    }

    fn address_of(&self, entrance: usize) -> SocketAddr {
        (
            self.addresses[entrance],
            self.layout.entrances[entrance].port,
        )
            .into()
    }

    fn newest(&self, client: NodeId) -> Option<usize> {
        self.lines.iter().rposition(|line| line.client == client)
    }

    /// Gives a client a new line.
    pub fn open(&mut self, client: NodeId) -> io::Result<PortMap> {
        let line = self.lines.len();
        self.lines.push(Line {
            client,
            ..Line::default()
        });
        let up = Ends::new(client, self.layout.server);
        // The silence of its absence is not held against the new one.
        for ends in [up, up.back()] {
            self.relay.links.forget(ends);
        }
        let mut ports = PortMap::new();
        for (entrance, own) in self.layout.entrances.iter().enumerate() {
            let door = Door::open((Ipv4Addr::LOCALHOST, 0).into())?;
            ports.insert(own.name(), door.calls.local_addr()?.port());
            self.relay.add(self.sockets.len(), door)?;
            self.sockets.push(Socket::Door { line, entrance });
        }
        Ok(ports)
    }

    /// A stranger says this at every entrance.
    pub fn intrude(&mut self, client: NodeId, says: &[u8], carriers: Carriers) -> io::Result<()> {
        let ports = self.open(client)?;
        let line = self.lines.last_mut().expect("it has just been opened");
        for entrance in &self.layout.entrances {
            let door = SocketAddr::from((Ipv4Addr::LOCALHOST, ports[&entrance.name()]));
            let is_used = |carrier| entrance.carries(carrier) && carriers.has(carrier);
            if is_used(Carrier::Tcp) {
                let mut call = TcpStream::connect(door)?;
                // This thread is its only reader, so it must not wait.
                call.set_nonblocking(true)?;
                call.write_all(says).ok();
                line.calls.push(call);
            }
            if is_used(Carrier::Udp) {
                UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?
                    .send_to(says, door)
                    .ok();
            }
        }
        Ok(())
    }

    pub fn cut(&mut self, client: NodeId, way: Parting) {
        if let Some(line) = self.newest(client) {
            self.cut_line(line, way);
        }
    }

    pub fn close_cut_lines(&mut self, client: NodeId) {
        for index in 0..self.lines.len() {
            if self.lines[index].client == client && self.lines[index].is_cut {
                self.cut_line(index, Parting::Close);
            }
        }
    }

    fn cut_line(&mut self, index: usize, way: Parting) {
        let line = &mut self.lines[index];
        line.is_cut = true;
        for &connection in &line.connections {
            self.relay.streams.sever(connection, Side::Callee, way);
        }
        // The system tells a sender that nothing listens, which it must not of one that has only vanished.
        if way != Parting::Vanish {
            line.connections.clear();
            for flow in std::mem::take(&mut line.flows).into_values() {
                self.relay.remove(flow);
            }
        }
    }

    pub fn set_stalled(&mut self, client: NodeId, is_stalled: bool) {
        if let Some(line) = self.newest(client).map(|line| &mut self.lines[line]) {
            line.is_stalled = is_stalled;
            for &connection in &line.connections {
                self.relay.streams.set_stalled(connection, is_stalled);
            }
        }
    }

    /// Frees the ports of a client whose driver has been ended.
    pub fn dismiss(&mut self, client: NodeId) {
        for (number, &socket) in self.sockets.iter().enumerate() {
            if matches!(socket, Socket::Door { line, .. } if self.lines[line].client == client) {
                self.relay.remove(number);
            }
        }
    }

    /// Waits a moment for packets, puts them on their links, and sends on those that have crossed.
    pub fn turn(&mut self) -> io::Result<Vec<Sending>> {
        let mut sendings = Vec::new();
        for arrival in self.relay.receive(self.relay.elapsed() + WAIT)? {
            sendings.extend(self.carry_datagram(arrival)?);
        }
        for event in self.relay.streams.take_events() {
            match event {
                StreamEvent::Called(call) => self.connect(call)?,
                StreamEvent::Read(segment) => sendings.extend(self.carry_segment(segment)),
                StreamEvent::Refused(_, error) => self.refusal = Some(error),
                StreamEvent::Finished(id) => self
                    .lines
                    .iter_mut()
                    .for_each(|line| line.connections.retain(|&own| own != id)),
            }
        }
        while self.relay.deliver().is_some() {}
        Ok(sendings)
    }

    /// Whether a client's attempt is put through.
    fn admits(&mut self, line: usize, entrance: usize, carrier: Carrier) -> bool {
        self.tried.insert((entrance, carrier));
        !self.lines[line].is_cut && self.layout.entrances[entrance].carries(carrier)
    }

    fn connect(&mut self, call: Call) -> io::Result<()> {
        let Socket::Door { line, entrance } = self.sockets[call.listener] else {
            unreachable!("only a door listens")
        };
        if !self.admits(line, entrance, Carrier::Tcp)
            || self.lines[line].connections.len() >= MAX_PER_LINE
        {
            return Ok(());
        }
        let client = self.lines[line].client;
        let route = Route {
            source: self.source_of(client),
            is_narrow: self.layout.slow_readers.contains(&client),
            // It may open this port later than its others.
            waits_for_listener: !self.layout.is_server_running,
            spares_the_port: !self.layout.is_server_running,
            ..Route::to(self.address_of(entrance))
        };
        let connection =
            self.relay
                .streams
                .connect(call, Ends::new(client, self.layout.server), route)?;
        self.lines[line].connections.push(connection);
        Ok(())
    }

    fn carry_segment(&mut self, segment: Segment) -> Option<Sending> {
        let line = self
            .lines
            .iter()
            .find(|line| line.connections.contains(&segment.heading.connection))?;
        // A slow reader's own client may give up, which would free a server that is stuck on it.
        if line.is_stalled && segment.heading.ending.is_some() && segment.heading.to == Side::Callee
        {
            return None;
        }
        let mut sending = Sending {
            client: line.client,
            ends: segment.ends,
            bytes: segment.bytes.clone(),
            fate: Fate::LOST,
        };
        if !self.is_isolated {
            sending.fate = self.relay.carry_segment(segment);
        }
        Some(sending).filter(|sending| !sending.bytes.is_empty())
    }

    fn carry_datagram(&mut self, arrival: Arrival) -> io::Result<Option<Sending>> {
        let server = self.layout.server;
        let (client, ends, exit) = match self.sockets[arrival.socket] {
            Socket::Door { line, entrance } => {
                let Some(number) = self.flow_for(line, entrance, &arrival)? else {
                    return Ok(None);
                };
                let client = self.lines[line].client;
                (
                    client,
                    Ends::new(client, server),
                    Exit::Socket {
                        number,
                        to: self.address_of(entrance),
                    },
                )
            }
            Socket::Flow {
                line,
                entrance,
                door,
                caller,
            } => {
                // A server may answer from another of its ports.
                let is_from_server = arrival.from.ip() == self.addresses[entrance]
                    || arrival.from.ip().is_loopback();
                if self.lines[line].is_cut || !is_from_server {
                    return Ok(None);
                }
                let client = self.lines[line].client;
                (
                    client,
                    Ends::new(server, client),
                    Exit::Socket {
                        number: door,
                        to: caller,
                    },
                )
            }
        };
        let bytes = arrival.datagram.clone();
        let fate = (!self.is_isolated).then(|| self.relay.carry(ends, arrival.datagram, exit));
        Ok(Some(Sending {
            client,
            ends,
            bytes,
            fate: fate.flatten().unwrap_or(Fate::LOST),
        }))
    }

    /// The number of the socket from which a client's datagram goes on.
    fn flow_for(
        &mut self,
        line: usize,
        entrance: usize,
        arrival: &Arrival,
    ) -> io::Result<Option<usize>> {
        if !self.admits(line, entrance, Carrier::Udp) {
            return Ok(None);
        }
        let flows = &self.lines[line].flows;
        let known = flows.get(&(arrival.socket, arrival.from));
        if known.is_some() || flows.len() >= MAX_PER_LINE {
            return Ok(known.copied());
        }
        let usual: IpAddr = match self.addresses[entrance] {
            address if address.is_loopback() => address,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let source = self.source_of(self.lines[line].client).unwrap_or(usual);
        let number = self.sockets.len();
        self.relay
            .sockets
            .add(number, UdpSocket::bind((source, 0))?)?;
        self.sockets.push(Socket::Flow {
            line,
            entrance,
            door: arrival.socket,
            caller: arrival.from,
        });
        self.lines[line]
            .flows
            .insert((arrival.socket, arrival.from), number);
        Ok(Some(number))
    }
}
