//! What differs between the machines that the nodes run on: their settings, frame rates and clocks.

use super::inputs::all_busy;
use super::scene::Scene;
use crate::contract::Setting;
use crate::net::{Effect, MAX_DRIFT_PPM, NodeId, Step};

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

/// A live setting changes. At its limit, each goes through all its values and back.
pub fn change(scene: &mut Scene<'_>) {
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

/// The clocks drift apart for long before the scene, in which every player runs.
pub fn drift_apart(scene: &mut Scene<'_>) {
    for player in 0..scene.config.players {
        let ppm = if player % 2 == 0 {
            MAX_DRIFT_PPM
        } else {
            -MAX_DRIFT_PPM
        };
        scene
            .steps
            .push(Step::new(Effect::Drift { ppm }).of(player));
    }
    scene.lead = scene.ticks(LONG_DRIFT_MS);
    let first = scene.moment().tick;
    scene.lay(Step::new(Effect::Play { frames: 0 }).before(first));
    for step in all_busy(
        &scene.config,
        first..first + scene.ticks(LONG_RUN_MS),
        None,
        scene.direction,
    ) {
        scene.lay(step);
    }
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
