//! What differs between the machines that the nodes run on: their settings, frame rates and clocks.

use super::inputs::all_busy;
use super::scene::Scene;
use super::troubles;
use crate::contract::Setting;
use crate::net::{Effect, MAX_DRIFT_PPM, NodeId, Span, Step};

/// In this time the clocks drift apart by a second.
const LONG_DRIFT_MS: u32 = 100_000;
/// Smoothness is judged in a hold of 2 s.
const LONG_RUN_MS: u32 = 2500;
/// At its limit, a setting changes this often, up to so many times in all.
const CHANGE_EVERY_MS: u32 = 400;
const MOST_CHANGES: usize = 16;

fn set(name: &str, value: String) -> Step {
    let name = name.to_owned();
    Step::new(Effect::Set { name, value })
}

fn nodes(scene: &Scene<'_>) -> Vec<usize> {
    let roster = scene.config.roster(scene.netcode.has_server);
    roster.nodes().map(|NodeId(node)| node).collect()
}

/// These hold for the whole match, so only its first scene draws them, and they take no room in it.
pub fn settings(scene: &mut Scene<'_>) {
    if scene
        .steps
        .iter()
        .any(|step| matches!(step.effect, Effect::Set { .. }))
    {
        return;
    }
    for (name, setting) in scene.netcode.settings {
        let owners = if setting.is_per_node() {
            nodes(scene).into_iter().map(Some).collect()
        } else {
            vec![None]
        };
        for owner in owners {
            let place = scene.rng.index(setting.values.len());
            // The default needs no step.
            if let Some(value) = setting.choices().nth(place).filter(|_| place > 0) {
                let step = set(name, value);
                scene
                    .steps
                    .push(owner.map_or(step.clone(), |node| step.of(node)));
            }
        }
    }
}

/// Every player runs for long enough to be judged, after all that has been drawn.
pub fn run_on(scene: &mut Scene<'_>) {
    let first = scene.extent().end + scene.ticks(CHANGE_EVERY_MS);
    scene.lay(Step::new(Effect::Play { frames: 0 }).before(first));
    let ticks = first..first + scene.ticks(LONG_RUN_MS);
    for step in all_busy(&scene.config, ticks, None, scene.direction) {
        scene.lay(step);
    }
}

/// Netcode may count a limit in frames of the default length. So each value of each setting meets calm play, and
/// then the worst trouble that must be survived.
pub fn try_the_limits(scene: &mut Scene<'_>) {
    let version = scene.extreme.unwrap_or(0);
    for (name, setting) in scene.netcode.settings {
        let others = setting.values.len().saturating_sub(1).max(1);
        let value = setting.choices().nth(1 + version % others);
        scene.steps.extend(value.map(|value| set(name, value)));
    }
    run_on(scene);
    troubles::near_the_lag_limit(scene);
    let first = scene.extent().end + scene.ticks(LONG_RUN_MS);
    scene.lay(Step::new(Effect::Rest).before(first));
    scene.lay(Span::lasting(first, scene.longest_outage()).dropped());
    scene.is_complete = true;
}

/// Each live setting starts at one end of its range and jumps to the other, which shows what was worked out only
/// once.
fn swing(scene: &mut Scene<'_>, is_upward: bool) {
    let tick = scene.moment().tick;
    for (name, setting) in scene.netcode.settings {
        let mut values = Vec::from_iter(setting.choices());
        let size = |value: &String| value.parse().unwrap_or(0.0);
        values.sort_by(|one, other| f64::total_cmp(&size(one), &size(other)));
        if !is_upward {
            values.reverse();
        }
        if let ([first, .., last], true) = (&values[..], setting.is_live) {
            scene.steps.push(set(name, first.clone()));
            scene.lay(set(name, last.clone()).at(tick));
        }
    }
    run_on(scene);
    scene.is_complete = true;
}

/// A live setting changes. At its limit, each goes through all its values and back, or swings.
pub fn change(scene: &mut Scene<'_>) {
    if let Some(version @ 1..) = scene.extreme {
        return swing(scene, version == 1);
    }
    let live = Vec::from_iter(
        scene
            .netcode
            .settings
            .iter()
            .filter(|(_, setting)| setting.is_live),
    );
    let moment = scene.moment();
    let any_node = scene.rng.pick(&nodes(scene));
    let node = moment.node.unwrap_or(any_node);
    let step = |name: &str, setting: &Setting, value, tick| {
        let step = set(name, value).at(tick);
        if setting.is_per_node() {
            step.of(node)
        } else {
            step
        }
    };
    if scene.extreme.is_some() {
        let rounds = live.iter().flat_map(|&(name, setting)| {
            let values = setting.choices().skip(1).chain(setting.choices().take(1));
            values.map(move |value| (name, setting, value))
        });
        for (number, (name, setting, value)) in (0..).zip(rounds.take(MOST_CHANGES)) {
            scene.add(step(
                name,
                setting,
                value,
                moment.tick + number * scene.ticks(CHANGE_EVERY_MS),
            ));
        }
    } else if !live.is_empty() {
        let (name, setting) = scene.rng.pick(&live);
        let place = scene.rng.index(setting.values.len());
        // A change begins a leg, and would cut this one in two.
        let tick = if scene.netcode.has_legs() {
            scene.extent().start
        } else {
            moment.tick
        };
        if let Some(value) = setting.choices().nth(place) {
            scene.add(step(name, setting, value, tick));
        }
    }
}

/// Twin matches are shared between cases that have the same frames, so there are few choices here.
pub fn pace(scene: &mut Scene<'_>) {
    let is_drawn =
        |step: &Step| matches!(step.effect, Effect::Frames { .. } | Effect::Drift { .. });
    let Some([shortest, longest]) = scene
        .netcode
        .timing
        .frames
        .filter(|_| !scene.steps.iter().any(is_drawn))
    else {
        return;
    };
    let quick = Some([shortest; 2]);
    let slow = Some([longest; 2]);
    let uneven = Some([shortest, longest]);
    let frames = scene.rng.pick(&[
        [quick, slow],
        [slow, quick],
        [uneven, uneven],
        [None, slow],
        [None, None],
    ]);
    let has_frames = frames != [None, None];
    for player in 0..scene.config.players {
        if let Some([shortest, longest]) = frames[player % 2] {
            scene
                .steps
                .push(Step::new(Effect::Frames { shortest, longest }).of(player));
        }
        if !has_frames || scene.rng.one_in(2) {
            let ppm = scene.rng.pick(&[MAX_DRIFT_PPM, -MAX_DRIFT_PPM]);
            scene
                .steps
                .push(Step::new(Effect::Drift { ppm }).of(player));
        }
    }
}

/// The clocks drift apart for long before the scene, in which every player runs. The drift of a player who is watched
/// excuses some jerks, so in two versions only the watcher's clock drifts.
pub fn drift_apart(scene: &mut Scene<'_>) {
    let version = scene.extreme.unwrap_or(0);
    let drifts = [
        [MAX_DRIFT_PPM, -MAX_DRIFT_PPM],
        [MAX_DRIFT_PPM, 0],
        [-MAX_DRIFT_PPM, 0],
    ][version];
    for player in 0..scene.config.players {
        let ppm = drifts[player % 2];
        let step = Step::new(Effect::Drift { ppm }).of(player);
        scene.steps.extend((ppm != 0).then_some(step));
    }
    scene.lead = scene.ticks(LONG_DRIFT_MS);
    run_on(scene);
    scene.is_complete = version > 0;
}

pub fn race(scene: &mut Scene<'_>) {
    let player = scene.rng.index(scene.config.players);
    scene.lay(Step::new(Effect::Race).of(player));
}

/// Each live setting takes its last value, on every node.
pub fn change_each(scene: &mut Scene<'_>, tick: u32) {
    for (name, setting) in scene
        .netcode
        .settings
        .iter()
        .filter(|(_, setting)| setting.is_live)
    {
        if let Some(value) = setting.choices().last() {
            scene.lay(set(name, value).at(tick));
        }
    }
}
