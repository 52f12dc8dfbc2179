//! `spec/room.md`, with every feature: the state, and what each call has to send.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tickspec_reference::proto::{StateHash, client_packet::Msg};
use tickspec_reference::room::{Config, State};

use crate::frames;

#[derive(Clone, Debug)]
pub enum Due {
    Nothing,
    Tail(Range<u32>),
    Ended { announce: bool },
    Repair(usize, Range<u32>),
    Kicks(Vec<usize>),
    Desync(u32),
}

#[derive(Clone, Debug)]
pub struct Model {
    pub config: Config,
    pub state: State,
    pub history: Vec<Vec<u8>>,
    pub kicked: BTreeSet<usize>,
    /// The hashes that count, by frame and seat: [room.arbiter.report].
    pub reports: BTreeMap<(u32, usize), u64>,
    pub desyncs: BTreeSet<u32>,
    /// For each call of the last step, what is due and who is kicked once it returns.
    pub calls: Vec<(Due, BTreeSet<usize>)>,
    /// Shows in the next frame: [room.input.latest] [room.input.seat] [room.input.running]
    /// [room.input.frame_index] [room.input.held] [room.kick.zero] [room.kick.ignore].
    pending: Vec<u32>,
    /// Frames sent in repair since the last tick: [room.budget.refill].
    spent: Vec<u32>,
    ticks_since_end: u32,
}

impl Model {
    pub fn new(config: Config) -> Self {
        Self {
            state: State::Waiting,
            history: Vec::new(),
            kicked: BTreeSet::new(),
            reports: BTreeMap::new(),
            desyncs: BTreeSet::new(),
            calls: Vec::new(),
            pending: vec![0; config.seats],
            spent: vec![0; config.seats],
            ticks_since_end: 0,
            config,
        }
    }

    pub fn published(&self) -> u32 {
        self.history.len() as u32
    }

    pub fn tail(&self) -> Range<u32> {
        let length = self.config.redundant_frames.max(1);
        self.published().saturating_sub(length)..self.published()
    }

    pub fn kick(&mut self, seat: usize) {
        self.kicked.insert(seat);
        self.pending[seat] = 0;
    }

    pub fn tick(&mut self) -> Due {
        self.spent.fill(0);
        match self.state {
            State::Running => {
                self.history.push(frames::encode(&self.pending));
                Due::Tail(self.tail())
            }
            State::Ended => {
                self.ticks_since_end += 1;
                let announce = self.ticks_since_end <= 30;
                Due::Ended { announce }
            }
            _ => Due::Nothing,
        }
    }

    pub fn receive(&mut self, seat: usize, member: &Msg) -> Due {
        let playing = self.state == State::Running && !self.kicked.contains(&seat);
        match member {
            Msg::InputCmd(command) if playing => self.pending[seat] = command.input,
            Msg::StateHash(report) if playing => return self.arbitrate(seat, report),
            Msg::FrameRequest(request) => {
                let left = self.config.repair_budget - self.spent[seat];
                let wanted = (request.from..self.published()).filter(|&frame| frame <= request.to);
                let count = wanted.take(left as usize).count() as u32;
                self.spent[seat] += count;
                return Due::Repair(seat, request.from..request.from + count);
            }
            _ => {}
        }
        Due::Nothing
    }

    fn arbitrate(&mut self, seat: usize, &StateHash { frame, hash }: &StateHash) -> Due {
        let recent = self.published().saturating_sub(256)..self.published();
        if !recent.contains(&frame) || self.reports.contains_key(&(frame, seat)) {
            return Due::Nothing;
        }
        self.reports.insert((frame, seat), hash);
        let votes: Vec<(usize, Option<u64>)> = (0..self.config.seats)
            .filter(|seat| !self.kicked.contains(seat))
            .map(|seat| (seat, self.reports.get(&(frame, seat)).copied()))
            .collect();
        for hash in votes.iter().filter_map(|vote| vote.1) {
            if 2 * votes.iter().filter(|vote| vote.1 == Some(hash)).count() > votes.len() {
                let others = votes.iter().filter(|vote| vote.1.unwrap_or(hash) != hash);
                let losers: Vec<usize> = others.map(|vote| vote.0).collect();
                losers.iter().for_each(|&seat| self.kick(seat));
                return Due::Kicks(losers);
            }
        }
        if votes.iter().any(|vote| vote.1.is_none()) {
            return Due::Nothing;
        }
        self.desyncs.insert(frame);
        Due::Desync(frame)
    }
}
