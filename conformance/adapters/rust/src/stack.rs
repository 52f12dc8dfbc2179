//! Wraps the netcode in `relay.rs` as the `stack` role (spec/stack.md).

use crate::relay::{Client, MAX_PLAYERS, REJOIN_MS, Server, TIMEOUT_MS};
use crate::role::{Role, bytes, list, number};
use serde_json::{Value, json};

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
        "rejoins": ["resume", "restart"],
        "rejoin_ms": REJOIN_MS,
    })
}

/// Makes a node. The players come first, then the server, then the spectators.
pub fn node(config: &Value) -> Box<dyn Role> {
    let (node, players) = (number(&config["node"]), number(&config["players"]));
    if node == players {
        Box::new(Server::new(players))
    } else {
        Box::new(ClientSteps {
            client: Client::new(players),
            seat: (node < players).then_some(node),
            server: players,
        })
    }
}

fn send(to: usize, connection: u32, packet: &[u8], label: &str) -> Value {
    json!({ "to": to, "connection": connection, "packet": hex::encode(packet), "label": label })
}

impl Role for Server {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let now = number(&request["now"]);
        for entry in list(&request["receive"]) {
            let from = number(&entry["from"]);
            let connection = number(&entry["connection"]);
            self.receive(now, from, connection, &bytes(&entry["packet"]));
        }
        let packets = self.tick(now, request["end"] == true);
        let sends = packets
            .iter()
            .map(|(to, connection, packet)| send(*to, *connection, packet, "frames"));
        json!({ "send": Vec::from_iter(sends) })
    }
}

struct ClientSteps {
    client: Client,
    /// A spectator has none.
    seat: Option<usize>,
    server: usize,
}

impl Role for ClientSteps {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        assert_eq!(op, "step", "unknown op");
        let (now, leaving) = (number(&request["now"]), request["leave"] == true);
        // A restart needs nothing, since it makes a new node.
        if request["rejoin"] == true {
            self.client.resume();
        }
        let mut confirmed = Vec::new();
        for entry in list(&request["receive"]) {
            for frame in self.client.receive(now, &bytes(&entry["packet"])) {
                let inputs = Vec::from_iter(frame.inputs.iter().map(|&token| [token]));
                confirmed
                    .push(json!({ "frame": frame.number, "inputs": inputs, "hash": frame.state }));
            }
        }
        let Some(packet) = self.client.tick(now, number(&request["input"]), leaving) else {
            return json!({ "state": "disconnected" });
        };
        json!({
            "state": if self.client.connected { "playing" } else { "connecting" },
            "seat": self.seat,
            "took": self.seat.is_some(),
            "send": [send(self.server, 0, &packet, if leaving { "leave" } else { "report" })],
            "confirmed": confirmed,
            "finished": self.client.finished,
        })
    }
}
