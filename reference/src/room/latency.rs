//! Latency statistics, from the `frame_index` of a seat's inputs.

/// How many frames a seat was behind the room when its inputs arrived.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Latency {
    samples: u64,
    total: u64,
    worst: u32,
}

impl Latency {
    pub(super) fn record(&mut self, published: u32, frame_index: u32) {
        // A client cannot be ahead of the room, so such an index says nothing.
        if let Some(lag) = published.checked_sub(frame_index) {
            self.samples += 1;
            self.total = self.total.saturating_add(lag.into());
            self.worst = self.worst.max(lag);
        }
    }

    /// The mean lag in frames, once there is a sample.
    pub fn mean(&self) -> Option<f64> {
        (self.samples > 0).then(|| self.total as f64 / self.samples as f64)
    }

    /// The largest lag in frames.
    pub fn worst(&self) -> u32 {
        self.worst
    }
}
