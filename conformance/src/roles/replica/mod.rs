//! The `replica` role. A case is a whole match, and its steps are what the network and the people do.

mod format;
mod judge;
mod model;
mod protocol;
pub mod reference;

use super::matches::NodeConfig;
use super::matches::situations::{self as s, Situation};
use super::predictor::PredictorRole;
use crate::contract::{Engine, FindSituations, Generator, Protocol, Role};

pub use format::ReplicaRole;
pub use judge::ReplicaJudge;
pub use protocol::{Avatar, Replica, ReplicaProtocol, ReplicaReply, ReplicaStep, Request};

const SITUATIONS: [Situation; 5] = [
    s::TROUBLE,
    s::OLD_PACKETS,
    s::PUSH,
    s::DEPARTURE,
    s::LATECOMER,
];

impl Protocol for ReplicaProtocol {
    const NAME: &'static str = "replica";
    type Setup = NodeConfig;
    type Request = Request;
    type Reply = ReplicaReply;
    type Api = dyn Replica;

    fn drive(node: &mut Self::Api, Request::Step(step): &Request) -> ReplicaReply {
        node.step(step)
    }

    fn reference(config: &NodeConfig) -> Result<Box<dyn Replica>, String> {
        reference::new(config, PredictorRole::reference)
    }
}

impl Role for ReplicaRole {
    type Wire = ReplicaProtocol;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 10, 1)),
        (Engine::Play, model::scenes::GENERATOR),
        (Engine::Fuzz, Generator::new(model::fuzz, 18, 0)),
    ];
    const SITUATIONS: FindSituations = |case, _, _| [s::of(case, &SITUATIONS)].into();
    const IS_MATCH: bool = true;
}
