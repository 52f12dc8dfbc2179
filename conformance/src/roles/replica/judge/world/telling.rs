//! How a player's world differs from the server's, in words and as a table.

use std::collections::BTreeSet;

use serde_json::Value;

use super::WorldJudge;
use super::view::is_guess;
use crate::base::fields;
use crate::contract::{Detail, Difference, Violation, WorldRow, WorldTable, name_text, value_text};
use crate::net::NodeId;

/// A table has so many entities, and so many fields of each.
const TABLED_ENTITIES: usize = 60;
const TABLED_FIELDS: usize = 40;

impl WorldJudge {
    /// Of an entity that a player has wrong.
    pub(super) fn tell_mistake(&self, player: NodeId, id: &str) -> String {
        let name = name_text(id);
        let real = self.truth.owed(id, player);
        let shown = self.viewers[player].view.get(id);
        let mistake = match Difference::of_entities(shown, real, &self.profile.fields) {
            _ if shown.is_null() => format!(
                "does not show `{name}`, which the server has as {}",
                value_text(real)
            ),
            _ if is_guess(id) => format!("still shows its guess `{name}`"),
            _ if !self.truth.view.has(id) => {
                format!("shows `{name}`, which the server does not have")
            }
            Some(difference) if !real.is_null() => {
                let [shown, real] = difference.texts();
                format!(
                    "shows `{name}{}` as {shown}, but on the server it is {real}",
                    difference.path()
                )
            }
            _ => format!("shows `{name}`, which is hidden from it"),
        };
        let others = match self.viewers[player].wrong.len() {
            ..=1 => String::new(),
            wrong => format!(", and has {} more wrong", wrong - 1),
        };
        format!("player {player} {mistake}{others}")
    }

    /// Adds what has befallen the entity on the server.
    pub(super) fn about(
        &mut self,
        mut violation: Violation,
        player: NodeId,
        id: &str,
    ) -> Violation {
        self.culprit = Some((player, id.to_owned()));
        self.old_table = None;
        if let Some(history) = self.truth.history(id) {
            let touches = Vec::from_iter(history.touches.iter().map(String::as_str)).join("; ");
            let evidence = format!("on the server, `{}` {touches}", name_text(id));
            violation.detail = Some(Detail::Evidence(evidence).into());
        }
        violation
    }

    /// The world of the player who last broke a rule, beside the server's.
    pub fn table(&self) -> Option<WorldTable> {
        if self.old_table.is_some() {
            return self.old_table.clone();
        }
        let (player, culprit) = self.culprit.as_ref()?;
        let viewer = &self.viewers[*player];
        let mut ids = Vec::from_iter(BTreeSet::from_iter(
            self.truth.view.ids().chain(viewer.view.ids()),
        ));
        ids.sort_by_key(|&id| (id != culprit, !viewer.wrong.contains(id)));
        Some(WorldTable {
            player: format!("Player {player}"),
            rows: ids
                .iter()
                .take(TABLED_ENTITIES)
                .flat_map(|id| self.rows(*player, id))
                .collect(),
            entities_left_out: ids.len().saturating_sub(TABLED_ENTITIES),
        })
    }

    fn rows(&self, player: NodeId, id: &str) -> Vec<WorldRow> {
        let real = self.truth.owed(id, player);
        let shown = self.viewers[player].view.get(id);
        let row = |name: &str, real: &Value, shown: &Value| WorldRow {
            id: name_text(id),
            field: name_text(name),
            real: value_text(real),
            shown: value_text(shown),
            differs: Difference::of_fields(
                real,
                shown,
                self.profile.fields.get(name).copied().unwrap_or_default(),
            )
            .is_some(),
        };
        let names = BTreeSet::from_iter(fields(real).chain(fields(shown)).map(|(name, _)| name));
        if real.is_null() || shown.is_null() || names.is_empty() {
            let mut whole = row("", real, shown);
            if self.hides(id, player) {
                whole.real = "hidden from this player".to_owned();
            }
            return vec![whole];
        }
        let mut rows = Vec::from_iter(
            names
                .into_iter()
                .map(|name| row(name, &real[name], &shown[name])),
        );
        rows.sort_by_key(|row| !row.differs);
        rows.truncate(TABLED_FIELDS);
        rows
    }
}
