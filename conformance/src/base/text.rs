//! Turning values into text that is safe to print.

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

/// Printable text of at most about `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => {
            format!(
                "{}... ({} more bytes)",
                printable(&text[..end]),
                text.len() - end
            )
        }
        None => printable(text),
    }
}

/// Text in which a CI server finds no command. GitHub obeys a line that begins with `::`, and it and
/// Azure obey `##[` and `##vso[` anywhere.
pub fn without_ci_commands(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        let escape = if rest.starts_with("::") { "\\" } else { "" };
        safe.extend([indent, escape, rest]);
    }
    safe.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

/// Log lines, to follow a message.
pub fn quoted_lines(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  | {line}")).collect()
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

/// A position or a distance, to four significant digits or so.
pub fn units(x: f64) -> String {
    let decimals = match x.abs() {
        ..0.1 => 1e5,
        ..10.0 => 1e3,
        _ => 1e2,
    };
    // Adding zero turns -0 into 0.
    match (x * decimals).round() / decimals + 0.0 {
        rounded if rounded.abs() < 1e15 => rounded.to_string(),
        _ => format!("{x:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ci_server_finds_no_command() {
        assert_eq!(
            without_ci_commands("::error::x\n  ::stop\na::b ##[error] ##vso[task]\n"),
            "\\::error::x\n  \\::stop\na::b ##\\[error] ##vso\\[task]\n"
        );
    }

    #[test]
    fn terminal_escapes_are_shown_not_obeyed() {
        assert_eq!(printable("a\x1b[2J\r\u{202e}é"), r"a\u{1b}[2J\r\u{202e}é");
    }
}
