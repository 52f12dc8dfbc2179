//! What the people round a real server do.

use super::scene::Scene;
use crate::base::Hex;
use crate::contract::ServerProfile;
use crate::net::{Effect, Live, Parting, Span, Step};

const WAYS: [Parting; 4] = [
    Parting::Leave,
    Parting::Close,
    Parting::Reset,
    Parting::Vanish,
];
/// A match is played past a timeout only if that is no longer than this.
const LONGEST_TIMEOUT_MS: u32 = 15_000;
/// How long it goes on after the timeout.
const PAST_TIMEOUT_MS: u32 = 1000;
/// An 8-bit counter comes round within these, at 15 frames a second or more.
const LONG_MATCH_MS: u32 = 14_000;
const LONG_MATCH_FRAMES: u32 = 270;
/// The age of a match with much to catch up on, and an absence that outlasts a short history.
const OLD_MATCH_MS: u32 = 5000;
const LONG_ABSENCE_MS: u32 = 8000;
const BRIEF_MS: u32 = 150;
const SPELL_MS: u32 = 1000;
/// So many rejoins or rooms in a row use up whatever is never given back.
const MANY_TIMES: u32 = 10;
const DAMAGED_MESSAGES: u32 = 150;
/// The cases of damage from this one on have another room beside them, if there can be one.
const FIRST_WITH_BYSTANDERS: usize = 4;
/// A scanner's request, and the start of a message that claims to be huge in either byte order.
const GREETINGS: [&[u8]; 3] = [
    b"",
    b"GET / HTTP/1.1\r\nHost: a\r\n\r\n",
    b"\x7f\xff\xff\x7f\x01",
];

fn live(live: Live) -> Step {
    Step::new(Effect::Live(live))
}

fn has(scene: &Scene<'_>, test: fn(&Live) -> bool) -> bool {
    scene.all().filter_map(Step::live).any(test)
}

fn has_rooms(scene: &Scene<'_>) -> bool {
    has(scene, |live| matches!(live, Live::Room { .. }))
}

/// Near a mark. At its limit the player is not the first, which may be the host.
fn somebody(scene: &mut Scene<'_>) -> (usize, u32) {
    let moment = scene.moment();
    let player = match scene.extreme {
        Some(version) => {
            scene.config.players - 1 - version % scene.config.players.saturating_sub(1).max(1)
        }
        None => scene.player(moment),
    };
    (player, moment.tick)
}

/// In ticks, if a match can afford to wait for it.
fn timeout(scene: &Scene<'_>) -> Option<u32> {
    let timeout = scene.netcode.timing.timeout?.0 as u32;
    (timeout <= LONGEST_TIMEOUT_MS).then(|| scene.ticks(timeout + PAST_TIMEOUT_MS))
}

fn play_until(scene: &mut Scene<'_>, tick: u32) {
    scene.lay(Step::new(Effect::Play { frames: 0 }).before(tick));
}

/// What the server does once it gives up on a connection is part of the case.
fn outlast(scene: &mut Scene<'_>, silent_from: u32) {
    if let Some(timeout) = timeout(scene) {
        play_until(scene, silent_from + timeout);
    }
}

/// The timeout passes too, in case the server never notes that a player is alive.
pub fn stay_long(scene: &mut Scene<'_>) {
    let start = scene.moment().tick;
    scene.mark(start, None);
    let ticks = scene
        .ticks(LONG_MATCH_MS)
        .max(timeout(scene).unwrap_or_default());
    scene.lay(
        Step::new(Effect::Play {
            frames: LONG_MATCH_FRAMES,
        })
        .before(start + ticks),
    );
}

pub fn depart(scene: &mut Scene<'_>) {
    const HOST: usize = WAYS.len();
    let (player, tick) = somebody(scene);
    let (players, way) = match scene.extreme {
        None => (player..player + 1, scene.rng.pick(&WAYS)),
        Some(version @ ..HOST) => (player..player + 1, WAYS[version]),
        Some(HOST) => (0..1, Parting::Close),
        Some(_) => (0..scene.config.players, Parting::Leave),
    };
    for player in players {
        scene.add(Step::new(way.into()).of(player).at(tick));
    }
    // A server may keep the seat of one who has closed, too, until its timeout.
    if scene
        .extreme
        .map_or_else(|| scene.rng.one_in(4), |version| version % 2 == 1)
    {
        outlast(scene, tick);
    }
}

pub fn rejoin(scene: &mut Scene<'_>) {
    let (player, tick) = somebody(scene);
    let brief = scene.ticks(BRIEF_MS);
    let window = ServerProfile::of(scene.netcode.hello).rejoin_window().0 as u32;
    let latest = scene.ticks(window * 9 / 10);
    let away = |scene: &mut Scene<'_>, old, first, ticks| {
        scene.add(live(Live::Rejoin { old }).of(player).during(first, ticks));
    };
    match scene.extreme {
        Some(0) => away(scene, Parting::Close, tick, brief),
        Some(1) => {
            away(scene, Parting::Vanish, tick, brief);
            outlast(scene, tick);
        }
        Some(2) => {
            away(scene, Parting::Reset, tick, latest);
            outlast(scene, tick);
        }
        Some(3) => away(
            scene,
            Parting::Vanish,
            tick,
            timeout(scene).unwrap_or(2 * latest),
        ),
        Some(4) => away(scene, Parting::Close, tick, scene.ticks(LONG_ABSENCE_MS)),
        Some(5) => {
            for time in 0..MANY_TIMES {
                away(
                    scene,
                    WAYS[1 + time as usize % 3],
                    tick + time * 4 * brief,
                    brief,
                );
            }
        }
        Some(_) => {
            let age = scene.ticks(OLD_MATCH_MS);
            scene.mark(tick, None);
            scene.lay(live(Live::Pad).during(tick, age + latest));
            away(scene, Parting::Close, tick + age, latest);
        }
        None => {
            let old = scene.rng.pick(&WAYS[1..]);
            let ticks = scene.between(1, latest);
            away(scene, old, tick, ticks);
        }
    }
}

pub fn room(scene: &mut Scene<'_>) {
    if has(scene, |live| {
        matches!(live, Live::Extra | Live::Lobby { .. })
    }) {
        return;
    }
    let tick = scene.moment().tick;
    let brief = scene.ticks(BRIEF_MS);
    let spell = scene.ticks(SPELL_MS);
    let visit = |scene: &mut Scene<'_>, way, first, ticks| {
        scene.add(live(Live::Room { way }).during(first, ticks));
    };
    match scene.extreme {
        // Two beside the first, of which one ends while the other plays.
        Some(0) => {
            visit(scene, Parting::Leave, tick, spell);
            visit(scene, Parting::Reset, tick, 2 * spell);
        }
        // After the first has finished.
        Some(1) => {
            for player in 0..scene.config.players {
                scene.add(Step::new(Effect::Leave).of(player).at(tick));
            }
            visit(scene, Parting::Close, tick + 2 * brief, brief);
        }
        Some(_) => {
            for time in 0..MANY_TIMES {
                visit(
                    scene,
                    WAYS[usize::from(time % 2 == 0)],
                    tick + time * brief,
                    brief,
                );
            }
        }
        None => {
            let way = scene.rng.pick(&WAYS);
            let ticks = scene.between(brief, spell);
            visit(scene, way, tick, ticks);
        }
    }
}

pub fn damage(scene: &mut Scene<'_>) {
    let version = scene
        .extreme
        .unwrap_or_else(|| scene.rng.index(FIRST_WITH_BYSTANDERS));
    let tick = scene.moment().tick;
    let player = scene.rng.index(scene.config.players);
    // The remainder of the seed chooses the first classic, so that each case begins with another.
    let seed = u64::from(scene.rng.range(0..=9999)) * 40 + version as u64;
    let effect = Effect::Damage {
        count: DAMAGED_MESSAGES,
        keep: scene.rng.pick(&[0, 0, 1, 2, 4]),
        seed,
    };
    let span = Span::lasting(tick + 1, 1).on(Some(player), Some(scene.host()));
    if scene.add(span.with(effect)) && version >= FIRST_WITH_BYSTANDERS {
        scene.lay(
            live(Live::Room {
                way: Parting::Leave,
            })
            .during(tick, 2),
        );
    }
}

pub fn lobby(scene: &mut Scene<'_>) {
    if scene.config.players < 2 || has_rooms(scene) {
        return;
    }
    let way = WAYS[scene.extreme.unwrap_or_else(|| scene.rng.index(WAYS.len()))];
    let last_but_one = scene.config.players - 2;
    let player = match scene.extreme {
        Some(version) => [last_but_one, 0][version % 2],
        None => scene.rng.index(last_but_one + 1),
    };
    scene.lay(live(Live::Lobby { way }).of(player));
}

pub fn stranger(scene: &mut Scene<'_>) {
    let (greeting, way) = match scene.extreme {
        Some(0) => (0, Parting::Vanish),
        Some(1) => (0, Parting::Close),
        Some(2) => (1, Parting::Reset),
        Some(_) => (2, Parting::Vanish),
        None => (scene.rng.index(GREETINGS.len()), scene.rng.pick(&WAYS[1..])),
    };
    let tick = if scene.config.clean_start {
        scene.moment().tick
    } else {
        scene.extent().start
    };
    let says = Hex(GREETINGS[greeting].to_vec());
    scene.add(live(Live::Stranger { says, way }).at(tick));
}

pub fn extra(scene: &mut Scene<'_>) {
    let tick = scene.moment().tick;
    if !has_rooms(scene) && scene.add(live(Live::Extra).at(tick)) && scene.extreme.is_some() {
        play_until(scene, tick + scene.ticks(SPELL_MS));
    }
}

pub fn forge(scene: &mut Scene<'_>) {
    let (player, tick) = somebody(scene);
    if scene.config.players > 1 {
        scene.add(
            live(Live::Forge)
                .of(player)
                .during(tick, scene.ticks(SPELL_MS / 2)),
        );
    }
}

pub fn pad(scene: &mut Scene<'_>) {
    let ticks = scene
        .length(scene.ticks(2 * SPELL_MS))
        .max(scene.ticks(BRIEF_MS));
    let span = scene.span(ticks);
    scene.add(live(Live::Pad).during(span.first, span.ticks));
}

pub fn one_address(scene: &mut Scene<'_>) {
    scene.lay(live(Live::OneAddress));
}

pub fn rush(scene: &mut Scene<'_>) {
    scene.lay(live(Live::Rush));
}
