//! The predictor's steps. Most snapshots are what an authority would send, pushed a little aside.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest_state_machine::ReferenceStateMachine;
use tickspec_reference::predictor::Config;
use tickspec_reference::proto::{command::Order, server_packet::Msg, *};

use super::model::{Model, Outcome};
use crate::arena::{Body, HEALTH, is_valid, orders, position, positions};
use crate::wire::{Form, forms};

#[derive(Clone, Debug)]
pub enum Step {
    Inputs(Vec<Order>),
    Update(f64),
    Receive(Option<Msg>, Form),
    Interpolate(Position, Position, f32),
}

fn fill(units: &mut Vec<Unit>, count: usize) {
    while units.len() < count {
        let id = (1..)
            .find(|&id| units.iter().all(|it| it.id != id))
            .unwrap();
        let (owner, kind) = (id as u32 % 4, id as u32 / 3 % 2);
        let (team, health) = (owner % 2, HEALTH[kind as usize]);
        units.push(Unit {
            id,
            owner,
            team,
            kind,
            health,
            ..Unit::default()
        });
    }
}

/// Changes one thing, to a value at or just past a limit. Most values of `what` change nothing.
fn edit(snapshot: &mut Snapshot, what: usize, pick: usize, place: Position) {
    let Snapshot {
        units, resources, ..
    } = snapshot;
    fill(units, 4);
    let turn = pick % units.len();
    units.rotate_left(turn);
    let (player, gold) = (pick as u32 % 5, pick as u32);
    match what {
        0 => units[0].id = [0, units[1].id, u64::MAX][pick % 3],
        1 | 2 => units[0].owner = player,
        3 => units[0].team = [1, 255, 256][pick % 3],
        4 => units[0].kind = gold % 3,
        5 => units[0].health = [0, 1, 30, 31, 100, 101][pick % 6],
        6 => units[0].position = Some(place),
        7 => units[0].target = Some(place),
        8 => (units[0].position, units[0].target) = (None, None),
        9 => fill(units, 16 + pick % 2),
        10 | 11 => units.truncate(pick % 5),
        12 | 13 => resources.push(Resources { player, gold }),
        14 => *resources = vec![Resources { player, gold }],
        _ => {}
    }
}

fn snapshots(model: &Model) -> impl Strategy<Value = Snapshot> + use<> {
    let (newest, buffer, config) = (model.newest.clone(), model.buffer.clone(), model.config);
    let waiting = buffer.len() as i32;
    let ticks = select(&[1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 9, 0, -1][..]);
    let acks = select(vec![
        0,
        0,
        0,
        1,
        1,
        2,
        waiting / 2,
        waiting,
        waiting,
        waiting + 1,
        -1,
    ]);
    let (small, large) = (f64::from(config.threshold), f64::from(config.snap_distance));
    let pushes = select(vec![
        0.0,
        0.7 * small,
        1.3 * small,
        0.3 * large,
        0.8 * large,
        1.2 * large,
    ]);
    let edits = (0..40usize, 0..1000usize, positions());
    let parts = (ticks, acks, 0..4u32, pushes, 0.0..6.3f64, edits);
    parts.prop_map(
        move |(ticks, acks, queued, push, angle, (what, pick, place))| {
            let acks = if waiting == 0 && pick % 4 > 0 {
                0
            } else {
                acks
            };
            let mut snapshot = Snapshot {
                tick: newest.tick.saturating_add_signed(ticks),
                ack: newest.ack.saturating_add_signed(acks),
                queued,
                ..newest.clone()
            };
            if newest.tick == 0 {
                snapshot.tick += [0, 0, 50, 4_000_000_000][pick % 4];
            }
            for unit in &mut snapshot.units {
                let (mut body, mut push) = (Body::new(*unit), push);
                if unit.owner == config.player {
                    buffer
                        .iter()
                        .take(acks.max(0) as usize)
                        .for_each(|it| body.obey(*it));
                } else {
                    push = 7.0;
                }
                let (x, y) = (angle + unit.id as f64).sin_cos();
                let at = [body.at[0] + push * x, body.at[1] + push * y];
                unit.position = Some(position(at.map(|axis| axis.clamp(-1024.0, 1024.0))));
                unit.target = body.unit.target;
            }
            edit(&mut snapshot, what, pick, place);
            snapshot
        },
    )
}

fn delta_times(config: Config) -> impl Strategy<Value = f64> {
    let (tick, smooth) = (
        f64::from(config.tick_ms) / 1e3,
        f64::from(config.smooth_ms) / 1e3,
    );
    let odd = [0.0, -0.1, f64::NAN, f64::INFINITY, 1e-9, 0.25, 0.26, 1e30];
    prop_oneof![
        4 => select(vec![tick, tick, tick - 3e-7, tick - 7e-7, tick / 2.0, smooth / 2.0, smooth]),
        2 => (1..20_000).prop_map(|micros| f64::from(micros) / 1e6),
        1 => select(odd.to_vec()),
    ]
}

impl ReferenceStateMachine for Model {
    type State = Self;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Self> {
        let ticks = select(&[5, 5, 16, 50, 250][..]);
        let delays = select(&[0, 30, 100, 100, 2000, 2000][..]);
        let smooths = select(&[1, 40, 200, 200, 700, 5000][..]);
        let limits = select(
            &[
                (0.5, 50.0),
                (0.1, 3.0),
                (2.0, 2.0),
                (4.0, 9.0),
                (100.0, 4096.0),
            ][..],
        );
        (0..4u32, ticks, delays, smooths, limits)
            .prop_map(|(player, tick, delay, smooth, limits)| {
                let mut config = Config::new(player);
                (config.tick_ms, config.delay_ms, config.smooth_ms) = (tick, delay, smooth);
                (config.threshold, config.snap_distance) = limits;
                Model::new(config)
            })
            .boxed()
    }

    fn transitions(model: &Self) -> BoxedStrategy<Step> {
        let snapshots = (snapshots(model), forms())
            .prop_map(|(snapshot, form)| Step::Receive(Some(Msg::Snapshot(snapshot)), form));
        let strays = select(vec![None, Some(Msg::MatchEnd(MatchEnd::default()))]);
        let valid = positions().prop_filter("valid", |it| is_valid(Some(*it)));
        let alphas = select(&[0.0, 0.3, 0.5, 0.99, 1.0, -0.5, 1.5, f32::NAN, f32::INFINITY][..]);
        prop_oneof![
            30 => delta_times(model.config).prop_map(Step::Update),
            35 => snapshots,
            15 => vec(orders(), 1).prop_map(Step::Inputs),
            1 => vec(orders(), 2..40).prop_map(Step::Inputs),
            1 => strays.prop_map(|member| Step::Receive(member, Form::Plain)),
            2 => (valid.clone(), valid, alphas).prop_map(|(a, b, alpha)| Step::Interpolate(a, b, alpha)),
        ]
        .boxed()
    }

    fn apply(mut model: Self, step: &Step) -> Self {
        model.outcome = Outcome::default();
        match step {
            Step::Inputs(orders) => {
                model.outcome.accepted = orders.iter().map(|&it| model.input(it)).collect();
            }
            Step::Update(seconds) => model.update(*seconds),
            Step::Receive(Some(Msg::Snapshot(it)), form) if form.is_regular() => model.receive(it),
            Step::Receive(..) | Step::Interpolate(..) => {}
        }
        model
    }
}
