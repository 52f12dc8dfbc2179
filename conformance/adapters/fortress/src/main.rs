//! A tickspec adapter for fortress-rollback, as a peer-to-peer `stack`: spec/stack.md.
//!
//! `--leaves` and `--spectators` declare those abilities too.

mod game;
mod peer;
mod stdio;

use serde::Deserialize;
use serde_json::json;

use peer::{Peer, Setup, Step};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Request {
    Hello,
    Reset { config: Setup },
    Step(Step),
}

fn main() -> stdio::Result<()> {
    let mut leaves = false;
    let mut spectators = 0;
    for flag in std::env::args().skip(1) {
        match flag.as_str() {
            "--leaves" => leaves = true,
            "--spectators" => spectators = 1,
            _ => return Err(format!("`{flag}` is neither --leaves nor --spectators").into()),
        }
    }
    let mut peer = None;
    stdio::serve(|request| match request {
        Request::Hello => Ok(json!({
            "protocol": 1,
            "name": "fortress-rollback",
            "roles": ["stack"],
            "stack": {
                "max_players": 4,
                "timeout_ms": peer::TIMEOUT_MS,
                "reuse": true,
                "idles": true,
                "pauses": true,
                "leaves": leaves,
                "spectators": spectators,
            },
        })),
        Request::Reset { config } => {
            peer = None; // A reset that fails must not leave the old case running.
            peer = Some(Peer::new(&config, leaves)?);
            Ok(json!({}))
        }
        Request::Step(step) => peer
            .as_mut()
            .ok_or("no case has begun: send reset first")?
            .step(step),
    })
}
