//! Whether the network may have changed a frame. That matters where no checksum can say.

use std::collections::BTreeMap;

use tickspec_reference::codec::Frame;

/// One in each of the two copies.
const FLIPPED_BITS: u32 = 2;
/// Each search goes through a seat's whole history, so only the first few differences get one.
const MAX_SEARCHES: u32 = 64;

#[derive(Default)]
pub struct Damage {
    /// Whether anything that a seat was sent looks like the network's doing.
    pub is_seen: bool,
    searches: u32,
}

impl Damage {
    /// Notes two different copies of frame `number`. A flipped bit changes a word a little, or else
    /// the packet's `first_frame`, so that right frames stand under wrong numbers. `movable` are the
    /// copies to which that may have happened.
    pub fn note_difference(
        &mut self,
        number: u64,
        copies: [&Frame; 2],
        movable: &[&Frame],
        history: &BTreeMap<u64, Frame>,
    ) {
        if self.is_seen || self.searches == MAX_SEARCHES {
            return;
        }
        self.searches += 1;
        let [one, other] = copies;
        let bits: u32 = one
            .iter()
            .zip(other)
            .map(|(a, b)| (a ^ b).count_ones())
            .sum();
        let is_misplaced = |(&place, frame)| place != number && movable.contains(&frame);
        self.is_seen = bits <= FLIPPED_BITS || history.iter().any(is_misplaced);
    }
}
