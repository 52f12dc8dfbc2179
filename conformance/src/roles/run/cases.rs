//! The schedule of each case: "Cases and deadlines" in the run chapter.

use super::RunRole;
use crate::base::Random;
use crate::contract::{CaseRequest, GameProfile, MatchConfig, Script};
use crate::net::{Effect, Ends, Roster, Span, Step, Way};
use crate::roles::matches::{draw, entries, search};

/// How long case 0 plays before its progress is judged.
const CALM_MS: u32 = 1000;
/// When the longest outage begins.
const OUTAGE_START_MS: u32 = 200;
/// A schedule has no room for a longer one.
const LONGEST_OUTAGE_MS: u32 = 900_000;
/// How long the user's own network holds.
const OWN_NETWORK_MS: u32 = 6000;
/// The cases below this are the calm one and the two outages, with no latency.
const FIRST_RANDOM_CASE: u64 = 3;
/// Where players may restart, this case has that alone, with an absence of so long.
const PLAIN_RESTART: u64 = 4;
const USUAL_ABSENCE_MS: u32 = 500;
/// One case in so many has faults in its handshake.
const CASES_PER_HANDSHAKE: u64 = 3;
/// So many of a link's first packets are each lost alone, and after that any few of so many.
const PACKETS_LOST_ALONE: u64 = 3;
const HANDSHAKE_PACKETS: u32 = 8;

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<RunRole> {
    let game = GameProfile::of(case.hello);
    let timing = game.terms().timing;
    let latency_ms = rng.pick(&[0, 0, 20, 50, 100]).min(timing.max_latency_ms());
    let mut config = MatchConfig {
        players: game.players,
        server: Some(game.has_server),
        seed: (rng.u32() >> 1).into(),
        clean_start: true,
        ..MatchConfig::default()
    };
    let roster = config.widest_roster();
    let harms_handshake = case.index.is_multiple_of(CASES_PER_HANDSHAKE);
    let outage = Span::lasting(
        OUTAGE_START_MS,
        search::longest_outage_ms(timing).min(LONGEST_OUTAGE_MS),
    );
    let steps = match (case.index, case.impairment) {
        (0, _) => vec![Step::new(Effect::Play { frames: 0 }).before(CALM_MS)],
        (_, Some(impairment)) => {
            config.clean_start = !harms_handshake;
            draw::own_network(
                impairment,
                Span::lasting(0, OWN_NETWORK_MS),
                roster,
                timing,
                rng,
            )
        }
        (1, None) => vec![outage.on(None, Some(0)).dropped()],
        (2, None) => vec![outage.on(Some(0), None).dropped()],
        (PLAIN_RESTART, None) if game.restarts && (game.has_server || game.players > 1) => {
            let restart = Effect::Rejoin {
                way: Way::Restart,
                closed: None,
            };
            let absence = USUAL_ABSENCE_MS.min(search::longest_outage_ms(timing) / 2);
            vec![
                Step::new(restart)
                    .of(game.players - 1)
                    .during(CALM_MS, absence),
            ]
        }
        (index, None) => {
            config.latency_ms = latency_ms;
            let mut steps = search::for_a_game::<RunRole>(config, case.hello, rng);
            if harms_handshake {
                let turn = (index - FIRST_RANDOM_CASE) / CASES_PER_HANDSHAKE;
                steps.splice(..0, handshake(turn, roster, rng));
            }
            steps
        }
    };
    (config, entries(steps))
}

/// Each of the first packets in turn, one way and then the other, and after that any few.
fn handshake(turn: u64, roster: Roster, rng: &mut Random) -> Vec<Step> {
    let mut drops = Vec::new();
    for link in links_downward(roster) {
        for (direction, ends) in (0..).zip([link, link.back()]) {
            for packet in 0..HANDSHAKE_PACKETS {
                let is_lost = if turn < 2 * PACKETS_LOST_ALONE {
                    turn == 2 * u64::from(packet) + direction
                } else {
                    rng.one_in(3)
                };
                if is_lost {
                    drops.push(
                        Step::new(Effect::HandshakeDrop { packet })
                            .on(Some(ends.from.0), Some(ends.to.0)),
                    );
                }
            }
        }
    }
    drops
}

/// For each two nodes that talk, the link from the one with the higher number.
fn links_downward(roster: Roster) -> impl Iterator<Item = Ends> {
    let senders = roster
        .nodes()
        .filter(move |&node| !roster.has_server || roster.is_server(node));
    senders.flat_map(move |from| {
        roster
            .nodes()
            .take(from.0)
            .map(move |to| Ends::new(from, to))
    })
}
