//! The `stack` role. A case is a whole match, and its steps are what the network and the people do.

mod format;
mod judge;
mod model;
mod protocol;
pub mod reference;
mod situations;

use crate::contract::{Engine, FindSituations, Generator, Role};

pub use format::*;
pub use judge::{StackJudge, Tokens};
pub use model::moves_in_milliseconds;
pub use protocol::*;

impl Role for StackRole {
    type Wire = NodeProtocol;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 40, 2)),
        (Engine::Pairs, model::pairs::GENERATOR),
        (Engine::Play, model::play::GENERATOR),
        (Engine::Sweep, model::sweep::GENERATOR),
        (Engine::Fuzz, model::fuzz::GENERATOR),
    ];
    const SITUATIONS: FindSituations = |case, _, _| [situations::of(case)].into();
    const IS_MATCH: bool = true;
}
