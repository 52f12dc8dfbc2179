//! Players are cut off for longer than the timeout, or lose their connections and rejoin.

use super::inputs::all_busy;
use super::machines;
use super::scene::{LONGEST_STEP, Mark, OUTAGE_WITH_NO_TIMEOUT_MS, Scene};
use crate::contract::{Hello, MatchConfig};
use crate::net::{Effect, Ms, NodeId, Span, Step, Ticks, Way, time_to_rejoin};
use crate::roles::matches::{MatchRole, long_outages};

/// Where the timeout is longer than this, only the cases at the limit wait for it.
const USUAL_TIMEOUT: Ms = Ms(30_000);
/// A player who is only just in time has this to spare, for a silence before the cut, or a far link.
const SPARE: Ms = Ms(300);
/// A case goes on for so long after a timer is due.
const AFTER_A_TIMER: Ms = Ms(1000);
const BRIEF: Ms = Ms(100);
/// Long enough to be back, and to play a little.
const BETWEEN_ABSENCES: Ms = Ms(3000);
/// A counter that is this stale takes longer than any deadline to be overtaken.
const OLD_MATCH: Ms = Ms(60_000);
const HANDSHAKE_ROUND_TRIPS: u32 = 3;
/// Of so many absences, one is long, and of so many, one is too long.
const ABSENCES_PER_LONG_ONE: u32 = 10;
const ABSENCES_PER_LATE_ONE: u32 = 25;

fn ticks(scene: &Scene<'_>, time: Ms) -> u32 {
    scene.netcode.timing.ticks(time).0.clamp(1, LONGEST_STEP)
}

/// A player who is not the host, and a tick near a mark.
fn absentee(scene: &mut Scene<'_>) -> Option<(usize, u32)> {
    let moment = scene.moment();
    let last = scene.config.players - 1;
    let mut player = scene.player(moment);
    if player == scene.host() {
        player = last;
    }
    // Only one who has connected can be cut.
    let joins = scene
        .drafts
        .iter()
        .find(|step| step.effect == Effect::Join && step.node() == Some(NodeId(player)));
    let connected = joins.map_or(0, |step| {
        step.time.end().0 + HANDSHAKE_ROUND_TRIPS * scene.round_trip()
    });
    (player != scene.host()).then_some((player, moment.tick.max(connected)))
}

/// One direction of a player's links is dead for longer than the timeout, or both are.
pub fn cut_off(scene: &mut Scene<'_>) {
    let timeout = scene.netcode.timing.timeout.unwrap_or(Ms::NEVER);
    let shortest = ticks(scene, timeout) + 1;
    if shortest > LONGEST_STEP / 2 || (scene.extreme.is_none() && timeout > USUAL_TIMEOUT) {
        return;
    }
    let Some((player, first)) = absentee(scene) else {
        return;
    };
    let window = scene.netcode.comeback.window.unwrap_or_default();
    let length = match scene.extreme {
        // Every timeout fires, and the packets that come afterwards find the player gone.
        Some(0..=2) => shortest + ticks(scene, AFTER_A_TIMER / 2),
        // So does the timeout of one who learns of it only by the silence that follows.
        Some(_) => ticks(scene, timeout * 2 + window + AFTER_A_TIMER),
        None => shortest + scene.between(1, shortest) - 1,
    };
    let span = Span::lasting(first, length);
    let ways = [span.on(None, Some(player)), span.on(Some(player), None)];
    let chosen = match scene.extreme.unwrap_or_else(|| scene.rng.index(3)) {
        0 => &ways[..1],
        1 | 3 => &ways[1..],
        _ => &ways[..],
    };
    for way in chosen {
        scene.add(way.dropped());
    }
}

/// Other trouble makes a deaf peer's links fall silent one by one. It then tells the rest that one of them has
/// gone, and they cannot know better. So in such a case, it is cut off both ways.
pub fn silence_the_deaf<R: MatchRole>(config: MatchConfig, steps: &mut Vec<Step>, hello: &Hello) {
    let terms = R::terms(hello);
    let outages = long_outages::<R>(config, steps, terms);
    let is_uneven = |step: &&Step| {
        step.is_trouble()
            || step.changes_company()
            || matches!(step.effect, Effect::Latency { .. } | Effect::Frames { .. })
    };
    let has_a_third = config.players + config.spectators > 2;
    if terms.has_server || !has_a_third || steps.iter().filter(is_uneven).count() == outages.len() {
        return;
    }
    for (index, player) in outages {
        let mute = steps[index].clone().on(Some(player.0), None);
        if !steps.contains(&mute) {
            steps.push(mute);
        }
    }
}

pub fn resume(scene: &mut Scene<'_>) {
    rejoin(scene, Way::Resume);
}

pub fn restart(scene: &mut Scene<'_>) {
    rejoin(scene, Way::Restart);
}

/// When the others see a connection close.
#[derive(Clone, Copy)]
enum Close {
    AtOnce,
    AfterTheReturn,
    Never,
}

/// The longest absence that is in time.
fn latest(scene: &Scene<'_>) -> u32 {
    let timing = scene.netcode.timing;
    let Some(window) = scene.netcode.comeback.window else {
        return ticks(scene, OUTAGE_WITH_NO_TIMEOUT_MS.into());
    };
    let round_trip =
        timing.time(Ticks(scene.round_trip())) + (timing.longest_step() - timing.tick) * 2;
    ticks(
        scene,
        timing
            .earliest_expiry(window)
            .saturating_sub(time_to_rejoin(round_trip) + SPARE),
    )
}

/// Returns the tick at which the player gets its new connection.
fn away(
    scene: &mut Scene<'_>,
    way: Way,
    player: usize,
    first: u32,
    length: u32,
    close: Close,
) -> u32 {
    let trip = scene.round_trip();
    let closed = match close {
        Close::AtOnce => Some(0),
        // At its limit, any handshake is over by then.
        Close::AfterTheReturn if scene.extreme.is_some() => {
            Some(length + 4 * trip + ticks(scene, AFTER_A_TIMER / 2))
        }
        Close::AfterTheReturn => Some(length + trip / 2 + scene.between(1, 6 * trip)),
        Close::Never => None,
    };
    let closed = closed.map(Ticks);
    if scene.add(
        Step::new(Effect::Rejoin { way, closed })
            .of(player)
            .during(first, length),
    ) {
        // Its handshake takes a few trips.
        let trips = scene.rng.range(1..=4);
        scene.mark(first + length + trips * trip / 2, Some(player));
    }
    first + length
}

/// A packet or a few of a rejoiner's handshake are lost, in one direction.
fn lose_an_answer(scene: &mut Scene<'_>, player: usize, back: u32) {
    let trip = scene.round_trip();
    let span = Span::lasting(
        back + scene.rng.range(0..=2 * trip),
        scene.between(1, 2 * trip + 4),
    );
    let [from, to] = scene
        .rng
        .pick(&[[None, Some(player)], [Some(player), None]]);
    scene.lay(span.on(from, to).dropped());
}

/// While a player is away, the others move and act, a setting changes, and somebody comes or goes.
fn change_the_world(
    scene: &mut Scene<'_>,
    absent: usize,
    tick: u32,
    has_joiner: bool,
    has_leaver: bool,
) {
    let mut others = (1..scene.config.players)
        .rev()
        .filter(|&player| player != absent);
    for (is_wanted, effect) in [(has_leaver, Effect::Leave), (has_joiner, Effect::Join)] {
        if let Some(other) = others.next().filter(|_| is_wanted) {
            scene.lay(Step::new(effect).of(other).at(tick));
        }
    }
    for step in all_busy(
        &scene.config,
        tick..tick + ticks(scene, BRIEF),
        None,
        scene.direction,
    ) {
        if step.node() != Some(NodeId(absent)) {
            scene.lay(step);
        }
    }
    scene.lay(
        Step::new(Effect::Push)
            .of(usize::from(absent == 0))
            .at(tick),
    );
    if !scene.netcode.has_legs() {
        machines::change_each(scene, tick);
    }
}

/// Where there are legs, everyone moves and acts in one before the first absence, and in one after the last. Whatever
/// is counted on each connection then has a stale value, and is used again.
pub fn surround_with_play(config: &MatchConfig, steps: &mut Vec<Step>, length: u32) {
    let Some(end) = steps.iter().map(Step::reach).max() else {
        return;
    };
    for first in steps.iter_mut().filter_map(|step| step.time.first_mut()) {
        *first += Ticks(length);
    }
    let after = end.0 + length;
    steps.extend([length, after].map(|tick| Step::new(Effect::Rest).before(tick)));
    steps.extend(all_busy(config, 0..length, None, 1));
    steps.extend(all_busy(config, after..after + length, None, -1));
}

fn play_until(scene: &mut Scene<'_>, tick: u32) {
    scene.lay(Step::new(Effect::Play { frames: 0 }).before(tick));
}

fn rejoin(scene: &mut Scene<'_>, way: Way) {
    let Some((player, first)) = absentee(scene) else {
        return;
    };
    let timeout = scene.netcode.timing.timeout.unwrap_or_default();
    let window = scene.netcode.comeback.window;
    // By then, every timer that the cut has started is due.
    let all_timers = ticks(scene, timeout + window.unwrap_or_default() + AFTER_A_TIMER);
    let latest = latest(scene);
    let brief = ticks(scene, BRIEF);
    let any_close = scene
        .rng
        .pick(&[Close::AtOnce, Close::AfterTheReturn, Close::Never]);
    match scene.extreme {
        // A real program is back well within its timeout, since it also takes time to start.
        None if scene.netcode.hello.is_of_real_programs() => {
            let length = scene.between(
                1,
                (scene.longest_outage() / 2).min(ticks(scene, AFTER_A_TIMER)),
            );
            away(scene, way, player, first, length, Close::Never);
        }
        None => {
            let length = if window.is_some() && scene.rng.one_in(ABSENCES_PER_LATE_ONE) {
                scene.between(latest, all_timers)
            } else if scene.rng.one_in(ABSENCES_PER_LONG_ONE) {
                scene.between(brief, latest)
            } else {
                scene.length(latest)
            };
            let ticks = scene.stretch(
                Mark {
                    tick: first,
                    node: None,
                },
                length,
            );
            let back = away(
                scene,
                way,
                player,
                ticks.start,
                ticks.len() as u32,
                any_close,
            );
            if scene.rng.one_in(3) {
                lose_an_answer(scene, player, back);
            }
        }
        Some(0) => _ = away(scene, way, player, first, brief, Close::AfterTheReturn),
        // The old connection's timers fire after the player is back.
        Some(version @ (1 | 2)) => {
            away(
                scene,
                way,
                player,
                first,
                brief,
                [Close::AtOnce, Close::Never][version - 1],
            );
            play_until(scene, first + all_timers);
        }
        Some(3) => _ = away(scene, way, player, first, latest, Close::AtOnce),
        Some(4) => {
            _ = away(
                scene,
                way,
                player,
                first,
                latest.min(ticks(scene, timeout + AFTER_A_TIMER)),
                Close::Never,
            )
        }
        Some(5) => _ = away(scene, way, player, first, all_timers, any_close),
        // Twice, and for longer in all than one absence may last.
        Some(6) => {
            let length = (latest * 3 / 4).max(1);
            let back = away(scene, way, player, first, length, Close::AtOnce);
            let again = back + ticks(scene, BETWEEN_ABSENCES) + 4 * scene.round_trip();
            scene.lay(Step::new(Effect::Rest).before(again));
            away(scene, way, player, again, length, Close::AtOnce);
        }
        // It is cut again at each stage of its rejoining.
        Some(7) => {
            let mut tick = first;
            for trips in 1..=4 {
                tick = away(scene, way, player, tick, 1, any_close)
                    + trips * scene.round_trip() / 2
                    + 1;
            }
        }
        // Two are away at once, and the first to go is the last to come back.
        Some(8) => {
            let other = if player + 1 < scene.config.players {
                player + 1
            } else {
                player.saturating_sub(1)
            };
            away(scene, way, player, first, 4 * brief, Close::AtOnce);
            away(scene, way, other, first + brief, brief, Close::AtOnce);
        }
        // Much happens that it must be told of afterwards, and in the last of these it is too late.
        Some(version @ 9..=11) => {
            let eventful = ticks(scene, BETWEEN_ABSENCES / 2).min(latest);
            let length = if version == 11 { all_timers } else { eventful };
            let back = away(scene, way, player, first, length, any_close);
            let meanwhile = back - eventful.min(length) / 2;
            change_the_world(scene, player, meanwhile, version != 9, version != 11);
        }
        // The second absence meets whatever the first has left running.
        Some(version @ (12 | 13)) => {
            let close = [Close::Never, Close::AtOnce][version - 12];
            let length = (latest / 2).min(all_timers / 3).max(1);
            let again = away(scene, way, player, first, length, close) + all_timers;
            away(scene, way, player, again, length, close);
        }
        Some(_) => {
            scene.lead = ticks(scene, OLD_MATCH);
            away(scene, way, player, first, brief, any_close);
        }
    }
}
