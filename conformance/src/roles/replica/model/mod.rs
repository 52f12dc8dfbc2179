//! Generates a replica's cases: legs, each with its players' inputs and its faults.

pub mod scenes;

use std::ops::Range;

use super::{MAX_PLAYERS, ReplicaRole};
use crate::base::Random;
use crate::contract::{CaseRequest, MatchConfig, ReplicaProfile, Script};
use crate::net::{Conditions, Impairment, MAX_LATENESS_MS, Span, Step};
use crate::roles::schedules::{damage, entries};

/// Cases with this number play so many ticks on a steady network, past the sizes at which a counter
/// or a ring comes round. The longest needs `--cases` or `--time`.
const LONG_MATCHES: [(u64, u32); 2] = [(0, 4200), (100, 66_000)];

#[derive(Clone, Copy)]
enum Trouble {
    Storm,
    Outage,
    Blink,
    Pause,
    Old,
    Push,
    None,
}

const TROUBLES: &[(usize, Trouble)] = &[
    (4, Trouble::Storm),
    (2, Trouble::Outage),
    (2, Trouble::Blink),
    (1, Trouble::Pause),
    (1, Trouble::Old),
    (1, Trouble::Push),
    (1, Trouble::None),
];

/// Whose packets a fault hits.
#[derive(Clone, Copy)]
enum Way {
    Up,
    Down,
    Both,
}

const WAYS: [Way; 3] = [Way::Up, Way::Down, Way::Both];

#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Hold,
    Taps,
    /// Holds of 100 to 400 ms.
    Bursts,
}

const KEYS: [Keys; 3] = [Keys::Hold, Keys::Taps, Keys::Bursts];

struct Model<'a> {
    rng: &'a mut Random,
    profile: ReplicaProfile,
    config: MatchConfig,
    steps: Vec<Step>,
    /// The first tick of the current leg, and the direction of its even players.
    first: u32,
    direction: i8,
}

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ReplicaRole> {
    let players = if case.index == 0 {
        2
    } else {
        rng.pick(&[2, 3])
    };
    let mut model = Model::new(rng, case, players);
    let long = LONG_MATCHES.iter().find(|long| long.0 == case.index);
    if let Some(impairment) = case.impairment {
        model.own_network(impairment);
    } else if let Some(&(_, ticks)) = long {
        model.far_away(model.profile.prompt_latency().unwrap_or(0) / 2);
        while model.first < ticks {
            model.play(Keys::Bursts, 8000);
            model.rest();
        }
    } else {
        model.config.clean_start = !model.rng.one_in(5);
        let mut plan = model.rng.plan(TROUBLES, 1..=3);
        while let Some(trouble) = plan.next(model.rng) {
            model.any_leg(trouble);
        }
        model.come_and_go();
    }
    model.finish()
}

/// Short matches in which the nodes also get damaged packets, while every kind of packet is sent.
pub fn fuzz(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ReplicaRole> {
    let mut model = Model::new(rng, case, 2);
    // A clean start takes longer than the rest of the case.
    (model.config.clean_start, model.config.latency_ms) = (case.index % 9 == 8, 0);
    let first = model.rng.pick(&[0, 10, 25, 25]);
    let damage = damage(case.index, first, model.rng);
    model.play(Keys::Hold, damage.end() * model.profile.tick_ms);
    model.steps.push(damage);
    model.finish()
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, case: &CaseRequest<'_>, players: usize) -> Self {
        let profile = ReplicaProfile::of(case.hello);
        let named = case
            .impairment
            .and_then(|own| own.from.max(own.to))
            .unwrap_or(0);
        let most = profile.predict_ms.map_or(50, |ms| (ms / 4).min(125));
        let config = case.hello.fix(MatchConfig {
            players: players.max(named).min(profile.max_players).min(MAX_PLAYERS),
            seed: rng.u32().into(),
            latency_ms: rng
                .pick(&[0, most / 3, most / 3, most])
                .min(profile.timing().max_latency()),
            clean_start: true,
            spectators: 0,
        });
        Self {
            direction: rng.pick(&[1, -1]),
            rng,
            profile,
            config,
            steps: Vec::new(),
            first: 0,
        }
    }

    fn finish(mut self) -> Script<ReplicaRole> {
        self.steps.pop_if(|step| matches!(step, Step::Rest { .. }));
        (self.config, entries(self.steps))
    }

    fn ticks(&self, ms: u32) -> u32 {
        self.profile.timing().ticks(ms).max(1)
    }

    fn far_away(&mut self, latency_ms: u32) {
        self.config.latency_ms = latency_ms
            .min(self.profile.timing().max_latency())
            .min(MAX_LATENESS_MS);
    }

    fn has_joiner(&self) -> bool {
        self.config.players >= 3 && self.profile.max_players >= 3
    }

    fn has_leaver(&self) -> bool {
        self.profile.leaves && self.config.players >= 2 && self.config.clean_start
    }

    fn player(&mut self) -> usize {
        self.rng.index(self.config.players)
    }

    /// Ends the leg. The next goes the other way, so that the avatars stay near their start.
    fn rest(&mut self) {
        self.first = self.steps.iter().map(Step::end).max().unwrap_or(0);
        self.steps.push(Step::Rest { tick: self.first });
        self.direction = -self.direction;
    }

    /// Every player moves and acts for about so long. Returns the ticks up to player 0's release.
    fn play(&mut self, keys: Keys, ms: u32) -> Range<u32> {
        let (first, length) = (self.first, self.ticks(ms));
        for node in 0..self.config.players {
            let direction = if node % 2 == 0 {
                self.direction
            } else {
                -self.direction
            };
            // Players let go at different points between two snapshots.
            let end = first + length + if node > 0 { self.rng.range(0..=7) } else { 0 };
            let mut start = first;
            while start < end {
                let (burst, gap) = (self.rng.range(100..=400), self.rng.range(40..=400));
                let ticks = if keys == Keys::Bursts {
                    self.ticks(burst).min(end - start)
                } else {
                    end - start
                };
                let tap = (keys == Keys::Taps).then(|| self.rng.range(1..=3));
                self.steps.push(Step::Move {
                    node,
                    direction,
                    first: start,
                    ticks,
                    tap,
                });
                start += ticks + self.ticks(gap);
            }
            if self.profile.actions.is_some() {
                let first = first + self.rng.range(0..=(length - 1).min(5));
                self.steps.push(Step::Act {
                    node,
                    first,
                    ticks: end - first,
                });
            }
        }
        first..first + length
    }

    fn play_any(&mut self, ms: u32) -> Range<u32> {
        let keys = self
            .rng
            .pick(&[Keys::Hold, Keys::Hold, Keys::Taps, Keys::Bursts]);
        self.play(keys, ms)
    }

    fn span(&self, way: Way, ticks: Range<u32>) -> Span {
        let (server, span) = (Some(self.config.players), Span::default());
        let span = match way {
            Way::Up => span.on(None, server),
            Way::Down => span.on(server, None),
            Way::Both => span,
        };
        span.during(ticks.start, (ticks.len() as u32).max(1))
    }

    /// Random faults, which last for 1.5 s after the release in half of the legs.
    fn weather(&mut self, way: Way, ticks: Range<u32>, network: Conditions) {
        let after = if self.rng.one_in(2) {
            self.ticks(1500)
        } else {
            0
        };
        let on = self.span(way, ticks.start..ticks.end + after);
        self.steps.push(Step::Weather {
            on,
            network,
            seed: self.rng.u32().into(),
        });
    }

    fn storm(&mut self, way: Way, ticks: Range<u32>) {
        let network = Conditions {
            loss: self.rng.pick(&[0.05, 0.2, 0.3, 0.4]),
            jitter_ms: self.rng.pick(&[0, 30, 120]),
            duplicate: self.rng.pick(&[0.1, 0.3]),
            reorder: self.rng.pick(&[0.0, 0.1, 0.2]),
            ..Conditions::default()
        };
        self.weather(way, ticks, network);
    }

    fn drop(&mut self, way: Way, ticks: Range<u32>) {
        self.steps.push(Step::Drop(self.span(way, ticks)));
    }

    /// The ticks of an outage that begins at `first`. It is shorter than half of any timeout.
    fn outage(&mut self, first: u32) -> Range<u32> {
        let ms = self
            .rng
            .range(1500..=3000)
            .min(self.profile.timeout_ms.map_or(u32::MAX, |ms| ms / 2));
        first..first + self.ticks(ms)
    }

    /// Holds back about 15% of the server's packets by this much.
    fn old_packets(&mut self, ticks: Range<u32>, ms: u32) {
        let mut first = ticks.start + self.rng.range(0..=6);
        while first < ticks.end {
            let length = self.rng.range(1..=3);
            self.steps.push(Step::Delay(
                self.span(Way::Down, first..first + length)
                    .late_by(Some(ms)),
            ));
            first += length + self.rng.range(8..=14);
        }
    }

    fn push(&mut self, tick: u32) {
        if self.profile.pushes && self.config.clean_start {
            let node = self.player();
            self.steps.push(Step::Push { node, tick });
        }
    }

    fn any_leg(&mut self, trouble: Trouble) {
        let (ms, way) = (self.rng.range(300..=2500), self.rng.pick(&WAYS));
        let ticks = self.play_any(ms);
        let moment = self.rng.range(ticks.start..=ticks.end);
        match trouble {
            Trouble::Storm => self.storm(way, ticks),
            Trouble::Outage => {
                let outage = self.outage(moment);
                self.drop(way, outage);
            }
            Trouble::Blink => {
                let length = self.rng.small(20);
                self.drop(way, moment..moment + length);
            }
            Trouble::Pause => {
                let (node, ticks) = (self.player(), self.outage(moment).len() as u32);
                let ticks = self.rng.small(ticks);
                self.steps.push(Step::Pause {
                    node,
                    first: moment,
                    ticks,
                });
            }
            Trouble::Old => {
                let ms = self.rng.range(150..=900);
                self.old_packets(ticks, ms);
            }
            Trouble::Push => self.push(moment),
            Trouble::None => {}
        }
        self.rest();
    }

    /// A joiner and a leaver, each where some fault begins, so that they meet every kind of trouble.
    fn come_and_go(&mut self) {
        let troubles = self
            .steps
            .iter()
            .filter(|step| step.is_fault() || step.misses_steps());
        let starts = Vec::from_iter(troubles.filter_map(Step::stretch).map(|ticks| ticks.start));
        if self.has_joiner() && !starts.is_empty() {
            let (node, tick) = (
                self.config.players - 1,
                self.rng.pick(&starts) + self.rng.range(0..=5),
            );
            self.steps.insert(0, Step::Join { node, tick });
        }
        if self.has_leaver() && !starts.is_empty() && self.rng.one_in(2) {
            let (node, tick) = (
                self.rng.index(2),
                self.rng.pick(&starts) + self.rng.range(0..=5),
            );
            self.steps.insert(0, Step::Leave { node, tick });
        }
    }

    /// One leg on the user's network, with any part of its trace.
    fn own_network(&mut self, impairment: &Impairment) {
        let ticks = self.play_any(4000).end + self.ticks(1000);
        let (seed, tick_ms) = (self.rng.u32().into(), self.profile.tick_ms);
        let trace = impairment
            .trace
            .as_ref()
            .map(|trace| trace.excerpt(self.rng.range(0..=trace.length_ms() - 1), ticks * tick_ms));
        for mut step in impairment.steps(0, ticks, seed, trace) {
            step.renumber(|node| node.min(self.config.players));
            self.steps.push(step);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::{AnyRole, Hello};

    #[test]
    fn every_case_is_valid_for_the_least_and_greatest_declarations() {
        let whole = crate::roles::replica::reference::PROFILE;
        for tick_ms in [1, 16, 333, 1000] {
            for (base, max_players, players) in [
                (whole, 1, None),
                (whole, 99, None),
                (whole, 2, Some(3)),
                (ReplicaProfile::DEFAULT, 2, None),
            ] {
                let timeout_ms = base.timeout_ms.map(|_| 5 * tick_ms);
                let predict_ms = base.predict_ms.map(|_| 4 * tick_ms);
                let profile = ReplicaProfile {
                    tick_ms,
                    max_players,
                    timeout_ms,
                    predict_ms,
                    ..base
                };
                let mut hello = Hello {
                    replica: Some(profile),
                    ..Hello::default()
                };
                hello
                    .fixed
                    .extend(players.map(|players| ("players".to_owned(), players.into())));
                for (engine, counts) in ReplicaRole.generators() {
                    for index in (0..counts.usual).chain([100]) {
                        let case =
                            ReplicaRole.generate(engine, 1, &CaseRequest::new(&hello, index, None));
                        let problems = (ReplicaRole.validate(&case), case.skip_reason(&hello));
                        assert_eq!(problems, (Ok(()), None), "{} of {profile:?}", case.id());
                    }
                }
            }
        }
    }
}
