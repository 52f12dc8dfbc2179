//! The steps and replies of `codec`.

use serde::{Deserialize, Serialize};
use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_reference::codec::{self, InputWord};

use crate::base::Hex;
use crate::wire::{
    ClientMessage, Dialect, FrameList, Message, SERVER_CORE, ServerMessage, WirePacket,
};

/// The configuration of a [`Codec`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct CodecConfig {
    /// 1 to 16.
    pub seats: usize,
}

impl Default for CodecConfig {
    fn default() -> Self {
        Self { seats: 2 }
    }
}

impl CodecConfig {
    pub(crate) fn dialect(self) -> Dialect {
        // A client's core members have the same numbers.
        Dialect::new(SERVER_CORE, self.seats)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Fields {
    /// Wider than a byte, so that a sign-extended one is judged as the bug that it is.
    pub buttons: i64,
    pub angle: i64,
    pub strength: i64,
    pub aim: i64,
}

impl From<InputWord> for Fields {
    fn from(word: InputWord) -> Self {
        Self::from_bytes([word.buttons, word.angle, word.strength, word.aim])
    }
}

impl From<Fields> for InputWord {
    fn from(fields: Fields) -> Self {
        let [buttons, angle, strength, aim] = fields.low_to_high().map(|field| field as u8);
        Self {
            buttons,
            angle,
            strength,
            aim,
        }
    }
}

impl Fields {
    pub(crate) fn from_bytes(bytes: [u8; 4]) -> Self {
        let [buttons, angle, strength, aim] = bytes.map(i64::from);
        Self {
            buttons,
            angle,
            strength,
            aim,
        }
    }

    pub(crate) fn low_to_high(self) -> [i64; 4] {
        [self.buttons, self.angle, self.strength, self.aim]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    PackWord { fields: Fields },
    UnpackWord { word: u32 },
    EncodeFrame { inputs: Vec<u32> },
    DecodeFrame { bytes: Hex },
    EncodeClient { message: ClientMessage },
    DecodeClient { bytes: Hex },
    EncodeServer { message: ServerMessage },
    DecodeServer { bytes: Hex },
}

/// A decoded packet that may have gone either way: one of these keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct AnyMessage {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_cmd: Option<tickspec_proto::InputCmd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_request: Option<tickspec_proto::FrameRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<FrameList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_end: Option<tickspec_proto::MatchEnd>,
}

impl AnyMessage {
    /// What a datagram decodes to, if it is one of the members that the role covers.
    pub(crate) fn decode<M: Message>(datagram: Vec<u8>, dialect: &Dialect) -> Option<Self> {
        let packet = WirePacket::<M>::bytes(datagram);
        serde_json::to_value(packet.decode(dialect).ok()??)
            .and_then(serde_json::from_value)
            .ok()
    }
}

/// A reply, and also what a vector expects of one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Fields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<AnyMessage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<bool>,
}

impl Reply {
    pub fn word(word: u32) -> Self {
        Self {
            word: Some(word.into()),
            ..Self::default()
        }
    }

    pub fn fields(fields: InputWord) -> Self {
        Self {
            fields: Some(fields.into()),
            ..Self::default()
        }
    }

    pub fn bytes(bytes: Vec<u8>) -> Self {
        Self {
            bytes: Some(Hex(bytes)),
            ..Self::default()
        }
    }

    pub fn inputs(inputs: Option<Vec<u32>>) -> Self {
        inputs.map_or_else(Self::rejected, |inputs| Self {
            inputs: Some(inputs.into_iter().map(i64::from).collect()),
            ..Self::default()
        })
    }

    pub fn client(member: Option<ClientMsg>, config: CodecConfig) -> Self {
        match member {
            Some(member @ (ClientMsg::InputCmd(_) | ClientMsg::FrameRequest(_))) => {
                Self::message::<ClientMessage>(codec::encode_client(member), config)
            }
            _ => Self::rejected(),
        }
    }

    pub fn server(member: Option<ServerMsg>, config: CodecConfig) -> Self {
        match member {
            Some(member @ (ServerMsg::Frames(_) | ServerMsg::MatchEnd(_))) => {
                Self::message::<ServerMessage>(codec::encode_server(member), config)
            }
            _ => Self::rejected(),
        }
    }

    fn message<M: Message>(datagram: Vec<u8>, config: CodecConfig) -> Self {
        let message = AnyMessage::decode::<M>(datagram, &config.dialect());
        Self {
            message: Some(message.unwrap_or_default()),
            ..Self::default()
        }
    }

    fn rejected() -> Self {
        Self {
            rejected: Some(true),
            ..Self::default()
        }
    }
}
