//! How far one node has come, by the lines that it has printed.

use crate::net::Ms;
use crate::roles::run::line::Frame;

/// A number that should keep rising, and when it last did.
#[derive(Clone, Copy)]
pub struct Rising {
    pub value: u64,
    pub rose_at: Ms,
}

impl Rising {
    fn note(&mut self, value: u64, now: Ms) {
        if value > self.value {
            *self = Self {
                value,
                rose_at: now,
            };
        }
    }
}

#[derive(Clone, Default)]
pub struct Progress {
    pub frame: Option<Rising>,
    /// Of each seat's inputs.
    pub counts: Vec<Rising>,
    pub has_sent: bool,
    /// From this time on, the longest wait between two of its frames is measured.
    pub healthy_since: Option<Ms>,
    pub longest_gap: Ms,
}

impl Progress {
    /// It has yet to pass every frame.
    pub fn after_restart(now: Ms) -> Self {
        Self {
            frame: Some(Rising {
                value: 0,
                rose_at: now,
            }),
            ..Self::default()
        }
    }

    pub fn note(&mut self, frame: &Frame, now: Ms) {
        let new = |value| Rising {
            value,
            rose_at: now,
        };
        let rising = self.frame.get_or_insert(new(frame.number));
        if frame.number > rising.value
            && self
                .healthy_since
                .is_some_and(|since| rising.rose_at >= since)
        {
            self.longest_gap = self.longest_gap.max(now - rising.rose_at);
        }
        rising.note(frame.number, now);
        for (seat, &count) in frame.inputs.iter().enumerate() {
            match self.counts.get_mut(seat) {
                Some(rising) => rising.note(count, now),
                None => self.counts.push(new(count)),
            }
        }
    }
}
