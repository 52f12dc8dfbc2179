//! What a program has logged, in bounded memory however much it writes.

use std::collections::VecDeque;

use crate::base::{count, hide_secrets, printable};

const LAST_LINES: usize = 12;
/// A sanitizer, or Rust with a backtrace, gives a crash's cause first and then many more lines.
const FIRST_LINES_OF_STEP: usize = 24;
const MAX_LINE_BYTES: usize = 400;

#[derive(Default)]
pub struct Logs {
    last: VecDeque<Vec<u8>>,
    /// The first lines since the newest step began, and how many there have been in all.
    first_of_step: Vec<Vec<u8>>,
    lines_in_step: usize,
    /// The line of stderr that has not yet ended.
    partial: Vec<u8>,
}

impl Logs {
    pub fn begin_step(&mut self) {
        self.first_of_step.clear();
        self.lines_in_step = 0;
    }

    pub fn push_line(&mut self, line: &[u8]) {
        if line.trim_ascii().is_empty() {
            return;
        }
        let line = line[..line.len().min(MAX_LINE_BYTES)].trim_ascii_end();
        if self.lines_in_step < FIRST_LINES_OF_STEP {
            self.first_of_step.push(line.to_vec());
        }
        self.lines_in_step += 1;
        if self.last.len() == LAST_LINES {
            self.last.pop_front();
        }
        self.last.push_back(line.to_vec());
    }

    /// Takes a piece of stderr, which may end anywhere.
    pub fn push_chunk(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            let room = MAX_LINE_BYTES - self.partial.len();
            self.partial.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.partial);
                self.push_line(&line);
            }
        }
    }

    /// The last few lines.
    pub fn lines(&self) -> Vec<String> {
        let unfinished = (!self.partial.is_empty()).then_some(&self.partial);
        self.last.iter().chain(unfinished).map(shown).collect()
    }

    /// The first lines since the newest step began.
    pub fn first_lines(&self) -> Vec<String> {
        self.first_of_step.iter().map(shown).collect()
    }

    /// For a program that has died: the first lines of its last step, and then the last few.
    pub fn last_words(&self) -> Vec<String> {
        let earlier = self.lines_in_step.saturating_sub(LAST_LINES);
        let mut lines = Vec::from_iter(self.first_of_step.iter().take(earlier).map(shown));
        if earlier > lines.len() {
            let left_out = (earlier - lines.len()) as u64;
            lines.push(format!("... {} ...", count(left_out, "more line")));
        }
        lines.extend(self.lines());
        lines
    }
}

fn shown(line: impl AsRef<[u8]>) -> String {
    printable(&hide_secrets(&String::from_utf8_lossy(line.as_ref())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_words(lines_in_step: usize) -> String {
        let mut logs = Logs::default();
        logs.push_chunk(b"old\n");
        logs.begin_step();
        for number in 1..=lines_in_step {
            logs.push_line(number.to_string().as_bytes());
        }
        logs.last_words().join(" ")
    }

    #[test]
    fn both_ends_of_the_last_step_are_kept_and_no_line_twice() {
        let numbers = |from, to| Vec::from_iter((from..=to).map(|n: u32| n.to_string())).join(" ");
        assert_eq!(last_words(2), "old 1 2");
        assert_eq!(last_words(36), numbers(1, 36));
        assert_eq!(
            last_words(100),
            format!(
                "{} ... 64 more lines ... {}",
                numbers(1, 24),
                numbers(89, 100)
            )
        );
    }
}
