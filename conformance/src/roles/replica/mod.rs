//! The `replica` role. A case is a whole match, and its steps are what the network and the people do.

mod format;
mod judge;
mod protocol;
pub mod reference;

use super::matches::situations::{self as s, Situation};
use super::matches::{NodeConfig, search};
use super::predictor::PredictorRole;
use crate::contract::{Engine, FindSituations, Generator, Protocol, Role};

pub use format::ReplicaRole;
pub use judge::ReplicaJudge;
pub use protocol::{
    Avatar, Change, Hidden, Replica, ReplicaProtocol, ReplicaReply, ReplicaStep, Request, World,
};

const SITUATIONS: [Situation; 9] = [
    s::TROUBLE,
    s::OLD_PACKETS,
    s::PUSH,
    s::CHANGE,
    s::DEPARTURE,
    s::LATECOMER,
    s::REJOINER,
    s::SETTING,
    s::OWN_PACE,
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
        (Engine::Models, search::models()),
        (Engine::World, search::world(300)),
        (Engine::Play, search::play(72)),
        (Engine::Fuzz, search::fuzz(18)),
    ];
    const SITUATIONS: FindSituations = |case, _, _| [s::of(case, &SITUATIONS)].into();
    const CAUSES: Option<&[&str]> = Some(s::CAUSES);
    const IS_MATCH: bool = true;
}
