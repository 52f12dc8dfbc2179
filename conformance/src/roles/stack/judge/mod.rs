//! The judge of a stack.

mod disconnects;
mod frames;
mod players;
mod recovery;
mod seats;
mod tokens;
mod traffic;

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::{NodeConfig, NodeProtocol, NodeReply, NodeState, NodeStep, Request};
use crate::contract::{
    Halt, Hello, Judged, MAX_BURST, MatchConfig, MatchJudge, MatchRecord, StackProfile,
    TICKS_AFTER_DAMAGE, Tally, Terms, Violation,
};
use crate::net::{Links, Load, Packet, Standing, Turn};
use frames::Frames;
use players::Players;
use recovery::Stage;
use seats::Seats;
use traffic::Meters;

pub use tokens::Tokens;
pub use traffic::SETTLED_MS;

pub struct StackJudge {
    config: MatchConfig,
    profile: StackProfile,
    /// What the nodes are given to tune.
    settings: BTreeMap<String, serde_json::Number>,
    pub tokens: Tokens,
    players: Players,
    frames: Frames,
    seats: Seats,
    traffic: Meters,
    stage: Stage,
    /// When the stage began.
    since: u64,
    trouble_ms: u64,
    /// When a player was last held to one input, or to none.
    steered_at: u64,
    /// A spectator's disconnect, which is right only if a lone survivor's follows.
    early_disconnect: Option<Violation>,
}

impl StackJudge {
    /// Prepares a match that is measured on the user's own network, where no budget is promised.
    pub fn measure_with(&mut self, settings: BTreeMap<String, serde_json::Number>) {
        self.settings = settings;
        self.profile.max_bytes_per_second = None;
    }

    fn judge_tick(
        &mut self,
        replies: &mut [(usize, NodeReply)],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        if links.traffic.damaged > 0 {
            return self.follow_damaged(replies);
        }
        // Whatever a leaver says in its last step, only its packets count.
        let stays = |node: usize| links.attendance.is_present(node);
        let mut disconnected = Vec::new();
        for (node, reply) in replies.iter().filter(|reply| stays(reply.0)) {
            disconnected.extend((reply.state == NodeState::Disconnected).then_some(*node));
        }
        let is_orphaned = links.attendance.has_host_gone();
        if !is_orphaned {
            self.judge_disconnects(&disconnected, now, links, tally)?;
        }
        for (node, reply) in replies.iter() {
            self.players.note_state(*node, reply, links);
        }
        if is_orphaned {
            for (node, _) in replies.iter().filter(|reply| !reply.1.confirmed.is_empty()) {
                self.players[*node].advanced_at = now;
            }
            return Ok(());
        }
        self.seats
            .judge_unclaimed(&self.players, &self.tokens, links, tally)?;
        for (node, reply) in replies.iter_mut() {
            self.traffic
                .judge(*node, &reply.send, now, &self.profile, tally)?;
            if stays(*node) && !disconnected.contains(node) {
                self.judge_frames(*node, reply, now, links, tally)?;
            }
        }
        for &(node, ref reply) in replies.iter() {
            if node < self.config.players && reply.took {
                self.tokens.taken(node, links.schedule.takes(node));
            }
        }
        Ok(())
    }

    /// A damaged packet may be a valid one with another meaning, so nothing is judged after it.
    fn follow_damaged(&mut self, replies: &[(usize, NodeReply)]) -> Result<(), Halt> {
        for &(node, ref reply) in replies {
            if reply.send.len() > MAX_BURST {
                return Err(Halt::Over);
            } else if node < self.config.players && reply.took {
                self.tokens.taken(node, 1);
            }
        }
        Ok(())
    }

    fn judge_frames(
        &mut self,
        node: usize,
        reply: &mut NodeReply,
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Judged {
        for confirmed in reply.confirmed.drain(..) {
            let (frame, inputs) = (confirmed.frame, frames::normalised(confirmed.inputs));
            self.players.confirm(node, frame, now, links, tally)?;
            // What a leaver has confirmed may never reach the others.
            if !links.attendance.goes(node) {
                self.frames
                    .judge(node, frame, &inputs, confirmed.hash, tally)?;
            }
            for (seat, list) in (0..).zip(&inputs) {
                for &token in list {
                    self.seats
                        .judge(seat, token, &self.players, &self.tokens, links, tally)?;
                    self.players
                        .trace(node, seat, token, &mut self.tokens, links);
                }
            }
            self.frames.forget_before(self.players.settled(links));
        }
        Ok(())
    }
}

/// Once a node has gone, a rule about the match itself is broken by failing to survive that.
fn after_going(mut violation: Violation, links: &Links) -> Violation {
    let is_about_size = [
        STACK_LINK_DATAGRAM,
        STACK_LINK_MTU,
        STACK_LINK_TRAFFIC,
        STACK_BUDGET_BYTES,
    ];
    if links.attendance.has_anyone_gone()
        && violation.rule != STACK_LEAVE_NOTICE
        && !is_about_size.contains(&violation.rule)
    {
        violation.expected += &format!(" ({})", violation.rule);
        violation.rule = STACK_LEAVE_SURVIVE;
    }
    violation
}

impl MatchJudge for StackJudge {
    type Wire = NodeProtocol;

    fn declare_reference(hello: &mut Hello) {
        hello.stack = Some(super::reference::PROFILE);
    }

    fn terms(hello: &Hello) -> Terms {
        let profile = StackProfile::of(hello);
        Terms {
            timing: profile.timing(),
            has_server: profile.server,
            max_datagram: profile.max_datagram,
            reuse: profile.reuse,
            many_nodes: profile.many_nodes,
        }
    }

    fn new(config: MatchConfig, hello: &Hello, links: &Links) -> Self {
        let profile = StackProfile::of(hello);
        let (roster, trouble) = (
            links.attendance.roster,
            links.schedule.trouble_ticks(profile.timing()),
        );
        Self {
            config,
            profile,
            settings: BTreeMap::new(),
            tokens: Tokens::new(config.players, profile.input_bits, config.seed),
            players: Players::new(roster),
            frames: Frames::new(roster),
            seats: Seats::default(),
            traffic: Meters::new(roster),
            stage: Stage::Start,
            since: 0,
            trouble_ms: trouble * u64::from(profile.tick_ms),
            steered_at: 0,
            early_disconnect: None,
        }
    }

    fn setup(&self, node: usize, links: &Links) -> NodeConfig {
        NodeConfig::new(node, self.config, links, &self.settings)
    }

    fn goes_on(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        if let Some(tick) = links.schedule.tick.filter(|_| links.traffic.damaged > 0) {
            return Ok(u64::from(tick) < links.schedule.outline.ticks + TICKS_AFTER_DAMAGE);
        }
        self.advance(now, links, tally)
            .map_err(|violation| after_going(violation, links))
    }

    fn request(
        &mut self,
        node: usize,
        now: u64,
        turn: Turn,
        links: &Links,
        requests: &mut Vec<(usize, Request)>,
    ) {
        let mut input = None;
        if node < self.config.players {
            let is_idle = links.schedule.idles(node);
            if is_idle || links.schedule.takes(node) > 1 {
                self.steered_at = now;
            }
            input = Some(self.tokens.offer(node, now, is_idle));
        }
        let Turn {
            receive,
            end,
            leave,
        } = turn;
        let step = NodeStep {
            now,
            receive,
            input,
            end,
            leave,
        };
        requests.push((node, Request::Step(step)));
    }

    fn describe(reply: &NodeReply) -> Option<String> {
        Some(match &reply.confirmed[..] {
            _ if reply.state == NodeState::Disconnected => "disconnects".to_owned(),
            [] => return None,
            [first, .., last] if first.frame != last.frame => {
                format!("confirms frames {} to {}", first.frame, last.frame)
            }
            [only, ..] => format!("confirms frame {}", only.frame),
        })
    }

    fn judge(
        &mut self,
        replies: &mut [(usize, NodeReply)],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        match self.judge_tick(replies, now, links, tally) {
            Err(Halt::Broken(violation, _)) => Err(after_going(violation, links).into()),
            other => other,
        }
    }

    fn standing(&self, node: usize) -> Standing {
        self.players[node].standing
    }

    fn packets(reply: &mut NodeReply) -> Vec<Packet> {
        std::mem::take(&mut reply.send)
    }

    fn record(mut self, now: u64, links: &Links) -> MatchRecord {
        MatchRecord {
            is_seatless: self.players.are_seatless(),
            play: self.players.play(&self.tokens, links, now),
            has_shared_tokens: self.tokens.are_shared(),
            bypass: self.players.bypass,
            hashes: self.frames.evidence,
            loads: self.traffic.loads(now, links),
            ..MatchRecord::default()
        }
    }

    fn judge_loads(
        config: MatchConfig,
        loads: &[Load],
        calm: &[Load],
        tally: &mut Tally,
    ) -> Judged {
        traffic::judge_loads(config.players, loads, calm, tally)
    }
}
