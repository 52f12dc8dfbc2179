//! The steps of the room, the frame buffer and the lockstep client.

use tickspec_reference::Outgoing;

use super::sealed::Bridge;
use super::{Datagram, Step};
use crate::contract::{Hello, Receiver};
use crate::roles::frame_buffer::{self, FrameBuffer, FrameBufferRole, NoConfig};
use crate::roles::lockstep_client::{
    self as client, ClientRole, LockstepClient, LockstepClientConfig,
};
use crate::roles::room::{self, Room, RoomConfig, RoomRole};

/// A call of a [`Room`]. Its reply is the datagrams that the room sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RoomStep {
    Start,
    Tick,
    End,
    Kick { seat: usize },
    Receive { seat: usize, datagram: Datagram },
}

impl RoomStep {
    /// Takes this step.
    pub fn run(&self, room: &mut (impl Room + ?Sized)) -> Vec<Outgoing> {
        match self {
            Self::Start => {
                room.start();
                Vec::new()
            }
            Self::Tick => room.tick(),
            Self::End => room.end(),
            Self::Kick { seat } => room.kick(*seat),
            Self::Receive { seat, datagram } => room.receive(*seat, datagram),
        }
    }
}

impl Step for RoomStep {
    type Config = RoomConfig;
    type Reply = Vec<Outgoing>;
}

impl Bridge<RoomConfig, Vec<Outgoing>> for RoomStep {
    type Role = RoomRole;
    const ROLE: &'static RoomRole = &RoomRole;

    fn public_config(config: &RoomConfig) -> RoomConfig {
        *config
    }

    fn own_config(config: &RoomConfig) -> RoomConfig {
        *config
    }

    fn public(step: &room::Step, config: &RoomConfig, hello: &Hello) -> Self {
        match *step {
            room::Step::Start => Self::Start,
            room::Step::Tick => Self::Tick,
            room::Step::End => Self::End,
            room::Step::Kick { seat } => Self::Kick { seat },
            room::Step::Receive { seat, ref packet } => Self::Receive {
                seat,
                datagram: Datagram::of(packet, &RoomRole::dialect(config, hello), hello),
            },
        }
    }

    fn own(&self, _: &RoomConfig) -> Result<room::Step, String> {
        Ok(match *self {
            Self::Start => room::Step::Start,
            Self::Tick => room::Step::Tick,
            Self::End => room::Step::End,
            Self::Kick { seat } => room::Step::Kick { seat },
            Self::Receive { seat, ref datagram } => room::Step::Receive {
                seat,
                packet: datagram.packet()?,
            },
        })
    }

    fn own_reply(reply: &Vec<Outgoing>, _: &RoomConfig) -> room::Reply {
        reply.clone().into()
    }
}

/// A call of a [`FrameBuffer`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FrameBufferStep {
    Add { frame: u32, inputs: Vec<u32> },
    Consume,
}

/// What a [`FrameBuffer`] did in a step, and its counts afterwards.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameBufferReply {
    /// What `add` returned.
    pub accepted: Option<bool>,
    /// What `consume` returned.
    pub consumed: Option<(u32, Vec<u32>)>,
    /// The gaps that it reported.
    pub gaps: Vec<(u32, u32)>,
    /// The number of the next frame to consume.
    pub next_frame: u32,
    /// How many frames are held.
    pub buffered: usize,
}

impl FrameBufferStep {
    /// Takes this step.
    pub fn run(&self, buffer: &mut (impl FrameBuffer + ?Sized)) -> FrameBufferReply {
        let mut reply = FrameBufferReply::default();
        match self {
            Self::Add { frame, inputs } => {
                reply.accepted = Some(buffer.add(*frame, inputs.clone(), &mut reply.gaps))
            }
            Self::Consume => reply.consumed = buffer.consume(&mut reply.gaps),
        }
        (reply.next_frame, reply.buffered) = (buffer.next_frame(), buffer.buffered());
        reply
    }
}

impl Step for FrameBufferStep {
    type Config = ();
    type Reply = FrameBufferReply;
}

impl Bridge<(), FrameBufferReply> for FrameBufferStep {
    type Role = FrameBufferRole;
    const ROLE: &'static FrameBufferRole = &FrameBufferRole;

    fn public_config(_: &NoConfig) {}

    fn own_config(_: &()) -> NoConfig {
        NoConfig {}
    }

    fn public(step: &frame_buffer::Step, _: &(), _: &Hello) -> Self {
        match step.clone() {
            frame_buffer::Step::Add { frame, inputs } => Self::Add { frame, inputs },
            frame_buffer::Step::Consume => Self::Consume,
        }
    }

    fn own(&self, _: &()) -> Result<frame_buffer::Step, String> {
        Ok(match self.clone() {
            Self::Add { frame, inputs } => frame_buffer::Step::Add { frame, inputs },
            Self::Consume => frame_buffer::Step::Consume,
        })
    }

    fn own_reply(reply: &FrameBufferReply, _: &()) -> frame_buffer::Reply {
        let FrameBufferReply {
            accepted,
            consumed,
            gaps,
            next_frame,
            buffered,
        } = reply.clone();
        frame_buffer::Reply::new(accepted, consumed, gaps, next_frame, buffered)
    }
}

/// A call of a [`LockstepClient`]. `Consume` takes frames until none is ready, or it has `limit`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LockstepClientStep {
    Tick { elapsed_ms: u32, input: u32 },
    Receive { datagram: Datagram },
    Consume { limit: u32 },
    ReportHash { frame: u32, hash: u64 },
}

/// What a [`LockstepClient`] did in a step.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LockstepClientReply {
    /// The datagrams that it sent.
    pub sent: Vec<Vec<u8>>,
    /// The frames that it gave the game, with their numbers.
    pub frames: Vec<(u32, Vec<u32>)>,
    /// Whether it is finished afterwards.
    pub finished: bool,
}

impl LockstepClientStep {
    /// Takes this step.
    pub fn run(&self, client: &mut (impl LockstepClient + ?Sized)) -> LockstepClientReply {
        let mut reply = LockstepClientReply::default();
        match *self {
            Self::Tick { elapsed_ms, input } => reply.sent = client.tick(elapsed_ms, input),
            Self::Receive { ref datagram } => reply.sent = client.receive(datagram),
            Self::Consume { limit } => reply.frames = client::consume(client, limit),
            Self::ReportHash { frame, hash } => reply.sent = client.report_hash(frame, hash),
        }
        reply.finished = client.is_finished();
        reply
    }
}

impl Step for LockstepClientStep {
    type Config = LockstepClientConfig;
    type Reply = LockstepClientReply;
}

impl Bridge<LockstepClientConfig, LockstepClientReply> for LockstepClientStep {
    type Role = ClientRole;
    const ROLE: &'static ClientRole = &ClientRole;

    fn public_config(config: &LockstepClientConfig) -> LockstepClientConfig {
        *config
    }

    fn own_config(config: &LockstepClientConfig) -> LockstepClientConfig {
        *config
    }

    fn public(step: &client::Step, config: &LockstepClientConfig, hello: &Hello) -> Self {
        match *step {
            client::Step::Tick { elapsed_ms, input } => Self::Tick { elapsed_ms, input },
            client::Step::Receive { ref packet } => Self::Receive {
                datagram: Datagram::of(packet, &config.incoming(hello), hello),
            },
            client::Step::Consume { limit } => Self::Consume { limit },
            client::Step::ReportHash { frame, hash } => Self::ReportHash { frame, hash },
        }
    }

    fn own(&self, _: &LockstepClientConfig) -> Result<client::Step, String> {
        Ok(match *self {
            Self::Tick { elapsed_ms, input } => client::Step::Tick { elapsed_ms, input },
            Self::Receive { ref datagram } => client::Step::Receive {
                packet: datagram.packet()?,
            },
            Self::Consume { limit } => client::Step::Consume { limit },
            Self::ReportHash { frame, hash } => client::Step::ReportHash { frame, hash },
        })
    }

    fn own_reply(reply: &LockstepClientReply, _: &LockstepClientConfig) -> client::Reply {
        client::Reply::new(reply.sent.clone(), reply.frames.clone(), reply.finished)
    }
}
