//! Legs that each have two or four changes and nothing else, in a small world. Many bugs need the world to be *exactly* as
//! it was, which any other change would spoil.
//!
//! One change, the *champion*, ends every leg of a case. So whatever it sets is in the baseline, and it undoes
//! each *challenger* that has changed that.

use super::changes::{SENDING_MS, of_kind};
use super::scene::Scene;
use crate::net::{Changes, Effect, MAX_LATENESS_MS, PICKS, Span, Step};

/// Picks that differ by one of these still choose alike among a few entities, and may choose another value.
const DETOURS: [u32; 6] = [1, 2, 6, 12, 24, 60];
/// Longer than most buffers for interpolation.
const EXCURSION_MS: u32 = 600;

fn lay(scene: &mut Scene<'_>, number: usize, pick: u32, tick: u32) -> bool {
    let step = of_kind(scene, number, Changes::one(None, pick));
    let is_command = step.node().is_some();
    // Player 0 gives the commands, and so is spared below.
    let step = if is_command { step.of(0) } else { step };
    scene.lay(step.during(tick, 1));
    is_command
}

pub fn first_leg(scene: &mut Scene<'_>) {
    let (champion, pick) = scene.palette.champion;
    let tick = scene.extent().end;
    lay(scene, champion, pick, tick);
}

/// The challenger comes between two kinds that may undo each other, as hiding and showing do, and a player misses
/// some of that. The champion follows once all is well again.
fn excursion(scene: &mut Scene<'_>) {
    let (champion, pick) = scene.palette.champion;
    let kinds = scene.palette.kinds_declared();
    let out = scene.rng.index(kinds);
    let back = scene
        .rng
        .pick(&[out + 1, out + 1, out + 1, out + kinds - 1]);
    let detour = scene.rng.pick(&DETOURS) * u32::from(scene.rng.one_in(2));
    let gap = scene.ticks(SENDING_MS) + 1;
    let first = scene.moment().tick;
    let missed = scene.ticks(EXCURSION_MS).max(2 * gap) + scene.rng.pick(&[0, 0, 2 * gap]);
    let return_at = first + scene.rng.pick(&[2 * gap + 1, missed + gap, missed + gap]);
    lay(scene, out, pick, first + 1);
    lay(scene, champion, (pick + detour) % PICKS, first + gap + 1);
    lay(scene, back, pick, return_at);
    lay(
        scene,
        champion,
        pick,
        return_at.max(first + missed) + 2 * gap + scene.round_trip(),
    );
    let player = pick as usize % scene.config.players;
    let trouble = match scene.rng.index(4) {
        0 | 1 => Step::new(Effect::Pause).of(player).during(first, missed),
        2 => Span::lasting(first, missed)
            .on(Some(scene.host()), None)
            .dropped(),
        _ => Span::lasting(first, missed)
            .on(None, Some(scene.host()))
            .dropped(),
    };
    scene.lay(trouble);
}

pub fn duel(scene: &mut Scene<'_>) {
    if scene.rng.one_in(4) {
        return excursion(scene);
    }
    let (champion, pick) = scene.palette.champion;
    let kinds = scene.palette.kinds_declared();
    let any = scene.rng.index(kinds);
    // Kinds that undo each other are often declared side by side, and the first may well make entities.
    let challenger = scene.rng.pick(&[
        champion,
        champion + 1,
        champion + kinds - 1,
        champion + kinds - 1,
        0,
        any,
        any,
    ]);
    let has_detour =
        scene.rng.one_in(if challenger == champion { 1 } else { 5 }) && !scene.rng.one_in(5);
    let other_pick = if has_detour {
        (pick + scene.rng.pick(&DETOURS)) % PICKS
    } else {
        pick
    };

    let first = scene.moment().tick;
    let sending = scene.ticks(SENDING_MS);
    let way = scene.rng.index(10);
    let gap = if way >= 8 {
        scene.rng.range(0..=1)
    } else {
        sending + scene.rng.range(0..=scene.round_trip())
    };
    let has_command =
        lay(scene, challenger, other_pick, first) | lay(scene, champion, pick, first + gap);

    let player = has_command.then(|| scene.config.players - 1);
    let server = Some(scene.host());
    let tail = 2 * sending + scene.round_trip();
    let up = Span::lasting(first, gap + tail).on(player, server);
    let down = |first, ticks| Span::lasting(first, ticks).on(server, player);
    let late_ms = scene.rng.range(MAX_LATENESS_MS / 3..=MAX_LATENESS_MS);
    let harms = match way {
        0..=2 => vec![up.dropped()],
        3 => vec![up.dropped(), down(first + gap, tail).dropped()],
        4 => vec![down(first, gap).dropped()],
        5 => vec![down(first, gap).delayed(late_ms)],
        6 => vec![down(first, gap).duplicated(late_ms)],
        // The first change is acknowledged only after the second has been sent, and lost.
        7 => vec![
            up.delayed(late_ms / 3),
            down(first + gap, tail + scene.ticks(late_ms / 3)).dropped(),
        ],
        _ => Vec::new(),
    };
    for harm in harms {
        scene.lay(harm);
    }
}
