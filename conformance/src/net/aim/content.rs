//! What can be read in a packet whose format is unknown.

/// A shorter packet may be printable by chance.
const SHORTEST_TEXT: usize = 8;
/// Only so much of a packet is read.
const READ_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct Content<'a> {
    /// Its first bytes.
    pub start: &'a [u8],
    pub length: usize,
    pub is_text: bool,
}

impl<'a> Content<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let start = &bytes[..bytes.len().min(READ_BYTES)];
        let is_printable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        Self {
            start,
            length: bytes.len(),
            is_text: start.len() >= SHORTEST_TEXT && start.iter().all(is_printable),
        }
    }

    /// Each run of digits, as a number.
    pub fn numbers(self) -> impl Iterator<Item = u32> {
        let runs = self.start.split(|byte| !byte.is_ascii_digit());
        runs.filter(|digits| !digits.is_empty()).map(|digits| {
            let digits = digits.iter().map(|digit| u32::from(digit - b'0'));
            digits.fold(0_u32, |number, digit| {
                number.wrapping_mul(10).wrapping_add(digit)
            })
        })
    }

    /// The numbers of a text, or else the bytes.
    pub fn fields(self) -> Vec<u32> {
        if self.is_text {
            self.numbers().collect()
        } else {
            self.start.iter().map(|&byte| byte.into()).collect()
        }
    }

    /// Its length, but of a text, whose numbers grow and shrink, how many words it has.
    pub fn size(self) -> usize {
        if !self.is_text {
            return self.length;
        }
        let words = self.start.split(|byte| !byte.is_ascii_alphanumeric());
        words.filter(|word| !word.is_empty()).count()
    }
}
