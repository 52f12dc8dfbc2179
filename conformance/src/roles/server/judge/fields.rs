//! Finds the numbers in a world that may be tokens.

use std::fmt::Write;

use serde_json::Value;

use super::books::{FIRST_TOKEN, Token, token_in};
use crate::base::clip;

/// Each with the path of its field, such as `world.players[0].token`.
pub fn possible_tokens(world: &Value) -> Vec<(String, Token)> {
    let mut found = Vec::new();
    gather(world, &mut "world".to_owned(), &mut found);
    found
}

fn gather(value: &Value, path: &mut String, found: &mut Vec<(String, Token)>) {
    let length = path.len();
    match value {
        Value::Object(fields) => {
            for (key, inner) in fields {
                let _ = write!(path, ".{}", clip(key, 40));
                gather(inner, path, found);
                path.truncate(length);
            }
        }
        Value::Array(items) => {
            for (index, inner) in items.iter().enumerate() {
                let _ = write!(path, "[{index}]");
                gather(inner, path, found);
                path.truncate(length);
            }
        }
        _ => {
            let number = token_in(value).filter(|&number| number >= FIRST_TOKEN);
            found.extend(number.map(|number| (path.clone(), number)));
        }
    }
}
