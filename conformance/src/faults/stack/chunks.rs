//! Two peers, each with a stream of numbered chunks. Every packet lists the chunks that its sender
//! is missing, and then holds as many chunks as fit.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, confirm, play};
use crate::contract::StackProfile;
use crate::net::Packet;
use crate::roles::matches::NodeConfig;
use crate::roles::stack::{Node, NodeReply, NodeState, NodeStep};

/// A packet is a list of 32-bit words: how many chunks its sender has in a row, how many are listed
/// as missing, their numbers, and then chunks. A chunk is its number, its token and any padding.
const MAX_WORDS: usize = 128;
const MAX_LISTED: usize = 60;
/// One chunk in four has this much padding, so it does not fit beside a list of over 35.
const PADDING: usize = MAX_WORDS - 2 - 35 - 2;
const MAX_AHEAD: usize = 256;
const RETRY_MS: u64 = 200;
/// How many of the chunks that were asked for go in one tick.
const RESENT_PER_TICK: usize = 2;
/// So many packets in one tick stand for a loop that never ends.
const ENDLESS: usize = 1000;

pub const PROFILE: StackProfile = StackProfile {
    tick_ms: 33,
    max_datagram: Some(4 * MAX_WORDS),
    reuse: true,
    // A peer that has got ahead stays so, and its inputs then wait for the other's.
    degrades: true,
    ..StackProfile::DEFAULT
};

#[derive(Default)]
struct Peer {
    kind: Kind,
    node: usize,
    own: Vec<u32>,
    theirs: BTreeMap<u32, u32>,
    /// How many chunks it has in a row, and how many the other has.
    received: u32,
    acknowledged: u32,
    due: BTreeSet<u32>,
    retry_at: u64,
    frames: usize,
    state: u64,
}

pub fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    Box::new(Peer {
        kind,
        node: config.node,
        ..Peer::default()
    })
}

fn padding(number: u32) -> usize {
    if number.is_multiple_of(4) { PADDING } else { 0 }
}

impl Peer {
    fn receive(&mut self, words: &[u32]) -> Option<()> {
        let (&[acknowledged, listed], rest) = words.split_first_chunk()?;
        let (missing, mut chunks) = rest.split_at_checked(listed as usize)?;
        self.acknowledged = self.acknowledged.max(acknowledged);
        self.due.extend(missing);
        while let Some((&[number, token], rest)) = chunks.split_first_chunk() {
            self.theirs.insert(number, token);
            chunks = rest.get(padding(number)..)?;
        }
        Some(())
    }

    fn packets(&mut self, mut chunks: Vec<u32>) -> Vec<Vec<u32>> {
        let newest = self.theirs.keys().next_back().copied().unwrap_or(0);
        let holes = (self.received..newest).filter(|number| !self.theirs.contains_key(number));
        let mut missing: Vec<u32> = holes.take(MAX_LISTED).collect();
        // A long run of holes is an outage, of which the first few are enough to ask for.
        if missing.windows(12).any(|run| run[11] - run[0] == 11) {
            missing.truncate(20);
        }
        let mut packets = Vec::new();
        while packets.is_empty() || !chunks.is_empty() {
            assert!(packets.len() < ENDLESS, "the send loop does not end");
            let mut words = [&[self.received, missing.len() as u32], &missing[..]].concat();
            while let Some(number) =
                chunks.pop_if(|&mut number| words.len() + 2 + padding(number) <= MAX_WORDS)
            {
                words.extend([number, self.own[number as usize]]);
                words.resize(words.len() + padding(number), 0);
            }
            packets.push(words);
            if self.kind != Kind::SendLoop {
                missing.clear();
            }
        }
        packets
    }
}

impl Node for Peer {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        for incoming in &step.receive {
            let words = incoming.packet.as_chunks().0.iter().copied();
            self.receive(&Vec::from_iter(words.map(u32::from_le_bytes)));
        }
        while self.theirs.contains_key(&self.received) {
            self.received += 1;
        }
        let mut reply = NodeReply {
            state: NodeState::Playing,
            ..NodeReply::default()
        };
        reply.seat = Some(self.node as i64);
        reply.took = self.own.len() < self.frames + MAX_AHEAD;
        let count = self.own.len() as u32;
        if step.now >= self.retry_at && count > 0 {
            self.retry_at = step.now + RETRY_MS;
            self.due.extend([self.acknowledged, count - 1]);
        }
        self.due
            .retain(|number| (self.acknowledged..count).contains(number));
        let mut chunks: Vec<u32> = (0..RESENT_PER_TICK)
            .filter_map(|_| self.due.pop_first())
            .collect();
        if reply.took {
            chunks.push(count);
            self.own.push(step.input.unwrap_or(0));
        }
        while self.frames < self.own.len().min(self.received as usize) {
            let mut words = [self.own[self.frames], self.theirs[&(self.frames as u32)]];
            words.rotate_left(self.node);
            self.state = play(self.state, &words);
            confirm(&mut reply, self.frames, &words, self.state);
            self.frames += 1;
        }
        for words in self.packets(chunks) {
            let packet: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
            reply.send.push(Packet::new(1 - self.node, packet));
        }
        reply
    }
}
