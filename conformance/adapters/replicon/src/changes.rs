//! What the server can be told to do, and the flags that widen it.

use bevy::prelude::*;
use bevy_replicon::prelude::*;

use crate::game::{Bag, BagDiff, Blast, Hidden, Masked, News, Number, Shield, Wounds};
use crate::stdio;
use crate::wire::Change;

/// With its shield a monster counts as two entities, and a large world makes a check slow.
const MAX_MONSTERS: usize = 150;
const MAX_ITEMS: usize = 8;

/// The search takes the first name to make entities, and neighbours to undo each other.
pub const NAMES: [&str; 16] = [
    "spawn", "despawn", "hide", "show", "hurt", "dent", "equip", "unequip", "mask", "unmask",
    "push", "shift", "refill", "blast", "news", "lurk",
];

const FLAGS: &str = "--partial-mutations, --hide-and-despawn, --mask-and-unequip, \
                     --mask-and-mutate and --diff-and-refill";

/// Each allows something under which the library has a bug: docs/bugs.md.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    partial_mutations: bool,
    hide_and_despawn: bool,
    mask_and_unequip: bool,
    mask_and_mutate: bool,
    diff_and_refill: bool,
}

impl Flags {
    pub fn parse() -> stdio::Result<Self> {
        let mut flags = Self::default();
        for flag in std::env::args().skip(1) {
            match flag.as_str() {
                "--partial-mutations" => flags.partial_mutations = true,
                "--hide-and-despawn" => flags.hide_and_despawn = true,
                "--mask-and-unequip" => flags.mask_and_unequip = true,
                "--mask-and-mutate" => flags.mask_and_mutate = true,
                "--diff-and-refill" => flags.diff_and_refill = true,
                _ => return Err(format!("`{flag}` is not one of {FLAGS}").into()),
            }
        }
        Ok(flags)
    }

    /// Whether one monster may have these two changes in one step, in this order.
    fn allow(self, first: &str, second: &str) -> bool {
        match (first, second) {
            ("hide", "despawn") => self.hide_and_despawn,
            ("mask", "unequip") | ("unequip", "mask") => self.mask_and_unequip,
            ("push" | "shift", "refill") => self.diff_and_refill,
            _ => true,
        }
    }
}

#[derive(Resource)]
pub struct Stage {
    players: usize,
    flags: Flags,
    /// In order of age, so that a pick means the same monster whatever components it has.
    monsters: Vec<Entity>,
    /// What has been done to which monster in this step.
    done: Vec<(Entity, String)>,
    spawned: u32,
    raised: u32,
}

impl Stage {
    pub fn new(players: usize, flags: Flags) -> Self {
        Self {
            players,
            flags,
            monsters: Vec::new(),
            done: Vec::new(),
            spawned: 0,
            raised: 0,
        }
    }

    fn seat(&self, pick: usize) -> u8 {
        1 << (pick % self.players)
    }

    fn target(&self, pick: usize) -> Option<Entity> {
        let index = pick.checked_rem(self.monsters.len())?;
        Some(self.monsters[index])
    }

    /// Returns the monster for a change, unless there is none or the flags rule the change out.
    fn admit(&mut self, change: &Change) -> Option<Entity> {
        let target = self.target(change.pick)?;
        for (monster, earlier) in &self.done {
            if *monster == target && !self.flags.allow(earlier, &change.what) {
                return None;
            }
        }
        self.done.push((target, change.what.clone()));
        Some(target)
    }
}

/// Carries out one step's changes, and returns the ids of the events that they raise.
pub fn carry_out(world: &mut World, changes: &[Change]) -> stdio::Result<Vec<String>> {
    begin_step(world);
    let mut events = Vec::new();
    for change in changes {
        match change.what.as_str() {
            "spawn" => spawn(world, 0),
            // Only a monster that is born hidden shows whether the library leaks one.
            "lurk" => spawn(world, world.resource::<Stage>().seat(change.pick)),
            "blast" | "news" => events.push(raise(world, &change.what)),
            _ => alter(world, change)?,
        }
    }
    Ok(events)
}

/// A player's command has the same effect as the server's own change.
pub fn strike(world: &mut World, pick: usize) {
    if let Some(target) = world.resource::<Stage>().target(pick) {
        hurt(&mut world.entity_mut(target));
        complete_mutation(world, target);
    }
}

fn begin_step(world: &mut World) {
    let mut stage = world.resource_mut::<Stage>();
    let done = std::mem::take(&mut stage.done);
    if stage.flags.mask_and_mutate {
        return;
    }
    // A player ignores a mutation from the tick of a mask, so it is sent again in the next.
    for (monster, what) in done {
        if what == "mask" {
            touch(world, monster);
        }
    }
}

fn spawn(world: &mut World, hidden: u8) {
    let mut stage = world.resource_mut::<Stage>();
    if stage.monsters.len() == MAX_MONSTERS {
        return;
    }
    stage.spawned += 1;
    let number = Number(stage.spawned);
    let parts = (Replicated, number, Wounds(0), Shield(0), Bag::default());
    let monster = world.spawn(parts).id();
    filter(&mut world.entity_mut(monster), Hidden, hidden);
    world.resource_mut::<Stage>().monsters.push(monster);
}

fn raise(world: &mut World, what: &str) -> String {
    let mut stage = world.resource_mut::<Stage>();
    stage.raised += 1;
    let id = format!("{what}-{}", stage.raised);
    let targets = SendTargets::CLIENTS_ONLY;
    if what == "blast" {
        let message = Blast(id.clone());
        world.server_trigger(ToClients { targets, message });
    } else {
        let message = News(id.clone());
        world.write_message(ToClients { targets, message });
    }
    id
}

fn alter(world: &mut World, change: &Change) -> stdio::Result<()> {
    let mut stage = world.resource_mut::<Stage>();
    let Some(target) = stage.admit(change) else {
        return Ok(());
    };
    let seat = stage.seat(change.pick);
    let item = change.pick as u8;
    let mut monster = world.entity_mut(target);
    let hidden = monster.get::<Hidden>().map_or(0, |hidden| hidden.0);
    let masked = monster.get::<Masked>().map_or(0, |masked| masked.0);
    let items = monster.get::<Bag>().map_or(0, |bag| bag.0.len());
    match change.what.as_str() {
        "despawn" => {
            monster.despawn();
            let mut stage = world.resource_mut::<Stage>();
            stage.monsters.retain(|&other| other != target);
        }
        "hurt" => hurt(&mut monster),
        "dent" => {
            if let Some(mut shield) = monster.get_mut::<Shield>() {
                shield.0 += 1;
            }
        }
        "equip" => {
            monster.insert(Shield(u32::from(item)));
        }
        "unequip" => {
            monster.remove::<Shield>();
        }
        "hide" => filter(&mut monster, Hidden, hidden | seat),
        "show" => filter(&mut monster, Hidden, hidden & !seat),
        "mask" => filter(&mut monster, Masked, masked | seat),
        "unmask" => filter(&mut monster, Masked, masked & !seat),
        "push" => {
            // The oldest item makes room, so that a long run outlasts the library's history of diffs.
            if items == MAX_ITEMS {
                diff(&mut monster, BagDiff::Shift)?;
            }
            diff(&mut monster, BagDiff::Push(item))?;
        }
        "shift" if items == 0 => {}
        "shift" => diff(&mut monster, BagDiff::Shift)?,
        "refill" => {
            monster.insert(Bag(vec![item]));
        }
        other => return Err(format!("`{other}` is not a change").into()),
    }
    let mutations = ["hurt", "dent", "equip", "push", "shift", "refill"];
    if mutations.contains(&change.what.as_str()) {
        complete_mutation(world, target);
    }
    Ok(())
}

/// Has a mutation carry all of a monster's plain components, since the library may skip an earlier one.
fn complete_mutation(world: &mut World, target: Entity) {
    if !world.resource::<Stage>().flags.partial_mutations {
        touch(world, target);
    }
}

fn touch(world: &mut World, target: Entity) {
    if let Some(mut wounds) = world.get_mut::<Wounds>(target) {
        wounds.set_changed();
    }
    if let Some(mut shield) = world.get_mut::<Shield>(target) {
        shield.set_changed();
    }
}

fn hurt(monster: &mut EntityWorldMut) {
    if let Some(mut wounds) = monster.get_mut::<Wounds>() {
        wounds.0 += 1;
    }
}

/// A filter that hides from nobody is removed, which is another path in the library.
fn filter<F: Component>(monster: &mut EntityWorldMut, make: fn(u8) -> F, seats: u8) {
    if seats == 0 {
        monster.remove::<F>();
    } else {
        monster.insert(make(seats));
    }
}

fn diff(monster: &mut EntityWorldMut, diff: BagDiff) -> stdio::Result<()> {
    let outcome = monster.apply_diff::<Bag>(diff);
    outcome.map_err(|error| error.to_string().into())
}
