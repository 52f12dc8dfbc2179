//! A server on its own clock. Inputs are stamped with a tick, and it plays again for those that are
//! late. Each player first downloads the map, and they take turns at that.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::Kind::{self, *};
use super::{confirm, play, received, send};
use crate::contract::StackProfile;
use crate::roles::matches::NodeConfig;
use crate::roles::stack::{Node, NodeReply, NodeState, NodeStep};

const TICK_MS: u64 = 33;
const TIMEOUT_MS: u32 = 6000;
const CONNECT_TIMEOUT_MS: u32 = 30_000;
/// A tick is final once it is this old.
const HISTORY: usize = 40;
const MAP_PARTS: u32 = 4;
const FRAMES_PER_PACKET: usize = 16;
/// The size of the world's state, which the server sends for each tick.
const WORLD_BYTES: usize = 200;

pub const PROFILE: StackProfile = StackProfile {
    server: true,
    tick_ms: TICK_MS as u32,
    max_players: 4,
    timeout_ms: Some(TIMEOUT_MS),
    connect_timeout_ms: Some(CONNECT_TIMEOUT_MS),
    reuse: true,
    idles: true,
    pauses: true,
    leaves: true,
    joins: true,
    max_bytes_per_second: Some(40_000),
    ..StackProfile::DEFAULT
};

#[derive(Serialize, Deserialize)]
enum Up {
    Want(u32),
    Inputs {
        frames: usize,
        inputs: Vec<(usize, u32)>,
    },
    Goodbye,
}

#[derive(Serialize, Deserialize)]
enum Down {
    Wait,
    /// With the frame that the player starts from, and the state before it.
    Part {
        part: u32,
        frame: usize,
        state: u64,
    },
    World(String),
    Frames {
        first: usize,
        frames: Vec<Vec<u32>>,
    },
}

pub fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    let seat = config.node;
    let seats = config.players;
    if seat == seats {
        return Box::new(Server {
            kind,
            seats,
            ..Server::default()
        });
    }
    let is_late = config.late.contains(&seat);
    Box::new(Player {
        kind,
        seat,
        server: seats,
        is_late,
        ..Player::default()
    })
}

#[derive(Default)]
struct Guest {
    heard_at: u64,
    /// How many frames it has, once it has the map.
    frames: Option<usize>,
    has_gone: bool,
}

#[derive(Default)]
struct Server {
    kind: Kind,
    seats: usize,
    guests: BTreeMap<usize, Guest>,
    /// The first is downloading the map.
    queue: VecDeque<usize>,
    /// Each tick's inputs, and the state after each that is final.
    inputs: Vec<Vec<u32>>,
    states: Vec<u64>,
}

impl Server {
    fn remove(&mut self, seat: usize) {
        self.guests.entry(seat).or_default().has_gone = true;
        if self.kind != JoinQueue || self.queue.front() != Some(&seat) {
            self.queue.retain(|&other| other != seat);
        }
    }

    /// Returns the earliest tick that the message changes.
    fn receive(
        &mut self,
        seat: usize,
        message: Up,
        now: u64,
        reply: &mut NodeReply,
    ) -> Option<usize> {
        let guest = self.guests.entry(seat).or_insert_with(|| {
            self.queue.push_back(seat);
            Guest::default()
        });
        guest.heard_at = now;
        match message {
            _ if guest.has_gone => {}
            Up::Goodbye => self.remove(seat),
            Up::Want(part) if self.queue.front() == Some(&seat) => {
                let frame = self.states.len();
                let state = self.states.last().copied().unwrap_or(0);
                send(reply, seat, &Down::Part { part, frame, state });
            }
            Up::Want(_) => send(reply, seat, &Down::Wait),
            Up::Inputs { frames, inputs } => {
                guest.frames = guest.frames.max(Some(frames));
                self.queue.retain(|&other| other != seat);
                let mut changed = Vec::new();
                for (tick, word) in inputs {
                    if (self.states.len()..self.inputs.len()).contains(&tick)
                        && self.inputs[tick][seat] != word
                    {
                        self.inputs[tick][seat] = word;
                        changed.push(tick);
                    }
                }
                return changed.into_iter().min();
            }
        }
        None
    }
}

impl Node for Server {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        let present = (step.now / TICK_MS) as usize;
        self.inputs.resize(present + 1, vec![0; self.seats]);
        let mut earliest = present;
        for (seat, message) in received(step)
            .filter(|(seat, _)| *seat < self.seats)
            .collect::<Vec<_>>()
        {
            earliest = earliest.min(
                self.receive(seat, message, step.now, &mut reply)
                    .unwrap_or(present),
            );
        }
        for seat in 0..self.seats {
            let guest = self.guests.get(&seat);
            if guest.is_some_and(|guest| step.now - guest.heard_at >= TIMEOUT_MS.into()) {
                self.remove(seat);
            }
        }
        for tick in self.states.len()..present.saturating_sub(HISTORY) {
            self.states.push(play(
                self.states.last().copied().unwrap_or(0),
                &self.inputs[tick],
            ));
        }
        let worlds = if self.kind == Rebroadcast {
            earliest..=present
        } else {
            present..=present
        };
        for (&seat, guest) in self.guests.iter().filter(|(_, guest)| !guest.has_gone) {
            let Some(first) = guest.frames.filter(|&first| first <= self.states.len()) else {
                continue;
            };
            for _ in worlds.clone() {
                send(&mut reply, seat, &Down::World(".".repeat(WORLD_BYTES)));
            }
            let end = self.states.len().min(first + FRAMES_PER_PACKET);
            send(
                &mut reply,
                seat,
                &Down::Frames {
                    first,
                    frames: self.inputs[first..end].to_vec(),
                },
            );
        }
        reply
    }
}

#[derive(Default)]
struct Player {
    kind: Kind,
    seat: usize,
    server: usize,
    is_late: bool,
    parts: u32,
    came_at: Option<u64>,
    heard_at: Option<u64>,
    tick: Option<usize>,
    next_frame: usize,
    state: u64,
    recent: VecDeque<(usize, u32)>,
}

impl Node for Player {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        let present = (step.now / TICK_MS) as usize;
        let tick = match self.tick {
            Some(last) if self.kind == StaleTick => last + 1,
            _ => present,
        };
        self.tick = Some(tick);
        for (_, message) in received(step) {
            self.heard_at = Some(step.now);
            match message {
                Down::Part { part, frame, state } if part == self.parts && part < MAP_PARTS => {
                    let is_stateless = self.kind == LateJoinerState && self.is_late;
                    self.parts = part + 1;
                    self.next_frame = frame;
                    self.state = if is_stateless { 0 } else { state };
                }
                Down::Frames { first, frames } => {
                    for (frame, words) in (first..).zip(frames) {
                        if frame == self.next_frame {
                            self.state = play(self.state, &words);
                            confirm(&mut reply, frame, &words, self.state);
                            self.next_frame += 1;
                        }
                    }
                }
                _ => {}
            }
        }
        let message = if step.leave {
            Up::Goodbye
        } else if self.parts < MAP_PARTS {
            if step.now - *self.came_at.get_or_insert(step.now) >= CONNECT_TIMEOUT_MS.into()
                && self.kind != HopefulJoiner
            {
                reply.state = NodeState::Disconnected;
            }
            Up::Want(self.parts)
        } else {
            reply.state = NodeState::Playing;
            reply.seat = Some(self.seat as i64);
            reply.took = true;
            if self
                .heard_at
                .is_some_and(|at| step.now - at >= TIMEOUT_MS.into())
            {
                reply.state = NodeState::Disconnected;
            }
            self.recent.push_front((tick, step.input.unwrap_or(0)));
            self.recent.truncate(3);
            Up::Inputs {
                frames: self.next_frame,
                inputs: self.recent.clone().into(),
            }
        };
        send(&mut reply, self.server, &message);
        reply
    }
}
