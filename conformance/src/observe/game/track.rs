//! How far one node has come, by the lines that it has printed.

use super::line::Frame;

/// A number that should keep rising, and when it last did.
#[derive(Clone, Copy)]
pub struct Gauge {
    pub value: u64,
    pub rose_at: u64,
}

impl Gauge {
    fn note(&mut self, value: u64, now: u64) {
        if value > self.value {
            *self = Self {
                value,
                rose_at: now,
            };
        }
    }
}

#[derive(Clone, Default)]
pub struct Track {
    pub frame: Option<Gauge>,
    /// Of each seat's inputs.
    pub counts: Vec<Gauge>,
    pub has_sent: bool,
    /// From this time on, the longest wait between two of its frames is measured.
    pub healthy_since: Option<u64>,
    pub longest_gap: u64,
}

impl Track {
    pub fn note(&mut self, frame: &Frame, now: u64) {
        let new = |value| Gauge {
            value,
            rose_at: now,
        };
        let gauge = self.frame.get_or_insert(new(frame.number));
        if frame.number > gauge.value
            && self
                .healthy_since
                .is_some_and(|since| gauge.rose_at >= since)
        {
            self.longest_gap = self.longest_gap.max(now - gauge.rose_at);
        }
        gauge.note(frame.number, now);
        for (seat, &count) in frame.inputs.iter().enumerate() {
            match self.counts.get_mut(seat) {
                Some(gauge) => gauge.note(count, now),
                None => self.counts.push(new(count)),
            }
        }
    }
}
