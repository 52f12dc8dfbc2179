//! The world that each player of a room shows, where the server sends state.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::contract::{Difference, Fields};
use crate::net::{Ms, NodeId};

#[derive(Default)]
struct View {
    world: Value,
    changes: u64,
}

pub struct Worlds {
    fields: Fields,
    views: BTreeMap<NodeId, View>,
    /// When any last changed.
    pub changed_at: Ms,
}

impl Worlds {
    pub fn new(fields: Fields) -> Self {
        Self {
            fields,
            views: BTreeMap::new(),
            changed_at: Ms::ZERO,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    /// Returns whether it differs from the player's last.
    pub fn take(&mut self, node: NodeId, world: Value, now: Ms) -> bool {
        let view = self.views.entry(node).or_default();
        let has_changed = view.world != world;
        if has_changed {
            view.world = world;
            view.changes += 1;
            self.changed_at = now;
        }
        has_changed
    }

    /// For each player, how many different worlds it has shown one after another.
    pub fn changes(&self) -> BTreeMap<NodeId, u64> {
        self.views
            .iter()
            .map(|(&node, view)| (node, view.changes))
            .collect()
    }

    fn of(&self, node: NodeId) -> &Value {
        self.views
            .get(&node)
            .map_or(&Value::Null, |view| &view.world)
    }

    /// Two of these players who show different worlds.
    pub fn dissenters(&self, players: &[NodeId]) -> Option<[NodeId; 2]> {
        let &first = players.first()?;
        let &other = players
            .iter()
            .find(|&&other| self.difference([first, other]).is_some())?;
        Some([first, other])
    }

    fn difference(&self, [first, other]: [NodeId; 2]) -> Option<Difference<'_>> {
        Difference::of_worlds(self.of(first), self.of(other), &self.fields)
    }

    /// Names the first field in which two players' worlds differ.
    pub fn tell_difference(&self, players: [NodeId; 2], names: &[String]) -> String {
        let [first, other] = players.map(|player| &names[player.0]);
        let tell = |difference: Difference<'_>| {
            let [one, another] = difference.texts();
            format!(
                "`world{}` is {one} for {first}, and {another} for {other}",
                difference.path()
            )
        };
        self.difference(players).map(tell).unwrap_or_default()
    }
}
