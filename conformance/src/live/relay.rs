//! Real sockets at the ends of the links that a simulated match has.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::ports::Door;
use super::sockets::{Arrival, Sockets};
use super::streams::{Heading, Segment, Shape, Streams};
use crate::base::{Error, out_of_files_hint};
use crate::net::{
    Direction, Ends, Fate, Impairment, Links, Live, Ms, Outbound, Step, Ticks, Timing,
};

/// Past this, a datagram is dropped. A stream has a limit of its own, and loses nothing.
const MAX_BYTES_IN_TRANSIT: usize = 64 << 20;

/// A hint, for a match that does not start.
pub const NO_ANSWER: &str = "the server never answered. It must listen on 127.0.0.1, for the protocol that its \
    clients use. They reach it through another port, so a connect token that names the server's address is refused";

/// Where a datagram goes once it has crossed its link.
#[derive(Clone, Copy)]
pub enum Exit {
    Socket {
        number: usize,
        to: SocketAddr,
    },
    /// To this process, as from that address.
    Here {
        from: SocketAddr,
    },
    /// It is no datagram, but what one read of a stream gave.
    Stream(Heading),
}

#[derive(Clone, Copy)]
pub struct Label {
    exit: Exit,
    is_corrupt: bool,
}

/// A datagram that has crossed its link.
pub struct Delivery {
    pub ends: Ends,
    pub exit: Exit,
    pub datagram: Vec<u8>,
    pub is_corrupt: bool,
    /// Whether the system refused to send it.
    pub is_refused: bool,
}

pub struct Relay {
    pub sockets: Sockets,
    pub streams: Streams,
    pub links: Links<Label>,
    began: Instant,
}

impl Relay {
    pub fn new(sockets: Sockets, links: Links<Label>) -> io::Result<Self> {
        Ok(Self {
            streams: Streams::new(sockets.registry()?),
            sockets,
            links,
            began: Instant::now(),
        })
    }

    /// Its links are perfect until they are impaired, and then spare nobody. The `steps` hold throughout.
    pub fn unscheduled(sockets: Sockets, steps: Vec<Step>) -> io::Result<Self> {
        let mut links = Links::new(Timing::real(None), Ms::ZERO, steps);
        links.withdraw_mercy();
        links.schedule.advance(Some(Ticks::ZERO));
        Self::new(sockets, links)
    }

    /// Takes datagrams and calls at a port, under this number.
    pub fn add(&mut self, number: usize, door: Door) -> io::Result<()> {
        self.sockets.add(number, door.datagrams)?;
        self.streams.listen(number, door.calls)
    }

    pub fn remove(&mut self, number: usize) {
        self.sockets.remove(number);
        self.streams.stop_listening(number);
    }

    /// Puts a network on both directions between a client and its server.
    pub fn impair(&mut self, uplink: Ends, impairment: &Impairment, seed: u64) {
        for (ends, direction) in [(uplink, Direction::Up), (uplink.back(), Direction::Down)] {
            let harms = impairment.harms_on(ends, direction, seed);
            self.links.impair(ends, harms);
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn now(&self) -> Ms {
        self.elapsed().into()
    }

    /// Waits for datagrams until this time, or until there is something else to do. What the streams have
    /// read meanwhile is among their events.
    pub fn receive(&mut self, until: Duration) -> io::Result<Vec<Arrival>> {
        let due = self
            .links
            .next_arrival()
            .into_iter()
            .chain(self.streams.next_work());
        let until = due.map(Duration::from).fold(until, Duration::min);
        let arrivals = self.sockets.receive(until.saturating_sub(self.elapsed()))?;
        let stirred = std::mem::take(&mut self.sockets.stirred);
        self.streams.work(stirred, self.now());
        Ok(arrivals)
    }

    /// Puts a segment on its link, and returns its fate. Loss only delays it, and an outage holds it.
    pub fn carry_segment(
        &mut self,
        Segment {
            ends,
            heading,
            bytes,
        }: Segment,
    ) -> Fate {
        let now = self.now();
        let outbound = Outbound {
            ends,
            is_reliable: true,
            nth: 0,
        };
        let fate = self.links.decide(outbound, &bytes, now).fate;
        let label = Label {
            exit: Exit::Stream(heading),
            is_corrupt: false,
        };
        self.streams.expect(heading, bytes.len());
        self.links.carry(outbound, fate, label, bytes, now);
        fate
    }

    fn shape_on(&mut self, ends: Ends) -> Shape {
        let mut shape = Shape::default();
        for effect in self.links.stream_effects(ends) {
            match *effect {
                Live::Split { bytes } => shape.split_after = Some(bytes),
                Live::Merge { within } => shape.merge_within = Some(within),
                _ => {}
            }
        }
        let is_harmed = shape.split_after.is_some() || shape.merge_within.is_some();
        self.links.traffic.harmed += u64::from(is_harmed);
        shape
    }

    /// Puts a datagram on its link, and returns its fate. It has none if the links are full.
    pub fn carry(&mut self, ends: Ends, datagram: Vec<u8>, exit: Exit) -> Option<Fate> {
        let now = self.now();
        let outbound = Outbound {
            ends,
            is_reliable: false,
            nth: 0,
        };
        // It is decided in any case, so that a full queue does not change the luck of later ones.
        let fate = self.links.decide(outbound, &datagram, now).fate;
        if !fate.lost && self.links.bytes_in_transit() >= MAX_BYTES_IN_TRANSIT {
            return None;
        }
        let label = Label {
            exit,
            is_corrupt: fate.corrupt,
        };
        self.links.carry(outbound, fate, label, datagram, now);
        Some(fate)
    }

    /// Sends on the next datagram that has crossed its link, if there is one.
    pub fn deliver(&mut self) -> Option<Delivery> {
        let now = self.now();
        let crossed = self.links.receive(now)?;
        self.links.note_heard(crossed.ends, now);
        let Label { exit, is_corrupt } = crossed.label;
        let is_refused = match exit {
            Exit::Socket { number, to } => !self.sockets.send(number, to, &crossed.bytes),
            Exit::Here { .. } => false,
            Exit::Stream(heading) => {
                let shape = self.shape_on(crossed.ends);
                self.streams
                    .write(heading, crossed.bytes.clone(), shape, now);
                false
            }
        };
        Some(Delivery {
            ends: crossed.ends,
            exit,
            datagram: crossed.bytes,
            is_corrupt,
            is_refused,
        })
    }
}

pub fn network_error(error: io::Error) -> Error {
    let hint = out_of_files_hint(&error).unwrap_or("try fewer --jobs");
    Error::Adapter(format!("the runner's sockets failed: {error}; {hint}"))
}
