//! What befalls a TCP stream, besides delay.

use super::scene::Scene;
use crate::contract::ServerProfile;
use crate::net::{Effect, Live, Ms, Span, Step};

const SPELL_MS: u32 = 1000;
/// A slow reader at its limit stops for so long, unless the others have been sent enough sooner. Without filler
/// they never would be, and where frames wait they are sent nothing.
const LONGEST_STALL_MS: u32 = 12_000;
const SHORT_STALL_MS: u32 = 3000;

/// Only the server's reading is at stake where the clients are drivers.
fn spell(scene: &mut Scene<'_>) -> Span {
    let ticks = scene
        .length(scene.ticks(SPELL_MS))
        .max(scene.ticks(SPELL_MS / 4));
    let span = scene.span(ticks);
    if scene.netcode.hello.server.is_none() {
        return span;
    }
    let first = if scene.config.clean_start {
        span.first
    } else {
        scene.extent().start
    };
    span.on(None, Some(scene.host())).during(first, ticks)
}

pub fn split(scene: &mut Scene<'_>) {
    // Within a length, just after one, or within a body.
    let bytes = match scene.extreme {
        Some(version) => [1, 5][version],
        None => scene.rng.pick(&[1, 2, 3, 4, 6, 9]),
    };
    let step = spell(scene).with(Effect::Live(Live::Split { bytes }));
    scene.add(step);
}

pub fn merge(scene: &mut Scene<'_>) {
    let within = Ms(if scene.extreme.is_some() {
        300
    } else {
        scene.rng.pick(&[50, 100, 200])
    });
    let within = scene
        .netcode
        .timing
        .timeout
        .map_or(within, |timeout| within.min(timeout / 10));
    let step = spell(scene).with(Effect::Live(Live::Merge { within }));
    scene.add(step);
}

pub fn stall(scene: &mut Scene<'_>) {
    let profile = ServerProfile::of(scene.netcode.hello);
    let longest = if profile.waits {
        scene
            .ticks(SHORT_STALL_MS)
            .min(scene.longest_outage() / 2 + 1)
    } else if profile.max_input > 0 && scene.extreme.is_some() {
        scene.ticks(LONGEST_STALL_MS)
    } else {
        scene.ticks(SHORT_STALL_MS)
    };
    let ticks = scene.length(longest);
    let moment = scene.moment();
    let player = scene.player(moment);
    scene.add(
        Step::new(Effect::Live(Live::Stall))
            .of(player)
            .during(moment.tick, ticks),
    );
}
