//! What the cases of every kind of match have in common.

use serde::{Deserialize, Serialize};

use crate::base::{Hex, Random, count};
use crate::contract::{Entry, Hello, MatchConfig};
use crate::net::{MAX_LATENESS_MS, Roster, Span, Step, Timing, validate_schedule};

/// How many damaged packets a node gets in a step, and for how many ticks. A node that drops what it
/// has seen the number of takes only the first, so some cases have few.
const PACES: [(u32, u32); 6] = [(64, 24), (64, 24), (128, 12), (128, 12), (16, 60), (1, 150)];

/// A match has no replies to expect: the judge's rules are all there is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoExpectation {}

pub fn entries(steps: Vec<Step>) -> Vec<Entry> {
    steps.into_iter().map(|step| Entry::new(step, 1)).collect()
}

pub fn validate(entries: &[Entry]) -> Result<(), String> {
    validate_schedule(&Vec::from_iter(
        entries.iter().map(|entry| entry.step.get()),
    ))
}

/// Why a match is too large, too small or too slow for the netcode.
pub fn misfit(
    config: &MatchConfig,
    max_players: usize,
    timing: Timing,
    hello: &Hello,
) -> Option<String> {
    let sizes = max_players.min(2)..=max_players;
    if !sizes.contains(&config.players) && !hello.fixed.contains_key("players") {
        return Some(format!("needs {}", count(config.players as u64, "player")));
    }
    (config.latency_ms > timing.max_latency()).then(|| "needs a longer `timeout_ms`".to_owned())
}

/// Names the abilities that a role's `hello` does not declare.
pub fn untested(role: &str, abilities: &[(bool, &str)]) -> Option<String> {
    let undeclared = abilities.iter().filter(|(is_declared, _)| !is_declared);
    let fields = Vec::from_iter(undeclared.map(|&(_, field)| field)).join(", ");
    (!fields.is_empty()).then(|| {
        format!(
            "some abilities went untested: declare each that the netcode has in the `{role}` of \
             its `hello`, as {fields}"
        )
    })
}

/// The damage of the fuzzed case with this number.
pub fn damage(index: u64, first: u32, rng: &mut Random) -> Step {
    let (count, ticks) = PACES[index as usize % PACES.len()];
    Step::Damage {
        on: Span::default().during(first, ticks),
        count,
        // A header may name the session, and a packet of another is dropped unread.
        keep: rng.pick(&[0, 0, 0, 0, 1, 2, 2, 4, 4, 8, 12]),
        seed: rng.u32().into(),
    }
}

pub fn delivery(
    Roster {
        players,
        has_server,
        ..
    }: Roster,
    datagram: Hex,
    rng: &mut Random,
) -> Option<Step> {
    let to = rng.index(players + usize::from(has_server));
    // A player behind a server may know of no other address.
    let from = match has_server {
        true if to < players => players,
        _ => rng.index(players),
    };
    let tick = rng.range(0..=31);
    (from != to).then_some(Step::Inject {
        from,
        to,
        tick,
        packet: datagram,
    })
}

pub fn simpler(config: &MatchConfig, step: &Step) -> Vec<Step> {
    let mut steps = step.with_later_start();
    match *step {
        Step::Hold {
            node,
            first,
            ticks,
            takes: Some(_),
        } => {
            steps.push(Step::Hold {
                node,
                first,
                ticks,
                takes: None,
            });
        }
        Step::Slow {
            node, first, ticks, ..
        } => steps.push(Step::Pause { node, first, ticks }),
        // One plain fault often does what chance does in thousands.
        Step::Weather { on, network, .. } => {
            let late = on.late_by(Some(
                MAX_LATENESS_MS.min(network.delay_ms + network.jitter_ms),
            ));
            steps.extend(network.loses().then_some(Step::Drop(on)));
            steps.extend((network.duplicate > 0.0).then_some(Step::Duplicate(on)));
            steps.extend(network.delays().then_some(Step::Delay(late)));
        }
        // A stack whose packets differ from run to run cannot be given the same bytes again.
        Step::Damage {
            on,
            count,
            keep,
            seed,
        } => {
            let nodes = config.roster(true).nodes().filter(|_| on.to.is_none());
            let places = (0..count).filter(|_| on.nth.is_none() && on.ticks == 1);
            let spans = nodes
                .map(|node| on.on(on.from, Some(node)))
                .chain(places.map(|nth| on.only(nth)));
            steps.extend(spans.map(|on| Step::Damage {
                on,
                count,
                keep,
                seed,
            }));
        }
        Step::Move {
            node,
            direction,
            first,
            ticks,
            tap: Some(_),
        } => steps.push(Step::Move {
            node,
            direction,
            first,
            ticks,
            tap: None,
        }),
        Step::Trace { on, .. } => steps.push(Step::Drop(on)),
        _ => {}
    }
    steps
}
