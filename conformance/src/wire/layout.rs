//! How a frame's words are laid out in its bytes.

use tickspec_reference::codec::{Frame, MAX_SEATS};

use crate::base::{Hex, Random};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A mask of so many bytes, and then the word of each active seat. With no mask, every seat has
    /// a word.
    Words {
        mask_bytes: usize,
        is_mask_big_endian: bool,
        is_word_big_endian: bool,
    },
    /// Unknown. A [`Frame`] then holds a frame's bytes in place of its words.
    Opaque,
    /// Unknown, and a message. A [`Frame`] then holds the text of its fields.
    OpaqueMessage,
}

const BAD_LENGTH: [&str; 2] = [
    "its length is not that of its mask plus 4 bytes for each bit of it",
    "its length is not 2 bytes plus 4 for each bit of its mask",
];

fn ordered<const N: usize>(mut little_endian: [u8; N], length: usize, is_big: bool) -> [u8; N] {
    if is_big {
        little_endian[..length].reverse();
    }
    little_endian
}

impl Layout {
    pub const OWN: Self = Self::Words {
        mask_bytes: 2,
        is_mask_big_endian: false,
        is_word_big_endian: false,
    };

    pub fn is_opaque(self) -> bool {
        !matches!(self, Self::Words { .. })
    }

    /// The mask's length, and the two byte orders. An opaque frame is written as tickspec's.
    fn parts(self) -> (usize, bool, bool) {
        match self {
            Self::Words {
                mask_bytes,
                is_mask_big_endian,
                is_word_big_endian,
            } => (mask_bytes, is_mask_big_endian, is_word_big_endian),
            _ => Self::OWN.parts(),
        }
    }

    pub fn max_seats(self) -> usize {
        if self.parts().0 == 1 { 8 } else { MAX_SEATS }
    }

    fn write_mask(self, mask: u32, frame: &mut [u8]) {
        let (length, is_big, _) = self.parts();
        frame[..length].copy_from_slice(&ordered(mask.to_le_bytes(), length, is_big)[..length]);
    }

    fn read_mask(self, frame: &[u8]) -> Option<u32> {
        let ((length, is_big, _), mut bytes) = (self.parts(), [0; 4]);
        bytes[..length].copy_from_slice(frame.get(..length)?);
        Some(u32::from_le_bytes(ordered(bytes, length, is_big)))
    }

    pub fn encode(self, inputs: &[u32]) -> Vec<u8> {
        let (mask_bytes, _, is_big) = self.parts();
        let (mut mask, mut frame) = (0, vec![0; mask_bytes]);
        for (seat, &word) in inputs.iter().enumerate() {
            if word != 0 || mask_bytes == 0 {
                mask |= 1 << seat;
                frame.extend(ordered(word.to_le_bytes(), 4, is_big));
            }
        }
        self.write_mask(mask, &mut frame);
        frame
    }

    /// With `seats` of 0, a frame has as many as it names.
    pub fn decode(self, frame: &[u8], seats: usize) -> Result<Frame, &'static str> {
        if self.is_opaque() {
            return Ok(frame.iter().map(|&byte| byte.into()).collect());
        }
        let (mask_bytes, _, is_big) = self.parts();
        let mask = self
            .read_mask(frame)
            .ok_or(BAD_LENGTH[usize::from(mask_bytes == 2)])?;
        let (words, rest) = frame[mask_bytes..].as_chunks();
        let words = words
            .iter()
            .map(|&word| u32::from_le_bytes(ordered(word, 4, is_big)));
        if mask_bytes == 0 {
            let counts = if seats == 0 {
                1..=MAX_SEATS
            } else {
                seats..=seats
            };
            return match rest.is_empty() && counts.contains(&words.len()) {
                true => Ok(words.collect()),
                false => Err("its length is not 4 bytes for each seat"),
            };
        }
        if !rest.is_empty() || words.len() != mask.count_ones() as usize {
            return Err(BAD_LENGTH[usize::from(mask_bytes == 2)]);
        }
        let mut inputs = vec![0; if seats == 0 { MAX_SEATS } else { seats }];
        for (seat, word) in (0..32).filter(|seat| mask >> seat & 1 == 1).zip(words) {
            *inputs
                .get_mut(seat)
                .ok_or("its mask names a seat that the match lacks")? = word;
            if word == 0 {
                return Err("it holds a word of zero");
            }
        }
        Ok(inputs)
    }

    pub fn show(self, frame: &[u32]) -> String {
        let bytes = || Vec::from_iter(frame.iter().map(|&byte| byte as u8));
        match self {
            Self::Words { .. } => format!("{frame:?}"),
            Self::Opaque => format!("\"{}\"", Hex(bytes())),
            Self::OpaqueMessage => String::from_utf8_lossy(&bytes()).into_owned(),
        }
    }

    /// Gives a frame a wrong length, a seat too many or a word of zero.
    pub fn damage(self, frame: &mut Vec<u8>, rng: &mut Random) {
        let (mask_bytes, ..) = self.parts();
        let mask = self.read_mask(frame).filter(|_| mask_bytes > 0);
        match (rng.range(0..=4), mask) {
            (0, Some(_)) => {
                let bit = 1 << rng.range(0..=7);
                frame[rng.index(mask_bytes)] ^= bit;
            }
            (1, Some(mask)) => {
                let mask = mask | 1 << rng.range(0..=8 * mask_bytes as u32 - 1);
                self.write_mask(mask, frame);
                frame.resize(mask_bytes + 4 * mask.count_ones() as usize, 1);
            }
            (2, _) if frame.len() >= mask_bytes + 4 => {
                let start = mask_bytes + 4 * rng.index((frame.len() - mask_bytes) / 4);
                frame[start..start + 4].fill(0);
            }
            (3, _) => frame.resize(frame.len() + rng.pick(&[1, 4]), 1),
            _ => frame.truncate(frame.len().saturating_sub(rng.pick(&[1, 2, 4, 99]))),
        }
    }
}

#[cfg(test)]
mod tests {
    use tickspec_reference::codec::{decode_frame, encode_frame};

    use super::*;

    #[test]
    fn our_own_layout_is_the_references() {
        let mut rng = Random::new(1);
        for _ in 0..2000 {
            let seats = rng.seats();
            let inputs = rng.frame(seats);
            let mut frame = Layout::OWN.encode(&inputs);
            assert_eq!(frame, encode_frame(&inputs));
            Layout::OWN.damage(&mut frame, &mut rng);
            assert_eq!(
                Layout::OWN.decode(&frame, seats).ok(),
                decode_frame(&frame, seats).ok()
            );
        }
    }

    #[test]
    fn each_mask_and_word_has_its_bytes() {
        for (mask_bytes, is_mask_big_endian, is_word_big_endian, hex) in [
            (0, false, true, "000000070000000000000102"),
            (1, false, false, "050700000002010000"),
            (2, true, true, "00050000000700000102"),
            (4, true, false, "000000050700000002010000"),
            (4, false, true, "050000000000000700000102"),
        ] {
            let layout = Layout::Words {
                mask_bytes,
                is_mask_big_endian,
                is_word_big_endian,
            };
            let frame = layout.encode(&[7, 0, 258]);
            assert_eq!(const_hex::encode(&frame), hex);
            assert_eq!(layout.decode(&frame, 3), Ok(vec![7, 0, 258]));
            assert!(layout.decode(&frame, 2).is_err() && layout.decode(&frame[1..], 3).is_err());
        }
    }
}
