//! Turning values into text that is safe to print.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

/// A value as JSON. Going through text keeps an `f32` short: 0.1, not 0.10000000149.
pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_vec(value).and_then(|text| serde_json::from_slice(&text)).unwrap_or(Value::Null)
}

/// A value as one line of YAML, such as `{seat: 0, packet: "1200"}`.
pub fn flow(value: &impl Serialize) -> String {
    let mut text = String::new();
    write_flow(&to_json(value), &mut text);
    text
}

fn write_flow(value: &Value, text: &mut String) {
    match value {
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                write_flow(item, text);
            }
            text.push(']');
        }
        Value::Object(map) => {
            text.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                write!(text, "{}{key}: ", if index == 0 { "" } else { ", " }).ok();
                write_flow(item, text);
            }
            text.push('}');
        }
        Value::String(word) if is_plain(word) => text.push_str(word),
        // JSON leaves some characters bare that YAML does not allow.
        Value::String(other) => text.push_str(&Value::from(printable(other)).to_string()),
        scalar => text.push_str(&scalar.to_string()),
    }
}

/// Whether every YAML reader takes this, unquoted, for the same string.
fn is_plain(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_./-".contains(c))
        && !word.chars().all(|c| c.is_ascii_hexdigit())
        && !["null", "true", "false", "yes", "no", "on", "off", "y", "n"].contains(&word)
}

/// A step as a vector file has it: `tick`, or `kick: {seat: 0}`.
pub fn step_text(step: &impl Serialize) -> String {
    let text = flow(step);
    text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(&text).to_owned()
}

/// Whether a character could move a terminal's cursor, reorder a line, or be illegal in XML.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Text with every unsafe character escaped.
pub fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => clean.push(' '),
            c if is_unsafe(c) => clean.extend(c.escape_default()),
            c => clean.push(c),
        }
    }
    clean
}

/// Printable text that stays text in HTML and XML, in an attribute too. It is ASCII, so that no
/// shell's guess at an encoding can spoil it.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            c if c == '\'' || !c.is_ascii() => escaped += &format!("&#{};", u32::from(c)),
            c => escaped.push(c),
        }
    }
    escaped
}

/// As [`escape`], but line breaks stay.
pub fn escape_lines(text: &str) -> String {
    text.lines().map(escape).collect::<Vec<_>>().join("\n")
}

/// Printable text of at most about `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => {
            format!("{}... ({} more bytes)", printable(&text[..end]), text.len() - end)
        }
        None => printable(text),
    }
}

/// "1 step", "2 steps".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "; did you mean `x`?", or nothing if no candidate is close.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word: String = word.chars().take(100).collect::<String>().to_lowercase();
    let scored = candidates
        .into_iter()
        .map(|name| (strsim::normalized_damerau_levenshtein(&word, name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, name)) if score >= 0.5 => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}

/// "unknown key `x`", with a suggestion or else the choices.
pub fn unknown(kind: &str, word: &str, choices: &[&str]) -> String {
    let hint = match suggestion(word, choices.iter().copied()) {
        hint if hint.is_empty() && (1..=16).contains(&choices.len()) => {
            format!("; expected one of: {}", choices.join(", "))
        }
        hint => hint,
    };
    format!("unknown {kind} `{}`{hint}", clip(word, 80))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_are_shown_not_obeyed() {
        assert_eq!(printable("a\x1b[2J\r\u{202e}é"), r"a\u{1b}[2J\r\u{202e}é");
    }

    #[test]
    fn hex_and_yaml_keywords_are_quoted() {
        assert_eq!(
            flow(&["1200", "e10", "no", "room.tail.length"]),
            r#"["1200", "e10", "no", room.tail.length]"#
        );
    }
}
