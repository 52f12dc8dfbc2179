//! The commands that the authority has not yet acknowledged.

use std::collections::VecDeque;

use tickspec_proto::Command;

/// Numbered commands, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputBuffer {
    inputs: VecDeque<(u32, Command)>,
    last_acknowledged: u32,
}

impl InputBuffer {
    /// Adds a command. One that is not numbered above all before it is ignored.
    pub fn add(&mut self, tick: u32, input: impl Into<Command>) {
        if tick > self.newest() {
            self.inputs.push_back((tick, input.into()));
        }
    }

    /// Removes the commands numbered up to `tick`. An acknowledgement that is stale, or names a
    /// command not yet added, is ignored.
    pub fn acknowledge(&mut self, tick: u32) {
        if self.can_acknowledge(tick) {
            // [predictor.snapshot.ack]
            self.inputs.retain(|&(number, _)| number > tick);
            self.last_acknowledged = tick;
        }
    }

    pub(super) fn can_acknowledge(&self, tick: u32) -> bool {
        // [predictor.snapshot.stale] [predictor.snapshot.future]
        (self.last_acknowledged..=self.newest()).contains(&tick)
    }

    /// The number of the last command added, or 0.
    pub fn newest(&self) -> u32 {
        self.inputs
            .back()
            .map_or(self.last_acknowledged, |&(number, _)| number)
    }

    /// The commands with their numbers, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, Command)> {
        self.inputs.iter().copied()
    }
}
