//! A bad network in front of any UDP server.

mod records;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::sockets::{Arrival, Sockets};
use crate::base::count;
use crate::net::{Fate, Impairment, Link, Transit};
pub use records::Records;
use records::{Counts, Crossing, Way};

/// Stands for the server where a node is named, and for the socket that clients write to.
pub const SERVER: usize = u32::MAX as usize;
/// The most that is on its way at once. A datagram counts for this much more than its length.
const MAX_QUEUED_BYTES: usize = 64 << 20;
const OVERHEAD_BYTES: usize = 128;
/// When there is no room for a client, one that has been silent for this long gives up its place.
const IDLE_MS: u64 = 60_000;
/// The longest wait before it looks whether to stop, and writes out its records.
const PAUSE_MS: u64 = 50;
/// A server that has sent nothing this long after the first client came is probably not there.
const ANSWER_MS: u64 = 3000;

pub struct Setup {
    pub server: SocketAddr,
    pub impairment: Impairment,
    /// By number, the clients that have another network.
    pub own_impairments: BTreeMap<usize, Impairment>,
    pub max_clients: usize,
    pub seed: u64,
    pub length: Option<Duration>,
}

struct Client {
    address: SocketAddr,
    /// To the server, and back.
    links: [Link; 2],
    heard_ms: u64,
}

pub struct Proxy<'a> {
    setup: Setup,
    /// Each client has a socket of its own towards the server, under its number.
    sockets: Sockets,
    clients: BTreeMap<usize, Client>,
    numbers: HashMap<SocketAddr, usize>,
    joined: usize,
    first_client_ms: Option<u64>,
    /// Labelled with whether they are corrupt.
    transit: Transit<(Crossing, bool)>,
    queued_bytes: usize,
    began: Instant,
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
        sockets.add(SERVER, socket)?;
        Ok(Self {
            setup,
            sockets,
            clients: BTreeMap::new(),
            numbers: HashMap::new(),
            joined: 0,
            first_client_ms: None,
            transit: Transit::new(),
            queued_bytes: 0,
            began: Instant::now(),
            records,
            counts: Default::default(),
            turned_away: 0,
            log,
        })
    }

    fn now_ms(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    pub fn run(mut self, stop: &AtomicBool) -> io::Result<()> {
        let mut flush_ms = PAUSE_MS;
        let mut may_warn = true;
        while !stop.load(Relaxed)
            && self
                .setup
                .length
                .is_none_or(|length| self.began.elapsed() < length)
        {
            let due = self
                .transit
                .next_arrival()
                .unwrap_or(flush_ms)
                .min(flush_ms);
            let wait = Duration::from_millis(due).saturating_sub(self.began.elapsed());
            for arrival in self.sockets.receive(wait)? {
                self.take(arrival)?;
            }
            self.deliver()?;
            if self.now_ms() >= flush_ms {
                flush_ms = self.now_ms() + PAUSE_MS;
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
        let is_overdue = |since| self.now_ms() - since >= ANSWER_MS;
        self.counts[Way::Down as usize].taken == 0 && self.first_client_ms.is_some_and(is_overdue)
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
                && number >= self.joined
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
        let (number, way) = match socket {
            SERVER => (self.number_of(from), Way::Up),
            _ => (
                Some(socket).filter(|_| from == self.setup.server),
                Way::Down,
            ),
        };
        let now = self.now_ms();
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
        let ends = match way {
            Way::Up => (number, SERVER),
            Way::Down => (SERVER, number),
        };
        let impairment = self
            .setup
            .own_impairments
            .get(&number)
            .unwrap_or(&self.setup.impairment);
        let fate = impairment.fate(&mut client.links[way as usize], ends, now, datagram.len());
        if way == Way::Up {
            client.heard_ms = now;
            self.records.capture(crossing, &datagram, false)?;
        }
        let copies = usize::from(!fate.lost) * (1 + usize::from(fate.copy_after_ms.is_some()));
        let bytes = copies * (datagram.len() + OVERHEAD_BYTES);
        let fate = Some(fate).filter(|_| self.queued_bytes + bytes <= MAX_QUEUED_BYTES);
        self.counts[way as usize].add(fate);
        self.records
            .log(self.began.elapsed(), crossing, datagram.len(), fate)?;
        if let Some(fate @ Fate { corrupt, .. }) = fate {
            self.queued_bytes += bytes;
            self.transit.send(now, fate, (crossing, corrupt), datagram);
        }
        Ok(())
    }

    fn deliver(&mut self) -> io::Result<()> {
        let now = self.now_ms();
        while let Some(((crossing, is_corrupt), datagram)) = self.transit.receive(now) {
            self.queued_bytes -= datagram.len() + OVERHEAD_BYTES;
            let is_sent = match crossing.way {
                Way::Up => self
                    .sockets
                    .send(crossing.number, self.setup.server, &datagram),
                Way::Down => self.sockets.send(SERVER, crossing.client, &datagram),
            };
            self.counts[crossing.way as usize].unsent += u64::from(!is_sent);
            if is_sent && crossing.way == Way::Down {
                self.records.capture(crossing, &datagram, is_corrupt)?;
            }
        }
        Ok(())
    }

    /// The number of the client at this address, which may be new.
    fn number_of(&mut self, address: SocketAddr) -> Option<usize> {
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

    fn admit(&mut self, address: SocketAddr) -> io::Result<usize> {
        let now = self.now_ms();
        if self.clients.len() >= self.setup.max_clients {
            let idle = self
                .clients
                .iter()
                .find(|(_, client)| now - client.heard_ms >= IDLE_MS);
            let (&number, client) =
                idle.ok_or_else(|| io::Error::other("there are --max-clients already"))?;
            self.numbers.remove(&client.address);
            self.clients.remove(&number);
            self.sockets.remove(number);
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
        let (number, seed) = (self.joined, self.setup.seed);
        self.sockets.add(number, UdpSocket::bind((own, 0))?)?;
        let links = [
            Link::new(seed, number, SERVER),
            Link::new(seed, SERVER, number),
        ];
        self.clients.insert(
            number,
            Client {
                address,
                links,
                heard_ms: now,
            },
        );
        self.numbers.insert(address, number);
        self.joined += 1;
        self.first_client_ms.get_or_insert(now);
        Ok(number)
    }
}
