//! The `codec` role.

mod judge;
mod model;
mod protocol;

use crate::contract::{Engine, FindSituations, Generator, Role, Stepwise, stepwise_situations};

pub use protocol::*;

impl Role for CodecRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (
            Engine::Models,
            Generator {
                make: model::generate,
                cases: 100,
                long_cases: 0,
            },
        ),
        (
            Engine::Fuzz,
            Generator {
                make: model::fuzz,
                cases: 100,
                long_cases: 0,
            },
        ),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for CodecRole {
    type Judge = judge::CodecJudge;
}
