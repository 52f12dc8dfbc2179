//! The field names that an adapter uses. Unknown ones are ignored, so a misspelt one looks like a bug
//! in the netcode unless it is pointed out.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::{clip, suggestion};

/// No more names than this are kept, and no more lines are read for them.
const MAX_NAMES: usize = 200;
const MAX_LINES: usize = 2000;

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
        if self.lines <= MAX_LINES {
            self.visit(&serde_json::from_slice(line).unwrap_or_default());
        }
    }

    fn visit(&mut self, value: &Value) {
        value.as_array().into_iter().flatten().for_each(|item| self.visit(item));
        for (name, item) in
            value.as_object().into_iter().flatten().filter(|(name, _)| *name != "fixed")
        {
            self.has_decoded_packet |= name == "packet" && item.is_object();
            self.names.extend((self.names.len() < MAX_NAMES).then(|| name.clone()));
            self.visit(item);
        }
    }

    /// A note on each name that a JSON Schema has nowhere.
    pub fn unknown(&self, place: &str, schema: &Value) -> Vec<String> {
        let mut known = vec!["id", "error"];
        properties(schema, &mut known);
        let note = |name: &String| {
            let hint = suggestion(name, known.iter().copied());
            format!("{place} has the unknown field `{}`, which is ignored{hint}", clip(name, 60))
        };
        self.names.iter().filter(|name| !known.contains(&name.as_str())).take(5).map(note).collect()
    }
}

fn properties<'a>(schema: &'a Value, found: &mut Vec<&'a str>) {
    found.extend(
        schema["properties"].as_object().into_iter().flat_map(|map| map.keys()).map(String::as_str),
    );
    let inner = schema.as_object().into_iter().flat_map(|map| map.values());
    inner.chain(schema.as_array().into_iter().flatten()).for_each(|inner| properties(inner, found));
}
