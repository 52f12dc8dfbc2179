//! A room's pairs.

use tickspec_proto::{InputCmd, StateHash};

use super::{Model, Move};
use crate::base::Random;
use crate::contract::{
    ARBITER, CaseRequest, END, Edges, Generator, KICK, Script, case_count, roughen,
};
use crate::roles::room::{RoomConfig, RoomRole, Step};
use crate::wire::ClientMessage;

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    ManySeats,
    LongTail,
    SmallBudget,
    LongHistory,
    /// Every seat has had a new word in each of the last frames.
    BusyFrames,
    SpentBudgets,
    Kicked,
    /// The last events come after the end.
    Ended,
    /// The first events come before the start.
    Lobby,
    OpenVotes,
}

const EDGES: [Edge; 10] = [
    Edge::ManySeats,
    Edge::LongTail,
    Edge::SmallBudget,
    Edge::LongHistory,
    Edge::BusyFrames,
    Edge::SpentBudgets,
    Edge::Kicked,
    Edge::Ended,
    Edge::Lobby,
    Edge::OpenVotes,
];

#[derive(Clone, Copy)]
enum Event {
    Usual(Move),
    LikeFrames,
    CrowdOfInputs,
    /// Every seat asks for the same frames, one of them with less of its budget left.
    EveryoneAsks,
    CrowdOfRequests,
    /// A round number of ticks lies between a seat's spending of its budget and its next request.
    Silence,
    Ballot,
    /// Two frames are voted on at once, and perhaps a seat is kicked between their votes.
    TwoBallots,
    KickAgain,
}

const EVENTS: [Event; 16] = [
    Event::Usual(Move::Input),
    Event::Usual(Move::Request),
    Event::Usual(Move::RequestStorm),
    Event::Usual(Move::Start),
    Event::Usual(Move::Kick),
    Event::Usual(Move::Vote),
    Event::Usual(Move::LateVotes),
    Event::LikeFrames,
    Event::CrowdOfInputs,
    Event::EveryoneAsks,
    Event::CrowdOfRequests,
    Event::Silence,
    Event::Ballot,
    Event::Ballot,
    Event::TwoBallots,
    Event::KickAgain,
];

const LONG_CASES: u64 = 4;

pub const GENERATOR: Generator<RoomRole> = Generator::new(
    generate,
    LONG_CASES + 2 * case_count(EDGES.len()),
    LONG_CASES,
);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<RoomRole> {
    if case.index < LONG_CASES {
        return long_case(rng, case);
    }
    let edges = Edges::draw(&EDGES, case.index, rng);
    let mut config = RoomConfig {
        seats: rng.pick(&[1, 2, 3, 3, 4, 5, 6, 7]),
        ..RoomConfig::default()
    };
    config.repair_budget = rng.pick(&[256, 256, 255, 100, 300, 1 << 31]);
    for edge in edges.iter() {
        match edge {
            Edge::ManySeats => config.seats = rng.pick(&[16, 16, 16, 15, 12, 9]),
            Edge::LongTail => config.redundant_frames = rng.pick(&[16, 16, 15, 9]),
            Edge::SmallBudget => config.repair_budget = rng.small(20),
            _ => {}
        }
    }
    let mut model = Model::new(rng, case.hello, case.hello.fix(config));
    let events = model.rng.some_of(&EVENTS, 9);
    if edges.has(Edge::Lobby) {
        for &event in &events[..3] {
            model.meet(event);
        }
    }
    model.play(Move::Start);
    model.new_words(false);
    model.ticks(4);
    for (turn, event) in events.into_iter().enumerate() {
        for edge in edges.iter() {
            model.reach(edge, turn);
        }
        model.meet(event);
        if !model.rng.one_in(3) {
            model.ticks(1);
        }
    }
    model.play(Move::LateVotes);
    model.ticks(1);
    model.read_history(4);
    roughen::<RoomRole>((model.config, model.steps.0), case.hello, model.rng)
}

fn long_case(rng: &mut Random, case: &CaseRequest<'_>) -> Script<RoomRole> {
    let (seats, repair_budget) = [(2, 256), (3, 256), (1, 66_000), (2, 256)][case.index as usize];
    let mut model = Model::new(
        rng,
        case.hello,
        case.hello.fix(RoomConfig {
            seats,
            repair_budget,
            ..RoomConfig::default()
        }),
    );
    model.play(Move::Start);
    model.new_words(false);
    match case.index {
        // One seat holds its word in silence. The other sends new ones, each lagging by a frame
        // more.
        0 => {
            model.ticks(300);
            for lag in 0..4400 {
                let input = model.rng.u32();
                let frame_index = model.frames.saturating_sub(lag % 2100);
                model.send(0, ClientMessage::InputCmd(InputCmd { frame_index, input }));
                model.ticks(if lag == 1000 { 1100 } else { 1 });
            }
        }
        // Every frame is voted on, and many votes are split.
        1 => {
            for _ in 0..if model.hello.has(ARBITER) { 1100 } else { 0 } {
                model.ticks(1);
                let (frame, hash, split) = (model.frames - 1, model.rng.u64(), model.rng.one_in(3));
                for seat in 0..model.config.seats {
                    model.report(seat, frame, if split { hash ^ seat as u64 } else { hash });
                }
            }
            model.meet(Event::Ballot);
        }
        // A budget that 16 bits cannot hold is spent in one tick.
        2 => {
            model.input(0, 0);
            model.ticks(1000);
            for _ in 0..67 {
                model.request(0, 0, 999);
            }
        }
        // Each thing that a seat can do wrong, it does again and again.
        _ => {
            for _ in 0..300 {
                for next in [
                    Move::Request,
                    Move::Start,
                    Move::Input,
                    Move::Request,
                    Move::Tick,
                ] {
                    model.play(next);
                }
                model.request(0, 5, 2);
                model.request(0, u32::MAX, u32::MAX);
            }
        }
    }
    model.read_history(30);
    model.new_words(false);
    model.ticks(1);
    (model.config, model.steps.0)
}

impl Model<'_> {
    fn reach(&mut self, edge: Edge, turn: usize) {
        match edge {
            Edge::LongHistory if turn == 0 => {
                for _ in 0..3 {
                    let count = self
                        .rng
                        .past_round(if self.config.seats > 4 { 100 } else { 260 });
                    self.ticks(count.max(90));
                    self.new_words(false);
                }
            }
            Edge::BusyFrames => {
                for _ in 0..if turn == 0 { 20 } else { 1 } {
                    self.new_words(false);
                    self.ticks(1);
                }
            }
            Edge::SpentBudgets if turn.is_multiple_of(2) => {
                let seat = self.seat();
                let everyone = self.config.seats <= 4 || turn == 0;
                for seat in if everyone {
                    0..self.config.seats
                } else {
                    seat..seat + 1
                } {
                    self.spend(seat);
                }
            }
            Edge::Kicked if turn == 1 && self.hello.has(KICK) => {
                let seats: Vec<usize> = (0..self.config.seats).collect();
                let count = self.rng.pick(&[1, 1, seats.len() / 2, seats.len() - 1]);
                for seat in self.rng.some_of(&seats, count) {
                    self.steps.push(Step::Kick { seat });
                }
            }
            Edge::Ended if turn == 4 && self.hello.has(END) => {
                self.spend(0);
                self.play(Move::End);
            }
            Edge::OpenVotes if turn == 0 => self.vote_ahead(),
            _ => {}
        }
    }

    fn meet(&mut self, event: Event) {
        let (seat, seats) = (self.seat(), self.config.seats);
        match event {
            Event::Usual(next) => self.play(next),
            Event::LikeFrames => {
                for _ in 0..4 {
                    self.new_words(true);
                    self.ticks(1);
                }
            }
            Event::CrowdOfInputs => {
                let is_one_seat = self.rng.one_in(2);
                for _ in 0..self.rng.past_round(260) {
                    let sender = if is_one_seat { seat } else { self.seat() };
                    self.any_input(sender);
                }
                self.new_words(false);
            }
            Event::EveryoneAsks => {
                let from = self.rng.range(0..=self.frames.saturating_sub(1));
                let to = from + self.rng.pick(&[3, 20, 300]);
                self.request(seat, 0, (self.config.repair_budget - 1).min(300) / 2);
                for asker in (seat..seats).chain(0..seat) {
                    self.request(asker, from, to);
                }
            }
            Event::CrowdOfRequests => {
                for _ in 0..self.rng.past_round(260) {
                    let frame = self.rng.range(0..=self.frames);
                    self.request(seat, frame, frame);
                }
            }
            Event::Silence => {
                self.spend(seat);
                let count = self.rng.pick(&[16, 32, 64, 128, 256]);
                self.ticks(if seats > 4 { 16 } else { count });
                self.request(seat, 0, 300);
            }
            Event::Ballot => {
                let frame = self.frames.saturating_sub(self.rng.small(6));
                self.ballots(&[frame], false);
            }
            Event::TwoBallots => {
                let newer = self.frames.saturating_sub(1);
                let older = newer.saturating_sub(self.rng.pick(&[1, 2, 16, 32, 64, 128, 255, 256]));
                let kicks = self.rng.one_in(2);
                self.ballots(&[newer, older], kicks);
            }
            Event::KickAgain if self.hello.has(KICK) => {
                let loser = self.last_dissenter;
                self.steps
                    .repeat(Step::Kick { seat: loser }, self.rng.range(1..=2));
                self.meet(Event::Ballot);
            }
            Event::KickAgain => {}
        }
    }

    /// Every seat sends a word: one that is not zero, or one that makes a frame much like the last.
    fn new_words(&mut self, are_like: bool) {
        let words = if are_like {
            self.rng.like_frame(&self.words)
        } else {
            (0..self.config.seats)
                .map(|_| self.rng.range(1..=u32::MAX))
                .collect()
        };
        for (seat, word) in words.into_iter().enumerate() {
            if word != self.words[seat] {
                self.input(seat, word);
            }
        }
    }

    /// Asks for old frames until a budget of any usual size is spent.
    fn spend(&mut self, seat: usize) {
        let length = self.frames.clamp(1, 300);
        for _ in 0..self.config.repair_budget.min(300).div_ceil(length).min(14) {
            self.request(seat, 0, length - 1);
        }
    }

    /// Asks for the history in parts, as far as the budget lets this many requests reach.
    fn read_history(&mut self, parts: u32) {
        let (frames, length) = (self.frames, self.config.repair_budget.min(256));
        for part in 0..parts.min(frames.div_ceil(length)) {
            let from = part * length.max(frames / parts);
            for seat in [0, self.config.seats - 1] {
                self.request(seat, from, from + length - 1);
            }
            self.ticks(1);
        }
    }

    fn report(&mut self, seat: usize, frame: u32, hash: u64) {
        if self.hello.has(ARBITER) {
            self.send(seat, ClientMessage::StateHash(StateHash { frame, hash }));
        }
    }

    /// One seat reports many frames, and all agree on the newest. The others' votes on older ones
    /// come later.
    fn vote_ahead(&mut self) {
        let count = self
            .rng
            .pick(&[10, 40, 70, 140, 250])
            .min(1000 / self.config.seats as u32);
        self.ticks(count.saturating_sub(self.frames));
        let first = self.frames.saturating_sub(count);
        let last = self.frames.saturating_sub(1);
        let hash = self.rng.wide();
        for frame in first..=last {
            self.report(0, frame, hash);
        }
        for seat in 1..self.config.seats {
            self.report(seat, last, hash);
            if self.hello.has(ARBITER) {
                for frame in [first, first.midpoint(last)] {
                    self.late_votes.push((
                        seat,
                        StateHash {
                            frame,
                            hash: hash ^ (seat as u64 % 3),
                        },
                    ));
                }
            }
        }
        if self.rng.one_in(2) {
            self.play(Move::LateVotes);
        }
    }

    /// Every seat reports each frame. They are of one mind, all apart, or split near the middle.
    fn ballots(&mut self, frames: &[u32], kicks: bool) {
        let seats = self.config.seats;
        let mut reports = Vec::new();
        for &frame in frames {
            let (honest, is_scattered) = (self.rng.wide(), self.rng.one_in(3));
            let (twin, swapped) = (self.rng.twin(honest), honest.rotate_left(32));
            let wrong = self.rng.pick(&[twin, twin, swapped, !honest]);
            let dissenters = self
                .rng
                .pick(&[0, 1, (seats - 1) / 2, seats / 2, seats / 2, seats]);
            for (rank, seat) in self
                .rng
                .some_of(&(0..seats).collect::<Vec<_>>(), seats)
                .into_iter()
                .enumerate()
            {
                let own = if is_scattered {
                    wrong.wrapping_add(rank as u64)
                } else {
                    wrong
                };
                reports.push((seat, frame, if rank < dissenters { own } else { honest }));
                if rank == 0 {
                    self.last_dissenter = seat;
                }
                // A second report must not count, whatever the first one was.
                if self.rng.one_in(2 * seats as u32) {
                    reports.push((seat, frame, if rank < dissenters { honest } else { own }));
                }
            }
        }
        if self.rng.one_in(2) {
            self.rng.shuffle(&mut reports);
        }
        let kick_at = self.rng.index(reports.len());
        for (turn, (seat, frame, hash)) in reports.into_iter().enumerate() {
            self.report(seat, frame, hash);
            if kicks && turn == kick_at && self.hello.has(KICK) {
                self.steps.push(Step::Kick {
                    seat: self.last_dissenter,
                });
            }
        }
    }
}
