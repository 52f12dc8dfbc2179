//! The authority chapter: the snapshot server.

#[allow(
    dead_code,
    clippy::duplicate_mod,
    reason = "each role includes the chapters that it needs"
)]
#[path = "arena.rs"]
mod arena;

use crate::role::{Role, bytes, number};
use arena::{Arena, ClientPacket, Command, MAX_COMMANDS, ServerPacket, Snapshot};
use prost::Message;
use serde_json::{Value, json};
use std::collections::VecDeque;

const MAX_QUEUE: usize = 128;
const MAX_CREDIT: usize = 128;
const MAX_PER_TICK: usize = 4;

#[derive(Clone, Default)]
struct Player {
    ack: u32,
    queue: VecDeque<Command>,
    credit: usize,
}

pub struct Authority {
    arena: Arena,
    players: Vec<Player>,
    ticks: u32,
}

impl Authority {
    pub fn new(config: &Value) -> Self {
        let count = number(&config["players"]);
        let players = vec![Player::default(); count as usize];
        Self {
            arena: Arena::new(count),
            players,
            ticks: 0,
        }
    }

    fn receive(&mut self, player: usize, datagram: &[u8]) {
        // authority.packet.drop
        let Ok(ClientPacket {
            commands: Some(packet),
        }) = ClientPacket::decode(datagram)
        else {
            return;
        };
        if packet.first == 0 || packet.commands.len() > MAX_COMMANDS {
            return;
        }
        // authority.queue.order, authority.queue.bound
        let Player { ack, queue, .. } = &mut self.players[player];
        for (number, command) in (u64::from(packet.first)..).zip(packet.commands) {
            if number == u64::from(*ack) + queue.len() as u64 + 1 && queue.len() < MAX_QUEUE {
                queue.push_back(command);
            }
        }
    }

    /// Returns a datagram for each player.
    fn tick(&mut self) -> Vec<Vec<u8>> {
        self.ticks += 1;
        // authority.credit.earn, authority.credit.limit
        for (index, player) in (0..).zip(&mut self.players) {
            player.credit = MAX_CREDIT.min(player.credit + 1);
            let count = player.queue.len().min(player.credit).min(MAX_PER_TICK);
            for command in player.queue.drain(..count) {
                self.arena.apply(index, &command);
                player.credit -= 1;
                player.ack += 1;
            }
        }
        // authority.tick.income
        for index in 0..self.players.len() as u32 {
            self.arena.earn(index, 1);
        }
        // authority.snapshot.everyone
        self.players
            .iter()
            .map(|player| self.snapshot(player))
            .collect()
    }

    /// authority.snapshot.ack, authority.snapshot.state
    fn snapshot(&self, player: &Player) -> Vec<u8> {
        let snapshot = Snapshot {
            tick: self.ticks,
            ack: player.ack,
            queued: player.queue.len() as u32,
            units: self.arena.units.clone(),
            resources: self.arena.resources.clone(),
        };
        ServerPacket {
            snapshot: Some(snapshot),
        }
        .encode_to_vec()
    }
}

impl Role for Authority {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        match op {
            "receive" => {
                self.receive(number(&request["player"]), &bytes(&request["packet"]));
                json!({})
            }
            "tick" => {
                let entry =
                    |(player, data)| json!({ "player": player, "packet": hex::encode(data) });
                json!({ "send": Value::from_iter(self.tick().into_iter().enumerate().map(entry)) })
            }
            _ => panic!("unknown op: {op}"),
        }
    }
}
