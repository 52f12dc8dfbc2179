//! Checks a running room from outside: the sockets, the clock and the report. `docs/udp.md` gives
//! the method.

mod plan;
mod report;
#[cfg(test)]
mod tests;

use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickspec_proto::server_packet::Msg;
use tickspec_reference::admission::{Joiner, MODE_ROOM, Refused, Ticket};
use tickspec_reference::codec::{MAX_SEATS, decode_server};
use tickspec_reference::udp;

use crate::base::{Error, bad_usage};
use crate::contract::Violation;
use crate::observe::room::Facts;
use crate::report::Report;
use crate::wire::Format;
use plan::Plan;
use report::{other_format, summarise};

/// The least time between two rounds, and the most. A round has at most 32 datagrams.
const FASTEST_ROUND: Duration = Duration::from_millis(16);
const SLOWEST_ROUND: Duration = Duration::from_millis(150);
/// How often a seat's greeting is repeated, and, if the room does not say how many it has, another
/// taken.
const KNOCK: Duration = Duration::from_millis(200);
/// More datagrams than this that hold no frame are not the answers to a greeting.
const UNREAD: u64 = 8;

/// How many refusals in a row show that the port has closed.
const REFUSALS: u32 = 8;

pub struct Target {
    pub address: SocketAddr,
    pub facts: Facts,
    pub token: String,
    /// What each seat sends first, for a server with its own admission. The last serves for the
    /// rest.
    pub greetings: Vec<Vec<u8>>,
    /// With one, the probe does not speak our admission.
    pub format: Option<Arc<Format>>,
    pub seed: u64,
    /// How long to wait for the server's first frame, and to go on after it.
    pub patience: Duration,
    pub time: Duration,
}

struct Seat {
    socket: UdpSocket,
    joiner: Joiner,
    heard: bool,
    challenged: bool,
}

struct Probe<'a> {
    target: &'a Target,
    seats: Vec<Seat>,
    plan: Plan,
    refusals: u32,
    /// When a frame was last new.
    advanced: Instant,
}

fn no_verdict(why: impl ToString) -> Error {
    Error::Adapter(why.to_string())
}

pub fn probe(target: &Target) -> Result<Report, Error> {
    let began = Instant::now();
    let mut probe = Probe {
        target,
        seats: Vec::new(),
        plan: Plan::new(target.facts, &target.format, target.seed),
        refusals: 0,
        advanced: began,
    };
    probe.take_seats()?;
    probe.play()?;
    let Probe { plan, advanced, .. } = probe;
    if plan.violation.is_none() && !plan.is_done() {
        let cause = match () {
            _ if plan.watch.has_ended => "the match ended".to_owned(),
            _ if plan.is_ignored() => format!(
                "{} frames came, and the server has shown none of the probe's inputs and \
                 answered none of its requests, so {}",
                plan.watch.history.len(),
                other_format(target)
            ),
            _ if advanced.elapsed() > Duration::from_secs(1) => format!(
                "no new frame came in the last {:.0} s, so the room or the network has stopped",
                advanced.elapsed().as_secs_f64()
            ),
            _ => "the time ran out, through loss or a slow tick; give more with --time".to_owned(),
        };
        if !plan.has_the_basics()
            || (!plan.watch.has_ended && advanced.elapsed() > Duration::from_secs(2))
        {
            return Err(no_verdict(format!(
                "inconclusive: no rule was seen to be broken, but {cause}"
            )));
        }
    }
    Ok(summarise(&plan, target, began.elapsed()))
}

impl Probe<'_> {
    /// Joins by our admission, or by the user's greeting, or by simply sending an input, until
    /// frames come.
    fn take_seats(&mut self) -> Result<(), Error> {
        let (began, address) = (Instant::now(), self.target.address);
        let mut knocks = 0;
        while self.plan.watch.published() == 0 && self.plan.violation.is_none() {
            if began.elapsed() > self.target.patience {
                let seconds = self.target.patience.as_secs_f64();
                return Err(no_verdict(
                    match (self.seats.iter().any(|seat| seat.heard), self.refusals) {
                        (true, _) if self.plan.watch.unread.0 > UNREAD => {
                            let (count, last) = &self.plan.watch.unread;
                            let last = const_hex::encode(&last[..last.len().min(64)]);
                            format!(
                                "inconclusive: {address} sent {count} datagrams, such as \
                                 \"{last}\", and none holds a frame. Unless it is waiting \
                                 for more players, {}",
                                other_format(self.target)
                            )
                        }
                        (true, _) => format!(
                            "inconclusive: {address} answers, but sent no frame in \
                             {seconds} s; its match may be waiting for more players"
                        ),
                        (_, 0) => format!(
                            "nothing answers at {address} after {seconds} s; a server \
                             with its own admission needs --greeting, and one with other \
                             field numbers than the spec needs --wire"
                        ),
                        _ => format!(
                            "nothing answers at {address}: no server listens on that UDP port"
                        ),
                    },
                ));
            }
            if began.elapsed() >= KNOCK * knocks {
                knocks += 1;
                let guess = if self.refusals > 0 {
                    1
                } else {
                    (self.seats.len() + 1).max(self.target.greetings.len())
                };
                self.open(self.plan.watch.facts.seats.unwrap_or(guess).min(MAX_SEATS))?;
                self.knock();
                let round = self.plan.round(self.seats.len());
                self.send(round);
            }
            self.receive()?;
        }
        Ok(())
    }

    fn open(&mut self, count: usize) -> Result<(), Error> {
        while self.seats.len() < count {
            let socket = udp::connect(self.target.address).map_err(|error| {
                no_verdict(format!("cannot send to {}: {error}", self.target.address))
            })?;
            let key = getrandom::u64().map_err(no_verdict)? | 1;
            self.seats.push(Seat {
                socket,
                joiner: Joiner::new(Ticket { key, epoch: 0 }, self.target.token.as_bytes()),
                heard: false,
                challenged: false,
            });
        }
        Ok(())
    }

    fn knock(&mut self) {
        let greetings = &self.target.greetings;
        let greeting =
            |(index, seat): (usize, &mut Seat)| match greetings.get(index).or(greetings.last()) {
                Some(greeting) => (!seat.heard).then(|| (index, greeting.clone())),
                None if self.target.format.is_some() => None,
                None => seat
                    .joiner
                    .tick(KNOCK.as_millis() as u32)
                    .map(|join| (index, join)),
            };
        let seats = self.seats.iter_mut().enumerate();
        let datagrams = seats.filter_map(greeting).collect();
        self.send(datagrams);
    }

    fn send(&mut self, datagrams: Vec<(usize, Vec<u8>)>) {
        for (seat, datagram) in datagrams {
            let refused = self.seats[seat]
                .socket
                .send(&datagram)
                .is_err_and(|error| is_refusal(&error));
            self.refusals += u32::from(refused);
        }
    }

    /// Takes what has arrived, or else waits a moment.
    fn receive(&mut self) -> Result<(), Error> {
        let (mut buffer, mut idle) = ([0; 1 << 16], true);
        let published = self.plan.watch.published();
        for index in 0..self.seats.len() {
            for _ in 0..64 {
                match self.seats[index].socket.recv(&mut buffer) {
                    Ok(length) => {
                        (idle, self.refusals, self.seats[index].heard) = (false, 0, true);
                        self.admission(index, &buffer[..length])?;
                        self.plan.receive(index, &buffer[..length]);
                    }
                    Err(error) => {
                        self.refusals += u32::from(is_refusal(&error));
                        break;
                    }
                }
            }
        }
        if self.plan.watch.published() > published {
            self.advanced = Instant::now();
        }
        if idle {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    /// Only a server that has sent a `Challenge` is taken to speak our admission: another may use
    /// the same member numbers for messages of its own.
    fn admission(&mut self, index: usize, datagram: &[u8]) -> Result<(), Error> {
        let seat = &mut self.seats[index];
        if !self.target.greetings.is_empty()
            || self.target.format.is_some()
            || seat.joiner.outcome().is_some()
        {
            return Ok(());
        }
        let is_challenge = matches!(decode_server(datagram), Some(Msg::Challenge(challenge)) if challenge.cookie != 0)
            && datagram.len() == 11;
        // Only the first challenge is answered at once, so that the server cannot raise our rate.
        let is_first = is_challenge && !std::mem::replace(&mut seat.challenged, true);
        let answer = seat
            .challenged
            .then(|| seat.joiner.receive(datagram))
            .flatten()
            .filter(|_| is_first);
        match seat.joiner.outcome() {
            Some(Ok(welcome)) if welcome.mode != MODE_ROOM => {
                return bad_usage!(
                    "the server is a snapshot authority, and the probe checks rooms"
                );
            }
            Some(Ok(welcome)) => self.plan.watch.facts.learn(welcome),
            Some(Err(refused))
                if self
                    .seats
                    .iter()
                    .all(|seat| matches!(seat.joiner.outcome(), Some(Err(_)))) =>
            {
                let hint = if let Refused::NoSeat = refused {
                    "; a probe needs a server that has just started"
                } else {
                    ""
                };
                return Err(no_verdict(format!("{refused}{hint}")));
            }
            _ => {}
        }
        self.send(answer.map(|join| (index, join)).into_iter().collect());
        Ok(())
    }

    fn play(&mut self) -> Result<(), Error> {
        let began = Instant::now();
        let (mut last_round, mut published) = (began, 0);
        while began.elapsed() < self.target.time
            && !self.plan.is_done()
            && self.plan.violation.is_none()
            && !self.plan.watch.has_ended
        {
            self.receive()?;
            // Rounds follow the room's own ticks, so that each input gets a frame to itself.
            let wait = if self.plan.watch.published() > published {
                FASTEST_ROUND
            } else {
                SLOWEST_ROUND
            };
            if last_round.elapsed() >= wait {
                (last_round, published) = (Instant::now(), self.plan.watch.published());
                let round = self.plan.round(self.seats.len());
                self.send(round);
            }
            if self.refusals >= REFUSALS && self.advanced.elapsed() > Duration::from_secs(1) {
                self.plan.violation = Some(Violation::crash(
                    "the server's port has closed in the middle of the match, so its \
                     process has ended",
                ));
            }
        }
        Ok(())
    }
}

fn is_refusal(error: &std::io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset
    )
}
