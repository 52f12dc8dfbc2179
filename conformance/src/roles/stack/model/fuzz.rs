//! A stack's fuzzing: short matches in which the nodes also get damaged packets. Damage may end a
//! match for its nodes, so it starts afresh often, and at every stage.

use crate::base::Random;
use crate::contract::{CaseRequest, Generator, MatchConfig, Script, StackProfile};
use crate::net::MAX_SEATED;
use crate::roles::matches::draw::damage;
use crate::roles::matches::entries;
use crate::roles::stack::StackRole;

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
    let first = if config.clean_start { rng.small(30) } else { 0 };
    (config, entries(vec![damage(case.index, first, rng)]))
}
