//! The lockstep server.

mod arbiter;
mod history;
mod latency;

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Desync, FrameRequest, InputCmd, KickNotice, MatchEnd, StateHash};

use crate::codec::{self, MAX_SEATS};
use crate::config::within;
use crate::{ConfigError, Outgoing};
use arbiter::{Arbiter, Verdict};
use history::History;
pub use latency::Latency;

/// A match ends by itself after this many frames: 4 hours 51 minutes at 60 ticks a second.
pub const MAX_FRAMES: u32 = 1_048_576;
/// A host should tick at least this many times after the end of a match.
pub const END_TICKS: u32 = 30;

/// A room's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config {
    /// 1 to 16.
    pub seats: usize,
    /// The length of the tail: 0 to 16, where 0 counts as 1.
    pub redundant_frames: u32,
    /// How many frames a seat can have repaired between two ticks: 1 or more.
    pub repair_budget: u32,
}

impl Config {
    /// The default settings for this many seats.
    pub fn new(seats: usize) -> Self {
        Self {
            seats,
            redundant_frames: 3,
            repair_budget: 256,
        }
    }
}

/// Where a room is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum State {
    /// Not yet started.
    Waiting,
    /// Publishing a frame on each tick.
    Running,
    /// Over for good.
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Seat {
    pending: u32,
    budget: u32,
    kicked: bool,
    latency: Latency,
}

/// Turns the seats' inputs into numbered frames.
///
/// A seat number that the match lacks is ignored wherever one is taken.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Room {
    config: Config,
    state: State,
    seats: Vec<Seat>,
    history: History,
    arbiter: Arbiter,
}

impl Room {
    /// Makes a waiting room.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        within("seats", config.seats, 1..=MAX_SEATS)?;
        within("redundant_frames", config.redundant_frames, 0..=16)?;
        within("repair_budget", config.repair_budget, 1..=u32::MAX)?;
        let seat = Seat {
            pending: 0,
            budget: config.repair_budget,
            kicked: false,
            latency: Latency::default(),
        };
        Ok(Self {
            config,
            state: State::Waiting,
            seats: vec![seat; config.seats],
            history: History::default(),
            arbiter: Arbiter::default(),
        })
    }

    /// Starts the match.
    pub fn start(&mut self) {
        // [room.start.once]
        if self.state == State::Waiting {
            self.state = State::Running;
        }
    }

    /// Takes a datagram from a seat, and returns what to send.
    pub fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        if seat >= self.seats.len() {
            return Vec::new();
        }
        // [room.packet.accept]
        match codec::decode_client(datagram) {
            Some(ClientMsg::InputCmd(command)) => {
                self.take_input(seat, command);
                Vec::new()
            }
            Some(ClientMsg::FrameRequest(request)) => self.repair(seat, request),
            Some(ClientMsg::StateHash(report)) => self.arbitrate(seat, report),
            // [room.packet.drop]
            _ => Vec::new(),
        }
    }

    fn take_input(&mut self, seat: usize, command: InputCmd) {
        // [room.input.seat]
        let seat = &mut self.seats[seat];
        // [room.input.running] [room.kick.ignore]
        if self.state == State::Running && !seat.kicked {
            // [room.input.latest]
            seat.pending = command.input;
            // [room.input.frame_index]
            seat.latency.record(self.history.len(), command.frame_index);
        }
    }

    /// Advances one tick, and returns what to send.
    pub fn tick(&mut self) -> Vec<Outgoing> {
        // [room.budget.refill]
        for seat in &mut self.seats {
            seat.budget = self.config.repair_budget;
        }
        if self.history.len() == MAX_FRAMES {
            self.end();
        }
        match self.state {
            // [room.start.waiting]
            State::Waiting => Vec::new(),
            State::Running => self.publish(),
            State::Ended => self.announce_end(),
        }
    }

    fn publish(&mut self) -> Vec<Outgoing> {
        // [room.tick.frame] [room.input.held]
        let inputs: Vec<u32> = self.seats.iter().map(|seat| seat.pending).collect();
        self.history.append(&inputs);
        self.arbiter.forget_old(self.history.len());
        // [room.tail.everyone] [room.tail.length]
        let tail = self.history.tail(self.config.redundant_frames.max(1));
        self.broadcast(ServerMsg::Frames(tail))
    }

    fn repair(&mut self, seat: usize, FrameRequest { from, to }: FrameRequest) -> Vec<Outgoing> {
        // [room.repair.nothing]
        if from > to || from >= self.history.len() {
            return Vec::new();
        }
        // [room.repair.answer] [room.repair.range]
        let published = to.min(self.history.len() - 1) - from + 1;
        // [room.budget.limit] [room.budget.full]
        let count = published.min(self.seats[seat].budget);
        self.seats[seat].budget -= count;
        // [room.repair.private]
        let packets = self.history.split(from..from + count).into_iter();
        packets
            .map(|frames| Outgoing {
                seat,
                datagram: codec::encode_server(ServerMsg::Frames(frames)),
            })
            .collect()
    }

    /// Kicks a seat. It is still served, so that its player can watch.
    pub fn kick(&mut self, seat: usize) {
        if let Some(seat) = self.seats.get_mut(seat) {
            // [room.kick.zero]
            seat.pending = 0;
            seat.kicked = true;
        }
    }

    /// Ends the match.
    pub fn end(&mut self) {
        // [room.end.final]
        if self.state == State::Running {
            self.state = State::Ended;
        }
    }

    /// It goes on for as long as the host ticks, so that a longer outage is no harm.
    fn announce_end(&self) -> Vec<Outgoing> {
        // [room.end.announce]

        self.broadcast(ServerMsg::MatchEnd(MatchEnd {
            frame_count: self.history.len(),
        }))
    }

    fn arbitrate(&mut self, seat: usize, report: StateHash) -> Vec<Outgoing> {
        // [room.arbiter.report]
        if self.state != State::Running || self.seats[seat].kicked {
            return Vec::new();
        }
        let voters: Vec<usize> = (0..self.seats.len())
            .filter(|&seat| !self.seats[seat].kicked)
            .collect();
        match self
            .arbiter
            .report(seat, report, self.history.len(), &voters)
        {
            // [room.arbiter.majority]
            Some(Verdict::Kick(dissenters)) => {
                let mut notices = Vec::new();
                for seat in dissenters {
                    self.kick(seat);
                    notices.extend(
                        self.broadcast(ServerMsg::KickNotice(KickNotice { seat: seat as u32 })),
                    );
                }
                notices
            }
            // [room.arbiter.desync]
            Some(Verdict::Desync) => self.broadcast(ServerMsg::Desync(Desync {
                frame: report.frame,
            })),
            None => Vec::new(),
        }
    }

    fn broadcast(&self, member: ServerMsg) -> Vec<Outgoing> {
        // [room.send.valid]
        let datagram = codec::encode_server(member);
        (0..self.seats.len())
            .map(|seat| Outgoing {
                seat,
                datagram: datagram.clone(),
            })
            .collect()
    }

    /// Where the room is in its life.
    pub fn state(&self) -> State {
        self.state
    }

    /// How many frames have been published.
    pub fn frame_count(&self) -> u32 {
        self.history.len()
    }

    /// Each seat's statistics so far. They then start afresh.
    pub fn take_latencies(&mut self) -> Vec<Latency> {
        self.seats
            .iter_mut()
            .map(|seat| std::mem::take(&mut seat.latency))
            .collect()
    }

    /// How far a seat has lagged.
    pub fn latency(&self, seat: usize) -> Option<&Latency> {
        self.seats.get(seat).map(|seat| &seat.latency)
    }
}
