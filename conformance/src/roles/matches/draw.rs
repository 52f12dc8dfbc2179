//! The steps that the generators of every kind of match draw alike.

use crate::base::{Hex, Random};
use crate::net::{Effect, Impairment, Roster, Span, Step, Timing};

/// How many damaged packets a node gets in a step, and for how many ticks. A node that drops what it
/// has seen the number of takes only the first, so some cases have few.
const PACES: [(u32, u32); 6] = [(64, 24), (64, 24), (128, 12), (128, 12), (16, 60), (1, 150)];
/// How many bytes are left alone. A header may name the session, and a packet of another is dropped unread.
const KEPT_BYTES: [usize; 11] = [0, 0, 0, 0, 1, 2, 2, 4, 4, 8, 12];
/// A fuzzer's own datagram comes by this tick.
const LAST_INJECTION_TICK: u32 = 31;

/// The damage of the fuzzed case with this number.
pub fn damage(index: u64, first: u32, rng: &mut Random) -> Step {
    let (count, ticks) = PACES[index as usize % PACES.len()];
    Span::lasting(first, ticks).with(Effect::Damage {
        count,
        keep: rng.pick(&KEPT_BYTES),
        seed: rng.u32().into(),
    })
}

/// Gives some node this datagram, as from another.
pub fn injection(roster: Roster, packet: Hex, rng: &mut Random) -> Option<Step> {
    let players = roster.players;
    let to = rng.index(players + usize::from(roster.has_server));
    // A player behind a server may know of no other address.
    let from = if roster.has_server && to < players {
        players
    } else {
        rng.index(players)
    };
    let span = Span::lasting(rng.range(0..=LAST_INJECTION_TICK), 1).on(Some(from), Some(to));
    (from != to).then(|| span.with(Effect::Inject { packet }))
}

/// The user's own network on a stretch of a match, with any part of its trace.
pub fn own_network(
    impairment: &Impairment,
    during: Span,
    roster: Roster,
    timing: Timing,
    rng: &mut Random,
) -> Vec<Step> {
    let seed = rng.u32().into();
    let mut excerpt = impairment.excerpt(during.ticks * timing.tick.0 as u32, rng);
    for node in excerpt.from.iter_mut().chain(&mut excerpt.to) {
        // In a smaller match than the flags are for, the server has a lower number.
        *node = roster.server().min(*node);
    }
    excerpt.steps(roster, during.first, during.ticks, seed)
}
