//! The stateful model that generates a lockstep client's cases: a room and a bad network.

pub mod pairs;

use tickspec_proto::client_packet::Msg;
use tickspec_proto::{FrameRequest, MatchEnd};
use tickspec_reference::codec::{Frame, decode_client};
use tickspec_reference::lockstep_client::LockstepClient;

use super::{ClientRole, LockstepClientConfig, Step};
use crate::base::Random;
use crate::contract::{ARBITER, CaseRequest, Hello, Script, Steps};
use crate::wire::{FrameList, Message, ServerMessage, WirePacket};

#[derive(Clone, Copy, Debug)]
enum Move {
    Tick,
    Play,
    LossyPlay,
    Blackout,
    ManyHoles,
    Wait,
    Answer,
    Consume,
    OldFrames,
    WindowEdge,
    FarFrames,
    End,
    Hash,
}

const MOVES: &[(usize, Move)] = &[
    (6, Move::Tick),
    (4, Move::Play),
    (4, Move::LossyPlay),
    (3, Move::Blackout),
    (2, Move::ManyHoles),
    (6, Move::Wait),
    (6, Move::Answer),
    (6, Move::Consume),
    (3, Move::OldFrames),
    (1, Move::WindowEdge),
    (1, Move::FarFrames),
    (1, Move::End),
    (2, Move::Hash),
];

/// The first cases catch up with a long match of this many frames, from a late join.
const LONG_MATCHES: [u32; 3] = [66_000, 1100, 300];

/// The next ones fill a window that is wider than the default.
const WIDE_WINDOWS: [u32; 2] = [9000, 65_536];

struct Model<'a> {
    rng: &'a mut Random,
    hello: &'a Hello,
    config: LockstepClientConfig,
    steps: Steps<ClientRole>,
    /// Shows what a client would have asked for, so that the room can answer it.
    client: LockstepClient,
    requests: Vec<FrameRequest>,
    published: u32,
    frame_count: Option<u32>,
    clock: u64,
    elapsed_ms: u32,
    input: u32,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ClientRole> {
    let long = LONG_MATCHES.get(case.index as usize);
    let wide = (case.index as usize)
        .checked_sub(LONG_MATCHES.len())
        .and_then(|index| WIDE_WINDOWS.get(index));
    let (any_window, any_retry) = (rng.small(600), 1 + rng.small(2000));
    // A tick may cost a look at the whole window, and a fuzzer wants its cases quick.
    let usual = if rng.is_guided() { 64 } else { 4096 };
    let config = case.hello.fix(match (long, wide) {
        (Some(_), _) => LockstepClientConfig {
            seats: 1,
            ..LockstepClientConfig::default()
        },
        (_, Some(&window)) => LockstepClientConfig {
            seats: 1,
            window,
            ..LockstepClientConfig::default()
        },
        _ => LockstepClientConfig {
            seats: rng.seats(),
            window: rng.pick(&[usual, usual, 1, 4, 16, 300, any_window, any_window]),
            retry_ms: rng.pick(&[200, 200, 200, 50, 1000, any_retry]),
        },
    });
    let mut plan = rng.plan(MOVES, 3..=30);
    let mut model = Model::new(rng, case.hello, config);
    if let Some(&frames) = long {
        model.catch_up(frames);
    }
    if wide.is_some() {
        model.fill_window();
        return (config, model.steps.0);
    }
    while let Some(next) = plan.next(model.rng) {
        model.play(next);
    }
    for next in [Move::Wait, Move::Answer, Move::Consume] {
        model.play(next);
    }
    (config, model.steps.0)
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, hello: &'a Hello, config: LockstepClientConfig) -> Self {
        Self {
            elapsed_ms: (config.retry_ms / rng.pick(&[12, 6, 6, 3, 2])).max(1),
            rng,
            hello,
            config,
            steps: Steps::new(),
            client: LockstepClient::new(config.into())
                .expect("the runner has checked the fixed settings"),
            requests: Vec::new(),
            published: 0,
            frame_count: None,
            clock: 0,
            input: 0,
        }
    }

    fn tick(&mut self, elapsed_ms: u32) {
        let sent = self.client.tick(elapsed_ms, self.input);
        let requests = sent.iter().filter_map(|datagram| {
            if let Msg::FrameRequest(request) = decode_client(datagram)? {
                Some(request)
            } else {
                None
            }
        });
        self.requests.extend(requests);
        self.clock += u64::from(elapsed_ms);
        self.steps.push(Step::Tick {
            elapsed_ms,
            input: self.input,
        });
    }

    fn receive(&mut self, message: ServerMessage) {
        self.client.receive(&message.encode());
        self.steps.push(Step::Receive {
            packet: WirePacket::Message(message),
        });
    }

    /// Every copy of a frame is different, which shows a client that keeps the wrong one.
    fn deliver(&mut self, from: u32, to: u32) {
        let capacity = FrameList::capacity(self.config.seats);
        for first_frame in (from..=to).step_by(capacity as usize) {
            let last = to.min(first_frame.saturating_add(capacity - 1));
            let frames: Vec<Frame> = (first_frame..=last)
                .map(|_| self.rng.frame(self.config.seats))
                .collect();
            self.receive(ServerMessage::Frames(FrameList::new(first_frame, frames)));
        }
    }

    fn consume(&mut self, limit: u32) {
        std::iter::from_fn(|| self.client.consume())
            .take(limit as usize)
            .for_each(drop);
        self.steps.push(Step::Consume { limit });
    }

    /// The room publishes a frame, and its tail arrives unless it is lost.
    fn publish(&mut self, tail: u32, lost: bool) {
        self.published += 1;
        if !lost {
            self.deliver(self.published.saturating_sub(tail), self.published - 1);
        }
    }

    fn play(&mut self, next_move: Move) {
        let next = self.client.next_frame();
        match next_move {
            Move::Tick => {
                self.input = self.rng.word();
                let retry_ms = self.config.retry_ms;
                let edge = self
                    .rng
                    .pick(&[0, retry_ms / 2, retry_ms, 2 * retry_ms, 70_000]);
                let elapsed_ms = if self.rng.one_in(3) {
                    self.rng.near(edge)
                } else {
                    self.elapsed_ms
                };
                self.tick(elapsed_ms);
            }
            Move::Play | Move::LossyPlay => {
                let tail = self.rng.pick(&[1, 3, 3]);
                for _ in 0..self.rng.small(16) {
                    let lost = matches!(next_move, Move::LossyPlay) && self.rng.one_in(2);
                    self.publish(tail, lost);
                    self.tick(self.elapsed_ms);
                    self.consume(8);
                }
            }
            Move::Blackout => {
                let most = self.rng.pick(&[8, 8, 40, 700]);
                self.published += self.rng.small(most);
                self.publish(3, false);
            }
            Move::ManyHoles => {
                for _ in 0..self.rng.range(2..=9) {
                    self.published += self.rng.small(3);
                    self.publish(1, false);
                }
            }
            Move::Wait => self.wait(),
            Move::Answer => self.answer(),
            Move::Consume => {
                let limit = self.rng.pick(&[0, 1, 1, 2, 5, 300, 100_000, 100_000]);
                self.consume(limit);
            }
            Move::OldFrames => {
                let from = if self.rng.one_in(2) {
                    self.rng.near(next)
                } else {
                    self.rng.range(0..=self.published)
                };
                let to = from + self.rng.small(6) - 1;
                self.published = self.published.max(to + 1);
                self.deliver(from, to);
            }
            Move::WindowEdge => {
                let edge = self.rng.near(next + self.config.window);
                self.deliver(edge.saturating_sub(2), edge);
                // Filling the window shows which side of its edge each frame fell on.
                if self.config.window <= 600 || self.rng.one_in(8) {
                    self.deliver(next, edge.saturating_sub(3).max(next));
                    self.consume(100_000);
                }
            }
            Move::FarFrames => {
                let far =
                    self.rng
                        .pick(&[next + 30_000, next + (1 << 16), next + (1 << 31), u32::MAX]);
                if self.rng.one_in(4) && self.hello.takes_bytes() && self.hello.wire.is_none() {
                    self.steps.push(Step::Receive {
                        packet: WirePacket::bytes(
                            ServerMessage::Frames(FrameList::new(far, Vec::new())).encode(),
                        ),
                    })
                } else {
                    self.deliver(far, far)
                }
            }
            Move::End => {
                let lost_frames = self.rng.small(12);
                let frame_count = self.rng.pick(&[
                    self.published,
                    self.published + lost_frames,
                    self.published + lost_frames,
                    next,
                ]);
                let frame_count = if self.rng.one_in(3) {
                    self.rng.near(frame_count)
                } else {
                    frame_count
                };
                self.receive(ServerMessage::MatchEnd(MatchEnd { frame_count }));
            }
            Move::Hash if self.hello.has(ARBITER) => {
                let age = if self.rng.one_in(2) {
                    1
                } else {
                    self.rng.small(next)
                };
                self.steps.push(Step::ReportHash {
                    frame: self.rng.near(next.saturating_sub(age)),
                    hash: self.rng.wide(),
                });
            }
            Move::Hash => self.tick(self.elapsed_ms),
        }
    }

    /// Long enough for several retries, in silence or with other traffic that must not postpone
    /// them.
    fn wait(&mut self) {
        let busy = self.rng.one_in(3);
        let retries = self.rng.pick(&[2, 2, 3, 3, 5, 14]);
        let elapsed_ms = if retries > 3 {
            self.config.retry_ms
        } else {
            self.elapsed_ms
        };
        for _ in 0..=(retries * self.config.retry_ms).div_ceil(elapsed_ms) {
            if busy {
                self.publish(1, false);
            }
            self.tick(elapsed_ms);
        }
    }

    /// Answers the latest requests, some only in part and some not at all.
    fn answer(&mut self) {
        let mut requests = std::mem::take(&mut self.requests);
        requests.drain(..requests.len().saturating_sub(4));
        self.rng.shuffle(&mut requests);
        for FrameRequest { from, to } in requests {
            match self.rng.range(0..=5) {
                0 => {}
                1 => {
                    let to = self.rng.range(from..=to);
                    self.deliver(from, to);
                }
                _ => self.deliver(from, to),
            }
        }
    }

    /// Holds a whole window but for one frame near its far end, which must then be asked for.
    fn fill_window(&mut self) {
        let LockstepClientConfig {
            seats,
            window,
            retry_ms,
        } = self.config;
        let hole = window.saturating_sub(2);
        self.deliver(window - 1, window - 1);
        for first in (0..hole).step_by(FrameList::IDLE_CAPACITY as usize) {
            let count = FrameList::IDLE_CAPACITY.min(hole - first);
            self.receive(ServerMessage::Frames(FrameList::idle(first, count, seats)));
        }
        for _ in 0..3 {
            self.tick(retry_ms);
        }
        self.deliver(hole, hole);
        self.consume(100_000);
    }

    fn catch_up(&mut self, frames: u32) {
        self.published = frames;
        self.publish(3, false);
        while self.client.next_frame() < frames {
            self.tick(self.elapsed_ms);
            for FrameRequest { from, to } in std::mem::take(&mut self.requests) {
                self.deliver(from, to);
            }
            self.consume(100_000);
        }
        self.deliver(0, 2);
        if self.hello.has(ARBITER) {
            self.steps.push(Step::ReportHash {
                frame: 0,
                hash: self.rng.wide(),
            });
        }
        self.play(Move::Blackout);
    }
}
