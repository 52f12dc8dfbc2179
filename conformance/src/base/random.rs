//! Streams of random numbers that are the same in every release and on every platform.
//!
//! A saved `weather` or `damage` step holds a seed, so these streams are part of the file formats.
//! No library promises its own, and a test pins ours.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

/// FNV-1a, which unlike the standard hasher is the same in every release.
pub fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// A number below `bound`, with no bias, from draws of `bits` bits: Lemire's method.
fn below(bound: u64, bits: u32, mut draw: impl FnMut() -> u64) -> u64 {
    let bound = u128::from(bound);
    let span = 1u128 << bits;
    loop {
        let product = u128::from(draw()) * bound;
        let remainder = product % span;
        if remainder >= bound || remainder >= span % bound {
            return (product >> bits) as u64;
        }
    }
}

#[derive(Clone, Debug)]
pub struct Random {
    /// The state of a wyrand generator.
    state: u64,
    /// A fuzzer's bytes, which make the choices for as long as they last.
    guide: VecDeque<u8>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed,
            guide: VecDeque::new(),
        }
    }

    /// Each choice takes as few of these bytes as it needs, so that a small change to them is a
    /// small change to what is made.
    pub fn guided_by(bytes: &[u8]) -> Self {
        Self {
            guide: bytes.to_vec().into(),
            ..Self::new(0)
        }
    }

    pub fn is_guided(&self) -> bool {
        !self.guide.is_empty()
    }

    /// A number made of so many of the guide's bytes, unless it has none left.
    fn follow(&mut self, length: u32) -> Option<u64> {
        self.is_guided().then(|| {
            let bytes = (0..length)
                .map(|place| u64::from(self.guide.pop_front().unwrap_or(0)) << (8 * place));
            bytes.sum()
        })
    }

    /// The randomness of one case. It depends on nothing but the seed and the case's id.
    pub fn for_case(seed: u64, case_id: &str) -> Self {
        let mut rng = Self::new(stable_hash(&format!("{seed} {case_id}")));
        // Saved `damage` steps draw from the third number on.
        rng.draw();
        rng.draw();
        rng
    }

    fn draw(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x2d35_8dcc_aa6c_78a5);
        let product = u128::from(self.state) * u128::from(self.state ^ 0x8bb8_4b93_962e_acc9);
        (product >> 64) as u64 ^ product as u64
    }

    pub fn u64(&mut self) -> u64 {
        self.follow(8).unwrap_or_else(|| self.draw())
    }

    pub fn u32(&mut self) -> u32 {
        self.follow(4).unwrap_or_else(|| self.draw()) as u32
    }

    pub fn range(&mut self, range: RangeInclusive<u32>) -> u32 {
        let count = u64::from(range.end() - range.start()) + 1;
        let offset = match self.follow(count.next_power_of_two().ilog2().div_ceil(8)) {
            Some(number) => number % count,
            None => below(count, 32, || self.u32().into()),
        };
        range.start() + offset as u32
    }

    /// From 0 up to, but not including, 1.
    pub fn f64(&mut self) -> f64 {
        if let Some(number) = self.follow(2) {
            return number as f64 / 65_536.0;
        }
        loop {
            let share = (self.u64() >> 1) as f64 / (1u64 << 63) as f64;
            if share < 1.0 {
                return share;
            }
        }
    }

    pub fn f32(&mut self) -> f32 {
        if self.is_guided() {
            return self.f64() as f32;
        }
        loop {
            let share = (self.u64() >> 1) as f32 / (1u64 << 63) as f32;
            if share < 1.0 {
                return share;
            }
        }
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, below(index as u64 + 1, 64, || self.draw()) as usize);
        }
    }
}
