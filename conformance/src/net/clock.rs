//! A node's own clock, and the frames in which it is stepped.

use super::Ms;
use crate::base::Random;

/// The most that a clock runs fast or slow, in millionths.
pub const MAX_DRIFT_PPM: i16 = 5000;
const MILLION: u64 = 1_000_000;

/// How a judge has a node's time pass in one tick.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gait {
    /// As the schedule says.
    #[default]
    Usual,
    Doubled,
    /// Its frames are this long, whatever the schedule says.
    Frames(Ms),
}

/// One step's share of a node's time.
#[derive(Clone, Copy)]
pub struct Frame {
    /// When it begins, by the node's own clock.
    pub now: Ms,
    /// How far into the match's tick that is.
    pub offset: Ms,
    pub length: Ms,
}

/// The match's time is known only to the runner. A node is told its own.
#[derive(Clone)]
pub struct Clock {
    /// Its time as this tick begins, and as it ends, in millionths of a millisecond.
    start: u64,
    end: u64,
    pub drift_ppm: i16,
    /// Each frame's length is drawn from the first to the second.
    pub frames: [Ms; 2],
    rng: Random,
    next_frame: Ms,
    gait: Gait,
}

impl Clock {
    pub fn new(start: Ms, frame: Ms, seed: u64) -> Self {
        Self {
            start: start.0 * MILLION,
            end: start.0 * MILLION,
            drift_ppm: 0,
            frames: [frame; 2],
            rng: Random::new(seed),
            next_frame: start,
            gait: Gait::Usual,
        }
    }

    /// Lets a tick of the match pass.
    pub fn advance(&mut self, tick: Ms, gait: Gait) {
        let mut rate = MILLION.saturating_add_signed(self.drift_ppm.into());
        if gait == Gait::Doubled {
            rate *= 2;
        }
        self.gait = gait;
        self.start = self.end;
        self.end += tick.0 * rate;
    }

    /// Whether another frame begins in this tick.
    pub fn has_frame(&self) -> bool {
        self.next_frame.0 * MILLION < self.end
    }

    pub fn take_frame(&mut self) -> Frame {
        let [shortest, longest] = self.frames;
        let length = match self.gait {
            Gait::Frames(length) => length,
            _ if shortest == longest => shortest,
            _ => self.rng.range(shortest.0 as u32..=longest.0 as u32).into(),
        };
        let now = self.next_frame;
        self.next_frame += length;
        Frame {
            now,
            offset: now.saturating_sub(Ms(self.start / MILLION)),
            length,
        }
    }

    /// The rest of this tick's frames pass with no step.
    pub fn skip_frames(&mut self) {
        while self.has_frame() {
            self.take_frame();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times of its frames in each of so many ticks of 16 ms.
    fn frames(mut clock: Clock, gait: Gait, ticks: usize) -> Vec<Vec<u64>> {
        let tick = |_| {
            clock.advance(Ms(16), gait);
            std::iter::from_fn(|| clock.has_frame().then(|| clock.take_frame().now.0)).collect()
        };
        (0..ticks).map(tick).collect()
    }

    #[test]
    fn a_tick_has_the_frames_that_begin_in_it() {
        let clock = |frame| Clock::new(Ms(100), Ms(frame), 1);
        assert_eq!(frames(clock(16), Gait::Usual, 2), [[100], [116]]);
        assert_eq!(
            frames(clock(16), Gait::Doubled, 2),
            [[100, 116], [132, 148]]
        );
        assert_eq!(
            frames(clock(7), Gait::Usual, 2),
            [&[100, 107, 114][..], &[121, 128]]
        );
        assert_eq!(
            frames(clock(7), Gait::Frames(Ms(40)), 3),
            [&[100][..], &[], &[140]]
        );
    }

    #[test]
    fn a_clock_that_drifts_gains_or_loses_frames() {
        for (drift_ppm, expected) in [(MAX_DRIFT_PPM, 1005), (-MAX_DRIFT_PPM, 995)] {
            let mut clock = Clock::new(Ms::ZERO, Ms(16), 1);
            clock.drift_ppm = drift_ppm;
            assert_eq!(frames(clock, Gait::Usual, 1000).concat().len(), expected);
        }
    }
}
