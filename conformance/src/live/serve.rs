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

use super::relay::{Exit, Relay};
use super::sockets::Sockets;
use crate::net::{Ends, Impairment, NodeId};
use crate::observe::client::ClientObserver;
use crate::roles::room::Room;
use crate::wire::{ClientMessage, Dialect, Message, Side, WirePacket, client, sort};

/// How many datagrams are taken in one tick from each seat, and from all other addresses together.
/// A client at 1,000 frames a second sends fewer to a server at 30 ticks.
const DATAGRAMS_PER_TICK: u32 = 256;
/// After the end, the server waits for this much quiet, but no longer than [`MAX_LINGER`].
const QUIET: Duration = Duration::from_millis(700);
const MAX_LINGER: Duration = Duration::from_secs(5);
/// Stands for every address that holds no seat. It is no seat's number, nor the server's.
const STRANGER: usize = MAX_SEATS + 1;
const SOCKET: usize = 0;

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

impl Setup {
    /// To the server, whose number follows the seats'.
    fn link_from(&self, seat: usize) -> Ends {
        Ends::new(NodeId(seat), NodeId(self.welcome.seats as usize))
    }
}

pub struct Server<'a> {
    relay: Relay,
    setup: Setup,
    gate: Gate<SocketAddr>,
    log: &'a dyn Fn(&str),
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
        sockets.add(SOCKET, socket)?;
        let mut relay = Relay::unscheduled(sockets, Vec::new())?;
        for seat in 0..setup.welcome.seats as usize {
            relay.impair(setup.link_from(seat), &setup.impairment, setup.seed);
        }
        // [admission.address.proof] A copy, either way, would give a stranger more bytes than it sent.
        let mut with_no_copies = setup.impairment.clone();
        with_no_copies.conditions.duplicate = 0.0;
        relay.impair(setup.link_from(STRANGER), &with_no_copies, setup.seed);
        Ok(Self {
            relay,
            gate: Gate::new(setup.welcome, setup.token.as_bytes(), secret),
            log,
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

    /// Serves one match, which `stop` ends early.
    pub fn run(mut self, stop: &AtomicBool) -> io::Result<()> {
        let mut ticks = 0u64;
        loop {
            // Each tick's time is counted from the first, so a late one does not move the rest.
            let due = Duration::from_secs_f64(ticks as f64 / self.setup.ticks_per_second);
            if self.relay.elapsed() >= due {
                ticks += 1;
                if !self.tick(stop.load(Relaxed)) {
                    break;
                }
            }
            self.deliver();
            for arrival in self.relay.receive(due)? {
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

    /// Takes a datagram off the socket. Its sender's conduct is judged before our own network harms
    /// it.
    fn take(&mut self, from: SocketAddr, datagram: &[u8]) {
        let seat = self.seat_at(from);
        self.taken[seat] += 1;
        if self.taken[seat] > DATAGRAMS_PER_TICK {
            return;
        }
        if seat != STRANGER {
            self.heard = Instant::now();
            for line in self.watch(seat, datagram) {
                (self.log)(&line);
            }
        }
        if datagram.len() <= MAX_DATAGRAM {
            self.relay.carry(
                self.setup.link_from(seat),
                datagram.to_vec(),
                Exit::Here { from },
            );
        }
    }

    fn watch(&mut self, seat: usize, datagram: &[u8]) -> Vec<String> {
        let dialect = &self.setup.dialect;
        let played = self.played;
        let (Some(format), ..=MAX_DATAGRAM) = (&dialect.format, datagram.len()) else {
            return Vec::from_iter(self.conduct.watch(seat, datagram, played));
        };
        let mut members = Vec::new();
        let packet = WirePacket::<ClientMessage>::bytes(datagram.to_vec());
        let decoded = packet.decode_each(dialect, |message| members.push(message.encode()));
        // Before its first input, a client may be greeting in any format.
        let mut lines = Vec::new();
        if self.has_played[seat]
            && let Err(why) = decoded
        {
            lines.extend(self.conduct.invalid(seat, &why));
        }
        lines.extend(
            members
                .iter()
                .filter_map(|member| self.conduct.watch(seat, member, played)),
        );
        lines.iter().map(|line| format.reworded(line)).collect()
    }

    /// Admission for a user's wire format.
    fn admit(&mut self, from: SocketAddr, datagram: &[u8]) -> Admitted {
        let dialect = &self.setup.dialect;
        let mut seat = self.seat_at(from);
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
        if !self.has_played[seat]
            && let Some(welcome) = welcomes.get(seat).or(welcomes.last())
        {
            self.send(from, welcome.clone());
        }
        Admitted::Seat(seat)
    }

    fn is_full(&self) -> bool {
        self.addresses.len() == self.setup.welcome.seats as usize
    }

    fn send(&mut self, to: SocketAddr, datagram: Vec<u8>) {
        let ends = self.setup.link_from(self.seat_at(to)).back();
        self.relay
            .carry(ends, datagram, Exit::Socket { number: SOCKET, to });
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
        while let Some(delivery) = self.relay.deliver() {
            let Exit::Here { from } = delivery.exit else {
                continue;
            };
            let datagram = delivery.datagram;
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
            for line in self.conduct.tick(self.relay.elapsed()).iter() {
                (self.log)(line);
            }
            return true;
        };
        *ticks += 1;
        *ticks <= END_TICKS
            || (self.heard.max(*since).elapsed() < QUIET && since.elapsed() < MAX_LINGER)
    }
}
