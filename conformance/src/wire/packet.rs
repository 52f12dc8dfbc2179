//! A packet in either of its two forms, and what it means to whoever gets it.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_spec::Rule;

use super::message::{ClientMessage, Message};
use super::schema::Dialect;
use super::sort::{Irregularity, sort};
use crate::text::{clip, flow, step_text};
use crate::verdict::{Judged, Tally, fail, require};

/// Bytes, written as hex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hex(pub Vec<u8>);

impl Hex {
    /// Reads hex in either case, with any white space.
    pub fn parse(text: &str) -> Result<Self, String> {
        let decoded = const_hex::decode(text)
            .or_else(|_| const_hex::decode(text.split_whitespace().collect::<String>()));
        decoded.map(Hex).map_err(|error| format!("\"{}\" is not hex: {error}", clip(text, 60)))
    }
}

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&const_hex::encode(&self.0))
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        hex_bytes::serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct HexVisitor;
        impl Visitor<'_> for HexVisitor {
            type Value = Hex;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string of hex")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Hex, E> {
                Hex::parse(text).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(HexVisitor)
    }
}

impl JsonSchema for Hex {
    fn schema_name() -> Cow<'static, str> {
        "Hex".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^([0-9a-fA-F]{2})*$"})
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "{M}Packet")]
pub enum Packet<M> {
    Bytes(Hex),
    Message(M),
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for Packet<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PacketVisitor<M>(PhantomData<M>);
        impl<'de, M: Deserialize<'de>> Visitor<'de> for PacketVisitor<M> {
            type Value = Packet<M>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a packet, as a string of hex or a decoded message")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Packet<M>, E> {
                Hex::parse(text).map(Packet::Bytes).map_err(E::custom)
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                message: D,
            ) -> Result<Packet<M>, D::Error> {
                M::deserialize(message).map(Packet::Message)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Packet<M>, A::Error> {
                M::deserialize(MapAccessDeserializer::new(map)).map(Packet::Message)
            }
        }
        // The reader of vector files must be handed the message itself, to check its keys.
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(PacketVisitor(PhantomData))
        } else {
            deserializer.deserialize_newtype_struct("Packet", PacketVisitor(PhantomData))
        }
    }
}

/// What a conforming receiver makes of a packet.
pub enum Reading<'a, M: Clone> {
    Regular(Cow<'a, M>),
    Dropped,
    /// It may be dropped, or read as anything.
    Ambiguous,
}

impl<M: Message> Packet<M> {
    pub fn bytes(datagram: Vec<u8>) -> Self {
        Self::Bytes(Hex(datagram))
    }

    pub fn datagram(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes(Hex(datagram)) => Cow::Borrowed(datagram),
            Self::Message(message) => Cow::Owned(message.encode()),
        }
    }

    /// The length of the datagram, if the packet came as one.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Bytes(Hex(datagram)) => Some(datagram.len()),
            Self::Message(_) => None,
        }
    }

    /// Refuses a message in a case that no datagram can carry.
    pub fn validate(&self, seats: usize) -> Result<(), String> {
        let Self::Message(message) = self else { return Ok(()) };
        message.validate(seats)?;
        match message.encode().len() {
            ..=MAX_DATAGRAM => Ok(()),
            size => {
                Err(format!("this packet takes {size} bytes, and a datagram holds at most 1200"))
            }
        }
    }

    /// Whether only an implementation of our wire format can be sent it.
    pub fn needs_bytes(&self, dialect: Dialect) -> bool {
        self.size().is_some() || !matches!(self.read(dialect), Reading::Regular(_))
    }

    /// Whether it is a datagram in some other encoding than prost's.
    pub fn is_unusual(&self, meaning: &M) -> bool {
        matches!(self, Self::Bytes(Hex(datagram)) if *datagram != meaning.encode())
    }

    /// Reads a packet that the runner sends.
    pub fn read(&self, dialect: Dialect) -> Reading<'_, M> {
        if let Self::Bytes(Hex(datagram)) = self {
            match sort(datagram, M::SCHEMA, dialect) {
                Ok(()) => {}
                Err(Irregularity { malformed: true, .. }) => return Reading::Dropped,
                Err(_) => return Reading::Ambiguous,
            }
        }
        match self.decode(dialect) {
            Ok(Some(message)) => Reading::Regular(message),
            _ => Reading::Dropped,
        }
    }

    /// Decodes a packet that an implementation sent. `None` is a member that the judge ignores.
    pub fn decode(&self, dialect: Dialect) -> Result<Option<Cow<'_, M>>, String> {
        let message = match self {
            Self::Bytes(Hex(datagram)) => Cow::Owned(M::decode(datagram, dialect)?),
            Self::Message(message) => Cow::Borrowed(message),
        };
        if !dialect.implements(message.member().into()) {
            return Ok(None);
        }
        message.validate(dialect.seats)?;
        if message.is_dropped() {
            return Err("a frame's number is above 4294967295".to_owned());
        }
        Ok(Some(message))
    }

    /// The same packet as a message, if it is hex and regular.
    pub fn decoded(&self, dialect: Dialect) -> Option<Self> {
        match (self, self.read(dialect)) {
            (Self::Bytes(_), Reading::Regular(message)) => {
                Some(Self::Message(message.into_owned()))
            }
            _ => None,
        }
    }

    /// The packet for people: decoded where it can be.
    pub fn show(&self, dialect: Dialect) -> String {
        match (self, self.decode(dialect)) {
            (_, Ok(Some(message))) => step_text(&*message),
            (Self::Bytes(hex), Ok(None)) => format!("hex \"{hex}\" (no known member)"),
            (Self::Bytes(hex), Err(_)) => format!("hex \"{hex}\" (does not decode)"),
            (Self::Message(message), _) => step_text(message),
        }
    }
}

/// A packet from a client, in a reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToServer {
    pub packet: Packet<ClientMessage>,
}

impl ToServer {
    /// Decodes it, and breaks `rule` if it is invalid or too long.
    pub fn decode(
        &self,
        dialect: Dialect,
        rule: Rule,
        tally: &mut Tally,
    ) -> Judged<Option<ClientMessage>> {
        let size = self.packet.size().unwrap_or(0);
        require!(tally, rule, size <= MAX_DATAGRAM, "at most 1200 bytes", "{size} bytes");
        match self.packet.decode(dialect) {
            Ok(message) => Ok(message.map(Cow::into_owned)),
            Err(why) => {
                fail!(rule, "a valid ClientPacket", format!("{why}, in {}", flow(&self.packet)))
            }
        }
    }
}

impl From<Vec<u8>> for ToServer {
    fn from(datagram: Vec<u8>) -> Self {
        Self { packet: Packet::bytes(datagram) }
    }
}

/// `#[serde(with)]` for bytes that are written as [`Hex`].
pub mod hex_bytes {
    use super::*;

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&const_hex::encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        Hex::deserialize(deserializer).map(|hex| hex.0)
    }
}
