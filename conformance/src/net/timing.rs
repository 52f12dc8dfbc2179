//! What a network must know of its nodes' clocks.

use super::{MAX_LATENESS_MS, Ms, Ticks};

#[derive(Clone, Copy)]
pub struct Timing {
    pub tick: Ms,
    pub timeout: Option<Ms>,
    pub connect_timeout: Option<Ms>,
}

impl Timing {
    /// A connect timeout that is not declared is the same as the other.
    pub fn new(tick_ms: u32, timeout_ms: Option<u32>, connect_timeout_ms: Option<u32>) -> Self {
        Self {
            tick: tick_ms.into(),
            timeout: timeout_ms.map(Ms::from),
            connect_timeout: connect_timeout_ms.or(timeout_ms).map(Ms::from),
        }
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
