//! A game of crates, and its messages.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::to_json;
use crate::roles::replica::{Change, World};

pub const TICK_MS: u32 = 50;
pub const CHANGES: [&str; 7] = ["spawn", "remove", "paint", "open", "close", "hide", "show"];
const MOST_CRATES: usize = 280;
const COLOURS: u32 = 4;

pub type Crate = BTreeMap<String, u32>;
pub type Crates = BTreeMap<u32, Crate>;

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub number: u32,
    /// With 0, it is the whole world.
    pub baseline: u32,
    /// The crates that are new, or have lost a field.
    pub replaced: Crates,
    pub updated: Crates,
    pub removed: Vec<u32>,
    pub events: Vec<u32>,
    /// How many of the player's commands have been taken up, and which of the last of those were refused.
    pub done: u32,
    pub refused: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub newest: u32,
    pub last_event: u32,
    /// Each command's number and its pick.
    pub commands: Vec<(u32, u32)>,
}

pub fn world_of(crates: &Crates) -> World {
    crates
        .iter()
        .map(|(id, fields)| (id.to_string(), to_json(fields)))
        .collect()
}

#[derive(Default)]
pub struct Game {
    pub crates: Crates,
    /// Each crate with a player that it is kept from.
    pub hidden: BTreeSet<(u32, usize)>,
    /// The number of the last event.
    pub events: u32,
}

impl Game {
    /// Returns its id, if there is room.
    pub fn spawn(&mut self, pick: u32) -> Option<u32> {
        let id = (0..MOST_CRATES as u32).find(|id| !self.crates.contains_key(id))?;
        let colour = (!pick.is_multiple_of(3)).then(|| ("colour".to_owned(), pick % COLOURS));
        self.crates.insert(id, colour.into_iter().collect());
        Some(id)
    }

    pub fn carry_out(&mut self, &Change { ref what, pick }: &Change, players: usize) {
        let player = pick as usize % players;
        if what == "spawn" {
            let id = self.spawn(pick).filter(|_| pick % 5 == 4);
            return self.hidden.extend(id.map(|id| (id, player)));
        }
        let place = (pick as usize).checked_rem(self.crates.len());
        let Some((&id, fields)) = place.and_then(|place| self.crates.iter_mut().nth(place)) else {
            return;
        };
        match what.as_str() {
            "remove" => {
                self.crates.remove(&id);
                self.hidden.retain(|&(other, _)| other != id);
                self.events += 1;
            }
            "paint" => _ = fields.insert("colour".to_owned(), pick / 2 % COLOURS),
            "open" => {
                fields.insert("loot".to_owned(), 1 + pick % 100);
                self.events += 1;
            }
            "close" => _ = fields.remove("loot"),
            "hide" => _ = self.hidden.insert((id, player)),
            _ => _ = self.hidden.remove(&(id, player)),
        }
    }
}
