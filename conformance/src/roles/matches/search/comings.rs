//! Nodes come and go, and the match ends.

use super::scene::{Mark, Scene};
use crate::net::{Effect, Step};

/// A match need not start with fewer players.
const FEWEST_AT_THE_START: usize = 2;
/// Whoever comes or goes leaves or finds more behind in an older match. Half of those matches are up to
/// so old, and one in so many is older than its timeouts, as far as this.
const USUAL_AGE_MS: u32 = 2500;
const MATCHES_PER_OLD_ONE: u32 = 20;
const GREATEST_AGE_MS: u32 = 10_000;

fn age(scene: &mut Scene<'_>) {
    if scene
        .drafts
        .iter()
        .filter(|step| step.changes_company())
        .count()
        > 1
    {
        return;
    }
    if scene.extreme.is_some() || scene.rng.one_in(MATCHES_PER_OLD_ONE) {
        scene.lead = (3 * scene.longest_outage()).min(scene.ticks(GREATEST_AGE_MS));
    } else if scene.rng.one_in(2) {
        scene.lead = scene.rng.range(0..=scene.ticks(USUAL_AGE_MS));
    }
}

/// The others notice a node that has vanished only when they time out, so the scene may last until then.
fn mark_timeout(scene: &mut Scene<'_>, vanishes_at: u32, timeouts: u32) {
    if let Some(timeout) = scene.netcode.timing.timeout
        && !scene.netcode.has_legs()
        && (scene.extreme.is_some() || scene.rng.one_in(2))
    {
        scene.mark(vanishes_at + timeouts * scene.ticks(timeout.0 as u32), None);
        // Its seat is given up later still.
        if let (Some(window), Some(_)) = (scene.netcode.comeback.window, scene.extreme) {
            let expiry =
                vanishes_at + scene.ticks(u32::try_from((timeout + window).0).unwrap_or(u32::MAX));
            scene.lay(Step::new(Effect::Play { frames: 0 }).before(expiry));
        }
    }
}

fn has_ending(scene: &Scene<'_>) -> bool {
    scene.all().any(|step| step.effect == Effect::End)
}

fn goes(scene: &Scene<'_>, node: usize) -> bool {
    scene
        .has(&Effect::Leave, node)
        .or(scene.has(&Effect::Vanish, node))
        .is_some()
}

/// So far, the only trouble in a scene is an absence. One who joined after its own would never be away.
fn is_away(scene: &Scene<'_>, node: usize) -> bool {
    let mut absences = scene.drafts.iter().filter(|step| step.is_trouble());
    absences.any(|step| step.target.nodes().iter().any(|own| own.0 == node))
}

pub fn join(scene: &mut Scene<'_>) {
    let players = scene.config.players;
    let early =
        Vec::from_iter((1..players).filter(|&node| scene.has(&Effect::Join, node).is_none()));
    let free = Vec::from_iter(
        early
            .iter()
            .copied()
            .filter(|&node| !goes(scene, node) && !is_away(scene, node)),
    );
    // Without a clean start, player 0 may wait for the other.
    let fewest = if scene.config.clean_start {
        FEWEST_AT_THE_START
    } else {
        1
    };
    if early.len() < fewest || free.is_empty() || has_ending(scene) {
        return;
    }
    let node = scene.rng.pick(&free);
    let mut tick = scene.moment().tick;
    // It may get a seat, a slot or an id that a leaver has had.
    if scene.drafts.iter().any(Step::is_departure) && !scene.rng.one_in(3) {
        tick = scene.extent().end + scene.rng.range(1..=2 * scene.round_trip());
    }
    if scene.add(Step::new(Effect::Join).of(node).at(tick)) {
        // Its handshake takes a few round trips.
        let trips = scene.rng.range(1..=3);
        scene.mark(tick + trips * scene.round_trip(), Some(node));
        age(scene);
    }
}

/// A player or a spectator says goodbye, or vanishes.
pub fn go(scene: &mut Scene<'_>) {
    let moment = scene.moment();
    let mut node = scene.guest(moment);
    if scene.extreme.is_some() {
        node = 1;
    } else if node == 0 || goes(scene, node) {
        node = scene.guest(Mark {
            node: None,
            ..moment
        });
    }
    // Where there are legs the server is the host. Elsewhere player 0 may be.
    if (node == 0 && !scene.netcode.has_legs()) || goes(scene, node) {
        return;
    }
    let staying = (0..scene.config.players).filter(|&other| other != node && !goes(scene, other));
    // A later leg needs a player to watch another.
    if staying.count() < if scene.is_last { 1 } else { 2 } {
        return;
    }
    let joins = scene
        .drafts
        .iter()
        .find(|step| step.effect == Effect::Join && step.node().is_some_and(|own| own.0 == node));
    let tick = joins.map_or(moment.tick, |step| moment.tick.max(step.time.end().0));
    let vanishes = match scene.extreme {
        Some(version) => version % 2 == 1,
        None => !scene.is_gentle && scene.rng.one_in(2),
    };
    let way = if vanishes {
        Effect::Vanish
    } else {
        Effect::Leave
    };
    if !scene.add(Step::new(way).of(node).at(tick)) {
        return;
    }
    age(scene);
    scene.mark(tick + scene.round_trip() / 2, None);
    if vanishes {
        mark_timeout(scene, tick, 1);
    }
}

/// A joiner goes while it is still connecting, and another comes to what it has left half done.
pub fn turn_back(scene: &mut Scene<'_>) {
    let before = scene.drafts.len();
    join(scene);
    let Some((Some(node), joined)) = scene
        .drafts
        .get(before)
        .map(|step| (step.node(), step.time.end().0))
    else {
        return;
    };
    let tick = joined + scene.between(1, 4 * scene.round_trip()) - 1;
    let vanishes = !scene.is_gentle && scene.rng.one_in(2);
    let way = if vanishes {
        Effect::Vanish
    } else {
        Effect::Leave
    };
    scene.add(Step::new(way).of(node.0).at(tick));
    join(scene);
}

pub fn lose_host(scene: &mut Scene<'_>) {
    let tick = scene.moment().tick;
    if scene.add(Step::new(Effect::Vanish).of(scene.host()).at(tick)) {
        // The news of it may pass through one other node.
        mark_timeout(scene, tick, 3);
    }
}

pub fn end(scene: &mut Scene<'_>) {
    if !scene.all().any(|step| step.effect == Effect::Join) {
        let tick = scene.moment().tick;
        scene.add(Step::new(Effect::End).before(tick));
    }
}
