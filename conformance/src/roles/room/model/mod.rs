//! The stateful model that generates a room's cases.

pub mod pairs;

use tickspec_proto::{FrameRequest, InputCmd, StateHash};

use super::{RoomConfig, RoomRole, Step};
use crate::base::Random;
use crate::contract::{ARBITER, CaseRequest, END, Hello, KICK, REPAIR_BUDGET, Script, Steps};
use crate::wire::{ClientMessage, WirePacket};

#[derive(Clone, Copy, Debug)]
enum Move {
    Tick,
    Ticks,
    Input,
    EveryoneInputs,
    InputFlood,
    Play,
    Request,
    RequestAgain,
    RequestStorm,
    Start,
    Kick,
    End,
    Vote,
    LateVotes,
}

const MOVES: &[(usize, Move)] = &[
    (14, Move::Tick),
    (3, Move::Ticks),
    (14, Move::Input),
    (4, Move::EveryoneInputs),
    (1, Move::InputFlood),
    (2, Move::Play),
    (12, Move::Request),
    (3, Move::RequestAgain),
    (2, Move::RequestStorm),
    (2, Move::Start),
    (1, Move::Kick),
    (1, Move::End),
    (3, Move::Vote),
    (2, Move::LateVotes),
];

/// The first cases are long matches: their seats, frames and repair budget. They pass the sizes at
/// which a ring buffer, a narrow counter or a varint gives way.
const LONG_MATCHES: [(usize, u32, u32); 7] = [
    (1, 66_000, 256),
    (16, 300, 256),
    (2, 1100, 256),
    (3, 4200, 5000),
    (16, 140, 100_000),
    (7, 600, 1000),
    (1, 2000, 66_000),
];

struct Model<'a> {
    rng: &'a mut Random,
    hello: &'a Hello,
    config: RoomConfig,
    steps: Steps<RoomRole>,
    started: bool,
    ended: bool,
    frames: u32,
    /// The last word that any seat sent, and that each did.
    last_word: u32,
    words: Vec<u32>,
    last_request: (usize, u32, u32),
    /// Reports that are held back while other things happen.
    late_votes: Vec<(usize, StateHash)>,
    /// A seat that the last vote may have kicked.
    last_dissenter: usize,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<RoomRole> {
    let long = LONG_MATCHES.get(case.index as usize);
    let (any_tail, any_budget) = (rng.range(0..=16), rng.small(400));
    let config = case.hello.fix(match long {
        Some(&(seats, _, repair_budget)) => RoomConfig {
            seats,
            repair_budget,
            ..RoomConfig::default()
        },
        None => RoomConfig {
            seats: rng.seats(),
            redundant_frames: rng.pick(&[3, 3, 3, 0, 1, 2, 16, any_tail]),
            repair_budget: rng.pick(&[
                256,
                256,
                1,
                2,
                3,
                8,
                any_budget,
                any_budget,
                65_536,
                u32::MAX,
            ]),
        },
    });
    let mut plan = rng.plan(MOVES, 4..=60);
    let lobby = if rng.one_in(3) && long.is_none() {
        rng.small(8) as usize
    } else {
        0
    };
    let mut model = Model::new(rng, case.hello, config);
    if let Some(&(_, frames, _)) = long {
        model.long_match(frames);
    }
    for index in 0.. {
        let Some(next) = plan.next(model.rng) else {
            break;
        };
        if index == lobby {
            model.play(Move::Start);
        }
        model.play(next);
    }
    model.play(Move::LateVotes);
    if long.is_some() && config.seats <= 3 {
        model.linger();
    }
    // Whatever the last moves did to the inputs and the history must come to light.
    model.ticks(1);
    let seat = model.seat();
    model.request(seat, model.frames.saturating_sub(40), model.frames);
    (config, model.steps.0)
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, hello: &'a Hello, config: RoomConfig) -> Self {
        Self {
            rng,
            hello,
            config,
            steps: Steps::new(),
            started: false,
            ended: false,
            frames: 0,
            last_word: 0,
            words: vec![0; config.seats],
            last_request: (0, 0, 0),
            late_votes: Vec::new(),
            last_dissenter: 0,
        }
    }

    fn seat(&mut self) -> usize {
        if self.rng.one_in(4) {
            self.config.seats - 1
        } else {
            self.rng.index(self.config.seats)
        }
    }

    fn send(&mut self, seat: usize, message: ClientMessage) {
        self.steps.push(Step::Receive {
            seat,
            packet: WirePacket::Message(message),
        });
    }

    fn ticks(&mut self, count: u32) {
        self.steps.repeat(Step::Tick, count);
        self.frames += if self.started && !self.ended {
            count
        } else {
            0
        };
    }

    fn input(&mut self, seat: usize, input: u32) {
        let frame_index = match self.rng.range(0..=11) {
            0 => 0,
            1 => self.rng.edge(),
            2 => self.frames + self.rng.small(30_000),
            3 | 4 => self.frames.saturating_sub(self.rng.small(100)),
            _ => self.frames,
        };
        (self.last_word, self.words[seat]) = (input, input);
        self.send(
            seat,
            ClientMessage::InputCmd(InputCmd { frame_index, input }),
        );
    }

    fn any_input(&mut self, seat: usize) {
        // The same word again, or one bit from it, shows a room that skips what looks like no
        // change.
        let word = match self.rng.range(0..=11) {
            0 => self.last_word,
            1 => self.last_word ^ (1 << self.rng.range(0..=31)),
            _ => self.rng.word(),
        };
        self.input(seat, word);
    }

    fn request(&mut self, seat: usize, from: u32, to: u32) {
        self.last_request = (seat, from, to);
        self.send(seat, ClientMessage::FrameRequest(FrameRequest { from, to }));
    }

    fn any_request(&mut self, seat: usize) {
        let (rng, frames) = (&mut *self.rng, self.frames);
        let from = match rng.range(0..=11) {
            0 | 1 => 0,
            2 => rng.edge(),
            3 | 4 => rng.near(frames.saturating_sub(1)),
            5 => frames.saturating_sub(rng.small(frames)),
            // A frame that exists, if the top of its number is cut off.
            6 => rng.range(0..=frames) | rng.pick(&[1 << 8, 1 << 16, 1 << 31]),
            _ => rng.range(0..=frames.saturating_sub(1)),
        };
        let to = match rng.range(0..=11) {
            0 | 1 => from,
            2 => from.wrapping_sub(rng.small(5)),
            3 => rng.pick(&[0, u32::MAX, u32::MAX]),
            4 => rng.edge(),
            5 | 6 => rng.near(frames.saturating_sub(1)),
            7 => rng.near(from.saturating_add(self.config.repair_budget - 1)),
            _ => from.saturating_add(rng.small(400)),
        };
        // A room with no budget may answer with its whole history, which should not happen often.
        let is_huge = to.min(frames).saturating_sub(from) > 2000 && !rng.one_in(50);
        self.request(seat, from, if is_huge { from + 400 } else { to });
    }

    fn play(&mut self, next: Move) {
        let seat = self.seat();
        match next {
            Move::Tick => self.ticks(1),
            Move::Ticks => {
                let most = self.rng.pick(&[4, 4, 20, 40, 40, 300]);
                let count = self.rng.small(most);
                self.ticks(count);
            }
            Move::Input => self.any_input(seat),
            Move::EveryoneInputs => {
                for seat in 0..self.config.seats {
                    self.any_input(seat);
                }
            }
            Move::InputFlood => {
                let most = self.rng.pick(&[8, 8, 8, 300]);
                for _ in 0..self.rng.small(most) {
                    self.any_input(seat);
                }
            }
            Move::Play => {
                for _ in 0..self.rng.small(24) {
                    self.play(Move::Input);
                    self.ticks(1);
                }
            }
            Move::Request => self.any_request(seat),
            Move::RequestAgain => {
                let (asker, from, to) = self.last_request;
                let asker = self.rng.pick(&[asker, asker, seat]);
                self.request(asker, from, to);
            }
            Move::RequestStorm => self.storm(seat),
            Move::Start => {
                self.started = true;
                self.steps.push(Step::Start);
            }
            Move::Kick if self.hello.has(KICK) => {
                self.steps.push(Step::Kick { seat });
                self.last_request.0 = seat;
            }
            Move::End if self.hello.has(END) => {
                self.ended = self.started;
                self.steps.push(Step::End);
                let count = self.rng.pick(&[0, 0, 1, 5, 29, 32, 70]);
                self.ticks(count);
            }
            Move::Vote if self.hello.has(ARBITER) => self.vote(),
            Move::LateVotes => {
                for (seat, report) in std::mem::take(&mut self.late_votes) {
                    self.send(seat, ClientMessage::StateHash(report));
                }
            }
            Move::Kick | Move::End | Move::Vote => self.ticks(1),
        }
    }

    /// Asks, with no tick between, until the budget is spent, and then a little more.
    fn storm(&mut self, seat: usize) {
        let length = self.frames.clamp(1, 300);
        let count = self
            .config
            .repair_budget
            .div_ceil(length)
            .min(self.rng.pick(&[4, 12, 40]))
            + self.rng.range(0..=2);
        for _ in 0..count {
            self.request(seat, self.frames.saturating_sub(length), self.frames);
        }
        self.play(Move::Request);
    }

    /// Most seats, in any order, report one frame, with few enough hashes for majorities and ties.
    fn vote(&mut self) {
        let frame = match self.rng.range(0..=7) {
            0 => self.rng.near(self.frames),
            1 => self.rng.near(self.frames.saturating_sub(256)),
            2 | 3 => self
                .frames
                .saturating_sub(self.rng.range(1..=self.frames.clamp(1, 250))),
            _ => self.frames.saturating_sub(self.rng.small(3)),
        };
        let honest = self.rng.wide();
        let hashes = [honest, self.rng.twin(honest), self.rng.twin(honest)];
        let mut seats: Vec<usize> = (0..self.config.seats).collect();
        seats.extend(self.rng.one_in(3).then(|| self.seat()));
        self.rng.shuffle(&mut seats);
        let honesty = self.rng.pick(&[1, 2, 4]);
        let on_time = if self.rng.one_in(3) {
            1 + self.rng.index(seats.len())
        } else {
            seats.len()
        };
        for (turn, seat) in seats.into_iter().enumerate() {
            let hash = if self.rng.one_in(honesty) {
                self.rng.pick(&hashes)
            } else {
                honest
            };
            if turn >= on_time {
                self.late_votes.push((seat, StateHash { frame, hash }));
            } else if !self.rng.one_in(12) {
                self.send(seat, ClientMessage::StateHash(StateHash { frame, hash }));
            }
            if self.rng.one_in(10) {
                self.ticks(1);
            }
        }
        // A vote must stay open across ticks, and across a kick, which changes its majority.
        if !self.late_votes.is_empty() && self.rng.one_in(2) {
            let ticks = self.rng.small(30);
            self.ticks(ticks);
            for next in [Move::Kick, Move::LateVotes] {
                self.play(next);
            }
        }
    }

    /// Plays a match whose frames keep changing, with idle stretches, and then asks for old
    /// history.
    fn long_match(&mut self, length: u32) {
        self.ticks(length.min(2000));
        self.play(Move::Start);
        // With many seats, a full frame on every tick of the longest match would take too long.
        let busy_seats = if length > 5000 {
            self.config.seats.min(2)
        } else {
            self.config.seats
        };
        for seat in 0..busy_seats {
            self.input(seat, 1 + seat as u32);
        }
        let mut idled = false;
        while self.frames < length {
            let seat = self.rng.index(busy_seats);
            let word = if self.rng.one_in(5) {
                0
            } else {
                self.rng.range(1..=u32::MAX)
            };
            self.input(seat, word);
            let idle =
                word != 0 && self.frames > length / 3 && !std::mem::replace(&mut idled, true);
            let count = if idle {
                length / 3
            } else {
                self.rng.small(1 + length / 100)
            };
            self.ticks(count);
            if self.rng.one_in(8) {
                self.play(Move::Request);
            }
        }
        let ages = [1, 64, 128, 256, 512, 1024, 4096, 16_384, 32_768, 65_536]
            .map(|age| self.frames.checked_sub(age + 1));
        let starts = [0, 100, 250, 16_300, 65_400, 65_536]
            .map(|from| Some(from).filter(|&from| from < self.frames));
        let anywhere: Vec<_> = (0..12)
            .map(|_| Some(self.rng.range(0..=self.frames)))
            .collect();
        for from in ages.into_iter().chain(starts).chain(anywhere).flatten() {
            let seat = self.seat();
            self.request(seat, from, from + 600);
            self.ticks(1);
        }
        // A large budget is spent to its end, in one tick.
        let requests = if self.hello.has(REPAIR_BUDGET) {
            self.config.repair_budget / self.frames
        } else {
            0
        };
        for _ in 0..=requests.min(if self.config.seats == 1 { 40 } else { 1 }) {
            self.request(0, 0, u32::MAX);
        }
    }

    /// Stays in the ended state long enough for any timer to clear it away.
    fn linger(&mut self) {
        if self.hello.has(END) {
            self.play(Move::End);
            self.ticks(2000);
        }
    }
}
