//! The game's server.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::Kind::{self, *};
use super::game::{ACCELERATION, Body, Command, Commands, MAX_PENDING, Snapshot, interval, packet};
use crate::roles::replica::{Hidden, Replica, ReplicaReply, ReplicaStep};

/// Enough for every command that a player can have waiting.
const MAX_CREDIT: u64 = MAX_PENDING as u64;
const CAPPED_CREDIT: u64 = 200;
const KEYFRAME_TICKS: u64 = 999;
const PUSH: i64 = 1500;
/// Players start 5,000 apart.
const SIGHT: i64 = 7000;
const MOST_NODES: usize = 10;

#[derive(Default)]
struct Seat {
    body: Body,
    changed_at: u64,
    /// The newest snapshot that its player is taken to have.
    seen: u64,
    /// The number of the last command that was queued.
    newest: u64,
    queue: VecDeque<Command>,
    credit: u64,
    held: i8,
}

pub struct Server {
    kind: Kind,
    tick: u64,
    seats: BTreeMap<usize, Seat>,
    gone: BTreeSet<usize>,
    cloaked: BTreeSet<usize>,
}

impl Server {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            tick: 100,
            seats: BTreeMap::new(),
            gone: BTreeSet::new(),
            cloaked: BTreeSet::new(),
        }
    }

    /// A player has a new connection, and numbers its commands from 1 again.
    pub fn reconnect(&mut self, player: usize) {
        let Some(old) = self.seats.remove(&player) else {
            return;
        };
        let mut seat = Seat {
            body: old.body,
            changed_at: old.changed_at,
            credit: old.credit,
            ..Seat::default()
        };
        match self.kind {
            StaleSequence => seat.newest = old.newest,
            StaleBaseline => seat.seen = old.seen,
            Respawns | SecondAvatar => {
                seat.body = Body {
                    id: self.tick as usize * MOST_NODES + player,
                    ..Body::default()
                };
                seat.changed_at = self.tick;
            }
            _ => {}
        }
        if self.kind == SecondAvatar {
            self.seats.insert(seat.body.id, old);
        }
        self.seats.insert(player, seat);
    }

    fn receive(
        &mut self,
        player: usize,
        Commands {
            seen,
            first,
            commands,
        }: Commands,
    ) {
        let kind = self.kind;
        let tick = self.tick;
        if self.gone.contains(&player) && kind != Rejoins {
            return assert!(kind != LeaverPanic, "no such player");
        }
        let is_free = |id: &usize| self.seats.values().all(|seat| seat.body.id != *id);
        let id = (0..)
            .take(self.seats.len() + 1)
            .find(is_free)
            .filter(|_| kind == ReusesIds)
            .unwrap_or(player);
        let seat = self.seats.entry(player).or_insert_with(|| Seat {
            body: Body {
                id,
                x: 5000 * (player as i64 + 1),
                ..Body::default()
            },
            changed_at: tick,
            seen: if kind == NoBaseline { tick - 1 } else { 0 },
            ..Seat::default()
        });
        seat.seen = seat.seen.max(seen);
        if kind == DoubleShot && first + commands.len() as u64 == seat.newest + 1 {
            seat.body.shots += commands.last().map_or(0, |command| command.1.into());
        }
        for (number, command) in (first..).zip(commands) {
            let number = match kind {
                ByteSequence => number % (1 << 8),
                WordSequence => number % (1 << 16),
                _ => number,
            };
            let skips = matches!(kind, HeldKeys | SkipsHoles | LostShot) && number > seat.newest;
            if number == seat.newest + 1 || skips {
                seat.newest = number;
                seat.queue.push_back(command);
            }
        }
    }

    fn advance(&mut self, pushed: &[usize]) {
        for (player, seat) in &mut self.seats {
            let before = seat.body;
            if self.kind == HeldKeys {
                let shots = seat.queue.iter().map(|command| u64::from(command.1));
                seat.body.shots += shots.sum::<u64>();
                seat.held = seat
                    .queue
                    .drain(..)
                    .next_back()
                    .map_or(seat.held, |command| command.0);
                seat.body.apply(Command(seat.held, 0), ACCELERATION);
            }
            let most_credit = match self.kind {
                CappedCredit => CAPPED_CREDIT,
                // Its players never wait, so a backlog is as long as the outage.
                Reliable => u64::MAX,
                _ => MAX_CREDIT,
            };
            seat.credit = most_credit.min(seat.credit + 1);
            let most = match self.kind {
                TrustsClock | Unguarded | PerFrame => u64::MAX,
                NoCatchUp => 1,
                _ => seat.credit.min(4),
            };
            let count = most.min(seat.queue.len() as u64);
            seat.credit = seat.credit.saturating_sub(count);
            for command in seat.queue.drain(..count as usize) {
                seat.body.apply(command, ACCELERATION);
            }
            seat.body.x -= if pushed.contains(player) { PUSH } else { 0 };
            if seat.body != before {
                seat.changed_at = self.tick;
            }
        }
    }

    fn hides(&self, other: &Seat, from: &Seat) -> bool {
        let is_far = self.kind == Interest && (other.body.x - from.body.x).abs() > SIGHT;
        is_far || (self.cloaked.contains(&other.body.id) && other.body.id != from.body.id)
    }

    fn hidden(&self) -> Hidden {
        let hidden_from = |seat| {
            self.seats
                .values()
                .filter(move |other| self.hides(other, seat))
                .map(|other| other.body.id.to_string())
        };
        self.seats
            .iter()
            .map(|(&player, seat)| (player, hidden_from(seat).collect()))
            .collect()
    }

    fn snapshot(&self, seat: &Seat) -> Snapshot {
        let is_delta = matches!(
            self.kind,
            Deltas | LostDelta | NoBaseline | Sessions | StaleBaseline
        ) || (self.kind == RareKeyframes
            && seat.newest > 0
            && !self.tick.is_multiple_of(KEYFRAME_TICKS));
        let visible = || self.seats.values().filter(|other| !self.hides(other, seat));
        let news = visible().filter(|other| !is_delta || other.changed_at > seat.seen);
        let rounded = |other: &Seat| match self.kind {
            Rounds => Body {
                x: (other.body.x + 5).div_euclid(10) * 10,
                ..other.body
            },
            _ => other.body,
        };
        Snapshot {
            tick: self.tick,
            ack: seat.newest - seat.queue.len() as u64,
            own: seat.body.id,
            ids: visible().map(|seat| seat.body.id).collect(),
            bodies: news.map(rounded).collect(),
        }
    }
}

impl Replica for Server {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        self.tick += 1;
        for change in &step.changes {
            let id = change.pick as usize % self.seats.len().max(1);
            if change.what == "cloak" {
                self.cloaked.insert(id);
            } else {
                self.cloaked.remove(&id);
            }
        }
        for incoming in &step.receive {
            if let Ok(commands) = serde_json::from_slice(&incoming.packet) {
                self.receive(incoming.from, commands);
            }
        }
        self.gone.extend(&step.leave);
        self.seats.retain(|id, _| !step.leave.contains(id));
        self.advance(&step.push);

        let mut reply = ReplicaReply::default();
        if matches!(self.kind, Interest | Cloaks | RegainedJerky) {
            reply.hidden = Some(self.hidden());
        }
        for (&id, seat) in &self.seats {
            reply.disconnected |= self.kind == KicksIdle && self.tick > seat.changed_at + 400;
            reply.entities.push(seat.body.avatar(seat.body.x as f64));
            if self.tick.is_multiple_of(interval(self.kind)) {
                reply.send.push(packet(id, &self.snapshot(seat), self.kind));
            }
        }
        if self.kind == Unordered && self.tick.is_multiple_of(2) {
            reply.entities.reverse();
        }
        if matches!(self.kind, LostDelta | RareKeyframes) && !reply.send.is_empty() {
            self.seats
                .values_mut()
                .for_each(|seat| seat.seen = self.tick);
        }
        reply
    }
}
