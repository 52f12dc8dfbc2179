//! The steps of the codec.

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_reference::codec::{self as reference, InputWord};

use super::Step;
use super::sealed::Bridge;
use crate::base::Hex;
use crate::contract::Hello;
use crate::roles::codec::{self, Codec, CodecConfig, CodecRole, Fields, Reply};
use crate::wire::{ClientMessage, Message, ServerMessage};

/// A call of a [`Codec`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum CodecStep {
    PackWord { fields: InputWord },
    UnpackWord { word: u32 },
    EncodeFrame { inputs: Vec<u32> },
    DecodeFrame { bytes: Vec<u8> },
    EncodeClient { member: ClientMsg },
    DecodeClient { bytes: Vec<u8> },
    EncodeServer { member: ServerMsg },
    DecodeServer { bytes: Vec<u8> },
}

/// What a call of a [`Codec`] returned.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum CodecReply {
    Word(u32),
    Fields(InputWord),
    Bytes(Vec<u8>),
    Inputs(Option<Vec<u32>>),
    Client(Option<ClientMsg>),
    Server(Option<ServerMsg>),
}

impl CodecStep {
    /// Takes this step.
    pub fn run(&self, codec: &(impl Codec + ?Sized)) -> CodecReply {
        match self {
            Self::PackWord { fields } => CodecReply::Word(codec.pack_word(*fields)),
            Self::UnpackWord { word } => CodecReply::Fields(codec.unpack_word(*word)),
            Self::EncodeFrame { inputs } => CodecReply::Bytes(codec.encode_frame(inputs)),
            Self::DecodeFrame { bytes } => CodecReply::Inputs(codec.decode_frame(bytes)),
            Self::EncodeClient { member } => CodecReply::Bytes(codec.encode_client(member.clone())),
            Self::DecodeClient { bytes } => CodecReply::Client(codec.decode_client(bytes)),
            Self::EncodeServer { member } => CodecReply::Bytes(codec.encode_server(member.clone())),
            Self::DecodeServer { bytes } => CodecReply::Server(codec.decode_server(bytes)),
        }
    }
}

impl Step for CodecStep {
    type Config = CodecConfig;
    type Reply = CodecReply;
}

impl Bridge<CodecConfig, CodecReply> for CodecStep {
    type Role = CodecRole;
    const ROLE: &'static CodecRole = &CodecRole;

    fn public_config(config: &CodecConfig) -> CodecConfig {
        *config
    }

    fn own_config(config: &CodecConfig) -> CodecConfig {
        *config
    }

    fn public(step: &codec::Step, _: &CodecConfig, _: &Hello) -> Self {
        const VALID: &str = "a valid step has a member";
        match step.clone() {
            codec::Step::PackWord { fields } => Self::PackWord {
                fields: fields.into(),
            },
            codec::Step::UnpackWord { word } => Self::UnpackWord { word },
            codec::Step::EncodeFrame { inputs } => Self::EncodeFrame { inputs },
            codec::Step::DecodeFrame { bytes } => Self::DecodeFrame { bytes: bytes.0 },
            codec::Step::EncodeClient { message } => Self::EncodeClient {
                member: reference::decode_client(&message.encode()).expect(VALID),
            },
            codec::Step::DecodeClient { bytes } => Self::DecodeClient { bytes: bytes.0 },
            codec::Step::EncodeServer { message } => Self::EncodeServer {
                member: reference::decode_server(&message.encode()).expect(VALID),
            },
            codec::Step::DecodeServer { bytes } => Self::DecodeServer { bytes: bytes.0 },
        }
    }

    fn own(&self, config: &CodecConfig) -> Result<codec::Step, String> {
        Ok(match self.clone() {
            Self::PackWord { fields } => codec::Step::PackWord {
                fields: Fields::from(fields),
            },
            Self::UnpackWord { word } => codec::Step::UnpackWord { word },
            Self::EncodeFrame { inputs } => codec::Step::EncodeFrame { inputs },
            Self::DecodeFrame { bytes } => codec::Step::DecodeFrame { bytes: Hex(bytes) },
            Self::EncodeClient { member } => codec::Step::EncodeClient {
                message: ClientMessage::decode(
                    &reference::encode_client(member),
                    &config.dialect(),
                )?,
            },
            Self::DecodeClient { bytes } => codec::Step::DecodeClient { bytes: Hex(bytes) },
            Self::EncodeServer { member } => codec::Step::EncodeServer {
                message: ServerMessage::decode(
                    &reference::encode_server(member),
                    &config.dialect(),
                )?,
            },
            Self::DecodeServer { bytes } => codec::Step::DecodeServer { bytes: Hex(bytes) },
        })
    }

    fn own_reply(reply: &CodecReply, config: &CodecConfig) -> codec::Reply {
        match reply.clone() {
            CodecReply::Word(word) => Reply::word(word),
            CodecReply::Fields(fields) => Reply::fields(fields),
            CodecReply::Bytes(bytes) => Reply::bytes(bytes),
            CodecReply::Inputs(inputs) => Reply::inputs(inputs),
            CodecReply::Client(member) => Reply::client(member, *config),
            CodecReply::Server(member) => Reply::server(member, *config),
        }
    }
}
