//! The reference servers on UDP.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use std::time::{Duration, Instant};

use tickspec_proto::Welcome;
use tickspec_reference::Outgoing;
use tickspec_reference::admission::{Admitted, Gate};
use tickspec_reference::authority::Authority;
use tickspec_reference::codec::{MAX_DATAGRAM, MAX_SEATS};
use tickspec_reference::room::END_TICKS;

use super::sockets::Sockets;
use crate::net::{Fate, Impairment, Link, Transit};
use crate::observe::client::ClientObserver;
use crate::roles::room::Room;
use crate::wire::{ClientMessage, Dialect, Message, Side, WirePacket, client, sort};

/// How many datagrams are taken in one tick from each seat, and from all other addresses together.
/// A client at 1,000 frames a second sends fewer to a server at 30 ticks.
const DATAGRAMS_PER_TICK: u32 = 256;
/// The most datagrams that the simulated network holds in each direction.
const MAX_IN_TRANSIT: usize = 16_384;
/// After the end, the server waits for this much quiet, but no longer than [`MAX_LINGER`].
const QUIET: Duration = Duration::from_millis(700);
const MAX_LINGER: Duration = Duration::from_secs(5);
/// Stands for every address that holds no seat.
const STRANGER: usize = MAX_SEATS;

pub enum Game {
    Room(Box<dyn Room>),
    Authority(Authority),
}

pub struct Setup {
    pub game: Game,
    pub welcome: Welcome,
    pub token: String,
    /// With a user's wire format there is no admission: the first datagram from an address takes a
    /// seat, and is answered with its welcome, if there are any.
    pub dialect: Dialect,
    pub welcomes: Vec<Vec<u8>>,
    pub ticks_per_second: f64,
    /// The match ends after this many ticks.
    pub length: u32,
    pub impairment: Impairment,
    pub seed: u64,
}

pub struct Server<'a> {
    sockets: Sockets,
    setup: Setup,
    gate: Gate<SocketAddr>,
    log: &'a dyn Fn(&str),
    began: Instant,
    /// The simulated links from and to each seat, and what is on them.
    links: Vec<[Link; 2]>,
    inbound: Transit<SocketAddr>,
    outbound: Transit<SocketAddr>,
    taken: [u32; STRANGER + 1],
    addresses: Vec<SocketAddr>,
    has_played: [bool; MAX_SEATS],
    conduct: ClientObserver,
    /// Ticks since the start of the match, and since its end.
    played: u32,
    ended: Option<(u32, Instant)>,
    heard: Instant,
}

impl<'a> Server<'a> {
    pub fn new(socket: UdpSocket, setup: Setup, log: &'a dyn Fn(&str)) -> io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)?;
        let mut sockets = Sockets::new()?;
        sockets.add(0, socket)?;
        Ok(Self {
            sockets,
            gate: Gate::new(setup.welcome, setup.token.as_bytes(), secret),
            log,
            began: Instant::now(),
            links: (0..=STRANGER)
                .map(|seat| {
                    [
                        Link::new(setup.seed, seat, 99),
                        Link::new(setup.seed, 99, seat),
                    ]
                })
                .collect(),
            inbound: Transit::new(),
            outbound: Transit::new(),
            taken: [0; STRANGER + 1],
            addresses: Vec::new(),
            has_played: [false; MAX_SEATS],
            conduct: ClientObserver::new(setup.welcome),
            played: 0,
            ended: None,
            heard: Instant::now(),
            setup,
        })
    }

    fn now_ms(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    /// Serves one match, which `stop` ends early.
    pub fn run(mut self, stop: &AtomicBool) -> io::Result<()> {
        let mut ticks = 0u64;
        loop {
            // Each tick's time is counted from the first, so a late one does not move the rest.
            let due = Duration::from_secs_f64(ticks as f64 / self.setup.ticks_per_second);
            if self.began.elapsed() >= due {
                ticks += 1;
                if !self.tick(stop.load(Relaxed)) {
                    break;
                }
            }
            self.deliver();
            let crossings = [self.inbound.next_arrival(), self.outbound.next_arrival()]
                .into_iter()
                .flatten()
                .map(Duration::from_millis);
            let wait = crossings
                .fold(due, Duration::min)
                .saturating_sub(self.began.elapsed());

            for arrival in self.sockets.receive(wait)? {
                self.take(arrival.from, &arrival.datagram);
            }
        }
        for line in self.conduct.summary() {
            (self.log)(&line);
        }
        Ok(())
    }

    fn seat_at(&self, address: SocketAddr) -> usize {
        self.addresses
            .iter()
            .position(|&held| held == address)
            .unwrap_or(STRANGER)
    }

    fn fate(&mut self, seat: usize, outbound: bool, length: usize) -> Fate {
        let (server, now) = (self.setup.welcome.seats as usize, self.now_ms());
        let ends = if outbound {
            (server, seat)
        } else {
            (seat, server)
        };
        let link = &mut self.links[seat][usize::from(outbound)];
        let fate = self.setup.impairment.fate(link, ends, now, length);
        // [admission.address.proof] A copy, either way, would give a stranger more bytes than it
        // sent.
        Fate {
            copy_after_ms: fate.copy_after_ms.filter(|_| seat != STRANGER),
            ..fate
        }
    }

    /// Takes a datagram off the socket. Its sender's conduct is judged before our own network harms
    /// it.
    fn take(&mut self, from: SocketAddr, datagram: &[u8]) {
        let seat = self.seat_at(from);
        self.taken[seat] += 1;
        if self.taken[seat] > DATAGRAMS_PER_TICK || self.inbound.len() >= MAX_IN_TRANSIT {
            return;
        }
        if seat != STRANGER {
            self.heard = Instant::now();
            for line in self.watch(seat, datagram) {
                (self.log)(&line);
            }
        }
        if datagram.len() <= MAX_DATAGRAM {
            let fate = self.fate(seat, false, datagram.len());
            self.inbound
                .send(self.now_ms(), fate, from, datagram.to_vec());
        }
    }

    fn watch(&mut self, seat: usize, datagram: &[u8]) -> Vec<String> {
        let (dialect, played) = (&self.setup.dialect, self.played);
        let Some(format) = dialect
            .format
            .as_ref()
            .filter(|_| datagram.len() <= MAX_DATAGRAM)
        else {
            return Vec::from_iter(self.conduct.watch(seat, datagram, played));
        };
        let mut members = Vec::new();
        let packet = WirePacket::<ClientMessage>::bytes(datagram.to_vec());
        let decoded = packet.decode_each(dialect, |message| members.push(message.encode()));
        // Before its first input, a client may be greeting in any format.
        let invalid = decoded.err().filter(|_| self.has_played[seat]);
        let mut lines = Vec::from_iter(invalid.and_then(|why| self.conduct.invalid(seat, &why)));
        lines.extend(
            members
                .iter()
                .filter_map(|member| self.conduct.watch(seat, member, played)),
        );
        lines.iter().map(|line| format.reworded(line)).collect()
    }

    /// Admission for a user's wire format.
    fn admit(&mut self, from: SocketAddr, datagram: &[u8]) -> Admitted {
        let (dialect, mut seat) = (&self.setup.dialect, self.seat_at(from));
        let is_packet = sort(datagram, dialect.schema(Side::Client), dialect).is_ok();
        let is_input =
            WirePacket::<ClientMessage>::bytes(datagram.to_vec()).holds(client::INPUT_CMD, dialect);
        if seat == STRANGER {
            if self.is_full() || (!is_packet && self.setup.welcomes.is_empty()) {
                return Admitted::Dropped;
            }
            seat = self.addresses.len();
            self.addresses.push(from);
            (self.log)(&format!("seat {seat} joined from {from}"));
            self.conduct.rejoin(seat);
        }
        self.has_played[seat] |= is_input;
        let welcomes = &self.setup.welcomes;
        if let Some(welcome) = welcomes
            .get(seat)
            .or(welcomes.last())
            .filter(|_| !self.has_played[seat])
        {
            self.send(from, welcome.clone());
        }
        Admitted::Seat(seat)
    }

    fn is_full(&self) -> bool {
        self.addresses.len() == self.setup.welcome.seats as usize
    }

    fn send(&mut self, to: SocketAddr, datagram: Vec<u8>) {
        let seat = self.seat_at(to);
        let fate = self.fate(seat, true, datagram.len());
        if self.outbound.len() < MAX_IN_TRANSIT {
            self.outbound.send(self.now_ms(), fate, to, datagram);
        }
    }

    fn send_all(&mut self, outgoing: Vec<Outgoing>) {
        for Outgoing { seat, datagram } in outgoing {
            if let Some(&address) = self.addresses.get(seat) {
                self.send(address, datagram);
            }
        }
    }

    /// Hands on whatever has crossed the simulated network.
    fn deliver(&mut self) {
        while let Some((from, datagram)) = self.inbound.receive(self.now_ms()) {
            let admitted = match self.setup.dialect.format {
                Some(_) => self.admit(from, &datagram),
                None => self.gate.receive(from, &datagram),
            };
            match (admitted, &mut self.setup.game) {
                (Admitted::Seat(seat), Game::Room(room)) => {
                    let outgoing = room.receive(seat, &datagram);
                    self.send_all(outgoing);
                }
                (Admitted::Seat(seat), Game::Authority(authority)) => {
                    authority.receive(seat, &datagram)
                }
                (Admitted::Reply(reply), _) => {
                    self.note_seats();
                    self.send(from, reply);
                }
                (Admitted::Dropped, _) => {}
            }
        }
        while let Some((to, datagram)) = self.outbound.receive(self.now_ms()) {
            self.sockets.send(0, to, &datagram);
        }
    }

    fn note_seats(&mut self) {
        let addresses: Vec<SocketAddr> = (0..)
            .map_while(|seat| self.gate.address_of(seat).copied())
            .collect();
        for (seat, address) in addresses
            .iter()
            .enumerate()
            .filter(|&(seat, address)| self.addresses.get(seat) != Some(address))
        {
            (self.log)(&format!(
                "seat {seat} {} from {address}",
                if seat < self.addresses.len() {
                    "rejoined"
                } else {
                    "joined"
                }
            ));
            self.conduct.rejoin(seat);
        }
        self.addresses = addresses;
    }

    /// Returns whether the server goes on.
    fn tick(&mut self, stop: bool) -> bool {
        self.taken.fill(0);
        if !self.is_full() {
            return !stop;
        }
        if self.played == 0 && self.ended.is_none() {
            (self.log)("the match has started");
            if let Game::Room(room) = &mut self.setup.game {
                room.start();
            }
        }
        let ends_now = self.ended.is_none() && (stop || self.played == self.setup.length);
        if ends_now {
            (self.log)(&format!("the match has ended after {} ticks", self.played));
            self.ended = Some((0, Instant::now()));
        }
        let outgoing = match &mut self.setup.game {
            Game::Room(room) if ends_now => [room.end(), room.tick()].concat(),
            Game::Room(room) => room.tick(),
            Game::Authority(_) if ends_now => return false,
            Game::Authority(authority) => authority.tick(),
        };
        self.send_all(outgoing);
        let Some((ticks, since)) = &mut self.ended else {
            self.played += 1;
            for line in self.conduct.tick(self.began.elapsed()).iter() {
                (self.log)(line);
            }
            return true;
        };
        *ticks += 1;
        *ticks <= END_TICKS
            || (self.heard.max(*since).elapsed() < QUIET && since.elapsed() < MAX_LINGER)
    }
}
