//! The world that each player of a room shows, where the server sends state.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::{clip, fields, flow, printable};
use crate::net::{Ms, NodeId};

const SHOWN_CHARACTERS: usize = 120;

#[derive(Default)]
struct View {
    world: Value,
    changes: u64,
}

#[derive(Default)]
pub struct Worlds {
    views: BTreeMap<NodeId, View>,
    /// When any last changed.
    pub changed_at: Ms,
}

impl Worlds {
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
            .find(|&&other| self.of(other) != self.of(first))?;
        Some([first, other])
    }

    /// Names the first field in which two players' worlds differ.
    pub fn tell_difference(&self, [first, other]: [NodeId; 2], names: &[String]) -> String {
        let mut path = "world".to_owned();
        let mut one = self.of(first);
        let mut another = self.of(other);
        while one.is_object() && another.is_object() {
            let mut keys = fields(one).chain(fields(another)).map(|(key, _)| key);
            let Some(key) = keys.find(|&key| one[key] != another[key]) else {
                break;
            };
            path += &format!(".{}", clip(&printable(key), 40));
            one = &one[key];
            another = &another[key];
        }
        let shown = |value: &Value| match value {
            Value::Null => "missing".to_owned(),
            value => clip(&flow(value), SHOWN_CHARACTERS),
        };
        format!(
            "`{path}` is {} for {}, and {} for {}",
            shown(one),
            names[first.0],
            shown(another),
            names[other.0]
        )
    }
}
