//! The predictor chapter: the snapshot client. Times are in microseconds.

#[allow(
    dead_code,
    clippy::duplicate_mod,
    reason = "each role includes the chapters that it needs"
)]
#[path = "arena.rs"]
mod arena;

use crate::role::{Role, bytes, float, from_float, number};
use arena::{
    Attack, ClientPacket, Command, Commands, KINDS, MAX_COMMANDS, MAX_PLAYERS, Move, Order,
    Position, ServerPacket, Snapshot, Train, Unit,
};
use prost::Message;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;

const MAX_QUEUE: usize = 16;
const MAX_BUFFER: usize = 128;
const MAX_UNITS: usize = 16;
const MAX_KEPT: usize = 32;

struct OwnUnit {
    predicted: Unit,
    offset: Position,
    /// The time until the offset is zero.
    smooth_left: u64,
}

#[derive(Default)]
pub struct Predictor {
    player: u32,
    tick_time: u64,
    delay: u64,
    smooth_time: u64,
    threshold: f32,
    snap_distance: f32,

    queue: VecDeque<Order>,
    /// The input buffer: the commands numbered from `ack + 1`.
    buffer: VecDeque<Command>,
    ack: u32,
    made: bool,
    /// Whether this step has made a command or ended a tick.
    must_send: bool,
    ticks: u64,
    left_over: u64,

    own: BTreeMap<u64, OwnUnit>,
    /// Oldest first, each with its units by ascending id.
    kept: VecDeque<Snapshot>,
    playback: u64,
}

impl Predictor {
    pub fn new(config: &Value) -> Self {
        let micros = |key: &str| 1000 * number::<u64>(&config[key]);
        Self {
            player: number(&config["player"]),
            tick_time: micros("tick_ms"),
            delay: micros("delay_ms"),
            smooth_time: micros("smooth_ms"),
            threshold: float(&config["threshold"]) as f32,
            snap_distance: float(&config["snap_distance"]) as f32,
            ..Self::default()
        }
    }

    fn newest(&self) -> Option<&Snapshot> {
        self.kept.back()
    }

    fn time_of(&self, snapshot: &Snapshot) -> u64 {
        u64::from(snapshot.tick) * self.tick_time
    }

    // Making commands

    /// predictor.input.refuse. Returns whether the input was accepted.
    fn predict_input(&mut self, order: Order) -> bool {
        match (order, self.queue.back()) {
            (
                Order::Move(Move {
                    target: Some(target),
                }),
                _,
            ) if !target.is_valid() => return false,
            (Order::Train(Train { kind }), _) if kind as usize >= KINDS.len() => return false,
            (Order::Move(_), Some(Order::Move(_))) => _ = self.queue.pop_back(),
            _ if self.queue.len() == MAX_QUEUE => return false,
            _ => {}
        }
        self.queue.push_back(order);
        self.issue();
        true
    }

    /// predictor.command.each_tick, predictor.command.bound
    fn can_make(&self) -> bool {
        !self.made && self.buffer.len() < MAX_BUFFER
    }

    /// predictor.input.predict
    fn make(&mut self, order: Option<Order>) {
        let command = Command { order };
        for unit in self.own.values_mut() {
            unit.predicted.follow(&command);
        }
        self.buffer.push_back(command);
        self.made = true;
        self.must_send = true;
    }

    fn issue(&mut self) {
        if self.can_make() && !self.queue.is_empty() {
            let order = self.queue.pop_front();
            self.make(order);
        }
    }

    fn end_tick(&mut self) {
        self.issue();
        if self.can_make() {
            self.make(None);
        }
        self.ticks += 1;
        // predictor.command.pace
        self.made = self.ticks.is_multiple_of(8) && self.newest().is_some_and(|s| s.queued >= 2);
        self.issue();
        self.must_send = true;
    }

    /// predictor.command.send: the datagram to send as a step ends.
    fn outgoing(&mut self) -> Option<Vec<u8>> {
        if !take(&mut self.must_send) || self.buffer.is_empty() {
            return None;
        }
        let commands = self.buffer.iter().take(MAX_COMMANDS).copied().collect();
        let commands = Some(Commands {
            first: self.ack + 1,
            commands,
        });
        Some(ClientPacket { commands }.encode_to_vec())
    }

    // Time

    fn update(&mut self, delta_time: f64) {
        let Some(newest) = self.newest() else { return };
        // predictor.time.bad
        if !delta_time.is_finite() || delta_time <= 0.0 {
            return;
        }
        let elapsed = (delta_time.min(0.25) * 1e6).round() as u64;

        // predictor.remote.clock
        self.playback = self.time_of(newest).min(self.playback + elapsed);

        // predictor.time.advance
        self.left_over += elapsed;
        while self.left_over >= self.tick_time {
            self.left_over -= self.tick_time;
            self.end_tick();
        }

        // predictor.smooth.monotonic, predictor.smooth.converge: a straight line down to zero.
        for unit in self.own.values_mut().filter(|unit| unit.smooth_left > 0) {
            let left = unit.smooth_left.saturating_sub(elapsed);
            unit.offset = unit.offset * (left as f32 / unit.smooth_left as f32);
            unit.smooth_left = left;
        }
    }

    // Taking a snapshot

    fn receive(&mut self, datagram: &[u8]) {
        let Ok(ServerPacket {
            snapshot: Some(mut snapshot),
        }) = ServerPacket::decode(datagram)
        else {
            return;
        };
        // predictor.snapshot.stale, predictor.snapshot.future
        let stale = snapshot.tick <= self.newest().map_or(0, |s| s.tick) || snapshot.ack < self.ack;
        let future = snapshot.ack > self.ack + self.buffer.len() as u32;
        if !is_valid(&snapshot) || stale || future {
            return;
        }
        // predictor.snapshot.ack
        self.buffer.drain(..(snapshot.ack - self.ack) as usize);
        self.ack = snapshot.ack;

        let own = snapshot
            .units
            .iter()
            .filter(|unit| unit.owner == self.player);
        self.own = own.map(|&unit| (unit.id, self.reconcile(unit))).collect();

        // predictor.remote.clock
        let lag = if self.kept.is_empty() {
            self.delay
        } else {
            2 * self.delay
        };
        self.playback = self
            .playback
            .max(self.time_of(&snapshot).saturating_sub(lag));

        // predictor.remote.bound
        if self.kept.len() == MAX_KEPT {
            self.kept.pop_front();
        }
        snapshot.units.sort_by_key(|unit| unit.id);
        self.kept.push_back(snapshot);
    }

    // Reconciling

    fn reconcile(&self, mut predicted: Unit) -> OwnUnit {
        // predictor.reconcile.replay
        for command in &self.buffer {
            predicted.follow(command);
        }
        let exact = OwnUnit {
            predicted,
            offset: Position::default(),
            smooth_left: 0,
        };
        let Some(old) = self.own.get(&predicted.id) else {
            return exact;
        };
        let error = old.predicted.at() - predicted.at();
        let total = old.offset + error;
        if error.length() <= self.threshold {
            // predictor.reconcile.accept
            OwnUnit { predicted, ..*old }
        } else if total.length() > self.snap_distance {
            // predictor.reconcile.snap
            exact
        } else {
            // predictor.reconcile.smooth
            OwnUnit {
                predicted,
                offset: total,
                smooth_left: self.smooth_time,
            }
        }
    }

    // Remote units

    /// predictor.remote.interpolate, predictor.remote.rest
    fn remote_position(&self, id: u64) -> Position {
        let samples = self.kept.iter().filter_map(|snapshot| {
            let unit = snapshot.units.iter().find(|unit| unit.id == id)?;
            Some((self.time_of(snapshot), unit.at()))
        });
        let before = samples.clone().rfind(|&(time, _)| time <= self.playback);
        let after = samples.clone().find(|&(time, _)| time > self.playback);
        match (before, after) {
            (Some((start, from)), Some((end, to))) => interpolate_position(
                from,
                to,
                (self.playback - start) as f64 / (end - start) as f64,
            ),
            (Some((_, only)), None) | (None, Some((_, only))) => only,
            (None, None) => unreachable!("a unit that is shown is in the newest snapshot"),
        }
    }

    // The view

    /// predictor.view.units
    fn get_frontend_snapshot(&self) -> Value {
        let units = self
            .newest()
            .into_iter()
            .flat_map(|s| &s.units)
            .map(|unit| {
                let shown = match self.own.get(&unit.id) {
                    Some(own) => own.predicted.at() + own.offset,
                    None => self.remote_position(unit.id),
                };
                json!({
                    "id": unit.id.to_string(),
                    "position": position_to_json(shown),
                    "health": [unit.health, unit.stats().health],
                    "unit_type": unit.stats().name,
                    "team_id": unit.team,
                })
            });
        let resources = self.newest().into_iter().flat_map(|s| &s.resources);
        let resources = resources.map(|r| json!({ "player": r.player, "gold": r.gold }));
        json!({
            "units": Value::from_iter(units),
            "resources": Value::from_iter(resources),
            "game_time": from_float(self.playback as f64 / 1e6),
        })
    }
}

/// predictor.snapshot.invalid
fn is_valid(snapshot: &Snapshot) -> bool {
    let (mut ids, mut players) = (BTreeSet::new(), BTreeSet::new());
    let valid_unit = |unit: &Unit| {
        unit.at().is_valid()
            && unit.target.is_none_or(Position::is_valid)
            && unit.owner < MAX_PLAYERS
            && unit.team <= 255
            && KINDS
                .get(unit.kind as usize)
                .is_some_and(|k| (1..=k.health).contains(&unit.health))
    };
    snapshot.units.len() <= MAX_UNITS
        && snapshot
            .units
            .iter()
            .all(|unit| valid_unit(unit) && ids.insert(unit.id))
        && snapshot
            .resources
            .iter()
            .all(|r| r.player < MAX_PLAYERS && players.insert(r.player))
}

/// predictor.remote.alpha
fn interpolate_position(current: Position, target: Position, alpha: f64) -> Position {
    if alpha >= 1.0 {
        target
    } else if alpha > 0.0 {
        current + (target - current) * alpha as f32
    } else {
        current
    }
}

// Steps

impl Role for Predictor {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        let mut reply = json!({});
        match op {
            "predict_input" => {
                reply["accepted"] = json!(self.predict_input(order_from_json(&request["input"])));
            }
            "update" => self.update(float(&request["delta_time"])),
            "receive" => self.receive(&bytes(&request["packet"])),
            "interpolate" => {
                let [current, target] =
                    ["current", "target"].map(|k| position_from_json(&request[k]));
                let position = interpolate_position(current, target, float(&request["alpha"]));
                return json!({ "position": position_to_json(position) });
            }
            _ => panic!("unknown op: {op}"),
        }
        if let Some(datagram) = self.outgoing() {
            reply["send"] = json!([{ "packet": hex::encode(datagram) }]);
        }
        let predicted = self.own.iter().map(|(id, unit)| {
            json!({ "id": id.to_string(), "position": position_to_json(unit.predicted.at()) })
        });
        reply["predicted"] = predicted.collect();
        reply["unacknowledged"] = json!(self.buffer.len());
        reply["view"] = self.get_frontend_snapshot();
        reply
    }
}

fn order_from_json(input: &Value) -> Order {
    if let Some(order) = input.get("move") {
        Order::Move(Move {
            target: Some(position_from_json(&order["target"])),
        })
    } else if let Some(order) = input.get("attack") {
        Order::Attack(Attack {
            entity_id: number(&order["entity_id"]),
        })
    } else if let Some(order) = input.get("train") {
        Order::Train(Train {
            kind: number(&order["kind"]),
        })
    } else {
        panic!("unknown order: {input}")
    }
}

fn position_from_json(position: &Value) -> Position {
    Position {
        x: float(&position["x"]) as f32,
        y: float(&position["y"]) as f32,
    }
}

fn position_to_json(position: Position) -> Value {
    json!({ "x": from_float(position.x), "y": from_float(position.y) })
}
