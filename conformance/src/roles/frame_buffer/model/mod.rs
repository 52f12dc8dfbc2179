//! The stateful model that generates a frame buffer's cases.

pub mod pairs;

use std::collections::BTreeSet;

use super::{FrameBufferRole, NoConfig, Step};
use crate::base::Random;
use crate::contract::{CaseRequest, Script, Steps};

#[derive(Clone, Copy, Debug)]
enum Move {
    Consume,
    Drain,
    Next,
    Near,
    Far,
    Alias,
    Old,
    Duplicate,
    Tail,
    FillHole,
    Shuffled,
}

const MOVES: &[(usize, Move)] = &[
    (8, Move::Consume),
    (2, Move::Drain),
    (4, Move::Next),
    (8, Move::Near),
    (1, Move::Far),
    (1, Move::Alias),
    (2, Move::Old),
    (3, Move::Duplicate),
    (3, Move::Tail),
    (3, Move::FillHole),
    (1, Move::Shuffled),
];

/// The first cases are long: how many frames they play, and how many of them are held at once.
const LONG_MATCHES: [(u32, u32); 3] = [(65_600, 8), (4200, 4200), (1100, 300)];

struct Model<'a> {
    rng: &'a mut Random,
    steps: Steps<FrameBufferRole>,
    seats: usize,
    held: BTreeSet<u32>,
    next: u32,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<FrameBufferRole> {
    let long = LONG_MATCHES.get(case.index as usize);
    let seats = if long.is_some() { 1 } else { rng.seats() };
    let mut plan = rng.plan(MOVES, 4..=70);
    let mut model = Model::new(rng, seats);
    if let Some(&(frames, batch)) = long {
        // Holding the first frame of a batch back keeps all the others in the buffer.
        while model.next < frames {
            for frame in (model.next + 1..model.next + batch).chain([model.next]) {
                model.add(frame);
            }
            model.consume(batch);
        }
        for frame in [0, 255, model.next - 256, model.next - 1] {
            model.add(frame);
        }
    }
    while let Some(next) = plan.next(model.rng) {
        model.play(next);
    }
    model.play(Move::FillHole);
    model.play(Move::Drain);
    (NoConfig {}, model.steps.0)
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, seats: usize) -> Self {
        Self {
            rng,
            steps: Steps::new(),
            seats,
            held: BTreeSet::new(),
            next: 0,
        }
    }

    fn add(&mut self, frame: u32) {
        if frame >= self.next {
            self.held.insert(frame);
        }
        self.steps.push(Step::Add {
            frame,
            inputs: self.rng.frame(self.seats),
        });
    }

    fn consume(&mut self, count: u32) {
        for _ in 0..count {
            self.next += u32::from(self.held.remove(&self.next));
        }
        self.steps.repeat(Step::Consume, count);
    }

    fn play(&mut self, next_move: Move) {
        let (rng, next) = (&mut *self.rng, self.next);
        let frames: Vec<u32> = match next_move {
            Move::Consume => return self.consume(1),
            Move::Drain => {
                return self.consume(
                    (next..)
                        .take_while(|frame| self.held.contains(frame))
                        .count() as u32
                        + 1,
                );
            }
            Move::Next => vec![next],
            Move::Near => vec![next + rng.small(12)],
            // The second kind lands on a near frame's slot in a ring of any usual size.
            Move::Far if rng.one_in(2) => vec![rng.edge()],
            Move::Far => vec![next + rng.range(0..=2) + (1 << rng.range(4..=31))],
            // Two frames that are the same to a narrow integer, the far one first.
            Move::Alias => {
                let near = next + rng.range(0..=3);
                vec![
                    near + rng.pick(&[1 << 8, 1 << 16, 1 << 16, 1 << 24, 1 << 31]),
                    near,
                ]
            }
            Move::Old => vec![next.saturating_sub(rng.small(next))],
            Move::Duplicate => self
                .held
                .iter()
                .nth(rng.index(self.held.len() + 1))
                .into_iter()
                .copied()
                .collect(),
            Move::Tail => {
                let newest = next + rng.small(6);
                (newest.saturating_sub(2)..=newest).collect()
            }
            Move::FillHole => {
                let hole = (next..next + 16)
                    .filter(|frame| !self.held.contains(frame))
                    .take(rng.small(16) as usize);
                let mut frames: Vec<u32> = hole.collect();
                if rng.one_in(2) {
                    frames.reverse();
                }
                frames
            }
            Move::Shuffled => {
                let mut frames: Vec<u32> = (next..=next + rng.small(40)).collect();
                rng.shuffle(&mut frames);
                frames
            }
        };
        for frame in frames {
            self.add(frame);
        }
    }
}
