//! What `spec/predictor.md` fixes: commands, time, the snapshots taken, prediction and playback.

use std::collections::{BTreeSet, VecDeque};

use tickspec_reference::predictor::Config;
use tickspec_reference::proto::{Command, Snapshot, Unit, command::Order};

use crate::arena::{Body, HEALTH, Point, between, is_valid, point};

/// What the last step did.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub accepted: Vec<bool>,
    pub must_send: bool,
    pub counted_us: u64,
    pub taken: bool,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub config: Config,
    pub buffer: VecDeque<Command>,
    pub newest: Snapshot,
    pub playback_us: u64,
    pub outcome: Outcome,
    kept: VecDeque<Snapshot>,
    queue: VecDeque<Order>,
    made: bool,
    ticks: u64,
    elapsed_us: u64,
}

impl Model {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            buffer: VecDeque::new(),
            newest: Snapshot::default(),
            playback_us: 0,
            outcome: Outcome::default(),
            kept: VecDeque::new(),
            queue: VecDeque::new(),
            made: false,
            ticks: 0,
            elapsed_us: 0,
        }
    }

    fn time_us(&self, tick: u32) -> u64 {
        u64::from(tick) * u64::from(self.config.tick_ms) * 1000
    }

    pub fn input(&mut self, order: Order) -> bool {
        match (order, self.queue.back()) {
            (Order::Move(order), _) if !is_valid(order.target) => return false,
            (Order::Train(order), _) if order.kind > 1 => return false,
            (Order::Move(_), Some(Order::Move(_))) => _ = self.queue.pop_back(),
            _ if self.queue.len() == 16 => return false,
            _ => {}
        }
        self.queue.push_back(order);
        self.make_command();
        true
    }

    /// Makes this tick's command, if it is still to be made: the first order that waits, or idle.
    fn make_command(&mut self) {
        if !self.made && self.buffer.len() < 128 {
            let order = self.queue.pop_front();
            self.buffer.push_back(Command { order });
            (self.made, self.outcome.must_send) = (true, true);
        }
    }

    pub fn update(&mut self, seconds: f64) {
        if self.kept.is_empty() || !seconds.is_finite() || seconds <= 0.0 {
            return;
        }
        let counted = (seconds.min(0.25) * 1e6).round() as u64;
        self.outcome.counted_us = counted;
        self.playback_us = (self.playback_us + counted).min(self.time_us(self.newest.tick));
        self.elapsed_us += counted;
        while self.ticks < self.elapsed_us / self.time_us(1) {
            self.make_command();
            self.ticks += 1;
            self.made = self.ticks.is_multiple_of(8) && self.newest.queued >= 2;
            if !self.queue.is_empty() {
                self.make_command();
            }
            self.outcome.must_send = true;
        }
    }

    pub fn receive(&mut self, snapshot: &Snapshot) {
        let acks = self.newest.ack..=self.newest.ack + self.buffer.len() as u32;
        if !is_sound(snapshot) || snapshot.tick <= self.newest.tick || !acks.contains(&snapshot.ack)
        {
            return;
        }
        self.buffer
            .drain(..(snapshot.ack - self.newest.ack) as usize);
        let delays = if self.kept.is_empty() { 1 } else { 2 };
        let lag = delays * u64::from(self.config.delay_ms) * 1000;
        self.playback_us = self
            .playback_us
            .max(self.time_us(snapshot.tick).saturating_sub(lag));
        self.newest = snapshot.clone();
        self.kept.push_back(snapshot.clone());
        if self.kept.len() > 32 {
            self.kept.pop_front();
        }
        self.outcome.taken = true;
    }

    /// A prediction is always the newest snapshot, with the whole input buffer played on it.
    pub fn predict(&self, unit: &Unit) -> Point {
        let mut body = Body::new(*unit);
        self.buffer.iter().for_each(|command| body.obey(*command));
        body.at
    }

    pub fn is_at_rest(&self) -> bool {
        self.playback_us == self.time_us(self.newest.tick)
    }

    /// Where a remote unit may be shown. There are several places if samples may be forgotten.
    pub fn places(&self, id: u64) -> Vec<Point> {
        let now = self.playback_us;
        let (mut befores, mut afters) = (Vec::new(), Vec::new());
        let (mut optional, mut may_lack_before) = (false, true);
        for snapshot in self.kept.iter().rev() {
            let Some(unit) = snapshot.units.iter().find(|unit| unit.id == id) else {
                optional = true;
                continue;
            };
            let sample = (self.time_us(snapshot.tick), point(unit.position));
            if sample.0 > now && optional {
                afters.push(sample);
            } else if sample.0 > now {
                afters = vec![sample];
            } else {
                befores.push(sample);
                if !optional {
                    may_lack_before = false;
                    break;
                }
            }
        }
        let mut places = Vec::new();
        for (end, to) in afters {
            places.extend(may_lack_before.then_some(to));
            for &(start, from) in &befores {
                places.push(between(
                    from,
                    to,
                    (now - start) as f64 / (end - start) as f64,
                ));
            }
        }
        places
    }
}

fn is_sound(
    Snapshot {
        units, resources, ..
    }: &Snapshot,
) -> bool {
    let (mut ids, mut players) = (BTreeSet::new(), BTreeSet::new());
    let is_sound_unit = |unit: &Unit| {
        let full = HEALTH.get(unit.kind as usize).copied().unwrap_or(0);
        let placed = is_valid(unit.position) && is_valid(unit.target);
        placed && unit.owner <= 3 && unit.team <= 255 && (1..=full).contains(&unit.health)
    };
    units.len() <= 16
        && units
            .iter()
            .all(|unit| is_sound_unit(unit) && ids.insert(unit.id))
        && resources
            .iter()
            .all(|it| it.player <= 3 && players.insert(it.player))
}
