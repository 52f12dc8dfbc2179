//! A predictor's pairs: the edges, and the long cases.

use tickspec_reference::arena::{BOUND, PlayerInput};

use super::events::{EVENTS, Event};
use super::world::World;
use super::{Model, Move};
use crate::base::Random;
use crate::contract::{CaseFormat, CaseRequest, Edges, Generator, Script, case_count, roughen};
use crate::roles::predictor::{PredictorConfig, PredictorRole};
use crate::roles::shared::{move_to, point};

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    FullBuffer,
    FullQueue,
    /// The authority has a backlog, so the client skips commands.
    Pacing,
    /// Its ticks, or the time that they make, pass a power of two.
    LargeClock,
    /// Playback has not left zero, and the first inputs come before the first snapshot.
    ZeroClock,
    ManyOwn,
    /// Own units are in the middle of corrections that began at different times.
    Correcting,
    /// It keeps as many snapshots as it may, and still needs them.
    FullHistory,
    ShortTick,
    /// The limits of a correction are as large as they may be.
    WideLimits,
    /// Ids start from 0, or are the same to a narrow integer.
    OddIds,
}

const EDGES: [Edge; 11] = [
    Edge::FullBuffer,
    Edge::FullQueue,
    Edge::Pacing,
    Edge::LargeClock,
    Edge::ZeroClock,
    Edge::ManyOwn,
    Edge::Correcting,
    Edge::FullHistory,
    Edge::ShortTick,
    Edge::WideLimits,
    Edge::OddIds,
];

const LONG_CASES: u64 = 4;

pub const GENERATOR: Generator<PredictorRole> = Generator::new(
    generate,
    LONG_CASES + 2 * case_count(EDGES.len()),
    LONG_CASES,
);

fn config(edges: &Edges<Edge>, rng: &mut Random) -> PredictorConfig {
    let mut config = PredictorConfig {
        player: rng.range(0..=3),
        tick_ms: rng.pick(&[50, 50, 16, 33, 100, 250]),
        delay_ms: rng.pick(&[100, 100, 1, 35, 300]),
        smooth_ms: rng.pick(&[200, 200, 1, 5, 66, 500, 1000]),
        threshold: rng.pick(&[0.5, 0.5, 0.1, 3.0]),
        snap_distance: rng.pick(&[50.0, 50.0, 8.0]),
    };
    for edge in edges.iter() {
        match edge {
            Edge::ShortTick => config.tick_ms = rng.pick(&[5, 5, 7]),
            Edge::FullHistory => config.delay_ms = 2000,
            Edge::ZeroClock => config.delay_ms = config.delay_ms.max(300),
            Edge::Correcting => config.smooth_ms = config.smooth_ms.max(200),
            Edge::WideLimits => {
                config.snap_distance = 4096.0;
                config.threshold = rng.pick(&[0.1, 0.5, 100.0]);
                config.smooth_ms = rng.pick(&[300, 2200, 5000]);
            }
            _ => {}
        }
    }
    if edges.has(Edge::FullBuffer) || edges.has(Edge::FullHistory) {
        config.tick_ms = config.tick_ms.min(33);
    }
    config
}

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<PredictorRole> {
    let edges = Edges::draw(&EDGES, case.index, rng);
    let mut config = case.hello.fix(match case.index {
        0 => PredictorConfig {
            tick_ms: 97,
            ..PredictorConfig::default()
        },
        1 | 3 => PredictorConfig::default(),
        2 => PredictorConfig {
            tick_ms: 250,
            ..PredictorConfig::default()
        },
        _ => config(&edges, rng),
    });
    PredictorRole::settle(&mut config, case.hello);
    let (mut first_id, mut id_step) = (1, 2);
    if edges.has(Edge::OddIds) {
        first_id = rng.pick(&[0, 0, 1, u64::MAX - 1]);
        id_step = rng.pick(&[1, 1 << 8, 1 << 16, 1 << 32, 1 << 52]);
    }
    let mut world = World::new(Model::new(rng, config, 4), first_id, id_step);
    if case.index < LONG_CASES {
        world.long_case(case.index);
        return (config, world.model.steps.0);
    }
    world.begin(&edges);
    for (turn, event) in world.model.rng.some_of(&EVENTS, 8).into_iter().enumerate() {
        // The buffer and the queue are filled last, since the other edges would empty them.
        for edge in EDGES.into_iter().rev().filter(|&edge| edges.has(edge)) {
            world.reach(edge, turn);
        }
        world.meet(event);
        world.watch();
    }
    world.meet(Event::Settle);
    roughen::<PredictorRole>((config, world.model.steps.0), case.hello, world.model.rng)
}

impl World<'_> {
    fn begin(&mut self, edges: &Edges<Edge>) {
        let (rng, tick_ms) = (&mut *self.model.rng, u64::from(self.model.config.tick_ms));
        let own = if edges.has(Edge::ManyOwn) {
            rng.pick(&[4, 5, 9, 15, 16])
        } else {
            rng.pick(&[1, 2, 2])
        };
        let (remote, is_own_first) = (rng.pick(&[1, 1, 2]), rng.one_in(2));
        self.state.tick = if edges.has(Edge::LargeClock) {
            let by_time = [
                (1 << 31) / 1000,
                (1 << 32) / 1000,
                1 << 24,
                1 << 29,
                1 << 31,
                1 << 32,
            ]
            .map(|ms| ms / tick_ms);
            let by_time = rng.pick(&by_time);
            let by_tick = rng.pick(&[1 << 16, 1 << 24, 1 << 31, (1 << 32) - 400]);
            (rng.pick(&[by_time, by_time, by_tick]) - 4) as u32
        } else if edges.has(Edge::ZeroClock) {
            0
        } else {
            rng.small(300)
        };
        for is_own in [is_own_first, !is_own_first] {
            self.add_units(if is_own { own } else { remote }, is_own);
        }
        if edges.has(Edge::ZeroClock) {
            let mut plan = self
                .model
                .rng
                .plan(&[(3, Move::Input), (1, Move::Render)], 0..=3);
            while let Some(next) = plan.next(self.model.rng) {
                self.model.play(next);
            }
            self.send(1);
            self.model.play(Move::Input);
            let ticks = self
                .model
                .rng
                .small(3 * self.model.config.delay_ms / self.model.config.tick_ms + 1);
            self.advance(0);
            self.send(ticks);
        } else {
            self.send(1);
            self.meet(Event::Play);
        }
    }

    fn reach(&mut self, edge: Edge, turn: usize) {
        match edge {
            Edge::FullBuffer if self.unacknowledged() < 128 => {
                let corner = self.model.rng.pick(&[-BOUND, BOUND]);
                // A move lies behind a long rest, or at the very end.
                for fill in [self.model.rng.pick(&[0, 70, 126]), 128] {
                    self.pass_ticks(fill.max(self.unacknowledged()) - self.unacknowledged());
                    if fill < 128 {
                        self.model.input(move_to(point(corner, corner / 2.0)));
                    }
                }
                // Pacing leaves out one command in eight.
                self.pass_ticks((128 - self.unacknowledged()) * 8 / 7 + 2);
            }
            Edge::FullQueue if turn.is_multiple_of(2) => {
                for count in 0..17 {
                    if count % 2 == turn / 2 % 2 {
                        self.model.input(PlayerInput::Attack {
                            entity_id: count as u64,
                        });
                    } else {
                        self.far_move();
                    }
                }
            }
            Edge::Pacing if self.state.queued < 2 => {
                self.state.queued = self.model.rng.pick(&[2, 2, 3, 127, 128, 256]);
                self.serve(1);
            }
            Edge::Correcting => self.meet(Event::Stagger),
            Edge::FullHistory if turn == 0 => {
                for _ in 0..33 {
                    self.serve(1);
                }
            }
            _ => {}
        }
    }

    fn long_case(&mut self, index: u64) {
        match index {
            // Its own clock passes 2^32 microseconds.
            0 => {
                self.send(1);
                for _ in 0..2150 {
                    self.pass(2_000_000);
                    self.advance(128);
                    self.send(20);
                }
            }
            // A blackout outlasts any timer, with inputs waiting and a backlog declared.
            1 | 2 => {
                self.add_units(1, true);
                self.state.queued = 2;
                self.send(1);
                self.pass_ticks(160);
                self.meet(Event::Inputs);
                self.pass(130_000_000);
                for _ in 0..6 {
                    self.pass_ticks(1);
                }
                for _ in 0..3 {
                    self.serve(64);
                    self.pass_ticks(9);
                }
                // Snapshots that must be dropped come in a long run, of one kind after another.
                let mut fake = self.state.clone();
                fake.resources[0].gold += 1;
                for (tick, ack, kind) in [
                    (fake.tick - 1, fake.ack, 0),
                    (fake.tick + 1, fake.ack + 999, 0),
                    (fake.tick + 1, fake.ack, 9),
                ] {
                    (fake.tick, fake.ack, fake.units[0].kind) = (tick, ack, kind);
                    for _ in 0..260 {
                        self.model.deliver(fake.clone());
                    }
                }
            }
            // Hundreds of units come and go, and the own ones are corrected as often.
            _ => {
                for round in 0..330 {
                    self.state
                        .units
                        .drain(..self.state.units.len().saturating_sub(3));
                    self.add_units(1, false);
                    self.add_units(1, true);
                    self.serve(2);
                    self.push(self.own()[0], 4.0);
                    self.serve(2);
                    self.pass(30_000 + 1000 * (round % 50));
                }
            }
        }
        self.add_units(1, true);
        self.meet(Event::Play);
        self.meet(Event::Settle);
    }
}
