//! The `replica` role. A case is a whole match, and its steps are what the network and the people do.

mod format;
mod judge;
mod model;
mod protocol;
pub mod reference;

use crate::contract::{Engine, FindSituations, Generator, Role};
pub use format::*;
pub use judge::ReplicaJudge;
pub use protocol::*;

impl Role for ReplicaRole {
    type Wire = ReplicaProtocol;
    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 10, 1)),
        (Engine::Play, model::scenes::GENERATOR),
        (Engine::Fuzz, Generator::new(model::fuzz, 18, 0)),
    ];
    const SITUATIONS: FindSituations = |case, _, _| [situations(case)].into();
    const IS_MATCH: bool = true;
}
