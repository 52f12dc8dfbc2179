//! The stack chapter: a small lockstep netcode with a relay server.
//!
//! In every tick, each client sends its input and which frame it needs next, and the server sends
//! each client the frames that it lacks. So any packet that arrives makes up for those that were
//! lost. A client is a player or a spectator. It may join at any time, and starts from a snapshot
//! of the game. An empty seat plays 0. Packets have no checksum.

use crate::role::{Role, bytes, list, number};
use prost::Message;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// stack.link.datagram: 64 frames of 4 inputs take 1,024 bytes.
const WINDOW: usize = 64;
const MAX_PLAYERS: usize = 4;
const TIMEOUT_MS: u64 = 2000;

pub fn hello() -> Value {
    json!({
        "server": true,
        "tick_ms": 16,
        "input_bits": 32,
        "max_players": MAX_PLAYERS,
        "timeout_ms": TIMEOUT_MS,
        "max_datagram": 1200,
        "reuse": true,
        "many_nodes": true,
        "ends": true,
        "idles": true,
        "pauses": true,
        "leaves": true,
        "joins": true,
        "spectators": 2,
    })
}

/// Makes a node. The players come first, then the server, then the spectators.
pub fn node(config: &Value) -> Box<dyn Role> {
    let (node, players) = (number(&config["node"]), number(&config["players"]));
    if node == players {
        Box::new(Server {
            players,
            ..Server::default()
        })
    } else {
        Box::new(Client {
            seat: (node < players).then_some(node),
            players,
            ..Client::default()
        })
    }
}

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

/// The packets of a step that decode, each with its sender.
fn received<M: Message + Default>(request: &Value) -> impl Iterator<Item = (usize, M)> {
    list(&request["receive"]).iter().filter_map(|entry| {
        Some((
            number(&entry["from"]),
            M::decode(&bytes(&entry["packet"])[..]).ok()?,
        ))
    })
}

fn send(to: usize, message: &impl Message, label: &str) -> Value {
    json!({ "to": to, "packet": hex::encode(message.encode_to_vec()), "label": label })
}

/// What the server knows of a client.
#[derive(Default)]
struct Member {
    heard_at: u64,
    next: usize,
    newest: Report,
}

#[derive(Default)]
struct Server {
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
    fn receive(&mut self, now: u64, from: usize, report: Report) {
        let count = self.history.len();
        if self.gone.contains(&from) || report.next as usize > count {
            return;
        }
        // stack.end.finished: a newcomer gets the newest frame, since it may be the last.
        let member = self.members.entry(from).or_insert_with(|| Member {
            next: count.saturating_sub(1),
            ..Member::default()
        });
        member.heard_at = now;
        member.next = member.next.max(report.next as usize);
        if report.sent_at >= member.newest.sent_at {
            member.newest = report;
        }
    }

    /// stack.leave.survive: the match goes on without those who left or fell silent.
    fn drop_leavers(&mut self, now: u64) {
        for (&node, member) in &self.members {
            if member.newest.leaving || now - member.heard_at > TIMEOUT_MS {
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

impl Role for Server {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let (now, ended) = (number(&request["now"]), request["end"] == true);
        for (from, report) in received(request) {
            self.receive(now, from, report);
        }
        self.drop_leavers(now);
        if !ended {
            self.make_frame();
        }

        let mut sends = Vec::new();
        for (&node, member) in &self.members {
            let label = format!("frames from {}", member.next);
            sends.push(send(node, &self.update(member.next, ended), &label));
        }
        json!({ "send": sends })
    }
}

#[derive(Default)]
struct Client {
    /// A spectator has none.
    seat: Option<usize>,
    players: usize,
    /// When the server was last heard, or else the time of the first step.
    heard_at: Option<u64>,
    connected: bool,
    timed_out: bool,
    finished: bool,
    next: u32,
    state: u32,
}

impl Client {
    /// Plays the frames that are new, and adds them to `confirmed`.
    fn receive(&mut self, update: &Update, confirmed: &mut Vec<Value>) {
        if !self.connected {
            self.connected = true;
            self.next = update.first;
            self.state = update.snapshot;
        }
        // stack.frames.consecutive
        let Some(known) = self.next.checked_sub(update.first) else {
            return;
        };
        let frames = update.inputs.chunks_exact(self.players);
        for frame in frames.skip(known as usize) {
            self.state = simulate(self.state, frame); // stack.state.agree
            let inputs: Vec<[u32; 1]> = frame.iter().map(|&token| [token]).collect();
            confirmed.push(json!({ "frame": self.next, "inputs": inputs, "hash": self.state }));
            self.next += 1;
        }
        // stack.end.finished
        self.finished |= update.ended;
    }
}

impl Role for Client {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let now = number(&request["now"]);
        let mut confirmed = Vec::new();
        for (_, update) in received(request) {
            self.heard_at = Some(now);
            self.receive(&update, &mut confirmed);
        }

        // stack.link.timeout, stack.leave.notice: after a pause, read what waited before this.
        self.timed_out |= now - *self.heard_at.get_or_insert(now) > TIMEOUT_MS;
        if self.timed_out {
            return json!({ "state": "disconnected" });
        }

        let report = Report {
            sent_at: now,
            next: self.next,
            input: number(&request["input"]),
            leaving: request["leave"] == true,
        };
        let label = if report.leaving { "leave" } else { "report" };
        json!({
            "state": if self.connected { "playing" } else { "connecting" },
            "seat": self.seat,
            "took": self.seat.is_some(),
            "send": [send(self.players, &report, label)],
            "confirmed": confirmed,
            "finished": self.finished,
        })
    }
}
