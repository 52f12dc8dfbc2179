//! The steps of the authority and the predictor.

use tickspec_reference::predictor::FrontendSnapshot;
use tickspec_reference::{Outgoing, PlayerInput, Position};

use super::sealed::Bridge;
use super::{Datagram, Step};
use crate::contract::Hello;
use crate::roles::authority::{
    self, Authority, AuthorityConfig, AuthorityRole, COMMANDS, SNAPSHOTS,
};
use crate::roles::predictor::{self, Placed, Predictor, PredictorConfig, PredictorRole};
use crate::roles::shared::ToServer;

/// A call of an [`Authority`]. Its reply is the datagrams that the authority sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum AuthorityStep {
    Tick,
    Receive { player: usize, datagram: Datagram },
}

impl AuthorityStep {
    /// Takes this step.
    pub fn run(&self, authority: &mut (impl Authority + ?Sized)) -> Vec<Outgoing> {
        match self {
            Self::Tick => authority.tick(),
            Self::Receive { player, datagram } => {
                authority.receive(*player, datagram);
                Vec::new()
            }
        }
    }
}

impl Step for AuthorityStep {
    type Config = AuthorityConfig;
    type Reply = Vec<Outgoing>;
}

impl Bridge<AuthorityConfig, Vec<Outgoing>> for AuthorityStep {
    type Role = AuthorityRole;
    const ROLE: &'static AuthorityRole = &AuthorityRole;

    fn public_config(config: &AuthorityConfig) -> AuthorityConfig {
        *config
    }

    fn own_config(config: &AuthorityConfig) -> AuthorityConfig {
        *config
    }

    fn public(step: &authority::Step, _: &AuthorityConfig, hello: &Hello) -> Self {
        match *step {
            authority::Step::Tick => Self::Tick,
            authority::Step::Receive { player, ref packet } => Self::Receive {
                player,
                datagram: Datagram::of(packet, &COMMANDS, hello),
            },
        }
    }

    fn own(&self, _: &AuthorityConfig) -> Result<authority::Step, String> {
        Ok(match *self {
            Self::Tick => authority::Step::Tick,
            Self::Receive {
                player,
                ref datagram,
            } => authority::Step::Receive {
                player,
                packet: datagram.packet()?,
            },
        })
    }

    fn own_reply(reply: &Vec<Outgoing>, _: &AuthorityConfig) -> authority::Reply {
        reply.clone().into()
    }
}

/// A call of a [`Predictor`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum PredictorStep {
    PredictInput {
        input: PlayerInput,
    },
    Update {
        delta_time: f64,
    },
    Receive {
        datagram: Datagram,
    },
    Interpolate {
        current: Position,
        target: Position,
        alpha: f32,
    },
}

/// What a [`Predictor`] did in a step, and its state afterwards. `Interpolate` needs only `position`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PredictorReply {
    /// What `predict_input` returned.
    pub accepted: Option<bool>,
    /// What `interpolate_position` returned.
    pub position: Option<Position>,
    /// The datagrams that it sent.
    pub sent: Vec<Vec<u8>>,
    /// How many commands are in the input buffer.
    pub unacknowledged: usize,
    /// Each own unit's id and predicted position.
    pub predicted: Vec<(u64, Position)>,
    /// The world as it is shown.
    pub view: FrontendSnapshot,
}

impl PredictorStep {
    /// Takes this step.
    pub fn run(&self, client: &mut (impl Predictor + ?Sized)) -> PredictorReply {
        let mut reply = PredictorReply::default();
        match *self {
            Self::PredictInput { input } => reply.accepted = Some(client.predict_input(input)),
            Self::Update { delta_time } => client.update(delta_time),
            Self::Receive { ref datagram } => client.receive(datagram),
            Self::Interpolate {
                current,
                target,
                alpha,
            } => {
                reply.position = Some(client.interpolate_position(current, target, alpha));
                return reply;
            }
        }
        PredictorReply {
            sent: client.take_sent(),
            unacknowledged: client.unacknowledged(),
            predicted: client.predicted(),
            view: client.get_frontend_snapshot(),
            ..reply
        }
    }
}

impl Step for PredictorStep {
    type Config = PredictorConfig;
    type Reply = PredictorReply;
}

impl Bridge<PredictorConfig, PredictorReply> for PredictorStep {
    type Role = PredictorRole;
    const ROLE: &'static PredictorRole = &PredictorRole;

    fn public_config(config: &PredictorConfig) -> PredictorConfig {
        *config
    }

    fn own_config(config: &PredictorConfig) -> PredictorConfig {
        *config
    }

    fn public(step: &predictor::Step, _: &PredictorConfig, hello: &Hello) -> Self {
        match *step {
            predictor::Step::PredictInput { input } => Self::PredictInput {
                input: PlayerInput::from_command(input).expect("a valid step has an order"),
            },
            predictor::Step::Update { delta_time } => Self::Update { delta_time },
            predictor::Step::Receive { ref packet } => Self::Receive {
                datagram: Datagram::of(packet, &SNAPSHOTS, hello),
            },
            predictor::Step::Interpolate {
                current,
                target,
                alpha,
            } => Self::Interpolate {
                current,
                target,
                alpha,
            },
        }
    }

    fn own(&self, _: &PredictorConfig) -> Result<predictor::Step, String> {
        Ok(match *self {
            Self::PredictInput { input } => predictor::Step::PredictInput {
                input: input.into(),
            },
            Self::Update { delta_time } => predictor::Step::Update { delta_time },
            Self::Receive { ref datagram } => predictor::Step::Receive {
                packet: datagram.packet()?,
            },
            Self::Interpolate {
                current,
                target,
                alpha,
            } => predictor::Step::Interpolate {
                current,
                target,
                alpha,
            },
        })
    }

    fn own_reply(reply: &PredictorReply, _: &PredictorConfig) -> predictor::Reply {
        let placed = |&(id, position): &(u64, Position)| Placed { id, position };
        predictor::Reply {
            accepted: reply.accepted,
            send: reply.sent.iter().cloned().map(ToServer::from).collect(),
            unacknowledged: reply.unacknowledged as i64,
            predicted: reply.predicted.iter().map(placed).collect(),
            view: reply.view.clone().into(),
            position: reply.position,
        }
    }
}
