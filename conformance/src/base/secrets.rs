//! Keeps the secrets of this process's command line and environment out of what it writes.

use std::sync::LazyLock;

use super::words::words_of;

const MASK: &str = "***";

/// A name is a secret's if it has one of these in it, or if its last word is one of the next.
const ANYWHERE: [&str; 6] = [
    "secret",
    "token",
    "password",
    "passwd",
    "passphrase",
    "credential",
];
const LAST_WORDS: [&str; 9] = [
    "key",
    "apikey",
    "accesskey",
    "privatekey",
    "pass",
    "pwd",
    "auth",
    "authorization",
    "cookie",
];
/// With one of these last, it only says where a secret is kept, or how it is used.
const HARMLESS_LAST_WORDS: [&str; 8] = [
    "file", "path", "dir", "ms", "seconds", "size", "bits", "count",
];

/// Masking these would garble a report, and hide nothing.
const PLAIN_VALUES: [&str; 7] = ["true", "false", "none", "null", "yes", "off", "bearer"];
const SHORTEST: usize = 3;
/// A value this long is no common word, so it is masked even inside another. The environment has
/// many settings that the user does not think of, so only such values are taken from there.
const DISTINCT: usize = 8;
/// A packet's hex may be cut short, so it is known by this many of its first bytes.
const HEX_PREFIX_BYTES: usize = 6;

/// The text with every secret masked.
pub fn hide_secrets(text: &str) -> String {
    static OWN: LazyLock<Secrets> = LazyLock::new(|| {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let words = Vec::from_iter(std::env::args_os().map(lossy));
        let variables = std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value)));
        Secrets::find(&words, variables)
    });
    OWN.hide(text)
}

/// The longest comes first, since another may be a part of it.
struct Secrets(Vec<String>);

impl Secrets {
    fn find(words: &[String], variables: impl Iterator<Item = (String, String)>) -> Self {
        let mut values = Vec::new();
        // A word may be a whole command, as after `--server` or `sh -c`.
        let pieces = Vec::from_iter(words.iter().flat_map(|word| word.split_whitespace()));
        // Quotes in that command may hold a secret that has spaces.
        let inner = Vec::from_iter(words.iter().flat_map(|word| words_of(word)));
        let words = Vec::from_iter(words.iter().chain(&inner).map(String::as_str));
        for pair in words.windows(2).chain(pieces.windows(2)) {
            if is_secret_flag(pair[0]) && !pair[1].starts_with('-') {
                values.push(pair[1].trim_matches(['"', '\'']).to_owned());
            }
        }
        for word in words {
            values.extend(
                assigned_values(word)
                    .chain(url_passwords(word))
                    .map(str::to_owned),
            );
        }
        for (name, value) in variables {
            values.extend(
                url_passwords(&value)
                    .filter(|found| found.len() >= DISTINCT)
                    .map(str::to_owned),
            );
            // The shell's working directory is no password.
            if is_secret_name(&name) && name != "PWD" && value.len() >= DISTINCT {
                values.push(value);
            }
        }
        values.retain(|value| {
            value.len() >= SHORTEST && !PLAIN_VALUES.contains(&&*value.to_lowercase())
        });
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for value in &self.0 {
            text = mask_value(&text, value);
            if let Some(prefix) = value.as_bytes().get(..HEX_PREFIX_BYTES) {
                text = mask_hex(&text, &const_hex::encode(prefix));
            }
        }
        text
    }
}

fn is_secret_name(name: &str) -> bool {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    let spaced = spaced.to_lowercase();
    let last_word = spaced.split_whitespace().last().unwrap_or_default();
    let has_mark = ANYWHERE.iter().any(|mark| spaced.contains(mark));
    LAST_WORDS.contains(&last_word) || (has_mark && !HARMLESS_LAST_WORDS.contains(&last_word))
}

/// Whether the next word is a secret. Game engines also begin flags with `+`.
fn is_secret_flag(word: &str) -> bool {
    let is_flag = word.starts_with(['-', '+']) && word.chars().all(|c| is_in_name(c) || c == '+');
    is_flag && !word.starts_with("--no-") && is_secret_name(word)
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_-.".contains(c)
}

/// The values in `NAME=value`, `?token=value&`, `"key":"value"` and `Authorization: Bearer value`.
fn assigned_values(word: &str) -> impl Iterator<Item = &str> {
    word.match_indices(['=', ':']).flat_map(move |(at, _)| {
        let before = word[..at].trim_end_matches(['"', '\'']);
        let ahead_of_name = before.trim_end_matches(is_in_name);
        if !is_secret_name(&before[ahead_of_name.len()..]) {
            return Vec::new();
        }
        let rest = word[at + 1..].trim_start();
        let rest = ["Bearer ", "Basic "]
            .iter()
            .find_map(|scheme| rest.strip_prefix(scheme))
            .unwrap_or(rest);
        let first = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => rest[1..].split(quote).next(),
            _ => rest.split([' ', '"', '\'', '&']).next(),
        };
        // Where the word is just the assignment, its value may have spaces.
        let whole = ahead_of_name.is_empty().then_some(rest);
        first.into_iter().chain(whole).collect()
    })
}

/// The password in each `scheme://user:password@host`.
fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(['/', ' ']).next()?;
        let (login, _host) = authority.rsplit_once('@')?;
        Some(login.split_once(':')?.1)
    })
}

fn mask_value(text: &str, value: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices(value) {
        let end = at + value.len();
        let is_inside_a_word = text[..at].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if value.len() >= DISTINCT || !is_inside_a_word {
            masked.extend([&text[copied..at], MASK]);
            copied = end;
        }
    }
    masked + &text[copied..]
}

/// Masks from each such prefix to the end of its run of hex.
fn mask_hex(text: &str, prefix: &str) -> String {
    let mut parts = text.split(prefix);
    let mut masked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        masked.extend([
            MASK,
            part.trim_start_matches(|c: char| c.is_ascii_hexdigit()),
        ]);
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(words: &[&str]) -> String {
        let words = Vec::from_iter(words.iter().map(|word| word.to_string()));
        let secrets = Secrets::find(&words, [].into_iter());
        Vec::from_iter(words.iter().map(|word| secrets.hide(word))).join(" ")
    }

    #[test]
    fn each_way_to_pass_a_secret_is_masked() {
        for (words, expected) in [
            (&["env", "API_KEY=abc", "abcd"][..], "env API_KEY=*** abcd"),
            (&["DB_PASSWORD=two words"], "DB_PASSWORD=***"),
            (&["--authToken=abc", "-p", "7"], "--authToken=*** -p 7"),
            (&["--password", "two words", "x"], "--password *** x"),
            (
                &["srv -secret abc --port {port}"],
                "srv -secret *** --port {port}",
            ),
            (&["env KEY=\"a b\" ./srv"], "env KEY=\"***\" ./srv"),
            (&["srv --token 'ab cd' -v"], "srv --token '***' -v"),
            (&["srv --token \"ab cd\" -v"], "srv --token \"***\" -v"),
            (&["srv '--token=abc def' -v"], "srv '--token=***' -v"),
            (&["wss://h/a?token=abc&b=1"], "wss://h/a?token=***&b=1"),
            (&["redis://me:p@ss@host/0"], "redis://me:***@host/0"),
            (&["Authorization: Bearer abc"], "Authorization: Bearer ***"),
            (&[r#"{"apiKey":"abc","n":1}"#], r#"{"apiKey":"***","n":1}"#),
            (
                &["--token", "hunter2", "0a68756e74657232"],
                "--token *** 0a***",
            ),
        ] {
            assert_eq!(hidden(words), expected);
        }
    }

    #[test]
    fn what_only_looks_like_one_is_left() {
        let words = [
            "--keyframe-interval=300",
            "--key-repeat",
            "250",
            "--token-file",
            "a.txt",
            "--no-auth",
            "game.py",
            "MONKEY=banana",
            "--auth=none",
            "http://host:80/a@b",
        ];
        assert_eq!(hidden(&words), words.join(" "));
    }

    #[test]
    fn a_long_secret_in_the_environment_is_masked_in_a_log() {
        let variables = [
            ("CI_JOB_TOKEN", "0123-abcd"),
            ("PWD", "/home/a/game"),
            ("KEY", "up"),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let secrets = Secrets::find(&[], variables.into_iter());
        assert_eq!(
            secrets.hide("up: 0123-abcd in /home/a/game"),
            "up: *** in /home/a/game"
        );
    }
}
