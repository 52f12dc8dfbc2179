//! The algebraic laws of the codecs and the interpolation.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickspec_reference::Position;
use tickspec_reference::codec::*;
use tickspec_reference::predictor::{InputBuffer, interpolate_position};
use tickspec_reference::proto::{
    Command, FrameRequest, Frames, InputCmd, StateHash, client_packet, server_packet,
};

fn frame() -> impl Strategy<Value = Vec<u32>> {
    vec(
        prop_oneof![Just(0), Just(u32::MAX), any::<u32>()],
        0..=MAX_SEATS,
    )
}

fn position() -> impl Strategy<Value = Position> {
    any::<(i16, i16)>().prop_map(|(x, y)| Position {
        x: f32::from(x) / 32.0,
        y: f32::from(y) / 32.0,
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_word_survives_unpacking(word: u32) {
        prop_assert_eq!(InputWord::unpack(word).pack(), word);
    }

    #[test]
    fn a_frame_survives_encoding_and_takes_four_bytes_for_each_active_seat(inputs in frame()) {
        let bytes = encode_frame(&inputs);
        prop_assert_eq!(bytes.len(), 2 + 4 * inputs.iter().filter(|&&word| word != 0).count());
        prop_assert_eq!(decode_frame(&bytes, inputs.len()), Ok(inputs));
    }

    #[test]
    fn a_frame_has_only_one_encoding(inputs in frame(), at: usize, byte: u8) {
        let mut bytes = encode_frame(&inputs);
        let at = at % bytes.len();
        bytes[at] = byte;
        if let Ok(inputs) = decode_frame(&bytes, MAX_SEATS) {
            prop_assert_eq!(encode_frame(&inputs), bytes);
        }
    }

    #[test]
    fn a_frame_that_is_cut_or_lengthened_is_rejected(inputs in frame(), length in 0..80usize) {
        let mut bytes = encode_frame(&inputs);
        let whole = bytes.len();
        bytes.resize(length, 1);
        prop_assert_eq!(decode_frame(&bytes, MAX_SEATS).is_ok(), length == whole);
    }

    #[test]
    fn packets_survive_encoding(a: u32, b: u32, hash: u64, frames in vec(vec(any::<u8>(), 0..12), 0..12)) {
        use client_packet::Msg;
        for member in [
            Msg::InputCmd(InputCmd { frame_index: a, input: b }),
            Msg::FrameRequest(FrameRequest { from: a, to: b }),
            Msg::StateHash(StateHash { frame: a, hash }),
        ] {
            prop_assert_eq!(decode_client(&encode_client(member.clone())), Some(member));
        }
        let frames = server_packet::Msg::Frames(Frames { first_frame: a, frames });
        prop_assert_eq!(decode_server(&encode_server(frames.clone())), Some(frames));
    }

    #[test]
    fn interpolation_stays_between_its_ends_for_any_alpha(
        from in position(),
        to in position(),
        alpha in prop_oneof![proptest::num::f32::ANY, 0.0..=1.0f32],
    ) {
        let at = interpolate_position(from, to, alpha);
        prop_assert!((from.x.min(to.x)..=from.x.max(to.x)).contains(&at.x));
        prop_assert!((from.y.min(to.y)..=from.y.max(to.y)).contains(&at.y));
    }

    #[test]
    fn interpolation_is_exact_at_its_ends_monotonic_and_symmetric(from in position(), to in position(), a: u8, b: u8) {
        let at = |alpha| interpolate_position(from, to, alpha);
        let (early, late) = (f32::from(a.min(b)) / 256.0, f32::from(a.max(b)) / 256.0);
        prop_assert_eq!((at(0.0), at(1.0)), (from, to));
        prop_assert!((at(early).x - from.x).abs() <= (at(late).x - from.x).abs());
        prop_assert!((at(early).y - interpolate_position(to, from, 1.0 - early).y).abs() < 1e-3);
    }

    #[test]
    fn acknowledgements_leave_the_same_commands_in_any_order(count: u8, acks in vec(any::<u8>(), 0..24)) {
        let mut buffer = InputBuffer::default();
        (1..=count).for_each(|tick| buffer.add(tick.into(), Command::default()));
        buffer.add(count.into(), Command::default());
        acks.iter().for_each(|&ack| buffer.acknowledge(ack.into()));
        let highest = acks.into_iter().filter(|&ack| ack <= count).max().unwrap_or(0);
        prop_assert!(buffer.iter().map(|(tick, _)| tick).eq(u32::from(highest) + 1..=count.into()));
    }
}
