//! The field names that an adapter uses. Unknown ones are ignored, so a misspelt one looks like a
//! bug in the netcode unless it is pointed out.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::{clip, fields, items, suggestion};

/// No more names than this are kept, and no more lines are read for them.
const MAX_NAMES: usize = 200;
const MAX_LINES: usize = 2000;
/// Nor is a longer line, whose tree would take a hundred times as much memory.
const MAX_LINE_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default)]
pub struct Fields {
    names: BTreeSet<String>,
    lines: usize,
    /// Whether any `packet` has been an object.
    pub has_decoded_packet: bool,
}

impl Fields {
    pub fn read(&mut self, line: &[u8]) {
        self.lines += 1;
        if self.lines <= MAX_LINES && line.len() <= MAX_LINE_BYTES {
            self.visit(&serde_json::from_slice(line).unwrap_or_default());
        }
    }

    fn visit(&mut self, value: &Value) {
        for item in items(value) {
            self.visit(item);
        }
        let as_object = fields(value);
        for (name, item) in as_object.filter(|(name, _)| *name != "fixed") {
            if name == "settings" || (name == "fields" && value.get("id").is_none()) {
                // The names of settings, and of a world's fields, are the user's to choose.
                fields(item).for_each(|(_, member)| self.visit(member));
                continue;
            }
            // So is all within the world of a reply.
            if ["world", "hidden"].contains(&name.as_str()) && value.get("id").is_some() {
                continue;
            }
            self.has_decoded_packet |= name == "packet" && item.is_object();
            self.names
                .extend((self.names.len() < MAX_NAMES).then(|| name.clone()));
            self.visit(item);
        }
    }

    /// A note on each name that the protocol does not have in a reply to `hello`, or in one of a
    /// role.
    pub fn unknown(&self, place: &str, kind: &str) -> Vec<String> {
        let lines = include_str!("field_names.txt").lines();
        let mut lists = lines.filter_map(|line| line.split_once(": "));
        let names = lists.find(|list| list.0 == kind).unwrap_or_default().1;
        let known: Vec<&str> = ["id", "error"]
            .into_iter()
            .chain(names.split(' '))
            .collect();
        let note = |name: &String| {
            let hint = suggestion(name, known.iter().copied());
            format!(
                "{place} has the unknown field `{}`, which is ignored{hint}",
                clip(name, 60)
            )
        };
        self.names
            .iter()
            .filter(|name| !known.contains(&name.as_str()))
            .take(5)
            .map(note)
            .collect()
    }
}
