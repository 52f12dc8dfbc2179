//! Stacks with a known fault, and correct stacks that are unlike the reference.

use tickspec_proto::client_packet::Msg;
use tickspec_reference::codec::decode_client;

use super::node::{Node, NodeConfig, NodeReply, NodeState, NodeStep, StackProfile};
use super::peer::{Peer, Style};
use super::reference::{self, PROFILE, Parts};
use crate::quirk::quirks;
use Kind::*;

quirks! {
    faults {
        NoRetry "stack-no-retry" STACK_RECOVERY_PROGRESS "the client asks for each missing frame once";
        HandshakeOnce "stack-handshake-once" STACK_RECOVERY_PROGRESS "each packet of the handshake is sent once";
        TailLoss "stack-tail-loss-deadlock" STACK_RECOVERY_PROGRESS "a peer that has moved on never repeats its last turn";
        MutedSeat "stack-muted-seat" STACK_RECOVERY_PROGRESS "a player's inputs are ignored for good after it has been silent";
        LostEnd "stack-lost-end" STACK_END_FINISHED "the end of the match is announced once";
        RewrittenFrame "stack-rewritten-frame" STACK_FRAMES_AGREE "an input changes a frame that has been sent";
        SwappedSeats "stack-swapped-seats" STACK_INPUT_OFFERED "players take their node number for their seat";
        SkippedFrame "stack-skipped-frame" STACK_FRAMES_CONSECUTIVE "the client plays on past a missing frame";
        FrameWrap "stack-8-bit-frames" STACK_FRAMES_CONSECUTIVE "frame numbers wrap at 256";
        NumbersApart "stack-numbers-apart" STACK_FRAMES_SHARED "each player counts its frames from a number of its own";
        EarlyTimeout "stack-early-timeout" STACK_LINK_TIMEOUT "a player gives up after a third of the timeout";
        Oversized "stack-oversized-catch-up" STACK_LINK_DATAGRAM "a whole catch-up goes in one datagram";
        ReorderPanic "stack-reorder-panic" STDIO_REPLY_ALIVE "the server assumes that a client's frame never goes back";
    }
    variants {
        RealTimeout "stack-real-timeout" "a player gives up after the whole timeout";
        OneBit "stack-one-bit-inputs" "carries one bit of input";
        StopAndWait "stack-stop-and-wait" "peers take turns, append inputs, count frames from 1,000 and reverse their seats";
        SlowBackoff "stack-slow-backoff" "peers double their pause between repeats, up to 8 s";
        Reliable "stack-reliable" "peers send everything once, on a reliable channel";
    }
}

const TIMEOUT_MS: u32 = 2000;

pub fn profile(quirk: usize) -> StackProfile {
    match KINDS[quirk] {
        EarlyTimeout | RealTimeout => StackProfile { timeout_ms: Some(TIMEOUT_MS), ..PROFILE },
        OneBit => StackProfile { input_bits: 1, ..PROFILE },
        TailLoss | StopAndWait | SlowBackoff | Reliable => {
            StackProfile { input_bits: 8, max_players: 4, reuse: true, ..StackProfile::default() }
        }
        _ => PROFILE,
    }
}

pub fn new(config: &NodeConfig, quirk: usize) -> Box<dyn Node> {
    let kind = KINDS[quirk];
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
        NoRetry => (None, Some("client-no-retry")),
        SkippedFrame => (None, Some("client-skips-hole")),
        LostEnd => (Some("room-announces-end-once"), None),
        RewrittenFrame => (Some("room-aliased-frame"), None),
        Oversized => (Some("room-oversized-repair"), None),
        ReorderPanic => (Some("room-reorder-panic"), None),
        _ => (None, None),
    };
    let inner = reference::new(config, Parts { room, client })
        .expect("the reference has accepted the configuration");
    Box::new(Quirky {
        kind,
        inner,
        config: config.clone(),
        heard: vec![0; config.players + 1],
        joins: Vec::new(),
    })
}

/// A node of the reference, with a fault in the glue round it.
struct Quirky {
    kind: Kind,
    inner: Box<dyn Node>,
    config: NodeConfig,
    /// When each node was last heard.
    heard: Vec<u64>,
    /// The cookies of the joins that it has sent.
    joins: Vec<u64>,
}

impl Node for Quirky {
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
                reply.confirmed.iter_mut().for_each(|confirmed| confirmed.frame += first)
            }
            FrameWrap => reply.confirmed.iter_mut().for_each(|confirmed| confirmed.frame %= 256),
            EarlyTimeout | RealTimeout if !reply.finished && reply.state == NodeState::Playing => {
                let limit = if self.kind == EarlyTimeout { TIMEOUT_MS / 3 } else { TIMEOUT_MS };
                if silence >= limit.into() {
                    reply.state = NodeState::Disconnected;
                }
            }
            _ => {}
        }
        reply
    }
}
