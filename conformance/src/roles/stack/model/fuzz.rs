//! A stack's fuzzing: short matches in which the nodes also get damaged packets. Damage may end a
//! match for its nodes, so it starts afresh often, and at every stage.

use super::entries;
use crate::base::Random;
use crate::contract::{CaseRequest, Generator, MatchConfig, Script, StackProfile};
use crate::net::{MAX_SEATED, Span, Step};
use crate::roles::stack::StackRole;

/// How many damaged packets a node gets in a step, and for how many ticks. A node that drops what it
/// has seen the number of takes only the first, so some cases have few.
const PACES: [(u32, u32); 6] = [(64, 24), (64, 24), (128, 12), (128, 12), (16, 60), (1, 150)];

pub const GENERATOR: Generator<StackRole> = Generator::new(generate, 60, 0);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<StackRole> {
    let profile = StackProfile::of(case.hello);
    let mut config = case.hello.fix(MatchConfig {
        players: rng.pick(&[2, 2, 2, 3]).min(profile.max_players),
        seed: rng.u32().into(),
        clean_start: !rng.one_in(4),
        ..MatchConfig::default()
    });
    let most = profile.spectators.min(MAX_SEATED - config.players);
    config.spectators = most.min(rng.one_in(4).into());
    let (count, ticks) = PACES[case.index as usize % PACES.len()];
    let first = if config.clean_start { rng.small(30) } else { 0 };
    let damage = Step::Damage {
        on: Span::default().during(first, ticks),
        count,
        // A header may name the session, and a packet of another is dropped unread.
        keep: rng.pick(&[0, 0, 0, 0, 1, 2, 2, 4, 4, 8, 12]),
        seed: rng.u32().into(),
    };
    (config, entries(vec![damage]))
}
