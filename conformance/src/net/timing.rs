//! What a network must know of its nodes' clocks.

use super::{MAX_DRIFT_PPM, MAX_LATENESS_MS, Ms, Ticks};

/// What a clock gains or loses in this time, rounded up.
pub fn drift_over(time: Ms, ppm: i16) -> Ms {
    Ms((time * ppm.unsigned_abs().into()).0.div_ceil(1_000_000))
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub tick: Ms,
    pub timeout: Option<Ms>,
    pub connect_timeout: Option<Ms>,
    /// The shortest and the longest frame of a player who has a pace and a clock of its own.
    pub frames: Option<[Ms; 2]>,
}

impl Timing {
    /// A connect timeout that is not declared is the same as the other.
    pub fn new(tick_ms: u32, timeout_ms: Option<u32>, connect_timeout_ms: Option<u32>) -> Self {
        Self {
            tick: tick_ms.into(),
            timeout: timeout_ms.map(Ms::from),
            connect_timeout: connect_timeout_ms.or(timeout_ms).map(Ms::from),
            frames: None,
        }
    }

    pub fn with_frames(self, frame_ms: Option<[u32; 2]>) -> Self {
        let frames = frame_ms.map(|lengths| lengths.map(Ms::from));
        Self { frames, ..self }
    }

    /// The length of a player's frames, unless the schedule gives it another.
    pub fn usual_frame(self) -> Ms {
        self.frames.map_or(self.tick, |[shortest, longest]| {
            self.tick.clamp(shortest, longest)
        })
    }

    /// The longest time between two steps of a node that is not paused.
    pub fn longest_step(self) -> Ms {
        self.frames
            .map_or(self.tick, |[_, longest]| longest.max(self.tick))
    }

    /// How soon a node may take a time to have passed. It may round by a step at either end, and its
    /// clock may run fast.
    pub fn earliest_expiry(self, time: Ms) -> Ms {
        let gain = self
            .frames
            .map_or(Ms::ZERO, |_| drift_over(time, MAX_DRIFT_PPM));
        time.saturating_sub(self.longest_step() * 2 + gain)
    }

    /// Of programs that keep their own time. A tick of their schedule is a millisecond.
    pub fn real(timeout_ms: Option<u32>) -> Self {
        Self::new(1, timeout_ms, None)
    }

    /// How many ticks cover this time.
    pub fn ticks(self, time: Ms) -> Ticks {
        Ticks(u32::try_from(time.0.div_ceil(self.tick.0)).unwrap_or(u32::MAX))
    }

    pub fn time(self, ticks: Ticks) -> Ms {
        self.tick * ticks.0.into()
    }

    /// The longest steady delay that leaves the timeouts room for faults as well.
    pub fn max_latency_ms(self) -> u32 {
        let shortest = self.timeout.into_iter().chain(self.connect_timeout).min();
        shortest.map_or(MAX_LATENESS_MS, |timeout| (timeout / 8).0 as u32)
    }

    /// The most ticks in a row that a busy link may lose.
    pub fn longest_outage(self) -> Option<Ticks> {
        Some(self.ticks(self.timeout? / 2).saturating_sub(Ticks(1)))
    }
}
