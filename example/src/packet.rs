//! The packets: a letter, and then big-endian words.

#[derive(Debug, PartialEq)]
pub enum Up {
    Keys(u32),
    Resend { from: u32, to: u32 },
}

#[derive(Debug, PartialEq)]
pub struct Turns {
    pub first: u32,
    /// Each turn has the keys of every player.
    pub turns: Vec<Vec<u32>>,
}

fn write(letter: u8, words: &[u32]) -> Vec<u8> {
    let bytes = words.iter().flat_map(|word| word.to_be_bytes());
    [letter].into_iter().chain(bytes).collect()
}

fn read(datagram: &[u8]) -> Option<(u8, Vec<u32>)> {
    let (&letter, rest) = datagram.split_first()?;
    let (words, []) = rest.as_chunks() else {
        return None;
    };
    Some((
        letter,
        words.iter().copied().map(u32::from_be_bytes).collect(),
    ))
}

impl Up {
    pub fn write(&self) -> Vec<u8> {
        match *self {
            Self::Keys(keys) => write(b'K', &[keys]),
            Self::Resend { from, to } => write(b'R', &[from, to]),
        }
    }

    pub fn read(datagram: &[u8]) -> Option<Self> {
        let (letter, words) = read(datagram)?;
        match (letter, &words[..]) {
            (b'K', &[keys]) => Some(Self::Keys(keys)),
            (b'R', &[from, to]) => Some(Self::Resend { from, to }),
            _ => None,
        }
    }
}

impl Turns {
    pub fn write(&self) -> Vec<u8> {
        let players = self.turns.first().map_or(1, Vec::len) as u32;
        write(
            b'T',
            &[vec![self.first, players], self.turns.concat()].concat(),
        )
    }

    pub fn read(datagram: &[u8]) -> Option<Self> {
        let (letter, words) = read(datagram)?;
        let (b'T', &[first, players @ 1..=16, ref keys @ ..]) = (letter, &words[..]) else {
            return None;
        };
        let turns = keys.chunks(players as usize).map(Vec::from).collect();
        Some(Self { first, turns })
    }
}
