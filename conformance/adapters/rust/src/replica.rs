//! The replica chapter, as a wrapper round the game in `track_game.rs`.

use crate::role::{Role, bytes, from_float, list, number};
use crate::track_game::{self as game, Client, Server};
use serde_json::{Value, json};

pub fn hello() -> Value {
    json!({
        "tick_ms": game::TICK_MS,
        "max_players": game::MAX_PLAYERS,
        "reuse": true,
        "many_nodes": true,
        // Declare only those of the rest that your game has.
        "predict_ms": 1000, // MAX_PENDING ticks, less the wait for a snapshot.
        "coast_ms": (game::TOP_SPEED as u32 - 1) * game::TICK_MS,
        "smooth": true,
        "actions": "exactly_once",
        "max_speed": f64::from(game::TOP_SPEED) * 1000.0 / f64::from(game::TICK_MS),
        "max_datagram": game::MAX_DATAGRAM,
        "pushes": true,
        "leaves": true,
        "fuzz": true,
    })
}

/// Makes a node. The players come first, then the server.
pub fn node(config: &Value) -> Box<dyn Role> {
    let (node, server) = (number(&config["node"]), number(&config["players"]));
    if node == server {
        return Box::new(Server::default());
    }
    let client = Client::new(node);
    Box::new(Player { client, server })
}

impl Role for Server {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        for arrival in list(&request["receive"]) {
            self.receive(number(&arrival["from"]), &bytes(&arrival["packet"]));
        }
        for player in list(&request["push"]) {
            self.push(number(player));
        }
        for player in list(&request["leave"]) {
            self.remove(number(player));
        }
        let sends = self.tick(number(&request["now"]));
        json!({
            "send": Vec::from_iter(sends.iter().map(|(to, packet)| {
                json!({ "to": to, "packet": hex::encode(packet) })
            })),
            "entities": Vec::from_iter(self.avatars().iter().map(|(id, avatar)| {
                json!({ "id": id, "x": from_float(avatar.x), "actions": avatar.shots })
            })),
        })
    }
}

struct Player {
    client: Client,
    server: u8,
}

impl Role for Player {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let client = &mut self.client;
        for arrival in list(&request["receive"]) {
            client.receive(&bytes(&arrival["packet"]));
        }
        let direction = match request["move"].as_i64() {
            Some(1) => game::RIGHT,
            Some(-1) => game::LEFT,
            _ => 0,
        };
        let action = request["action"] == true;
        let accepted = client.give_input(direction | if action { game::FIRE } else { 0 });
        let mut reply = json!({
            "took": accepted && action,
            "send": [{ "to": self.server, "packet": hex::encode(client.tick()) }],
            "entities": Vec::from_iter(client.draw().iter().map(|(id, (x, shots))| {
                json!({ "id": id, "x": from_float(*x), "actions": shots })
            })),
        });
        if client.joined() {
            reply["own"] = client.player.into();
        }
        reply
    }
}
