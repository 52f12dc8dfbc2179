//! What players do with their keys, and what the server does with their avatars.

use std::ops::Range;

use super::scene::{Mark, Scene};
use crate::contract::MatchConfig;
use crate::net::{Effect, Ms, Step, Target, Ticks, Time};

/// Doing nothing new for so long outlasts the timers that the netcode has not declared.
const SHORTEST_PATIENCE_MS: u32 = 10_000;
const LONGEST_PATIENCE_MS: u32 = 40_000;
/// An avatar has 10 s of track. Its player uses so much in a leg, and a server that repeats the last key
/// during an absence as much again.
const TRAVEL_MS: u32 = 4000;
/// A player who would go further turns round after each such time.
pub const TURN_MS: u32 = 1000;
/// How long an avatar runs before a scene, so that every screen shows it moving.
const RUN_UP_MS: u32 = 300;
/// Smoothness is judged in a hold of 2 s.
const LONG_RUN_MS: u32 = 2500;
/// After recovery, so many frames fill most rings, and so long shows whether the traffic has settled.
const LINGER_FRAMES: u32 = 400;
const LINGER_MS: u32 = 10_000;

/// Longer than the timeout.
fn patience(scene: &Scene<'_>) -> u32 {
    let timeout_ms = scene.netcode.timing.timeout.unwrap_or_default().0 as u32;
    scene.ticks(
        timeout_ms
            .saturating_mul(2)
            .clamp(SHORTEST_PATIENCE_MS, LONGEST_PATIENCE_MS),
    )
}

/// Nothing happens for a long time before the scene.
pub fn wait(scene: &mut Scene<'_>) {
    scene.lead = patience(scene);
    let tick = scene.moment().tick;
    scene.lay(Step::new(Effect::Play { frames: 0 }).before(tick));
}

fn spell(scene: &mut Scene<'_>, effect: Effect) -> Step {
    let moment = scene.moment();
    let ticks = scene.length(patience(scene));
    let first = scene.start_for(moment, ticks);
    Step::new(effect)
        .of(scene.player(moment))
        .during(first, ticks)
}

pub fn hold(scene: &mut Scene<'_>) {
    let step = spell(scene, Effect::Hold { takes: None });
    scene.add(step);
}

pub fn idle(scene: &mut Scene<'_>) {
    let step = spell(scene, Effect::Idle);
    scene.add(step.clone());
    if scene.extreme == Some(1) {
        for node in 0..scene.config.players {
            scene.lay(step.clone().of(node));
        }
    } else if scene.rng.one_in(2) {
        // A tap lies between two equal inputs.
        let tap = scene.rng.range(1..=2);
        let ticks = scene.between(2, 30);
        scene.add(step.clone().during(step.time.end().0 + tap, ticks));
    }
}

/// The whole scene, with a little before and after.
fn throughout(scene: &mut Scene<'_>) -> Range<u32> {
    let extent = scene.extent();
    let margin = scene.round_trip() + scene.rng.range(4..=16);
    scene.before(extent.start, margin)..extent.end + margin
}

fn lasting(effect: Effect, node: usize, ticks: &Range<u32>) -> Step {
    Step::new(effect)
        .of(node)
        .during(ticks.start, ticks.len().max(1) as u32)
}

/// Each player mashes its keys, taps them, holds them for a while, holds one for good or none, so that
/// predictions of it are sometimes right.
pub fn habits(scene: &mut Scene<'_>) {
    let ticks = throughout(scene);
    for node in 0..scene.config.players.min(4) {
        let effect = match scene.rng.index(7) {
            0 => continue,
            1 | 2 if scene.netcode.takes(&Effect::Idle) => Effect::Idle,
            1..=3 => Effect::Hold { takes: None },
            4 => Effect::Hold {
                takes: Some(scene.rng.range(10..=50)),
            },
            _ => Effect::Hold {
                takes: Some(scene.rng.range(2..=6)),
            },
        };
        scene.lay(lasting(effect, node, &ticks));
    }
}

/// Players change their keys, also while they are stalled.
pub fn fidget(scene: &mut Scene<'_>) {
    let ticks = throughout(scene);
    for node in 0..scene.config.players.min(3) {
        scene.lay(lasting(Effect::Fidget, node, &ticks));
    }
}

fn direction_of(node: usize, even_direction: i8) -> i8 {
    if node.is_multiple_of(2) {
        even_direction
    } else {
        -even_direction
    }
}

/// For how many more ticks a player may go one way in this leg.
fn travel_left(scene: &Scene<'_>, node: usize) -> u32 {
    let own = scene.drafts.iter().filter(|step| {
        matches!(step.effect, Effect::Move { .. }) && step.node().is_some_and(|own| own.0 == node)
    });
    let used: u32 = own
        .filter_map(|step| step.time.stretch())
        .map(|ticks| (ticks.end - ticks.start).0)
        .sum();
    scene.ticks(TRAVEL_MS).saturating_sub(used)
}

/// A short press, or two within a round trip. Some go there and back, so that a value returns to an
/// earlier one.
pub fn press(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let node = scene.player(moment);
    let length = scene
        .rng
        .pick(&[1, 1, 2, 3, 6, 12, 30])
        .min(travel_left(scene, node));
    let mut ticks = length;
    let mut tap = None;
    let mut turn = None;
    if scene.rng.one_in(4) {
        ticks = 2 * length;
        turn = Some(Ticks(length));
    } else if scene.rng.one_in(6) {
        ticks = 3 * length;
        tap = Some(Ticks(length));
    }
    let direction = direction_of(node, scene.direction);
    let first = scene.start_for(moment, ticks);
    scene.add(
        Step::new(Effect::Move {
            direction,
            tap,
            turn,
        })
        .of(node)
        .during(first, ticks),
    );
}

/// Every player runs into the scene, and lets go within it or after it.
pub fn run(scene: &mut Scene<'_>) {
    let whole = throughout(scene);
    let run_up = if scene.rng.one_in(5) {
        LONG_RUN_MS
    } else {
        RUN_UP_MS
    };
    let first = scene.before(whole.start, scene.ticks(run_up));
    for node in 0..scene.config.players.min(4) {
        let late_end = whole.end + scene.between(1, scene.ticks(TURN_MS));
        let end = if scene.rng.one_in(2) {
            scene.moment().tick
        } else {
            late_end
        };
        let is_too_far = end.saturating_sub(first) > travel_left(scene, node);
        let effect = Effect::Move {
            direction: direction_of(node, scene.direction),
            tap: scene.rng.one_in(5).then(|| Ticks(scene.rng.range(1..=3))),
            turn: is_too_far.then(|| Ticks(scene.ticks(TURN_MS))),
        };
        scene.lay(lasting(effect, node, &(first..end)));
    }
}

/// Every player moves and acts.
pub fn all_busy(
    config: &MatchConfig,
    ticks: Range<u32>,
    turn: Option<u32>,
    even_direction: i8,
) -> Vec<Step> {
    let steps = (0..config.players).flat_map(|node| {
        let effect = Effect::Move {
            direction: direction_of(node, even_direction),
            tap: None,
            turn: turn.map(Ticks),
        };
        [
            lasting(effect, node, &ticks),
            lasting(Effect::Act, node, &ticks),
        ]
    });
    steps.collect()
}

/// One action, two close together, or a burst.
pub fn act(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let node = scene.player(moment);
    let ticks = if scene.rng.one_in(3) {
        scene.length(patience(scene))
    } else {
        1
    };
    let first = scene.start_for(moment, ticks);
    scene.add(Step::new(Effect::Act).of(node).during(first, ticks));
    if scene.rng.one_in(3) {
        let again = first + scene.rng.range(1..=scene.round_trip());
        scene.add(Step::new(Effect::Act).of(node).during(again, 1));
    }
}

pub fn push(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let node = scene.player(moment);
    scene.add(Step::new(Effect::Push).of(node).at(moment.tick));
}

pub fn hurry(scene: &mut Scene<'_>) {
    let node = scene.player(Mark {
        tick: 0,
        node: None,
    });
    scene.lay(Step::new(Effect::Hurry).of(node));
}

pub fn linger(scene: &mut Scene<'_>) {
    let is_long = scene.extreme.is_some() || scene.rng.one_in(2);
    let time = if is_long { LINGER_MS.into() } else { Ms::ZERO };
    let with_frames = Effect::Linger {
        frames: LINGER_FRAMES,
        time,
    };
    // Where there are no frames, only time can pass.
    if !scene.lay(Step::new(with_frames)) {
        scene.lay(Step::new(Effect::Linger { frames: 0, time }));
    }
}

/// A server may repeat a player's last key for as long as it hears nothing, and a player may make up for
/// a whole pause in one step. So no key is down as a long absence begins, or as a long pause ends.
pub fn keep_to_the_track(scene: &mut Scene<'_>) {
    let margin = Ticks(scene.ticks(TURN_MS));
    let mut forbidden = Vec::new();
    for step in &scene.drafts {
        let Some(ticks) = step
            .time
            .stretch()
            .filter(|ticks| (ticks.end - ticks.start).0 > scene.ticks(TRAVEL_MS))
        else {
            continue;
        };
        let is_from_server = matches!(step.target, Target::Links { from: Some(from), .. } if from.0 == scene.config.players);
        let is_outage = step
            .harm()
            .is_some_and(|harm| harm.outage_left(Ms::ZERO) == Ms::NEVER);
        if step.effect == Effect::Pause {
            forbidden.push(ticks.start.saturating_sub(margin)..ticks.end + Ticks(1));
        } else if (is_outage && !is_from_server) || step.is_rejoin() {
            forbidden.push(ticks.start.saturating_sub(margin)..ticks.start + Ticks(1));
        }
    }
    forbidden.sort_by_key(|ticks| ticks.start);
    scene.drafts.retain_mut(|step| {
        let (Effect::Move { .. }, Some(mut held)) = (&step.effect, step.time.stretch()) else {
            return true;
        };
        for ticks in &forbidden {
            if held.start < ticks.end && ticks.start < held.end {
                held.start = ticks.end;
            }
        }
        step.time = Time::During {
            first: held.start,
            length: held.end.saturating_sub(held.start),
        };
        !held.is_empty()
    });
}

pub fn spoil(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let last = scene.config.players - 1;
    let player = scene
        .extreme
        .map_or_else(|| scene.player(moment), |version| [0, last][version]);
    scene.add(Step::new(Effect::Spoil).of(player).at(moment.tick));
}

/// Trouble may leave the detection of desyncs broken, and nothing else.
pub fn spoil_at_the_end(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let player = scene.player(moment);
    scene.steps.push(Step::new(Effect::Spoil).of(player));
}
