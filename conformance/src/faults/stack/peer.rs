//! A netcode unlike the reference in every way that the stack chapter allows: peer to peer, with no
//! handshake, stop-and-wait, several inputs to a frame, and seats and frames numbered oddly.

use std::collections::BTreeMap;

use super::Kind::{self, *};
use crate::net::Packet;
use crate::roles::matches::NodeConfig;
use crate::roles::stack::{Confirmed, Node, NodeReply, NodeState, NodeStep};

const FIRST_FRAME: i64 = 1000;
/// A turn has stalled once the pause between its repeats is so long.
const STALLED_BACKOFF_MS: u64 = 100;

#[derive(Clone, Copy)]
pub struct Style {
    /// Each turn is sent once on a reliable channel, and not repeated until it is acknowledged.
    pub reliable: bool,
    /// The longest pause between repeats, which start one tick apart and double.
    pub max_backoff_ms: u64,
    /// Whether it goes on repeating its last turn for a peer that is still waiting for it.
    pub serves_laggards: bool,
}

pub struct Peer {
    kind: Kind,
    style: Style,
    node: usize,
    players: usize,
    turn: u32,
    /// Tokens for the next turn.
    waiting: Vec<u32>,
    /// Each player's tokens, by turn and node.
    turns: BTreeMap<(u32, usize), Vec<u32>>,
    resend_at: u64,
    backoff: u64,
    /// The time of its last step, the input that it did not take then, and how many turns have stalled.
    stepped_at: u64,
    refused: Option<u32>,
    stalls: u32,
}

impl Peer {
    pub fn new(config: &NodeConfig, style: Style, kind: Kind) -> Self {
        let turns = BTreeMap::from([((0, config.node), Vec::new())]);
        Self {
            kind,
            style,
            node: config.node,
            players: config.players,
            turn: 0,
            waiting: Vec::new(),
            turns,
            resend_at: 0,
            backoff: 1,
            stepped_at: 0,
            refused: None,
            stalls: 0,
        }
    }

    fn misbehave(&mut self, step: &NodeStep, took: bool) {
        let is_stalled = self.backoff >= STALLED_BACKOFF_MS;
        let has_new_key = !took
            && self
                .refused
                .is_some_and(|refused| Some(refused) != step.input);
        match self.kind {
            Restages if has_new_key => drop(
                self.turns
                    .insert((self.turn, self.node), Vec::from_iter(step.input)),
            ),
            BackwardsTimer if is_stalled && step.now > self.stepped_at + 200 => {
                self.resend_at = u64::MAX
            }
            RetriesRunOut if is_stalled && self.stalls >= 20 => self.resend_at = u64::MAX,
            ClockWrap if step.now >> 16 > self.stepped_at >> 16 => self.resend_at += 1 << 16,
            _ => {}
        }
        self.stepped_at = step.now;
        self.refused = step.input.filter(|_| !took);
    }

    fn packets(&self, turn: u32) -> impl Iterator<Item = Packet> {
        let packet: Vec<u8> = [turn]
            .iter()
            .chain(&self.turns[&(turn, self.node)])
            .flat_map(|word| word.to_le_bytes())
            .collect();
        (0..self.players)
            .filter(|&to| to != self.node)
            .map(move |to| Packet::new(to, packet.clone()).reliable(self.style.reliable))
    }
}

impl Node for Peer {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let seat = (self.players - 1 - self.node) as i64;
        let mut reply = NodeReply {
            state: NodeState::Playing,
            seat: Some(seat),
            took: self.waiting.len() < 3,
            ..NodeReply::default()
        };
        self.waiting.extend(step.input.filter(|_| reply.took));
        self.misbehave(step, reply.took);
        for incoming in &step.receive {
            let words: Vec<u32> = incoming
                .packet
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u32::from_le_bytes)
                .collect();
            if let Some((&turn, tokens)) =
                words.split_first().filter(|&(&turn, _)| turn >= self.turn)
            {
                self.turns.insert((turn, incoming.from), tokens.to_vec());
            }
        }
        let inputs = (0..self.players).rev().map(|node| {
            Some(
                self.turns
                    .get(&(self.turn, node))?
                    .iter()
                    .map(|&token| token.into())
                    .collect(),
            )
        });
        let is_dawdling =
            self.kind == SlowMotion && self.stalls > 0 && !step.now.is_multiple_of(64);
        if let Some(inputs) = inputs.collect::<Option<_>>().filter(|_| !is_dawdling) {
            self.stalls += u32::from(self.backoff >= STALLED_BACKOFF_MS);
            reply
                .confirmed
                .push(Confirmed::new(FIRST_FRAME + i64::from(self.turn), inputs));
            self.turns = self.turns.split_off(&(self.turn, 0));
            self.turn += 1;
            self.turns
                .insert((self.turn, self.node), std::mem::take(&mut self.waiting));
            self.resend_at = 0;
            self.backoff = 1;
        }
        if step.now >= self.resend_at {
            let previous = self
                .turn
                .checked_sub(1)
                .filter(|_| self.style.serves_laggards && !self.style.reliable);
            reply.send.extend(
                previous
                    .into_iter()
                    .chain([self.turn])
                    .flat_map(|turn| self.packets(turn)),
            );
            self.backoff = (self.backoff * 2).clamp(16, self.style.max_backoff_ms);
            self.resend_at = if self.style.reliable {
                u64::MAX
            } else {
                step.now + self.backoff
            };
        }
        reply
    }
}
