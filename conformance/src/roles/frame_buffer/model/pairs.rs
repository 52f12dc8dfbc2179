//! A frame buffer's pairs.

use super::{MOVES, Model, Move};
use crate::base::Random;
use crate::contract::{CaseRequest, Edges, Generator, Script, case_count};
use crate::roles::frame_buffer::{FrameBufferRole, NoConfig};

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    /// Many frames have been consumed.
    FarAlong,
    ManyHeld,
    ManyHoles,
    /// Frames far ahead are held, close to each other, and came in any order.
    FarFrames,
    /// A frame was added long before its turn, which is now near.
    Overtaken,
    /// It has held many frames, and has just given them all.
    Drained,
    LastFrames,
}

const EDGES: [Edge; 7] = [
    Edge::FarAlong,
    Edge::ManyHeld,
    Edge::ManyHoles,
    Edge::FarFrames,
    Edge::Overtaken,
    Edge::Drained,
    Edge::LastFrames,
];

pub const GENERATOR: Generator<FrameBufferRole> =
    Generator::new(generate, 1 + 3 * case_count(EDGES.len()), 1);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<FrameBufferRole> {
    let edges = Edges::draw(&EDGES, case.index, rng);
    let seats = rng.pick(&[1, 1, 2]);
    let mut model = Model::new(rng, seats);
    if case.index == 0 {
        // More frames than 16 bits count wait behind one hole.
        for frame in (1..65_600).chain([0]) {
            model.add(frame);
        }
        model.consume(100);
        return (NoConfig {}, model.steps.0);
    }
    for round in 0..3 {
        for edge in edges.iter() {
            model.reach(edge, if round == 0 { 1100 } else { 70 });
            model.probe();
        }
        let mut plan = model.rng.plan(MOVES, 3..=12);
        while let Some(next) = plan.next(model.rng) {
            model.play(next);
        }
    }
    model.fill_and_drain(1500);
    model.probe();
    (NoConfig {}, model.steps.0)
}

impl Model<'_> {
    fn reach(&mut self, edge: Edge, most: u32) {
        let (next, count) = (self.next, self.rng.past_round(most));
        match edge {
            Edge::FarAlong => {
                for frame in next..next + count {
                    self.add(frame);
                    self.consume(1);
                }
            }
            Edge::ManyHeld | Edge::ManyHoles => {
                let apart = if edge == Edge::ManyHoles { 2 } else { 1 };
                let mut frames: Vec<u32> = (1..=count).map(|index| next + apart * index).collect();
                match self.rng.range(0..=2) {
                    0 => frames.reverse(),
                    1 => self.rng.shuffle(&mut frames),
                    _ => {}
                }
                for frame in frames {
                    self.add(frame);
                }
            }
            Edge::FarFrames => {
                for _ in 0..self.rng.range(1..=3) {
                    let far = next + (1 << self.rng.range(9..=31));
                    for _ in 0..self.rng.range(1..=4) {
                        let frame = far + self.rng.range(0..=3);
                        self.add(frame);
                    }
                }
            }
            Edge::Overtaken => {
                self.add(next + count + 2);
                self.fill_and_drain(count);
            }
            Edge::Drained => {
                for frame in next + 1..=next + count {
                    self.add(frame);
                }
                self.fill_and_drain(count + 1);
            }
            Edge::LastFrames => {
                let last = u32::MAX - self.rng.pick(&[0, 0, 1]);
                self.add(last);
            }
        }
    }

    /// Plays up to this many frames, but no further than the last that is held nearby.
    fn fill_and_drain(&mut self, most: u32) {
        let last_near = self.held.range(..self.next + 2 * most + 4).next_back();
        let end = last_near
            .map_or(self.next + 1, |last| last + 1)
            .min(self.next + most);
        for frame in self.next..end {
            if !self.held.contains(&frame) {
                self.add(frame);
            }
        }
        self.consume(end - self.next);
    }

    /// Tries an old frame, a copy of the lowest and of any other, and frames a power of two from
    /// those.
    fn probe(&mut self) {
        self.play(Move::Old);
        self.play(Move::Duplicate);
        let Some(&lowest) = self.held.first() else {
            return;
        };
        self.add(lowest);
        if self.rng.one_in(2) {
            let alias = lowest.wrapping_add(1 << self.rng.range(6..=31));
            self.add(alias);
        }
        if lowest > self.next + 1 && self.rng.one_in(2) {
            self.add(lowest - 1);
        }
    }
}
