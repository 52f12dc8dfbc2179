//! The frame buffer chapter: frames go in in any order, and come out in order.

use crate::role::{Role, number, words};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::mem::take;

/// The first and last frame of a gap.
type Gap = [u64; 2];

#[derive(Default)]
pub struct FrameBuffer {
    held: BTreeMap<u64, Vec<u32>>,
    next: u64,
    last_gap: Option<Gap>,
    /// The reports made during this step.
    gaps: Vec<Gap>,
}

impl FrameBuffer {
    /// Returns whether the frame was accepted.
    fn add(&mut self, frame: u64, inputs: Vec<u32>) -> bool {
        // frame_buffer.add.old, frame_buffer.add.duplicate
        if frame < self.next || self.held.contains_key(&frame) {
            return false;
        }
        // frame_buffer.add.accept
        self.held.insert(frame, inputs);
        self.look_for_gap();
        true
    }

    /// frame_buffer.consume.next, frame_buffer.consume.wait
    fn consume(&mut self) -> Option<(u64, Vec<u32>)> {
        let frame = self.held.remove_entry(&self.next)?;
        self.next += 1;
        self.last_gap = None;
        self.look_for_gap();
        Some(frame)
    }

    /// frame_buffer.gap.report, frame_buffer.gap.quiet
    fn look_for_gap(&mut self) {
        let Some(lowest) = self
            .held
            .keys()
            .next()
            .filter(|&&lowest| lowest > self.next)
        else {
            return;
        };
        let gap = [self.next, lowest - 1];
        if self.last_gap != Some(gap) {
            self.last_gap = Some(gap);
            self.gaps.push(gap);
        }
    }
}

impl Role for FrameBuffer {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        let mut reply = match op {
            "add" => {
                let accepted = self.add(number(&request["frame"]), words(&request["inputs"]));
                json!({ "accepted": accepted })
            }
            "consume" => match self.consume() {
                Some((frame, inputs)) => json!({ "frame": frame, "inputs": inputs }),
                None => json!({}),
            },
            _ => panic!("unknown op: {op}"),
        };
        reply["gaps"] = json!(take(&mut self.gaps));
        // frame_buffer.state.counts
        reply["next"] = json!(self.next);
        reply["buffered"] = json!(self.held.len());
        reply
    }
}
