//! Times the stalls and the inputs of a match, and counts its traffic.

use foldhash::HashSet;

use crate::net::{Ms, NodeId};
use crate::roles::stack::{NodeReply, Tokens};

#[derive(Default)]
pub struct Meter {
    pub stall_ms: u64,
    /// For each player: when it last confirmed a frame, and the offers that have been timed.
    pub advanced_at: Vec<Ms>,
    pub timed: Vec<HashSet<(i64, Ms)>>,
    pub stalls: Vec<u64>,
    pub latencies: Vec<u64>,
    pub up: usize,
    pub down: usize,
    pub frames: usize,
    pub missed: Option<u64>,
}

impl Meter {
    pub fn watch(&mut self, replies: &[(NodeId, NodeReply)], tokens: &Tokens, now: Ms) {
        let players = self.advanced_at.len();
        for &(node, ref reply) in replies {
            for packet in &reply.send {
                self.up += if node.0 < players {
                    packet.packet.len()
                } else {
                    0
                };
                self.down += if packet.to < players {
                    packet.packet.len()
                } else {
                    0
                };
            }
        }
        for &(player, ref reply) in replies.iter().filter(|(node, _)| node.0 < players) {
            self.missed = reply
                .missed
                .map(|missed| self.missed.unwrap_or(0) + u64::from(missed))
                .or(self.missed);
            self.frames += reply.confirmed.len();
            if !reply.confirmed.is_empty() {
                self.end_wait(player, now);
            }
            let seat = reply
                .seat
                .and_then(|seat| usize::try_from(seat).ok())
                .unwrap_or(player.0);
            for &token in reply
                .confirmed
                .iter()
                .filter_map(|confirmed| confirmed.inputs.get(seat))
                .flatten()
            {
                // A held input is confirmed many times, and felt at the first.
                let offer = tokens
                    .offered_to(player, token)
                    .filter(|offer| self.timed[player].insert((token, offer.at)));
                self.latencies.extend(offer.map(|offer| (now - offer.at).0));
            }
        }
    }

    pub fn end_wait(&mut self, player: NodeId, now: Ms) {
        let Ms(wait) = now - std::mem::replace(&mut self.advanced_at[player], now);
        self.stalls.extend((wait > self.stall_ms).then_some(wait));
    }
}
