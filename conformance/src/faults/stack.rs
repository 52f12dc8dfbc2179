//! Stacks with a known fault, and correct stacks that are unlike the reference.

use tickspec_proto::client_packet::Msg;
use tickspec_reference::codec::decode_client;

use super::lockstep_client::Kind as ClientKind;
use super::peer::{Peer, Style};
use super::room::Kind as RoomKind;
use super::{deviations, replace};
use crate::contract::{Protocol, StackProfile};
use crate::roles::lockstep_client::ClientRole;
use crate::roles::room::RoomRole;
use crate::roles::stack::reference::{self, PROFILE};
use crate::roles::stack::{Node, NodeConfig, NodeProtocol, NodeReply, NodeState, NodeStep};
use crate::subject::Subject;
use Kind::*;

deviations! {
    faults {
        NoRetry "stack-no-retry" STACK_RECOVERY_PROGRESS
            "the client asks for each missing frame once";
        HandshakeOnce "stack-handshake-once" STACK_RECOVERY_PROGRESS
            "each packet of the handshake is sent once";
        TailLoss "stack-tail-loss-deadlock" STACK_RECOVERY_PROGRESS
            "a peer that has moved on never repeats its last turn";
        MutedSeat "stack-muted-seat" STACK_RECOVERY_PROGRESS
            "a player's inputs are ignored for good after it has been silent";
        LostEnd "stack-lost-end" STACK_END_FINISHED "the end of the match is announced once";
        RewrittenFrame "stack-rewritten-frame" STACK_FRAMES_AGREE
            "an input changes a frame that has been sent";
        SwappedSeats "stack-swapped-seats" STACK_INPUT_OFFERED
            "players take their node number for their seat";
        SkippedFrame "stack-skipped-frame" STACK_FRAMES_CONSECUTIVE
            "the client plays on past a missing frame";
        FrameWrap "stack-8-bit-frames" STACK_FRAMES_CONSECUTIVE "frame numbers wrap at 256";
        NumbersApart "stack-numbers-apart" STACK_FRAMES_SHARED
            "each player counts its frames from a number of its own";
        EarlyTimeout "stack-early-timeout" STACK_LINK_TIMEOUT
            "a player gives up after a third of the timeout";
        Oversized "stack-oversized-catch-up" STACK_LINK_DATAGRAM
            "a whole catch-up goes in one datagram";
        ReorderPanic "stack-reorder-panic" STDIO_REPLY_ALIVE
            "the server assumes that a client's frame never goes back";
    }
    variants {
        RealTimeout "stack-real-timeout" "a player gives up after the whole timeout";
        OneBit "stack-one-bit-inputs" "carries one bit of input";
        StopAndWait "stack-stop-and-wait"
            "peers take turns, append inputs, count frames from 1,000 and reverse their seats";
        SlowBackoff "stack-slow-backoff" "peers double their pause between repeats, up to 8 s";
        Reliable "stack-reliable" "peers send everything once, on a reliable channel";
    }
}

const TIMEOUT_MS: u32 = 2000;

fn profile(kind: Kind) -> StackProfile {
    match kind {
        EarlyTimeout | RealTimeout => StackProfile {
            timeout_ms: Some(TIMEOUT_MS),
            ..PROFILE
        },
        OneBit => StackProfile {
            input_bits: 1,
            ..PROFILE
        },
        TailLoss | StopAndWait | SlowBackoff | Reliable => StackProfile {
            input_bits: 8,
            max_players: 4,
            reuse: true,
            ..StackProfile::default()
        },
        _ => PROFILE,
    }
}

fn install(subject: &mut Subject, kind: Kind) {
    subject.hello.stack = Some(profile(kind));
    replace::<NodeProtocol>(subject, move |config| new(config, kind));
}

fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    let (room, client) = match kind {
        TailLoss | StopAndWait | SlowBackoff | Reliable => {
            let max_backoff_ms = if kind == SlowBackoff { 8000 } else { 100 };
            return Box::new(Peer::new(
                config,
                Style {
                    reliable: kind == Reliable,
                    max_backoff_ms,
                    serves_laggards: kind != TailLoss,
                },
            ));
        }
        NoRetry => (None, Some(ClientKind::NoRetry)),
        SkippedFrame => (None, Some(ClientKind::SkipsHole)),
        LostEnd => (Some(RoomKind::EndsOnce), None),
        RewrittenFrame => (Some(RoomKind::AliasedFrame), None),
        Oversized => (Some(RoomKind::Oversized), None),
        ReorderPanic => (Some(RoomKind::ReorderPanic), None),
        _ => (None, None),
    };
    let make_room = |config: &_| match room {
        Some(kind) => Ok(super::room::new(config, kind)),
        None => RoomRole::reference(config),
    };
    let make_client = |config: &_| match client {
        Some(kind) => Ok(super::lockstep_client::new(config, kind)),
        None => ClientRole::reference(config),
    };
    let inner = reference::new(config, make_room, make_client)
        .expect("the reference has accepted the configuration");
    Box::new(Deviant {
        kind,
        inner,
        config: config.clone(),
        heard: vec![0; config.players + 1],
        joins: Vec::new(),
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
        let mut reply = self.inner.step(&step);
        let silence = step.now - self.heard[self.config.players];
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
            FrameWrap => {
                for confirmed in &mut reply.confirmed {
                    confirmed.frame %= 256;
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
