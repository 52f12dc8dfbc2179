//! Spectators, and the host's feed to them.

use super::Message;
use super::game::Game;
use crate::faults::stack::Kind::{self, *};
use crate::faults::stack::{TIMEOUT_MS, confirm, received, send};
use crate::roles::matches::NodeConfig;
use crate::roles::stack::{Node, NodeReply, NodeState, NodeStep};

const FRAMES_PER_PACKET: usize = 32;
/// More than an outage or a slow spectator can leave unacknowledged.
const RING: usize = 384;

struct Watcher {
    node: usize,
    frames: usize,
    heard_at: u64,
}

pub struct Feed {
    kind: Kind,
    watchers: Vec<Watcher>,
}

impl Feed {
    pub fn new(config: &NodeConfig, kind: Kind) -> Self {
        let count = if config.node == 0 {
            config.spectators
        } else {
            0
        };
        let watcher = |index| Watcher {
            node: config.players + 1 + index,
            frames: 0,
            heard_at: 0,
        };
        Self {
            kind,
            watchers: (0..count).map(watcher).collect(),
        }
    }

    pub fn acknowledge(&mut self, from: usize, frames: usize, now: u64) {
        if let Some(watcher) = self
            .watchers
            .iter_mut()
            .find(|watcher| watcher.node == from)
        {
            watcher.frames = watcher.frames.max(frames);
            watcher.heard_at = now;
        }
    }

    pub fn keep_alive(&self, reply: &mut NodeReply) {
        for watcher in &self.watchers {
            send(reply, watcher.node, &Message::Greeting);
        }
    }

    pub fn send(&mut self, game: &Game, now: u64, reply: &mut NodeReply) {
        if self.kind != SpectatorRing {
            self.watchers
                .retain(|watcher| now - watcher.heard_at < TIMEOUT_MS.into());
        }
        for watcher in &self.watchers {
            let first = watcher.frames.min(game.confirmed);
            assert!(
                game.confirmed - first < RING || self.kind != SpectatorRing,
                "the ring is full"
            );
            let frames = game.played[first..game.confirmed.min(first + FRAMES_PER_PACKET)].to_vec();
            send(reply, watcher.node, &Message::Feed { first, frames });
        }
    }
}

pub struct Spectator {
    kind: Kind,
    frames: usize,
    heard_at: u64,
}

impl Spectator {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            frames: 0,
            heard_at: 0,
        }
    }
}

impl Node for Spectator {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        for (_, message) in received(step) {
            self.heard_at = step.now;
            let Message::Feed { first, frames } = message else {
                continue;
            };
            for (frame, (words, state)) in (first..).zip(frames) {
                if frame == self.frames {
                    confirm(&mut reply, frame, &words, state);
                    self.frames += 1;
                }
            }
        }
        if step.now - self.heard_at >= TIMEOUT_MS.into() && self.kind != DeafSpectator {
            reply.state = NodeState::Disconnected;
        } else if self.frames > 0 {
            reply.state = NodeState::Playing;
        }
        send(&mut reply, 0, &Message::Watched(self.frames));
        reply
    }
}
