//! A seat's story in words.

use std::ops::Range;

use super::{Ask, Story};
use crate::base::count;

/// How many holes, and how many requests, are told.
const TOLD: usize = 12;
/// A shorter wait, in seconds, is not worth telling.
const NOTABLE_WAIT: f64 = 0.5;

impl Story {
    /// A sentence for the whole, and then one for each thing that happened.
    pub fn tell(&self) -> Vec<String> {
        let played = match self.has_moved() {
            true => format!("it played {}", count(self.next, "frame")),
            false => "its inputs show no progress".to_owned(),
        };
        let mut lines = vec![format!(
            "{played} of the {} that are known, and sent {}",
            self.horizon,
            count(self.requests, "request")
        )];
        if let Some((frame, wait)) = self
            .longest_wait
            .filter(|(_, wait)| wait.seconds() >= NOTABLE_WAIT)
        {
            lines.push(format!(
                "its longest wait that ended was {:.1} s, for frame {frame}, from {:.1} s",
                wait.seconds(),
                wait.since
            ));
        }
        let holes = Vec::from_iter(self.holes().take(TOLD).map(frames));
        if !holes.is_empty() {
            let more = if self.holes().nth(TOLD).is_some() {
                ", and more"
            } else {
                ""
            };
            lines.push(format!("never came: {}{more}", holes.join(", ")));
        }
        // Those that it has not played past explain a freeze, so they come first.
        let (open, past): (Vec<_>, Vec<_>) =
            self.asks.iter().partition(|(_, ask)| ask.to >= self.next);
        for (&from, ask) in open.into_iter().chain(past).take(TOLD) {
            lines.push(match ask.answered_at {
                None if ask.to < self.next => format!(
                    "{}: {}; the capture lacks the answer",
                    frames(from..ask.to + 1),
                    ask.asked()
                ),
                _ => format!("{}: {}", frames(from..ask.to + 1), ask.tell()),
            });
        }
        if self.asks.len() > TOLD {
            lines.push(format!(
                "and {}",
                count((self.asks.len() - TOLD) as u64, "more request")
            ));
        }
        lines
    }
}

impl Ask {
    fn asked(&self) -> String {
        match self.times {
            1 => format!("asked for once, at {:.1} s", self.first_at),
            times => format!(
                "asked for {times} times, from {:.1} s to {:.1} s",
                self.first_at, self.last_at
            ),
        }
    }

    pub(super) fn tell(&self) -> String {
        match self.answered_at {
            Some(at) => format!("{}, and sent at {at:.1} s", self.asked()),
            None => format!("{}, and never came", self.asked()),
        }
    }
}

pub(super) fn frames(range: Range<u64>) -> String {
    match range.end - range.start {
        1 => format!("frame {}", range.start),
        _ => format!("frames {} to {}", range.start, range.end - 1),
    }
}
