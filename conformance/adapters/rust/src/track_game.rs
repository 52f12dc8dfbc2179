//! A small snapshot game: players run along a track, and fire shots.
//!
//! The host hands each datagram to `receive`, and calls `tick` every `TICK_MS` for the ones to
//! send. Players are numbered from 0, and each joins with its first datagram. Datagrams are
//! little-endian:
//!
//! - To the server, in every tick: u32 number of the first command, and u8 buttons of each.
//! - To a player, every third tick: u32 time, u32 number of its last command that ran, and for
//!   each avatar u8 player, i32 x, i8 speed, u32 shots.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub const TICK_MS: u32 = 20;
pub const MAX_PLAYERS: u8 = 4;
pub const LEFT: u8 = 1;
pub const RIGHT: u8 = 2;
pub const FIRE: u8 = 4;
/// Units in a tick. Speed changes by 1 in a tick.
pub const TOP_SPEED: i8 = 3;
const PUSH_DISTANCE: i32 = 50;
const SNAPSHOT_TICKS: u32 = 3;
/// How far behind the newest snapshot other players are drawn.
const PLAYBACK_DELAY_MS: u32 = 100;
/// A player with this many unacknowledged commands must wait.
const MAX_PENDING: usize = 64;
/// Enough to run a whole backlog at once after an outage.
const MAX_CREDIT: usize = MAX_PENDING;
pub const MAX_DATAGRAM: usize = 4 + MAX_PENDING;

#[derive(Clone, Copy, Default)]
pub struct Avatar {
    pub x: i32,
    pub speed: i8,
    pub shots: u32,
}

impl Avatar {
    /// Runs one command. The server and the prediction share this.
    fn simulate(&mut self, buttons: u8) {
        let held = |button| buttons & button != 0;
        let wanted = TOP_SPEED * (i8::from(held(RIGHT)) - i8::from(held(LEFT)));
        self.speed += wanted.saturating_sub(self.speed).signum();
        self.x = self.x.saturating_add(self.speed.into());
        self.shots = self.shots.saturating_add(held(FIRE).into());
    }
}

struct Command {
    number: u32,
    buttons: u8,
}

struct Snapshot {
    time: u32,
    ack: u32,
    /// By player.
    avatars: BTreeMap<u8, Avatar>,
}

impl Snapshot {
    fn encode(&self) -> Vec<u8> {
        let mut datagram = [self.time.to_le_bytes(), self.ack.to_le_bytes()].concat();
        for (&player, avatar) in &self.avatars {
            datagram.push(player);
            datagram.extend(avatar.x.to_le_bytes());
            datagram.extend(avatar.speed.to_le_bytes());
            datagram.extend(avatar.shots.to_le_bytes());
        }
        datagram
    }

    fn decode(mut rest: &[u8]) -> Option<Self> {
        let time = u32::from_le_bytes(take(&mut rest)?);
        let ack = u32::from_le_bytes(take(&mut rest)?);
        let mut avatars = BTreeMap::new();
        while let Some([player]) = take(&mut rest) {
            let x = i32::from_le_bytes(take(&mut rest)?);
            let speed = i8::from_le_bytes(take(&mut rest)?);
            let shots = u32::from_le_bytes(take(&mut rest)?);
            avatars.insert(player, Avatar { x, speed, shots });
        }
        Some(Self { time, ack, avatars })
    }
}

/// Takes the next `N` bytes, if there are that many.
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

/// What the server knows of a player.
struct Member {
    avatar: Avatar,
    /// The number of the last command that ran.
    ack: u32,
    /// Each command costs 1, and each tick earns 1.
    credit: usize,
}

#[derive(Default)]
pub struct Server {
    members: BTreeMap<u8, Member>,
    /// So that a delayed datagram brings nobody back.
    gone: BTreeSet<u8>,
    ticks: u32,
}

impl Server {
    pub fn receive(&mut self, player: u8, mut datagram: &[u8]) {
        if player >= MAX_PLAYERS || self.gone.contains(&player) {
            return;
        }
        let Some(first) = take(&mut datagram).map(u32::from_le_bytes) else {
            return;
        };
        let member = self.members.entry(player).or_insert(Member {
            avatar: Avatar {
                x: 100 * (i32::from(player) + 1),
                ..Avatar::default()
            },
            ack: 0,
            credit: MAX_CREDIT,
        });
        for (number, &buttons) in (first..=u32::MAX).zip(datagram) {
            // Commands run once and in order. One that must wait will be sent again.
            if number == member.ack + 1 && member.credit > 0 {
                member.avatar.simulate(buttons);
                member.ack = number;
                member.credit -= 1;
            }
        }
    }

    pub fn push(&mut self, player: u8) {
        if let Some(member) = self.members.get_mut(&player) {
            member.avatar.x += PUSH_DISTANCE;
        }
    }

    pub fn remove(&mut self, player: u8) {
        self.members.remove(&player);
        self.gone.insert(player);
    }

    pub fn avatars(&self) -> BTreeMap<u8, Avatar> {
        let members = self.members.iter();
        members.map(|(&player, m)| (player, m.avatar)).collect()
    }

    /// Returns each datagram to send, with its player.
    pub fn tick(&mut self, now: u32) -> Vec<(u8, Vec<u8>)> {
        for member in self.members.values_mut() {
            member.credit = MAX_CREDIT.min(member.credit + 1);
        }
        self.ticks += 1;
        let mut sends = Vec::new();
        if self.ticks.is_multiple_of(SNAPSHOT_TICKS) {
            for (&player, member) in &self.members {
                let (time, ack, avatars) = (now, member.ack, self.avatars());
                sends.push((player, Snapshot { time, ack, avatars }.encode()));
            }
        }
        sends
    }
}

#[derive(Default)]
pub struct Client {
    pub player: u8,
    predicted: Avatar,
    /// Those that the server has not acknowledged.
    pending: Vec<Command>,
    next_number: u32,
    /// Oldest first.
    snapshots: VecDeque<Snapshot>,
    /// The server's time at which other players are drawn.
    playback: u32,
}

impl Client {
    pub fn new(player: u8) -> Self {
        Self {
            player,
            next_number: 1,
            ..Self::default()
        }
    }

    pub fn joined(&self) -> bool {
        !self.snapshots.is_empty()
    }

    pub fn receive(&mut self, datagram: &[u8]) {
        let Some(snapshot) = Snapshot::decode(datagram) else {
            return;
        };
        let Some(&own) = snapshot.avatars.get(&self.player) else {
            return;
        };
        let newest = self.snapshots.back();
        if newest.is_some_and(|newest| snapshot.time <= newest.time) {
            return;
        }

        // Start again from the server's avatar, and replay what it has yet to run.
        self.pending.retain(|command| command.number > snapshot.ack);
        self.predicted = own;
        for command in &self.pending {
            self.predicted.simulate(command.buttons);
        }
        self.snapshots.push_back(snapshot);
    }

    /// Call it once in a tick. Returns false if the player must wait.
    pub fn give_input(&mut self, buttons: u8) -> bool {
        if !self.joined() || self.pending.len() >= MAX_PENDING {
            return false;
        }
        let number = self.next_number;
        self.pending.push(Command { number, buttons });
        self.next_number += 1;
        self.predicted.simulate(buttons);
        true
    }

    /// Returns the datagram for the server, which repeats every pending command.
    pub fn tick(&mut self) -> Vec<u8> {
        self.advance_playback();
        let first = self.next_number - self.pending.len() as u32;
        let mut datagram = first.to_le_bytes().to_vec();
        datagram.extend(self.pending.iter().map(|command| command.buttons));
        datagram
    }

    /// Waits at the newest snapshot in an outage, and catches up after it.
    fn advance_playback(&mut self) {
        let Some(newest) = self.snapshots.back().map(|snapshot| snapshot.time) else {
            return;
        };
        self.playback = self.playback.saturating_add(TICK_MS).min(newest);
        self.playback = self.playback.max(newest.saturating_sub(PLAYBACK_DELAY_MS));
        while self.snapshots.len() > 1 && self.snapshots[1].time <= self.playback {
            self.snapshots.pop_front();
        }
    }

    /// Returns the x and the shots to show for each player.
    pub fn draw(&self) -> BTreeMap<u8, (f64, u32)> {
        let mut shown = BTreeMap::new();
        let Some(before) = self.snapshots.front() else {
            return shown;
        };
        let after = self.snapshots.get(1).unwrap_or(before);
        let mut part = 0.0;
        if before.time < self.playback && self.playback < after.time {
            part = f64::from(self.playback - before.time) / f64::from(after.time - before.time);
        }
        for (&player, end) in &after.avatars {
            let start = before.avatars.get(&player).unwrap_or(end);
            let (from, to) = (f64::from(start.x), f64::from(end.x));
            shown.insert(player, (from + part * (to - from), start.shots));
        }
        shown.insert(self.player, (self.predicted.x.into(), self.predicted.shots));
        shown
    }
}
