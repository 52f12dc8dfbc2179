//! Requests as lines: `{"id":3,"op":"kick","seat":0}`.
//!
//! A step's type serialises as `"tick"` or `{"kick":{"seat":0}}`, which is what a vector file
//! holds. These functions rearrange that text, which is several times faster than a second,
//! internally tagged type would be to read.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::base::{leading_number, normalised, write_json};

const NODE: &[u8] = b",\"node\":";

/// Writes the start of a request or reply.
pub fn write_id(id: u64, out: &mut Vec<u8>) {
    out.extend(b"{\"id\":");
    write_json(&id, out);
}

/// Says which node a request is for, to a process that is several. It follows the id.
pub fn write_node(node: usize, out: &mut Vec<u8>) {
    out.extend(NODE);
    write_json(&node, out);
}

/// Reads what [`write_node`] writes, if it is there, and returns what follows.
pub fn split_node(after_id: &[u8]) -> (Option<u64>, &[u8]) {
    match after_id.strip_prefix(NODE).and_then(leading_number) {
        Some((node, rest)) => (Some(node), rest),
        None => (None, after_id),
    }
}

/// Writes the rest of a step's line, after its id.
pub fn write_step(step: &impl Serialize, out: &mut Vec<u8>) {
    out.extend(b",\"op\":");
    let start = out.len();
    write_json(step, out);
    if out[start] == b'{' {
        // `{"kick":{"seat":0}}` becomes `"kick","seat":0`.
        out.truncate(out.len() - 2);
        let colon = start + memchr::memchr(b':', &out[start..]).expect("an object has a key");
        out[colon + 1] = b',';
        out.remove(colon);
        out.remove(start);
    }
    out.extend(b"}\n");
}

/// Writes the rest of a `reset` line, after its id.
pub fn write_reset(role: &str, config: &Value, out: &mut Vec<u8>) {
    write_step(&json!({"reset": {"role": role, "config": config}}), out);
}

/// Reads a step from what follows the id, if it is laid out as [`write_step`] does.
pub fn parse_compact<T: DeserializeOwned>(after_id: &[u8], scratch: &mut String) -> Option<T> {
    let text = str::from_utf8(after_id)
        .ok()?
        .strip_prefix(",\"op\":")?
        .trim_ascii_end();
    let Some((op, fields)) = text.split_once(',') else {
        return serde_json::from_str(text.strip_suffix('}')?).ok();
    };
    scratch.clear();
    scratch.extend(["{", op, ":{", fields, "}"]);
    serde_json::from_str(scratch).ok()
}

/// Reads a step from any request.
pub fn parse_any<T: DeserializeOwned>(op: &str, request: &Map<String, Value>) -> Result<T, String> {
    let with_fields = normalised(json!({op: request}));
    serde_json::from_value(op.into())
        .or_else(|_| serde_json::from_value(with_fields))
        .map_err(|error| error.to_string())
}
