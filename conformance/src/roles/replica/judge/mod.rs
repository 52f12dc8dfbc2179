//! The judge of a replica. The rules in `avatars` hold of every avatar, those in `motion` of their places on the
//! track, and those in `world` of all other entities.

mod agreement;
mod avatars;
mod calm;
mod cast;
mod entities;
mod motion;
mod phases;
mod replies;
mod requests;
mod world;

use tickspec_spec::rules::*;

use super::format::ABSENCE_RULES;
use super::{Avatar, ReplicaProtocol, ReplicaReply, ReplicaRole, Request};
use crate::contract::{
    Halt, Hello, Judged, MatchConfig, MatchRecord, ReplicaProfile, ReplicaRecord, Responses,
    RoleRecord, Tally, Trace, Violation,
};
use crate::net::{Cue, Effect, Gait, Ms, Network, NodeId, Sending, Standing, Step, Turn};
use crate::roles::matches::{BurstScope, Deadlines, MatchJudge, Next, Transport, TransportRules};
use agreement::Rest;
use avatars::Removals;
use calm::Calm;
use cast::Cast;
use motion::recovery::{Comparison, Gauge};
use motion::{Leg, Paths};
use phases::{Agenda, Phase};
use world::WorldJudge;

const TRANSPORT_RULES: TransportRules = TransportRules {
    datagram: REPLICA_LINK_DATAGRAM,
    mtu: REPLICA_LINK_MTU,
    burst: REPLICA_LINK_DATAGRAM,
    burst_scope: BurstScope::Node,
    budget: REPLICA_BUDGET_BYTES,
    hasty_timeout: REPLICA_LINK_TIMEOUT,
    lasting_silence: REPLICA_LINK_TIMEOUT,
    timeout_setting: "`timeout_ms`",
};

pub struct ReplicaJudge {
    profile: ReplicaProfile,
    tick: Ms,
    has_clean_start: bool,
    /// Then its one long leg is neither kept nor judged.
    is_only_measured: bool,
    cast: Cast,
    calm: Calm,
    transport: Transport,
    world: WorldJudge,
    /// Why there can be no verdict, once that is known.
    refusal: Option<String>,
    removals: Removals,
    paths: Paths,
    leg: Leg,
    phase: Phase,
    agenda: Agenda,
    has_started: bool,
    /// Whether the server has said that it gives up on a player.
    has_server_given_up: bool,
    /// The time of the last tick.
    now: Ms,
    /// How long agreement, or a quick probe, is waited for.
    deadline: Ms,
    longest_freeze: Ms,
    /// When the last leg's faults ended, and for how long after that a backlog may hide a probe.
    healed_at: Ms,
    catching_up: Ms,
    /// When the last action that a player took can have reached the server.
    action_due_at: Ms,
    /// When what some node shows last changed, and when the server last moved an avatar.
    changed_at: Ms,
    moved_at: Ms,
    first_probe: Option<Responses>,
    /// Only in a match that is compared with its twin, or is one.
    gauge: Option<Gauge>,
    record: ReplicaRecord,
    bypass: Option<String>,
}

fn replica_record(record: &MatchRecord) -> Option<&ReplicaRecord> {
    match &record.own {
        Some(RoleRecord::Replica(record)) => Some(record),
        _ => None,
    }
}

/// Once a player has been away, a rule about the match itself is broken by failing to survive that.
fn as_it_matters(violation: Violation, network: &Network) -> Violation {
    let is_freeze = [
        REPLICA_REST_AGREE,
        REPLICA_WORLD_AGREE,
        REPLICA_RECOVERY_CONTROL,
    ]
    .contains(&violation.rule);
    match ABSENCE_RULES.at_stake(is_freeze, network) {
        Some(rule) if is_freeze || violation.rule == REPLICA_LINK_TIMEOUT => {
            violation.into_breach_of(rule)
        }
        _ => violation,
    }
}

impl ReplicaJudge {
    /// Each player's own avatar, as it last drew it.
    pub fn own_avatars(&self) -> impl Iterator<Item = &Avatar> {
        self.cast
            .movers()
            .filter_map(|(player, id)| self.cast[player].shown.get(id))
    }
}

impl MatchJudge for ReplicaJudge {
    type Role = ReplicaRole;
    type Wire = ReplicaProtocol;

    const HAS_OWN_CLOCKS: bool = true;

    fn declare_reference(hello: &mut Hello) {
        hello.replica = Some(super::reference::declared());
    }

    fn new(config: MatchConfig, hello: &Hello, network: &Network, deadlines: Deadlines) -> Self {
        let profile = ReplicaProfile::of(hello);
        let cast = Cast::new(network.roster());
        let absences = &network.absences;
        // A server may keep a leaver's seat for as long as anyone's.
        let keeps_seats =
            absences.takes_rejoins() && network.schedule().steps.iter().any(Step::is_departure);
        let mut grace = Ms::ZERO;
        if absences.is_anyone_ever_away() || keeps_seats {
            grace = absences.longest_wait();
        }
        Self {
            profile,
            tick: network.timing.tick,
            has_clean_start: config.clean_start,
            is_only_measured: false,
            calm: Calm::new(network, profile.predict_ms),
            transport: Transport::new(TRANSPORT_RULES, profile.terms(), network.roster()),
            world: WorldJudge::new(hello.world(), network.roster()),
            refusal: None,
            removals: Removals::default(),
            paths: Paths::default(),
            leg: Leg::new(&cast, Ms::ZERO),
            cast,
            phase: if config.clean_start {
                Phase::Rest(Rest::new(Ms::ZERO))
            } else {
                Phase::Schedule
            },
            agenda: Agenda::new(config.clean_start, network),
            has_started: false,
            has_server_given_up: false,
            now: Ms::ZERO,
            deadline: deadlines.longest_wait() + grace,
            longest_freeze: deadlines.longest_freeze() + grace,
            healed_at: Ms::ZERO,
            catching_up: deadlines.catching_up() + grace,
            action_due_at: Ms::ZERO,
            first_probe: None,
            gauge: None,
            changed_at: Ms::ZERO,
            moved_at: Ms::ZERO,
            record: ReplicaRecord {
                profile,
                ..ReplicaRecord::default()
            },
            bypass: None,
        }
    }

    fn only_measure(&mut self) {
        self.is_only_measured = true;
        self.transport.waive_budget();
    }

    fn measure(&mut self, twin: Option<&MatchRecord>) {
        self.gauge = self.profile.avatars.then(|| Gauge {
            yardstick: twin
                .and_then(replica_record)
                .map(|record| record.responses.clone()),
            ..Gauge::default()
        });
    }

    fn next(&mut self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<Next> {
        // The schedule's first phase is not over before it has started.
        if self.has_started || !matches!(self.phase, Phase::Schedule) {
            let is_deserted = network.absences.has_begun
                && self
                    .cast
                    .roster
                    .all_players()
                    .all(|player| network.is_out(player));
            let phase = if is_deserted {
                Ok(None)
            } else {
                self.next_phase(now, network, tally)
            };
            let Some(phase) = phase.map_err(|violation| as_it_matters(violation, network))? else {
                // No node has disconnected before its time.
                tally.exercise(REPLICA_LINK_TIMEOUT);
                ABSENCE_RULES.exercise(network, tally);
                return Ok(Next::EndMatch);
            };
            self.phase = phase;
        }
        Ok(match self.phase {
            Phase::Schedule if self.has_started => Next::Tick,
            Phase::Schedule => {
                self.has_started = true;
                Next::StartSchedule
            }
            Phase::Rest(_)
            | Phase::Probe(_)
            | Phase::Lull(_)
            | Phase::Hurry { .. }
            | Phase::Lap(_) => Next::Wait,
        })
    }

    fn gait(&self, node: NodeId) -> Gait {
        match self.phase {
            Phase::Hurry { player, .. } if player == node => Gait::Doubled,
            Phase::Lap(lap) => lap.gait(node),
            _ => Gait::Usual,
        }
    }

    fn may_change_settings(&self) -> bool {
        self.agenda.is_retuning
    }

    fn turn(&mut self, player: NodeId, turn: Turn, now: Ms, network: &Network) {
        self.cast.turn(player, turn, network);
        self.world.turn(player, turn, now);
    }

    fn is_back(&self, player: NodeId, network: &Network) -> bool {
        let member = &self.cast[player];
        let has_news = network
            .absences
            .returned_at(player)
            .is_some_and(|at| network.newest_news[player] >= Some(at));
        let has_avatar = member.own.as_deref().is_some_and(|id| {
            (member.shown.has(id) || self.world.hides(id, player)) && self.cast.real().has(id)
        });
        let is_in = if self.profile.avatars {
            has_avatar
        } else {
            self.world.has_joined(player)
        };
        has_news && is_in && member.disconnect.is_none()
    }

    fn request(&mut self, node: NodeId, cue: Cue, now: Ms, network: &Network) -> Option<Request> {
        let mut step = if node == self.cast.server() {
            self.ask_server(cue, now, network)
        } else {
            self.ask_player(node, cue, now, network)?
        };
        step.changes = self.world.changes_for(node, now, network);
        Some(Request::Step(step))
    }

    fn order(Request::Step(step): &Request) -> Option<String> {
        (!step.changes.is_empty()).then(|| format!("does {}", world::tell_changes(&step.changes)))
    }

    fn judge(
        &mut self,
        replies: &mut [(NodeId, ReplicaReply)],
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        if let Some(why) = self.refusal.take() {
            return Err(Halt::Unjudgeable(why));
        }
        self.follow(replies, now, network);
        for (node, reply) in replies
            .iter_mut()
            .filter(|(node, _)| network.is_present(*node))
        {
            match self.judge_reply(*node, reply, network, tally) {
                Err(Halt::Broken(violation, _)) => {
                    return Err(as_it_matters(violation, network).into());
                }
                other => other?,
            }
        }
        self.world
            .judge_fresh(self.cast.roster, tally)
            .map_err(|violation| as_it_matters(violation, network))?;
        if !matches!(self.phase, Phase::Hurry { .. }) {
            let disturbed_at = network.company_changed_at().max(self.leg.began);
            self.world
                .watch_settling(&self.cast, &self.calm, disturbed_at, now);
        }
        Ok(())
    }

    fn follow(&mut self, replies: &[(NodeId, ReplicaReply)], now: Ms, network: &Network) {
        self.now = now;
        self.cast.note_presence(network);
        self.calm.observe(now, network);
        for &(node, ref reply) in replies
            .iter()
            .filter(|&&(node, _)| network.roster().is_player(node))
        {
            self.world.note_joining(node, reply, now);
            let member = &mut self.cast[node];
            if reply.own.is_some() && self.profile.avatars {
                member.own.clone_from(&reply.own);
            }
            if reply.took && member.is_offered {
                member.is_offered = false;
                member.taken += 1;
                self.action_due_at = self.action_due_at.max(now + self.calm.distance(node).up);
            }
        }
    }

    fn standing(&self, node: NodeId) -> Standing {
        match (self.cast[node].disconnect, &self.cast[node].own) {
            (Some(standing), _) => standing,
            (None, Some(_)) => Standing::Connected,
            (None, None) if !self.profile.avatars && self.world.has_joined(node) => {
                Standing::Connected
            }
            (None, None) => Standing::Connecting,
        }
    }

    fn sent(&mut self, sending: Sending<'_>, now: Ms) {
        if self.is_only_measured {
            // Of the rules that depend on the network, only the one about ghosts is left.
            if sending.fate.is_late() {
                self.calm.ordered_until = Ms::ZERO;
            }
        } else if sending.is_carried {
            self.calm.sent(sending, now);
        }
    }

    fn illustrate(&self, trace: &mut Trace) {
        trace.worlds = self.world.table();
        if trace.worlds.is_none() {
            trace.plots = self.leg.plots(&self.cast, self.now, self.tick);
        }
    }

    fn record(mut self, record: &mut MatchRecord, now: Ms, network: &Network) {
        self.record.length = network.timing.ticks(now);
        self.record.world = self.world.record;
        record.own = Some(RoleRecord::Replica(self.record));
        record.bypass = self.bypass;
    }

    /// Some netcode slows down with no trouble at all, so the twin plays for as long.
    fn judge_beside_twin(
        config: MatchConfig,
        record: &MatchRecord,
        mut twin: impl FnMut(Vec<Step>) -> Result<Option<MatchRecord>, Halt>,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        let Some(record) = replica_record(record).filter(|record| !record.responses.is_empty())
        else {
            return Ok(());
        };
        let as_long = Step::new(Effect::Play { frames: 0 }).before(record.length.0);
        if let Some(calm) = twin(vec![as_long])?.as_ref().and_then(replica_record) {
            let comparison = Comparison {
                roster: config.widest_roster(),
                profile: &record.profile,
                best: &record.responses,
                calm: &calm.responses,
                clock_slack: record.clock_slack,
            };
            comparison.judge(tally)?;
        }
        Ok(())
    }
}
