//! The last few lines that an adapter logged, in bounded memory however much it writes.

use std::collections::VecDeque;

use crate::base::printable;

const MAX_LINES: usize = 12;
const MAX_LINE_BYTES: usize = 400;

#[derive(Default)]
pub struct Logs {
    lines: VecDeque<Vec<u8>>,
    /// The line of stderr that has not yet ended.
    partial: Vec<u8>,
}

impl Logs {
    pub fn push_line(&mut self, line: &[u8]) {
        if line.trim_ascii().is_empty() {
            return;
        }
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(
            line[..line.len().min(MAX_LINE_BYTES)]
                .trim_ascii_end()
                .to_vec(),
        );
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

    pub fn lines(&self) -> Vec<String> {
        let lines = self
            .lines
            .iter()
            .chain(Some(&self.partial).filter(|line| !line.is_empty()));
        lines
            .map(|line| printable(&String::from_utf8_lossy(line)))
            .collect()
    }
}
