//! The game itself, which knows nothing of the network.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::roles::replica::Change;

/// Ids come from a pool of so many, and the lowest that is free is used again at once.
const POOL: u32 = 24;
const FULL_HEALTH: u32 = 100;
/// A shot flies for so many ticks, and then bursts.
const FLIGHT_TICKS: u32 = 6;
const HEIGHTS: u32 = 1000;

pub struct Thing {
    /// A shot has the ticks that it is yet to fly, and a monster none.
    pub flight: Option<u32>,
    pub hp: u32,
    pub y: f64,
    pub hidden_from: BTreeSet<usize>,
}

pub struct Game {
    pub things: BTreeMap<u32, Thing>,
    players: usize,
    /// How many events it has raised. That numbers them.
    pub events: u32,
}

/// An entity, as a reply has it.
pub fn described(is_shot: bool, hp: u32, y: f64) -> Value {
    json!({"kind": if is_shot { "shot" } else { "monster" }, "hp": hp, "y": y})
}

pub fn height(pick: u32) -> f64 {
    f64::from(pick % HEIGHTS) / 7.0
}

impl Game {
    pub fn new(players: usize) -> Self {
        Self {
            things: BTreeMap::new(),
            players,
            events: 0,
        }
    }

    fn add(&mut self, thing: Thing) {
        if let Some(id) = (0..POOL).find(|id| !self.things.contains_key(id)) {
            self.things.insert(id, thing);
        }
    }

    pub fn fire(&mut self, pick: u32) {
        self.add(Thing {
            flight: Some(FLIGHT_TICKS),
            hp: 0,
            y: height(pick),
            hidden_from: BTreeSet::new(),
        });
    }

    pub fn carry_out(&mut self, &Change { ref what, pick }: &Change) {
        let player = pick as usize % self.players;
        if what == "spawn" {
            // One in three lies in wait for a player.
            let hidden_from = BTreeSet::from_iter((pick % 3 == 1).then_some(player));
            return self.add(Thing {
                flight: None,
                hp: FULL_HEALTH,
                y: height(pick),
                hidden_from,
            });
        }
        let place = (pick as usize).checked_rem(self.things.len());
        let Some((&id, thing)) = place.and_then(|place| self.things.iter_mut().nth(place)) else {
            return;
        };
        match what.as_str() {
            "remove" => _ = self.things.remove(&id),
            "hide" => _ = thing.hidden_from.insert(player),
            "show" => _ = thing.hidden_from.remove(&player),
            "hurt" => {
                thing.hp = pick % FULL_HEALTH;
                self.events += 1;
            }
            _ => {}
        }
    }

    pub fn is_still(&self) -> bool {
        self.things.values().all(|thing| thing.flight.is_none())
    }

    pub fn tick(&mut self) {
        for flight in self
            .things
            .values_mut()
            .filter_map(|thing| thing.flight.as_mut())
        {
            *flight -= 1;
        }
        let before = self.things.len();
        self.things.retain(|_, thing| thing.flight != Some(0));
        self.events += (before - self.things.len()) as u32;
    }
}
