//! The judge of a codec.

use tickspec_spec::rules::*;

use super::{AnyMessage, CodecConfig, CodecRole, Fields, Reply, Step};
use crate::base::{Hex, flow, to_json};
use crate::contract::{Hello, Judge, Judged, Situations, Tally, Unmet, holding, require};
use crate::roles::shared::meets;
use crate::wire::{
    ClientMessage, Dialect, Message, Reading, ServerMessage, WirePacket, sort, walk,
};

pub struct CodecJudge {
    dialect: Dialect,
}

impl Reply {
    fn is_rejection(&self) -> bool {
        self.rejected == Some(true)
    }
}

impl Judge<CodecRole> for CodecJudge {
    fn new(config: &CodecConfig, hello: &Hello) -> Self {
        Self {
            dialect: config.dialect().in_format(&hello.wire),
        }
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        match step {
            Step::PackWord { fields } => {
                let low_to_high = fields.low_to_high().into_iter().rev();
                let word = low_to_high.fold(0, |word, field| word << 8 | field);
                require!(
                    tally,
                    CODEC_WORD_LAYOUT,
                    reply.word.unwrap_or(0) == word,
                    "word: {word}",
                    flow(reply)
                );
            }
            Step::UnpackWord { word } => {
                let fields = Fields::from_bytes(word.to_le_bytes());
                require!(
                    tally,
                    CODEC_WORD_LAYOUT,
                    reply.fields == Some(fields),
                    format!("fields: {}", flow(&fields)),
                    flow(reply)
                );
            }
            Step::EncodeFrame { inputs } => {
                let bytes = Hex(self.dialect.layout().encode(inputs));
                require!(
                    tally,
                    CODEC_FRAME_ENCODE,
                    reply.bytes.as_ref() == Some(&bytes),
                    "bytes: \"{bytes}\"",
                    flow(reply)
                );
            }
            Step::DecodeFrame { bytes } => {
                match self.dialect.layout().decode(&bytes.0, self.dialect.seats) {
                    Ok(inputs) => {
                        let agrees = !reply.is_rejection()
                            && reply
                                .inputs
                                .iter()
                                .flatten()
                                .copied()
                                .eq(inputs.iter().map(|&word| i64::from(word)));
                        require!(
                            tally,
                            CODEC_FRAME_DECODE,
                            agrees,
                            "inputs: {inputs:?}",
                            flow(reply)
                        );
                    }
                    Err(why) => require!(
                        tally,
                        CODEC_FRAME_REJECT,
                        reply.is_rejection(),
                        "rejected, since {why}",
                        flow(reply)
                    ),
                }
            }
            Step::EncodeClient { message } => self.encoded(message, reply, tally)?,
            Step::EncodeServer { message } => self.encoded(message, reply, tally)?,
            Step::DecodeClient { bytes } => self.decoded::<ClientMessage>(bytes, reply, tally)?,
            Step::DecodeServer { bytes } => self.decoded::<ServerMessage>(bytes, reply, tally)?,
        }
        Ok(())
    }

    fn situations(&self, step: &Step) -> Situations {
        let mut found = match step {
            Step::PackWord { .. } => holding([("a word is packed", true)]),
            Step::UnpackWord { .. } => holding([("a word is unpacked", true)]),
            Step::EncodeFrame { .. } => holding([("a frame is encoded", true)]),
            Step::DecodeFrame { .. } => holding([("a frame is decoded", true)]),
            Step::EncodeClient { .. } => holding([("a client's packet is encoded", true)]),
            Step::EncodeServer { .. } => holding([("a server's packet is encoded", true)]),
            Step::DecodeClient { bytes } => {
                self.decoding::<ClientMessage>("a client's packet is decoded", bytes)
            }
            Step::DecodeServer { bytes } => {
                self.decoding::<ServerMessage>("a server's packet is decoded", bytes)
            }
        };
        found.extend(holding([(
            "there are over eight seats",
            self.dialect.seats > 8,
        )]));
        found
    }

    fn meets(&self, step: &Step, reply: &Reply, expect: &Reply) -> Result<(), Unmet> {
        let meaning = |bytes: &Hex| match step {
            Step::EncodeClient { .. } => {
                AnyMessage::decode::<ClientMessage>(bytes.0.clone(), &self.dialect)
            }
            Step::EncodeServer { .. } => {
                AnyMessage::decode::<ServerMessage>(bytes.0.clone(), &self.dialect)
            }
            _ => None,
        };
        let mut actual = Reply {
            rejected: Some(reply.is_rejection()),
            word: reply.word.or(Some(0)),
            ..reply.clone()
        };
        if reply
            .bytes
            .as_ref()
            .and_then(meaning)
            .is_some_and(|sent| Some(sent) == expect.bytes.as_ref().and_then(meaning))
        {
            actual.bytes.clone_from(&expect.bytes);
        }
        meets(expect, &actual)
    }
}

impl CodecJudge {
    fn decoding<M: Message>(&self, name: &'static str, bytes: &Hex) -> Situations {
        let (mut members, mut has_unknown) = (0, false);
        let walked = walk(
            &bytes.0,
            self.dialect.schema(M::SIDE),
            &self.dialect,
            &mut |record| {
                members += usize::from(record.depth == 0 && record.known.is_some());
                has_unknown |= record.known.is_none();
            },
        );
        let packet = WirePacket::<M>::Bytes(bytes.clone());
        let decoded = packet.decode(&self.dialect);
        holding([
            (name, true),
            ("the datagram is long", bytes.0.len() > 1000),
            ("there are two members", members > 1),
            ("there is an unknown field", has_unknown),
            (
                "the encoding is unusual",
                matches!(&decoded, Ok(Some(message)) if packet.is_unusual(message, &self.dialect)),
            ),
            ("a frame is bad", walked.is_ok() && decoded.is_err()),
            (
                "the datagram is malformed",
                walked.is_err_and(|found| found.malformed),
            ),
        ])
    }

    fn encoded<M: Message>(&self, message: &M, reply: &Reply, tally: &mut Tally) -> Judged {
        let packet = WirePacket::<M>::Bytes(reply.bytes.clone().unwrap_or_default());
        let agrees = packet
            .decode(&self.dialect)
            .is_ok_and(|decoded| decoded.as_deref() == Some(message));
        require!(
            tally,
            CODEC_PACKET_ENCODE,
            agrees,
            format!("an encoding of {}", flow(message)),
            format!("{}, which is {}", flow(reply), packet.show(&self.dialect))
        );
        Ok(())
    }

    fn decoded<M: Message>(&self, bytes: &Hex, reply: &Reply, tally: &mut Tally) -> Judged {
        match WirePacket::<M>::Bytes(bytes.clone()).read(&self.dialect) {
            Reading::Regular(message) => {
                let agrees = !reply.is_rejection() && to_json(&reply.message) == to_json(&message);
                require!(
                    tally,
                    CODEC_PACKET_DECODE,
                    agrees,
                    format!("message: {}", flow(&message)),
                    flow(reply)
                );
                tally.counts[CODEC_PACKET_FRAMES.index()] += u64::from(
                    reply
                        .message
                        .as_ref()
                        .is_some_and(|message| message.frames.is_some()),
                );
            }
            Reading::Dropped => {
                let (rule, why) = match (
                    sort(&bytes.0, self.dialect.schema(M::SIDE), &self.dialect),
                    WirePacket::<M>::Bytes(bytes.clone()).decode(&self.dialect),
                ) {
                    (Err(irregularity), _) => (CODEC_PACKET_REJECT, irregularity.why.to_owned()),
                    (_, Err(why)) => (CODEC_PACKET_FRAMES, why),
                    _ => (
                        CODEC_PACKET_REJECT,
                        "it holds no member that the role covers".to_owned(),
                    ),
                };
                require!(
                    tally,
                    rule,
                    reply.is_rejection(),
                    "rejected, since {why}",
                    flow(reply)
                );
            }
            Reading::Ambiguous => {}
        }
        Ok(())
    }
}
