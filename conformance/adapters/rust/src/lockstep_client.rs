//! The lockstep client chapter: inputs, repair and retry, with `arbiter`.

#[allow(
    dead_code,
    clippy::duplicate_mod,
    reason = "each role includes the chapters that it needs"
)]
#[path = "codec.rs"]
mod codec;

use crate::role::{Role, bytes, number};
use codec::{ClientMsg, Frame, FrameRequest, Frames, InputCmd, ServerMsg, StateHash};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::iter;

/// lockstep_client.repair.limit
const MAX_REQUESTS: usize = 4;
const MAX_REQUESTED_FRAMES: usize = 256;

/// Frame numbers are kept in 64 bits, since the horizon can reach 2^32.
#[derive(Default)]
pub struct Client {
    seats: usize,
    window: u64,
    retry_ms: u64,
    clock: u64,
    next: u64,
    horizon: u64,
    end_known: bool,
    held: BTreeMap<u64, Frame>,
    /// When each frame that is not yet consumed was last asked for.
    asked: BTreeMap<u64, u64>,
    outbox: Vec<ClientMsg>,
}

impl Client {
    pub fn new(config: &Value) -> Self {
        Self {
            seats: number(&config["seats"]),
            window: number(&config["window"]),
            retry_ms: number(&config["retry_ms"]),
            ..Self::default()
        }
    }

    /// lockstep_client.input.every_tick, lockstep_client.input.frame_index
    fn tick(&mut self, elapsed_ms: u64, input: u32) {
        self.clock += elapsed_ms;
        self.outbox.push(ClientMsg::InputCmd(InputCmd {
            frame_index: self.next as u32,
            input,
        }));
        self.repair();
    }

    fn receive(&mut self, datagram: &[u8]) {
        match codec::decode_server(datagram) {
            Some(ServerMsg::Frames(packet)) => self.store(&packet),
            Some(ServerMsg::MatchEnd(end)) => self.end(end.frame_count.into()),
            // lockstep_client.packet.drop
            _ => {}
        }
    }

    fn store(&mut self, packet: &Frames) {
        let Some(frames) = codec::decode_frames(packet, self.seats) else {
            return;
        };
        for (frame, inputs) in (u64::from(packet.first_frame)..).zip(frames) {
            if !self.end_known {
                self.horizon = self.horizon.max(frame + 1);
            }
            // lockstep_client.window.store, lockstep_client.window.bound
            if (self.next..self.wanted_end()).contains(&frame) {
                // lockstep_client.frames.content
                self.held.entry(frame).or_insert(inputs);
            }
        }
    }

    /// One more than the last frame that is both in the window and below the horizon.
    fn wanted_end(&self) -> u64 {
        self.horizon.min(self.next + self.window)
    }

    /// lockstep_client.frames.order
    fn consume(&mut self) -> Option<(u64, Frame)> {
        let frame = self.held.remove_entry(&self.next)?;
        self.asked.remove(&self.next);
        self.next += 1;
        Some(frame)
    }

    /// The chapter's recommended client, which meets every lockstep_client.repair rule.
    fn repair(&mut self) {
        let mut requests: Vec<FrameRequest> = Vec::new();
        let mut budget = MAX_REQUESTED_FRAMES;
        for frame in self.next..self.wanted_end() {
            // lockstep_client.repair.exact, lockstep_client.repair.pace
            if self.held.contains_key(&frame)
                || self
                    .asked
                    .get(&frame)
                    .is_some_and(|at| self.clock - at < self.retry_ms)
            {
                continue;
            }
            let number = frame as u32;
            if let Some(last) = requests.last_mut().filter(|last| last.to + 1 == number) {
                last.to = number;
            } else if requests.len() < MAX_REQUESTS {
                requests.push(FrameRequest {
                    from: number,
                    to: number,
                });
            } else {
                break;
            }
            self.asked.insert(frame, self.clock);
            budget -= 1;
            if budget == 0 {
                break;
            }
        }
        self.outbox
            .extend(requests.into_iter().map(ClientMsg::FrameRequest));
    }

    /// lockstep_client.end.count
    fn end(&mut self, frame_count: u64) {
        if !self.end_known && frame_count >= self.next {
            self.end_known = true;
            self.horizon = frame_count;
            self.held.retain(|&frame, _| frame < frame_count);
        }
    }

    /// lockstep_client.end.finished
    fn finished(&self) -> bool {
        self.end_known && self.next == self.horizon
    }

    /// lockstep_client.hash.report, lockstep_client.hash.consumed
    fn report_hash(&mut self, frame: u32, hash: u64) {
        if u64::from(frame) < self.next {
            self.outbox
                .push(ClientMsg::StateHash(StateHash { frame, hash }));
        }
    }
}

impl Role for Client {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        let mut reply = json!({});
        match op {
            "tick" => self.tick(number(&request["elapsed_ms"]), number(&request["input"])),
            "receive" => self.receive(&bytes(&request["packet"])),
            "consume" => {
                reply["frames"] = iter::from_fn(|| self.consume())
                    .take(number(&request["limit"]))
                    .map(|(frame, inputs)| json!({ "frame": frame, "inputs": inputs }))
                    .collect();
            }
            "report_hash" => self.report_hash(number(&request["frame"]), number(&request["hash"])),
            _ => panic!("unknown op: {op}"),
        }
        let entry = |msg| json!({ "packet": hex::encode(codec::encode_client(msg)) });
        reply["send"] = self.outbox.drain(..).map(entry).collect();
        reply["finished"] = json!(self.finished());
        reply
    }
}
