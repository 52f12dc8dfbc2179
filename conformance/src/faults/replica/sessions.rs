//! Timeouts, connections and frames of any length, round the game's server and its player.

use std::collections::BTreeMap;

use super::Kind::{self, *};
use super::game::{TICK_MS, TIMEOUT_MS};
use super::{player, server};
use crate::contract::{Declared, ReplicaProfile, Setting, WithWorld};
use crate::net::{Incoming, Rejoins};
use crate::roles::matches::NodeConfig;
use crate::roles::replica::{Replica, ReplicaReply, ReplicaStep};

const REJOIN_MS: u32 = 8000;
/// A player who has been paused makes up for no more ticks than this.
const MOST_TICKS_AT_ONCE: u64 = 4;

fn rejoins(kind: Kind) -> bool {
    !matches!(kind, DropsSilent | Zombie)
}

pub fn declared(kind: Kind, mut profile: ReplicaProfile) -> Declared<ReplicaProfile, WithWorld> {
    profile.timeout_ms = Some(TIMEOUT_MS);
    profile.frame_ms = Some([7, 50]);
    if rejoins(kind) {
        profile.rejoins = Rejoins::BOTH;
        profile.rejoin_ms = Some(REJOIN_MS);
    }
    if kind == PerFrame {
        profile.max_speed = None;
    }
    let setting = Setting::new([true, false]).per_node().live();
    Declared {
        settings: [("shadows".to_owned(), setting)].into(),
        ..profile.into()
    }
}

pub fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Replica> {
    if config.node == config.players {
        return Box::new(Server {
            kind,
            game: server::Server::new(kind),
            sessions: BTreeMap::new(),
        });
    }
    Box::new(Player {
        kind,
        game: player::Player::new(config, kind),
        config: config.clone(),
        next_tick: None,
        inbox: Vec::new(),
        heard_at: None,
        has_timed_out: false,
        shown: ReplicaReply::default(),
    })
}

#[derive(Default)]
struct Session {
    connection: u32,
    heard_at: u64,
    is_closed: bool,
    has_ended: bool,
}

struct Server {
    kind: Kind,
    game: server::Server,
    sessions: BTreeMap<usize, Session>,
}

impl Server {
    /// Whether the game is to have a packet.
    fn admit(&mut self, incoming: &Incoming, now: u64) -> bool {
        let session = self.sessions.entry(incoming.from).or_default();
        if incoming.connection > session.connection {
            session.connection = incoming.connection;
            session.is_closed = false;
            self.game.reconnect(incoming.from);
        }
        session.heard_at = now;
        !session.is_closed && !session.has_ended
    }
}

impl Replica for Server {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut step = step.clone();
        step.receive
            .retain(|incoming| self.admit(incoming, step.now));
        for &player in &step.leave {
            self.sessions.entry(player).or_default().has_ended = true;
        }
        let patience_ms = if rejoins(self.kind) {
            REJOIN_MS
        } else {
            TIMEOUT_MS
        };
        let mut has_given_up = false;
        for (&player, session) in &mut self.sessions {
            let mut closes = step.closed.iter().filter(|closed| closed.node == player);
            session.is_closed |= closes
                .any(|closed| closed.connection == session.connection || self.kind == LateClose);
            if !session.has_ended && step.now - session.heard_at >= patience_ms.into() {
                session.has_ended = true;
                has_given_up = true;
                if !matches!(self.kind, Zombie | Limbo | KeepsTimedOut) {
                    step.leave.push(player);
                }
            }
        }
        let mut reply = self.game.step(&step);
        reply.disconnected = has_given_up;
        reply.send.retain_mut(|packet| {
            let session = self.sessions.get(&packet.to);
            packet.connection = session.map(|session| session.connection);
            session.is_some_and(|session| !session.has_ended || self.kind != KeepsTimedOut)
        });
        reply
    }
}

/// It steps the game once in each tick of its own clock, however long its frames are.
struct Player {
    kind: Kind,
    config: NodeConfig,
    game: player::Player,
    next_tick: Option<u64>,
    inbox: Vec<Incoming>,
    heard_at: Option<u64>,
    has_timed_out: bool,
    /// Its reply of the last tick.
    shown: ReplicaReply,
}

impl Player {
    fn ticks_due(&mut self, now: u64) -> Vec<u64> {
        let tick = u64::from(TICK_MS);
        let first = self
            .next_tick
            .unwrap_or(now)
            .max(now.saturating_sub((MOST_TICKS_AT_ONCE - 1) * tick));
        let ticks = Vec::from_iter((first..=now).step_by(tick as usize));
        self.next_tick = Some(first + tick * ticks.len() as u64);
        if self.kind == PerFrame {
            vec![now]
        } else {
            ticks
        }
    }
}

impl Replica for Player {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        assert!(
            self.kind != RetunePanic || step.settings.is_empty() || self.shown.own.is_none(),
            "the view has been made"
        );
        if step.rejoin {
            self.game = player::Player::new(&self.config, self.kind);
            self.inbox.clear();
            self.shown = ReplicaReply::default();
            self.has_timed_out = false;
        }
        if step.rejoin || !step.receive.is_empty() {
            self.heard_at = Some(step.now);
        }
        self.has_timed_out |=
            step.now - *self.heard_at.get_or_insert(step.now) >= TIMEOUT_MS.into();
        let mut reply = ReplicaReply::default();
        self.inbox.extend(step.receive.iter().cloned());
        for now in self
            .ticks_due(step.now)
            .into_iter()
            .filter(|_| !self.has_timed_out)
        {
            self.shown = self.game.step(&ReplicaStep {
                now,
                receive: std::mem::take(&mut self.inbox),
                direction: step.direction,
                action: step.action && !reply.took,
                ..ReplicaStep::default()
            });
            reply.took |= self.shown.took;
            reply.send.append(&mut self.shown.send);
        }
        ReplicaReply {
            entities: self.shown.entities.clone(),
            own: self.shown.own.clone(),
            disconnected: self.has_timed_out,
            ..reply
        }
    }
}
