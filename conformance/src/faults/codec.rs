//! Codecs with a known fault, and codecs that use a freedom of the spec.

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{FrameRequest, InputCmd};
use tickspec_reference::codec::{self, InputWord};

use super::{DatagramClass, deviations, replace, restyled};
use crate::roles::codec::{Codec, CodecRole, Configured, Reference};
use crate::subject::Subject;
use crate::wire::{CLIENT_CORE, CLIENT_PACKET, SERVER_PACKET};
use Kind::*;

deviations! {
    faults {
        BigEndianWord "codec-big-endian-word" CODEC_WORD_LAYOUT "packs buttons into the high byte";
        ByteMask "codec-8-bit-mask" CODEC_FRAME_ENCODE "leaves seats from 8 up out of a frame";
        PacksSeats "codec-packs-seats" CODEC_FRAME_DECODE
            "gives the words to the lowest seats, whatever the mask says";
        TrailingBytes "codec-ignores-trailing-bytes" CODEC_FRAME_REJECT
            "accepts a frame with bytes left over";
        ExtraSeats "codec-ignores-extra-seats" CODEC_FRAME_REJECT
            "accepts a mask that names a seat that the match lacks";
        OmitsEmptyMember "codec-omits-empty-member" CODEC_PACKET_ENCODE
            "writes nothing for a member whose fields are all zero";
        FourByteVarints "codec-4-byte-varints" CODEC_PACKET_DECODE "reads only 28 bits of a varint";
        NoUnknownFields "codec-rejects-unknown-fields" CODEC_PACKET_DECODE
            "rejects any encoding but its own";
        KeepsPartial "codec-keeps-partial" CODEC_PACKET_REJECT
            "returns what it had read when a datagram broke off";
        ByteCount "codec-8-bit-frame-count" CODEC_PACKET_DECODE
            "keeps at most 255 frames of a packet";
        SkipsBadFrames "codec-skips-bad-frames" CODEC_PACKET_FRAMES
            "leaves a bad frame out, and keeps the rest";
    }
    variants {
        OddEncoding "codec-odd-encoding" "pads numbers, reorders fields and adds unknown ones";
        ReadsAmbiguous "codec-reads-ambiguous" "finds a packet in every ambiguous datagram";
    }
}

struct Deviant(Kind, Reference);

fn install(subject: &mut Subject, kind: Kind) {
    replace::<CodecRole>(subject, move |config| {
        Box::new(Configured(
            Box::new(Deviant(kind, Reference(config.seats))),
            *config,
        ))
    });
}

impl Codec for Deviant {
    fn pack_word(&self, fields: InputWord) -> u32 {
        if self.0 == BigEndianWord {
            fields.pack().swap_bytes()
        } else {
            fields.pack()
        }
    }

    fn unpack_word(&self, word: u32) -> InputWord {
        InputWord::unpack(if self.0 == BigEndianWord {
            word.swap_bytes()
        } else {
            word
        })
    }

    fn encode_frame(&self, inputs: &[u32]) -> Vec<u8> {
        codec::encode_frame(
            &inputs[..if self.0 == ByteMask {
                inputs.len().min(8)
            } else {
                inputs.len()
            }],
        )
    }

    fn decode_frame(&self, bytes: &[u8]) -> Option<Vec<u32>> {
        let mut inputs = match self.0 {
            TrailingBytes => {
                (0..=bytes.len()).find_map(|length| self.1.decode_frame(&bytes[..length]))?
            }
            ExtraSeats => codec::decode_frame(bytes, 16).ok()?[..self.1.0].to_vec(),
            _ => self.1.decode_frame(bytes)?,
        };
        if self.0 == PacksSeats {
            inputs.sort_by_key(|&word| word == 0);
        }
        Some(inputs)
    }

    fn encode_client(&self, member: ClientMsg) -> Vec<u8> {
        match (self.0, codec::encode_client(member)) {
            (OmitsEmptyMember, datagram) if datagram.len() == 2 => Vec::new(),
            (OddEncoding, datagram) => restyled(datagram, CLIENT_PACKET),
            (_, datagram) => datagram,
        }
    }

    fn decode_client(&self, datagram: &[u8]) -> Option<ClientMsg> {
        match (
            self.0,
            codec::decode_client(datagram),
            DatagramClass::of(datagram, CLIENT_PACKET, CLIENT_CORE),
        ) {
            (FourByteVarints, Some(ClientMsg::FrameRequest(FrameRequest { from, to })), _) => {
                Some(ClientMsg::FrameRequest(FrameRequest {
                    from: from & 0x0fff_ffff,
                    to: to & 0x0fff_ffff,
                }))
            }
            (NoUnknownFields, member, _) => {
                member.filter(|member| codec::encode_client(member.clone()) == datagram)
            }
            (KeepsPartial, _, DatagramClass::Malformed) => (0..datagram.len())
                .rev()
                .find_map(|length| codec::decode_client(&datagram[..length])),
            (ReadsAmbiguous, _, DatagramClass::Ambiguous) => {
                Some(ClientMsg::InputCmd(InputCmd::default()))
            }
            (_, member, _) => member,
        }
    }

    fn encode_server(&self, member: ServerMsg) -> Vec<u8> {
        let datagram = codec::encode_server(member);
        if self.0 == OddEncoding {
            restyled(datagram, SERVER_PACKET)
        } else {
            datagram
        }
    }

    fn decode_server(&self, datagram: &[u8]) -> Option<ServerMsg> {
        match codec::decode_server(datagram) {
            Some(ServerMsg::Frames(mut packet)) if self.0 == SkipsBadFrames => {
                packet
                    .frames
                    .retain(|frame| self.1.decode_frame(frame).is_some());
                Some(ServerMsg::Frames(packet))
            }
            Some(ServerMsg::Frames(mut packet))
                if self.0 == ByteCount && self.1.decode_server(datagram).is_some() =>
            {
                packet.frames.truncate(255);
                Some(ServerMsg::Frames(packet))
            }
            _ => self.1.decode_server(datagram),
        }
    }
}
