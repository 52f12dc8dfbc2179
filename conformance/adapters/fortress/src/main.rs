//! A tickspec adapter for fortress-rollback, as a peer-to-peer `stack`: spec/stack.md.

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
            },
        })),
        Request::Reset { config } => {
            peer = None; // A reset that fails must not leave the old case running.
            peer = Some(Peer::new(&config)?);
            Ok(json!({}))
        }
        Request::Step(step) => peer
            .as_mut()
            .ok_or("no case has begun: send reset first")?
            .step(step),
    })
}
