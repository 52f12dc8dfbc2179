//! What a crash is known by: the one line of its stack trace or its log that gives the cause.

use super::{Detail, NEXT_LINE, Violation};
use crate::base::{clip, hide_secrets};

/// It may begin with a long path.
const MESSAGE_WIDTH: usize = 400;
/// What the runtimes of the usual languages say as a program dies, in lower case.
const WORDS_OF_A_CRASH: [&str; 6] = ["panic", "assert", "fatal", "exception", "error:", "error ["];

/// Whether a line may give a crash's cause. A stack trace's frames and source lines are indented.
pub fn tells_cause(line: &str) -> bool {
    let lower = line.to_lowercase();
    !line.starts_with(char::is_whitespace)
        && WORDS_OF_A_CRASH.iter().any(|word| lower.contains(word))
}

/// The first line of a log or a stack trace that does.
fn crash_message(lines: &[&str]) -> Option<String> {
    let index = lines.iter().position(|line| tells_cause(line))?;
    // Rust gives the place first, and the message on the next line.
    let count = if lines[index].ends_with(':') { 2 } else { 1 };
    let parts = lines[index..].iter().take(count).map(|line| line.trim());
    Some(clip(&Vec::from_iter(parts).join(" "), MESSAGE_WIDTH))
}

impl Violation {
    /// The implementation raised an exception, or panicked. `text` may have a stack trace.
    pub fn exception(lead: &str, text: &str) -> Self {
        let hidden = hide_secrets(text);
        let lines = Vec::from_iter(hidden.lines());
        let first = lines.first().map(|line| clip(line.trim(), MESSAGE_WIDTH));
        Self {
            detail: crash_message(&lines)
                .or(first)
                .map(|message| Detail::Message(message).into()),
            ..Self::crash(&format!("{lead}{text}"))
        }
    }

    /// The implementation's process has ended, and this is the end of its log.
    pub fn exit(what_happened: &str, log: &[String]) -> Self {
        let lines = Vec::from_iter(log.iter().map(String::as_str));
        let last = lines.last().map(|line| clip(line.trim(), MESSAGE_WIDTH));
        let Some(message) = crash_message(&lines).or(last) else {
            return Self::crash(what_happened);
        };
        let crash = Self::crash(&format!("{what_happened}, having logged: {message}"));
        Self {
            detail: Some(Detail::Message(message).into()),
            ..crash
        }
    }

    /// What happened, without a crash's stack trace.
    pub fn headline(&self) -> String {
        match (self.actual.split_once(NEXT_LINE), self.message()) {
            (Some((first, _)), Some(message)) if !first.contains(message) => {
                let place = first.split_once(": ").map_or("", |(node, _)| node);
                format!("{place} crashes: {message}")
                    .trim_start()
                    .to_owned()
            }
            (Some((first, _)), _) => first.to_owned(),
            (None, _) => self.actual.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_known_by_the_line_that_gives_its_cause() {
        for (log, message) in [
            (
                "Traceback (most recent call last):\n  File \"a.py\"\n    assert full\nAssertionError: full",
                "AssertionError: full",
            ),
            (
                "joined\nthread 'main' panicked at a.rs:7:1:\nfull\nnote: run with",
                "thread 'main' panicked at a.rs:7:1: full",
            ),
            (
                "panic: full\ngoroutine 1 [running]:\nexit status 2",
                "panic: full",
            ),
            (
                "Error: full\n    at send (a.js:7)\nNode.js v20",
                "Error: full",
            ),
            ("joined\nthe queue is full", "the queue is full"),
        ] {
            let log = Vec::from_iter(log.lines().map(str::to_owned));
            assert_eq!(
                Violation::exit("it exited", &log).message().unwrap(),
                message
            );
        }
        assert_eq!(Violation::exit("it exited", &[]).message(), None);
    }
}
