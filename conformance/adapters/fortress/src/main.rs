//! A tickspec adapter for fortress-rollback, as a peer-to-peer `stack`: spec/stack.md.
//!
//! Its flags declare more: see README.md.

mod game;
mod pacer;
mod peer;
mod stdio;

use serde::Deserialize;
use serde_json::{json, Value};

use peer::{Peer, Setup, Step};

const FLAGS: &str = "--leaves, --spectators, --live-delay and --sparse-saving";

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Request {
    Hello,
    Reset { config: Setup },
    Step(Step),
}

#[derive(Default)]
struct Flags {
    leaves: bool,
    spectators: bool,
    live_delay: bool,
    sparse_saving: bool,
}

impl Flags {
    fn parse() -> stdio::Result<Self> {
        let mut flags = Self::default();
        for flag in std::env::args().skip(1) {
            match flag.as_str() {
                "--leaves" => flags.leaves = true,
                "--spectators" => flags.spectators = true,
                "--live-delay" => flags.live_delay = true,
                "--sparse-saving" => flags.sparse_saving = true,
                _ => return Err(format!("`{flag}` is not one of {FLAGS}").into()),
            }
        }
        Ok(flags)
    }
}

fn hello(flags: &Flags) -> Value {
    let mut stack = json!({
        "max_players": 4,
        "timeout_ms": peer::TIMEOUT_MS,
        "reuse": true,
        "idles": true,
        "pauses": true,
        "leaves": flags.leaves,
        "spectators": usize::from(flags.spectators),
        "frame_ms": [10, 40],
        "detects_desyncs": true,
        "settings": {
            "input_delay": { "values": [0, 2, 6], "scope": "node", "live": flags.live_delay },
        },
    });
    // With sparse saving, the library misses desyncs: docs/bugs.md.
    if flags.sparse_saving {
        stack["settings"]["saving"] =
            json!({ "values": ["every_frame", "sparse"], "scope": "node" });
    }
    // By design, a delay that grows in play repeats an input.
    if !flags.live_delay {
        stack["inputs"] = "exactly_once".into();
    }
    json!({ "protocol": 1, "name": "fortress-rollback", "roles": ["stack"], "stack": stack })
}

fn main() -> stdio::Result<()> {
    let flags = Flags::parse()?;
    let mut peer = None;
    stdio::serve(|request| match request {
        Request::Hello => Ok(hello(&flags)),
        Request::Reset { config } => {
            peer = None; // A reset that fails must not leave the old case running.
            peer = Some(Peer::new(&config, flags.leaves)?);
            Ok(json!({}))
        }
        Request::Step(step) => peer
            .as_mut()
            .ok_or("no case has begun: send reset first")?
            .step(step),
    })
}
