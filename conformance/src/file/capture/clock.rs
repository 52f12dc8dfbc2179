//! The time within a capture, whose timestamps need not rise.

/// Packets of two interfaces or processors may be this far out of order, in seconds.
const JITTER: f64 = 1.0;

#[derive(Default)]
pub struct Clock {
    /// The latest timestamp since the last step back.
    latest: Option<f64>,
    /// Since the first packet. It never falls.
    pub seconds: f64,
    /// How often the timestamps went back, as when a clock is set or two files are joined.
    pub steps_back: u64,
}

impl Clock {
    pub fn note(&mut self, timestamp: f64) {
        let ahead = timestamp - *self.latest.get_or_insert(timestamp);
        if ahead >= 0.0 {
            self.seconds += ahead;
            self.latest = Some(timestamp);
        } else if ahead < -JITTER {
            self.steps_back += 1;
            self.latest = Some(timestamp);
        }
    }
}
