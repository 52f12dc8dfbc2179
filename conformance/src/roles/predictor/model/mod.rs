//! The stateful model that generates a predictor's cases: a real match against the reference
//! authority over a bad network, with disturbances and bad input on top.

mod events;
pub mod pairs;
mod world;

use std::collections::VecDeque;

use tickspec_proto::{Command, Commands, Position, Resources, Snapshot, Unit};
use tickspec_reference::arena::{BOUND, PlayerInput};
use tickspec_reference::authority::Authority;
use tickspec_reference::predictor::{MAX_DELTA_TIME, Predictor};

use super::{PredictorConfig, PredictorRole, Step};
use crate::base::Random;
use crate::contract::{CaseFormat, CaseRequest, Script, Steps};
use crate::roles::authority::SNAPSHOTS;
use crate::roles::authority::model::{bad_position, order, position};
use crate::roles::shared::{move_to, point};
use crate::wire::{ClientMessage, Message, ServerMessage, WirePacket};

#[derive(Clone, Copy, Debug)]
enum Move {
    Play,
    Input,
    Clicks,
    Render,
    BadDelta,
    Disturb,
    Blackout,
    Stall,
    Backlog,
    Stale,
    Corrupt,
    Reshape,
    Interpolate,
}

const MOVES: &[(usize, Move)] = &[
    (10, Move::Play),
    (8, Move::Input),
    (1, Move::Clicks),
    (5, Move::Render),
    (2, Move::BadDelta),
    (6, Move::Disturb),
    (1, Move::Blackout),
    (1, Move::Stall),
    (1, Move::Backlog),
    (3, Move::Stale),
    (4, Move::Corrupt),
    (3, Move::Reshape),
    (2, Move::Interpolate),
];

struct Model<'a> {
    rng: &'a mut Random,
    config: PredictorConfig,
    steps: Steps<PredictorRole>,
    client: Predictor,
    /// The microseconds that its updates have counted, once it has taken a snapshot.
    counted: Option<u64>,
    authority: Authority,
    /// How many commands each player has made. The client makes its own.
    made: Vec<u32>,
    /// Snapshots on their way, and how many ticks they take.
    in_flight: VecDeque<Snapshot>,
    latency: usize,
    delivered: Vec<Snapshot>,
    /// Added to what the authority says: to ticks and ids, so that they pass awkward sizes, and to
    /// the positions of own units, so that the client mispredicts.
    first_tick: u32,
    first_id: u64,
    shift: Position,
    backlog: u32,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<PredictorRole> {
    let is_long = case.index == 0;
    let threshold = rng.pick(&[0.5, 0.5, 0.1, 3.0]);
    let mut config = case.hello.fix(PredictorConfig {
        player: rng.pick(&[0, 0, 1, 3]),
        tick_ms: if is_long {
            5
        } else {
            rng.pick(&[50, 50, 50, 16, 33, 10, 250])
        },
        delay_ms: rng.pick(&[100, 100, 0, 35, 250, 2000]),
        smooth_ms: rng.pick(&[200, 200, 1, 80, 1000]),
        threshold,
        snap_distance: rng.pick(&[50.0, 50.0, 8.0, 4096.0, threshold]),
    });
    PredictorRole::settle(&mut config, case.hello);
    let players = (config.player as usize + 1).max(rng.pick(&[1, 2, 2, 2, 3]));
    let mut plan = rng.plan(MOVES, 4..=36);
    let latency = rng.pick(&[0, 1, 2, 2, 5]);
    let first_tick = rng.pick(&[0, 0, 0, 250, 65_530, 0x7fff_fff8]);
    let first_id = rng.pick(&[
        0,
        0,
        0,
        8,
        u64::from(u32::MAX) - 2,
        (1 << 53) - 1,
        (1 << 63) - 2,
    ]);
    let mut model = Model {
        latency,
        first_tick,
        first_id,
        ..Model::new(rng, config, players)
    };
    if is_long {
        model.pass_65536_commands();
        return (config, model.steps.0);
    }
    if !model.rng.one_in(5) {
        for _ in 0..=model.latency {
            model.server_tick(false);
        }
    }
    while let Some(next) = plan.next(model.rng) {
        model.play(next);
    }
    for next in [Move::Play, Move::Render] {
        model.play(next);
    }
    (config, model.steps.0)
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, config: PredictorConfig, players: usize) -> Self {
        Self {
            rng,
            config,
            steps: Steps::new(),
            client: config.reference(),
            counted: None,
            authority: Authority::new(players).expect("there are at most 4"),
            made: vec![0; players],
            in_flight: VecDeque::new(),
            latency: 0,
            delivered: Vec::new(),
            first_tick: 0,
            first_id: 0,
            shift: Position::default(),
            backlog: 0,
        }
    }

    fn microseconds_into_tick(&self) -> u32 {
        (self.counted.unwrap_or(0) % (u64::from(self.config.tick_ms) * 1000)) as u32
    }

    fn input(&mut self, input: PlayerInput) {
        self.client.predict_input(input);
        self.steps.push(Step::PredictInput {
            input: input.into(),
        });
        self.forward();
    }

    fn update(&mut self, delta_time: f64) {
        self.client.update(delta_time);
        if let Some(counted) = self.counted.as_mut()
            && delta_time.is_finite()
        {
            *counted += (delta_time.clamp(0.0, MAX_DELTA_TIME) * 1e6).round() as u64;
        }
        self.steps.push(Step::Update { delta_time });
        self.forward();
    }

    fn forward(&mut self) {
        if let Some(datagram) = self.client.take_datagram() {
            self.authority
                .receive(self.config.player as usize, &datagram);
        }
    }

    fn deliver(&mut self, mut snapshot: Snapshot) {
        self.rng.shuffle(&mut snapshot.units);
        if self.client.reconcile(snapshot.clone()).is_ok() {
            self.counted.get_or_insert(0);
        }
        self.steps.push(Step::Receive {
            packet: WirePacket::Message(ServerMessage::Snapshot(snapshot)),
        });
    }

    /// The other players act, and the authority's next snapshot is made.
    fn next_snapshot(&mut self) -> Snapshot {
        let own = self.config.player;
        for player in (0..self.made.len()).filter(|&player| player != own as usize) {
            self.made[player] += 1;
            let acts = self.made[player] == 1 || self.rng.one_in(5);
            let command = if acts {
                order(self.rng, self.authority.arena().units()).into()
            } else {
                Command::default()
            };
            self.authority.receive(
                player,
                &ClientMessage::Commands(Commands {
                    first: self.made[player],
                    commands: vec![command],
                })
                .encode(),
            );
        }
        let sent = self.authority.tick().swap_remove(own as usize);
        let Ok(ServerMessage::Snapshot(mut snapshot)) =
            ServerMessage::decode(&sent.datagram, &SNAPSHOTS)
        else {
            unreachable!("the reference sends snapshots")
        };
        snapshot.tick += self.first_tick;
        snapshot.queued = snapshot.queued.max(self.backlog);
        for unit in &mut snapshot.units {
            unit.id += self.first_id;
            if let Some(position) = unit.position.as_mut()
                && unit.owner == own
            {
                *position = point(
                    (position.x + self.shift.x).clamp(-BOUND, BOUND),
                    (position.y + self.shift.y).clamp(-BOUND, BOUND),
                );
            }
        }
        snapshot
    }

    fn server_tick(&mut self, lost: bool) {
        let snapshot = self.next_snapshot();
        self.in_flight.push_back(snapshot);
        if self.in_flight.len() > self.latency
            && let Some(snapshot) = self.in_flight.pop_front()
        {
            self.delivered.push(snapshot.clone());
            if !lost {
                self.deliver(snapshot);
            }
        }
    }

    fn tick_seconds(&self) -> f64 {
        f64::from(self.config.tick_ms) / 1000.0
    }

    fn play(&mut self, next: Move) {
        match next {
            Move::Play => {
                let frames = self.rng.pick(&[1, 1, 2, 3]);
                for _ in 0..self.rng.small(6) {
                    for _ in 0..frames {
                        self.update(self.tick_seconds() / f64::from(frames));
                    }
                    let lost = self.rng.one_in(6);
                    self.server_tick(lost);
                }
            }
            Move::Input => {
                let input = order(self.rng, self.authority.arena().units());
                self.input(input);
            }
            Move::Clicks => {
                for _ in 0..self.rng.pick(&[2, 3, 4, 32]) {
                    self.play(Move::Input);
                }
            }
            Move::Render => {
                let most = self.rng.pick(&[20_000, 100_000, 250_000]);
                let delta_time = f64::from(self.rng.range(1..=most)) / 1e6;
                for _ in 0..self.rng.small(6) {
                    self.update(delta_time);
                }
            }
            Move::BadDelta => {
                let delta_time = self.rng.pick(&[
                    0.0,
                    -0.05,
                    f64::NAN,
                    f64::INFINITY,
                    f64::NEG_INFINITY,
                    0.25,
                    0.26,
                    3.0,
                    1e300,
                    1e-9,
                ]);
                self.update(delta_time);
            }
            Move::Disturb => {
                let PredictorConfig {
                    threshold,
                    snap_distance,
                    ..
                } = self.config;
                let length = self.rng.pick(&[
                    threshold * 0.7,
                    threshold * 1.3,
                    threshold + 2.0,
                    snap_distance * 0.6,
                    snap_distance * 0.6,
                    snap_distance * 1.2,
                ]);
                let (x, y) =
                    self.rng
                        .pick(&[(1.0, 0.0), (0.0, -1.0), (0.6, 0.8), (0.6, 0.8), (-0.8, 0.6)]);
                let length = length.min(300.0);
                // A second push before the first has faded tests the total, not only the error.
                for _ in 0..self.rng.range(1..=2) {
                    self.shift = point(self.shift.x + x * length, self.shift.y + y * length);
                    for _ in 0..=self.latency {
                        self.server_tick(false);
                    }
                }
            }
            Move::Blackout => {
                let ticks = self.rng.pick(&[10, 70, 140]);
                for _ in 0..(ticks * self.config.tick_ms).div_ceil(250).min(30) {
                    self.update(0.25);
                }
                self.play(Move::Input);
                for _ in 0..ticks / 3 {
                    self.server_tick(true);
                }
            }
            Move::Stall => {
                for _ in 0..self.rng.pick(&[4, 4, 40]) {
                    self.server_tick(false);
                }
            }
            Move::Backlog => {
                self.backlog = self.rng.pick(&[0, 1, 2, 2, 9, 256, 65_536, 1 << 31]);
                for _ in 0..=self.latency {
                    self.server_tick(false);
                }
                for _ in 0..9 {
                    self.update(self.tick_seconds());
                }
            }
            Move::Stale => {
                let back = self.rng.small(8) as usize;
                if let Some(mut snapshot) = self
                    .delivered
                    .get(self.delivered.len().saturating_sub(back))
                    .cloned()
                {
                    for entry in &mut snapshot.resources {
                        entry.gold += 1;
                    }
                    self.deliver(snapshot);
                }
            }
            Move::Corrupt => self.corrupt(),
            Move::Reshape => self.reshape(),
            Move::Interpolate => {
                let current = position(self.rng, &[]);
                let target = position(self.rng, &[]);
                let between = self.rng.f32();
                let alpha = self.rng.pick(&[
                    between,
                    between,
                    between,
                    0.0,
                    1.0,
                    1.0,
                    -0.5,
                    1.5,
                    f32::NAN,
                    f32::INFINITY,
                ]);
                self.steps.push(Step::Interpolate {
                    current,
                    target,
                    alpha,
                });
            }
        }
    }

    /// A new snapshot with one thing wrong, or on the very edge of being wrong.
    fn corrupt(&mut self) {
        let mut snapshot = self.next_snapshot();
        let (newest, rng) = (self.client.input_buffer().newest(), &mut *self.rng);
        let acknowledged = newest - self.client.input_buffer().iter().len() as u32;
        let index = rng.index(snapshot.units.len().max(1));
        match (rng.range(0..=11), snapshot.units.get_mut(index)) {
            (0, Some(unit)) => unit.position = Some(bad_position(rng)),
            (1, Some(unit)) => unit.target = Some(bad_position(rng)),
            (2, Some(unit)) => unit.owner = rng.range(0..=4),
            (3, Some(unit)) => unit.team = rng.pick(&[255, 256]),
            (4, Some(unit)) => unit.kind = rng.pick(&[1, 2, u32::MAX]),
            (5, Some(unit)) => unit.health = rng.pick(&[0, 1, 31, 101, u32::MAX]),
            (6, Some(&mut unit)) => snapshot.units.push(unit),
            (7, Some(&mut unit)) => {
                let extra = rng.pick(&[16, 17]) - snapshot.units.len() as u64;
                snapshot.units.extend((0..extra).map(|count| Unit {
                    id: 1000 + count,
                    ..unit
                }));
            }
            (8, _) => snapshot.resources.push(Resources {
                player: rng.pick(&[0, 3, 4]),
                gold: 1,
            }),
            (9, _) => snapshot.ack = acknowledged.saturating_sub(1),
            _ => snapshot.ack = rng.pick(&[newest + 1, newest + 1, newest + 65_536, u32::MAX]),
        }
        self.deliver(snapshot);
    }

    /// A valid snapshot that no real match would lead to, while a move is still to be replayed.
    fn reshape(&mut self) {
        let mut snapshot = self.next_snapshot();
        let target = position(self.rng, &[]);
        self.input(move_to(target));
        let (change, own, edge) = (self.rng.range(0..=3), self.config.player, self.rng.edge());
        for unit in &mut snapshot.units {
            match change {
                0 | 1 => (unit.kind, unit.health) = (unit.kind ^ 1, 1),
                2 => unit.owner = if unit.owner == own { own ^ 1 } else { own },
                _ => unit.id = unit.id.wrapping_sub(1),
            }
        }
        for entry in &mut snapshot.resources {
            entry.gold = edge;
        }
        self.deliver(snapshot);
        self.update(self.tick_seconds());
    }

    /// With the shortest tick, each update makes 50 commands, which the next snapshot acknowledges.
    fn pass_65536_commands(&mut self) {
        for _ in 0..1330 {
            let snapshot = Snapshot {
                ack: self.client.input_buffer().newest().saturating_sub(2),
                queued: 0,
                ..self.next_snapshot()
            };
            self.deliver(snapshot);
            if self.rng.one_in(50) {
                self.play(Move::Input);
            }
            self.update(0.25);
        }
        let snapshot = Snapshot {
            ack: self.client.input_buffer().newest(),
            queued: 2,
            ..self.next_snapshot()
        };
        self.deliver(snapshot);
        self.update(0.1);
    }
}
