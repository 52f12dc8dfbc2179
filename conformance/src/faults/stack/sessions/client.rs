//! A player or a spectator. It takes one input in each tick of its own clock, however long its frames are.

use std::collections::VecDeque;

use super::{Down, TICK_MS, Up};
use crate::faults::stack::Kind::{self, *};
use crate::faults::stack::{TIMEOUT_MS, confirm, play, received, send};
use crate::roles::matches::{NodeConfig, Tuning};
use crate::roles::stack::{Confirmed, Node, NodeReply, NodeState, NodeStep};

/// What begins anew with each connection.
#[derive(Default)]
struct Link {
    heard_at: Option<u64>,
    is_answered: bool,
    has_ended: bool,
    /// The inputs that the server has not received, how many it has, and how many of those are in frames.
    waiting: VecDeque<u32>,
    received: usize,
    used: usize,
}

#[derive(Default)]
pub struct Client {
    kind: Kind,
    node: usize,
    server: usize,
    /// How many inputs may be on their way into frames.
    window: usize,
    has_particles: bool,
    link: Link,
    next_input_at: u64,
    frames: usize,
    state: u64,
}

impl Client {
    pub fn new(config: &NodeConfig, kind: Kind) -> Self {
        let mut client = Self {
            kind,
            node: config.node,
            server: config.players,
            ..Self::default()
        };
        client.tune(&config.settings);
        client
    }

    fn in_flight(&self) -> usize {
        (self.link.received + self.link.waiting.len()).saturating_sub(self.link.used)
    }

    fn tune(&mut self, settings: &Tuning) {
        if let Some(window) = settings.get("window").and_then(|window| window.as_u64()) {
            self.window = window as usize;
            assert!(
                self.kind != WindowLowered || self.in_flight() <= self.window,
                "an input has no slot"
            );
        }
        if let Some(has_particles) = settings
            .get("particles")
            .and_then(|particles| particles.as_bool())
        {
            self.has_particles = has_particles;
        }
    }

    fn receive(&mut self, message: Down, reply: &mut NodeReply) {
        match message {
            Down::Refused => self.link.has_ended = true,
            Down::State { frames, state } if frames > self.frames => {
                reply
                    .confirmed
                    .push(Confirmed::loaded(frames as i64 - 1, state));
                self.frames = frames;
                self.state = state;
            }
            Down::State { .. } => {}
            Down::Frames {
                received,
                used,
                first,
                frames,
            } => {
                let link = &mut self.link;
                while link.received < received && link.waiting.pop_front().is_some() {
                    link.received += 1;
                }
                link.used = link.used.max(used);
                for (frame, inputs) in (first..).zip(frames) {
                    if frame == self.frames {
                        self.state = play(self.state, &inputs);
                        self.state += u64::from(self.kind == LocalSetting && !self.has_particles);
                        confirm(reply, frame, &inputs, self.state);
                        self.frames += 1;
                    }
                }
            }
        }
    }

    fn take_input(&mut self, step: &NodeStep) -> bool {
        let is_due = step.now >= self.next_input_at && self.in_flight() < self.window;
        let Some(input) = step.input.filter(|_| is_due) else {
            return false;
        };
        self.next_input_at = self.next_input_at.max(step.now.saturating_sub(TICK_MS)) + TICK_MS;
        self.link.waiting.push_back(input);
        true
    }
}

impl Node for Client {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        self.tune(&step.settings);
        if step.rejoin {
            self.link = Link::default();
            if self.kind == Replays {
                self.frames = 0;
                self.state = 0;
            }
        }
        if !self.link.has_ended {
            for (_, message) in received(step) {
                self.link.heard_at = Some(step.now);
                self.link.is_answered = true;
                self.receive(message, &mut reply);
            }
        }
        self.state ^= u64::from(step.spoil);
        let timeout_ms = if self.kind == NearTimeout {
            TIMEOUT_MS * 7 / 10
        } else {
            TIMEOUT_MS
        };
        self.link.has_ended |=
            step.now - *self.link.heard_at.get_or_insert(step.now) >= timeout_ms.into();
        if self.link.has_ended {
            reply.state = NodeState::Disconnected;
            if self.kind == PingsOn {
                send(&mut reply, self.server, &Up::Hello);
            }
            return reply;
        }
        let message = if step.leave {
            Up::Goodbye
        } else if self.link.is_answered {
            reply.state = NodeState::Playing;
            reply.seat = Some(self.node as i64);
            reply.took = self.take_input(step);
            Up::Report {
                now: step.now,
                first: self.link.received,
                inputs: self.link.waiting.clone().into(),
                frames: self.frames,
                state: self.state,
            }
        } else {
            Up::Hello
        };
        send(&mut reply, self.server, &message);
        reply
    }
}
