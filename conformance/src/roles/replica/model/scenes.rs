//! Cases that each aim at one kind of bug. Every scene is played in three versions.

use super::{KEYS, Keys, Model, Trouble, VICTIMS, Victims};
use crate::base::Random;
use crate::contract::{CaseRequest, Generator, Script};
use crate::net::{Conditions, Effect, MAX_LATENESS_MS, Step};
use crate::roles::matches::MatchRole;
use crate::roles::replica::ReplicaRole;

type Scene = fn(&mut Model<'_>, usize);

/// With the number of players that each wants.
const SCENES: [(Scene, usize); 21] = [
    (steady, 2),
    (lost_snapshots, 2),
    (copied_snapshots, 2),
    (old_snapshots, 2),
    (storm, 2),
    (rough_start, 2),
    (outage_at_release, 2),
    (outage_played_through, 2),
    (pause, 2),
    (blink, 2),
    (push, 2),
    (join, 3),
    (leave, 3),
    (crowd, ReplicaRole::MAX_PLAYERS),
    (late_inputs, 2),
    (hurry, 2),
    (turnover, 3),
    (patience, 2),
    (small_errors, 2),
    (vanish, 3),
    (distances, 2),
];

const VERSIONS: usize = 3;

pub const GENERATOR: Generator<ReplicaRole> =
    Generator::new(generate, (VERSIONS * SCENES.len()) as u64, 0);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ReplicaRole> {
    let (scene, players) = SCENES[case.index as usize % SCENES.len()];
    let mut model = Model::new(rng, case, players);
    match case.impairment {
        Some(impairment) => model.own_network(impairment),
        None => scene(&mut model, case.index as usize / SCENES.len() % VERSIONS),
    }
    model.finish()
}

/// Every replay and ack bug. A long round trip keeps commands unacknowledged after the release.
fn steady(model: &mut Model<'_>, version: usize) {
    let longest = model.profile.prompt_latency_ms().unwrap_or(100);
    let any = model.rng.range(0..=longest);
    model.far_away([longest, 0, any][version]);
    for (keys, ms) in KEYS.into_iter().zip([2000, 800, 1500]) {
        model.play(keys, ms);
        model.rest();
    }
}

/// Interpolation that stops short, and deltas that assume the last one came.
fn lost_snapshots(model: &mut Model<'_>, version: usize) {
    let jitter = Conditions {
        jitter_ms: 120,
        ..Conditions::default()
    };
    for keys in [Keys::Hold, Keys::Bursts] {
        let ticks = model.play(keys, 1500);
        model.weather(
            Victims::Down,
            ticks,
            [Conditions::lossy(0.25), jitter, Conditions::lossy(0.5)][version],
        );
        model.rest();
    }
}

/// A copy has no news, so it is never a reason to go back.
fn copied_snapshots(model: &mut Model<'_>, version: usize) {
    let ticks = model.play([Keys::Hold, Keys::Bursts, Keys::Hold][version], 2000);
    match version {
        0 => model.weather(
            Victims::Down,
            ticks,
            Conditions {
                duplicate: 0.3,
                ..Conditions::default()
            },
        ),
        _ => {
            let ms = if version == 1 {
                0
            } else {
                model.rng.range(150..=400)
            };
            model
                .steps
                .push(model.span(Victims::Down, ticks).duplicated(ms));
        }
    }
}

/// Code that drops copies, but does not sort.
fn old_snapshots(model: &mut Model<'_>, version: usize) {
    model.config.latency_ms = model.config.latency_ms.min(40);
    let ticks = model.play(Keys::Hold, 2500);
    let ms = [900, 500, 280][version] + model.rng.range(0..=60);
    model.old_packets(ticks, ms);
}

/// Lost and repeated actions, and holes.
fn storm(model: &mut Model<'_>, version: usize) {
    for victims in [VICTIMS[version], Victims::Both] {
        let ticks = model.play_any(1800);
        model.storm(victims, ticks);
        model.rest();
    }
}

/// A greeting or a first state that is sent only once.
fn rough_start(model: &mut Model<'_>, version: usize) {
    model.config.clean_start = false;
    let ticks = model.play_any(2000);
    match VICTIMS[version] {
        Victims::Both => model.storm(Victims::Both, ticks),
        victims => {
            let ms = model.config.latency_ms + model.rng.range(100..=400);
            model.drop(victims, 0..model.ticks(ms));
        }
    }
}

/// The last input, or the last state, is lost, and nothing follows it.
fn outage_at_release(model: &mut Model<'_>, version: usize) {
    let ticks = model.play(Keys::Hold, 1000);
    let outage = model.outage(ticks.end.saturating_sub(model.ticks(400)));
    model.drop(VICTIMS[version], outage);
}

/// Backlogs, playback that stays behind, and packets that grow.
fn outage_played_through(model: &mut Model<'_>, version: usize) {
    let outage = model.outage(model.ticks(400));
    model.play(Keys::Hold, outage.end * model.profile.tick_ms + 800);
    model.drop(VICTIMS[version], outage);
}

fn pause(model: &mut Model<'_>, version: usize) {
    let node = model.player();
    let outage = model.outage(model.ticks(400));
    let first = outage.start;
    let ticks = outage.len() as u32;
    let ms = if version == 0 {
        800
    } else {
        outage.end * model.profile.tick_ms + 500
    };
    model.play(Keys::Hold, ms);
    model.steps.push(match version {
        2 => Step::new(Effect::Slow { percent: 50 })
            .of(node)
            .during(first, ticks),
        _ => Step::new(Effect::Pause).of(node).during(first, ticks),
    });
}

/// A short loss just where the inputs begin, and just where they end.
fn blink(model: &mut Model<'_>, version: usize) {
    for length in [model.rng.range(1..=3), model.rng.range(4..=12)] {
        let ticks = model.play(Keys::Hold, 500);
        model.drop(VICTIMS[version], ticks.start..ticks.start + length);
        model.drop(VICTIMS[version], ticks.end - 1..ticks.end + length);
        model.rest();
    }
}

/// A client that ignores the server.
fn push(model: &mut Model<'_>, version: usize) {
    if !model.profile.pushes {
        return model.any_leg(Trouble::Blink);
    }
    if version == 1 {
        model.push(1);
        return model.drop(Victims::Down, 0..model.ticks(500));
    }
    let ticks = model.play(Keys::Hold, 1000);
    model.push(ticks.end / 2);
    if version == 2 {
        model.storm(Victims::Both, ticks);
    } else {
        model.rest();
        model.push(model.first);
    }
}

/// A player who has missed the first states. The others rest, so no change tells it of them.
fn join(model: &mut Model<'_>, version: usize) {
    if !model.has_joiner() {
        return model.any_leg(Trouble::Storm);
    }
    let node = model.config.players - 1;
    model.play(Keys::Hold, 600);
    model.rest();
    let tick = model.first;
    model.steps.push(Step::new(Effect::Join).of(node).at(tick));
    match version {
        0 => {}
        1 => model.drop(
            Victims::Down,
            tick..tick + model.ticks(model.config.latency_ms + 400),
        ),
        _ => drop(model.play(Keys::Hold, 1000)),
    }
    model.rest();
    model.play(Keys::Bursts, 800);
}

/// Ghosts: a removal that is lost, or that a copy undoes.
fn leave(model: &mut Model<'_>, version: usize) {
    if !model.has_leaver() {
        return model.any_leg(Trouble::Outage);
    }
    let node = model.player();
    let ticks = model.play(Keys::Hold, 1000);
    let tick = ticks.end / 2;
    model.steps.push(Step::new(Effect::Leave).of(node).at(tick));
    match version {
        0 => {
            let ms = model.rng.range(400..=800);
            model
                .steps
                .push(model.span(Victims::Down, ticks.clone()).duplicated(ms));
            model.weather(Victims::Down, ticks, Conditions::lossy(0.2));
        }
        1 => model.drop(Victims::Down, tick..tick + model.ticks(500)),
        // Its last inputs arrive after it has gone.
        _ => model
            .steps
            .push(model.span(Victims::Up, ticks).delayed(800)),
    }
}

fn crowd(model: &mut Model<'_>, version: usize) {
    match version {
        0 => drop(model.play(Keys::Hold, 1000)),
        1 => model.any_leg(Trouble::Storm),
        _ => model.any_leg(Trouble::Outage),
    }
}

/// Inputs that come twice, or long after later ones.
fn late_inputs(model: &mut Model<'_>, version: usize) {
    let ticks = model.play(Keys::Bursts, 2200);
    let all = model.span(Victims::Up, ticks.clone());
    let late = model.rng.range(300..=900);
    match version {
        0 => model.steps.push(all.duplicated(late)),
        1 => model.steps.push(all.delayed(MAX_LATENESS_MS)),
        _ => model.weather(
            Victims::Up,
            ticks,
            Conditions {
                reorder: 0.3,
                ..Conditions::default()
            },
        ),
    }
}

fn hurry(model: &mut Model<'_>, version: usize) {
    if model.profile.max_speed.is_none() || version > 0 {
        return model.any_leg(Trouble::Old);
    }
    let node = model.player();
    model.steps.push(Step::new(Effect::Hurry).of(node));
}

/// The roster changes while another player is not listening, or before it comes.
fn turnover(model: &mut Model<'_>, version: usize) {
    let last = model.config.players - 1;
    if version == 0 && model.has_leaver() {
        let ticks = model.play(Keys::Hold, 1000).end;
        model
            .steps
            .push(Step::new(Effect::Pause).of(0).during(0, ticks));
        model
            .steps
            .push(Step::new(Effect::Leave).of(last).at(ticks / 2));
    } else if version == 1 && model.has_leaver() && model.has_joiner() {
        let tick = model.play(Keys::Hold, 600).end;
        model
            .steps
            .push(Step::new(Effect::Leave).of(1).at(tick / 2));
        model.steps.push(Step::new(Effect::Join).of(last).at(tick));
    } else if model.has_joiner() {
        // The news of the joiner is overtaken by all that the joiner then does.
        let ticks = model.ticks(model.config.latency_ms + 100);
        model.play(Keys::Hold, 4 * model.config.latency_ms + 400);
        model.steps.push(Step::new(Effect::Join).of(last).at(0));
        let to_one = model
            .span(Victims::Down, 0..ticks)
            .on(Some(last + 1), Some(0));
        model.steps.push(to_one.delayed(MAX_LATENESS_MS));
    } else {
        model.any_leg(Trouble::Pause);
    }
}

/// Timers that standing still sets off, or that one outage after another adds up in.
fn patience(model: &mut Model<'_>, version: usize) {
    if version == 0 {
        let ms = model
            .profile
            .timeout_ms
            .map_or(10_000, |ms| ms.saturating_mul(2).clamp(10_000, 30_000));
        model.first = model.ticks(ms);
        model.play(Keys::Hold, 300);
        return;
    }
    let outage_ms = model
        .profile
        .timeout_ms
        .map_or(300, |ms| (ms / 5 * 2).min(4000));
    for _ in 0..4 {
        let first = model.play(Keys::Taps, 300).end;
        model.first = first + model.ticks(outage_ms);
        model.drop(VICTIMS[version - 1], first..model.first);
    }
}

/// The least that a prediction can be out by: one tick of input, which the server may never get.
fn small_errors(model: &mut Model<'_>, version: usize) {
    for node in 0..model.config.players {
        let direction = model.direction;
        let ticks = 1 + version as u32 / 2;
        model.steps.push(
            Step::new(Effect::Move {
                direction,
                tap: None,
            })
            .of(node)
            .during(2, ticks),
        );
    }
    let outage = if version == 0 {
        0..model.ticks(600)
    } else {
        model.outage(0)
    };
    model.drop(Victims::Up, outage);
}

/// A server that waits for a silent player, or whose packets to one grow without end.
fn vanish(model: &mut Model<'_>, version: usize) {
    if !model.has_leaver() {
        return model.any_leg(Trouble::Pause);
    }
    let node = model.player();
    let ticks = model.play(Keys::Hold, [1000, 4000, 1000][version]);
    let tick = model.ticks(500);
    model
        .steps
        .push(Step::new(Effect::Vanish).of(node).at(tick));
    if version == 2 {
        model.storm(Victims::Both, ticks);
    }
}

/// Code that takes every player to be as far away as one is, or each way to be as long as the other.
fn distances(model: &mut Model<'_>, version: usize) {
    model.far_away(0);
    let delay = model
        .profile
        .prompt_latency_ms()
        .unwrap_or(100)
        .min(MAX_LATENESS_MS)
        .into();
    let far = Some(model.player());
    let slower = Step::new(Effect::Latency { delay });
    if version != 1 {
        model.steps.push(slower.clone().on(far, None));
    }
    if version != 2 {
        model.steps.push(slower.on(None, far));
    }
    for keys in [Keys::Hold, Keys::Bursts] {
        model.play(keys, 2000);
        model.rest();
    }
}
