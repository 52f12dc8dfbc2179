//! What the network does, and the steps that nodes miss.

use super::scene::Scene;
use crate::base::Random;
use crate::net::{
    Aim, Blow, Conditions, Effect, Harm, MAX_LATENESS_MS, MAX_SLOW_PERCENT, Quarry, Span, Step,
};

/// Which of its cases at the limit has an outage everywhere. The first has one to a player, and the others
/// one from a player.
const TOTAL_OUTAGE: usize = 2;
/// Trouble that never leaves a link silent lasts for at most so long.
const LONGEST_DRIZZLE_MS: u32 = 10_000;
/// So many outages of so many ticks exhaust a count of retries that is never reset.
const MANY_FLAPS: u32 = 40;
const SHORT_FLAP: u32 = 15;
/// A far player's steady delay.
const FAR_MS: u32 = 100;
/// A packet that is this late is past any buffer.
const STALE_MS: u32 = 620;
/// A storm lasts for at least so long, and a storm or an aim goes on for up to so long after the last mark.
const SHORTEST_STORM_MS: u32 = 500;
const AFTERMATH_MS: u32 = 1500;
/// In percent of a limit.
const NEAR_THE_LIMIT: [u32; 4] = [45, 65, 80, 90];

/// One player is further off than the rest, in one direction or both.
pub fn distance(scene: &mut Scene<'_>) {
    let is_near = scene.config.latency_ms < FAR_MS;
    if !is_near || !scene.steps.is_empty() {
        return;
    }
    let far = Some(scene.config.players - 1);
    let slower = Step::new(Effect::Latency {
        delay: FAR_MS.into(),
    });
    scene.lay(slower.clone().on(far, None));
    if !scene.rng.one_in(3) {
        scene.lay(slower.on(None, far));
    }
}

pub fn outage(scene: &mut Scene<'_>) {
    let ticks = scene.length(scene.longest_outage());
    let mut span = scene.span(ticks);
    if let Some(version) = scene.extreme {
        let player = Some(scene.rng.index(scene.config.players));
        span = match version {
            0 => span.on(None, player),
            TOTAL_OUTAGE => span.on(None, None),
            _ => span.on(player, None),
        };
    } else if span.from != span.to && !scene.is_gentle && scene.rng.one_in(5) {
        scene.lay(span.on(span.to, span.from).dropped());
    }
    scene.add(span.dropped());
}

/// A player falls further behind each time, up to where it may be dropped. Once it has been that far, a drop is
/// excused for good, so the short spells come first.
pub fn near_the_lag_limit(scene: &mut Scene<'_>) {
    let Some(limit_ms) = scene.netcode.max_lag_ms() else {
        return;
    };
    let excused = scene.ticks(limit_ms / 2).saturating_sub(scene.round_trip());
    let player = scene.config.players - 1;
    let mut first = scene.extent().end;
    for percent in NEAR_THE_LIMIT {
        let span = Span::lasting(first, (excused * percent / 100).max(1));
        let stride = span.ticks + scene.ticks(2 * AFTERMATH_MS);
        scene.lay(
            Step::new(Effect::Pause)
                .of(player)
                .during(first, span.ticks),
        );
        scene.lay(
            span.during(first + stride, span.ticks)
                .on(None, Some(player))
                .dropped(),
        );
        first += 2 * stride;
    }
    scene.is_complete = true;
}

/// One of the first packets of each link is lost: at its limit the first up, and then each of the first three down.
pub fn first_packets(scene: &mut Scene<'_>) {
    let server = Some(scene.host());
    for player in (0..scene.config.players).map(Some) {
        let (is_up, packet) = match scene.extreme {
            Some(0) => (true, 0),
            Some(version) => (false, version as u32 - 1),
            None => (scene.rng.one_in(3), scene.rng.range(0..=5)),
        };
        let step = Step::new(Effect::HandshakeDrop { packet });
        scene.lay(if is_up {
            step.on(player, server)
        } else {
            step.on(server, player)
        });
    }
}

/// Packets are lost, and then so is the request to repair them, and perhaps the repair.
pub fn crossfire(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let mut ends = scene.partners(moment);
    scene.rng.shuffle(&mut ends);
    let mut first = moment.tick;
    for _ in 0..scene.rng.range(2..=3) {
        let ticks = scene.between(2, 30);
        scene.add(
            Span::lasting(first, ticks)
                .on(Some(ends[0]), Some(ends[1]))
                .dropped(),
        );
        first += ticks + scene.rng.range(0..=scene.round_trip() / 2);
        ends.reverse();
    }
}

fn lateness_ms(scene: &mut Scene<'_>) -> u32 {
    if scene.extreme.is_some() {
        MAX_LATENESS_MS
    } else if scene.rng.one_in(if scene.is_gentle { 2 } else { 4 }) {
        scene.rng.range(STALE_MS..=MAX_LATENESS_MS)
    } else {
        scene.between(scene.netcode.timing.tick.0 as u32, MAX_LATENESS_MS)
    }
}

pub fn delay(scene: &mut Scene<'_>) {
    let ticks = scene.length(scene.ticks(MAX_LATENESS_MS));
    let span = scene.span(ticks);
    let late_ms = lateness_ms(scene);
    // What is late does its harm as it arrives.
    if scene.add(span.delayed(late_ms)) && scene.rng.one_in(2) {
        scene.mark(span.first + scene.ticks(late_ms), span.to);
    }
}

pub fn copies(scene: &mut Scene<'_>) {
    let ticks = scene.length(scene.ticks(2 * MAX_LATENESS_MS));
    let mut span = scene.span(ticks);
    // Netcode that answers each copy doubles its traffic with each round trip of this.
    let is_flood = scene.extreme == Some(1);
    if is_flood {
        span = Span::lasting(scene.extent().start, ticks);
    }
    // A server's few cases must not leave it to chance whether the server gets any.
    if scene.extreme.is_some() && scene.netcode.hello.server.is_some() {
        span = span.on(None, None);
    }
    let late_ms = if is_flood || scene.rng.one_in(4) {
        0
    } else {
        lateness_ms(scene)
    };
    if scene.add(span.duplicated(late_ms)) && scene.rng.one_in(2) {
        scene.mark(span.first + scene.ticks(late_ms), span.to);
    }
}

/// Outages come again and again: many short ones, or a few that are as long as they may be.
pub fn flapping(scene: &mut Scene<'_>) {
    let longest = scene
        .longest_outage()
        .min(scene.ticks(LONGEST_DRIZZLE_MS / 4));
    let outage = match scene.extreme {
        Some(0) => longest.min(SHORT_FLAP),
        Some(_) => (longest * 4 / 5).max(1),
        None => scene.between(1, longest.min(2 * SHORT_FLAP)),
    };
    let gap = if scene.extreme == Some(0) {
        SHORT_FLAP
    } else {
        scene.between(1, 2 * outage)
    };
    let times = if scene.extreme == Some(0) {
        MANY_FLAPS
    } else {
        scene.rng.range(3..=8)
    };
    let tick_ms = scene.netcode.timing.tick.0 as u32;
    let network = Conditions {
        blackout_ms: outage * tick_ms,
        blackout_every_ms: (outage + gap) * tick_ms,
        ..Conditions::default()
    };
    let mut span = scene.span((outage + gap) * times);
    // A count that is never reset may be on any node.
    if scene.extreme.is_some() {
        span = span.on(None, None);
    }
    scene.add(span.in_weather(network, 0));
}

/// Most packets are lost, and perhaps the rest are slow, which leaves many holes at once.
pub fn trickle(scene: &mut Scene<'_>) {
    let longest = scene.ticks(LONGEST_DRIZZLE_MS);
    let ticks = scene.length(longest).max(scene.ticks(SHORTEST_STORM_MS));
    let mut span = scene.span(ticks);
    let mut network = Conditions::lossy(scene.rng.pick(&[0.6, 0.8, 0.95]));
    if scene
        .extreme
        .map_or_else(|| scene.rng.one_in(2), |version| version == 0)
    {
        network.loss = 0.5;
        network.delay_ms = scene.rng.pick(&[300, 500, 800]);
        span = span.on(span.from.filter(|_| scene.is_gentle), None);
    }
    let seed = scene.rng.u32();
    scene.add(span.in_weather(network, seed));
}

fn miss_steps(scene: &mut Scene<'_>, effect: Effect, ticks: u32) {
    let moment = scene.moment();
    let ticks = scene.stretch(moment, ticks);
    let step = Step::new(effect).during(ticks.start, ticks.len() as u32);
    let is_host = scene
        .extreme
        .map_or_else(|| scene.rng.one_in(4), |version| version == 1);
    // Some roles never pause their server.
    if !is_host || !scene.add(step.clone().of(scene.host())) {
        let node = scene.guest(moment);
        scene.add(step.of(node));
    }
}

pub fn pause(scene: &mut Scene<'_>) {
    let ticks = scene.length(scene.longest_outage());
    miss_steps(scene, Effect::Pause, ticks);
}

/// At its limit, the node loses more time than any timeout.
pub fn slow(scene: &mut Scene<'_>) {
    let longest = (4 * scene.longest_outage()).min(scene.ticks(LONGEST_DRIZZLE_MS));
    let ticks = scene.length(longest).max(scene.ticks(SHORTEST_STORM_MS));
    let any = scene.rng.pick(&[10, 50, MAX_SLOW_PERCENT]);
    let percent = if scene.extreme.is_some() {
        MAX_SLOW_PERCENT
    } else {
        any
    };
    miss_steps(scene, Effect::Slow { percent }, ticks);
}

/// The whole scene, and the answers to the last thing in it.
fn everywhere(scene: &mut Scene<'_>, shortest_ms: u32) -> Span {
    let extent = scene.extent();
    let first = scene.before(extent.start, scene.round_trip());
    let aftermath = scene.between(2 * scene.round_trip() + 4, scene.ticks(AFTERMATH_MS));
    let ticks = (extent.end - first + aftermath).max(scene.ticks(shortest_ms));
    let from = scene.is_gentle.then(|| scene.host());
    Span::lasting(first, ticks).on(from, None)
}

pub fn any_weather(rng: &mut Random, keeps_order: bool) -> Conditions {
    Conditions {
        jitter_ms: if keeps_order {
            0
        } else {
            rng.pick(&[0, 30, 150])
        },
        reorder: if keeps_order {
            0.0
        } else {
            rng.pick(&[0.0, 0.1, 0.3])
        },
        loss: rng.pick(&[0.05, 0.2, 0.3, 0.5]),
        burst: rng.pick(&[0.0, 0.0, 0.05]),
        burst_length: 6,
        duplicate: rng.pick(&[0.0, 0.2, 0.5]),
        ..Conditions::default()
    }
}

pub fn storm(scene: &mut Scene<'_>) {
    let mut span = everywhere(scene, SHORTEST_STORM_MS);
    if scene.rng.one_in(3) {
        let moment = scene.moment();
        span = scene.links(moment).during(span.first, span.ticks);
    }
    let keeps_order = scene.is_gentle && !scene.rng.one_in(3);
    let network = any_weather(scene.rng, keeps_order);
    let seed = scene.rng.u32();
    scene.lay(span.in_weather(network, seed));
}

/// Packets overtake each other on every link, and in the second version some are lost too.
pub fn disorder(scene: &mut Scene<'_>) {
    let network = Conditions {
        jitter_ms: 200,
        reorder: 0.3,
        duplicate: 0.2,
        loss: if scene.extreme == Some(0) { 0.0 } else { 0.25 },
        ..Conditions::default()
    };
    let seed = scene.rng.u32();
    let span = everywhere(scene, LONGEST_DRIZZLE_MS / 4);
    scene.lay(span.in_weather(network, seed));
}

pub fn any_aim(at: Quarry, blows: &[Blow], rng: &mut Random) -> Harm {
    let count = rng.range(1..=3) as usize;
    Harm::Aimed(Aim {
        at,
        percent: if at == Quarry::News {
            rng.pick(&[15, 30, 60])
        } else {
            50
        },
        blows: rng.some_of(blows, count),
        seed: rng.u32().into(),
    })
}

pub fn aim(scene: &mut Scene<'_>) {
    let span = everywhere(scene, SHORTEST_STORM_MS);
    let harm = any_aim(Quarry::News, &Blow::ALL, scene.rng);
    scene.lay(span.harmed_by(harm));
}
