//! A small lockstep netcode with a relay server. It knows nothing of tickspec.
//!
//! In every tick, each client sends its input and which frame it needs next, and the server sends
//! each client the frames that it lacks. So any packet that arrives makes up for those that were
//! lost. A client is a player or a spectator. It may join at any time, and starts from a snapshot
//! of the game. A player who comes back on a new connection, within `REJOIN_MS`, keeps its seat. An
//! empty seat plays 0. Packets have no checksum.

use prost::Message;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

/// stack.link.datagram: 64 frames of 4 inputs take 1,024 bytes.
const WINDOW: usize = 64;
pub const MAX_PLAYERS: usize = 4;
pub const TIMEOUT_MS: u64 = 2000;
/// How long the server waits for a client who has fallen silent.
pub const REJOIN_MS: u64 = 4000;

/// Stands for the game: returns its state after one more frame.
fn simulate(state: u32, inputs: &[u32]) -> u32 {
    inputs.iter().fold(state, |state, &input| {
        state.wrapping_mul(31).wrapping_add(input)
    })
}

/// From a client to the server.
#[derive(Clone, Message)]
struct Report {
    #[prost(uint64, tag = "1")]
    sent_at: u64,
    /// The frame that the client needs next, or 0 until it has a snapshot.
    #[prost(uint32, tag = "2")]
    next: u32,
    #[prost(fixed32, tag = "3")]
    input: u32,
    /// Sent once. If it is lost, the timeout serves.
    #[prost(bool, tag = "4")]
    leaving: bool,
}

/// From the server to a client: up to a window of frames, from `first`.
#[derive(Clone, Message)]
struct Update {
    #[prost(uint32, tag = "1")]
    first: u32,
    /// The game's state before frame `first`.
    #[prost(fixed32, tag = "2")]
    snapshot: u32,
    /// Frame after frame, each with an input for every seat.
    #[prost(fixed32, repeated, tag = "3")]
    inputs: Vec<u32>,
    /// Whether no frame will follow these.
    #[prost(bool, tag = "4")]
    ended: bool,
}

/// What the server knows of a client.
#[derive(Default)]
struct Member {
    connection: u32,
    heard_at: u64,
    next: usize,
    newest: Report,
}

#[derive(Default)]
pub struct Server {
    players: usize,
    /// By node, which for a player is its seat.
    members: BTreeMap<usize, Member>,
    /// So that a delayed report brings nobody back.
    gone: BTreeSet<usize>,
    /// stack.frames.agree: only the server makes frames, and it never changes one.
    history: Vec<Vec<u32>>,
    /// The game's state before each frame.
    snapshots: Vec<u32>,
    state: u32,
}

impl Server {
    pub fn new(players: usize) -> Self {
        Self {
            players,
            ..Self::default()
        }
    }

    pub fn receive(&mut self, now: u64, from: usize, connection: u32, packet: &[u8]) {
        let Ok(report) = Report::decode(packet) else {
            return;
        };
        let count = self.history.len();
        if self.gone.contains(&from) || report.next as usize > count {
            return;
        }
        let next = match report.next {
            // stack.end.finished: a newcomer gets the newest frame, since it may be the last.
            0 => count.saturating_sub(1),
            next => next as usize,
        };
        let newcomer = || Member {
            connection,
            next,
            ..Member::default()
        };
        let member = self.members.entry(from).or_insert_with(newcomer);
        match connection.cmp(&member.connection) {
            Ordering::Less => return,
            Ordering::Equal => {}
            // stack.rejoin.recover: the seat stays, and all else begins anew.
            Ordering::Greater => *member = newcomer(),
        }
        member.heard_at = now;
        member.next = member.next.max(report.next as usize);
        if report.sent_at >= member.newest.sent_at {
            member.newest = report;
        }
    }

    /// Returns a packet for each client, after its node and its connection.
    pub fn tick(&mut self, now: u64, ended: bool) -> Vec<(usize, u32, Vec<u8>)> {
        self.drop_leavers(now);
        if !ended {
            self.make_frame();
        }
        Vec::from_iter(self.members.iter().map(|(&node, member)| {
            let packet = self.update(member.next, ended).encode_to_vec();
            (node, member.connection, packet)
        }))
    }

    /// stack.leave.survive: the match goes on without those who left or fell silent.
    fn drop_leavers(&mut self, now: u64) {
        for (&node, member) in &self.members {
            if member.newest.leaving || now - member.heard_at > REJOIN_MS {
                self.gone.insert(node);
            }
        }
        self.members.retain(|node, _| !self.gone.contains(node));
    }

    /// Waits for a player who is a whole window behind, but never for a spectator.
    fn make_frame(&mut self) {
        let mut inputs = vec![0; self.players];
        for (&seat, member) in self.members.range(..self.players) {
            if self.history.len() - member.next >= WINDOW {
                return;
            }
            // stack.input.offered: a frame holds each player's latest input.
            inputs[seat] = member.newest.input;
        }
        self.snapshots.push(self.state);
        self.state = simulate(self.state, &inputs);
        self.history.push(inputs);
    }

    /// stack.recovery.progress: a frame is sent in every tick until it is acknowledged.
    fn update(&self, first: usize, ended: bool) -> Update {
        let end = self.history.len().min(first + WINDOW);
        Update {
            first: first as u32,
            snapshot: *self.snapshots.get(first).unwrap_or(&self.state),
            inputs: self.history[first..end].concat(),
            ended: ended && end == self.history.len(),
        }
    }
}

/// A frame that is final, with the game's state after it.
pub struct Frame {
    pub number: u32,
    pub inputs: Vec<u32>,
    pub state: u32,
}

#[derive(Default)]
pub struct Client {
    pub connected: bool,
    pub finished: bool,
    players: usize,
    /// When the server was last heard, or else the time of the first tick.
    heard_at: Option<u64>,
    timed_out: bool,
    next: u32,
    state: u32,
}

impl Client {
    pub fn new(players: usize) -> Self {
        Self {
            players,
            ..Self::default()
        }
    }

    /// Call this on a new connection. The client carries on from the frame that it has reached.
    pub fn resume(&mut self) {
        self.heard_at = None;
        self.timed_out = false;
    }

    /// Plays the frames that are new, and returns them.
    pub fn receive(&mut self, now: u64, packet: &[u8]) -> Vec<Frame> {
        let Ok(update) = Update::decode(packet) else {
            return Vec::new();
        };
        self.heard_at = Some(now);
        if !self.connected {
            self.connected = true;
            self.next = update.first;
            self.state = update.snapshot;
        }
        // stack.frames.consecutive
        let Some(known) = self.next.checked_sub(update.first) else {
            return Vec::new();
        };
        let mut frames = Vec::new();
        for inputs in update
            .inputs
            .chunks_exact(self.players)
            .skip(known as usize)
        {
            self.state = simulate(self.state, inputs); // stack.state.agree
            frames.push(Frame {
                number: self.next,
                inputs: inputs.to_vec(),
                state: self.state,
            });
            self.next += 1;
        }
        // stack.end.finished
        self.finished |= update.ended;
        frames
    }

    /// Returns the packet for the server, or `None` once the link has timed out. Call it after
    /// `receive`, or a pause looks like silence (stack.link.timeout, stack.leave.notice).
    pub fn tick(&mut self, now: u64, input: u32, leaving: bool) -> Option<Vec<u8>> {
        self.timed_out |= now - *self.heard_at.get_or_insert(now) > TIMEOUT_MS;
        let report = Report {
            sent_at: now,
            next: self.next,
            input,
            leaving,
        };
        (!self.timed_out).then(|| report.encode_to_vec())
    }
}
