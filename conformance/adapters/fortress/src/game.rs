//! A game that records its inputs, and whose state is a hash of them.

use fortress_rollback::{Config, FortressRequest};
use serde_json::{json, Value};

use crate::stdio::Result;

#[derive(Default)]
pub struct Game {
    state: u64,
    /// For each frame, the inputs that it last ran on and the state after it. The newest are
    /// predictions.
    played: Vec<(Vec<u32>, u64)>,
    /// How many frames the runner has been told are final.
    reported: usize,
    /// Whether it plays another game than its peers. No saved state holds this, so no rollback undoes it.
    pub is_spoiled: bool,
}

impl Config for Game {
    type Input = u32;
    /// How many frames have been played, and the state.
    type State = (usize, u64);
    type Address = usize;
}

impl Game {
    pub fn run(&mut self, requests: impl IntoIterator<Item = FortressRequest<Self>>) -> Result<()> {
        for request in requests {
            match request {
                FortressRequest::SaveGameState { cell, frame } => {
                    let checksum = u128::from(self.state);
                    cell.save(frame, Some((self.played.len(), self.state)), Some(checksum));
                }
                FortressRequest::LoadGameState { cell, .. } => {
                    let (frames, state) = cell.load().ok_or("a rollback to an unsaved frame")?;
                    self.played.truncate(frames);
                    self.state = state;
                }
                FortressRequest::AdvanceFrame { inputs } => {
                    let words: Vec<u32> = inputs.iter().map(|&(input, _)| input).collect();
                    for &word in &words {
                        self.state = (self.state ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
                    }
                    self.state = self.state.wrapping_add(self.is_spoiled.into());
                    self.played.push((words, self.state));
                }
            }
        }
        Ok(())
    }

    /// How many frames it has played past the first `count`.
    pub fn frames_past(&self, count: usize) -> usize {
        self.played.len().saturating_sub(count)
    }

    /// Reports those of the first `count` frames that are new. It gives what the game played, and not
    /// the session's own record of the inputs, so that a missed rollback breaks `stack.frames.agree`.
    pub fn confirm(&mut self, count: usize) -> Vec<Value> {
        let mut frames = Vec::new();
        for frame in self.reported..count.min(self.played.len()) {
            let (words, state) = &self.played[frame];
            let inputs: Vec<[u32; 1]> = words.iter().map(|&word| [word]).collect();
            frames.push(json!({ "frame": frame, "inputs": inputs, "hash": state }));
        }
        self.reported += frames.len();
        frames
    }
}
