//! The judge of a replica.

mod calm;
mod cast;
mod leg;
mod phases;
mod probe;
mod requests;
mod rest;
mod ticks;
mod track;

use std::collections::{BTreeMap, BTreeSet};

use tickspec_spec::rules::*;

use super::{Avatar, MAX_ENTITIES, ReplicaProtocol, ReplicaReply, Request};
use crate::contract::{
    Halt, Hello, Judged, MAX_BURST, MatchConfig, MatchJudge, MatchRecord, Plot, ReplicaProfile,
    ReplicaRecord, TICKS_AFTER_DAMAGE, Tally, Terms, Violation,
};
use crate::net::{Fate, Links, Packet, Standing, Step, Turn};
use crate::roles::node::{NodeConfig, Tuning};
use calm::Calm;
use cast::{Cast, units};
use leg::Leg;
use phases::Phase;
use probe::Times;
use rest::Rest;
use ticks::Path;

pub struct ReplicaJudge {
    config: MatchConfig,
    profile: ReplicaProfile,
    /// Only in a match that is measured, whose one long leg is neither kept nor judged.
    tuning: Option<Tuning>,
    cast: Cast,
    calm: Calm,
    phase: Phase,
    leg: Leg,
    /// By avatar.
    paths: BTreeMap<String, Path>,
    has_started: bool,
    /// The schedule's next tick, and the match's last time.
    next_tick: u64,
    now: u64,
    /// The ticks of the rests and the pushes to come, latest first.
    rests: Vec<u64>,
    pushes: Vec<(u32, usize)>,
    /// The players that the server is yet to be told to remove.
    leavers: Vec<usize>,
    deadline_ms: u64,
    /// When a player last took an action.
    acted_at: u64,
    first_probe: Option<Times>,
    lagging_since: Option<u64>,
    record: ReplicaRecord,
    bypass: Option<String>,
}

impl ReplicaJudge {
    /// Prepares a match that is measured on the user's own network.
    pub fn measure_with(&mut self, tuning: Tuning) {
        self.tuning = Some(tuning);
    }

    /// Each player's own avatar, as it last drew it.
    pub fn own_avatars(&self) -> impl Iterator<Item = &Avatar> {
        self.cast
            .movers()
            .filter_map(|(player, id)| self.cast[player].find(id))
    }

    fn tick_ms(&self) -> u64 {
        self.profile.tick_ms.into()
    }

    fn take_in(
        &mut self,
        node: usize,
        reply: &mut ReplicaReply,
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        let is_hurried = matches!(self.phase, Phase::Hurry { .. });
        if reply.entities.len() > MAX_ENTITIES {
            return Err(Violation::bad_line(
                "`entities` lists over 64 avatars; leave out all that is not a player's",
            )
            .into());
        } else if reply.disconnected {
            tally.exercise(if is_hurried {
                REPLICA_SPEED_LIMIT
            } else {
                REPLICA_LINK_TIMEOUT
            });
            return Err(if is_hurried {
                Halt::Over
            } else {
                self.disconnected(node, now, links)
            });
        }
        if !is_hurried {
            self.judge_reply(node, reply, tally)?;
            if node == self.cast.server() {
                self.follow_server(&reply.entities, now, tally)?;
            } else {
                self.judge_ghosts(node, &reply.entities, now, links, tally)?;
            }
        }
        if self.tuning.is_none() || !self.has_started {
            self.leg.note(node, &reply.entities, now);
        }
        self.cast[node].shown = std::mem::take(&mut reply.entities);
        Ok(())
    }
}

impl MatchJudge for ReplicaJudge {
    type Wire = ReplicaProtocol;

    fn declare_reference(hello: &mut Hello) {
        hello.replica = Some(super::reference::PROFILE);
    }

    fn terms(hello: &Hello) -> Terms {
        let profile = ReplicaProfile::of(hello);
        Terms {
            timing: profile.timing(),
            has_server: true,
            max_datagram: profile.max_datagram,
            reuse: profile.reuse,
            many_nodes: profile.many_nodes,
        }
    }

    fn new(config: MatchConfig, hello: &Hello, links: &Links) -> Self {
        let (profile, cast) = (
            ReplicaProfile::of(hello),
            Cast::new(config.players, config.seed),
        );
        let (tick_ms, timing) = (u64::from(profile.tick_ms), profile.timing());
        let (mut rests, mut pushes) = (BTreeSet::new(), BTreeSet::new());
        for step in &links.schedule.steps {
            match *step {
                Step::Rest { tick: tick @ 1.. } => rests.insert(u64::from(tick)),
                Step::Push { node, tick } => pushes.insert((tick, node)),
                _ => false,
            };
        }
        Self {
            config,
            profile,
            tuning: None,
            calm: Calm::new(config, &profile),
            phase: if config.clean_start {
                Phase::Rest(Rest::new(0))
            } else {
                Phase::Schedule
            },
            leg: Leg::new(&cast, 0),
            cast,
            paths: BTreeMap::new(),
            has_started: false,
            next_tick: 0,
            now: 0,
            rests: rests.into_iter().rev().collect(),
            pushes: pushes.into_iter().rev().collect(),
            leavers: Vec::new(),
            deadline_ms: 30_000 + 20 * links.schedule.trouble_ticks(timing) * tick_ms,
            acted_at: 0,
            first_probe: None,
            lagging_since: None,
            record: ReplicaRecord {
                profile,
                ..ReplicaRecord::default()
            },
            bypass: None,
        }
    }

    fn setup(&self, node: usize, links: &Links) -> NodeConfig {
        NodeConfig::new(
            node,
            self.config,
            links,
            &self.tuning.clone().unwrap_or_default(),
        )
    }

    fn goes_on(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        if links.traffic.damaged > 0 {
            self.phase = Phase::Schedule;
            return Ok(self.next_tick < links.schedule.outline.ticks + TICKS_AFTER_DAMAGE);
        }
        if self.has_started || self.is_waiting() {
            let Some(phase) = self.next_phase(now, links, tally)? else {
                // No node has disconnected.
                tally.exercise(REPLICA_LINK_TIMEOUT);
                return Ok(false);
            };
            self.phase = phase;
        }
        Ok(self.is_waiting() || std::mem::replace(&mut self.has_started, true))
    }

    fn is_waiting(&self) -> bool {
        !matches!(self.phase, Phase::Schedule)
    }

    fn request(
        &mut self,
        node: usize,
        now: u64,
        turn: Turn,
        links: &Links,
        requests: &mut Vec<(usize, Request)>,
    ) {
        if node == self.cast.server() {
            requests.push((node, self.ask_server(now, turn, links)));
        } else {
            self.ask_player(node, now, turn, links, requests);
        }
    }

    fn describe(reply: &ReplicaReply) -> Option<String> {
        let own = reply
            .entities
            .iter()
            .find(|avatar| Some(&avatar.id) == reply.own.as_ref());
        match own {
            _ if reply.disconnected => Some("disconnects".to_owned()),
            Some(own) if reply.took => Some(format!("acts at {}", units(own.x))),
            _ => None,
        }
    }

    fn judge(
        &mut self,
        replies: &mut [(usize, ReplicaReply)],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        self.now = now;
        self.next_tick += u64::from(links.schedule.tick.is_some());
        for node in 0..=self.cast.server() {
            self.cast[node].is_present = links.attendance.is_present(node);
        }
        self.calm.observe(now, links);
        let server = self.cast.server();
        for (node, reply) in replies.iter().filter(|reply| reply.0 != server) {
            let member = &mut self.cast[*node];
            if reply.own.is_some() {
                member.own.clone_from(&reply.own);
            }
            if reply.took && std::mem::take(&mut member.is_offered) {
                (member.taken, self.acted_at) = (member.taken + 1, now + self.calm.one_way);
            }
        }
        // A damaged packet may be a valid one with another meaning, so nothing is judged after it.
        if links.traffic.damaged > 0 {
            let is_storm = replies.iter().any(|reply| reply.1.send.len() > MAX_BURST);
            return if is_storm { Err(Halt::Over) } else { Ok(()) };
        }
        replies
            .iter_mut()
            .try_for_each(|(node, reply)| self.take_in(*node, reply, now, links, tally))
    }

    fn standing(&self, node: usize) -> Standing {
        match self.cast[node].own {
            Some(_) => Standing::Connected,
            None => Standing::Connecting,
        }
    }

    fn packets(reply: &mut ReplicaReply) -> Vec<Packet> {
        std::mem::take(&mut reply.send)
    }

    fn sent(&mut self, from: usize, packet: &Packet, fate: Fate, now: u64) {
        if self.cast[packet.to].is_present && self.tuning.is_none() {
            self.calm.sent(from, packet, fate, now);
        } else if self.tuning.is_some() && fate.delay_ms > 0 {
            self.calm.ordered_until = 0;
        }
    }

    fn plots(&self) -> Vec<Plot> {
        self.leg.plots(&self.cast, self.now, self.tick_ms())
    }

    fn record(self, _: u64, _: &Links) -> MatchRecord {
        MatchRecord {
            replica: Some(self.record),
            bypass: self.bypass,
            ..MatchRecord::default()
        }
    }
}
