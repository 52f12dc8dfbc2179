//! The room chapter: the lockstep server, with `repair_budget`, `kick`, `end` and `arbiter`.

#[allow(
    dead_code,
    clippy::duplicate_mod,
    reason = "each role includes the chapters that it needs"
)]
#[path = "codec.rs"]
mod codec;

use crate::role::{Role, bytes, number};
use codec::{ClientMsg, Desync, Frames, KickNotice, MatchEnd, ServerMsg, StateHash};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ops::Range;

/// room.send.size: a frame takes at most 68 bytes of a packet, so this many always fit.
const FRAMES_PER_PACKET: usize = 16;
const END_ANNOUNCEMENTS: u32 = 30;
const ARBITER_FRAMES: usize = 256;

#[derive(PartialEq)]
enum State {
    Waiting,
    Running,
    Ended { announcements_left: u32 },
}

#[derive(Clone)]
struct Seat {
    /// room.input.held: only an input or a kick changes this.
    pending: u32,
    budget: usize,
    kicked: bool,
    /// The hash reported for each recent frame.
    hashes: BTreeMap<usize, u64>,
}

pub struct Room {
    redundant_frames: usize,
    repair_budget: usize,
    state: State,
    seats: Vec<Seat>,
    /// room.history.immutable: each frame is encoded once.
    history: Vec<Vec<u8>>,
    /// The datagrams to send, each with its seat.
    outbox: Vec<(usize, Vec<u8>)>,
}

impl Room {
    pub fn new(config: &Value) -> Self {
        let budget = number(&config["repair_budget"]);
        let seat = Seat {
            pending: 0,
            budget,
            kicked: false,
            hashes: BTreeMap::new(),
        };
        Self {
            redundant_frames: number::<usize>(&config["redundant_frames"]).max(1),
            repair_budget: budget,
            state: State::Waiting,
            seats: vec![seat; number(&config["seats"])],
            history: Vec::new(),
            outbox: Vec::new(),
        }
    }

    /// room.start.once
    fn start(&mut self) {
        if self.state == State::Waiting {
            self.state = State::Running;
        }
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) {
        // room.input.running, room.kick.ignore, room.arbiter.report
        let playing = self.state == State::Running && !self.seats[seat].kicked;
        match codec::decode_client(datagram) {
            // room.input.latest, room.input.seat, room.input.frame_index
            Some(ClientMsg::InputCmd(cmd)) if playing => self.seats[seat].pending = cmd.input,
            Some(ClientMsg::FrameRequest(r)) => self.repair(seat, r.from as usize, r.to as usize),
            Some(ClientMsg::StateHash(report)) if playing => self.record(seat, report),
            // room.packet.drop
            _ => {}
        }
    }

    fn tick(&mut self) {
        // room.budget.refill
        for seat in &mut self.seats {
            seat.budget = self.repair_budget;
        }
        match &mut self.state {
            // room.start.waiting, room.end.final
            State::Waiting
            | State::Ended {
                announcements_left: 0,
            } => {}
            // room.tick.frame, room.tail.everyone, room.tail.length
            State::Running => {
                let inputs: Vec<u32> = self.seats.iter().map(|seat| seat.pending).collect();
                self.history.push(codec::encode_frame(&inputs));
                let count = self.history.len();
                self.broadcast(self.frames(count.saturating_sub(self.redundant_frames)..count));
            }
            // room.end.announce
            State::Ended { announcements_left } => {
                *announcements_left -= 1;
                let frame_count = self.history.len() as u32;
                self.broadcast(ServerMsg::MatchEnd(MatchEnd { frame_count }));
            }
        }
    }

    /// room.repair.answer, room.repair.range, room.repair.private
    fn repair(&mut self, seat: usize, from: usize, to: usize) {
        // room.repair.nothing
        if from > to || from >= self.history.len() {
            return;
        }
        // room.budget.limit, room.budget.full
        let count = (to.min(self.history.len() - 1) - from + 1).min(self.seats[seat].budget);
        self.seats[seat].budget -= count;
        let end = from + count;
        for first in (from..end).step_by(FRAMES_PER_PACKET) {
            let frames = self.frames(first..end.min(first + FRAMES_PER_PACKET));
            self.outbox.push((seat, codec::encode_server(frames)));
        }
    }

    fn frames(&self, range: Range<usize>) -> ServerMsg {
        let first_frame = range.start as u32;
        ServerMsg::Frames(Frames {
            first_frame,
            frames: self.history[range].to_vec(),
        })
    }

    /// The seats that are not kicked.
    fn remaining(&self) -> Vec<usize> {
        (0..self.seats.len())
            .filter(|&seat| !self.seats[seat].kicked)
            .collect()
    }

    fn broadcast(&mut self, msg: ServerMsg) {
        let datagram = codec::encode_server(msg);
        for seat in self.remaining() {
            self.outbox.push((seat, datagram.clone()));
        }
    }

    /// room.kick.zero
    fn kick(&mut self, seat: usize) {
        self.seats[seat].pending = 0;
        self.seats[seat].kicked = true;
    }

    /// room.end.final
    fn end(&mut self) {
        if self.state == State::Running {
            self.state = State::Ended {
                announcements_left: END_ANNOUNCEMENTS,
            };
        }
    }

    /// room.arbiter.report
    fn record(&mut self, seat: usize, report: StateHash) {
        let frame = report.frame as usize;
        let recent = self.history.len().saturating_sub(ARBITER_FRAMES)..self.history.len();
        let hashes = &mut self.seats[seat].hashes;
        if recent.contains(&frame) && !hashes.contains_key(&frame) {
            hashes.retain(|frame, _| recent.contains(frame));
            hashes.insert(frame, report.hash);
            self.arbitrate(frame);
        }
    }

    fn arbitrate(&mut self, frame: usize) {
        let remaining = self.remaining();
        let vote = |&seat: &usize| Some((seat, *self.seats[seat].hashes.get(&frame)?));
        let votes: Vec<(usize, u64)> = remaining.iter().filter_map(vote).collect();
        let support = |hash| votes.iter().filter(|vote| vote.1 == hash).count();

        if let Some(&(_, winner)) = votes.iter().find(|v| 2 * support(v.1) > remaining.len()) {
            // room.arbiter.majority
            let losers = votes
                .iter()
                .filter(|vote| vote.1 != winner)
                .map(|vote| vote.0);
            for seat in losers.clone() {
                self.kick(seat);
            }
            for seat in losers {
                self.broadcast(ServerMsg::KickNotice(KickNotice { seat: seat as u32 }));
            }
        } else if votes.len() == remaining.len() {
            // room.arbiter.desync
            self.broadcast(ServerMsg::Desync(Desync {
                frame: frame as u32,
            }));
        }
    }
}

impl Role for Room {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        match op {
            "start" => self.start(),
            "tick" => self.tick(),
            "end" => self.end(),
            "kick" => self.kick(number(&request["seat"])),
            "receive" => self.receive(number(&request["seat"]), &bytes(&request["packet"])),
            _ => panic!("unknown op: {op}"),
        }
        let entry = |(seat, datagram)| json!({ "seat": seat, "packet": hex::encode(datagram) });
        json!({ "send": Value::from_iter(self.outbox.drain(..).map(entry)) })
    }
}
