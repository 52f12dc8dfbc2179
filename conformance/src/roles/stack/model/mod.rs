//! Generates a stack's cases: matches, each with a schedule of faults.

pub mod pairs;

use super::links::max_latency;
use super::node::StackProfile;
use super::schedule::{Span, Step};
use super::{StackConfig, StackRole};
use crate::case::Entry;
use crate::dice::Dice;
use crate::network::{Conditions, Profile, Weather};
use crate::role::{Brief, Script};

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

/// Cases with this number play this many ticks and frames, with loss round the ticks at which a narrow
/// counter wraps. The longest needs `--cases` or `--time`, since an adapter takes so long over it.
const LONG_MATCHES: [(u64, u32); 3] = [(0, 4300), (1, 1200), (100, 66_000)];

struct Model<'a> {
    dice: &'a mut Dice,
    profile: StackProfile,
    players: usize,
    steps: Vec<Step>,
    /// The tick at which the next fault starts.
    tick: u32,
}

pub fn generate(dice: &mut Dice, brief: &Brief<'_>) -> Script<StackRole> {
    let profile = StackProfile::of(brief.hello);
    let long =
        LONG_MATCHES.iter().find(|&&(index, _)| index == brief.index).map(|&(_, ticks)| ticks);
    let players = match brief.index {
        _ if long.is_some() => 2,
        2 | 3 => 16,
        _ => dice.pick(&[2, 2, 2, 3, 3, 4]),
    };
    // The nodes that the user's network names must be there.
    let named = brief.weather.and_then(|weather| weather.from.max(weather.to));
    let players = players.max(named.map_or(0, |node| node + usize::from(!profile.server)));
    let config = brief.hello.fix(StackConfig {
        players: players.min(profile.max_players),
        seed: dice.rng.u32().into(),
        latency_ms: dice.pick(&[0, 0, 20, 50, 100]).min(max_latency(&profile)),
        clean_start: long.is_some() || !brief.index.is_multiple_of(3),
    });
    let first = if config.clean_start {
        dice.small(40) - 1
    } else {
        dice.pick(&[0, 0, 0, 1, 2, 3]) * profile.ticks(config.latency_ms).max(1)
    };
    let plan = dice.plan(MOVES, 1..=3);
    let mut model =
        Model { dice, profile, players: config.players, steps: Vec::new(), tick: first };
    match (brief.weather, long) {
        (Some(&Weather { conditions, from, to }), _) => {
            let ticks = long.unwrap_or(profile.ticks(6000));
            model.weather(Span { from, to, first, ticks, ..Span::default() }, conditions);
            model.steps.iter_mut().for_each(|step| step.fit(config.players));
        }
        (None, Some(ticks)) => model.long_match(ticks),
        // The longest outage that the stack must survive, with the most players and with the fewest.
        (None, None) if brief.index == 2 || brief.index == 4 => {
            model.longest_outage(brief.index == 2)
        }
        (None, None) => plan.into_iter().for_each(|next| model.play(next)),
    }
    if profile.ends && config.clean_start && long.is_none() && model.dice.one_in(4) {
        let tick = model.dice.range(first..=model.tick.max(first));
        model.steps.push(Step::End { tick });
    }
    (config, entries(model.steps))
}

fn entries(steps: Vec<Step>) -> Vec<Entry<StackRole>> {
    steps.into_iter().map(|step| Entry::new(step, 1)).collect()
}

impl Model<'_> {
    /// Just under half the timeout.
    fn longest_outage_ms(&self, most: u32) -> u32 {
        self.profile.timeout_ms.map_or(most.min(10_000), |timeout| most.min(timeout / 2))
    }

    /// Two nodes that talk to each other.
    fn link(&mut self) -> (usize, usize) {
        let player = self.dice.index(self.players);
        let other = if self.profile.server {
            self.players
        } else {
            (player + 1 + self.dice.index(self.players.max(2) - 1)) % self.players
        };
        self.dice.pick(&[(player, other), (other, player)])
    }

    /// The next stretch of time, on one direction of a link, to or from one node, or everywhere.
    fn span(&mut self, ms: u32) -> Span {
        let (from, to) = self.link();
        let (from, to) = self.dice.pick(&[
            (Some(from), Some(to)),
            (Some(from), None),
            (None, Some(to)),
            (None, None),
        ]);
        let span = Span {
            from,
            to,
            first: self.tick,
            ticks: self.profile.ticks(ms).max(1),
            ..Span::default()
        };
        self.tick = span.end() + self.dice.pick(&[0, 0, 1, 3, 20]);
        span
    }

    fn weather(&mut self, on: Span, network: Conditions) {
        self.steps.push(Step::Weather { on, network, seed: self.dice.rng.u32().into() });
    }

    fn play(&mut self, next: Move) {
        let dice = &mut *self.dice;
        match next {
            Move::Storm => {
                let network = Conditions {
                    jitter_ms: dice.pick(&[0, 0, 30, 150]),
                    loss: dice.pick(&[0.05, 0.2, 0.3, 0.5]),
                    burst: dice.pick(&[0.0, 0.05]),
                    burst_length: 6,
                    duplicate: dice.pick(&[0.0, 0.2]),
                    reorder: dice.pick(&[0.0, 0.1]),
                    ..Conditions::default()
                };
                let (ms, everywhere) = (dice.range(600..=3000), !dice.one_in(3));
                let span = self.span(ms);
                self.weather(
                    if everywhere { Span { from: None, to: None, ..span } } else { span },
                    network,
                );
            }
            Move::Blackout => {
                let longest = self.longest_outage_ms(2500);
                let any = self.dice.range(0..=longest);
                let ms = self.dice.pick(&[longest, longest / 8, any]);
                let span = self.span(ms);
                self.steps.push(Step::Drop(span));
                if span.from != span.to && self.dice.one_in(4) {
                    self.steps.push(Step::Drop(Span { from: span.to, to: span.from, ..span }));
                }
            }
            Move::Crossfire => {
                let (out, back) = (dice.range(4..=20), dice.range(4..=24));
                let (from, to) = self.link();
                let span = Span {
                    from: Some(from),
                    to: Some(to),
                    first: self.tick,
                    ticks: out,
                    ..Span::default()
                };
                self.steps.extend([
                    Step::Drop(span),
                    Step::Drop(Span {
                        from: Some(to),
                        to: Some(from),
                        first: span.end(),
                        ticks: back,
                        ..span
                    }),
                ]);
                self.tick += out + back;
            }
            Move::Late | Move::Echo => {
                let (ms, length) = (dice.pick(&[20, 100, 400, 1000]), dice.small(600));
                let span = Span { ms: Some(ms), ..self.span(length) };
                self.steps.push(if let Move::Late = next {
                    Step::Delay(span)
                } else {
                    Step::Duplicate(span)
                });
            }
        }
    }

    fn longest_outage(&mut self, inbound: bool) {
        let span = Span {
            first: self.tick,
            ticks: self.profile.ticks(self.longest_outage_ms(30_000)),
            ..Span::default()
        };
        self.steps.push(Step::Drop(if inbound {
            Span { to: Some(0), ..span }
        } else {
            Span { from: Some(0), ..span }
        }));
        self.tick = span.end();
    }

    fn long_match(&mut self, ticks: u32) {
        for wrap in [256, 1024, 4096, 32_768, 65_536].into_iter().filter(|&wrap| wrap < ticks) {
            self.weather(
                Span { first: wrap - 60, ticks: 120, ..Span::default() },
                Conditions { delay_ms: 0, jitter_ms: 20, ..Profile::Awful.conditions() },
            );
        }
        self.steps.push(Step::Play { ticks, frames: ticks });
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
                &mut Dice::new(seed, ""),
                &Brief { hello: &hello, index: 0, weather: None },
            );
            assert_eq!(*entries.last().unwrap().step, Step::Play { ticks: 4300, frames: 4300 });
        }
    }
}
