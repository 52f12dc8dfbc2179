//! Reads a node's world from its own components.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use serde_json::{json, Value};

use crate::game::{Bag, Hidden, Masked, Number, Shield, Wounds};

/// Each is optional, so that an entity which has lost a component is still reported.
type Parts = (
    Option<&'static Number>,
    Option<&'static Wounds>,
    Option<&'static Shield>,
    Option<&'static Bag>,
    Option<&'static Hidden>,
    Option<&'static Masked>,
);

type Networked = Or<(With<Replicated>, With<Remote>)>;

#[derive(PartialEq)]
struct Monster {
    number: Option<u32>,
    wounds: Option<u32>,
    shield: Option<u32>,
    bag: Option<Vec<u8>>,
    hidden: u8,
    masked: u8,
}

impl Monster {
    fn id(&self) -> String {
        match self.number {
            Some(number) => format!("m{number}"),
            None => "unnumbered".into(),
        }
    }
}

/// `hidden` lists only entities, so a shield is reported as one.
fn shield_id(monster: &str) -> String {
    format!("{monster}.shield")
}

pub struct View {
    query: QueryState<Parts, Networked>,
    monsters: Option<Vec<Monster>>,
}

impl View {
    pub fn new(world: &mut World) -> Self {
        Self {
            query: world.query_filtered(),
            monsters: None,
        }
    }

    /// Reads the world again, and returns whether there is anything new to report.
    pub fn refresh(&mut self, world: &World) -> bool {
        let mut monsters = Vec::new();
        for (number, wounds, shield, bag, hidden, masked) in self.query.iter(world) {
            monsters.push(Monster {
                number: number.map(|number| number.0),
                wounds: wounds.map(|wounds| wounds.0),
                shield: shield.map(|shield| shield.0),
                bag: bag.map(|bag| bag.0.clone()),
                hidden: hidden.map_or(0, |hidden| hidden.0),
                masked: masked.map_or(0, |masked| masked.0),
            });
        }
        let before = self.monsters.replace(monsters);
        before != self.monsters
    }

    pub fn world(&self) -> BTreeMap<String, Value> {
        let mut world = BTreeMap::new();
        for monster in self.monsters.iter().flatten() {
            let mut id = monster.id();
            // A monster that was spawned twice must not pass for one.
            while world.contains_key(&id) {
                id.push_str(" again");
            }
            if let Some(strength) = monster.shield {
                world.insert(shield_id(&id), json!({ "strength": strength }));
            }
            world.insert(id, json!({ "wounds": monster.wounds, "bag": monster.bag }));
        }
        world
    }

    /// The ids that the server's filters keep from this player.
    pub fn hidden(&self, player: usize) -> Vec<String> {
        let seat = 1 << player;
        let mut ids = Vec::new();
        for monster in self.monsters.iter().flatten() {
            if monster.hidden & seat != 0 {
                ids.push(monster.id());
            }
            if monster.shield.is_some() && (monster.hidden | monster.masked) & seat != 0 {
                ids.push(shield_id(&monster.id()));
            }
        }
        ids
    }
}
