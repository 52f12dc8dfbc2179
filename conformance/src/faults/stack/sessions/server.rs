//! The server, and its session for each node.

use std::collections::{BTreeMap, VecDeque};

use super::{Down, HISTORY, REJOIN_MS, Up};
use crate::faults::stack::Kind::{self, *};
use crate::faults::stack::{TIMEOUT_MS, play, send};
use crate::net::{Closed, Incoming};
use crate::roles::matches::NodeConfig;
use crate::roles::stack::{Node, NodeReply, NodeStep};

const FRAMES_PER_PACKET: usize = 16;
/// A player who is not waited for is one who has been silent for so long.
const QUIET_MS: u64 = 500;

#[derive(Default)]
struct Session {
    connection: u32,
    is_closed: bool,
    has_ended: bool,
    heard_at: u64,
    /// How long its earlier absences have lasted, and when the last of them began.
    away_ms: u64,
    left_at: Option<u64>,
    received: usize,
    queue: VecDeque<u32>,
    /// How many frames it has, once it has said.
    frames: Option<usize>,
}

pub struct Server {
    kind: Kind,
    players: usize,
    sessions: BTreeMap<usize, Session>,
    frames: Vec<Vec<u32>>,
    /// The state after each number of frames.
    states: Vec<u64>,
}

impl Server {
    pub fn new(config: &NodeConfig, kind: Kind) -> Self {
        Self {
            kind,
            players: config.players,
            sessions: BTreeMap::new(),
            frames: Vec::new(),
            states: vec![0],
        }
    }

    fn receive(&mut self, incoming: &Incoming, now: u64, reply: &mut NodeReply) -> Option<()> {
        let kind = self.kind;
        let message = serde_json::from_slice(&incoming.packet).ok()?;
        let session = self.sessions.entry(incoming.from).or_default();
        if incoming.connection > session.connection {
            session.reconnect(incoming.connection, now, kind);
        }
        if session.is_closed {
            return None;
        }
        session.heard_at = now;
        match message {
            Up::Hello => {}
            Up::Goodbye => session.has_ended = true,
            Up::Report { now: stamp, .. } if kind == SharedClock && stamp > now + 1000 => {}
            Up::Report {
                first,
                inputs,
                frames,
                state,
                ..
            } => {
                session.take_inputs(first, inputs, kind);
                let is_stale = Some(frames) < session.frames;
                session.frames = session.frames.max(Some(frames));
                let compared = match kind {
                    FalseDesync if is_stale => session.frames?,
                    MissedDesync if incoming.from > 0 => return None,
                    _ => frames,
                };
                reply.desync |= *self.states.get(compared)? != state;
            }
        }
        Some(())
    }

    fn close(&mut self, closed: Closed) {
        if let Some(session) = self.sessions.get_mut(&closed.node) {
            session.is_closed |= session.connection == closed.connection || self.kind == LateClose;
        }
    }

    fn end_sessions(&mut self, now: u64) {
        for (&node, session) in &mut self.sessions {
            let silence = now - session.heard_at;
            let lag = self.frames.len() - session.frames.unwrap_or(self.frames.len());
            session.has_ended |= match self.kind {
                WaitsForEver => false,
                KicksLaggards => lag > HISTORY || silence >= TIMEOUT_MS.into(),
                HastyKick => lag > HISTORY / 4 || silence >= TIMEOUT_MS.into(),
                NearTimeout | PingsOn => silence >= TIMEOUT_MS.into(),
                _ if node > self.players => silence >= TIMEOUT_MS.into(),
                ShortWindow => silence >= REJOIN_MS * 2 / 3,
                AbsencesAddUp => silence + session.away_ms >= REJOIN_MS,
                OldTimer => now - session.left_at.unwrap_or(session.heard_at) >= REJOIN_MS,
                _ => silence >= REJOIN_MS,
            };
        }
    }

    /// Returns whether every input that it waits for was there.
    fn make_frame(&mut self, now: u64) -> bool {
        let is_ready = |session: &Session| {
            let is_passed_over =
                self.kind == PlaysOn && (session.is_closed || now - session.heard_at > QUIET_MS);
            session.has_ended || is_passed_over || !session.queue.is_empty()
        };
        let seats = || (0..self.players).map(|seat| self.sessions.get(&seat));
        let has_input = seats()
            .flatten()
            .any(|session| !session.has_ended && !session.queue.is_empty());
        if !has_input || !seats().all(|session| session.is_some_and(is_ready)) {
            return false;
        }
        let seats = self.sessions.values_mut().take(self.players);
        let inputs = Vec::from_iter(seats.map(|session| {
            session
                .queue
                .pop_front()
                .filter(|_| !session.has_ended)
                .unwrap_or(0)
        }));
        self.states
            .push(play(self.states[self.frames.len()], &inputs));
        self.frames.push(inputs);
        true
    }

    fn message_for(&self, session: &Session) -> Down {
        let newest = self.frames.len();
        let first = session.frames.unwrap_or(newest).min(newest);
        if session.has_ended && self.kind != SilentRefusal {
            Down::Refused
        } else if newest - first > HISTORY && self.kind != Replays {
            let saved = newest - usize::from(self.kind == StaleSave && session.connection > 0);
            Down::State {
                frames: newest,
                state: self.states[saved],
            }
        } else {
            Down::Frames {
                received: session.received,
                used: session.received - session.queue.len().min(session.received),
                first,
                frames: self.frames[first..newest.min(first + FRAMES_PER_PACKET)].to_vec(),
            }
        }
    }
}

impl Session {
    fn reconnect(&mut self, connection: u32, now: u64, kind: Kind) {
        self.connection = connection;
        self.is_closed = false;
        self.away_ms += now - self.heard_at;
        self.left_at = Some(self.heard_at);
        self.frames = None;
        self.queue.clear();
        if kind != StaleNumbers {
            self.received = 0;
        }
    }

    fn take_inputs(&mut self, first: usize, inputs: Vec<u32>, kind: Kind) {
        let is_copy = first + inputs.len() == self.received && inputs.len() == 1;
        let backlog = (first + inputs.len()).saturating_sub(self.received);
        if kind == DoublesInput && is_copy && self.queue.is_empty() {
            self.queue.extend(&inputs);
        }
        for (number, input) in (first..).zip(inputs) {
            if number == self.received {
                let is_lost = kind == LosesBacklog && backlog > 10 && number % 4 == 0;
                self.queue.push_back(if is_lost { 0 } else { input });
                self.received += 1;
            }
        }
    }
}

impl Node for Server {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        for incoming in &step.receive {
            self.receive(incoming, step.now, &mut reply);
        }
        step.closed.iter().for_each(|&closed| self.close(closed));
        self.end_sessions(step.now);
        while self.make_frame(step.now) {}
        for (&node, session) in &self.sessions {
            // One whose session has ended is told so each time that it asks.
            if !session.is_closed && (!session.has_ended || session.heard_at == step.now) {
                send(&mut reply, node, &self.message_for(session));
                reply
                    .send
                    .last_mut()
                    .into_iter()
                    .for_each(|sent| sent.connection = Some(session.connection));
            }
        }
        reply
    }
}
