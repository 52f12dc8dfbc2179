//! A room with an envelope, field numbers, names and frames of its own, which shares no code with
//! tickspec. Its schema is proto2, its members are nested, and they are in no `oneof`.

use prost::Message;
use tickspec::{Outgoing, Room, RoomConfig};

use crate::common::Scratch;

pub const PROTO: &str = r#"syntax = "proto2";
package duel;
import "parts/body.proto";
message Up { required fixed32 magic = 15; optional Body body = 2; }
message Down { optional Ticks ticks = 33; optional sint64 done = 1; }
message Ticks { repeated bytes ticks = 1; required sfixed32 FirstFrame = 9; }
"#;

const BODY: &str = r#"syntax = "proto2";
package duel;
message Body { optional Keys keys = 6; optional Again again = 3; }
message Keys { required sint32 held = 2 [default = 7]; }
message Again { required uint64 from = 8; required sint64 until = 4; }
"#;

pub const WIRE: &str = "version: 1
proto: duel.proto
client: duel.Up
server: Down
names:
  input_cmd: body.keys
  input_cmd.input: held
  input_cmd.frame_index: none
  frame_request: body.again
  frame_request.to: until
  frames: ticks
  frames.frames: ticks
  match_end: done
values:
  client: {magic: 0xd0e1}
frames: {mask: none, word: u32be}
";

/// A folder with the schema, `duel.yaml` and `opaque.yaml`.
pub fn files() -> Scratch {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("parts")).unwrap();
    scratch.write("duel.proto", PROTO);
    scratch.write("parts/body.proto", BODY);
    scratch.write("duel.yaml", WIRE);
    scratch.write(
        "opaque.yaml",
        WIRE.replace("{mask: none, word: u32be}", "opaque"),
    );
    scratch
}

#[derive(Message)]
struct Up {
    #[prost(fixed32, required, tag = 15)]
    magic: u32,
    #[prost(message, optional, tag = 2)]
    body: Option<Body>,
}

#[derive(Message)]
struct Body {
    #[prost(message, optional, tag = 6)]
    keys: Option<Keys>,
    #[prost(message, optional, tag = 3)]
    again: Option<Again>,
}

#[derive(Message)]
struct Keys {
    #[prost(sint32, required, tag = 2, default = 7)]
    held: i32,
}

#[derive(Message)]
struct Again {
    #[prost(uint64, required, tag = 8)]
    from: u64,
    #[prost(sint64, required, tag = 4)]
    until: i64,
}

#[derive(Message)]
struct Down {
    #[prost(message, optional, tag = 33)]
    ticks: Option<Ticks>,
    #[prost(sint64, optional, tag = 1)]
    done: Option<i64>,
}

#[derive(Message)]
struct Ticks {
    #[prost(bytes, repeated, tag = 1)]
    ticks: Vec<Vec<u8>>,
    #[prost(sfixed32, required, tag = 9)]
    first_frame: i32,
}

pub struct Duel {
    pub tail: usize,
    pub answers: bool,
    held: Vec<i32>,
    history: Vec<Vec<u8>>,
    is_started: bool,
    is_over: bool,
}

impl Duel {
    pub fn new(config: &RoomConfig) -> Self {
        Self {
            tail: config.redundant_frames.max(1) as usize,
            answers: true,
            held: vec![0; config.seats],
            history: Vec::new(),
            is_started: false,
            is_over: false,
        }
    }

    fn packet(&self, seat: usize, frames: std::ops::Range<usize>, done: Option<i64>) -> Outgoing {
        let ticks = (!frames.is_empty()).then(|| Ticks {
            first_frame: frames.start as i32,
            ticks: self.history[frames].to_vec(),
        });
        Outgoing {
            seat,
            datagram: Down { ticks, done }.encode_to_vec(),
        }
    }
}

impl Room for Duel {
    fn start(&mut self) {
        self.is_started = true;
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        let Ok(Up {
            magic: 0xd0e1,
            body: Some(body),
        }) = Up::decode(datagram)
        else {
            return Vec::new();
        };
        if let Some(keys) = body.keys.filter(|_| self.is_started && !self.is_over) {
            self.held[seat] = keys.held;
        }
        let wanted = body
            .again
            .filter(|_| self.answers)
            .map(|Again { from, until }| {
                let end = until.saturating_add(1).clamp(0, self.history.len() as i64) as usize;
                from as usize..end.min((from as usize).saturating_add(16))
            });
        Vec::from_iter(
            wanted
                .filter(|frames| !frames.is_empty())
                .map(|frames| self.packet(seat, frames, None)),
        )
    }

    /// After the end, one datagram holds both the tail and the count.
    fn tick(&mut self) -> Vec<Outgoing> {
        if !self.is_started {
            return Vec::new();
        } else if !self.is_over {
            self.history.push(
                self.held
                    .iter()
                    .flat_map(|word| word.to_be_bytes())
                    .collect(),
            );
        }
        let count = self.history.len();
        let send = |seat| {
            self.packet(
                seat,
                count.saturating_sub(self.tail)..count,
                self.is_over.then_some(count as i64),
            )
        };
        (0..self.held.len()).map(send).collect()
    }

    fn end(&mut self) -> Vec<Outgoing> {
        self.is_over = self.is_started;
        Vec::new()
    }
}
