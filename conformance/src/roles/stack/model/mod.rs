//! Generates a stack's cases: matches, each with a schedule of faults.

pub mod fuzz;
mod keys;
pub mod pairs;
pub mod play;
pub mod sweep;

use super::StackRole;
use crate::base::Random;
use crate::contract::{CaseRequest, MatchConfig, Script, StackProfile};
use crate::net::{Conditions, Effect, Impairment, Profile, Roster, Span, Step, Time};
use crate::roles::matches::{draw, entries};

#[derive(Clone, Copy, Debug)]
enum Move {
    Storm,
    Blackout,
    /// A packet is lost, and so is the request to repair it.
    Crossfire,
    Late,
    Echo,
}

const MOVES: &[(usize, Move)] = &[
    (4, Move::Blackout),
    (4, Move::Storm),
    (2, Move::Crossfire),
    (1, Move::Late),
    (1, Move::Echo),
];

/// Cases with this number play this many ticks and frames, with loss round the ticks at which a
/// narrow counter wraps. The longest needs `--cases` or `--time`, since an adapter takes so long
/// over it.
const LONG_MATCHES: [(u64, u32); 3] = [(0, 4300), (1, 1200), (100, 66_000)];

struct Model<'a> {
    rng: &'a mut Random,
    profile: StackProfile,
    players: usize,
    steps: Vec<Step>,
    /// The tick at which the next fault starts.
    tick: u32,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<StackRole> {
    let profile = StackProfile::of(case.hello);
    let long = LONG_MATCHES
        .iter()
        .find(|&&(index, _)| index == case.index)
        .map(|&(_, ticks)| ticks);
    let players = match case.index {
        _ if long.is_some() => 2,
        2 | 3 => 16,
        _ => rng.pick(&[2, 2, 2, 3, 3, 4]),
    };
    let players = players.max(fewest_players(case));
    let config = case.hello.fix(MatchConfig {
        players: players.min(profile.max_players),
        seed: rng.u32().into(),
        latency_ms: rng
            .pick(&[0, 0, 20, 50, 100])
            .min(profile.timing().max_latency_ms()),
        clean_start: long.is_some() || !case.index.is_multiple_of(3),
        ..MatchConfig::default()
    });
    let first = if config.clean_start {
        rng.small(40) - 1
    } else {
        rng.pick(&[0, 0, 0, 1, 2, 3]) * profile.ticks(config.latency_ms).max(1)
    };
    let mut plan = rng.plan(MOVES, 1..=3);
    let mut model = Model {
        rng,
        profile,
        players: config.players,
        steps: Vec::new(),
        tick: first,
    };
    match (case.impairment, long) {
        (Some(impairment), _) => model.own_network(impairment, long.unwrap_or(profile.ticks(6000))),
        (None, Some(ticks)) => model.long_match(ticks),
        // The longest outage that the stack must survive, with the most players and with the
        // fewest.
        (None, None) if case.index == 2 || case.index == 4 => model.longest_outage(case.index == 2),
        (None, None) => {
            while let Some(next) = plan.next(model.rng) {
                model.play(next);
            }
        }
    }
    if profile.ends && config.clean_start && long.is_none() && model.rng.one_in(4) {
        let tick = model.rng.range(first..=model.tick.max(first));
        model.steps.push(Step::new(Effect::End).before(tick));
    }
    (config, entries(model.steps))
}

/// One to three moves for a game that keeps its own time. Each tick of the steps is a millisecond.
pub fn moves_in_milliseconds(
    rng: &mut Random,
    roster: Roster,
    timeout_ms: Option<u32>,
) -> Vec<Step> {
    let profile = StackProfile {
        server: roster.has_server,
        timeout_ms,
        ..StackProfile::default()
    };
    let mut plan = rng.plan(MOVES, 1..=3);
    let tick = rng.small(40) - 1;
    let mut model = Model {
        rng,
        profile,
        players: roster.players,
        steps: Vec::new(),
        tick,
    };
    // A transport that backs off, as ENet does, takes losses in a row for one long outage.
    let last_tick = timeout_ms.map_or(u32::MAX, |timeout| tick + profile.ticks(timeout / 2));
    while let Some(next) = plan.next(model.rng) {
        let kept = model.steps.len();
        let tick = model.tick;
        model.play(next);
        if kept > 0 && model.tick > last_tick {
            model.steps.truncate(kept);
            model.tick = tick;
        }
    }
    for step in &mut model.steps {
        if let Time::During { first, length } = &mut step.time {
            *first = *first * profile.tick_ms;
            *length = *length * profile.tick_ms;
        }
    }
    model.steps
}

/// The nodes that the user's network names must be there.
fn fewest_players(case: &CaseRequest<'_>) -> usize {
    case.impairment
        .and_then(Impairment::last_node)
        .map_or(0, |node| {
            node.0 + usize::from(!StackProfile::of(case.hello).server)
        })
}

impl Model<'_> {
    /// Just under half the timeout.
    fn longest_outage_ms(&self, most: u32) -> u32 {
        self.profile
            .timeout_ms
            .map_or(most.min(10_000), |timeout| most.min(timeout / 2))
    }

    /// Two nodes that talk to each other.
    fn link(&mut self) -> (usize, usize) {
        let player = self.rng.index(self.players);
        let other = if self.profile.server {
            self.players
        } else {
            (player + 1 + self.rng.index(self.players.max(2) - 1)) % self.players
        };
        self.rng.pick(&[(player, other), (other, player)])
    }

    /// The next stretch of time, on one direction of a link, to or from one node, or everywhere.
    fn span(&mut self, ms: u32) -> Span {
        let (from, to) = self.link();
        let (from, to) = self.rng.pick(&[
            (Some(from), Some(to)),
            (Some(from), None),
            (None, Some(to)),
            (None, None),
        ]);
        let span = Span::default()
            .on(from, to)
            .during(self.tick, self.profile.ticks(ms).max(1));
        self.tick = span.end() + self.rng.pick(&[0, 0, 1, 3, 20]);
        span
    }

    fn impairment(&mut self, on: Span, network: Conditions) {
        self.steps.push(on.in_weather(network, self.rng.u32()));
    }

    /// The user's network, with any part of its trace.
    fn own_network(&mut self, impairment: &Impairment, ticks: u32) {
        let roster = Roster {
            players: self.players,
            has_server: self.profile.server,
            spectators: 0,
        };
        let during = Span::lasting(self.tick, ticks);
        self.tick = during.end();
        self.steps.extend(draw::own_network(
            impairment,
            during,
            roster,
            self.profile.timing(),
            self.rng,
        ));
    }

    fn play(&mut self, next: Move) {
        let rng = &mut *self.rng;
        match next {
            Move::Storm => {
                let network = Conditions {
                    jitter_ms: rng.pick(&[0, 0, 30, 150]),
                    loss: rng.pick(&[0.05, 0.2, 0.3, 0.5]),
                    burst: rng.pick(&[0.0, 0.05]),
                    burst_length: 6,
                    duplicate: rng.pick(&[0.0, 0.2]),
                    reorder: rng.pick(&[0.0, 0.1]),
                    ..Conditions::default()
                };
                let ms = rng.range(600..=3000);
                let everywhere = !rng.one_in(3);
                let span = self.span(ms);
                self.impairment(
                    if everywhere {
                        span.on(None, None)
                    } else {
                        span
                    },
                    network,
                );
            }
            Move::Blackout => {
                let longest = self.longest_outage_ms(2500);
                let any = self.rng.range(0..=longest);
                let ms = self.rng.pick(&[longest, longest / 8, any]);
                let span = self.span(ms);
                self.steps.push(span.dropped());
                if span.from != span.to && self.rng.one_in(4) {
                    self.steps.push(span.on(span.to, span.from).dropped());
                }
            }
            Move::Crossfire => {
                let out = rng.range(4..=20);
                let back = rng.range(4..=24);
                let (from, to) = self.link();
                let span = Span::default()
                    .on(Some(from), Some(to))
                    .during(self.tick, out);
                self.steps.extend([
                    span.dropped(),
                    span.on(Some(to), Some(from))
                        .during(span.end(), back)
                        .dropped(),
                ]);
                self.tick += out + back;
            }
            Move::Late | Move::Echo => {
                let ms = rng.pick(&[20, 100, 400, 1000]);
                let length = rng.small(600);
                let span = self.span(length);
                self.steps.push(if let Move::Late = next {
                    span.delayed(ms)
                } else {
                    span.duplicated(ms)
                });
            }
        }
    }

    fn longest_outage(&mut self, inbound: bool) {
        let span = Span::lasting(
            self.tick,
            self.profile.ticks(self.longest_outage_ms(30_000)),
        );
        let links = if inbound {
            span.on(None, Some(0))
        } else {
            span.on(Some(0), None)
        };
        self.steps.push(links.dropped());
        self.tick = span.end();
    }

    fn long_match(&mut self, ticks: u32) {
        for wrap in [256, 1024, 4096, 32_768, 65_536]
            .into_iter()
            .filter(|&wrap| wrap < ticks)
        {
            self.impairment(
                Span::lasting(wrap - 60, 120),
                Conditions {
                    delay_ms: 0,
                    jitter_ms: 20,
                    ..Profile::Awful.conditions()
                },
            );
        }
        self.steps
            .push(Step::new(Effect::Play { frames: ticks }).before(ticks));
        self.tick = ticks;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_match_is_never_ended_early() {
        let hello = crate::Subject::reference().hello;
        for seed in 0..40 {
            let (_, entries) = generate(
                &mut Random::for_case(seed, ""),
                &CaseRequest::new(&hello, 0, None),
            );
            assert_eq!(
                *entries.last().unwrap().step.get::<Step>(),
                Step::new(Effect::Play { frames: 4300 }).before(4300)
            );
        }
    }
}
