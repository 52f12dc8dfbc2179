//! The game, and its packets, which are JSON.

use serde::{Deserialize, Serialize};

use super::Kind::{self, *};
use crate::net::Packet;
use crate::roles::replica::Avatar;

pub const TICK_MS: u32 = 20;
pub const TIMEOUT_MS: u32 = 2000;
/// A player with so many unacknowledged commands must wait.
pub const MAX_PENDING: usize = 250;

/// Positions are in hundredths of a unit.
pub const SCALE: f64 = 100.0;
pub const ACCELERATION: i64 = 100;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub id: usize,
    pub x: i64,
    pub speed: i64,
    pub shots: u64,
}

/// A direction, and 1 for a shot.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Command(pub i8, pub u8);

impl Body {
    /// It reaches 2 units a tick, and stops within 8 ticks.
    pub fn apply(&mut self, Command(direction, shots): Command, acceleration: i64) {
        self.speed = self.speed / 2 + acceleration * i64::from(direction);
        self.x += self.speed;
        self.shots += u64::from(shots);
    }

    pub fn avatar(&self, x: f64) -> Avatar {
        Avatar {
            actions: Some(self.shots),
            ..Avatar::new(self.id, x / SCALE)
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Commands {
    /// The newest snapshot that the player has.
    pub seen: u64,
    pub first: u64,
    pub commands: Vec<Command>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub tick: u64,
    pub ack: u64,
    /// The id of the receiver's avatar.
    pub own: usize,
    pub ids: Vec<usize>,
    /// In a delta, only those that have changed.
    pub bodies: Vec<Body>,
}

impl Snapshot {
    pub fn body(&self, id: usize) -> Option<Body> {
        self.bodies.iter().find(|body| body.id == id).copied()
    }
}

/// How many ticks apart the snapshots are.
pub fn interval(kind: Kind) -> u64 {
    if kind == Sparse { 12 } else { 3 }
}

pub fn packet(to: usize, message: &impl Serialize, kind: Kind) -> Packet {
    let packet = serde_json::to_vec(message).expect("a message is JSON");
    Packet::new(to, packet).reliable(kind == Reliable)
}
