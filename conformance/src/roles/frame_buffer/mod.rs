//! The `frame_buffer` role.

mod judge;
mod model;
mod protocol;

use crate::contract::{Engine, FindSituations, Generator, Role, Stepwise, stepwise_situations};

pub use protocol::{Expect, FrameBuffer, FrameBufferRole, NoConfig, Reply, Step};

impl Role for FrameBufferRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 150, 3)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for FrameBufferRole {
    type Judge = judge::BufferJudge;
}
