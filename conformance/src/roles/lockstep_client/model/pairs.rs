//! A lockstep client's pairs.

use std::ops::RangeInclusive;

use tickspec_proto::{Desync, FrameRequest, KickNotice, MatchEnd};

use super::{Model, Move};
use crate::base::Random;
use crate::contract::{ARBITER, CaseRequest, Edges, Generator, Script, case_count, roughen};
use crate::roles::lockstep_client::{ClientRole, LockstepClientConfig, Step};
use crate::wire::{FrameList, Reading, ServerMessage, Side, WirePacket, with_bad_frame};

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    /// The first frames are asked for while the clock is still zero.
    ZeroClock,
    /// Timers run while the clock passes a power of two.
    LargeClock,
    ShortRetry,
    LongRetry,
    SmallWindow,
    ManySeats,
    /// Many frames have been consumed.
    FarAlong,
    FullWindow,
    ManyHoles,
    /// As many frames are missing as a round may ask for, or one more or less.
    FullRound,
    LateJoin,
    /// The last events come after the end is known.
    Ended,
}

const EDGES: [Edge; 12] = [
    Edge::ZeroClock,
    Edge::LargeClock,
    Edge::ShortRetry,
    Edge::LongRetry,
    Edge::SmallWindow,
    Edge::ManySeats,
    Edge::FarAlong,
    Edge::FullWindow,
    Edge::ManyHoles,
    Edge::FullRound,
    Edge::LateJoin,
    Edge::Ended,
];

#[derive(Clone, Copy)]
enum Event {
    Usual(Move),
    /// Ticks far shorter than `retry_ms`, for as long as a retry may take.
    ShortTicks,
    LongTick,
    /// Frames arrive, one by one, in the middle of a hole that has been asked for.
    Split,
    /// What a round had no room to ask for arrives before the next.
    Unasked,
    /// A packet reaches past the window, and comes again when the window has moved.
    SamePacket,
    LikeFrames,
    BadFrame,
    Notice,
    LastNumbers,
    Hashes,
    End,
}

const EVENTS: [Event; 17] = [
    Event::Usual(Move::LossyPlay),
    Event::Usual(Move::Answer),
    Event::Usual(Move::Consume),
    Event::Usual(Move::OldFrames),
    Event::Usual(Move::Tick),
    Event::Usual(Move::WindowEdge),
    Event::ShortTicks,
    Event::ShortTicks,
    Event::LongTick,
    Event::Split,
    Event::Unasked,
    Event::SamePacket,
    Event::LikeFrames,
    Event::BadFrame,
    Event::Notice,
    Event::Hashes,
    Event::Hashes,
];

const LONG_CASES: u64 = 5;

pub const GENERATOR: Generator<ClientRole> = Generator::new(
    generate,
    LONG_CASES + 2 * case_count(EDGES.len()),
    LONG_CASES,
);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ClientRole> {
    if case.index < LONG_CASES {
        return long_case(rng, case);
    }
    let edges = Edges::draw(&EDGES, case.index, rng);
    let mut config = LockstepClientConfig {
        seats: rng.pick(&[1, 2, 2, 3]),
        window: rng.pick(&[64, 100, 128, 255, 256, 257, 300, 512, 600]),
        retry_ms: rng.pick(&[200, 200, 100, 33, 500]),
    };
    for edge in edges.iter() {
        match edge {
            Edge::ShortRetry => config.retry_ms = rng.pick(&[2, 3, 5, 9, 16]),
            Edge::LongRetry => config.retry_ms = rng.pick(&[60_000, 60_000, 32_768, 40_001, 5000]),
            Edge::SmallWindow => config.window = rng.pick(&[1, 2, 3, 7, 8, 16, 33]),
            Edge::ManySeats => config.seats = rng.pick(&[16, 16, 9]),
            _ => {}
        }
    }
    let mut model = Model::new(rng, case.hello, case.hello.fix(config));
    if !edges.has(Edge::ZeroClock) {
        model.play(Move::Play);
    }
    let mut events = model.rng.some_of(&EVENTS, 7);
    events.push(model.rng.pick(&[
        Event::End,
        Event::End,
        Event::LastNumbers,
        Event::ShortTicks,
    ]));
    for (turn, event) in events.into_iter().enumerate() {
        if !edges.has(Edge::FullWindow) {
            model.leave_hole();
        }
        for edge in edges.iter() {
            model.reach(edge, turn);
        }
        model.meet(event);
        model.play(Move::Tick);
        if model.rng.one_in(3) {
            model.see_every_request();
        }
    }
    model.meet(Event::Hashes);
    model.see_every_request();
    model.complete(700);
    model.meet(Event::Hashes);
    model.consume(u32::MAX);
    model.see_every_request();
    model.meet(Event::Hashes);
    roughen::<ClientRole>((model.config, model.steps.0), case.hello, model.rng)
}

fn long_case(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ClientRole> {
    let window = [4096, 4096, 4096, 4096, 20_000][case.index as usize];
    let config = case.hello.fix(LockstepClientConfig {
        seats: 1,
        window,
        ..LockstepClientConfig::default()
    });
    let (retry_ms, window) = (config.retry_ms, config.window);
    let mut model = Model::new(rng, case.hello, config);
    match case.index {
        // Hole after hole is mended at once, and then one never is.
        0 => {
            for _ in 0..300 {
                model.leave_hole();
                model.tick(1);
                model.tick(1);
                model.complete(10);
                model.consume(u32::MAX);
                model.hash(model.client.next_frame() - 1, 7);
            }
            model.leave_hole();
            for _ in 0..40 {
                model.tick(retry_ms.div_ceil(16));
            }
            for _ in 0..270 {
                model.tick(2 * retry_ms);
            }
        }
        // Nothing changes and nothing arrives, for thousands of ticks.
        1 => {
            for input in [0, 9] {
                model.input = input;
                for _ in 0..2100 {
                    model.tick(33);
                }
                model.leave_hole();
            }
        }
        // The window is filled with frames that all differ, and is held before it is consumed.
        2 => {
            model.deliver(1, window);
            model.tick(0);
            model.deliver(0, 0);
            model.consume(u32::MAX);
            for age in [1, 257, 1025, 2049, 4096] {
                model.hash(model.client.next_frame().saturating_sub(age), 7);
            }
        }
        // Holes are opened and split, one after another, until there are more than any table holds.
        3 => {
            for hole in 0..140 {
                model.deliver(4 * hole + 3, 4 * hole + 3);
                model.tick(0);
                // The first stays whole, so that a split, and not an opening, passes each even
                // number.
                if hole > 0 {
                    model.deliver(4 * hole + 1, 4 * hole + 1);
                }
                if (2 * hole).is_power_of_two() {
                    model.see_every_request();
                }
            }
        }
        // Holes lie a power of two apart in a wide window, and none is answered.
        _ => {
            let mut first = 1;
            for hole in [64, 256, 1024, 2048, 4096, 8192, 16_384]
                .into_iter()
                .filter(|&hole| hole < window)
            {
                model.deliver_idle(first..=hole - 1);
                first = hole + 1;
            }
            model.deliver(first, first);
            for _ in 0..3 {
                model.see_every_request();
            }
            model.deliver(window - 1, window - 1);
        }
    }
    model.see_every_request();
    (config, model.steps.0)
}

impl Model<'_> {
    fn reach(&mut self, edge: Edge, turn: usize) {
        let (next, window) = (self.client.next_frame(), self.config.window);
        match edge {
            Edge::ZeroClock if turn == 0 => {
                self.tick(0);
                self.tick(0);
                self.tick(1);
            }
            Edge::LargeClock if turn % 3 == 1 => self.near_large_clock(),
            Edge::FarAlong if turn == 0 => {
                let end = self.rng.past_round(2100).min(20 * window);
                while self.client.next_frame() < end {
                    let next = self.client.next_frame();
                    self.deliver_idle(next..=end.min(next + window));
                    self.consume(u32::MAX);
                }
                self.published = self.published.max(end + 1);
            }
            Edge::FullWindow => {
                let first = next + u32::from(self.rng.one_in(3));
                self.published = self.published.max(next + window);
                if turn == 0 {
                    self.deliver(first, next + window - 1);
                } else {
                    self.deliver_idle(first..=next + window - 1);
                }
            }
            Edge::ManyHoles if turn.is_multiple_of(4) => {
                let count = if turn == 0 {
                    self.rng.past_round(130)
                } else {
                    6
                };
                let width = self.rng.pick(&[1, 1, 3]);
                for _ in 0..count.min(window / 2 + 1) {
                    self.published += width;
                    self.publish(1, false);
                }
            }
            Edge::FullRound if turn.is_multiple_of(3) => {
                self.complete(600);
                self.consume(u32::MAX);
                let first = self.rng.pick(&[255, 255, 256, 254, 128, 1]);
                for width in [first, self.rng.near(256 - first).max(1), 2] {
                    self.published += width;
                    self.publish(1, false);
                }
            }
            Edge::LateJoin if turn.is_multiple_of(4) => {
                self.published = self.published.max(next + window) + self.rng.small(1000);
                self.publish(3, false);
            }
            Edge::Ended if turn == 3 => self.meet(Event::End),
            _ => {}
        }
    }

    fn meet(&mut self, event: Event) {
        let (
            next,
            LockstepClientConfig {
                retry_ms, window, ..
            },
        ) = (self.client.next_frame(), self.config);
        match event {
            Event::Usual(next) => self.play(next),
            Event::ShortTicks => {
                let elapsed_ms = (retry_ms / self.rng.pick(&[4, 8, 12, 25])).max(1);
                for _ in 0..=(2 * retry_ms + 1).div_ceil(elapsed_ms) {
                    self.tick(elapsed_ms);
                }
            }
            Event::LongTick => {
                self.tick(0);
                let elapsed_ms =
                    self.rng
                        .pick(&[10 * retry_ms + 10_000, 1 << 16, 1 << 17, 1 << 31, u32::MAX]);
                self.tick(elapsed_ms);
                self.tick(0);
            }
            Event::Split => {
                self.published += 12;
                self.publish(1, false);
                self.see_every_request();
                let hole = self
                    .requests
                    .iter()
                    .max_by_key(|request| request.to - request.from)
                    .copied();
                if let Some(FrameRequest { from, to }) = hole {
                    for frame in (from + 1..to).step_by(2).take(5) {
                        self.deliver(frame, frame);
                        self.tick(retry_ms.div_ceil(2));
                    }
                }
            }
            Event::Unasked => {
                self.tick(2 * retry_ms);
                let beyond = self.requests.last().map_or(next, |request| request.to + 1);
                self.deliver(beyond, beyond + 8);
                self.published = self.published.max(beyond + 9);
                self.tick(0);
            }
            Event::SamePacket => {
                let count = self
                    .rng
                    .pick(&[3, 17, 40])
                    .min(FrameList::capacity(self.config.seats));
                let first = (next + window + 1).saturating_sub(count);
                let message = self.frames(first, count, false);
                self.receive(message.clone());
                self.deliver_idle(next..=next + 2);
                self.consume(3);
                self.receive(message);
                self.published = self.published.max(first + count);
                self.see_every_request();
            }
            Event::LikeFrames => {
                self.complete(600);
                self.consume(u32::MAX);
                let message = self.frames(self.client.next_frame(), 12, true);
                self.receive(message);
                self.consume(u32::MAX);
                self.published = self.published.max(self.client.next_frame());
            }
            Event::BadFrame => {
                let first = self
                    .rng
                    .pick(&[next, next + window, self.published])
                    .saturating_sub(2);
                let dialect = self.config.incoming(self.hello);
                let datagram = dialect.encode(&self.frames(first, 4, false));
                let damaged = with_bad_frame(&datagram, dialect.schema(Side::Server), self.rng);
                self.receive_ignored(damaged);
                self.consume(1);
            }
            Event::Notice => {
                let notices = [
                    ServerMessage::KickNotice(KickNotice {
                        seat: self.rng.index(self.config.seats) as u32,
                    }),
                    ServerMessage::Desync(Desync { frame: next }),
                    ServerMessage::Frames(FrameList::new(self.published + 5, Vec::new())),
                ];
                for notice in notices {
                    self.receive_ignored(self.config.incoming(self.hello).encode(&notice));
                }
            }
            Event::LastNumbers => {
                let count = self.rng.small(3);
                self.deliver(u32::MAX - (count - 1), u32::MAX);
            }
            Event::Hashes => {
                let (hash, apart) = (self.rng.wide(), 1 << self.rng.range(0..=8));
                let last = next.saturating_sub(1);
                let ahead = self.frame_count.unwrap_or(self.published);
                for frame in [
                    last.saturating_sub(apart),
                    last,
                    last,
                    next,
                    ahead.saturating_sub(1),
                    next + (1 << 16),
                ] {
                    let hash = if self.rng.one_in(4) {
                        self.rng.twin(hash)
                    } else {
                        hash
                    };
                    self.hash(frame, hash);
                }
            }
            Event::End => {
                self.tick(0);
                let asked = self
                    .requests
                    .last()
                    .map_or(next, |request| request.from.midpoint(request.to) + 1);
                let (published, window_end) = (self.published, next + window);
                let counts = [
                    published,
                    published + 3,
                    asked,
                    asked,
                    next,
                    window_end,
                    window_end + 1,
                    u32::MAX,
                ];
                // One that is too early must not keep a later one from counting.
                for frame_count in next
                    .checked_sub(1)
                    .into_iter()
                    .chain([self.rng.pick(&counts), published + 9])
                {
                    self.receive(ServerMessage::MatchEnd(MatchEnd { frame_count }));
                    self.frame_count = self
                        .frame_count
                        .or((frame_count >= next).then_some(frame_count));
                }
                self.tick(0);
            }
        }
    }

    /// Moves the clock on to just below the next power of two of some large size.
    fn near_large_clock(&mut self) {
        let power = 1u64 << self.rng.pick(&[16, 24, 25, 29, 31, 31, 32, 32, 33]);
        let margin = u64::from(self.config.retry_ms / self.rng.pick(&[1, 2, 4, 8])).max(1);
        let mut left = power - (self.clock + margin) % power;
        // The frames that are missing at the end must be new, so that their timers start there.
        while left > 0 {
            let elapsed_ms = left.min(u32::MAX.into());
            self.tick(elapsed_ms as u32);
            left -= elapsed_ms;
        }
        self.leave_hole();
        self.tick(0);
        for _ in
            0..(2 * self.config.retry_ms + 2).min(if self.config.retry_ms <= 33 { 70 } else { 4 })
        {
            self.tick(1);
        }
        self.meet(Event::ShortTicks);
    }

    fn leave_hole(&mut self) {
        self.published += self.rng.small(3);
        self.publish(1, false);
    }

    /// Makes every missing frame overdue, and gives rounds until all must have been asked for.
    fn see_every_request(&mut self) {
        self.requests.clear();
        self.tick(2 * self.config.retry_ms);
        for _ in 0..80 {
            let asked = self.requests.len();
            self.tick(0);
            if self.requests.len() == asked {
                break;
            }
        }
    }

    /// Sends the frames from `next` that have been published, up to this many.
    fn complete(&mut self, most: u32) {
        let next = self.client.next_frame();
        let end = self
            .frame_count
            .unwrap_or(self.published)
            .min(next + most.min(self.config.window));
        if end > next {
            self.deliver_idle(next..=end - 1);
        }
    }

    fn deliver_idle(&mut self, frames: RangeInclusive<u32>) {
        for first in frames.clone().step_by(FrameList::IDLE_CAPACITY as usize) {
            let count = FrameList::IDLE_CAPACITY.min(frames.end() - first + 1);
            self.receive(ServerMessage::Frames(FrameList::idle(
                first,
                count,
                self.config.seats,
            )));
        }
    }

    fn frames(&mut self, first_frame: u32, count: u32, are_like: bool) -> ServerMessage {
        let mut frames = vec![
            (0..self.config.seats)
                .map(|_| self.rng.range(1..=u32::MAX))
                .collect::<Vec<_>>(),
        ];
        for index in 1..count as usize {
            let frame = if are_like {
                self.rng.like_frame(&frames[index - 1])
            } else {
                self.rng.frame(self.config.seats)
            };
            frames.push(frame);
        }
        ServerMessage::Frames(FrameList::new(first_frame, frames))
    }

    /// Sends a datagram that must have no effect, to a client that takes datagrams.
    fn receive_ignored(&mut self, datagram: Vec<u8>) {
        let packet = WirePacket::bytes(datagram);
        let has_effect = match packet.read(&self.config.incoming(self.hello)) {
            Reading::Regular(message) => {
                matches!(&*message, ServerMessage::Frames(list) if !list.frames.is_empty())
            }
            reading => matches!(reading, Reading::Ambiguous),
        };
        if self.hello.takes_bytes() && !has_effect {
            self.steps.push(Step::Receive { packet });
        }
    }

    fn hash(&mut self, frame: u32, hash: u64) {
        if self.hello.has(ARBITER) {
            self.steps.push(Step::ReportHash { frame, hash });
        }
    }
}
