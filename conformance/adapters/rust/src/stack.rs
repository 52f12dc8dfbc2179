//! The stack chapter: a small lockstep netcode with a relay server.
//!
//! In every tick, each player sends its input and how many frames it has, and the server sends each
//! player all the frames that it lacks. So any packet that arrives makes up for all that were lost.
//! The server waits for a player who is a whole window behind. Nothing times out, and there is no
//! checksum.

use crate::role::{Role, bytes, list, number};
use prost::Message;
use serde_json::{Value, json};

const MAX_PLAYERS: usize = 4;
/// stack.link.datagram: 64 frames of 4 inputs take 1,024 bytes.
const WINDOW: usize = 64;

pub fn hello() -> Value {
    json!({
        "server": true,
        "tick_ms": 16,
        "input_bits": 32,
        "max_players": MAX_PLAYERS,
        "max_datagram": 1200,
        "reuse": true,
        "ends": true,
    })
}

/// Makes a player, or the server, which is the last node.
pub fn node(config: &Value) -> Box<dyn Role> {
    let (node, players) = (number(&config["node"]), number(&config["players"]));
    if node == players {
        Box::new(Server {
            reports: vec![Report::default(); players],
            history: Vec::new(),
        })
    } else {
        Box::new(Player {
            seat: node,
            players,
            next: 0,
            finished: false,
        })
    }
}

/// From a player to the server.
#[derive(Clone, Message)]
struct Report {
    #[prost(uint64, tag = "1")]
    sent_at: u64,
    /// How many frames the player has.
    #[prost(uint32, tag = "2")]
    next: u32,
    #[prost(fixed32, tag = "3")]
    input: u32,
}

/// From the server to a player: every frame from `first` to the newest.
#[derive(Clone, Message)]
struct Update {
    #[prost(uint32, tag = "1")]
    first: u32,
    /// Frame after frame, each with an input for every seat.
    #[prost(fixed32, repeated, tag = "2")]
    inputs: Vec<u32>,
    /// Whether the newest frame is the last of the match.
    #[prost(bool, tag = "3")]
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

fn send(to: usize, message: &impl Message) -> Value {
    json!({ "to": to, "packet": hex::encode(message.encode_to_vec()) })
}

struct Server {
    /// The newest report from each player.
    reports: Vec<Report>,
    /// stack.frames.agree: only the server makes frames, and it never changes one.
    history: Vec<Vec<u32>>,
}

impl Role for Server {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let count = self.history.len();
        for (seat, report) in received::<Report>(request) {
            if report.sent_at >= self.reports[seat].sent_at && report.next as usize <= count {
                self.reports[seat] = report;
            }
        }

        // stack.input.offered: a frame holds each player's latest input.
        let ended = request["end"] == true;
        if !ended
            && self
                .reports
                .iter()
                .all(|report| count - (report.next as usize) < WINDOW)
        {
            self.history
                .push(self.reports.iter().map(|report| report.input).collect());
        }

        // stack.recovery.progress
        let updates = self.reports.iter().enumerate().map(|(seat, report)| {
            let inputs = self.history[report.next as usize..].concat();
            send(
                seat,
                &Update {
                    first: report.next,
                    inputs,
                    ended,
                },
            )
        });
        json!({ "send": Value::from_iter(updates) })
    }
}

struct Player {
    seat: usize,
    players: usize,
    next: u32,
    finished: bool,
}

impl Role for Player {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let mut confirmed = Vec::new();
        for (_, update) in received::<Update>(request) {
            // stack.frames.consecutive
            let Some(known) = self.next.checked_sub(update.first) else {
                continue;
            };
            for frame in update
                .inputs
                .chunks_exact(self.players)
                .skip(known as usize)
            {
                let inputs: Vec<[u32; 1]> = frame.iter().map(|&token| [token]).collect();
                confirmed.push(json!({ "frame": self.next, "inputs": inputs }));
                self.next += 1;
            }
            // stack.end.finished
            self.finished |= update.ended;
        }

        let (sent_at, input) = (number(&request["now"]), number(&request["input"]));
        json!({
            "state": "playing",
            "seat": self.seat,
            "took": true,
            "send": [send(self.players, &Report { sent_at, next: self.next, input })],
            "confirmed": confirmed,
            "finished": self.finished,
        })
    }
}
