//! Damages a datagram whose format is unknown.

use super::{encode_padded, noise, reshape};
use crate::base::Random;

/// A number that a length, a count, an index or a kind should not be. A negative one is in two's
/// complement.
pub fn odd_number(rng: &mut Random) -> u64 {
    match rng.range(0..=9) {
        0 => 0,
        1 | 2 => rng.range(1..=20).into(),
        3 => rng.past_round(4096).into(),
        4 | 5 => rng.edge().into(),
        6 => u64::from(rng.small(200)).wrapping_neg(),
        7 => rng.pick(&[
            100_000,
            20_000_000,
            1_000_000_000,
            i32::MIN as u64,
            i64::MAX as u64,
        ]),
        8 => rng.wide(),
        _ => rng.small(u32::MAX).into(),
    }
}

/// Text or bytes that a handler may not expect.
pub fn odd_bytes(rng: &mut Random) -> Vec<u8> {
    const PIECES: &[&[u8]] = &[
        b"a",
        b"a",
        b"1",
        b"-1",
        b"\0",
        b" ",
        b"\n",
        b"/",
        b":",
        b"=",
        b",",
        b".",
        b"@",
        b"#",
        b"\\",
        b"\"",
        b"%",
        b"%s%n",
        b"{",
        b"{0}",
        b"[",
        b"(",
        b"../",
        b"/a ",
        b"\xff",
        b"\xc3",
        b"\x80",
        b"\xc0\x80",
        b"\xed\xa0\x80",
        "\u{e9}".as_bytes(),
        "\u{b2}".as_bytes(),
        "\u{4e16}".as_bytes(),
        "\u{1f600}".as_bytes(),
    ];
    match rng.range(0..=9) {
        0 => Vec::new(),
        1 => {
            let length = rng.small(64);
            noise(rng, length)
        }
        // Small numbers, as the lengths and kinds of a payload that is packed by hand.
        2 | 3 => (0..rng.small(16)).map(|_| odd_number(rng) as u8).collect(),
        // One odd character may straddle the place where a long text is cut.
        4 | 5 => {
            let (piece, length) = (rng.pick(PIECES), rng.past_round(1000) as usize);
            [
                &b"aaa"[..rng.index(4)],
                &piece.repeat(length.div_ceil(piece.len())),
            ]
            .concat()
        }
        _ => (0..rng.small(4))
            .flat_map(|_| rng.pick(PIECES))
            .copied()
            .collect(),
    }
}

/// A place from 0 to `length`. Kinds and lengths mostly come early.
fn place(length: usize, rng: &mut Random) -> usize {
    match rng.range(0..=7) {
        0..=3 => (rng.small(24) as usize - 1).min(length),
        4 => length.saturating_sub(rng.small(8) as usize),
        _ => rng.index(length + 1),
    }
}

/// Makes it a kind of message that the match may never send, with any body.
fn change_kind(bytes: &mut Vec<u8>, other: &[u8], rng: &mut Random) {
    let at = (rng.small(12) as usize - 1).min(bytes.len());
    let mut body = bytes.split_off(at);
    let old = if body.is_empty() { 0 } else { body.remove(0) };
    let (small, any) = (rng.range(0..=23) as u8, rng.u32() as u8);
    bytes.push(rng.pick(&[small, small, old.wrapping_add(small), any, any]));
    match rng.range(0..=7) {
        0 => bytes.extend(body),
        1 => bytes.extend(other.get(at + 1..).unwrap_or_default()),
        2 => {}
        turn => {
            // Some of the header may follow the kind.
            bytes.extend(&body[..body.len().min(rng.pick(&[0, 0, 0, 1, 2, 3, 4, 8]))]);
            for _ in 0..rng.range(0..=3) {
                let (number, width) = (odd_number(rng), rng.pick(&[1, 1, 2, 4]));
                bytes.extend(integer(number, width, rng.one_in(2)));
            }
            if turn > 4 {
                let text = odd_bytes(rng);
                bytes.extend(integer(
                    text.len() as u64,
                    rng.pick(&[0, 1, 1, 2]),
                    rng.one_in(2),
                ));
                bytes.extend(text);
            }
        }
    }
}

fn integer(number: u64, width: usize, is_big_endian: bool) -> Vec<u8> {
    match is_big_endian {
        true => number.to_be_bytes()[8 - width..].to_vec(),
        false => number.to_le_bytes()[..width].to_vec(),
    }
}

fn read_integer(bytes: &[u8], is_big_endian: bool) -> u64 {
    let add = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    match is_big_endian {
        true => bytes.iter().fold(0, add),
        false => bytes.iter().rev().fold(0, add),
    }
}

/// One change to the bytes. `other` is another datagram, to splice with.
pub fn mangle_bytes(bytes: &mut Vec<u8>, other: &[u8], rng: &mut Random) {
    let (length, at) = (bytes.len(), place(bytes.len(), rng));
    let (width, is_big) = (rng.pick(&[1, 1, 2, 2, 4, 4, 8]), rng.one_in(2));
    let (field, stretch) = (
        at..length.min(at + width),
        at..length.min(at + rng.small(32) as usize),
    );
    let (replaced, new) = match rng.range(0..=19) {
        0..=4 => return change_kind(bytes, other, rng),
        5 | 6 => (at..length, Vec::new()),
        7..=9 => (field, integer(odd_number(rng), width, is_big)),
        10 => {
            let step = i64::from(rng.small(300)) * rng.pick(&[1, -1]);
            let near = read_integer(&bytes[field.clone()], is_big).wrapping_add_signed(step);
            (field, integer(near, width, is_big))
        }
        11 if at < length => (at..at + 1, vec![bytes[at] ^ 1 << rng.range(0..=7)]),
        12 => {
            let mut varint = Vec::new();
            encode_padded(odd_number(rng), rng.pick(&[0, 0, 0, 11]), &mut varint);
            (at..length.min(at + 1), varint)
        }
        13 => (at..length, other[place(other.len(), rng)..].to_vec()),
        14 => (
            stretch.clone(),
            vec![rng.pick(&[0, 0, 0x80, 0xff]); stretch.len()],
        ),
        15 => (stretch, Vec::new()),
        16 => (at..at, bytes[stretch].repeat(rng.small(300) as usize)),
        17 => {
            let text = odd_bytes(rng);
            (at..length.min(at + text.len() * rng.index(2)), text)
        }
        18 if bytes[at..].first().is_some_and(u8::is_ascii_digit) => {
            let digits = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit());
            (
                at..at + digits.count(),
                (odd_number(rng) as i64).to_string().into_bytes(),
            )
        }
        _ => (length..length, odd_bytes(rng)),
    };
    bytes.splice(replaced, new);
}

/// Moves a number in the header that was about the datagram's length by as much as that has moved,
/// so that the damage gets past the check of it.
fn mend_length(bytes: &mut [u8], original: &[u8], rng: &mut Random) {
    let mut lengths = Vec::new();
    for at in 0..16 {
        for (width, is_big) in [(1, false), (2, false), (2, true)] {
            let old = original
                .get(at..at + width)
                .map_or(0, |own| read_integer(own, is_big)) as usize;
            let counted = original.len().saturating_sub(at + width + 8).max(1)..=original.len();
            if counted.contains(&old) && at + width <= bytes.len() {
                lengths.push((
                    at,
                    width,
                    is_big,
                    (old + bytes.len()).saturating_sub(original.len()),
                ));
            }
        }
    }
    if !lengths.is_empty() {
        let (at, width, is_big, new) = rng.pick(&lengths);
        bytes[at..at + width].copy_from_slice(&integer(new as u64, width, is_big));
    }
}

/// A damaged copy of a datagram, whose first `keep` bytes stay.
pub fn mangle(datagram: &[u8], other: &[u8], keep: usize, rng: &mut Random) -> Vec<u8> {
    let (header, body) = datagram.split_at(keep.min(datagram.len()));
    let reshaped = if rng.one_in(3) {
        None
    } else {
        reshape(datagram, rng)
    };
    let mut bytes = reshaped.unwrap_or_else(|| {
        let mut body = body.to_vec();
        for _ in 0..rng.pick(&[1, 1, 1, 1, 2, 2, 4]) {
            mangle_bytes(&mut body, other.get(keep..).unwrap_or_default(), rng);
        }
        [header, &body].concat()
    });
    if bytes.len() != datagram.len() && rng.one_in(2) {
        mend_length(&mut bytes, datagram, rng);
    }
    bytes
}
