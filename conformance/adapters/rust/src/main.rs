//! A tickspec adapter: `hello`, `reset`, and the table of roles.

mod authority; // role: authority
mod codec; // role: codec
mod frame_buffer; // role: frame_buffer
mod lockstep_client; // role: lockstep_client
mod predictor; // role: predictor
mod relay; // role: stack
mod replica; // role: replica
mod role;
mod room; // role: room
mod stack; // role: stack
mod stdio;
mod track_game; // role: replica

use role::{Role, text};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

use frame_buffer::FrameBuffer; // role: frame_buffer
use lockstep_client::Client; // role: lockstep_client

/// Makes a role from its configuration.
type Make = fn(&Value) -> Box<dyn Role>;

fn roles() -> BTreeMap<&'static str, Make> {
    let mut roles = BTreeMap::<_, Make>::new();
    roles.insert("codec", |c| Box::new(codec::Codec::new(c))); // role: codec
    roles.insert("room", |c| Box::new(room::Room::new(c))); // role: room
    roles.insert("frame_buffer", |_| Box::new(FrameBuffer::default())); // role: frame_buffer
    roles.insert("lockstep_client", |c| Box::new(Client::new(c))); // role: lockstep_client
    roles.insert("authority", |c| Box::new(authority::Authority::new(c))); // role: authority
    roles.insert("predictor", |c| Box::new(predictor::Predictor::new(c))); // role: predictor
    roles.insert("stack", stack::node); // role: stack
    roles.insert("replica", replica::node); // role: replica
    roles
}

fn hello() -> Value {
    json!({
        "protocol": 1,
        "name": "rust",
        "packets": "bytes",
        "roles": Vec::from_iter(roles().keys()),
        "features": BTreeSet::<&str>::from([
            "repair_budget", "kick", "end", "arbiter", // role: room
            "arbiter", // role: lockstep_client
        ]),
        "stack": stack::hello(), // role: stack
        "replica": replica::hello(), // role: replica
    })
}

fn main() -> std::io::Result<()> {
    // By the `node` of their requests, which only `many_nodes` brings.
    let mut running = BTreeMap::new();
    stdio::serve(|request| match text(&request["op"]) {
        "hello" => hello(),
        "reset" => {
            let make = *roles().get(text(&request["role"])).expect("unknown role");
            running.insert(request["node"].as_u64(), make(&request["config"]));
            json!({})
        }
        op => running
            .get_mut(&request["node"].as_u64())
            .expect("a step before reset")
            .step(op, request),
    })
}
