//! A player's own messages, and damaged copies of them.

use crate::base::Random;
use crate::wire::mangle;

const MOST_SAMPLES: usize = 24;
/// A longer message is not kept, and a longer copy is cut. It leaves room in a datagram for a driver's own header.
const LONGEST_MESSAGE: usize = 60_000;
/// One damaged message in so many is a classic.
const MESSAGES_PER_CLASSIC: u32 = 3;

/// Each of these parses, or very nearly, and is not the object that a handler expects.
const JSON_CLASSICS: [&[u8]; 9] = [
    b"null",
    b"{}",
    b"[]",
    b"",
    b"7",
    b"{",
    b"\"a\"",
    b"\xff\xfe",
    b"true",
];
const BINARY_CLASSICS: [&[u8]; 4] = [b"", b"\0", b"\xff\xff\xff\xff\xff\xff\xff\xff", b"null"];

struct Sample {
    bytes: Vec<u8>,
    /// Whether it was sent before the player was playing.
    is_login: bool,
}

#[derive(Default)]
pub struct Samples(Vec<Sample>);

impl Samples {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Keeps the newest message of each shape, so that a rare kind is not crowded out by inputs.
    pub fn add(&mut self, bytes: Vec<u8>, is_login: bool) {
        let is_alike = |old: &Sample| {
            old.is_login == is_login
                && old.bytes.len() == bytes.len()
                && old.bytes.first() == bytes.first()
        };
        if let Some(index) = self.0.iter().position(is_alike) {
            self.0[index].bytes = bytes;
        } else if self.0.len() < MOST_SAMPLES && bytes.len() <= LONGEST_MESSAGE {
            self.0.push(Sample { bytes, is_login });
        }
    }

    /// The message with this number, of a `damage` step. A server may drop a player at the first, so steps with
    /// seeds in a row begin with different classics.
    pub fn damaged(&self, seed: u64, number: u32, keep: usize, uses_logins: bool) -> Vec<u8> {
        let mut rng = Random::for_case(seed, &number.to_string());
        let usable = self
            .0
            .iter()
            .filter(|sample| uses_logins || !sample.is_login);
        let samples = Vec::from_iter(usable.map(|sample| &sample.bytes[..]));
        let sample = if samples.is_empty() {
            &[][..]
        } else {
            rng.pick(&samples)
        };
        if number.is_multiple_of(MESSAGES_PER_CLASSIC) || samples.is_empty() {
            let turn = seed.wrapping_add((number / MESSAGES_PER_CLASSIC).into());
            return classic(turn, sample);
        }
        let other = rng.pick(&samples);
        let mut message = mangle(sample, other, keep, &mut rng);
        message.truncate(LONGEST_MESSAGE);
        message
    }
}

fn classic(turn: u64, sample: &[u8]) -> Vec<u8> {
    let mut classics = Vec::new();
    if matches!(sample.first(), None | Some(b'{' | b'[')) {
        classics.extend(JSON_CLASSICS);
    } else {
        classics.extend([
            &sample[..1],
            &sample[..sample.len() - 1],
            &sample[..sample.len() / 2],
        ]);
        classics.extend(BINARY_CLASSICS);
    }
    // A message that is sound may still come at the wrong time.
    classics.push(sample);
    classics[(turn % classics.len() as u64) as usize].to_vec()
}
