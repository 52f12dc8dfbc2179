//! The judge of a stack.

mod frames;
mod recovery;
mod tokens;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{NodeConfig, NodeProtocol, NodeReply, NodeState, NodeStep, Request};
use crate::contract::{Halt, Judged, MatchConfig, MatchJudge, MatchRecord, StackProfile, Tally};
use crate::net::{Incoming, Links, Packet, Step, trouble_ticks};
use frames::Frames;
use recovery::Stage;

pub use tokens::Tokens;

pub struct StackJudge {
    config: MatchConfig,
    profile: StackProfile,
    /// What the nodes are given to tune.
    pub settings: BTreeMap<String, serde_json::Number>,
    pub tokens: Tokens,
    frames: Frames,
    stage: Stage,
    /// When the stage began.
    since: u64,
    trouble_ms: u64,
}

impl MatchJudge for StackJudge {
    type Wire = NodeProtocol;

    const REFERENCE: StackProfile = super::reference::PROFILE;

    fn new(config: MatchConfig, profile: StackProfile, schedule: &[Arc<Step>]) -> Self {
        Self {
            config,
            profile,
            settings: BTreeMap::new(),
            tokens: Tokens::new(config.players, profile.input_bits, config.seed),
            frames: Frames::new(profile, config.players),
            stage: Stage::Start,
            since: 0,
            trouble_ms: trouble_ticks(schedule, profile.timing()) * u64::from(profile.tick_ms),
        }
    }

    fn setup(&self, node: usize) -> NodeConfig {
        // Many languages' generators take only a signed 32-bit seed.
        NodeConfig {
            node,
            players: self.config.players,
            seed: self.config.seed as u32 >> 1,
            settings: self.settings.clone(),
        }
    }

    fn goes_on(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        self.advance(now, links, tally)
    }

    fn request(&mut self, node: usize, now: u64, receive: Vec<Incoming>, end: bool) -> Request {
        let input = (node < self.config.players).then(|| self.tokens.offer(node, now));
        Request::Step(NodeStep {
            now,
            receive,
            input,
            end,
        })
    }

    fn describe(reply: &NodeReply) -> Option<String> {
        Some(match &reply.confirmed[..] {
            [] => return None,
            [first, .., last] if first.frame != last.frame => {
                format!("confirms frames {} to {}", first.frame, last.frame)
            }
            [only, ..] => format!("confirms frame {}", only.frame),
        })
    }

    fn judge(
        &mut self,
        replies: &mut [NodeReply],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        if let Some(node) = replies
            .iter()
            .position(|reply| reply.state == NodeState::Disconnected)
        {
            return Err(self.disconnected(node, now, links));
        }
        self.frames
            .judge(replies, &mut self.tokens, links, now, tally)?;
        for player in (0..self.config.players).filter(|&player| replies[player].took) {
            self.tokens.taken(player);
        }
        Ok(())
    }

    fn packets(reply: NodeReply) -> Vec<Packet> {
        reply.send
    }

    fn record(mut self, now: u64, links: &Links) -> MatchRecord {
        let mut players = self.frames.players.iter();
        MatchRecord {
            is_seatless: players.all(|player| player.seat.is_none() && player.frames > 0),
            play: self.frames.play(&self.tokens, links, now),
            has_shared_tokens: self.tokens.are_shared(),
            bypass: self.frames.bypass,
            ..MatchRecord::default()
        }
    }
}
