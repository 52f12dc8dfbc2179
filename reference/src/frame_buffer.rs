//! Ordering, duplicates and gap reports.

use std::collections::BTreeMap;

use crate::codec::Frame;

/// A run of frames that have not arrived. Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The first missing frame.
    pub from: u32,
    /// The last missing frame.
    pub to: u32,
}

/// Why a frame is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// It has been consumed.
    #[error("the frame has been consumed")]
    Old,
    /// It is already held.
    #[error("the frame is already held")]
    Duplicate,
}

/// A frame given to the game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consumed {
    /// Its number.
    pub frame: u32,
    /// Its inputs.
    pub inputs: Frame,
    /// The gap that consuming it revealed.
    pub gap: Option<Gap>,
}

/// Takes frames in any order, and gives them out in order, once each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameBuffer {
    held: BTreeMap<u32, Frame>,
    next: u32,
    last_gap: Option<(u32, u32)>,
}

impl FrameBuffer {
    /// Adds a frame, and returns the gap to report, if there is one.
    pub fn add_frame(&mut self, frame: u32, inputs: Frame) -> Result<Option<Gap>, Refused> {
        // [frame_buffer.add.old]
        if frame < self.next {
            return Err(Refused::Old);
        }
        // [frame_buffer.add.duplicate]
        if self.holds(frame) {
            return Err(Refused::Duplicate);
        }
        // [frame_buffer.add.accept]
        self.held.insert(frame, inputs);
        Ok(self.report_gap())
    }

    /// Takes the next frame, if it is ready.
    pub fn try_consume_next(&mut self) -> Option<Consumed> {
        // [frame_buffer.consume.wait]
        let frame = self.next;
        let inputs = self.held.remove(&frame)?;
        // [frame_buffer.consume.next]
        self.next = frame.saturating_add(1);
        self.last_gap = None;
        Some(Consumed {
            frame,
            inputs,
            gap: self.report_gap(),
        })
    }

    /// The number of the next frame to consume.
    pub fn next_frame(&self) -> u32 {
        // [frame_buffer.state.counts]
        self.next
    }

    /// How many frames are held.
    pub fn buffered(&self) -> usize {
        self.held.len()
    }

    /// Whether this frame is held.
    pub fn holds(&self, frame: u32) -> bool {
        self.held.contains_key(&frame)
    }

    pub(crate) fn discard_from(&mut self, frame: u32) {
        self.held.split_off(&frame);
    }

    fn report_gap(&mut self) -> Option<Gap> {
        let (&lowest, _) = self.held.first_key_value()?;
        // [frame_buffer.gap.quiet]
        if lowest == self.next {
            return None;
        }
        // [frame_buffer.gap.report]
        let (from, to) = (self.next, lowest - 1);
        let previous = self.last_gap.replace((from, to));
        (previous != self.last_gap).then_some(Gap { from, to })
    }
}
