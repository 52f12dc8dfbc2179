//! The frames that a room has published.

use std::ops::Range;

use tickspec_proto::Frames;

use crate::codec::{self, MAX_DATAGRAM};

/// What a `Frames` packet adds to its frames at most: the member's tag and length (3 bytes), and
/// `first_frame` (6 bytes).
const PACKET_OVERHEAD: usize = 9;
/// What a packet adds to each frame: a tag and a length.
const FRAME_OVERHEAD: usize = 2;

/// Encoded frames, which are only ever appended: [room.history.immutable].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct History {
    frames: Vec<Vec<u8>>,
}

impl History {
    pub fn len(&self) -> u32 {
        self.frames.len() as u32
    }

    pub fn append(&mut self, inputs: &[u32]) {
        self.frames.push(codec::encode_frame(inputs));
    }

    /// The newest `length` frames. Sixteen of the largest still fit a datagram.
    pub fn tail(&self, length: u32) -> Frames {
        let first_frame = self.len().saturating_sub(length);
        Frames {
            first_frame,
            frames: self.frames[first_frame as usize..].to_vec(),
        }
    }

    /// Published frames, in packets that each fit a datagram: [room.send.size].
    pub fn split(&self, range: Range<u32>) -> Vec<Frames> {
        let mut packets: Vec<Frames> = Vec::new();
        let mut space = 0;
        for number in range {
            let frame = self.frames[number as usize].clone();
            let size = FRAME_OVERHEAD + frame.len();
            match packets.last_mut() {
                Some(packet) if size <= space => packet.frames.push(frame),
                _ => {
                    packets.push(Frames {
                        first_frame: number,
                        frames: vec![frame],
                    });
                    space = MAX_DATAGRAM - PACKET_OVERHEAD;
                }
            }
            space -= size;
        }
        packets
    }
}
