//! A tickspec adapter: `hello`, `reset`, and the table of roles.

mod authority; // role: authority
mod clock; // role: stack rollback replica
mod codec; // role: codec
mod frame_buffer; // role: frame_buffer
mod lockstep_client; // role: lockstep_client
mod peers; // role: rollback
mod predictor; // role: predictor
mod relay; // role: stack
mod replica; // role: replica
mod role;
#[allow(dead_code, reason = "the relay is the `stack` here")] // role: none
mod rollback; // role: rollback
mod room; // role: room
mod stack; // role: stack
mod stdio;
mod track_game; // role: replica

use frame_buffer::FrameBuffer; // role: frame_buffer
use lockstep_client::Client; // role: lockstep_client
use role::{Make, text};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

fn roles() -> BTreeMap<&'static str, Make> {
    let mut roles = BTreeMap::<_, Make>::new();
    roles.insert("codec", |c| Box::new(codec::Codec::new(c))); // role: codec
    roles.insert("room", |c| Box::new(room::Room::new(c))); // role: room
    roles.insert("frame_buffer", |_| Box::new(FrameBuffer::default())); // role: frame_buffer
    roles.insert("lockstep_client", |c| Box::new(Client::new(c))); // role: lockstep_client
    roles.insert("authority", |c| Box::new(authority::Authority::new(c))); // role: authority
    roles.insert("predictor", |c| Box::new(predictor::Predictor::new(c))); // role: predictor
    roles.insert("stack", |c| clock::clocked(stack::node, c)); // role: stack
    roles.insert("replica", |c| clock::clocked(replica::node, c)); // role: replica
    // only for rollback: roles.insert("stack", |c| clock::clocked(rollback::node, c));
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
        // only for rollback: "stack": rollback::hello(),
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
