//! A player of the crates.

use std::collections::BTreeMap;

use serde_json::json;

use super::Kind::{self, *};
use super::Style;
use super::game::{Crates, Report, Snapshot, world_of};
use crate::base::to_json;
use crate::net::Packet;
use crate::roles::matches::NodeConfig;
use crate::roles::replica::{Replica, ReplicaReply, ReplicaStep};

const MOST_PENDING: usize = 64;
const PATIENCE_MS: u64 = 1000;

struct Command {
    number: u32,
    pick: u32,
    given_at: u64,
}

#[derive(Default)]
pub struct Client {
    kind: Kind,
    player: usize,
    server: usize,
    shown: Crates,
    /// What each snapshot that may yet be a baseline has left it with.
    had: BTreeMap<u32, Crates>,
    /// The crates that have gone, whose objects wait to be used again.
    pool: Crates,
    newest: u32,
    last_event: u32,
    commands: u32,
    pending: Vec<Command>,
    guesses: Vec<u32>,
}

impl Client {
    pub fn new(config: &NodeConfig, kind: Kind) -> Self {
        Self {
            kind,
            player: config.node,
            server: config.players,
            ..Self::default()
        }
    }

    fn receive(&mut self, snapshot: Snapshot, reply: &mut ReplicaReply) {
        for &event in &snapshot.events {
            if event > self.last_event || (self.kind == EventTwice && snapshot.number < self.newest)
            {
                reply.events.push(event.to_string());
                self.last_event = self.last_event.max(event);
            }
        }
        self.pending
            .retain(|command| command.number > snapshot.done);
        let is_stuck = |number: &u32| self.kind == GuessStays && snapshot.refused.contains(number);
        self.guesses
            .retain(|number| *number > snapshot.done || is_stuck(number));
        if snapshot.number > self.newest || self.kind == TakesStale {
            self.apply(snapshot);
        }
    }

    fn apply(&mut self, snapshot: Snapshot) {
        let keeps_baselines = self.kind.style() == Style::Acknowledged && self.kind != DeltaOnShown;
        if snapshot.baseline == 0 && self.kind != MergesRejoin {
            self.shown.clear();
        } else if snapshot.baseline > 0 && keeps_baselines {
            self.shown.clone_from(&self.had[&snapshot.baseline]);
        } else if self.newest == 0 && snapshot.baseline > 0 {
            return;
        }
        for id in snapshot.removed {
            self.pool.extend(
                self.shown
                    .remove_entry(&id)
                    .filter(|_| self.kind == DirtyPool),
            );
        }
        for (id, mut fields) in snapshot.replaced {
            let mut object = self.pool.remove(&id).unwrap_or_default();
            object.append(&mut fields);
            self.shown.insert(id, object);
        }
        for (id, mut fields) in snapshot.updated {
            match self.shown.get_mut(&id) {
                Some(object) => object.append(&mut fields),
                None => assert!(self.kind != UnknownPanic, "no such crate"),
            }
        }
        self.newest = self.newest.max(snapshot.number);
        if keeps_baselines {
            self.had.insert(snapshot.number, self.shown.clone());
            self.had.retain(|&number, _| number >= snapshot.baseline);
        }
    }
}

impl Replica for Client {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        if step.rejoin {
            *self = Self {
                kind: self.kind,
                player: self.player,
                server: self.server,
                shown: std::mem::take(&mut self.shown),
                ..Self::default()
            };
        }
        for change in step.changes.iter().take(MOST_PENDING - self.pending.len()) {
            self.commands += 1;
            self.pending.push(Command {
                number: self.commands,
                pick: change.pick,
                given_at: step.now,
            });
            self.guesses.push(self.commands);
            reply
                .commands
                .push(format!("{}-{}", self.player, self.commands));
        }
        for snapshot in step
            .receive
            .iter()
            .filter_map(|incoming| serde_json::from_slice(&incoming.packet).ok())
        {
            self.receive(snapshot, &mut reply);
        }
        if self.kind == CommandUnsent {
            for command in self
                .pending
                .extract_if(.., |command| step.now > command.given_at + PATIENCE_MS)
            {
                self.guesses.retain(|&number| number != command.number);
            }
        }
        let has_news = !step.receive.is_empty() || !self.pending.is_empty();
        if has_news || self.newest == 0 {
            let commands = self
                .pending
                .iter()
                .map(|command| (command.number, command.pick));
            let report = Report {
                newest: self.newest,
                last_event: self.last_event,
                commands: commands.collect(),
            };
            reply
                .send
                .push(Packet::new(self.server, to_json(&report).to_string()));
        }
        if self.newest > 0 && (has_news || self.kind == CommandUnsent) {
            let mut world = world_of(&self.shown);
            world.extend(
                self.guesses
                    .iter()
                    .map(|number| (format!("?{number}"), json!({}))),
            );
            reply.world = Some(world);
        }
        reply
    }
}
