//! A game that runs ahead on predicted inputs, and plays again where they were wrong.

use crate::faults::stack::Kind::{self, *};
use crate::faults::stack::{confirm, play};
use crate::roles::stack::NodeReply;

/// How many frames it may run ahead.
const MAX_PREDICTED: usize = 8;

/// The inputs of one seat.
#[derive(Clone, Default)]
pub struct Inputs {
    pub words: Vec<u32>,
    pub has_gone: bool,
    /// Whether no more will come.
    pub is_final: bool,
}

impl Inputs {
    /// The real input, or else a prediction: the last again, or none from a seat that has gone.
    fn at(&self, frame: usize) -> u32 {
        let last = self.words.last().filter(|_| !self.has_gone);
        self.words.get(frame).or(last).copied().unwrap_or(0)
    }
}

pub struct Game {
    kind: Kind,
    seat: usize,
    first_state: u64,
    /// The inputs that each frame was last played with, and the state after it.
    pub played: Vec<(Vec<u32>, u64)>,
    pub confirmed: usize,
    /// For each seat: how many real inputs have been compared with what was played, and whether
    /// its going has been.
    compared: Vec<(usize, bool)>,
}

/// How many frames have every seat's real input.
fn known(seats: &[Inputs]) -> usize {
    let open = seats.iter().filter(|seat| !seat.is_final);
    open.map(|seat| seat.words.len()).min().unwrap_or(0)
}

impl Game {
    pub fn new(first_state: u64, seat: usize, kind: Kind) -> Self {
        Self {
            kind,
            seat,
            first_state,
            played: Vec::new(),
            confirmed: 0,
            compared: Vec::new(),
        }
    }

    /// Rolls back if need be, and plays one more frame if it may. Returns whether it took the input.
    pub fn advance(&mut self, seats: &mut [Inputs], input: Option<u32>) -> bool {
        let present = self.played.len();
        let is_at_limit = present >= known(seats) + MAX_PREDICTED;
        if let Some(frame) = self.first_wrong(seats) {
            assert!(
                frame < present || self.kind != DeparturePanic,
                "no state is saved for the present frame"
            );
            if !(is_at_limit && self.kind == LostRollback) {
                self.played.truncate(frame);
            }
        }
        let taken = input.filter(|_| !is_at_limit);
        seats[self.seat].words.extend(taken);
        for frame in self.played.len()..seats[self.seat].words.len() {
            let words: Vec<u32> = seats.iter().map(|seat| seat.at(frame)).collect();
            let mut state = play(
                self.played.last().map_or(self.first_state, |last| last.1),
                &words,
            );
            if self.kind == LocalOrder && words[self.seat] % 16 == 1 {
                state = play(state, &[1]);
            }
            self.played.push((words, state));
        }
        taken.is_some()
    }

    /// The first frame that the news since the last tick has shown to be wrong.
    fn first_wrong(&mut self, seats: &[Inputs]) -> Option<usize> {
        self.compared.resize(seats.len(), (0, false));
        let mut wrong = Vec::new();
        for (seat, inputs) in seats
            .iter()
            .enumerate()
            .filter(|&(seat, _)| seat != self.seat)
        {
            let (from, had_gone) = self.compared[seat];
            self.compared[seat] = (inputs.words.len(), inputs.has_gone);
            for frame in from..inputs.words.len().min(self.played.len()) {
                let word = inputs.words[frame];
                if self.played[frame].0[seat] != word {
                    wrong.push(frame);
                } else {
                    assert!(
                        word == 0 || self.kind != RightPredictionPanic,
                        "a prediction was right"
                    );
                }
            }
            if inputs.has_gone && !had_gone && inputs.words.len() <= self.played.len() {
                wrong.push(inputs.words.len());
            }
        }
        wrong.into_iter().min()
    }

    pub fn confirm(&mut self, seats: &[Inputs], reply: &mut NodeReply) {
        while self.confirmed < known(seats).min(self.played.len()) {
            let (words, state) = &self.played[self.confirmed];
            confirm(reply, self.confirmed, words, *state);
            self.confirmed += 1;
        }
    }
}
