//! The server's world: what it is, what it has been, and what it keeps from each player.

use std::collections::{BTreeSet, VecDeque};
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::view::{View, is_guess};
use crate::base::{fields, normalised};
use crate::contract::{Difference, Fields, Halt, Violation, name_text};
use crate::net::{Ms, NodeId, Roster};
use crate::roles::replica::{Hidden, World};

/// A report tells so many of the last things that befell an entity.
const TOLD_TOUCHES: usize = 6;

/// A step of the server.
pub struct Occasion<'a> {
    pub now: Ms,
    /// Such as "with `hurt` 417 at tick 3".
    pub cause: &'a dyn Fn() -> String,
    /// Whether it was given changes.
    pub is_ordered: bool,
}

/// Of one id, through all the entities that have had it.
#[derive(Default)]
pub struct History {
    /// As it was when it last changed by more than its tolerances, and when that was.
    anchor: Value,
    pub changed_at: Ms,
    /// Whether that was in a step with changes.
    pub was_ordered: bool,
    pub touches: VecDeque<String>,
}

pub struct Truth {
    pub view: View,
    /// By player: the ids that are hidden from it, and those that have been for as long as they have existed.
    hidden: Vec<BTreeSet<String>>,
    pub secrets: Vec<BTreeSet<String>>,
    histories: HashMap<String, History>,
    /// A hash of each scalar value that an entity has had, for as long as a rule needs them.
    pub values: Option<HashSet<u64>>,
    /// When it last changed, and how, such as "`m1` changed `hp`".
    pub last_change: Option<(Ms, String)>,
}

/// The scalar fields of an entity that are compared exactly, each with its hash.
pub fn exact_scalars<'a>(
    id: &'a str,
    entity: &'a Value,
    declared: &'a Fields,
) -> impl Iterator<Item = (&'a String, u64)> {
    let scalars = fields(entity)
        .filter(|(_, value)| value.is_number() || value.is_string() || value.is_boolean());
    let exact =
        scalars.filter(|(name, _)| declared.get(*name).is_none_or(|field| field.is_exact()));
    exact.map(move |(name, value)| {
        (
            name,
            FixedState::default().hash_one((id, name, normalised(value.clone()))),
        )
    })
}

impl Truth {
    pub fn new(roster: Roster) -> Self {
        Self {
            view: View::default(),
            hidden: vec![BTreeSet::new(); roster.players],
            secrets: vec![BTreeSet::new(); roster.players],
            histories: HashMap::default(),
            values: Some(HashSet::default()),
            last_change: None,
        }
    }

    pub fn hides(&self, id: &str, player: NodeId) -> bool {
        self.hidden
            .get(player.0)
            .is_some_and(|ids| ids.contains(id))
    }

    /// What a player is to show of an entity, which is null if nothing.
    pub fn owed(&self, id: &str, player: NodeId) -> &Value {
        if self.hides(id, player) {
            &Value::Null
        } else {
            self.view.get(id)
        }
    }

    pub fn history(&self, id: &str) -> Option<&History> {
        self.histories.get(id)
    }

    /// Takes a report, and returns the ids that it concerns.
    pub fn take(
        &mut self,
        world: Option<World>,
        hidden: Option<Hidden>,
        declared: &Fields,
        occasion: &Occasion<'_>,
    ) -> Result<Vec<String>, Halt> {
        let turned = hidden
            .map(|hidden| self.replace_hidden(hidden))
            .unwrap_or_default();
        let changed = world
            .map(|world| self.view.replace(world))
            .transpose()?
            .unwrap_or_default();
        let mut concerned = Vec::new();
        for (id, _) in changed {
            if is_guess(&id) {
                let problem = format!(
                    "the server has the id `{}`, but only a player's guess starts with `?`",
                    name_text(&id)
                );
                return Err(Violation::bad_line(&problem).into());
            }
            self.note_change(&id, declared, occasion);
            concerned.push(id);
        }
        for (player, id) in turned {
            let verb = if self.hides(&id, player) {
                "hidden from"
            } else {
                "revealed to"
            };
            let deed = format!("was {verb} player {player}");
            if self.view.has(&id) {
                self.note_exposure(&id, false);
                self.touch(&id, deed, occasion);
                concerned.push(id);
            } else {
                // It may be an avatar.
                self.last_change = Some((occasion.now, format!("`{}` {deed}", name_text(&id))));
            }
        }
        Ok(concerned)
    }

    /// Returns each id that is newly hidden from a player, or no longer is. A game may have more seats than this
    /// match has players, and their lists are ignored.
    fn replace_hidden(&mut self, mut lists: Hidden) -> Vec<(NodeId, String)> {
        let mut turned = Vec::new();
        for (player, old) in self.hidden.iter_mut().enumerate() {
            let new = BTreeSet::from_iter(lists.remove(&player).unwrap_or_default());
            turned.extend(
                old.symmetric_difference(&new)
                    .map(|id| (NodeId(player), id.clone())),
            );
            *old = new;
        }
        turned
    }

    fn note_change(&mut self, id: &str, declared: &Fields, occasion: &Occasion<'_>) {
        if self.view.has(id) {
            self.note_exposure(id, self.history(id).is_none());
        }
        let entity = self.view.get(id);
        if let Some(values) = &mut self.values {
            values.extend(exact_scalars(id, entity, declared).map(|(_, hash)| hash));
        }
        let history = self.histories.entry(id.to_owned()).or_default();
        // A value may close in on its goal for ever.
        let deed = match Difference::of_entities(&history.anchor, entity, declared) {
            None => return,
            Some(_) if entity.is_null() => "went".to_owned(),
            Some(_) if history.anchor.is_null() => "appeared".to_owned(),
            Some(difference) => format!("changed `{}`", &difference.path()[1..]),
        };
        history.anchor = entity.clone();
        self.touch(id, deed, occasion);
    }

    fn touch(&mut self, id: &str, deed: String, occasion: &Occasion<'_>) {
        let history = self.histories.entry(id.to_owned()).or_default();
        history.changed_at = occasion.now;
        history.was_ordered = occasion.is_ordered;
        if history.touches.len() == TOLD_TOUCHES {
            history.touches.pop_front();
        }
        history
            .touches
            .push_back(format!("{deed} {}", (occasion.cause)()));
        self.last_change = Some((occasion.now, format!("`{}` {deed}", name_text(id))));
    }

    /// Takes in who may now see an entity or an avatar that exists. `is_new` says that its id never has before.
    pub fn note_exposure(&mut self, id: &str, is_new: bool) {
        for (hidden, secrets) in self.hidden.iter().zip(&mut self.secrets) {
            if !hidden.contains(id) {
                secrets.remove(id);
            } else if is_new {
                secrets.insert(id.to_owned());
            }
        }
    }
}
