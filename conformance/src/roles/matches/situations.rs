//! The situations of a match. They hold for all of it, since a fault may do its harm much later. Each
//! role lists those that it can be in.

use super::steps_of;
use crate::contract::{Case, MatchConfig, Situations};
use crate::net::{Dangers, Effect, Harm, Step, Ticks};

/// A handshake is usually over by this tick.
const HANDSHAKE: Ticks = Ticks(16);
/// Past this tick, an 8-bit counter is about to come round.
const LONG_MATCH: Ticks = Ticks(250);

pub struct Situation {
    name: &'static str,
    test: Test,
}

enum Test {
    Config(fn(&MatchConfig) -> bool),
    /// It holds if it does of any step.
    Step(fn(&Step) -> bool),
    Both(fn(&MatchConfig, &[&Step]) -> bool),
}

const fn of_step(name: &'static str, test: fn(&Step) -> bool) -> Situation {
    let test = Test::Step(test);
    Situation { name, test }
}

fn dangers(step: &Step) -> Dangers {
    step.harm().map(Harm::dangers).unwrap_or_default()
}

pub const MANY_PLAYERS: Situation = Situation {
    name: "there are over two players",
    test: Test::Config(|config| config.players > 2),
};
pub const SPECTATOR: Situation = Situation {
    name: "there is a spectator",
    test: Test::Config(|config| config.spectators > 0),
};
pub const LATENCY: Situation = Situation {
    name: "there is latency",
    test: Test::Both(|config, steps| {
        config.latency_ms > 0
            || steps
                .iter()
                .any(|step| matches!(step.effect, Effect::Latency { .. }))
    }),
};
pub const HANDSHAKE_FAULT: Situation = Situation {
    name: "a network fault meets the handshake",
    test: Test::Both(|config, steps| {
        let is_early = |step: &&Step| step.harm().is_some() && step.time.first() < Some(HANDSHAKE);
        !config.clean_start && steps.iter().any(is_early)
    }),
};
pub const TROUBLE: Situation = of_step("the network misbehaves", Step::is_trouble);
pub const LOSS: Situation = of_step("packets are lost", |step| dangers(step).loses);
pub const LATENESS: Situation = of_step("packets are late", |step| dangers(step).delays);
pub const COPIES: Situation = of_step("packets are repeated", |step| dangers(step).repeats);
pub const OLD_PACKETS: Situation = of_step("packets are late or repeated", |step| {
    dangers(step).delays || dangers(step).repeats
});
pub const CORRUPTION: Situation = of_step("packets are corrupted", |step| dangers(step).corrupts);
pub const LONG: Situation = of_step("the match is long", |step| {
    step.time.end() > LONG_MATCH || matches!(step.effect, Effect::Linger { .. })
});
pub const HELD_INPUT: Situation = of_step("an input is held", |step| {
    matches!(step.effect, Effect::Hold { .. })
});
pub const IDLER: Situation = of_step("a player is idle", |step| step.effect == Effect::Idle);
pub const MISSED_STEPS: Situation = of_step("a node misses steps", Step::misses_steps);
pub const DEPARTURE: Situation = of_step("a node leaves", Step::is_departure);
pub const LATECOMER: Situation = of_step("a player is late", |step| step.effect == Effect::Join);
pub const ENDING: Situation = of_step("the match is ended", |step| step.effect == Effect::End);
pub const PUSH: Situation = of_step("an avatar is pushed", |step| step.effect == Effect::Push);
pub const CHANGE: Situation = of_step("the world is changed", |step| step.changes().is_some());
pub const REJOINER: Situation = of_step("a player rejoins", Step::is_rejoin);
pub const SETTING: Situation = of_step("a setting is not the default", |step| {
    matches!(step.effect, Effect::Set { .. })
});
pub const OWN_PACE: Situation = of_step("a player has its own frames or clock", |step| {
    matches!(step.effect, Effect::Frames { .. } | Effect::Drift { .. })
});

/// One bug often shows under loss, delay and a pause alike. Only who is there, and in which part of the
/// match, tells two bugs apart.
pub const CAUSES: &[&str] = &[
    SPECTATOR.name,
    DEPARTURE.name,
    LATECOMER.name,
    ENDING.name,
    PUSH.name,
    REJOINER.name,
];

/// Those of a role's situations that a case is in.
pub fn of(case: &Case, situations: &[Situation]) -> Situations {
    let config: &MatchConfig = case.config.get();
    let steps = steps_of(&case.entries);
    // A decoder's crash is told from another by its message.
    if steps.iter().any(|step| step.is_fuzz()) {
        return Situations::new();
    }
    let holds = |situation: &&Situation| match situation.test {
        Test::Config(test) => test(config),
        Test::Step(test) => steps.iter().any(|step| test(step)),
        Test::Both(test) => test(config, &steps),
    };
    situations
        .iter()
        .filter(holds)
        .map(|situation| situation.name)
        .collect()
}
