//! The game's player: its commands, and the prediction of its own avatar.

use std::collections::VecDeque;

use super::Kind::{self, *};
use super::game::{
    ACCELERATION, Body, Command, Commands, MAX_PENDING, Snapshot, TIMEOUT_MS, packet,
};
use super::view::{KEPT, View};
use crate::roles::matches::NodeConfig;
use crate::roles::replica::{Replica, ReplicaReply, ReplicaStep};

pub struct Player {
    kind: Kind,
    server: usize,
    view: View,
    own: Option<Body>,
    /// What is left of a correction.
    offset: f64,
    /// The unacknowledged commands, and the number of the last.
    pending: VecDeque<Command>,
    newest: u64,
    delayed: VecDeque<i8>,
    /// The times of its last step, and of its last packet.
    clock: Option<u64>,
    heard_at: Option<u64>,
}

impl Player {
    pub fn new(config: &NodeConfig, kind: Kind) -> Self {
        Self {
            kind,
            server: config.players,
            view: View::new(kind),
            own: None,
            offset: 0.0,
            pending: VecDeque::new(),
            newest: 0,
            delayed: vec![0; if kind == InputDelay { 3 } else { 0 }].into(),
            clock: None,
            heard_at: None,
        }
    }

    fn acceleration(&self) -> i64 {
        if self.kind == SlowPrediction {
            ACCELERATION * 9 / 10
        } else {
            ACCELERATION
        }
    }

    fn receive(&mut self, mut snapshot: Snapshot) {
        let newest = self.view.newest();
        let is_stale = newest.is_some_and(|newest| snapshot.tick <= newest.tick);
        let whole = snapshot
            .ids
            .iter()
            .filter_map(|&id| snapshot.body(id).or_else(|| newest?.body(id)));
        snapshot.bodies = whole.collect();
        if let Some(body) = snapshot
            .body(snapshot.own)
            .filter(|_| !is_stale || self.kind == ReconcilesStale)
        {
            self.reconcile(body, snapshot.ack);
        }
        self.view.take(snapshot, is_stale);
    }

    fn reconcile(&mut self, mut body: Body, ack: u64) {
        let unacknowledged = self.newest.saturating_sub(ack) as usize;
        let kept = unacknowledged + usize::from(self.kind == AckTooLow);
        self.pending
            .drain(..self.pending.len().saturating_sub(kept));
        let mut replay = Vec::from(self.pending.clone());
        match self.kind {
            AckTooHigh => drop(replay.drain(..replay.len().min(1))),
            ShortHistory => drop(replay.drain(..replay.len().saturating_sub(16))),
            AckWrap if ack >> 16 < self.newest >> 16 => replay.clear(),
            ReversedReplay => replay.reverse(),
            ReplayedShots => body.shots = self.own.map_or(0, |own| own.shots),
            NoCorrection if self.own.is_some() => return,
            _ => {}
        }
        for command in replay {
            body.apply(command, self.acceleration());
        }
        if let Some(before) = self.own.replace(body).filter(|_| self.kind == Glides) {
            self.offset += (before.x - body.x) as f64;
        }
    }

    /// Makes this tick's command, and returns whether it has the action.
    fn command(&mut self, step: &ReplicaStep) -> bool {
        // A player whose commands may be lost cannot wait for them.
        let is_full = self.pending.len() >= MAX_PENDING && !self.sends_once();
        let acceleration = self.acceleration();
        let Some(own) = self.own.as_mut().filter(|_| !is_full) else {
            return false;
        };
        self.delayed.extend(step.direction);
        let command = Command(self.delayed.pop_front().unwrap_or(0), step.action.into());
        own.apply(command, acceleration);
        self.pending.push_back(command);
        self.newest += 1;
        step.action
    }

    fn sends_once(&self) -> bool {
        matches!(self.kind, HeldKeys | SkipsHoles | LostShot | Reliable)
    }

    fn commands(&self) -> Commands {
        let (skipped, most) = match self.kind {
            _ if self.sends_once() => (self.pending.len().saturating_sub(1), 1),
            NoResend => (self.pending.len().saturating_sub(3), 3),
            SendsBacklog => (0, usize::MAX),
            _ => (0, 64),
        };
        Commands {
            seen: self.view.newest().map_or(0, |newest| newest.tick),
            first: self.newest + 1 - (self.pending.len() - skipped) as u64,
            commands: self
                .pending
                .iter()
                .skip(skipped)
                .take(most)
                .copied()
                .collect(),
        }
    }
}

impl Replica for Player {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let before = self.clock.replace(step.now);
        self.view.advance(step.now - before.unwrap_or(step.now));
        assert!(
            self.kind != LongPausePanic || step.receive.len() <= KEPT,
            "the buffer has no snapshot that old"
        );
        for incoming in &step.receive {
            if let Ok(snapshot) = serde_json::from_slice(&incoming.packet) {
                self.receive(snapshot);
                self.heard_at = Some(step.now);
            }
        }
        let mut reply = ReplicaReply {
            took: self.command(step),
            entities: self.view.avatars(),
            ..ReplicaReply::default()
        };
        if self.kind != OneGreeting || before.is_none() || self.own.is_some() {
            reply
                .send
                .push(packet(self.server, &self.commands(), self.kind));
        }
        self.offset *= 0.8;
        if let Some(own) = self.own {
            reply.own = Some(own.id.to_string());
            reply.world = matches!(self.kind, Cloaks | RegainedJerky).then(Default::default);
            if !matches!(self.kind, Waits | NoPrediction | NoResend) {
                reply
                    .entities
                    .retain(|avatar| Some(&avatar.id) != reply.own.as_ref());
                reply.entities.push(own.avatar(own.x as f64 + self.offset));
            }
        }
        let silence = step.now - *self.heard_at.get_or_insert(step.now);
        reply.disconnected = match self.kind {
            TimesOut => silence >= TIMEOUT_MS.into(),
            HastyTimeout => silence >= (TIMEOUT_MS / 4).into(),
            _ => false,
        };
        reply
    }
}
