//! The situations of a match. They hold for all of it, since a fault may do its harm much later.

use crate::contract::{Case, MatchConfig, Situations, holding};
use crate::net::Step;

pub fn of(case: &Case) -> Situations {
    // A decoder's crash is told from another by its message.
    if case
        .entries
        .iter()
        .any(|entry| entry.step.get::<Step>().is_fuzz())
    {
        return Situations::new();
    }
    let config: &MatchConfig = case.config.get();
    let mut found = holding([
        ("there are over two players", config.players > 2),
        ("there is latency", config.latency_ms > 0),
        ("there is a spectator", config.spectators > 0),
    ]);
    for entry in &case.entries {
        let step: &Step = entry.step.get();
        let network = if let Step::Weather { network, .. } = step {
            *network
        } else {
            Default::default()
        };
        let is_in_handshake =
            !config.clean_start && step.span().is_some_and(|span| span.first < 16);
        found.extend(holding([
            ("a fault meets the handshake", is_in_handshake),
            (
                "packets are lost",
                matches!(step, Step::Drop(_)) || network.loses(),
            ),
            (
                "packets are late",
                matches!(step, Step::Delay(_) | Step::Trace { .. }) || network.delays(),
            ),
            (
                "packets are repeated",
                matches!(step, Step::Duplicate(_)) || network.duplicate > 0.0,
            ),
            (
                "packets are corrupted",
                matches!(step, Step::Corrupt(_)) || network.corrupt > 0.0,
            ),
            (
                "the match is long",
                step.end() > 250 || matches!(step, Step::Linger { .. }),
            ),
            ("there is latency", matches!(step, Step::Latency { .. })),
            ("an input is held", matches!(step, Step::Hold { .. })),
            ("a player is idle", matches!(step, Step::Idle { .. })),
            ("a node misses steps", step.misses_steps()),
            (
                "a node goes",
                matches!(step, Step::Leave { .. } | Step::Vanish { .. }),
            ),
            ("a player is late", matches!(step, Step::Join { .. })),
            ("the match is ended", matches!(step, Step::End { .. })),
        ]));
    }
    found
}
