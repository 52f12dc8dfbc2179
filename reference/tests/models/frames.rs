//! Frames and input words, by `spec/codec.md`.

use proptest::collection::vec;
use proptest::prelude::*;
use tickspec_reference::codec::InputWord;

pub fn encode(words: &[u32]) -> Vec<u8> {
    let mut bytes = vec![0, 0];
    for (seat, &word) in words.iter().enumerate() {
        if word != 0 {
            bytes[seat / 8] += 1 << (seat % 8);
            bytes.extend([0, 8, 16, 24].map(|shift| (word >> shift) as u8));
        }
    }
    bytes
}

/// A frame is good exactly when it is the encoding of some words: [codec.frame.reject].
pub fn decode(bytes: &[u8], seats: usize) -> Option<Vec<u32>> {
    let mut chunks = bytes.get(2..)?.chunks(4);
    let mut words = vec![0; seats];
    for (seat, word) in words.iter_mut().enumerate() {
        if (bytes[seat / 8] >> (seat % 8)) & 1 == 1 {
            *word = u32::from_le_bytes(chunks.next()?.try_into().ok()?);
        }
    }
    (encode(&words) == bytes).then_some(words)
}

pub fn words() -> impl Strategy<Value = u32> {
    (0..4, any::<u32>()).prop_map(|(shape, word)| [0, 1 << (word % 32), word, word][shape as usize])
}

/// Encoded frames, of which a few are damaged.
pub fn encoded(seats: usize) -> impl Strategy<Value = Vec<u8>> {
    (vec(words(), seats), 0..100).prop_map(|(words, damage)| {
        let mut bytes = encode(&words);
        match damage {
            94 => bytes.truncate(bytes.len() - 1),
            95 => bytes.push(1),
            96 => bytes.extend([1; 4]),
            97 => bytes[0] ^= 1,
            98 => bytes[2..].iter_mut().take(4).for_each(|byte| *byte = 0),
            99 if words.len() < 16 => bytes = encode(&[words, vec![1]].concat()),
            _ => {}
        }
        bytes
    })
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn words_hold_their_fields_from_the_low_byte_up(word: u32) {
        let [buttons, angle, strength, aim] = word.to_le_bytes();
        let fields = InputWord { buttons, angle, strength, aim };
        assert_eq!(fields.pack(), word, "[codec.word.layout]");
        assert_eq!(InputWord::unpack(word), fields, "[codec.word.layout]");
    }
}
