//! The configuration of a generated match: who is in it, how far apart, and when its faults begin.

use crate::base::Random;
use crate::contract::{CaseRequest, MatchConfig};
use crate::net::{MAX_LATENESS_MS, MAX_SEATED};
use crate::roles::matches::MatchRole;

/// What a scene asks of its match. Where scenes differ, the later of these counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seating {
    #[default]
    Any,
    /// Its faults begin before the players have connected.
    Handshake,
    /// They begin after a clean start.
    Playing,
    /// The same, with enough players for some to come and go.
    Company,
    /// Enough for two to be late.
    Party,
    Crowd,
    Marathon,
}

/// Twin matches are shared between cases that are seated alike, so there are few choices here.
pub fn seat<R: MatchRole>(
    seating: Seating,
    rng: &mut Random,
    case: &CaseRequest<'_>,
) -> MatchConfig {
    let terms = R::terms(case.hello);
    let players = match seating {
        Seating::Marathon => 2,
        Seating::Any | Seating::Handshake | Seating::Playing => rng.pick(&[2, 2, 2, 3, 3, 4]),
        Seating::Company => rng.pick(&[2, 3, 3, 3, 4, 4]),
        Seating::Party => 4,
        Seating::Crowd => R::MAX_PLAYERS,
    };
    // The nodes that the user's network names must be there.
    let named = case
        .impairment
        .and_then(|impairment| impairment.last_node());
    let fewest = named.map_or(0, |node| node.0 + usize::from(!terms.has_server));
    let latency_ms = match seating {
        Seating::Marathon => 50,
        _ => rng.pick(&[0, 0, 20, 50, 50, R::telling_latency_ms(case.hello)]),
    };
    let mut config = case.hello.fix(MatchConfig {
        players: players
            .max(fewest)
            .min(terms.max_players)
            .min(R::MAX_PLAYERS),
        seed: rng.u32().into(),
        latency_ms: latency_ms
            .min(terms.timing.max_latency_ms())
            .min(MAX_LATENESS_MS),
        clean_start: match seating {
            Seating::Marathon | Seating::Handshake => false,
            Seating::Any => rng.one_in(2),
            Seating::Playing | Seating::Company | Seating::Party | Seating::Crowd => true,
        },
        ..MatchConfig::default()
    });
    if seating != Seating::Marathon {
        let spectators: usize = rng.pick(&[0, 0, 0, 1, 1, 2]);
        config.spectators = spectators
            .min(terms.max_spectators)
            .min(MAX_SEATED - config.players);
    }
    config
}
