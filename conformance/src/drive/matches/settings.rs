//! Each node's settings, as a match goes on.

use serde_json::Value;

use crate::contract::DeclaredSettings;
use crate::net::{Effect, NodeId, Roster, Step, Ticks};
use crate::roles::matches::Tuning;

#[derive(Clone, Default)]
struct Own {
    values: Tuning,
    /// Those that it is yet to be told of.
    changes: Tuning,
}

struct Change {
    /// With none, it holds from the start.
    tick: Option<Ticks>,
    /// With none, it is for every node.
    node: Option<NodeId>,
    name: String,
    value: Value,
}

impl Change {
    fn of(step: &Step, declared: &DeclaredSettings) -> Option<Self> {
        let Effect::Set { name, value } = &step.effect else {
            return None;
        };
        Some(Self {
            tick: step.time.first(),
            node: step.node(),
            name: name.clone(),
            value: declared.get(name)?.value_of(value)?.clone(),
        })
    }
}

pub struct NodeSettings {
    nodes: Vec<Own>,
    /// Latest first.
    waiting: Vec<Change>,
}

impl NodeSettings {
    pub fn new(declared: &DeclaredSettings, roster: Roster, steps: &[Step]) -> Self {
        let defaults = declared
            .iter()
            .filter_map(|(name, setting)| Some((name.clone(), setting.values.first()?.clone())));
        let own = Own {
            values: defaults.collect(),
            ..Own::default()
        };
        let mut waiting =
            Vec::from_iter(steps.iter().filter_map(|step| Change::of(step, declared)));
        waiting.sort_by_key(|change| change.tick);
        waiting.reverse();
        let mut settings = Self {
            nodes: roster.for_each(own),
            waiting,
        };
        settings.change_until(None);
        settings
    }

    /// Gives every node these values from the start.
    pub fn tune(&mut self, tuning: &Tuning) {
        for own in &mut self.nodes {
            own.values.extend(tuning.clone());
        }
    }

    /// Makes the changes up to this tick, and those that have none.
    pub fn change_until(&mut self, tick: Option<Ticks>) {
        while let Some(change) = self.waiting.pop_if(|change| change.tick <= tick) {
            for (node, own) in self.nodes.iter_mut().enumerate() {
                if change.node.is_none_or(|only| only.0 == node) {
                    own.values.insert(change.name.clone(), change.value.clone());
                    own.changes
                        .insert(change.name.clone(), change.value.clone());
                }
            }
        }
    }

    /// All of them, for a `reset`.
    pub fn take_all(&mut self, node: NodeId) -> Tuning {
        self.nodes[node].changes.clear();
        self.nodes[node].values.clone()
    }

    /// Those that have changed, for a step.
    pub fn take_changes(&mut self, node: NodeId) -> Tuning {
        std::mem::take(&mut self.nodes[node].changes)
    }
}
