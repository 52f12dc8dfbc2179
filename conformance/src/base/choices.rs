//! Seeded choices for the generators.

use std::ops::RangeInclusive;

use super::Random;

/// Numbers at which a narrow or signed integer, or a varint, changes its behaviour.
const EDGES: [u32; 16] = [
    0,
    1,
    127,
    128,
    255,
    256,
    16_383,
    16_384,
    32_767,
    32_768,
    65_535,
    65_536,
    0x7fff_ffff,
    0x8000_0000,
    u32::MAX - 1,
    u32::MAX,
];

/// A model's moves, which it takes one at a time.
pub enum Plan<M: 'static> {
    Drawn(std::vec::IntoIter<M>),
    /// A fuzzer's bytes choose each move just before its details, until they run out or so many
    /// moves have been made.
    Guided(&'static [(usize, M)], usize),
}

impl<M: Copy> Plan<M> {
    pub fn next(&mut self, rng: &mut Random) -> Option<M> {
        match self {
            Self::Drawn(moves) => moves.next(),
            Self::Guided(moves, left) => {
                *left = left.checked_sub(1).filter(|_| rng.is_guided())?;
                let mut urn = moves
                    .iter()
                    .flat_map(|&(weight, kind)| std::iter::repeat_n(kind, weight));
                urn.nth(rng.index(moves.iter().map(|own| own.0).sum()))
            }
        }
    }
}

impl Random {
    /// Draws a model's moves. Each case leaves some kinds of move out and favours others, which
    /// reaches states that one fixed mix would almost never hold for long.
    pub fn plan<M: Copy>(
        &mut self,
        moves: &'static [(usize, M)],
        length: RangeInclusive<usize>,
    ) -> Plan<M> {
        if self.is_guided() {
            return Plan::Guided(moves, *length.end());
        }
        let mut urn = vec![moves[0].1];
        for &(weight, kind) in moves {
            urn.extend(std::iter::repeat_n(
                kind,
                weight * self.pick(&[0, 1, 1, 1, 1, 4]),
            ));
        }
        let length = self.range(*length.start() as u32..=*length.end() as u32);
        let drawn = (0..length).map(|_| self.pick(&urn));
        Plan::Drawn(Vec::from_iter(drawn).into_iter())
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.range(1..=odds) == 1
    }

    /// An index into a list of this length, which is not 0.
    pub fn index(&mut self, length: usize) -> usize {
        self.range(0..=length as u32 - 1) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }

    /// From 1 to `most`, with each order of magnitude about as likely as any other.
    pub fn small(&mut self, most: u32) -> u32 {
        let bits = self.range(0..=most.max(1).ilog2() + 1);
        self.range(1..=(1u64 << bits).min(most.max(1).into()) as u32)
    }

    /// So many different items, in any order.
    pub fn some_of<T: Copy>(&mut self, items: &[T], count: usize) -> Vec<T> {
        let mut items = items.to_vec();
        self.shuffle(&mut items);
        items.truncate(count);
        items
    }

    pub fn edge(&mut self) -> u32 {
        self.pick(&EDGES)
    }

    /// `centre`, or one or two away from it.
    pub fn near(&mut self, centre: u32) -> u32 {
        centre.saturating_add_signed(self.pick(&[-2, -1, -1, 0, 0, 0, 1, 1, 2]))
    }

    /// An input word: often zero, the top bit, all ones or a single byte.
    pub fn word(&mut self) -> u32 {
        match self.range(0..=9) {
            0 | 1 => 0,
            2 => self.edge(),
            3 => self.pick(&[0x8000_0000, u32::MAX]),
            4 => self.range(1..=255) << (8 * self.range(0..=3)),
            5 => self.range(1..=9),
            _ => self.u32(),
        }
    }

    /// A 64-bit number, often one that a double or a narrower integer cannot hold.
    pub fn wide(&mut self) -> u64 {
        let any = self.u64();
        self.pick(&[0, 1, 1 << 32, (1 << 53) + 1, 1 << 63, u64::MAX, any, any])
    }

    /// Another 64-bit number, which a narrowed or folded copy may not tell from this one.
    pub fn twin(&mut self, number: u64) -> u64 {
        let bit = 1 << self.range(0..=31);
        let twins = [
            number ^ 1,
            number ^ bit,
            number ^ bit << 32,
            number ^ bit ^ bit << 32,
            number.wrapping_add(bit << 32).wrapping_sub(bit),
            number ^ 1 << 63,
        ];
        self.pick(&twins)
    }

    /// A number of seats: mostly few, and often 1 or 16.
    pub fn seats(&mut self) -> usize {
        let any = self.range(1..=16) as usize;
        self.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 16, any])
    }

    pub fn frame(&mut self, seats: usize) -> Vec<u32> {
        (0..seats).map(|_| self.word()).collect()
    }

    /// A little more than a size that a programmer might give a table or a timer, which is at most
    /// `most`.
    pub fn past_round(&mut self, most: u32) -> u32 {
        let sizes = [8, 16, 32, 64, 100, 128, 256, 512, 1000, 1024, 2048, 4096];
        let fitting = sizes.partition_point(|&size| size <= most).max(1);
        // Passing the largest passes them all, but only in another state.
        let any = self.index(fitting);
        sizes[self.pick(&[any, any, fitting - 1])] + self.range(0..=3)
    }

    /// A frame that a cache, a checksum or a comparison cut short may take for this one.
    pub fn like_frame(&mut self, frame: &[u32]) -> Vec<u32> {
        let mut like = frame.to_vec();
        let one = self.index(like.len());
        let other = self.index(like.len());
        let bit = 1 << self.range(0..=31);
        match self.range(0..=6) {
            0 => {}
            1 => like.swap(one, other),
            2 => like.rotate_left(1),
            3 => {
                for seat in [one, other] {
                    like[seat] ^= bit;
                }
            }
            4 => {
                (like[one], like[other]) =
                    (like[one].wrapping_add(bit), like[other].wrapping_sub(bit))
            }
            5 => like[frame.len() - 1] ^= bit,
            _ => like[one] = if like[one] == 0 { bit } else { 0 },
        }
        like
    }
}
