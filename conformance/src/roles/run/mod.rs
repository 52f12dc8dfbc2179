//! The matches of `tickspec run`, which a game's real programs play: the run chapter. A tick of their
//! schedule is a millisecond.

mod cases;
mod format;
mod judge;
pub mod line;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Engine, FindSituations, Generator, Named, Role, Situations};
use crate::roles::matches::MatchRole;

pub use format::RunRole;
pub use judge::{Course, GameJudge, GameTerms, Host, Signs};

pub const USUAL_CASES: u64 = 24;

/// No busy machine can make correct code break these.
const FINAL_RULES: [Rule; 4] = [
    STACK_STATE_AGREE,
    RUN_FRAMES_RISE,
    STACK_LINK_DATAGRAM,
    STACK_LINK_MTU,
];
const TIMED_RULES: [Rule; 3] = [
    STACK_RECOVERY_PROGRESS,
    STACK_LINK_TIMEOUT,
    RUN_PROCESS_ALIVE,
];

pub fn is_final(rule: Rule) -> bool {
    FINAL_RULES.contains(&rule)
}

impl Named for RunRole {
    const ROLE: &'static str = <Self as MatchRole>::NAME;
}

impl Role for RunRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[(
        Engine::Models,
        Generator::new(cases::generate, USUAL_CASES, 0),
    )];
    /// Each reproduction takes a minute, so all the failures of one check are taken for one.
    const SITUATIONS: FindSituations = |_, _, _| [Situations::new()].into();
    const IS_MATCH: bool = true;
    const IS_LIVE: bool = true;

    fn owns(rule: Rule) -> bool {
        is_final(rule) || TIMED_RULES.contains(&rule)
    }
}
