//! The algebraic laws of the codecs and the interpolation.

use quickcheck::{Gen, QuickCheck, Testable};
use tickspec_reference::Position;
use tickspec_reference::codec::*;
use tickspec_reference::predictor::{InputBuffer, interpolate_position};
use tickspec_reference::proto::{
    Command, FrameRequest, Frames, InputCmd, StateHash, client_packet, server_packet,
};

fn holds(law: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(24, 1))
        .tests(5000)
        .max_tests(5000)
        .quickcheck(law);
}

fn frame(words: &[Option<u32>]) -> Vec<u32> {
    words
        .iter()
        .take(MAX_SEATS)
        .map(|word| word.unwrap_or(0))
        .collect()
}

fn position((x, y): (i16, i16)) -> Position {
    Position {
        x: f32::from(x) / 32.0,
        y: f32::from(y) / 32.0,
    }
}

#[test]
fn a_word_survives_unpacking() {
    holds((|word| InputWord::unpack(word).pack() == word) as fn(u32) -> bool);
}

#[test]
fn a_frame_survives_encoding_and_takes_four_bytes_for_each_active_seat() {
    fn law(words: Vec<Option<u32>>) -> bool {
        let inputs = frame(&words);
        let bytes = encode_frame(&inputs);
        bytes.len() == 2 + 4 * inputs.iter().filter(|&&word| word != 0).count()
            && decode_frame(&bytes, inputs.len()) == Ok(inputs)
    }
    holds(law as fn(_) -> _);
}

#[test]
fn a_frame_has_only_one_encoding() {
    fn law(words: Vec<Option<u32>>, at: usize, byte: u8) -> bool {
        let mut bytes = encode_frame(&frame(&words));
        let at = at % bytes.len();
        bytes[at] = byte;
        decode_frame(&bytes, MAX_SEATS).map_or(true, |inputs| encode_frame(&inputs) == bytes)
    }
    holds(law as fn(_, _, _) -> _);
}

#[test]
fn a_frame_that_is_cut_or_lengthened_is_rejected() {
    fn law(words: Vec<Option<u32>>, length: u8) -> bool {
        let mut bytes = encode_frame(&frame(&words));
        let whole = bytes.len();
        bytes.resize(length.into(), 1);
        decode_frame(&bytes, MAX_SEATS).is_ok() == (bytes.len() == whole)
    }
    holds(law as fn(_, _) -> _);
}

#[test]
fn packets_survive_encoding() {
    fn law(a: u32, b: u32, hash: u64, frames: Vec<Vec<u8>>) -> bool {
        use client_packet::Msg;
        let members = [
            Msg::InputCmd(InputCmd {
                frame_index: a,
                input: b,
            }),
            Msg::FrameRequest(FrameRequest { from: a, to: b }),
            Msg::StateHash(StateHash { frame: a, hash }),
        ];
        let frames = server_packet::Msg::Frames(Frames {
            first_frame: a,
            frames,
        });
        members
            .into_iter()
            .all(|member| decode_client(&encode_client(member.clone())) == Some(member))
            && decode_server(&encode_server(frames.clone())) == Some(frames)
    }
    holds(law as fn(_, _, _, _) -> _);
}

#[test]
fn interpolation_stays_between_its_ends_for_any_alpha() {
    fn law(from: (i16, i16), to: (i16, i16), alpha: f32, fraction: u16) -> bool {
        let (from, to) = (position(from), position(to));
        [alpha, f32::from(fraction) / 65_535.0]
            .into_iter()
            .all(|alpha| {
                let at = interpolate_position(from, to, alpha);
                (from.x.min(to.x)..=from.x.max(to.x)).contains(&at.x)
                    && (from.y.min(to.y)..=from.y.max(to.y)).contains(&at.y)
            })
    }
    holds(law as fn(_, _, _, _) -> _);
}

#[test]
fn interpolation_is_exact_at_its_ends_monotonic_and_symmetric() {
    fn law(from: (i16, i16), to: (i16, i16), a: u8, b: u8) -> bool {
        let (from, to) = (position(from), position(to));
        let at = |alpha| interpolate_position(from, to, alpha);
        let (early, late) = (f32::from(a.min(b)) / 256.0, f32::from(a.max(b)) / 256.0);
        (at(0.0), at(1.0)) == (from, to)
            && (at(early).x - from.x).abs() <= (at(late).x - from.x).abs()
            && (at(early).y - interpolate_position(to, from, 1.0 - early).y).abs() < 1e-3
    }
    holds(law as fn(_, _, _, _) -> _);
}

#[test]
fn acknowledgements_leave_the_same_commands_in_any_order() {
    fn law(count: u8, acks: Vec<u8>) -> bool {
        let mut buffer = InputBuffer::default();
        (1..=count).for_each(|tick| buffer.add(tick.into(), Command::default()));
        buffer.add(count.into(), Command::default());
        acks.iter().for_each(|&ack| buffer.acknowledge(ack.into()));
        let highest = acks
            .into_iter()
            .filter(|&ack| ack <= count)
            .max()
            .unwrap_or(0);
        buffer
            .iter()
            .map(|(tick, _)| tick)
            .eq(u32::from(highest) + 1..=count.into())
    }
    holds(law as fn(_, _) -> _);
}
