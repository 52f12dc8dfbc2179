//! Plays one match tick by tick: its nodes, its network and its clock.

use std::time::Instant;

use tickspec_spec::rules::*;

use super::damage::Damage;
use super::nodes::Nodes;
use super::telling;
use crate::base::is_interrupted;
use crate::contract::{
    Arrow, Endurance, Erased, Halt, Judged, MatchConfig, MatchRecord, Moment, Outcome, Terms,
};
use crate::net::{Effect, Ms, Network, NodeId, Recorder, Step, Ticks};
use crate::roles::matches::{
    Answer, Deadlines, MAX_BURST, MatchJudge, MatchRole, Next, NodeConfig, ReplyOf, RequestOf,
    Tuning,
};
use crate::subject::Session;

/// A damaged match goes on for this long after its schedule, since a bad value may wait in a queue.
const TICKS_AFTER_DAMAGE: Ticks = Ticks(20);

pub struct Match<'s, 'a, J: MatchJudge> {
    session: &'s mut Session<'a>,
    terms: Terms,
    seed: u64,
    tuning: Tuning,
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
        let mut network = Network::new(terms.timing, roster, config.latency_ms.into(), steps);
        network.scatter_clocks(config.seed, J::LATEST_CLOCK);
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
            tuning: Tuning::new(),
            nodes: Nodes::new(roster),
            network,
            outcome,
            ticks: 0,
            origin: 0,
        }
    }

    /// Prepares a match that is measured on the user's own network, which spares nobody.
    pub fn only_measure(&mut self, tuning: Tuning) {
        self.tuning = tuning;
        self.network.links.withdraw_mercy();
        self.judge.only_measure();
    }

    pub fn endure(&mut self, endurance: Endurance) {
        self.outcome.tally.endurance = endurance;
    }

    pub fn now(&self) -> Ms {
        self.terms.timing.tick * self.ticks
    }

    fn setup(&self, node: NodeId) -> (NodeId, NodeConfig) {
        (
            node,
            NodeConfig::new(node, self.seed, &self.network, &self.tuning),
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
        self.network.advance(now, is_schedule_running);
        self.session.pulse.set_step(self.ticks + 1);
        self.reset_returning_nodes(now)?;
        let mut moment = self.session.settings.record.then(|| Moment {
            number: (self.ticks - self.origin) as i64,
            ..Moment::default()
        });
        let requests = self.requests(now, moment.as_mut().map(|moment| &mut moment.arrows));
        let mut replies = match self.exchange(&requests) {
            Ok(replies) => replies,
            Err(halt) => {
                // The damaged packets of this tick may be the cause.
                self.outcome
                    .trace
                    .extend(moment.filter(|moment| !moment.arrows.is_empty()));
                return Err(halt);
            }
        };
        watch(&replies, &self.judge, now);
        if let Some(moment) = &mut moment {
            moment
                .arrows
                .extend(telling::deeds(&self.network, &replies, now));
        }
        let verdict = self.judge_replies(&mut replies, now);
        self.send(
            replies,
            now,
            moment.as_mut().map(|moment| &mut moment.arrows),
        );
        self.outcome.trace.extend(moment);
        self.ticks += 1;
        verdict
    }

    fn reset_returning_nodes(&mut self, now: Ms) -> Result<(), Halt> {
        for node in self.network.roster().nodes() {
            if self.network.attendance.is_returning(node, now) {
                self.nodes.reset(self.session, &[self.setup(node)])?;
            }
        }
        Ok(())
    }

    /// One for each step of this tick.
    fn requests(
        &mut self,
        now: Ms,
        mut arrows: Option<&mut Vec<Arrow>>,
    ) -> Vec<(NodeId, RequestOf<J>)> {
        let roster = self.network.roster();
        let mut requests = Vec::with_capacity(roster.bound());
        for node in roster.nodes() {
            let mut turn = self.network.turn(node, now, self.judge.pace(node));
            if let Some(damage) = &mut self.damage
                && turn.steps > 0
            {
                let damaged = damage.datagrams(node, &turn.next.receive, &mut self.network);
                if let Some(arrows) = &mut arrows {
                    arrows.extend(
                        damaged
                            .iter()
                            .map(|one| telling::damaged(one, node, roster)),
                    );
                }
                turn.next.receive.splice(..0, damaged);
            }
            for cue in turn {
                let request = self.judge.request(node, cue, now, &self.network);
                requests.extend(request.map(|request| (node, request)));
            }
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
            self.network
                .attendance
                .note(node, self.judge.standing(node));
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
            self.outcome.trace.plots = self.judge.plots();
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
            let spell = |faults| spelled_out(&self.network.schedule().steps, faults);
            let steps = recorder.faults().map(spell).unwrap_or_default();
            self.outcome.trace.explicit_steps = steps.into_iter().map(Erased::new).collect();
            self.outcome.trace.packets = recorder.packets;
        }
        self.outcome.logs = self.nodes.clear(self.session, self.terms.reuse);
        self.outcome
    }
}

/// A schedule with the faults that really happened in place of its own.
fn spelled_out(steps: &[Step], faults: &[Step]) -> Vec<Step> {
    let mut faults = faults.to_vec();
    let is_replaced = |step: &&Step| step.harm().is_some() || step.is_fuzz();
    // The match must last as long as it did before.
    let end = steps.iter().filter(is_replaced).map(Step::reach).max();
    faults.extend(end.map(|end| Step::new(Effect::Play { frames: 0 }).before(end.0)));
    faults.extend(steps.iter().filter(|step| !is_replaced(step)).cloned());
    faults
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::base::lock;
    use crate::contract::StackProfile;
    use crate::net::Packet;
    use crate::roles::stack::{Node, NodeReply, NodeStep, StackJudge};
    use crate::subject::{Settings, Subject};

    /// For each step: its time, how many the node has had, and how many packets it is given.
    type Diary = Arc<Mutex<Vec<(u64, usize, usize)>>>;

    struct Counter {
        steps: usize,
        diary: Option<Diary>,
    }

    impl Node for Counter {
        fn step(&mut self, step: &NodeStep) -> NodeReply {
            self.steps += 1;
            if let Some(diary) = &self.diary {
                lock(diary).push((step.now, self.steps, step.receive.len()));
            }
            NodeReply {
                send: vec![Packet::new(1, [0])],
                ..NodeReply::default()
            }
        }
    }

    #[test]
    fn a_node_that_comes_back_is_a_new_one_whose_clock_has_run_on() {
        let diary = Arc::new(Mutex::new(Vec::new()));
        let shared = diary.clone();
        let subject = Subject::stack(StackProfile::default(), move |config| Counter {
            steps: 0,
            diary: (config.node == 1).then(|| shared.clone()),
        });
        let mut session = Session::open(&subject, Settings::default()).unwrap();
        let restart = Step::new(Effect::Restart).of(1).during(2, 3);
        let mut game =
            Match::<StackJudge>::new(&mut session, MatchConfig::default(), vec![restart]);
        assert!(game.seat().and_then(|()| game.start()).is_ok());
        assert!((0..7).all(|_| game.watch_tick(|_, _, _| {}).is_ok()));
        assert_eq!(
            *lock(&diary),
            [(0, 1, 0), (16, 2, 2), (80, 1, 0), (96, 2, 2)]
        );
    }
}
