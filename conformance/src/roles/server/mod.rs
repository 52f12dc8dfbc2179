//! The matches of `tickspec run --driver`, in which drivers play against a real server: the server chapter.
//! A tick of their schedule is a millisecond.

mod cases;
pub mod director;
mod format;
mod judge;
pub mod protocol;
mod situations;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Engine, FindSituations, Generator, Named, Role};
use crate::roles::matches::MatchRole;

pub use format::ServerRole;

const USUAL_CASES: u64 = 64;

/// No busy machine can make correct code break these.
const FINAL_RULES: [Rule; 5] = [
    SERVER_PROCESS_ALIVE,
    SERVER_FRAMES_AGREE,
    SERVER_INPUTS_OFFERED,
    SERVER_INPUTS_ONCE,
    SERVER_INPUTS_ORDERED,
];

pub fn is_final(rule: Rule) -> bool {
    FINAL_RULES.contains(&rule)
}

impl Named for ServerRole {
    const ROLE: &'static str = <Self as MatchRole>::NAME;
}

impl Role for ServerRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[(
        Engine::Models,
        Generator::new(cases::generate, USUAL_CASES, 0),
    )];
    const SITUATIONS: FindSituations = |case, _, _| [situations::of(case)].into();
    const IS_MATCH: bool = true;
    const IS_LIVE: bool = true;
}
