//! The judge of a frame buffer.

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::{Expect, FrameBufferRole, NoConfig, Reply, Step};
use crate::base::{flow, to_json};
use crate::contract::{Hello, Judge, Judged, Situations, Tally, Unmet, holding, require};
use crate::roles::shared::meets;

#[derive(Default)]
pub struct BufferJudge {
    /// Each frame's inputs, and whether a different copy of it has been refused.
    held: BTreeMap<i64, (Vec<u32>, bool)>,
    next: i64,
    last_gap: Option<(i64, i64)>,
}

impl Judge<FrameBufferRole> for BufferJudge {
    fn new(_: &NoConfig, _: &Hello) -> Self {
        Self::default()
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        let looks_for_gap = match step {
            Step::Add { frame, inputs } => self.add((*frame).into(), inputs, reply, tally)?,
            Step::Consume => self.consume(reply, tally)?,
        };
        let gap = self
            .held
            .keys()
            .next()
            .filter(|&&lowest| lowest > self.next)
            .map(|lowest| (self.next, lowest - 1));
        if looks_for_gap && gap.is_some() && gap != self.last_gap {
            self.last_gap = gap;
            require!(
                tally,
                FRAME_BUFFER_GAP_REPORT,
                reply.gaps == gap.as_slice(),
                format!("gaps: {}", flow(&[gap])),
                format!("gaps: {}", flow(&reply.gaps))
            );
        } else {
            require!(
                tally,
                FRAME_BUFFER_GAP_QUIET,
                reply.gaps.is_empty(),
                "gaps: []",
                format!("gaps: {}", flow(&reply.gaps))
            );
        }
        let (next, buffered) = (self.next, self.held.len() as i64);
        let counts_agree = (reply.next, reply.buffered) == (next, buffered);
        require!(
            tally,
            FRAME_BUFFER_STATE_COUNTS,
            counts_agree,
            "next: {next}, buffered: {buffered}",
            format!("next: {}, buffered: {}", reply.next, reply.buffered)
        );
        Ok(())
    }

    fn situations(&self, step: &Step) -> Situations {
        let added = if let Step::Add { frame, .. } = step {
            Some(i64::from(*frame))
        } else {
            None
        };
        let is_far = |frame: i64| frame - self.next > 65_535;
        holding([
            ("many frames have been consumed", self.next > 255),
            ("many frames are held", self.held.len() > 255),
            (
                "a far frame is held",
                self.held
                    .last_key_value()
                    .is_some_and(|(&frame, _)| is_far(frame)),
            ),
            ("a gap has been reported", self.last_gap.is_some()),
            ("a frame is consumed", added.is_none()),
            ("a frame is added", added.is_some()),
            (
                "an old frame is added",
                added.is_some_and(|frame| frame < self.next),
            ),
            (
                "a held frame is added",
                added.is_some_and(|frame| self.held.contains_key(&frame)),
            ),
            ("a far frame is added", added.is_some_and(is_far)),
        ])
    }

    fn meets(&self, _: &Step, reply: &Reply, expect: &Expect) -> Result<(), Unmet> {
        let mut actual = to_json(reply);
        actual["ready"] = reply.frame.is_some().into();
        actual["accepted"] = reply.accepted.unwrap_or(false).into();
        meets(expect, &actual)
    }
}

impl BufferJudge {
    /// Returns whether the frame is accepted.
    fn add(
        &mut self,
        frame: i64,
        inputs: &[u32],
        reply: &Reply,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let rule = match self.held.get_mut(&frame) {
            _ if frame < self.next => FRAME_BUFFER_ADD_OLD,
            Some((first, contested)) => {
                *contested |= first != inputs;
                FRAME_BUFFER_ADD_DUPLICATE
            }
            None => {
                self.held.insert(frame, (inputs.to_vec(), false));
                FRAME_BUFFER_ADD_ACCEPT
            }
        };
        let accepted = rule == FRAME_BUFFER_ADD_ACCEPT;
        let actual = reply.accepted.unwrap_or(false);
        require!(
            tally,
            rule,
            actual == accepted,
            "accepted: {accepted}",
            "accepted: {actual}"
        );
        Ok(accepted)
    }

    /// Returns whether a frame is consumed.
    fn consume(&mut self, reply: &Reply, tally: &mut Tally) -> Judged<bool> {
        let frame = self.next;
        let Some((inputs, contested)) = self.held.remove(&frame) else {
            let is_empty = reply.frame.is_none() && reply.inputs.as_ref().is_none_or(Vec::is_empty);
            require!(
                tally,
                FRAME_BUFFER_CONSUME_WAIT,
                is_empty,
                "no frame, since frame {frame} is not held",
                flow(reply)
            );
            return Ok(false);
        };
        require!(
            tally,
            FRAME_BUFFER_CONSUME_NEXT,
            reply.frame == Some(frame),
            "frame: {frame}, inputs: {inputs:?}",
            flow(reply)
        );
        let same_inputs = reply
            .inputs
            .iter()
            .flatten()
            .copied()
            .eq(inputs.iter().map(|&word| i64::from(word)));
        let rule = if contested {
            FRAME_BUFFER_ADD_DUPLICATE
        } else {
            FRAME_BUFFER_CONSUME_NEXT
        };
        require!(
            tally,
            rule,
            same_inputs,
            "frame: {frame}, inputs: {inputs:?}",
            flow(reply)
        );
        self.next += 1;
        self.last_gap = None;
        Ok(true)
    }
}
