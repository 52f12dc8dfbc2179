//! A tickspec adapter for bevy_replicon, as a `replica` with only a world: spec/replica.md.
//!
//! Its flags test more: see README.md.

mod changes;
mod game;
mod player;
mod server;
mod stdio;
mod view;
mod wire;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{json, Value};

use changes::Flags;
use player::Player;
use server::Server;
use wire::Step;

#[derive(Deserialize)]
struct Request {
    /// Which instance is meant, when one process is several nodes.
    node: Option<usize>,
    #[serde(flatten)]
    op: Op,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Op {
    Hello,
    Reset { config: Setup },
    Step(Step),
}

#[derive(Deserialize)]
struct Setup {
    node: usize,
    players: usize,
}

enum Node {
    Player(Player),
    Server(Server),
}

impl Node {
    fn new(setup: &Setup, flags: Flags) -> Self {
        if setup.node == setup.players {
            Self::Server(Server::new(setup.players, flags))
        } else {
            Self::Player(Player::new(setup.node, setup.players))
        }
    }

    fn step(&mut self, step: Step) -> stdio::Result<Value> {
        let reply = match self {
            Self::Player(player) => player.step(step)?,
            Self::Server(server) => server.step(step)?,
        };
        Ok(serde_json::to_value(reply)?)
    }
}

/// The library only logs a message that it cannot apply, and a report shows the last logs.
struct Stderr;

impl log::Log for Stderr {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        eprintln!("{}: {}", record.level(), record.args());
    }

    fn flush(&self) {}
}

fn hello() -> Value {
    let replica = json!({
        "avatars": false,
        "tick_ms": game::TICK_MS,
        "max_players": 3,
        "max_datagram": wire::MAX_DATAGRAM,
        "leaves": true,
        "rejoins": ["resume", "restart"],
        "reuse": true,
        "many_nodes": true,
        "world": {
            "changes": changes::NAMES,
            "commands": ["strike", "cheer"],
            "settle_ms": game::TICK_MS,
            "events": "exactly_once",
            "delivery": "exactly_once",
        },
    });
    json!({ "protocol": 1, "name": "bevy_replicon", "roles": ["replica"], "replica": replica })
}

fn main() -> stdio::Result<()> {
    let flags = Flags::parse()?;
    log::set_logger(&Stderr).map_err(|error| error.to_string())?;
    log::set_max_level(log::LevelFilter::Warn);
    let mut nodes = HashMap::new();
    stdio::serve(|request: Request| match request.op {
        Op::Hello => Ok(hello()),
        Op::Reset { config } => {
            nodes.insert(request.node, Node::new(&config, flags));
            Ok(json!({}))
        }
        Op::Step(step) => nodes
            .get_mut(&request.node)
            .ok_or("no case has begun: send reset first")?
            .step(step),
    })
}
