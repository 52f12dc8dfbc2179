//! Wraps the rollback library in `peers.rs` as the `stack` role (spec/stack.md).

use crate::peers::{self, Game, Session, Simulation};
use crate::role::{Role, bytes, list, number};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const INPUT_DELAY: usize = 2;

pub fn hello() -> Value {
    json!({
        "tick_ms": peers::FRAME_MS,
        "max_players": 4,
        "timeout_ms": peers::TIMEOUT_MS,
        "max_datagram": peers::MAX_DATAGRAM,
        "reuse": true,
        "many_nodes": true,
        // The rest are optional. Declare only those that your netcode has.
        "idles": true,
        "pauses": true,
        "frame_ms": [7, 33],
        "settings": { "input_delay": { "values": [INPUT_DELAY, 0, peers::MAX_INPUT_DELAY] } },
        "inputs": "exactly_once",
        "detects_desyncs": true,
        "recovery_ms": 1000,
    })
}

pub fn node(config: &Value) -> Box<dyn Role> {
    let seat = number(&config["node"]);
    let players = number(&config["players"]);
    let setting = config["settings"].get("input_delay");
    let input_delay = setting.map_or(INPUT_DELAY, number);
    let game = WatchedGame {
        inner: Game::new(players),
        final_frames: FinalFrames::new(peers::MAX_PREDICTION),
    };
    Box::new(Steps {
        seat,
        session: Session::new(game, seat, players, input_delay),
        last_input_frame: None,
    })
}

/// Works out which frames are final, since few rollback libraries will say.
///
/// A library guesses at most `window` frames. So once it has simulated frame N, frame N - `window`
/// is final, just as it was last simulated.
#[derive(Default)]
struct FinalFrames {
    window: usize,
    /// Those not yet reported.
    frames: BTreeMap<usize, Value>,
    reported: usize,
    simulated: usize,
    repeated: usize,
}

impl FinalFrames {
    fn new(window: usize) -> Self {
        Self {
            window,
            ..Self::default()
        }
    }

    /// Call this whenever the game has simulated a frame, in a rollback too.
    fn note(&mut self, frame: usize, inputs: &[u32], hash: u32) {
        if frame < self.simulated {
            self.repeated += 1;
        }
        self.simulated = self.simulated.max(frame + 1);
        // Some libraries roll back further than they need.
        if frame >= self.reported {
            let tokens = Vec::from_iter(inputs.iter().map(|&token| [token]));
            let entry = json!({ "frame": frame, "inputs": tokens, "hash": hash });
            self.frames.insert(frame, entry);
        }
    }

    /// Call this at the end of a step, when no rollback is under way.
    fn report(&mut self, reply: &mut Value) {
        let mut confirmed = Vec::new();
        while self.reported + self.window < self.simulated {
            let entry = self.frames.remove(&self.reported);
            confirmed.push(entry.expect("the library skipped a frame"));
            self.reported += 1;
        }
        if !confirmed.is_empty() {
            // The depth of a rollback shows how far it had guessed.
            // Report it once for each new frame.
            reply["predicted"] = self.repeated.into();
        }
        reply["confirmed"] = confirmed.into();
        self.repeated = 0;
    }
}

/// The game, with a note of each frame that the library has it simulate.
struct WatchedGame {
    inner: Game,
    final_frames: FinalFrames,
}

impl Simulation for WatchedGame {
    fn save(&self) -> Vec<u8> {
        self.inner.save()
    }

    fn load(&mut self, state: &[u8]) {
        self.inner.load(state);
    }

    fn advance(&mut self, frame: usize, inputs: &[u32]) {
        self.inner.advance(frame, inputs);
        let hash = peers::checksum(&self.save());
        self.final_frames.note(frame, inputs, hash);
    }
}

struct Steps {
    seat: usize,
    session: Session<WatchedGame>,
    last_input_frame: Option<usize>,
}

impl Role for Steps {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let now = number(&request["now"]);
        for arrival in list(&request["receive"]) {
            let packet = bytes(&arrival["packet"]);
            self.session.receive(now, number(&arrival["from"]), &packet);
        }
        if request["spoil"] == true {
            self.session.game.inner.wind += 1; // It is not saved, so no rollback undoes this.
        }

        let took = self.session.running && self.give_input(number(&request["input"]));
        let datagrams = self.session.update(now);

        if self.session.timed_out {
            return json!({ "state": "disconnected" });
        }
        let mut reply = json!({
            "state": if self.session.running { "playing" } else { "connecting" },
            "seat": self.seat,
            "took": took,
            "send": Vec::from_iter(datagrams.iter().map(|(to, packet)| {
                json!({ "to": to, "packet": hex::encode(packet) })
            })),
            "desync": self.session.desynced,
        });
        self.session.game.final_frames.report(&mut reply);
        reply
    }
}

impl Steps {
    /// Returns whether the library took the token, which it does not say itself.
    ///
    /// It keeps the first input of each frame, even if that frame then has to wait. It still gets
    /// every token, as in a game, in case it wrongly keeps a later one.
    fn give_input(&mut self, token: u32) -> bool {
        let is_first = self.last_input_frame != Some(self.session.frame);
        self.last_input_frame = Some(self.session.frame);
        self.session.add_local_input(token);
        is_first
    }
}
