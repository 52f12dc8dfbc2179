//! The judge of a stack.

mod accounts;
mod desyncs;
mod disconnects;
mod exact;
mod frames;
mod laggards;
mod loads;
mod pace;
mod players;
mod recovery;
mod seats;
mod tokens;
mod waits;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::format::ABSENCE_RULES;
use super::{NodeProtocol, NodeReply, NodeState, NodeStep, Request, StackRole};
use crate::contract::{
    Halt, Hello, Judged, MatchConfig, MatchRecord, RoleRecord, StackProfile, StackRecord, Tally,
    Violation, endure,
};
use crate::net::{Cue, Effect, Ms, Network, NodeId, Roster, Schedule, Standing, Step, Turn, Way};
use crate::roles::matches::{BurstScope, Deadlines, MatchJudge, Next, Transport, TransportRules};
use accounts::Withheld;
use desyncs::Spoil;
use exact::Ledger;
use frames::Frames;
use laggards::Laggards;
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

/// These keep their own id after a node has gone, or has been away. The others are about the match itself.
const RULES_APART_FROM_LEAVING: [Rule; 9] = [
    STACK_INPUT_EXACT,
    STACK_DESYNC_FALSE,
    STACK_DESYNC_NOTICED,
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
    /// By node.
    withheld: Vec<Withheld>,
    has_disagreed: bool,
    seats: Seats,
    /// Only where exact inputs are promised, and tokens show whose they are.
    ledger: Option<Ledger>,
    laggards: Laggards,
    spoil: Spoil,
    transport: Transport,
    loads: SettledLoads,
    stage: Stage,
    stage_began: Ms,
    deadlines: Deadlines,
    /// Only in a match that is compared with its twin, or is one.
    gauge: Option<Gauge>,
    recovery_began: Ms,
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
        match self.spoil {
            Spoil::Done(spoiled, _) => {
                return self.follow_spoiled(spoiled, replies, now, network, tally);
            }
            // The rest of this tick's rounds.
            Spoil::Noticed => return Ok(()),
            _ => {}
        }
        self.players.note_leavers(network);
        self.laggards.observe(&self.players, now, network);
        for &(node, ref reply) in replies.iter() {
            let disconnect = match reply.state {
                // Whatever a leaver says in its last step, only its packets count.
                NodeState::Disconnected if !network.is_present(node) || is_orphaned(network) => {
                    Some(Standing::Quit)
                }
                NodeState::Disconnected => Some(self.judge_disconnect(node, now, network, tally)?),
                _ => self
                    .plays_alone(node, now, network)
                    .then_some(Standing::Quit),
            };
            self.players.note_state(node, reply, disconnect);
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
            if network.is_present(*node) && self.players[*node].standing != Standing::Quit {
                self.judge_frames(*node, reply, now, network, tally)?;
            }
        }
        for &(node, ref reply) in replies.iter() {
            if network.is_present(node) {
                endure!(tally, self.judge_desync_report(node, reply, network, tally));
            }
            if self.roster.is_player(node) && reply.took {
                self.note_take(node, now, network);
            }
        }
        Ok(())
    }

    fn note_take(&mut self, player: NodeId, now: Ms, network: &Network) {
        if let (Some(ledger), Some(token)) = (&mut self.ledger, self.tokens.on_offer(player)) {
            ledger.note_take(player, token, now);
        }
        self.tokens
            .taken(player, takes_per_token(player, network.schedule()));
    }

    /// Once a node has gone or has been away, a rule about the match itself is broken by failing to survive that.
    fn as_it_matters(&self, violation: Violation, network: &Network) -> Violation {
        if violation.through.is_some() || RULES_APART_FROM_LEAVING.contains(&violation.rule) {
            return violation;
        }
        let is_freeze = violation.rule == STACK_RECOVERY_PROGRESS;
        let must_survive = self.players.leaver.is_some() && self.profile.leaves;
        match ABSENCE_RULES.at_stake(is_freeze, network) {
            Some(rule) => violation.into_breach_of(rule),
            None if must_survive => violation.into_breach_of(STACK_LEAVE_SURVIVE),
            None => violation,
        }
    }
}

impl MatchJudge for StackJudge {
    type Role = StackRole;
    type Wire = NodeProtocol;

    /// Without `frame_ms`, the chapter promises every node the same `now`, and adapters may rely on that.
    const HAS_OWN_CLOCKS: bool = false;

    fn declare_reference(hello: &mut Hello) {
        hello.stack = Some(super::reference::PROFILE.into());
    }

    fn new(config: MatchConfig, hello: &Hello, network: &Network, deadlines: Deadlines) -> Self {
        let profile = StackProfile::of(hello);
        let roster = network.roster();
        let tokens = Tokens::new(config.players, profile.input_bits, config.seed);
        Self {
            roster,
            has_clean_start: config.clean_start,
            profile,
            ledger: (profile.inputs.is_some() && !tokens.are_shared()).then(|| Ledger::new(roster)),
            tokens,
            withheld: roster.for_each(Withheld::default()),
            has_disagreed: false,
            laggards: Laggards::new(profile.max_lag_ms, network),
            spoil: Spoil::of(&network.schedule().steps),
            recovery_began: Ms::ZERO,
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
            .map_err(|violation| self.as_it_matters(violation, network))
    }

    fn may_change_settings(&self) -> bool {
        self.stage != Stage::Start
    }

    fn turn(&mut self, player: NodeId, turn: Turn, now: Ms, network: &Network) {
        self.players.turn(player, turn, now, network);
        if let Turn::Rejoin(way) = turn {
            self.withheld[player] = Withheld::default();
            if way == Way::Restart {
                self.tokens.withdraw(player);
            }
        }
    }

    fn is_back(&self, player: NodeId, _network: &Network) -> bool {
        self.players[player].back_at.is_some()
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
            rejoin: cue.rejoin,
            closed: cue.closed,
            settings: cue.settings,
            spoil: self.is_spoiling(node, now, network),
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
            Err(Halt::Broken(violation, _)) => Err(self.as_it_matters(violation, network).into()),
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
        let mut watched_until = now;
        if self.spoil.has_happened() {
            // No frame has been counted since.
            watched_until = self
                .players
                .seated()
                .iter()
                .map(|player| player.advanced_at)
                .max()
                .unwrap_or(now);
        }
        record.own = Some(RoleRecord::Stack(StackRecord {
            is_seatless: self.players.are_seatless(),
            play: self.players.play(&self.tokens, network, watched_until),
            has_shared_tokens: self.tokens.are_shared(),
            hashes: self.frames.evidence,
            loads: self.loads.measured(now, network),
            rate: self.loads.early_rate,
            pace: self.gauge.and_then(|gauge| gauge.finding),
            length: network.timing.ticks(now),
            predictions: self
                .players
                .seated()
                .iter()
                .map(|player| player.predictions)
                .collect(),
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
