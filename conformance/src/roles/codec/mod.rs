//! The `codec` role.

mod judge;
mod model;
mod protocol;
mod steps;

use crate::contract::{Engine, FindSituations, Generator, Role, Stepwise, stepwise_situations};

pub use protocol::*;
pub use steps::*;

impl Role for CodecRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 100, 0)),
        (Engine::Fuzz, Generator::new(model::fuzz, 100, 0)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for CodecRole {
    type Judge = judge::CodecJudge;
}
