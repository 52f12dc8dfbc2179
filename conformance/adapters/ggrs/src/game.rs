//! A game that records its inputs, and whose state is a hash of them.

use ggrs::{Config, GgrsRequest, PredictRepeatLast};
use serde_json::{json, Value};

use crate::stdio::Result;

/// A large input, as a game with sticks and many buttons has. Its first word is the token.
pub type Input = [u32; 8];

/// Fills an input from a token. The same token gives the same input, and 0 gives no input at all.
pub fn widen(token: u32) -> Input {
    std::array::from_fn(|index| token.wrapping_mul(0x9e37_79b1_u32.wrapping_pow(index as u32)))
}

#[derive(Default)]
pub struct Game {
    state: u64,
    /// For each frame, the inputs that it last ran on and the state after it. The newest are
    /// predictions.
    played: Vec<(Vec<Input>, u64)>,
    /// How many frames the runner has been told are final.
    reported: usize,
    /// Whether it plays another game than its peers. No saved state holds this, so no rollback undoes it.
    pub is_spoiled: bool,
}

impl Config for Game {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    /// How many frames have been played, and the state.
    type State = (usize, u64);
    type Address = usize;
}

impl Game {
    pub fn run(&mut self, requests: Vec<GgrsRequest<Self>>) -> Result<()> {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = u128::from(self.state);
                    cell.save(frame, Some((self.played.len(), self.state)), Some(checksum));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    let (frames, state) = cell.load().ok_or("a rollback to an unsaved frame")?;
                    self.played.truncate(frames);
                    self.state = state;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let inputs: Vec<Input> = inputs.iter().map(|&(input, _)| input).collect();
                    for &word in inputs.iter().flatten() {
                        self.state = (self.state ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
                    }
                    self.state = self.state.wrapping_add(self.is_spoiled.into());
                    self.played.push((inputs, self.state));
                }
            }
        }
        Ok(())
    }

    /// How many frames it has played past the first `count`.
    pub fn frames_past(&self, count: usize) -> usize {
        self.played.len().saturating_sub(count)
    }

    /// The frames below `count` that are newly final. It reports what the game played, and not the
    /// session's own record of the inputs, so that a missed rollback breaks `stack.frames.agree`.
    pub fn confirm(&mut self, count: usize) -> Vec<Value> {
        let mut frames = Vec::new();
        for frame in self.reported..count.min(self.played.len()) {
            let (inputs, state) = &self.played[frame];
            let tokens: Vec<[u32; 1]> = inputs.iter().map(|input| [input[0]]).collect();
            frames.push(json!({ "frame": frame, "inputs": tokens, "hash": state }));
        }
        self.reported += frames.len();
        frames
    }
}
