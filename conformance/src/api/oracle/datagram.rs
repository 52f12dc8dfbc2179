//! A datagram in a step.

use std::fmt;
use std::ops::Deref;

use crate::contract::{Hello, datagram_for};
use crate::subject::Subject;
use crate::wire::translator::{Message, Plain};
use crate::wire::{self, ClientMessage, Dialect, ServerMessage, WirePacket};

/// Bytes for your code, in its own format. It dereferences to them.
#[derive(Clone, PartialEq)]
pub struct Datagram {
    bytes: Vec<u8>,
    message: Option<Message>,
}

impl Datagram {
    /// A message, as the subject's format writes it.
    ///
    /// # Panics
    ///
    /// If a frame has more than 16 words.
    pub fn new(subject: &Subject, message: Message) -> Self {
        let hello = &subject.hello;
        let dialect = Dialect::EVERYTHING.in_format(&hello.wire);
        match ClientMessage::from_plain(message.clone()) {
            ClientMessage::Other {} => Self::of(
                &WirePacket::Message(ServerMessage::from_plain(message)),
                &dialect,
                hello,
            ),
            own => Self::of(&WirePacket::Message(own), &dialect, hello),
        }
    }

    /// What it says, if it was made from a message. The others are raw bytes, and often damaged.
    pub fn message(&self) -> Option<&Message> {
        self.message.as_ref()
    }

    pub(super) fn of<M: wire::Message>(
        packet: &WirePacket<M>,
        dialect: &Dialect,
        hello: &Hello,
    ) -> Self {
        Self {
            bytes: datagram_for(packet, dialect, hello),
            message: match packet {
                WirePacket::Message(message) => message.clone().plain(),
                WirePacket::Bytes(_) => None,
            },
        }
    }

    pub(super) fn packet<M: wire::Message>(&self) -> Result<WirePacket<M>, String> {
        match self.message.clone().map(M::from_plain) {
            None => Ok(WirePacket::bytes(self.bytes.clone())),
            Some(message) if message.member() != 0 => Ok(WirePacket::Message(message)),
            Some(_) => Err("that message goes the other way".to_owned()),
        }
    }
}

/// Any bytes. A judge cannot read them if the subject has declared `packets` or `messages`.
impl From<Vec<u8>> for Datagram {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            message: None,
        }
    }
}

impl Deref for Datagram {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Datagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.message {
            Some(message) => message.fmt(f),
            None => write!(f, "hex \"{}\"", const_hex::encode(&self.bytes)),
        }
    }
}
