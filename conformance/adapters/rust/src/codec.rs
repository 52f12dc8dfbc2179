//! The codec chapter: input words, frames and lockstep packets.

use crate::role::{Role, bytes, list, number, words};
use prost::{Message, Oneof};
use serde_json::{Value, json};

// Frames

/// One input word for each seat.
pub type Frame = Vec<u32>;

/// codec.frame.encode
pub fn encode_frame(inputs: &[u32]) -> Vec<u8> {
    let mask = inputs
        .iter()
        .rfold(0, |mask, &word| mask << 1 | u16::from(word != 0));
    let words = inputs
        .iter()
        .filter(|&&word| word != 0)
        .flat_map(|word| word.to_le_bytes());
    mask.to_le_bytes().into_iter().chain(words).collect()
}

/// codec.frame.decode, codec.frame.reject
pub fn decode_frame(bytes: &[u8], seats: usize) -> Option<Frame> {
    let (mask, mut rest) = bytes.split_first_chunk()?;
    let mask = u16::from_le_bytes(*mask);
    let mut inputs = vec![0; seats];
    for seat in (0..16).filter(|seat| mask >> seat & 1 == 1) {
        let (word, after) = rest
            .split_first_chunk()
            .filter(|(word, _)| **word != [0; 4])?;
        *inputs.get_mut(seat)? = u32::from_le_bytes(*word);
        rest = after;
    }
    rest.is_empty().then_some(inputs)
}

// Packets

#[derive(Clone, Message)]
struct ClientPacket {
    #[prost(oneof = "ClientMsg", tags = "1, 2, 3")]
    msg: Option<ClientMsg>,
}

#[derive(Clone, Oneof)]
pub enum ClientMsg {
    #[prost(message, tag = "1")]
    InputCmd(InputCmd),
    #[prost(message, tag = "2")]
    FrameRequest(FrameRequest),
    #[prost(message, tag = "3")]
    StateHash(StateHash),
}

#[derive(Clone, Message)]
struct ServerPacket {
    #[prost(oneof = "ServerMsg", tags = "1, 2, 3, 4")]
    msg: Option<ServerMsg>,
}

#[derive(Clone, Oneof)]
pub enum ServerMsg {
    #[prost(message, tag = "1")]
    Frames(Frames),
    #[prost(message, tag = "2")]
    MatchEnd(MatchEnd),
    #[prost(message, tag = "3")]
    KickNotice(KickNotice),
    #[prost(message, tag = "4")]
    Desync(Desync),
}

#[derive(Clone, Message)]
pub struct InputCmd {
    #[prost(uint32, tag = "1")]
    pub frame_index: u32,
    #[prost(fixed32, tag = "2")]
    pub input: u32,
}

#[derive(Clone, Message)]
pub struct FrameRequest {
    #[prost(uint32, tag = "1")]
    pub from: u32,
    #[prost(uint32, tag = "2")]
    pub to: u32,
}

#[derive(Clone, Message)]
pub struct StateHash {
    #[prost(uint32, tag = "1")]
    pub frame: u32,
    #[prost(fixed64, tag = "2")]
    pub hash: u64,
}

#[derive(Clone, Message)]
pub struct Frames {
    #[prost(uint32, tag = "1")]
    pub first_frame: u32,
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub frames: Vec<Vec<u8>>,
}

#[derive(Clone, Message)]
pub struct MatchEnd {
    #[prost(uint32, tag = "1")]
    pub frame_count: u32,
}

#[derive(Clone, Message)]
pub struct KickNotice {
    #[prost(uint32, tag = "1")]
    pub seat: u32,
}

#[derive(Clone, Message)]
pub struct Desync {
    #[prost(uint32, tag = "1")]
    pub frame: u32,
}

/// codec.packet.encode: prost writes a `oneof` member even when it is empty.
pub fn encode_client(msg: ClientMsg) -> Vec<u8> {
    ClientPacket { msg: Some(msg) }.encode_to_vec()
}

pub fn encode_server(msg: ServerMsg) -> Vec<u8> {
    ServerPacket { msg: Some(msg) }.encode_to_vec()
}

/// codec.packet.decode, codec.packet.reject
pub fn decode_client(datagram: &[u8]) -> Option<ClientMsg> {
    ClientPacket::decode(datagram).ok()?.msg
}

pub fn decode_server(datagram: &[u8]) -> Option<ServerMsg> {
    ServerPacket::decode(datagram).ok()?.msg
}

/// codec.packet.frames: every frame of the packet, or none.
pub fn decode_frames(packet: &Frames, seats: usize) -> Option<Vec<Frame>> {
    if u64::from(packet.first_frame) + packet.frames.len() as u64 > 1 << 32 {
        return None;
    }
    packet
        .frames
        .iter()
        .map(|frame| decode_frame(frame, seats))
        .collect()
}

// Steps

/// codec.word.layout: the fields of an input word, from the low byte up.
const WORD_FIELDS: [&str; 4] = ["buttons", "angle", "strength", "aim"];

pub struct Codec {
    seats: usize,
}

impl Codec {
    pub fn new(config: &Value) -> Self {
        Self {
            seats: number(&config["seats"]),
        }
    }
}

impl Role for Codec {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        let encoded = |bytes: Vec<u8>| json!({ "bytes": hex::encode(bytes) });
        let decoded = |key: &str, value: Option<Value>| match value {
            Some(value) => json!({ key: value }),
            None => json!({ "rejected": true }),
        };
        let given = || bytes(&request["bytes"]);
        match op {
            "pack_word" => {
                let fields = WORD_FIELDS.map(|name| number(&request["fields"][name]));
                json!({ "word": u32::from_le_bytes(fields) })
            }
            "unpack_word" => {
                let fields = number::<u32>(&request["word"]).to_le_bytes();
                json!({ "fields": Value::from_iter(WORD_FIELDS.into_iter().zip(fields)) })
            }
            "encode_frame" => encoded(encode_frame(&words(&request["inputs"]))),
            "decode_frame" => decoded(
                "inputs",
                decode_frame(&given(), self.seats).map(Value::from),
            ),
            "encode_client" => encoded(encode_client(client_from_json(&request["message"]))),
            "encode_server" => encoded(encode_server(server_from_json(&request["message"]))),
            "decode_client" => decoded("message", client_to_json(&given())),
            "decode_server" => decoded("message", server_to_json(&given(), self.seats)),
            _ => panic!("unknown op: {op}"),
        }
    }
}

fn client_from_json(message: &Value) -> ClientMsg {
    if let Some(cmd) = message.get("input_cmd") {
        let (frame_index, input) = (number(&cmd["frame_index"]), number(&cmd["input"]));
        ClientMsg::InputCmd(InputCmd { frame_index, input })
    } else if let Some(range) = message.get("frame_request") {
        let (from, to) = (number(&range["from"]), number(&range["to"]));
        ClientMsg::FrameRequest(FrameRequest { from, to })
    } else {
        panic!("unknown member: {message}")
    }
}

fn server_from_json(message: &Value) -> ServerMsg {
    if let Some(packet) = message.get("frames") {
        let frames = list(&packet["frames"])
            .iter()
            .map(|f| encode_frame(&words(f)))
            .collect();
        ServerMsg::Frames(Frames {
            first_frame: number(&packet["first_frame"]),
            frames,
        })
    } else if let Some(end) = message.get("match_end") {
        ServerMsg::MatchEnd(MatchEnd {
            frame_count: number(&end["frame_count"]),
        })
    } else {
        panic!("unknown member: {message}")
    }
}

fn client_to_json(datagram: &[u8]) -> Option<Value> {
    match decode_client(datagram)? {
        ClientMsg::InputCmd(InputCmd { frame_index, input }) => {
            Some(json!({ "input_cmd": { "frame_index": frame_index, "input": input } }))
        }
        ClientMsg::FrameRequest(FrameRequest { from, to }) => {
            Some(json!({ "frame_request": { "from": from, "to": to } }))
        }
        ClientMsg::StateHash(_) => None,
    }
}

fn server_to_json(datagram: &[u8], seats: usize) -> Option<Value> {
    match decode_server(datagram)? {
        ServerMsg::Frames(packet) => {
            let frames = decode_frames(&packet, seats)?;
            Some(json!({ "frames": { "first_frame": packet.first_frame, "frames": frames } }))
        }
        ServerMsg::MatchEnd(MatchEnd { frame_count }) => {
            Some(json!({ "match_end": { "frame_count": frame_count } }))
        }
        ServerMsg::KickNotice(_) | ServerMsg::Desync(_) => None,
    }
}
