//! A bad network in front of any server, over UDP and TCP.

mod calls;
mod records;
mod setup;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::relay::{Exit, Relay};
use super::sockets::{Arrival, Sockets};
use super::streams::{Call, StreamEvent};
use crate::base::count;
use crate::net::{Carrier, Ends, Impairment, Ms, NodeId};
use calls::Calls;
pub use records::Records;
use records::{Counts, Crossing, Way};
pub use setup::{Cut, SERVER, Setup};

/// When there is no room for a client, one that has been silent for this long gives up its place.
const IDLE: Ms = Ms(60_000);
/// The longest wait before it looks whether to stop, and writes out its records.
const PAUSE: Ms = Ms(50);
/// A server that has sent nothing this long after the first client came is probably not there.
const ANSWER: Ms = Ms(3000);

struct Client {
    address: SocketAddr,
    heard_at: Ms,
}

pub struct Proxy<'a> {
    setup: Setup,
    relay: Relay,
    clients: BTreeMap<NodeId, Client>,
    numbers: HashMap<SocketAddr, NodeId>,
    calls: Calls,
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
        listener: Option<TcpListener>,
        setup: Setup,
        records: Records,
        log: &'a dyn Fn(&str),
    ) -> io::Result<Self> {
        let mut sockets = Sockets::new()?;
        sockets.add(SERVER.0, socket)?;
        // A TCP client takes two sockets.
        super::open_files::allow(2 * setup.max_clients);
        let mut relay = Relay::unscheduled(sockets, setup.steps())?;
        if let Some(listener) = listener {
            relay.streams.listen(SERVER.0, listener)?;
        }
        Ok(Self {
            setup,
            relay,
            calls: Calls::default(),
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
            for event in self.relay.streams.take_events() {
                self.take_stream_event(event)?;
            }
            self.deliver()?;
            while let Some((cut, _)) = self.setup.cut
                && let Some(number) = self.calls.cut_next(cut, &mut self.relay)
            {
                (self.log)(&format!("client {number} is cut"));
            }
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
        if self.calls.taken < self.joined as u64 || self.joined == 0 {
            for (way, counts) in ["to the server", "to the clients"].iter().zip(&self.counts) {
                (self.log)(&format!("{way}: {counts}"));
            }
        }
        if self.calls.taken > 0 {
            (self.log)(&self.calls.summary());
        }
        if self.turned_away > 0 {
            (self.log)(&format!(
                "turned away: {}",
                count(
                    self.turned_away,
                    if self.calls.taken > 0 {
                        "packet"
                    } else {
                        "datagram"
                    }
                )
            ));
        }
        for warning in self.warnings() {
            (self.log)(&format!("warning: {warning}"));
        }
        self.records.flush()
    }

    fn has_waited_for_an_answer(&self) -> bool {
        let is_overdue = |since| self.relay.now() - since >= ANSWER;
        !self.has_server_answered() && self.first_client_at.is_some_and(is_overdue)
    }

    fn server_hint(&self) -> String {
        let carrier = if self.calls.taken > 0 {
            Carrier::Tcp
        } else {
            Carrier::Udp
        };
        format!(
            "Does it listen for {carrier} at {}? If its connect tokens name its address, they must name the proxy's",
            self.setup.server
        )
    }

    fn has_server_answered(&self) -> bool {
        self.counts[Way::Down as usize].taken > 0 || self.calls.bytes[Way::Down as usize] > 0
    }

    /// What was asked for, and never happened.
    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.joined == 0 {
            warnings.push("no client came, by UDP or by TCP".to_owned());
        } else if !self.has_server_answered() {
            warnings.push(format!("the server never answered. {}", self.server_hint()));
        }
        let has_stream_troubles = self.setup.cut.is_some() || !self.setup.stream_effects.is_empty();
        if has_stream_troubles && self.calls.taken == 0 {
            warnings.push(
                "--split, --merge and --cut did nothing, since no client used TCP".to_owned(),
            );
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

    fn take_stream_event(&mut self, event: StreamEvent) -> io::Result<()> {
        match event {
            StreamEvent::Called(call) => return self.take_call(call),
            StreamEvent::Read(segment) => {
                return self
                    .calls
                    .carry(segment, &mut self.relay, &mut self.records);
            }
            StreamEvent::Refused(id, error) => {
                if let Some(number) = self.calls.number_of(id) {
                    (self.log)(&format!(
                        "client {number} cannot reach the server by TCP: {error}"
                    ));
                }
            }
            StreamEvent::Finished(id) => {
                if let Some(number) = self.calls.forget(id) {
                    self.forget_links(number);
                    (self.log)(&format!("client {number} has disconnected"));
                }
            }
        }
        Ok(())
    }

    fn take_call(&mut self, call: Call) -> io::Result<()> {
        if let Err(why) = self.make_room() {
            self.note_turned_away(call.from, &why);
            self.turned_away += 1;
            return Ok(());
        }
        let number = self.enrol();
        (self.log)(&format!(
            "client {number} joined from {}, by TCP",
            call.from
        ));
        self.calls.admit(
            call,
            number,
            &self.setup,
            &mut self.relay,
            &mut self.records,
        )
    }

    fn deliver(&mut self) -> io::Result<()> {
        while let Some(delivery) = self.relay.deliver() {
            if let Exit::Stream(heading) = delivery.exit {
                self.calls
                    .note_delivery(heading, &delivery.datagram, &mut self.records)?;
                continue;
            }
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
                self.note_turned_away(address, &why);
                None
            }
        }
    }

    fn note_turned_away(&self, address: SocketAddr, why: &io::Error) {
        if self.turned_away == 0 {
            (self.log)(&format!("{address} is turned away: {why}"));
        }
    }

    fn make_room(&mut self) -> io::Result<()> {
        if self.clients.len() + self.calls.open() < self.setup.max_clients {
            return Ok(());
        }
        let now = self.relay.now();
        let idle = self
            .clients
            .iter()
            .find(|(_, client)| now - client.heard_at >= IDLE);
        let (&number, client) =
            idle.ok_or_else(|| io::Error::other("there are --max-clients already"))?;
        self.numbers.remove(&client.address);
        self.clients.remove(&number);
        self.relay.sockets.remove(number.0);
        self.forget_links(number);
        (self.log)(&format!(
            "client {number} was silent for a minute, and is forgotten"
        ));
        Ok(())
    }

    fn forget_links(&mut self, number: NodeId) {
        self.relay.links.forget(Ends::new(number, SERVER));
        self.relay.links.forget(Ends::new(SERVER, number));
    }

    /// Gives a new client its number and its network.
    fn enrol(&mut self) -> NodeId {
        let number = NodeId(self.joined);
        let impairment = self
            .setup
            .own_impairments
            .get(&number)
            .unwrap_or(&self.setup.impairment);
        self.relay
            .impair(Ends::new(number, SERVER), impairment, self.setup.seed);
        self.joined += 1;
        self.first_client_at.get_or_insert(self.relay.now());
        number
    }

    fn admit(&mut self, address: SocketAddr) -> io::Result<NodeId> {
        self.make_room()?;
        let own: IpAddr = match self.setup.server.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        self.relay
            .sockets
            .add(self.joined, UdpSocket::bind((own, 0))?)?;
        let number = self.enrol();
        let heard_at = self.relay.now();
        self.clients.insert(number, Client { address, heard_at });
        self.numbers.insert(address, number);
        Ok(number)
    }
}
