//! What two failures must share to be taken for one.

use std::panic::Location;

use tickspec_spec::{Rule, rules};

use crate::contract::{Breach, BreachKind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symptom {
    pub rule: Rule,
    /// Which of the judge's checks failed.
    pub check: &'static Location<'static>,
    pub kind: BreachKind,
    /// The gist of a crash's message, or of what is wrong with a line.
    pub gist: String,
}

impl Symptom {
    pub fn of(
        Breach {
            violation, kind, ..
        }: &Breach,
    ) -> Self {
        let gist = match violation.message() {
            Some(message) => gist(message),
            None if violation.rule == rules::STDIO_REPLY_LINE => gist(&violation.actual),
            None => String::new(),
        };
        Self {
            rule: violation.rule,
            check: violation.check,
            kind: *kind,
            gist,
        }
    }

    /// Whether it is the same, but for the rule. Which rule a server breaks by standing still depends on the
    /// steps of its case, and not all of those need be the cause.
    pub fn resembles(&self, other: &Self) -> bool {
        (self.check, self.kind, &self.gist) == (other.check, other.kind, &other.gist)
    }
}

/// The first words of a message, without those that are data. A place in a Rust file stays, and
/// the thread that panicked there does not.
fn gist(message: &str) -> String {
    let message = message.split("; the line:").next().unwrap_or_default();
    let message = &message[message.find("panicked at ").unwrap_or(0)..];
    let is_data = |word: &str| word.contains(|c: char| c.is_ascii_digit() || "\\[]{}".contains(c));
    let words = message
        .split_whitespace()
        .filter(|word| word.contains(".rs:") || !is_data(word));
    words.take(24).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn the_gist_keeps_what_went_wrong_and_drops_the_data() {
        assert_eq!(
            gist("KeyError: 7 in b'\\xff' [1, 2]"),
            gist("KeyError: 300 in b'\\x00a' []")
        );
        assert_ne!(gist("KeyError: 7"), gist("IndexError: 7"));
        assert_ne!(
            gist("panicked at a.rs:7:1: no"),
            gist("panicked at a.rs:9:1: no")
        );
    }
}
