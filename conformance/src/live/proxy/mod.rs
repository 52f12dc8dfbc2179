//! A bad network in front of any UDP server.

mod records;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::relay::{Exit, Relay};
use super::sockets::{Arrival, Sockets};
use crate::base::count;
use crate::net::{Ends, Impairment, Ms, NodeId};
pub use records::Records;
use records::{Counts, Crossing, Way};

/// A node's number is also that of its socket: a client's towards the server, and for the server, the
/// one that clients write to.
pub const SERVER: NodeId = NodeId(u32::MAX as usize);
/// When there is no room for a client, one that has been silent for this long gives up its place.
const IDLE: Ms = Ms(60_000);
/// The longest wait before it looks whether to stop, and writes out its records.
const PAUSE: Ms = Ms(50);
/// A server that has sent nothing this long after the first client came is probably not there.
const ANSWER: Ms = Ms(3000);

pub struct Setup {
    pub server: SocketAddr,
    pub impairment: Impairment,
    /// By number, the clients that have another network.
    pub own_impairments: BTreeMap<NodeId, Impairment>,
    pub max_clients: usize,
    pub seed: u64,
    pub length: Option<Duration>,
}

struct Client {
    address: SocketAddr,
    heard_at: Ms,
}

pub struct Proxy<'a> {
    setup: Setup,
    relay: Relay,
    clients: BTreeMap<NodeId, Client>,
    numbers: HashMap<SocketAddr, NodeId>,
    joined: usize,
    first_client_at: Option<Ms>,
    records: Records,
    /// To the server, and back.
    counts: [Counts; 2],
    turned_away: u64,
    log: &'a dyn Fn(&str),
}

impl<'a> Proxy<'a> {
    pub fn new(
        socket: UdpSocket,
        setup: Setup,
        records: Records,
        log: &'a dyn Fn(&str),
    ) -> io::Result<Self> {
        let mut sockets = Sockets::new()?;
        sockets.add(SERVER.0, socket)?;
        Ok(Self {
            setup,
            relay: Relay::unscheduled(sockets),
            clients: BTreeMap::new(),
            numbers: HashMap::new(),
            joined: 0,
            first_client_at: None,
            records,
            counts: Default::default(),
            turned_away: 0,
            log,
        })
    }

    pub fn run(mut self, stop: &AtomicBool) -> io::Result<()> {
        let mut flush_at = PAUSE;
        let mut may_warn = true;
        while !stop.load(Relaxed)
            && self
                .setup
                .length
                .is_none_or(|length| self.relay.elapsed() < length)
        {
            for arrival in self.relay.receive(flush_at.into())? {
                self.take(arrival)?;
            }
            self.deliver()?;
            if self.relay.now() >= flush_at {
                flush_at = self.relay.now() + PAUSE;
                self.records.flush()?;
                if may_warn && self.has_waited_for_an_answer() {
                    may_warn = false;
                    (self.log)(&format!(
                        "warning: the server has not answered yet. {}",
                        self.server_hint()
                    ));
                }
            }
        }
        for (way, counts) in ["to the server", "to the clients"].iter().zip(&self.counts) {
            (self.log)(&format!("{way}: {counts}"));
        }
        if self.turned_away > 0 {
            (self.log)(&format!(
                "turned away: {}",
                count(self.turned_away, "datagram")
            ));
        }
        for warning in self.warnings() {
            (self.log)(&format!("warning: {warning}"));
        }
        self.records.flush()
    }

    fn has_waited_for_an_answer(&self) -> bool {
        let is_overdue = |since| self.relay.now() - since >= ANSWER;
        self.counts[Way::Down as usize].taken == 0 && self.first_client_at.is_some_and(is_overdue)
    }

    fn server_hint(&self) -> String {
        format!("Does it listen for UDP at {}?", self.setup.server)
    }

    /// What was asked for, and never happened.
    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.joined == 0 {
            warnings.push("no client came. The proxy carries only UDP".to_owned());
        } else if self.counts[Way::Down as usize].taken == 0 {
            warnings.push(format!("the server never answered. {}", self.server_hint()));
        }
        let Impairment { from, to, .. } = self.setup.impairment;
        let own = self
            .setup
            .own_impairments
            .keys()
            .map(|&number| ("--client", Some(number)));
        for (flag, node) in [("--from", from), ("--to", to)].into_iter().chain(own) {
            if let Some(number) = node
                && number != SERVER
                && number.0 >= self.joined
            {
                warnings.push(format!(
                    "{flag} {number} did nothing, since no such client came. Clients count from 0, in order of arrival"
                ));
            }
        }
        warnings
    }

    fn take(
        &mut self,
        Arrival {
            socket,
            from,
            datagram,
        }: Arrival,
    ) -> io::Result<()> {
        let way = if socket == SERVER.0 {
            Way::Up
        } else {
            Way::Down
        };
        let number = match way {
            Way::Up => self.number_of(from),
            Way::Down => (from == self.setup.server).then_some(NodeId(socket)),
        };
        let Some((number, client)) =
            number.and_then(|number| Some((number, self.clients.get_mut(&number)?)))
        else {
            self.turned_away += 1;
            return Ok(());
        };
        let crossing = Crossing {
            number,
            client: client.address,
            way,
        };
        let up = Ends::new(number, SERVER);
        let length = datagram.len();
        let fate = if way == Way::Up {
            client.heard_at = self.relay.now();
            self.records.capture(crossing, &datagram, false)?;
            let exit = Exit::Socket {
                number: number.0,
                to: self.setup.server,
            };
            self.relay.carry(up, datagram, exit)
        } else {
            let exit = Exit::Socket {
                number: SERVER.0,
                to: client.address,
            };
            self.relay.carry(up.back(), datagram, exit)
        };
        self.counts[way as usize].add(fate);
        self.records
            .log(self.relay.elapsed(), crossing, length, fate)
    }

    fn deliver(&mut self) -> io::Result<()> {
        while let Some(delivery) = self.relay.deliver() {
            let way = if delivery.ends.to == SERVER {
                Way::Up
            } else {
                Way::Down
            };
            if delivery.is_refused {
                self.counts[way as usize].unsent += 1;
            } else if let (Way::Down, Exit::Socket { to: client, .. }) = (way, delivery.exit) {
                let number = delivery.ends.to;
                self.records.capture(
                    Crossing {
                        number,
                        client,
                        way,
                    },
                    &delivery.datagram,
                    delivery.is_corrupt,
                )?;
            }
        }
        Ok(())
    }

    /// The number of the client at this address, which may be new.
    fn number_of(&mut self, address: SocketAddr) -> Option<NodeId> {
        // Otherwise a forged sender could make the server answer itself for ever.
        if address == self.setup.server {
            return None;
        } else if let Some(&number) = self.numbers.get(&address) {
            return Some(number);
        }
        match self.admit(address) {
            Ok(number) => {
                (self.log)(&format!("client {number} joined from {address}"));
                Some(number)
            }
            Err(why) => {
                if self.turned_away == 0 {
                    (self.log)(&format!("{address} is turned away: {why}"));
                }
                None
            }
        }
    }

    fn admit(&mut self, address: SocketAddr) -> io::Result<NodeId> {
        let now = self.relay.now();
        if self.clients.len() >= self.setup.max_clients {
            let idle = self
                .clients
                .iter()
                .find(|(_, client)| now - client.heard_at >= IDLE);
            let (&number, client) =
                idle.ok_or_else(|| io::Error::other("there are --max-clients already"))?;
            self.numbers.remove(&client.address);
            self.clients.remove(&number);
            self.relay.sockets.remove(number.0);
            self.relay.links.forget(Ends::new(number, SERVER));
            self.relay.links.forget(Ends::new(SERVER, number));
            (self.log)(&format!(
                "client {number} was silent for a minute, and is forgotten"
            ));
        }
        let own: IpAddr = match self.setup.server.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let number = NodeId(self.joined);
        self.relay
            .sockets
            .add(number.0, UdpSocket::bind((own, 0))?)?;
        let impairment = self
            .setup
            .own_impairments
            .get(&number)
            .unwrap_or(&self.setup.impairment);
        self.relay
            .impair(Ends::new(number, SERVER), impairment, self.setup.seed);
        self.clients.insert(
            number,
            Client {
                address,
                heard_at: now,
            },
        );
        self.numbers.insert(address, number);
        self.joined += 1;
        self.first_client_at.get_or_insert(now);
        Ok(number)
    }
}
