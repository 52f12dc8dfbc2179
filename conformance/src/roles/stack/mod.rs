//! The `stack` role. A case is a whole match, and its steps are what the network and the people do.

mod format;
mod judge;
mod protocol;
pub mod reference;
mod sweep;

use super::lockstep_client::ClientRole;
use super::matches::situations::{self as s, Situation};
use super::matches::{NodeConfig, search};
use super::room::RoomRole;
use crate::contract::{Engine, FindSituations, Generator, Protocol, Role};

pub use format::StackRole;
pub use judge::{StackJudge, TRANSPORT_RULES, Tokens};
pub use protocol::{Confirmed, Node, NodeProtocol, NodeReply, NodeState, NodeStep, Request};

const SITUATIONS: [Situation; 18] = [
    s::MANY_PLAYERS,
    s::LATENCY,
    s::SPECTATOR,
    s::HANDSHAKE_FAULT,
    s::LOSS,
    s::LATENESS,
    s::COPIES,
    s::CORRUPTION,
    s::LONG,
    s::HELD_INPUT,
    s::IDLER,
    s::MISSED_STEPS,
    s::DEPARTURE,
    s::LATECOMER,
    s::ENDING,
    s::REJOINER,
    s::SETTING,
    s::OWN_PACE,
];

impl Protocol for NodeProtocol {
    const NAME: &'static str = "stack";

    type Setup = NodeConfig;
    type Request = Request;
    type Reply = NodeReply;
    type Api = dyn Node;

    fn drive(node: &mut Self::Api, Request::Step(step): &Request) -> NodeReply {
        node.step(step)
    }

    fn reference(config: &NodeConfig) -> Result<Box<dyn Node>, String> {
        let timeout_ms = reference::PROFILE.timeout_ms;
        reference::new(
            config,
            RoomRole::reference,
            ClientRole::reference,
            timeout_ms,
        )
    }
}

impl Role for StackRole {
    type Wire = NodeProtocol;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, search::models()),
        (Engine::Pairs, search::pairs()),
        (Engine::Play, search::play(160)),
        (Engine::Sweep, sweep::GENERATOR),
        (Engine::Fuzz, search::fuzz(60)),
    ];
    const SITUATIONS: FindSituations = |case, _, _| [s::of(case, &SITUATIONS)].into();
    const CAUSES: Option<&[&str]> = Some(s::CAUSES);
    const IS_MATCH: bool = true;
}
