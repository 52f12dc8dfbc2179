//! A made-up authority, which sends whatever valid snapshots a case of the pairs engine calls for.

use std::collections::BTreeSet;

use tickspec_proto::{Position, Resources, Snapshot, Unit};
use tickspec_reference::arena::{self, BOUND};

use super::Model;
use crate::roles::authority::model::position;
use crate::roles::shared::point;

pub struct World<'a> {
    pub model: Model<'a>,
    /// The newest snapshot, with any changes that the next will show.
    pub state: Snapshot,
    /// What lies between one unit's id and the next.
    pub id_step: u64,
    next_id: u64,
    pub used_ids: BTreeSet<u64>,
}

pub fn moved(from: Option<Position>, x: f32, y: f32) -> Option<Position> {
    let from = from.unwrap_or_default();
    Some(point(
        (from.x + x).clamp(-BOUND, BOUND),
        (from.y + y).clamp(-BOUND, BOUND),
    ))
}

impl<'a> World<'a> {
    pub fn new(model: Model<'a>, first_id: u64, id_step: u64) -> Self {
        let resources = (0..4)
            .map(|player| Resources {
                player,
                gold: 100 + player,
            })
            .collect();
        Self {
            model,
            state: Snapshot {
                resources,
                ..Snapshot::default()
            },
            id_step,
            next_id: first_id,
            used_ids: BTreeSet::new(),
        }
    }

    pub fn new_unit(&mut self, is_own: bool) -> Unit {
        let (rng, player) = (&mut *self.model.rng, self.model.config.player);
        let owner = if is_own {
            player
        } else {
            (player + rng.range(1..=3)) % 4
        };
        while !self.used_ids.insert(self.next_id) {
            self.next_id = self.next_id.wrapping_add(self.id_step);
        }
        let (id, position) = (self.next_id, Some(position(rng, &[])));
        Unit {
            id,
            owner,
            team: owner % 2,
            kind: rng.range(0..=1),
            position,
            health: 30,
            target: None,
        }
    }

    /// Adds units, as far as a snapshot has room.
    pub fn add_units(&mut self, count: usize, is_own: bool) {
        for _ in 0..count.min(16 - self.state.units.len()) {
            let unit = self.new_unit(is_own);
            self.state.units.push(unit);
        }
    }

    pub fn own(&self) -> Vec<usize> {
        let is_own = |&index: &usize| self.state.units[index].owner == self.model.config.player;
        (0..self.state.units.len()).filter(is_own).collect()
    }

    pub fn unacknowledged(&self) -> u32 {
        self.model.client.input_buffer().iter().len() as u32
    }

    /// Sends the state as it is, this many ticks after the last.
    pub fn send(&mut self, ticks: u32) {
        self.state.tick = self.state.tick.saturating_add(ticks);
        self.model.deliver(self.state.clone());
    }

    /// Applies up to this many commands and moves the remote units, as a real authority would.
    pub fn advance(&mut self, commands: u32) {
        let (rng, player) = (&mut *self.model.rng, self.model.config.player);
        let input_buffer = self.model.client.input_buffer().iter();
        for (number, command) in input_buffer.take(commands as usize) {
            self.state.ack = number;
            for unit in self
                .state
                .units
                .iter_mut()
                .filter(|unit| unit.owner == player)
            {
                arena::steer(unit, command);
            }
        }
        let units = self.state.units.iter_mut();
        for unit in units.filter(|unit| unit.owner != player) {
            let mut step = || rng.range(0..=80) as f32 - 40.0;
            unit.position = moved(unit.position, step(), step());
        }
    }

    pub fn serve(&mut self, commands: u32) {
        self.advance(commands);
        self.send(1);
    }

    /// Updates the client by this many microseconds, in the fewest steps.
    pub fn pass(&mut self, mut microseconds: u32) {
        while microseconds > 0 {
            let part = microseconds.min(250_000);
            self.model.update(f64::from(part) / 1e6);
            microseconds -= part;
        }
    }

    pub fn pass_ticks(&mut self, ticks: u32) {
        self.pass(ticks * self.model.config.tick_ms * 1000);
    }
}
