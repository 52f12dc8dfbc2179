//! Generates a replica's cases: legs, each with its players' inputs and its faults.

pub mod scenes;

use std::ops::Range;

use super::ReplicaRole;
use super::format::PLAYERS_FOR_A_JOINER;
use crate::base::Random;
use crate::contract::{CaseRequest, MatchConfig, ReplicaProfile, Script};
use crate::net::{Conditions, Effect, Impairment, MAX_LATENESS_MS, NodeId, Span, Step, Ticks};
use crate::roles::matches::{MatchRole, draw, entries};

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
enum Victims {
    Up,
    Down,
    Both,
}

const VICTIMS: [Victims; 3] = [Victims::Up, Victims::Down, Victims::Both];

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
        model.far_away(model.profile.prompt_latency_ms().unwrap_or(0) / 2);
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
    model.config.clean_start = case.index % 9 == 8;
    model.config.latency_ms = 0;
    let first = model.rng.pick(&[0, 10, 25, 25]);
    let damage = draw::damage(case.index, first, model.rng);
    model.play(Keys::Hold, damage.time.end().0 * model.profile.tick_ms);
    model.steps.push(damage);
    model.finish()
}

impl<'a> Model<'a> {
    fn new(rng: &'a mut Random, case: &CaseRequest<'_>, players: usize) -> Self {
        let profile = ReplicaProfile::of(case.hello);
        let NodeId(named) = case
            .impairment
            .and_then(Impairment::last_node)
            .unwrap_or_default();
        let most = profile.predict_ms.map_or(50, |ms| (ms / 4).min(125));
        let config = case.hello.fix(MatchConfig {
            players: players
                .max(named)
                .min(profile.max_players)
                .min(ReplicaRole::MAX_PLAYERS),
            seed: rng.u32().into(),
            latency_ms: rng
                .pick(&[0, most / 3, most / 3, most])
                .min(profile.timing().max_latency_ms()),
            clean_start: true,
            ..MatchConfig::default()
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
        self.steps.pop_if(|step| step.effect == Effect::Rest);
        (self.config, entries(self.steps))
    }

    fn ticks(&self, ms: u32) -> u32 {
        self.profile.timing().ticks(ms.into()).0.max(1)
    }

    fn far_away(&mut self, latency_ms: u32) {
        self.config.latency_ms = latency_ms
            .min(self.profile.timing().max_latency_ms())
            .min(MAX_LATENESS_MS);
    }

    fn has_joiner(&self) -> bool {
        self.config.players.min(self.profile.max_players) >= PLAYERS_FOR_A_JOINER
    }

    fn has_leaver(&self) -> bool {
        self.profile.leaves && self.config.players >= 2 && self.config.clean_start
    }

    fn player(&mut self) -> usize {
        self.rng.index(self.config.players)
    }

    /// Ends the leg. The next goes the other way, so that the avatars stay near their start.
    fn rest(&mut self) {
        self.first = self
            .steps
            .iter()
            .map(|step| step.time.end().0)
            .max()
            .unwrap_or(0);
        self.steps.push(Step::new(Effect::Rest).before(self.first));
        self.direction = -self.direction;
    }

    /// Every player moves and acts for about so long. Returns the ticks up to player 0's release.
    fn play(&mut self, keys: Keys, ms: u32) -> Range<u32> {
        let first = self.first;
        let length = self.ticks(ms);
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
                let burst = self.rng.range(100..=400);
                let gap = self.rng.range(40..=400);
                let ticks = if keys == Keys::Bursts {
                    self.ticks(burst).min(end - start)
                } else {
                    end - start
                };
                let tap = (keys == Keys::Taps).then(|| self.rng.range(1..=3));
                self.steps.push(
                    Step::new(Effect::Move {
                        direction,
                        tap: tap.map(Ticks),
                    })
                    .of(node)
                    .during(start, ticks),
                );
                start += ticks + self.ticks(gap);
            }
            if self.profile.actions.is_some() {
                let first = first + self.rng.range(0..=(length - 1).min(5));
                self.steps
                    .push(Step::new(Effect::Act).of(node).during(first, end - first));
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

    fn span(&self, victims: Victims, ticks: Range<u32>) -> Span {
        let server = Some(self.config.players);
        let span = Span::default();
        let span = match victims {
            Victims::Up => span.on(None, server),
            Victims::Down => span.on(server, None),
            Victims::Both => span,
        };
        span.during(ticks.start, (ticks.len() as u32).max(1))
    }

    /// Random faults, which last for 1.5 s after the release in half of the legs.
    fn weather(&mut self, victims: Victims, ticks: Range<u32>, network: Conditions) {
        let after = if self.rng.one_in(2) {
            self.ticks(1500)
        } else {
            0
        };
        let on = self.span(victims, ticks.start..ticks.end + after);
        self.steps.push(on.in_weather(network, self.rng.u32()));
    }

    fn storm(&mut self, victims: Victims, ticks: Range<u32>) {
        let network = Conditions {
            loss: self.rng.pick(&[0.05, 0.2, 0.3, 0.4]),
            jitter_ms: self.rng.pick(&[0, 30, 120]),
            duplicate: self.rng.pick(&[0.1, 0.3]),
            reorder: self.rng.pick(&[0.0, 0.1, 0.2]),
            ..Conditions::default()
        };
        self.weather(victims, ticks, network);
    }

    fn drop(&mut self, victims: Victims, ticks: Range<u32>) {
        self.steps.push(self.span(victims, ticks).dropped());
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
            self.steps
                .push(self.span(Victims::Down, first..first + length).delayed(ms));
            first += length + self.rng.range(8..=14);
        }
    }

    fn push(&mut self, tick: u32) {
        if self.profile.pushes && self.config.clean_start {
            let node = self.player();
            self.steps.push(Step::new(Effect::Push).of(node).at(tick));
        }
    }

    fn any_leg(&mut self, trouble: Trouble) {
        let ms = self.rng.range(300..=2500);
        let victims = self.rng.pick(&VICTIMS);
        let ticks = self.play_any(ms);
        let moment = self.rng.range(ticks.start..=ticks.end);
        match trouble {
            Trouble::Storm => self.storm(victims, ticks),
            Trouble::Outage => {
                let outage = self.outage(moment);
                self.drop(victims, outage);
            }
            Trouble::Blink => {
                let length = self.rng.small(20);
                self.drop(victims, moment..moment + length);
            }
            Trouble::Pause => {
                let node = self.player();
                let ticks = self.outage(moment).len() as u32;
                let ticks = self.rng.small(ticks);
                self.steps
                    .push(Step::new(Effect::Pause).of(node).during(moment, ticks));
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
        let starts = Vec::from_iter(
            troubles
                .filter_map(|step| step.time.first())
                .map(|first| first.0),
        );
        if self.has_joiner() && !starts.is_empty() {
            let node = self.config.players - 1;
            let tick = self.rng.pick(&starts) + self.rng.range(0..=5);
            self.steps
                .insert(0, Step::new(Effect::Join).of(node).at(tick));
        }
        if self.has_leaver() && !starts.is_empty() && self.rng.one_in(2) {
            let node = self.rng.index(2);
            let tick = self.rng.pick(&starts) + self.rng.range(0..=5);
            let way = if self.rng.one_in(3) {
                Effect::Vanish
            } else {
                Effect::Leave
            };
            self.steps.insert(0, Step::new(way).of(node).at(tick));
        }
    }

    /// One leg on the user's network, with any part of its trace.
    fn own_network(&mut self, impairment: &Impairment) {
        let ticks = self.play_any(4000).end + self.ticks(1000);
        let during = Span::lasting(0, ticks);
        let roster = self.config.widest_roster();
        self.steps.extend(draw::own_network(
            impairment,
            during,
            roster,
            self.profile.timing(),
            self.rng,
        ));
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
