//! A stack's pairs: faults that overlap, where the model has them one after another.

use super::{Model, entries, generate as model_case};
use crate::base::Random;
use crate::contract::{
    CaseRequest, Edges, Generator, MatchConfig, Script, StackProfile, case_count,
};
use crate::net::{Conditions, Effect, Span, Step};
use crate::roles::stack::StackRole;

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    ManyPlayers,
    Handshake,
    /// One direction of a link is out for as long as it may be.
    Outage,
    /// The same link fails again and again, each time after it has recovered.
    ManyOutages,
    /// A link works for one tick at a time, for longer than the timeout.
    Flapping,
    /// A link loses nearly everything, for longer than the timeout.
    Trickle,
    /// Copies arrive as late as they may.
    LateCopies,
    /// Packets are overtaken by many that were sent after them.
    Overtaking,
}

const EDGES: [Edge; 8] = [
    Edge::ManyPlayers,
    Edge::Handshake,
    Edge::Outage,
    Edge::ManyOutages,
    Edge::Flapping,
    Edge::Trickle,
    Edge::LateCopies,
    Edge::Overtaking,
];

pub const GENERATOR: Generator<StackRole> = Generator::new(generate, case_count(EDGES.len()), 0);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<StackRole> {
    // The user's own network stands in for every fault. The numbers below 4 have matches of their
    // own.
    if case.impairment.is_some() {
        return model_case(
            rng,
            &CaseRequest {
                index: 4 + case.index % 96,
                ..*case
            },
        );
    }
    let profile = StackProfile::of(case.hello);
    let edges = Edges::draw(&EDGES, case.index, rng);
    let fewest = if edges.has(Edge::Handshake) { 3 } else { 2 };
    let players = if edges.has(Edge::ManyPlayers) {
        4
    } else {
        rng.pick(&[fewest, fewest, 3])
    };
    let config = case.hello.fix(MatchConfig {
        players: players.min(profile.max_players),
        seed: rng.u32().into(),
        latency_ms: rng
            .pick(&[0, 0, 30, 100])
            .min(profile.timing().max_latency_ms()),
        clean_start: !edges.has(Edge::Handshake),
        ..MatchConfig::default()
    });
    let first = if config.clean_start { rng.small(40) } else { 0 };
    let mut model = Model {
        rng,
        profile,
        players: config.players,
        steps: Vec::new(),
        tick: first,
    };
    let link = model.link();
    for edge in edges.iter() {
        model.reach(edge, link, first);
    }
    if case.index % 2 == 1 {
        model.press_keys(model.last_tick());
    }
    if profile.ends && config.clean_start && model.rng.one_in(5) {
        let last = model.last_tick().max(first);
        model
            .steps
            .push(Step::new(Effect::End).before(model.rng.range(first..=last)));
    }
    (config, entries(model.steps))
}

impl Model<'_> {
    /// Each fault is on the same link, in either direction, and begins at about the same tick.
    fn reach(&mut self, edge: Edge, (one, other): (usize, usize), first: u32) {
        let (from, to) = self.rng.pick(&[(one, other), (one, other), (other, one)]);
        let longest = self.profile.ticks(self.longest_outage_ms(1000)).max(1);
        let first = first + self.rng.pick(&[0, 0, 1, 2, longest / 2]);
        let span = Span::default()
            .on(Some(from), Some(to))
            .during(first, longest);
        let everywhere = span.on(None, None).during(0, first + 2 * longest);
        match edge {
            Edge::ManyPlayers => {}
            // One player is late, and meanwhile the others' greetings come again.
            Edge::Handshake => {
                let late = self.rng.index(self.players);
                let ticks = self.rng.range(longest.div_ceil(8)..=longest.div_ceil(2));
                self.steps
                    .push(everywhere.on(Some(late), None).during(0, ticks).dropped());
                // Its answer may be lost too, while the match begins for the others.
                if self.rng.one_in(2) {
                    let ticks = (ticks + self.rng.range(4..=20)).min(longest);
                    self.steps
                        .push(everywhere.on(None, Some(late)).during(0, ticks).dropped());
                }
                for from in 0..self.players {
                    let ms = (self.rng.small(ticks) * self.profile.tick_ms).min(1000);
                    if self.rng.one_in(2) || from == 0 {
                        self.steps
                            .push(everywhere.on(Some(from), None).during(0, 2).duplicated(ms));
                    }
                }
            }
            Edge::Outage => self.steps.push(span.dropped()),
            Edge::ManyOutages => {
                let ticks = (longest / 2).max(1);
                for outage in 0..self.rng.pick(&[5, 13, 13]) {
                    let first = first + outage * (ticks + longest / 3 + 2);
                    self.steps.push(span.during(first, ticks).dropped());
                }
                // By then, whatever backed off must have come back.
                let first = self.steps.last().map_or(first, |step| step.time.end().0) + 3 * longest;
                self.steps
                    .push(span.on(Some(to), Some(from)).during(first, ticks).dropped());
            }
            Edge::Flapping => {
                for outage in 0..5 {
                    self.steps.push(
                        span.during(first + outage * longest, longest.max(2) - 1)
                            .dropped(),
                    );
                }
            }
            Edge::Trickle => {
                let ticks = self
                    .profile
                    .ticks(self.profile.timeout_ms.unwrap_or(2000).min(4000) * 3 / 2);
                let network = Conditions::lossy(self.rng.pick(&[0.6, 0.8, 0.95]));
                self.impairment(span.during(first, ticks), network);
            }
            Edge::LateCopies => self.steps.push(everywhere.duplicated(1000)),
            Edge::Overtaking => self.impairment(
                everywhere,
                Conditions {
                    reorder: 0.3,
                    ..Conditions::default()
                },
            ),
        }
    }
}
