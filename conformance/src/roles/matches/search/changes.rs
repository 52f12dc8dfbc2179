//! Changes to a replica's world, and its players' commands. The runner does not know what any of them means, so
//! it relies on the picks: changes that share one tend to meet on one entity, and may undo each other.

use super::scene::{Mark, Scene};
use super::{comings, troubles};
use crate::net::{Changes, Conditions, Effect, MAX_CHANGES_PER_STEP, Span, Step};

const LONGEST_RUN: u32 = 60;
/// Each of these is just past a usual size of a pool, a mask, a packet or a counter.
const FLOODS: [u32; 6] = [17, 33, 65, 130, 256, MAX_CHANGES_PER_STEP];
/// Longer than any history of baselines.
const LONG_OUTAGE_MS: u32 = 15_000;
const LONGEST_FLOODED_MS: u32 = 4000;
const LONGEST_QUIET_MS: u32 = 30_000;
/// A server sends what has changed within about so long.
pub const SENDING_MS: u32 = 120;

/// Adds a change of the scene's palette, at this tick or soon after. A command is the moment's player's, if it has one.
fn lay(scene: &mut Scene<'_>, moment: Mark, pick: u32) {
    let (is_command, what) = scene.palette.any_kind(scene.rng);
    let step = Step::new(Effect::Change(Changes::one(Some(what), pick)));
    let step = if is_command {
        step.of(scene.player(moment))
    } else {
        step
    };
    lay_at(scene, step, moment.tick);
}

fn lay_at(scene: &mut Scene<'_>, step: Step, mut tick: u32) {
    let is_taken = |scene: &Scene<'_>, tick| {
        scene.drafts.iter().any(|other| {
            other.changes().is_some() && other.time.first().is_some_and(|first| first.0 == tick)
        })
    };
    while scene.palette.is_one_at_a_time && is_taken(scene, tick) {
        tick += 1;
    }
    scene.lay(step.during(tick, 1));
}

fn lay_any(scene: &mut Scene<'_>, moment: Mark) {
    let pick = scene.palette.any_pick(scene.rng);
    lay(scene, moment, pick);
}

fn at(tick: u32) -> Mark {
    Mark { tick, node: None }
}

/// A step of the declared kind with this number, which counts round the changes and then the commands.
pub fn of_kind(scene: &mut Scene<'_>, number: usize, changes: Changes) -> Step {
    let (is_command, what) = scene.palette.declared(number);
    let step = Step::new(Effect::Change(Changes {
        what: Some(what),
        ..changes
    }));
    if is_command {
        step.of(scene.player(at(0)))
    } else {
        step
    }
}

/// A world may start empty, and most changes need something to work on. What makes entities is often declared first.
pub fn populate(scene: &mut Scene<'_>) {
    let mut tick = scene.extent().start;
    for round in 0..scene.rng.range(1..=3) {
        let number = if round == 0 {
            0
        } else {
            scene.rng.u32() as usize
        };
        for _ in 0..scene.rng.range(1..=4) {
            let pick = scene.palette.any_pick(scene.rng);
            let step = of_kind(scene, number, Changes::one(None, pick));
            // A command would end the rules that a palette of single changes is for.
            if step.node().is_none() || !scene.palette.is_one_at_a_time {
                lay_at(scene, step, tick);
            }
            tick += scene.rng.range(0..=1);
        }
    }
    // What follows may come before the players know of these, or after the server knows that they do.
    let later = scene.between(1, 3 * scene.round_trip() + scene.ticks(SENDING_MS));
    scene.mark(tick + later, None);
}

fn gap(scene: &mut Scene<'_>) -> u32 {
    let sending = scene.ticks(SENDING_MS);
    let farther = scene.rng.range(1..=sending + scene.round_trip());
    scene.rng.pick(&[0, 0, 0, 1, 1, 2, farther, farther])
}

/// A few in one tick and its neighbours, often with one pick.
pub fn bunch(scene: &mut Scene<'_>) {
    let mut moment = scene.moment();
    let shared = scene.palette.any_pick(scene.rng);
    scene.mark(moment.tick, moment.node);
    for _ in 0..scene.rng.range(1..=6) {
        if scene.rng.one_in(3) {
            lay_any(scene, moment);
        } else {
            lay(scene, moment, shared);
        }
        moment.tick += gap(scene);
    }
    scene.mark(moment.tick, moment.node);
}

/// Many, often while packets overtake each other throughout.
pub fn run(scene: &mut Scene<'_>) {
    let first = scene.moment().tick;
    let mut tick = first;
    for _ in 0..scene.between(8, LONGEST_RUN) {
        lay_any(scene, at(tick));
        tick += gap(scene);
    }
    scene.mark(tick, None);
    if scene.may_harm && scene.rng.one_in(2) {
        let network = Conditions {
            jitter_ms: scene.rng.pick(&[60, 200, 500]),
            reorder: 0.3,
            duplicate: 0.3,
            loss: scene.rng.pick(&[0.0, 0.1, 0.3]),
            ..Conditions::default()
        };
        let from = scene.is_gentle.then(|| scene.host());
        let span = Span::lasting(
            first,
            tick - first + scene.ticks(SENDING_MS) + scene.round_trip(),
        );
        let seed = scene.rng.u32();
        scene.lay(span.on(from, None).in_weather(network, seed));
    }
}

/// A player gets a change, and the server never hears so. Another with the same pick may undo it, which leaves no
/// difference from the baseline. Or the player misses the second, or both.
pub fn reversal(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let pick = scene.palette.any_pick(scene.rng);
    let [player, server] = [scene.player(moment), scene.host()].map(Some);
    let trip = scene.round_trip() + scene.ticks(SENDING_MS);
    let mut last = moment.tick;
    lay(scene, moment, pick);
    for _ in 0..scene.rng.pick(&[1, 1, 2, 3]) {
        last += scene.rng.range(trip / 2..=trip);
        lay(
            scene,
            Mark {
                tick: last,
                ..moment
            },
            pick,
        );
    }
    let length = match scene.extreme {
        Some(_) => scene.ticks(LONG_OUTAGE_MS).min(scene.longest_outage()),
        None => last - moment.tick + scene.between(1, 2 * trip),
    };
    let whole = Span::lasting(moment.tick, length);
    let way = scene.extreme.unwrap_or_else(|| scene.rng.index(4)) % 4;
    if way != 3 {
        scene.add(whole.on(player, server).dropped());
    }
    match way {
        1 => {
            _ = scene.lay(
                Span::lasting(last, (moment.tick + length).saturating_sub(last).max(1))
                    .on(server, player)
                    .dropped(),
            )
        }
        2 | 3 => _ = scene.add(whole.on(server, player).dropped()),
        _ => {}
    }
    // A history that counts changes, and not time, runs out only if they go on.
    if scene.extreme.is_some() && scene.rng.one_in(2) {
        let number = 1 + scene.rng.u32() as usize;
        let steady = Changes {
            stride: scene.rng.range(0..=1),
            ..Changes::one(None, pick / 2 + 1)
        };
        let step = of_kind(scene, number, steady);
        scene.lay(step.during(last + 1, length.min(MAX_CHANGES_PER_STEP)));
    }
}

/// Just before and after each end of whatever else happens, and within it.
pub fn at_the_edges(scene: &mut Scene<'_>) {
    let events = scene
        .drafts
        .iter()
        .filter(|step| step.is_trouble() || step.changes_company());
    let events = Vec::from_iter(
        events.filter_map(|step| Some((step.time.first()?.0, step.time.end().0, step.node()))),
    );
    let trip = scene.round_trip();
    for (first, end, node) in events {
        let pick = scene.palette.any_pick(scene.rng);
        let near = [
            scene.before(first, 1),
            scene.before(first, trip / 2 + 1),
            first,
            first.midpoint(end),
            end - 1,
            end,
        ];
        // A handshake takes a few trips.
        let after = (0..4).map(|trips| end + trips * trip / 2 + 1);
        for tick in near.into_iter().chain(after) {
            if scene.rng.one_in(3) {
                let tick = tick + scene.rng.pick(&[0, 0, 1]);
                lay(
                    scene,
                    Mark {
                        tick,
                        node: node.map(|node| node.0),
                    },
                    pick,
                );
            }
        }
    }
}

/// Enough of one kind to pass a datagram, a pool or a byte. Then some packets are lost, or a player joins.
pub fn flood(scene: &mut Scene<'_>) {
    // A large world makes every tick dear.
    if scene.lead.max(scene.extent().len() as u32) > scene.ticks(LONGEST_FLOODED_MS) {
        return;
    }
    let first = scene.moment().tick;
    let total = if scene.extreme.is_some() {
        MAX_CHANGES_PER_STEP
    } else {
        scene.rng.pick(&FLOODS)
    };
    // Every other case at the limit has the first kind, which may well make entities.
    let number = match scene.extreme {
        Some(version) => (version % 2) * version.div_ceil(2),
        None => scene.rng.u32() as usize,
    };
    let count = if scene.palette.is_one_at_a_time {
        1
    } else {
        scene.rng.pick(&[total, total, total / 8, 1])
    };
    let changes = Changes {
        count,
        stride: scene.rng.pick(&[0, 1, 1]),
        ..Changes::one(None, scene.rng.range(0..=3))
    };
    let step = of_kind(scene, number, changes).during(first, total.div_ceil(count));
    let end = step.time.end().0;
    scene.add(step);
    if scene.extreme.is_some() {
        scene.mark(end + 2 * scene.round_trip(), None);
        let sequels: [fn(&mut Scene<'_>); 4] =
            [comings::join, brief_outage, troubles::storm, bunch];
        scene.rng.pick(&sequels)(scene);
    }
}

/// Two kinds take turns for hundreds of ticks, which uses up ids and numbers without filling the world.
pub fn churn(scene: &mut Scene<'_>) {
    let first = scene.moment().tick;
    let second = 1 + scene.extreme.unwrap_or(0);
    let count = scene.rng.pick(&[1, 1, 3]);
    let lag = scene.rng.pick(&[0, 1, 8]);
    for (number, start) in [(0, first), (second, first + lag)] {
        let changes = Changes {
            count,
            stride: scene.rng.range(0..=1),
            ..Changes::one(None, scene.rng.range(0..=3))
        };
        let step = of_kind(scene, number, changes);
        scene.add(step.during(start, MAX_CHANGES_PER_STEP / count));
    }
    if scene.rng.one_in(2) {
        troubles::storm(scene);
    }
}

/// Nothing changes for a long time, and then something does, or a player joins.
pub fn quiet(scene: &mut Scene<'_>) {
    bunch(scene);
    let longest = scene.ticks(LONGEST_QUIET_MS);
    let length = if scene.extreme.is_some() {
        longest
    } else {
        scene.between(longest / 16 + 1, longest)
    };
    scene.start_afresh(length);
    if scene.extreme.is_none_or(|version| version % 4 != 3) {
        comings::join(scene);
    }
    if scene.rng.one_in(2) {
        bunch(scene);
    }
}

fn brief_outage(scene: &mut Scene<'_>) {
    let ticks = scene.between(1, 4 * scene.round_trip() + 8);
    let span = scene.span(ticks);
    scene.add(span.dropped());
}
