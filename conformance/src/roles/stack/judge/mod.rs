//! The judge of a stack.

mod disconnects;
mod frames;
mod loads;
mod pace;
mod players;
mod recovery;
mod seats;
mod tokens;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{NodeProtocol, NodeReply, NodeState, NodeStep, Request, StackRole};
use crate::contract::{
    Halt, Hello, Judged, MatchConfig, MatchRecord, RoleRecord, StackProfile, StackRecord, Tally,
    Violation, endure,
};
use crate::net::{Cue, Effect, Ms, Network, NodeId, Roster, Schedule, Standing, Step};
use crate::roles::matches::{BurstScope, Deadlines, MatchJudge, Next, Transport, TransportRules};
use frames::Frames;
use loads::SettledLoads;
use pace::Gauge;
use players::Players;
use recovery::Stage;
use seats::Seats;

pub use tokens::Tokens;

pub const TRANSPORT_RULES: TransportRules = TransportRules {
    datagram: STACK_LINK_DATAGRAM,
    mtu: STACK_LINK_MTU,
    burst: STACK_LINK_TRAFFIC,
    burst_scope: BurstScope::Link,
    budget: STACK_BUDGET_BYTES,
    hasty_timeout: STACK_LINK_TIMEOUT,
    lasting_silence: STACK_RECOVERY_PROGRESS,
    timeout_setting: "`timeout_ms`",
};

/// These keep their own id after a node has gone. The others are about the match itself.
const RULES_APART_FROM_LEAVING: [Rule; 6] = [
    STACK_RECOVERY_PROMPT,
    STACK_LEAVE_NOTICE,
    STACK_LINK_DATAGRAM,
    STACK_LINK_MTU,
    STACK_LINK_TRAFFIC,
    STACK_BUDGET_BYTES,
];

pub struct StackJudge {
    roster: Roster,
    has_clean_start: bool,
    profile: StackProfile,
    pub tokens: Tokens,
    players: Players,
    frames: Frames,
    seats: Seats,
    transport: Transport,
    loads: SettledLoads,
    stage: Stage,
    stage_began: Ms,
    deadlines: Deadlines,
    /// Only in a match that is compared with its twin, or is one.
    gauge: Option<Gauge>,
    recovered_at: Ms,
    /// When a player was last held to one input, or to none.
    steered_at: Ms,
    /// A spectator's disconnect, which is right only if a lone survivor's follows.
    early_disconnect: Option<Violation>,
}

fn does(player: NodeId, wanted: &Effect, schedule: &Schedule) -> bool {
    schedule
        .effects_on(player)
        .any(|(effect, _)| effect == wanted)
}

fn stack_record(record: &MatchRecord) -> Option<&StackRecord> {
    match &record.own {
        Some(RoleRecord::Stack(record)) => Some(record),
        _ => None,
    }
}

/// How many times a player must take a token before it is offered the next.
fn takes_per_token(player: NodeId, schedule: &Schedule) -> u32 {
    if does(player, &Effect::Idle, schedule) {
        return 1;
    }
    let holds = schedule
        .effects_on(player)
        .filter_map(|(effect, _)| match effect {
            Effect::Hold { takes } => Some(takes.unwrap_or(u32::MAX)),
            _ => None,
        });
    holds.max().unwrap_or(1)
}

/// Whether a node has gone without which the match need not go on.
fn is_orphaned(network: &Network) -> bool {
    let hosts = network.roster().hosts();
    hosts
        .into_iter()
        .any(|host| network.attendance.is_gone(host))
}

impl StackJudge {
    fn judge_tick(
        &mut self,
        replies: &mut [(NodeId, NodeReply)],
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        self.players.note_leavers(network);
        // Whatever a leaver says in its last step, only its packets count.
        let disconnects = |node: NodeId, reply: &NodeReply| {
            network.is_present(node) && reply.state == NodeState::Disconnected
        };
        let quitter = replies
            .iter()
            .find(|(node, reply)| disconnects(*node, reply));
        if let Some(&(node, _)) = quitter
            && !is_orphaned(network)
        {
            self.judge_disconnect(node, now, network, tally)?;
        }
        for (node, reply) in replies.iter() {
            self.players.note_state(*node, reply);
        }
        if is_orphaned(network) {
            for (node, _) in replies
                .iter()
                .filter(|(_, reply)| !reply.confirmed.is_empty())
            {
                self.players[*node].advanced_at = now;
            }
            return Ok(());
        }
        self.seats
            .judge_unclaimed(&self.players, &self.tokens, tally)?;
        for (node, reply) in replies.iter_mut() {
            self.transport.judge_step(*node, &reply.send, now, tally)?;
            self.loads.add(*node, &self.transport.last_step, now);
            if network.is_present(*node) && !disconnects(*node, reply) {
                self.judge_frames(*node, reply, now, network, tally)?;
            }
        }
        for &(node, ref reply) in replies.iter() {
            if self.roster.is_player(node) && reply.took {
                self.tokens
                    .taken(node, takes_per_token(node, network.schedule()));
            }
        }
        Ok(())
    }

    fn judge_frames(
        &mut self,
        node: NodeId,
        reply: &mut NodeReply,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged {
        if !reply.confirmed.is_empty() {
            endure!(tally, self.judge_promptness(node, now, network, tally));
        }
        for confirmed in reply.confirmed.drain(..) {
            let inputs = frames::normalised(confirmed.inputs);
            self.players
                .confirm(node, confirmed.frame, now, network, tally)?;
            // What a leaver has confirmed may never reach the others.
            if !network.attendance.is_to_go(node) {
                let verdict = self.frames.judge(
                    node,
                    confirmed.frame,
                    &inputs,
                    confirmed.hash,
                    &self.tokens,
                    tally,
                );
                // Netcode that notices a desync may do anything about it.
                let desync = |violation| Violation {
                    spoils: true,
                    ..self.after_going(violation)
                };
                tally.endure(verdict.map_err(desync))?;
            }
            for (seat, list) in (0..).zip(&inputs) {
                for &token in list {
                    self.seats
                        .judge(seat, token, &self.players, &self.tokens, tally)?;
                    self.players
                        .trace(node, seat, token, &mut self.tokens, network);
                }
            }
            self.frames.forget_before(self.players.settled(network));
        }
        Ok(())
    }

    /// Once a node has gone, a rule about the match itself is broken by failing to survive that.
    fn after_going(&self, mut violation: Violation) -> Violation {
        let keeps_its_id =
            violation.through.is_some() || RULES_APART_FROM_LEAVING.contains(&violation.rule);
        if self.players.leaver.is_some() && !keeps_its_id {
            violation.expected += &format!(" ({})", violation.rule);
            violation.through = Some(violation.rule);
            violation.rule = STACK_LEAVE_SURVIVE;
        }
        violation
    }
}

impl MatchJudge for StackJudge {
    type Role = StackRole;
    type Wire = NodeProtocol;

    /// The chapter promises every node the same `now`, and adapters may rely on that.
    const LATEST_CLOCK: Ms = Ms::ZERO;

    fn declare_reference(hello: &mut Hello) {
        hello.stack = Some(super::reference::PROFILE);
    }

    fn new(config: MatchConfig, hello: &Hello, network: &Network, deadlines: Deadlines) -> Self {
        let profile = StackProfile::of(hello);
        let roster = network.roster();
        Self {
            roster,
            has_clean_start: config.clean_start,
            profile,
            tokens: Tokens::new(config.players, profile.input_bits, config.seed),
            players: Players::new(roster),
            frames: Frames::new(roster),
            seats: Seats::default(),
            transport: Transport::new(TRANSPORT_RULES, profile.terms(), roster),
            loads: SettledLoads::new(roster),
            stage: Stage::Start,
            stage_began: Ms::ZERO,
            deadlines,
            gauge: None,
            recovered_at: Ms::ZERO,
            steered_at: Ms::ZERO,
            early_disconnect: None,
        }
    }

    fn only_measure(&mut self) {
        self.transport.waive_budget();
    }

    fn measure(&mut self, twin: Option<&MatchRecord>) {
        let twin = twin.and_then(stack_record);
        self.loads.calm_rate = twin.and_then(|twin| twin.rate);
        let yardstick = twin.and_then(|twin| twin.pace);
        if !self.profile.degrades {
            self.gauge = Some(Gauge::new(yardstick));
        }
    }

    fn next(&mut self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<Next> {
        self.advance(now, network, tally)
            .map_err(|violation| self.after_going(violation))
    }

    fn request(&mut self, node: NodeId, cue: Cue, now: Ms, network: &Network) -> Option<Request> {
        let mut input = None;
        if self.roster.is_player(node) {
            let is_idle = does(node, &Effect::Idle, network.schedule());
            if is_idle || takes_per_token(node, network.schedule()) > 1 {
                self.steered_at = now;
            } else if does(node, &Effect::Fidget, network.schedule()) {
                self.tokens.withdraw(node);
            }
            input = Some(self.tokens.offer(node, now, is_idle));
        }
        Some(Request::Step(NodeStep {
            now: cue.now.0,
            receive: cue.receive,
            input,
            end: cue.end,
            leave: cue.leave,
        }))
    }

    fn judge(
        &mut self,
        replies: &mut [(NodeId, NodeReply)],
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        match self.judge_tick(replies, now, network, tally) {
            Err(Halt::Broken(violation, _)) => Err(self.after_going(violation).into()),
            other => other,
        }
    }

    fn follow(&mut self, replies: &[(NodeId, NodeReply)], _now: Ms, _network: &Network) {
        for &(node, ref reply) in replies {
            if self.roster.is_player(node) && reply.took {
                self.tokens.taken(node, 1);
            }
        }
    }

    fn standing(&self, node: NodeId) -> Standing {
        self.players[node].standing
    }

    fn record(mut self, record: &mut MatchRecord, now: Ms, network: &Network) {
        record.own = Some(RoleRecord::Stack(StackRecord {
            is_seatless: self.players.are_seatless(),
            play: self.players.play(&self.tokens, network, now),
            has_shared_tokens: self.tokens.are_shared(),
            hashes: self.frames.evidence,
            loads: self.loads.measured(now, network),
            rate: self.loads.early_rate,
            pace: self.gauge.and_then(|gauge| gauge.finding),
            length: network.timing.ticks(now),
        }));
        record.bypass = self.players.bypass;
    }

    fn judge_beside_twin(
        config: MatchConfig,
        record: &MatchRecord,
        mut twin: impl FnMut(Vec<Step>) -> Result<Option<MatchRecord>, Halt>,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        let Some(record) = stack_record(record) else {
            return Ok(());
        };
        let roster = config.widest_roster();
        let as_long = Step::new(Effect::Play { frames: 0 }).before(record.length.0);
        if let Some(best) = record.pace
            && let Some(calm) = twin(vec![as_long])?
                .as_ref()
                .and_then(stack_record)
                .and_then(|calm| calm.pace)
        {
            pace::judge(roster, best, calm, tally)?;
        }
        let settling = Step::new(Effect::Linger {
            frames: 0,
            time: loads::SETTLED.end,
        });
        if !record.loads.is_empty()
            && let Some(calm) = twin(vec![settling])?.as_ref().and_then(stack_record)
        {
            endure!(
                tally,
                loads::judge(roster, &record.loads, &calm.loads, tally)
            );
        }
        Ok(())
    }
}
