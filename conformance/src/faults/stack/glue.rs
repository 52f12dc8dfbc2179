//! The reference stack, with a fault in its room, in its client or in the glue round them.

use std::collections::VecDeque;

use tickspec_proto::client_packet::Msg;
use tickspec_reference::codec::decode_client;

use super::Kind::{self, *};
use super::{CONNECT_TIMEOUT_MS, PLAIN, TIMEOUT_MS};
use crate::contract::{Protocol, StackProfile};
use crate::faults::lockstep_client::{self, Kind as ClientKind};
use crate::faults::room::{self, Kind as RoomKind};
use crate::roles::lockstep_client::ClientRole;
use crate::roles::matches::NodeConfig;
use crate::roles::room::RoomRole;
use crate::roles::stack::{Node, NodeReply, NodeState, NodeStep, reference};

const MAX_DELAY_TICKS: u64 = 60;

pub fn profile(kind: Kind) -> StackProfile {
    let mut profile = PLAIN;
    match kind {
        EarlyTimeout | RealTimeout => profile.timeout_ms = Some(TIMEOUT_MS),
        EarlyGiveUp | ConnectTimeout => {
            profile.timeout_ms = Some(TIMEOUT_MS);
            profile.connect_timeout_ms = Some(CONNECT_TIMEOUT_MS);
        }
        SlowRepair => profile.recovery_ms = Some(2000),
        Degrades => profile.degrades = true,
        OneBit => profile.input_bits = 1,
        _ => {}
    }
    profile
}

pub fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    let (room, client) = match kind {
        NoRetry => (None, Some(ClientKind::NoRetry)),
        SkippedFrame => (None, Some(ClientKind::SkipsHole)),
        LostEnd => (Some(RoomKind::EndsOnce), None),
        RewrittenFrame => (Some(RoomKind::AliasedFrame), None),
        Oversized => (Some(RoomKind::Oversized), None),
        ReorderPanic => (Some(RoomKind::ReorderPanic), None),
        _ => (None, None),
    };
    let make_room = |config: &_| match room {
        Some(kind) => Ok(room::new(config, kind)),
        None => RoomRole::reference(config),
    };
    let make_client = |config: &_| match client {
        Some(kind) => Ok(lockstep_client::new(config, kind)),
        None => ClientRole::reference(config),
    };
    let mut config = config.clone();
    if kind == SlowRepair {
        config.settings.insert("retry_ms".to_owned(), 5000.into());
    } else if kind == SluggishRepair {
        config.settings.insert("retry_ms".to_owned(), 10_000.into());
    }
    let inner = reference::new(&config, make_room, make_client, None)
        .expect("the reference has accepted the configuration");
    Box::new(Deviant {
        kind,
        inner,
        heard: vec![0; config.players + 1 + config.spectators],
        config,
        joins: Vec::new(),
        delayed: VecDeque::new(),
    })
}

/// A node of the reference, with a fault in the glue round it.
struct Deviant {
    kind: Kind,
    inner: Box<dyn Node>,
    config: NodeConfig,
    /// When each node was last heard.
    heard: Vec<u64>,
    /// The cookies of the joins that it has sent.
    joins: Vec<u64>,
    /// The inputs that it is holding back.
    delayed: VecDeque<u32>,
}

impl Node for Deviant {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let is_server = self.config.node == self.config.players;
        let mut step = step.clone();
        step.receive.retain(|incoming| {
            let heard = &mut self.heard[incoming.from];
            let is_muted =
                self.kind == MutedSeat && is_server && *heard > 0 && step.now - *heard > 1500;
            *heard = if is_muted { *heard } else { step.now };
            !is_muted || !matches!(decode_client(&incoming.packet), Some(Msg::InputCmd(_)))
        });
        let heard_at = self.heard[self.config.players];
        let silence = step.now - heard_at;
        let delays = matches!(self.kind, DelayRatchet | Degrades);
        if let Some(input) = step.input.as_mut().filter(|_| delays) {
            self.delayed.push_back(*input);
            *input = self.delayed[0];
            let needed = (silence / u64::from(PLAIN.tick_ms)).min(MAX_DELAY_TICKS);
            if heard_at == 0 || self.delayed.len() as u64 > needed {
                self.delayed.pop_front();
            }
        }
        let mut reply = self.inner.step(&step);
        reply.took |= delays;
        match self.kind {
            _ if is_server => {}
            HandshakeOnce => reply.send.retain(|sent| match decode_client(&sent.packet) {
                Some(Msg::Join(join)) if self.joins.contains(&join.cookie) => false,
                Some(Msg::Join(join)) => {
                    self.joins.push(join.cookie);
                    true
                }
                _ => true,
            }),
            SwappedSeats => reply.seat = Some(self.config.node as i64),
            NumbersApart => {
                let first = 1_000_000 * self.config.node as i64;
                for confirmed in &mut reply.confirmed {
                    confirmed.frame += first;
                }
            }
            FrameWrap | WideFrameWrap => {
                for confirmed in &mut reply.confirmed {
                    confirmed.frame %= if self.kind == FrameWrap {
                        1 << 8
                    } else {
                        1 << 16
                    };
                }
            }
            EarlyGiveUp | ConnectTimeout if reply.state == NodeState::Connecting => {
                let limit = if self.kind == EarlyGiveUp {
                    TIMEOUT_MS
                } else {
                    CONNECT_TIMEOUT_MS
                };
                if step.now >= limit.into() {
                    reply.state = NodeState::Disconnected;
                }
            }
            EarlyTimeout | RealTimeout if !reply.finished && reply.state == NodeState::Playing => {
                let limit = if self.kind == EarlyTimeout {
                    TIMEOUT_MS / 3
                } else {
                    TIMEOUT_MS
                };
                if silence >= limit.into() {
                    reply.state = NodeState::Disconnected;
                }
            }
            _ => {}
        }
        reply
    }
}
