//! A packet in either of its two forms, and what it means to whoever gets it.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use tickspec_reference::codec::MAX_DATAGRAM;

use super::{Dialect, Irregularity, Message, sort};
use crate::base::{Hex, flow, step_text};

const PAST_LAST_FRAME: &str = "a frame's number is above 4294967295";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[cfg_attr(feature = "cli", schemars(rename = "{M}Packet"))]
pub enum WirePacket<M> {
    Bytes(Hex),
    Message(M),
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for WirePacket<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PacketVisitor<M>(PhantomData<M>);
        impl<'de, M: Deserialize<'de>> Visitor<'de> for PacketVisitor<M> {
            type Value = WirePacket<M>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a packet, as a string of hex or a decoded message")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<WirePacket<M>, E> {
                Hex::parse(text).map(WirePacket::Bytes).map_err(E::custom)
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                message: D,
            ) -> Result<WirePacket<M>, D::Error> {
                M::deserialize(message).map(WirePacket::Message)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<WirePacket<M>, A::Error> {
                M::deserialize(MapAccessDeserializer::new(map)).map(WirePacket::Message)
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

impl<M: Message> WirePacket<M> {
    pub fn bytes(datagram: Vec<u8>) -> Self {
        Self::Bytes(Hex(datagram))
    }

    /// A message is written in tickspec's own format.
    pub fn datagram(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes(Hex(datagram)) => Cow::Borrowed(datagram),
            Self::Message(message) => Cow::Owned(message.encode()),
        }
    }

    pub fn datagram_in(&self, dialect: &Dialect) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes(Hex(datagram)) => Cow::Borrowed(datagram),
            Self::Message(message) => Cow::Owned(dialect.encode(message)),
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
        let Self::Message(message) = self else {
            return Ok(());
        };
        message.validate(seats)?;
        match message.encode().len() {
            ..=MAX_DATAGRAM => Ok(()),
            size => Err(format!(
                "this packet takes {size} bytes, and a datagram holds at most 1200"
            )),
        }
    }

    /// Whether only an implementation of our wire format can be sent it.
    pub fn needs_bytes(&self, dialect: &Dialect) -> bool {
        self.size().is_some() || !matches!(self.read(dialect), Reading::Regular(_))
    }

    /// Whether it is a datagram in some other encoding than prost's.
    pub fn is_unusual(&self, meaning: &M, dialect: &Dialect) -> bool {
        matches!(self, Self::Bytes(Hex(datagram)) if *datagram != dialect.encode(meaning))
    }

    /// Reads a packet that the runner sends.
    pub fn read(&self, dialect: &Dialect) -> Reading<'_, M> {
        if let Self::Bytes(Hex(datagram)) = self {
            match sort(datagram, dialect.schema(M::SIDE), dialect) {
                Ok(()) => {
                    if let Some(format) = &dialect.format {
                        return format.read(datagram, dialect);
                    }
                }
                Err(Irregularity {
                    malformed: true, ..
                }) => return Reading::Dropped,
                Err(_) => return Reading::Ambiguous,
            }
        }
        match self.decode(dialect) {
            Ok(Some(message)) => Reading::Regular(message),
            _ => Reading::Dropped,
        }
    }

    /// Decodes a packet that an implementation sent. `None` is a member that the judge ignores.
    pub fn decode(&self, dialect: &Dialect) -> Result<Option<Cow<'_, M>>, String> {
        let message = match self {
            Self::Bytes(_) if dialect.format.is_some() => {
                let mut last = None;
                self.decode_each(dialect, |message| last = Some(Cow::Owned(message)))?;
                return Ok(last);
            }
            Self::Bytes(Hex(datagram)) => Cow::Owned(M::decode(datagram, dialect)?),
            Self::Message(message) => Cow::Borrowed(message),
        };
        if !dialect.implements(message.member().into()) {
            return Ok(None);
        }
        message.validate(dialect.seats)?;
        if message.is_dropped() {
            return Err(PAST_LAST_FRAME.to_owned());
        }
        Ok(Some(message))
    }

    /// As [`Self::decode`], for a user's envelope too, which may hold several members.
    pub fn decode_each(&self, dialect: &Dialect, mut take: impl FnMut(M)) -> Result<(), String> {
        let (Self::Bytes(Hex(datagram)), Some(format)) = (self, &dialect.format) else {
            if let Some(message) = self.decode(dialect)? {
                take(message.into_owned());
            }
            return Ok(());
        };
        for message in format.decode::<M>(datagram, dialect.seats)? {
            if message.is_dropped() {
                return Err(PAST_LAST_FRAME.to_owned());
            } else if dialect.implements(message.member().into()) {
                take(message);
            }
        }
        Ok(())
    }

    /// Whether it decodes to this member.
    pub fn holds(&self, member: u32, dialect: &Dialect) -> bool {
        matches!(self.decode(dialect), Ok(Some(message)) if message.member() == member)
    }

    /// The same packet as a message, if it is hex and regular.
    pub fn decoded(&self, dialect: &Dialect) -> Option<Self> {
        match (self, self.read(dialect)) {
            (Self::Bytes(_), Reading::Regular(message)) => {
                Some(Self::Message(message.into_owned()))
            }
            _ => None,
        }
    }

    /// The packet for people: decoded where it can be.
    pub fn show(&self, dialect: &Dialect) -> String {
        if let Some(format) = &dialect.format {
            let datagram = self.datagram_in(dialect);
            return match format.reflect.value(M::SIDE, &datagram) {
                Ok(value) if flow(&value) != "{}" => step_text(&value),
                Ok(_) => format!("hex \"{}\" (no known member)", const_hex::encode(datagram)),
                Err(_) => format!("hex \"{}\" (does not decode)", const_hex::encode(datagram)),
            };
        }
        match (self, self.decode(dialect)) {
            (_, Ok(Some(message))) => step_text(&*message),
            (Self::Bytes(hex), Ok(None)) => format!("hex \"{hex}\" (no known member)"),
            (Self::Bytes(hex), Err(_)) => format!("hex \"{hex}\" (does not decode)"),
            (Self::Message(message), _) => step_text(message),
        }
    }
}
