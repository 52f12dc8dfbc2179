//! A step and its reply, and the packets that carry the library's channels.

use std::collections::BTreeMap;

use bevy_replicon::prelude::Channel;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::stdio::Result;

pub const MAX_DATAGRAM: usize = 1200;

/// What is left for a message, after the byte that names its channel.
pub const MAX_MESSAGE: usize = MAX_DATAGRAM - 1;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Step {
    pub now: u64,
    pub receive: Vec<Incoming>,
    pub changes: Vec<Change>,
    pub leave: Vec<usize>,
    pub closed: Vec<Closed>,
    pub rejoin: bool,
}

#[derive(Deserialize)]
pub struct Change {
    pub what: String,
    pub pick: usize,
}

#[derive(Deserialize)]
pub struct Closed {
    pub node: usize,
    #[serde(default)]
    pub connection: u32,
}

#[derive(Deserialize)]
pub struct Incoming {
    pub from: usize,
    #[serde(default)]
    pub connection: u32,
    #[serde(with = "hex")]
    packet: Vec<u8>,
}

impl Incoming {
    /// Returns the channel and the message.
    pub fn open(&self) -> Result<(usize, Vec<u8>)> {
        let (&channel, message) = self.packet.split_first().ok_or("an empty packet")?;
        Ok((channel.into(), message.to_vec()))
    }
}

#[derive(Serialize)]
pub struct Outgoing {
    to: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<u32>,
    #[serde(with = "hex")]
    packet: Vec<u8>,
    reliable: bool,
}

impl Outgoing {
    pub fn new(to: usize, channels: &[Channel], channel: usize, message: &[u8]) -> Self {
        let mut packet = vec![channel as u8];
        packet.extend_from_slice(message);
        Self {
            to,
            connection: None,
            packet,
            // The runner's reliable packets are ordered too, and a backend may promise more than is asked.
            reliable: channels[channel] != Channel::Unreliable,
        }
    }
}

#[derive(Default, Serialize)]
pub struct Reply {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub send: Vec<Outgoing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world: Option<BTreeMap<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden: Option<BTreeMap<usize, Vec<String>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
}
