//! The public trait of `codec`, and how it is driven.

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_reference::codec::{self, InputWord};

use super::{CodecConfig, Reply, Step};
use crate::base::{Hex, Random};
use crate::contract::{CaseFormat, Hello, Needs};
use crate::wire::{Dialect, Format, Message, ServerMessage, WirePacket, validate_frame};

/// Encodes and decodes input words, frames, and the packets `input_cmd`, `frame_request`, `frames`
/// and `match_end`. A decoder returns `None` for what it rejects or drops.
pub trait Codec {
    /// Joins the fields of an input word.
    fn pack_word(&self, fields: InputWord) -> u32;
    /// Splits an input word.
    fn unpack_word(&self, word: u32) -> InputWord;
    /// Encodes a word for each seat.
    fn encode_frame(&self, inputs: &[u32]) -> Vec<u8>;
    /// Decodes a word for each seat.
    fn decode_frame(&self, bytes: &[u8]) -> Option<Vec<u32>>;
    /// Encodes a `ClientPacket`.
    fn encode_client(&self, member: ClientMsg) -> Vec<u8>;
    /// Decodes a `ClientPacket`.
    fn decode_client(&self, datagram: &[u8]) -> Option<ClientMsg>;
    /// Encodes a `ServerPacket`.
    fn encode_server(&self, member: ServerMsg) -> Vec<u8>;
    /// Decodes a `ServerPacket`, and checks the frames in it.
    fn decode_server(&self, datagram: &[u8]) -> Option<ServerMsg>;
}

/// The reference's functions, for a match of this many seats.
pub struct Reference(pub usize);

impl Codec for Reference {
    fn pack_word(&self, fields: InputWord) -> u32 {
        fields.pack()
    }

    fn unpack_word(&self, word: u32) -> InputWord {
        InputWord::unpack(word)
    }

    fn encode_frame(&self, inputs: &[u32]) -> Vec<u8> {
        codec::encode_frame(inputs)
    }

    fn decode_frame(&self, bytes: &[u8]) -> Option<Vec<u32>> {
        codec::decode_frame(bytes, self.0).ok()
    }

    fn encode_client(&self, member: ClientMsg) -> Vec<u8> {
        codec::encode_client(member)
    }

    fn decode_client(&self, datagram: &[u8]) -> Option<ClientMsg> {
        codec::decode_client(datagram)
    }

    fn encode_server(&self, member: ServerMsg) -> Vec<u8> {
        codec::encode_server(member)
    }

    fn decode_server(&self, datagram: &[u8]) -> Option<ServerMsg> {
        codec::decode_server(datagram).filter(|member| match member {
            ServerMsg::Frames(packet) => codec::decode_frames(packet, self.0).is_ok(),
            _ => true,
        })
    }
}

pub struct CodecRole;

/// An implementation, and the number of seats that its decoded frames are shown with.
pub struct Configured(pub Box<dyn Codec>, pub CodecConfig);

impl CaseFormat for CodecRole {
    type Config = CodecConfig;
    type Step = Step;
    type Expect = Reply;

    const IS_LOCKSTEP: bool = true;

    fn needs(_: &CodecConfig, step: &Step) -> Needs {
        Needs::default().with_hex(!matches!(
            step,
            Step::PackWord { .. } | Step::UnpackWord { .. }
        ))
    }

    fn carried(step: &Step, format: &Format) -> Option<Vec<Step>> {
        Some(match step {
            Step::EncodeFrame { .. } | Step::DecodeFrame { .. } if format.layout.is_opaque() => {
                Vec::new()
            }
            Step::EncodeClient { message } => format
                .carried(message)
                .into_iter()
                .map(|message| Step::EncodeClient { message })
                .collect(),
            Step::EncodeServer { message } => format
                .carried(message)
                .into_iter()
                .map(|message| Step::EncodeServer { message })
                .collect(),
            _ => return None,
        })
    }

    fn delivery(_: &CodecConfig, datagram: Hex, hello: &Hello, rng: &mut Random) -> Option<Step> {
        let is_opaque = hello
            .wire
            .as_ref()
            .is_some_and(|format| format.layout.is_opaque());
        Some(match rng.range(0..=2) {
            0 => Step::DecodeClient { bytes: datagram },
            1 if !is_opaque => Step::DecodeFrame { bytes: datagram },
            _ => Step::DecodeServer { bytes: datagram },
        })
    }

    fn validate_config(&CodecConfig { seats }: &CodecConfig) -> Result<(), String> {
        if (1..=codec::MAX_SEATS).contains(&seats) {
            Ok(())
        } else {
            Err(format!("`seats` is {seats}, but must be from 1 to 16"))
        }
    }

    fn validate_step(config: &CodecConfig, step: &Step) -> Result<(), String> {
        fn encodable<M: Message>(message: &M, dialect: &Dialect) -> Result<(), String> {
            let packet = WirePacket::Message(message.clone());
            packet.validate(dialect.seats)?;
            packet
                .decode(dialect)?
                .map(drop)
                .ok_or_else(|| "the codec role does not cover this member".to_owned())
        }
        match step {
            Step::PackWord { fields }
                if !fields
                    .low_to_high()
                    .iter()
                    .all(|field| (0..=255).contains(field)) =>
            {
                Err("each field of a word is from 0 to 255".to_owned())
            }
            Step::EncodeFrame { inputs } => validate_frame(inputs, config.seats),
            Step::EncodeClient { message } => encodable(message, &config.dialect()),
            Step::EncodeServer { message } => encodable(message, &config.dialect()),
            _ => Ok(()),
        }
    }

    fn fit(_: &CodecConfig, config: &CodecConfig, step: &mut Step) {
        match step {
            Step::EncodeFrame { inputs } => inputs.truncate(config.seats),
            Step::EncodeServer {
                message: ServerMessage::Frames(list),
            } => list.fit(config.seats),
            _ => {}
        }
    }
}
