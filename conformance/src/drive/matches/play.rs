//! Plays one match tick by tick: its nodes, its network and its clock.

use std::time::Instant;

use tickspec_spec::rules::*;

use super::damage::Damage;
use super::nodes::Nodes;
use super::settings::NodeSettings;
use super::telling;
use crate::base::is_interrupted;
use crate::contract::{
    Arrow, Endurance, Erased, Halt, Judged, MatchConfig, MatchRecord, Moment, Outcome, Terms,
};
use crate::net::{Effect, Ms, Network, NodeId, Recorder, Step, Ticks, Turn, Way};
use crate::roles::matches::{
    Answer, Deadlines, MAX_BURST, MatchJudge, MatchRole, Next, NodeConfig, ReplyOf, RequestOf,
    Tuning, long_outages,
};
use crate::subject::Session;

/// A damaged match goes on for this long after its schedule, since a bad value may wait in a queue.
const TICKS_AFTER_DAMAGE: Ticks = Ticks(20);
/// Where nodes have clocks of their own, each starts at a time up to this.
const LATEST_CLOCK: Ms = Ms(600_000);

pub struct Match<'s, 'a, J: MatchJudge> {
    session: &'s mut Session<'a>,
    terms: Terms,
    seed: u64,
    settings: NodeSettings,
    nodes: Nodes<J::Wire>,
    network: Network,
    pub judge: J,
    /// Only in a match that is fuzzed.
    damage: Option<Damage>,
    outcome: Outcome,
    /// How many ticks have passed, and how many had when the schedule started.
    ticks: u64,
    origin: u64,
}

impl<'s, 'a, J: MatchJudge> Match<'s, 'a, J> {
    pub fn new(session: &'s mut Session<'a>, config: MatchConfig, steps: Vec<Step>) -> Self {
        let terms = J::Role::terms(&session.hello);
        let roster = config.roster(terms.has_server);
        let is_fuzzed = steps.iter().any(Step::is_fuzz);
        let settings = NodeSettings::new(session.hello.settings(J::Role::NAME), roster, &steps);
        let outages = long_outages::<J::Role>(config, &steps, terms);
        let mut network = Network::new(
            terms.timing,
            terms.comeback,
            roster,
            config.latency_ms.into(),
            steps,
        );
        for (index, player) in outages {
            network.allow_long_outage(index, player);
        }
        let has_own_clocks = J::HAS_OWN_CLOCKS || terms.timing.frames.is_some();
        network.set_clocks(
            config.seed,
            if has_own_clocks {
                LATEST_CLOCK
            } else {
                Ms::ZERO
            },
        );
        network.recorder = session.settings.record.then(Recorder::default);
        let mut deadlines = Deadlines::after(network.schedule().trouble(terms.timing));
        if session.settings.is_impatient {
            deadlines = deadlines.impatient();
        }
        let mut outcome = Outcome::new(session.settings.strict);
        outcome.trace.is_of_a_match = true;
        Self {
            damage: is_fuzzed.then(|| Damage::new(session.hello.wire.clone(), terms.max_datagram)),
            judge: J::new(config, &session.hello, &network, deadlines),
            session,
            terms,
            seed: config.seed,
            settings,
            nodes: Nodes::new(roster),
            network,
            outcome,
            ticks: 0,
            origin: 0,
        }
    }

    /// Prepares a match that is measured on the user's own network, which spares nobody.
    pub fn only_measure(&mut self, tuning: &Tuning) {
        self.settings.tune(tuning);
        self.network.links.withdraw_mercy();
        self.judge.only_measure();
    }

    pub fn endure(&mut self, endurance: Endurance) {
        self.outcome.tally.endurance = endurance;
    }

    pub fn now(&self) -> Ms {
        self.terms.timing.tick * self.ticks
    }

    /// Whether a player who has been away is playing again.
    pub fn is_back(&self, player: NodeId) -> bool {
        self.judge.is_back(player, &self.network)
    }

    fn setup(&mut self, node: NodeId) -> (NodeId, NodeConfig) {
        let settings = self.settings.take_all(node);
        (
            node,
            NodeConfig::new(node, self.seed, &self.network, settings),
        )
    }

    /// Makes the nodes.
    pub fn seat(&mut self) -> Result<(), Halt> {
        let setups = Vec::from_iter(self.network.roster().nodes().map(|node| self.setup(node)));
        self.nodes.reset(self.session, &setups)
    }

    /// Plays until the schedule's clock starts.
    pub fn start(&mut self) -> Result<(), Halt> {
        self.play_until(Next::StartSchedule)?;
        self.origin = self.ticks;
        for moment in &mut self.outcome.trace.moments {
            moment.number -= self.origin as i64;
        }
        Ok(())
    }

    /// Plays on for as long as the judge asks.
    pub fn play_to_the_end(&mut self) -> Result<(), Halt> {
        self.play_until(Next::EndMatch)
    }

    pub(super) fn play(&mut self, shares: bool) -> Result<(), Halt> {
        self.nodes.share_a_process = shares;
        self.seat()?;
        self.start()?;
        self.play_to_the_end()
    }

    fn play_until(&mut self, goal: Next) -> Result<(), Halt> {
        loop {
            match self.next()? {
                next if next == goal => return Ok(()),
                Next::Tick => self.tick(true, |_, _, _| {})?,
                Next::Wait => self.tick(false, |_, _, _| {})?,
                Next::StartSchedule | Next::EndMatch => {
                    unreachable!("a match starts once, and then ends")
                }
            }
        }
    }

    /// A damaged packet may be a valid one with another meaning, so only a crash is judged after it.
    fn is_damaged(&self) -> bool {
        self.network.links.traffic.damaged > 0
    }

    fn next(&mut self) -> Judged<Next> {
        let schedule = self.network.schedule();
        if !self.is_damaged() {
            self.judge
                .next(self.now(), &self.network, &mut self.outcome.tally)
        } else if schedule.next_tick <= schedule.outline.ticks + TICKS_AFTER_DAMAGE {
            Ok(Next::Tick)
        } else {
            Ok(Next::EndMatch)
        }
    }

    /// Plays a tick of the schedule. `watch` sees the replies before they are judged.
    pub fn watch_tick(
        &mut self,
        watch: impl FnMut(&[(NodeId, ReplyOf<J>)], &J, Ms),
    ) -> Result<(), Halt> {
        self.tick(true, watch)
    }

    fn tick(
        &mut self,
        is_schedule_running: bool,
        mut watch: impl FnMut(&[(NodeId, ReplyOf<J>)], &J, Ms),
    ) -> Result<(), Halt> {
        let settings = self.session.settings;
        let is_late = settings
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline);
        if is_interrupted() || is_late || self.outcome.steps >= settings.most_steps {
            return Err(Halt::OutOfTime);
        }
        let now = self.now();
        if self.judge.may_change_settings() {
            self.settings
                .change_until(Some(self.network.schedule().next_tick));
        }
        self.network
            .advance(now, is_schedule_running, |node| self.judge.gait(node));
        self.session.pulse.set_step(self.ticks + 1);
        let mut arrows = self.session.settings.record.then(Vec::new);
        self.follow_turns(now, arrows.as_mut())?;
        let mut verdict = self.round(now, true, arrows.as_mut(), &mut watch);
        while matches!(verdict, Ok(Ok(()))) && self.network.has_frames_left() {
            verdict = self.round(now, false, arrows.as_mut(), &mut watch);
        }
        let number = (self.ticks - self.origin) as i64;
        // Where a node has crashed, the damaged packets of this tick may be the cause.
        let arrows = arrows.filter(|arrows| verdict.is_ok() || !arrows.is_empty());
        self.outcome.trace.extend(arrows.map(|arrows| Moment {
            number,
            arrows,
            ..Moment::default()
        }));
        let verdict = verdict?;
        self.ticks += 1;
        verdict
    }

    /// Tells the judge who is taken away or comes back, and starts a program again where that is due.
    fn follow_turns(&mut self, now: Ms, mut arrows: Option<&mut Vec<Arrow>>) -> Result<(), Halt> {
        for (player, turn) in std::mem::take(&mut self.network.turns) {
            self.judge.turn(player, turn, now, &self.network);
            if let Some(arrows) = &mut arrows {
                arrows.push(telling::turn(player, turn, self.network.roster()));
            }
            if turn == Turn::Rejoin(Way::Restart) {
                let setup = self.setup(player);
                self.nodes.reset(self.session, &[setup])?;
            }
        }
        Ok(())
    }

    /// Gives each node its next step of this tick, if it has one. What it is asked may depend on its last
    /// reply, so no node has two at once. The inner result is the judge's, once all have replied.
    fn round(
        &mut self,
        now: Ms,
        is_first: bool,
        mut arrows: Option<&mut Vec<Arrow>>,
        watch: &mut impl FnMut(&[(NodeId, ReplyOf<J>)], &J, Ms),
    ) -> Result<Result<(), Halt>, Halt> {
        let requests = self.requests(now, arrows.as_deref_mut());
        let mut replies = self.exchange(&requests)?;
        watch(&replies, &self.judge, now);
        if let Some(arrows) = &mut arrows {
            arrows.extend(telling::deeds(
                &self.network,
                &replies,
                is_first.then_some(now),
            ));
        }
        let verdict = self.judge_replies(&mut replies, now);
        self.send(replies, now, arrows);
        Ok(verdict)
    }

    fn requests(
        &mut self,
        now: Ms,
        mut arrows: Option<&mut Vec<Arrow>>,
    ) -> Vec<(NodeId, RequestOf<J>)> {
        let roster = self.network.roster();
        let mut requests = Vec::with_capacity(roster.bound());
        for node in roster.nodes() {
            let Some(mut cue) = self.network.cue(node, now) else {
                continue;
            };
            cue.settings = self.settings.take_changes(node);
            if let Some(damage) = &mut self.damage {
                let damaged = damage.datagrams(node, &cue.receive, &mut self.network);
                if let Some(arrows) = &mut arrows {
                    arrows.extend(
                        damaged
                            .iter()
                            .map(|one| telling::damaged(one, node, roster)),
                    );
                }
                cue.receive.splice(..0, damaged);
            }
            if let Some(arrows) = &mut arrows {
                arrows.extend(telling::news(node, &cue, roster));
            }
            let request = self.judge.request(node, cue, now, &self.network);
            if let (Some(arrows), Some(request)) = (&mut arrows, &request) {
                arrows.extend(J::order(request).map(|text| telling::note(node, &text, roster)));
            }
            requests.extend(request.map(|request| (node, request)));
        }
        requests
    }

    fn exchange(
        &mut self,
        requests: &[(NodeId, RequestOf<J>)],
    ) -> Result<Vec<(NodeId, ReplyOf<J>)>, Halt> {
        self.outcome.steps += requests.len() as u64;
        self.outcome.tally.exercise(STDIO_REPLY_ALIVE);
        if !self.session.in_process() {
            self.outcome.tally.exercise(STDIO_REPLY_LINE);
        }
        match self.nodes.step(self.session, requests) {
            // A damaged packet may put any number in a reply.
            Err(Halt::Broken(violation, _))
                if violation.rule == STDIO_REPLY_LINE && self.is_damaged() =>
            {
                Err(Halt::Over)
            }
            result => result,
        }
    }

    fn judge_replies(&mut self, replies: &mut [(NodeId, ReplyOf<J>)], now: Ms) -> Result<(), Halt> {
        if !self.is_damaged() {
            return self
                .judge
                .judge(replies, now, &self.network, &mut self.outcome.tally);
        }
        self.judge.follow(replies, now, &self.network);
        let is_storm = replies
            .iter_mut()
            .any(|(_, reply)| reply.packets().len() > MAX_BURST);
        if is_storm { Err(Halt::Over) } else { Ok(()) }
    }

    fn send(
        &mut self,
        replies: Vec<(NodeId, ReplyOf<J>)>,
        now: Ms,
        mut arrows: Option<&mut Vec<Arrow>>,
    ) {
        let roster = self.network.roster();
        for (node, mut reply) in replies {
            let is_back = self.network.absences.is_away(node) && self.is_back(node);
            self.network
                .note(node, self.judge.standing(node), is_back, now);
            self.network
                .send(node, std::mem::take(reply.packets()), now, |sending| {
                    self.judge.sent(sending, now);
                    if let Some(arrows) = &mut arrows {
                        arrows.push(telling::arrow(
                            sending.ends.from,
                            sending.packet,
                            sending.fate,
                            roster,
                        ));
                    }
                });
        }
    }

    pub(super) fn tell_last_damage(&self) -> Option<String> {
        let (node, packet) = self.damage.as_ref()?.last.as_ref()?;
        Some(telling::last_damage(packet, *node, self.network.roster()))
    }

    /// Lets the nodes go.
    pub fn finish(mut self, is_excused: bool) -> Outcome {
        let now = self.now();
        let traffic = self.network.links.traffic;
        if self.session.settings.record {
            self.judge.illustrate(&mut self.outcome.trace);
        }
        let mut record =
            MatchRecord::of_network(traffic, &self.network.schedule().steps, is_excused);
        self.outcome.skip_reason = record.skip_reason();
        if self.damage.is_some() {
            // How such a match was played says nothing of the netcode.
            record = MatchRecord::fuzzed(traffic.damaged);
        } else {
            record.longest_outage = self.terms.timing.longest_outage();
            self.judge.record(&mut record, now, &self.network);
        }
        self.outcome.record = Some(record);
        if let Some(recorder) = self.network.recorder.take() {
            let spell = |faults| spelled_out(&self.network, faults);
            let steps = recorder.faults().map(spell).unwrap_or_default();
            self.outcome.trace.explicit_steps = steps.into_iter().map(Erased::new).collect();
            self.outcome.trace.packets = recorder.packets;
        }
        self.outcome.logs = self.nodes.clear(self.session, self.terms.reuse);
        self.outcome
    }
}

/// A schedule with the faults that really happened in place of its own.
fn spelled_out(network: &Network, faults: &[Step]) -> Vec<Step> {
    let mut kept = Vec::new();
    let mut end = None;
    for (index, step) in network.schedule().steps.iter().enumerate() {
        let is_long_outage = network
            .long_outages
            .iter()
            .any(|&(outage, _)| outage == index);
        if (step.harm().is_some() && !is_long_outage) || step.is_fuzz() {
            end = end.max(Some(step.reach()));
        } else {
            kept.push(step.clone());
        }
    }
    // The match must last as long as it did before.
    let play = end.map(|end| Step::new(Effect::Play { frames: 0 }).before(end.0));
    faults.iter().cloned().chain(play).chain(kept).collect()
}
