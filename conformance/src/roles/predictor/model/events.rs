//! What happens to a predictor while it is at the edges of a pair.

use tickspec_proto::Snapshot;
use tickspec_reference::arena::BOUND;

use super::Move;
use super::world::{World, moved};
use crate::roles::authority::model::{bad_position, position};
use crate::roles::shared::{move_to, point};

#[derive(Clone, Copy)]
pub enum Event {
    Usual(Move),
    Play,
    Inputs,
    /// A move is made in each of many ticks, and none is acknowledged.
    Drag,
    /// A snapshot acknowledges none, one, half or all of the buffer.
    Acknowledge,
    /// Every own unit is corrected, by an error near one of the limits.
    Correct,
    /// Own units are corrected one after another.
    Stagger,
    /// A unit is corrected as it walks to the border, outward.
    Border,
    /// A snapshot differs from the last in one thing.
    OneChange,
    /// A snapshot that must be dropped differs from the last in all that it can.
    Impostor,
    /// A unit goes, and another comes.
    Replace,
    /// Snapshots are lost for a round number of ticks.
    Jump,
    /// Updates that end just before a tick does, and that are too short to count.
    TinyUpdates,
    LongUpdate,
    /// Time passes until every correction, and the playback, has come to its end.
    Settle,
}

pub const EVENTS: [Event; 20] = [
    Event::Usual(Move::BadDelta),
    Event::Usual(Move::Render),
    Event::Play,
    Event::Inputs,
    Event::Drag,
    Event::Acknowledge,
    Event::Acknowledge,
    Event::Correct,
    Event::Correct,
    Event::Stagger,
    Event::Border,
    Event::OneChange,
    Event::OneChange,
    Event::Impostor,
    Event::Impostor,
    Event::Replace,
    Event::Jump,
    Event::TinyUpdates,
    Event::LongUpdate,
    Event::Settle,
];

impl World<'_> {
    pub fn meet(&mut self, event: Event) {
        let config = self.model.config;
        let (tick_us, smooth_us) = (config.tick_ms * 1000, config.smooth_ms * 1000);
        match event {
            Event::Usual(next) => self.model.play(next),
            Event::Play => {
                self.far_move();
                for _ in 0..3 {
                    self.pass_ticks(1);
                    self.serve(1);
                }
            }
            Event::Inputs => {
                for _ in 0..self.model.rng.range(2..=5) {
                    self.model.play(Move::Input);
                    self.far_move();
                    self.far_move();
                }
            }
            Event::Drag => {
                for _ in 0..self.model.rng.pick(&[6, 6, 18, 66]) {
                    self.far_move();
                    self.far_move();
                    self.pass_ticks(1);
                }
            }
            Event::Acknowledge => {
                let all = self.unacknowledged();
                let count = self
                    .model
                    .rng
                    .pick(&[0, 1, 64, 64, all.saturating_sub(1), all, all]);
                self.serve(count);
                // The buffer fills again before anything is sent.
                if self.model.rng.one_in(2) {
                    self.pass((count * tick_us).min(500_000));
                }
            }
            Event::Correct => {
                let (threshold, snap) = (config.threshold, config.snap_distance.min(2000.0));
                let lengths = [
                    threshold * 1.5,
                    snap * 0.6,
                    snap - threshold / 3.0,
                    snap * 1.1,
                ];
                let first = self.model.rng.pick(&lengths);
                for length in [
                    first,
                    self.model
                        .rng
                        .pick(&[threshold * 0.7, threshold * 0.7, -first, first]),
                ] {
                    for index in self.own() {
                        self.push(index, length);
                    }
                    self.serve(0);
                }
            }
            Event::Stagger => {
                for index in self.own().into_iter().rev().take(2) {
                    let length = config.threshold
                        + (config.snap_distance - config.threshold).min(40.0) / 4.0;
                    self.push(index, length);
                    self.serve(0);
                    self.pass((smooth_us / 3).min(250_000));
                }
            }
            Event::Border => {
                let corner = point(self.model.rng.pick(&[-BOUND, BOUND]), -BOUND);
                for away in [2.0, 4.0 + 1.5 * config.threshold] {
                    for index in self.own() {
                        self.state.units[index].position =
                            moved(Some(corner), -corner.x.signum() * away, away);
                        self.state.units[index].target = None;
                    }
                    self.state.ack += self.unacknowledged();
                    self.send(1);
                    if away == 2.0 {
                        self.meet(Event::Settle);
                    }
                }
                self.model.input(move_to(corner));
                self.pass_ticks(1);
                self.serve(1);
                self.pass_ticks(1);
                self.serve(0);
            }
            Event::OneChange => {
                for _ in 0..4 {
                    self.change_one_thing();
                }
            }
            Event::Impostor => {
                for _ in 0..2 {
                    self.impostor();
                }
            }
            Event::Replace => self.replace(),
            Event::Jump => {
                let by_time = ((1u64 << 32).div_ceil(tick_us.into())) as u32;
                let ticks =
                    self.model
                        .rng
                        .pick(&[32, 64, 256, 256, 1024, 5000, 1 << 16, by_time, 1 << 31]);
                if self
                    .state
                    .tick
                    .checked_add(ticks)
                    .is_some_and(|tick| tick < u32::MAX - 1000)
                {
                    self.advance(1);
                    self.send(ticks);
                    self.pass_ticks(if self.state.queued >= 2 { 8 } else { 1 });
                }
            }
            Event::TinyUpdates => {
                self.pass(tick_us - self.model.microseconds_into_tick() - 1);
                for delta_time in [2e-7, 4e-7, 1e-12, 6e-7] {
                    self.model.update(delta_time);
                }
                if smooth_us <= 1000 {
                    self.meet(Event::Correct);
                    for _ in 0..21 {
                        self.pass(50);
                    }
                }
            }
            Event::LongUpdate => {
                let delta_time = self.model.rng.pick(&[0.249_999, 0.2437, 0.25, 0.4]);
                for _ in 0..2 {
                    self.model.update(delta_time);
                }
            }
            Event::Settle => {
                // Each of two corrections that began a third apart ends on its own time.
                for _ in 0..3 {
                    self.pass(smooth_us.div_ceil(3));
                }
            }
        }
    }

    /// A few updates that show what an event has left behind.
    pub fn watch(&mut self) {
        let tick_us = self.model.config.tick_ms * 1000;
        let part = self.model.rng.range(1..=tick_us - 1);
        self.pass(part);
        self.pass(tick_us);
        if self.model.rng.one_in(3) {
            self.serve(2);
            self.pass(tick_us - part);
        }
    }

    pub fn far_move(&mut self) {
        let rng = &mut *self.model.rng;
        let mut coordinate = || rng.range(1..=2000) as f32 - 1000.5;
        let target = point(coordinate(), coordinate());
        self.model.input(move_to(target));
    }

    /// Puts a unit out of place by this much, away from the nearer border.
    pub fn push(&mut self, index: usize, length: f32) {
        let unit = &mut self.state.units[index];
        let at = unit.position.unwrap_or_default();
        let inward = |at: f32| {
            if length.abs() > 100.0 {
                -at.signum()
            } else {
                1.0
            }
        };
        unit.position = moved(
            unit.position,
            0.8 * length * inward(at.x),
            0.6 * length * inward(at.y),
        );
    }

    fn change_one_thing(&mut self) {
        let (rng, player) = (&mut *self.model.rng, self.model.config.player);
        let (target, index) = (position(rng, &[]), rng.index(self.state.units.len().max(1)));
        match (
            rng.range(0..=8),
            self.state.units.get_mut(index),
            &mut self.state.resources[..],
        ) {
            (0 | 1, Some(unit), _) => unit.target = Some(target),
            (2, Some(unit), _) => unit.target = None,
            (3, Some(unit), _) => (unit.kind, unit.health) = (unit.kind ^ 1, 30),
            (4, Some(unit), _) => unit.health = rng.range(1..=30),
            (5, Some(unit), _) => unit.team = rng.pick(&[0, 1, 128, 255]),
            (6, Some(unit), _) => {
                unit.owner = if unit.owner == player {
                    (player + 1) % 4
                } else {
                    player
                }
            }
            (7, _, [first, .., last]) => std::mem::swap(&mut first.gold, &mut last.gold),
            (_, _, resources) if resources.len() > 2 => self.state.resources.truncate(2),
            _ => self.state.queued = rng.pick(&[0, 1, 2]),
        }
        self.send(1);
    }

    fn impostor(&mut self) {
        let newest = self.model.client.input_buffer().newest();
        let real = self.state.clone();
        let rng = &mut *self.model.rng;
        let mut fake = Snapshot {
            tick: real.tick.saturating_add(rng.pick(&[1, 1, 50])),
            ack: rng.pick(&[real.ack, newest]),
            queued: if real.queued >= 2 { 0 } else { 5 },
            ..real.clone()
        };
        for entry in &mut fake.resources {
            entry.gold += 1;
        }
        let index = rng.index(fake.units.len().max(1));
        match (rng.range(0..=8), fake.units.get_mut(index)) {
            (0, Some(unit)) => unit.target = Some(bad_position(rng)),
            (1, Some(unit)) => unit.position = Some(bad_position(rng)),
            (2, Some(unit)) => match rng.range(0..=3) {
                0 => unit.health = rng.pick(&[0, 101, 256 + 30]),
                1 => unit.kind += rng.pick(&[2, 256]),
                2 => unit.owner += rng.pick(&[4, 256]),
                _ => unit.team += 256,
            },
            (3, Some(&mut unit)) => fake.units.push(unit),
            (4, _) if real.ack > 0 => fake.ack = real.ack - 1,
            (5, _) => {
                fake.tick = rng.pick(&[
                    real.tick,
                    0,
                    1,
                    real.tick.saturating_sub(1 << 16),
                    real.tick / 2,
                ])
            }
            (6, _) => fake.tick = real.tick,
            _ => fake.ack = newest + rng.pick(&[1, 1, 128, 256]),
        }
        self.model.deliver(fake);
        let ticks = self.model.rng.pick(&[0, 8]);
        self.pass((ticks * self.model.config.tick_ms * 1000).min(500_000));
        self.serve(0);
    }

    fn replace(&mut self) {
        if self.state.units.is_empty() {
            return self.add_units(2, true);
        }
        let index = self.model.rng.index(self.state.units.len());
        let old = self.state.units[index];
        let mut new = self.new_unit(old.owner == self.model.config.player);
        // The newcomer may take its place in the order too.
        if self.id_step > 1
            && self.model.rng.one_in(2)
            && self.used_ids.insert(old.id.wrapping_add(1))
        {
            new.id = old.id.wrapping_add(1);
        }
        match self.model.rng.range(0..=3) {
            // It changes hands and back, in the middle of whatever correction it is in.
            0 => {
                self.state.units[index].owner = (old.owner + 1) % 4;
                self.serve(0);
                self.state.units[index].owner = old.owner;
            }
            1 => {
                self.state.units.remove(index);
                self.serve(0);
                self.state.units.push(new);
            }
            _ => self.state.units[index] = new,
        }
        self.serve(0);
        self.serve(1);
    }
}
