//! What each fuzz target asserts. `cargo test` runs the same functions over `corpus/`.

use std::sync::LazyLock;

use tickspec::Subject;
use tickspec::internals::{compare_sorting, only};
use tickspec::reference::codec::{self, MAX_SEATS};
use tickspec::reference::proto::server_packet;

/// Makes a function of this crate the program. Without `cargo fuzz`, it runs on the files named.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $crate::$name(bytes));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            let mut files = std::env::args_os().skip(1);
            files.try_for_each(|file| std::fs::read(file).map(|bytes| $crate::$name(&bytes)))
        }
    };
}

/// Decoding agrees with the codec chapter's table, and what decodes survives a round trip.
pub fn client_packet(datagram: &[u8]) {
    compare_sorting(datagram, true);
    if let Some(member) = codec::decode_client(datagram) {
        // Bytes are compared, since NaN is not equal to itself.
        let encoded = codec::encode_client(member);
        assert!(encoded.len() <= datagram.len());
        assert_eq!(
            codec::decode_client(&encoded).map(codec::encode_client),
            Some(encoded)
        );
    }
}

/// As [`client_packet`]. A packet's frames are also taken whole or not at all.
pub fn server_packet(datagram: &[u8]) {
    compare_sorting(datagram, false);
    let Some(member) = codec::decode_server(datagram) else {
        return;
    };
    if let server_packet::Msg::Frames(packet) = &member
        && let Ok(frames) = codec::decode_frames(packet, MAX_SEATS)
    {
        let again = frames
            .iter()
            .map(|(number, inputs)| (u64::from(*number), codec::encode_frame(inputs)));
        assert!(again.eq((packet.first_frame.into()..).zip(packet.frames.iter().cloned())));
    }
    let encoded = codec::encode_server(member);
    assert!(encoded.len() <= datagram.len());
    assert_eq!(
        codec::decode_server(&encoded).map(codec::encode_server),
        Some(encoded)
    );
}

/// A frame has exactly one encoding, and any words have one.
pub fn frame(bytes: &[u8]) {
    for seats in 1..=MAX_SEATS {
        if let Ok(inputs) = codec::decode_frame(bytes, seats) {
            assert_eq!(
                (inputs.len(), &codec::encode_frame(&inputs)[..]),
                (seats, bytes)
            );
        }
    }
    let inputs: Vec<u32> = bytes
        .as_chunks()
        .0
        .iter()
        .take(MAX_SEATS)
        .map(|word| u32::from_le_bytes(*word))
        .collect();
    assert_eq!(
        codec::decode_frame(&codec::encode_frame(&inputs), inputs.len()),
        Ok(inputs)
    );
}

macro_rules! stateful {
    ($($role:ident)*) => {$(
        /// The reference of this role keeps every rule, in whatever case the bytes choose.
        pub fn $role(bytes: &[u8]) {
            static SUBJECT: LazyLock<Subject> = LazyLock::new(|| only(Subject::reference(), stringify!($role)));
            tickspec::fuzz(&SUBJECT, bytes);
        }
    )*};
}

stateful!(room frame_buffer lockstep_client authority predictor);

/// A file is refused, or else read back the same from its export.
pub fn vector_file(bytes: &[u8]) {
    tickspec::internals::parse_file(bytes);
}

/// A line is refused, or else survives a round trip and gets a verdict from each judge.
pub fn adapter_reply(line: &[u8]) {
    tickspec::internals::parse_reply(line);
}

/// A recorded link is refused, or else delivers packets in order.
pub fn trace_file(bytes: &[u8]) {
    tickspec::internals::parse_trace(bytes);
}

/// A wire file and its schema are refused, or else their datagrams are sorted as the library decodes
/// them.
pub fn wire_file(bytes: &[u8]) {
    tickspec::internals::parse_wire(bytes);
}

/// A capture is refused, or else gets a report.
pub fn capture_file(bytes: &[u8]) {
    tickspec::internals::parse_capture(bytes);
}

/// A schedule of `tickspec run` is refused, or else read back the same once it is saved.
pub fn schedule_file(bytes: &[u8]) {
    tickspec::internals::parse_schedule(bytes);
}

/// A game's line, and a word of its command, are refused or else mean the same when written again.
pub fn printed_line(bytes: &[u8]) {
    tickspec::internals::parse_printed(&String::from_utf8_lossy(bytes));
}

/// A shard's report is refused, or else merged into one that is safe to print.
pub fn report_file(bytes: &[u8]) {
    tickspec::internals::parse_report(bytes);
}

/// A line that a driver prints.
pub fn driver_line(bytes: &[u8]) {
    tickspec::internals::parse_driver_line(&String::from_utf8_lossy(bytes));
}

/// A command in a flag, such as `--server`, has the same words once it is printed.
pub fn flag_command(bytes: &[u8]) {
    tickspec::internals::parse_command(&String::from_utf8_lossy(bytes));
}
