//! Plays a match tick by tick: its nodes, its network and its clock.

use std::time::Instant;

use tickspec_spec::rules::*;

use super::damage::Damage;
use super::nodes::Nodes;
use super::{JobSource, sharing, telling};
use crate::base::{Error, is_interrupted};
use crate::contract::{
    Arrow, Breach, Case, Erased, Halt, MatchConfig, MatchJudge, MatchRecord, Moment, Outcome,
    ReplyOf, Terms,
};
use crate::net::{Links, Recorder, Roster, Span, Step};
use crate::subject::Session;

const SPARED: &str = "all its faults were held back, since they might have caused a timeout";

pub struct Match<'s, 'a, J: MatchJudge> {
    session: &'s mut Session<'a>,
    terms: Terms,
    roster: Roster,
    nodes: Nodes<J::Wire>,
    pub links: Links,
    pub judge: J,
    /// Only in a match that is fuzzed.
    damage: Option<Damage>,
    outcome: Outcome,
    /// How many ticks have passed, and the one that is tick 0 of the schedule.
    ticks: u64,
    origin: Option<u64>,
    /// How many ticks of the schedule have been played.
    scheduled: u32,
}

impl<'s, 'a, J: MatchJudge> Match<'s, 'a, J> {
    pub fn new(session: &'s mut Session<'a>, config: MatchConfig, steps: Vec<Step>) -> Self {
        let terms = J::terms(&session.hello);
        let roster = config.roster(terms.has_server);
        let is_fuzzed = steps.iter().any(Step::is_fuzz);
        let mut links = Links::new(terms.timing, roster, config.latency_ms, steps);
        links.recorder = session.settings.record.then(Recorder::default);
        Self {
            damage: is_fuzzed.then(|| Damage::new(session.hello.wire.clone(), terms.max_datagram)),
            outcome: Outcome::new(session.settings.strict),
            judge: J::new(config, &session.hello, &links),
            session,
            terms,
            roster,
            nodes: Nodes::new(roster),
            links,
            ticks: 0,
            origin: None,
            scheduled: 0,
        }
    }

    pub fn now(&self) -> u64 {
        self.ticks * u64::from(self.terms.timing.tick_ms)
    }

    /// Makes the nodes.
    pub fn seat(&mut self) -> Result<(), Halt> {
        let setup = |node| (node, self.judge.setup(node, &self.links));
        let setups = self.roster.nodes().map(setup).collect();
        self.nodes.seat(self.session, setups)
    }

    /// Plays until the schedule's clock starts.
    pub fn start(&mut self) -> Result<(), Halt> {
        self.play_on()?;
        for moment in &mut self.outcome.trace.moments {
            moment.number -= self.ticks as i64;
        }
        self.origin = Some(self.ticks);
        Ok(())
    }

    /// Plays for as long as the judge asks.
    pub fn play_on(&mut self) -> Result<(), Halt> {
        while self
            .judge
            .goes_on(self.now(), &self.links, &mut self.outcome.tally)?
        {
            self.tick(|_, _, _| {})?;
        }
        Ok(())
    }

    fn play(&mut self, shares: bool) -> Result<(), Halt> {
        self.nodes.share_a_process = shares;
        self.seat()?;
        self.start()?;
        self.play_on()
    }

    /// Steps every node that is due a step. `watch` sees their replies before they are judged.
    pub fn tick(
        &mut self,
        mut watch: impl FnMut(&[(usize, ReplyOf<J>)], &J, u64),
    ) -> Result<(), Halt> {
        let deadline = self.session.settings.deadline;
        if is_interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Halt::OutOfTime);
        }
        let (now, players) = (self.now(), self.roster.players);
        let tick = (self.origin.is_some() && !self.judge.is_waiting()).then_some(self.scheduled);
        self.scheduled += u32::from(tick.is_some());
        self.links.advance(now, tick);
        self.session.pulse.set_step(self.ticks + 1);
        let (mut requests, mut arrows) = (Vec::with_capacity(self.roster.bound()), Vec::new());
        for node in self.roster.nodes() {
            if let Some(mut turn) = self.links.turn(node, now) {
                if let Some(damage) = &mut self.damage {
                    let damaged = damage.datagrams(node, &turn.receive, &mut self.links);
                    if self.session.settings.record {
                        arrows.extend(
                            damaged
                                .iter()
                                .map(|one| telling::damaged(one, node, players)),
                        );
                    }
                    turn.receive.splice(..0, damaged);
                }
                self.judge
                    .request(node, now, turn, &self.links, &mut requests);
            }
        }

        self.outcome.steps += requests.len() as u64;
        self.outcome.tally.exercise(STDIO_REPLY_ALIVE);
        if !self.session.in_process() {
            self.outcome.tally.exercise(STDIO_REPLY_LINE);
        }
        let mut replies = match self.nodes.step(self.session, &requests) {
            Ok(replies) => replies,
            // A damaged packet may put any number in a reply.
            Err(Halt::Broken(violation, _))
                if violation.rule == STDIO_REPLY_LINE && self.links.traffic.damaged > 0 =>
            {
                return Err(Halt::Over);
            }
            Err(halt) => {
                self.outcome
                    .trace
                    .extend((!arrows.is_empty()).then(|| self.draw(arrows, &[])));
                return Err(halt);
            }
        };
        watch(&replies, &self.judge, now);
        let mut moment = self
            .session
            .settings
            .record
            .then(|| self.draw(arrows, &replies));
        let verdict = self
            .judge
            .judge(&mut replies, now, &self.links, &mut self.outcome.tally);
        for (node, mut reply) in replies {
            self.links.attendance.note(node, self.judge.standing(node));
            let packets = J::packets(&mut reply);
            self.links.send(node, packets, now, |_, packet, fate| {
                self.judge.sent(node, packet, fate, now);
                if let Some(moment) = &mut moment {
                    let label = packet.label.as_deref();
                    moment
                        .arrows
                        .push(telling::arrow(node, packet, label, fate, players));
                }
            });
        }
        self.outcome.trace.extend(moment);
        self.ticks += 1;
        verdict
    }

    fn draw(&self, arrows: Vec<Arrow>, replies: &[(usize, ReplyOf<J>)]) -> Moment {
        let mut moment = Moment {
            number: (self.ticks - self.origin.unwrap_or(0)) as i64,
            arrows,
            ..Moment::default()
        };
        // With no replies, a damaged packet has crashed a node.
        if replies.is_empty() && self.damage.is_some() {
            return moment;
        }
        for node in self.roster.nodes() {
            let reply = replies.iter().find(|reply| reply.0 == node);
            let event = telling::attendance(&self.links, node, reply.is_some(), self.now());
            let deed = reply.and_then(|(_, reply)| J::describe(reply));
            for text in event.into_iter().chain(deed.as_deref()) {
                moment
                    .arrows
                    .push(telling::note(node, self.roster.players, text));
            }
        }
        moment
    }

    /// Lets the nodes go.
    pub fn finish(mut self, is_excused: bool) -> Outcome {
        let (traffic, now) = (self.links.traffic, self.now());
        let is_spared = traffic.targeted > 0 && traffic.harmed == 0;
        if self.session.settings.record {
            self.outcome.trace.plots = self.judge.plots();
        }
        let steps = &self.links.schedule.steps;
        self.outcome.skip_reason = is_spared.then_some(SPARED);
        self.outcome.record = Some(match self.damage {
            // How such a match was played says nothing of the stack.
            Some(_) => MatchRecord::fuzzed(traffic.damaged),
            None => MatchRecord {
                traffic,
                with_faults: steps.iter().any(Step::is_fault).into(),
                spared: is_spared.into(),
                excused: is_excused.into(),
                survived: (traffic.harmed > 0 && !is_excused).into(),
                longest_outage: self.terms.timing.longest_outage(),
                ..self.judge.record(now, &self.links)
            },
        });
        if let Some(Recorder {
            mut faults,
            packets,
            ..
        }) = self.links.recorder
        {
            // The match must last as long with the faults spelled out as it did before.
            let end = steps.iter().filter_map(Step::span).map(Span::end).max();
            faults.extend(end.map(|ticks| Step::Play { ticks, frames: 0 }));
            faults.extend(
                steps
                    .iter()
                    .filter(|step| step.span().is_none() && !step.is_fuzz())
                    .cloned(),
            );
            self.outcome.trace.explicit_steps = faults.into_iter().map(Erased::new).collect();
            self.outcome.trace.packets = packets;
        }
        self.outcome.logs = self.nodes.clear(self.session, self.terms.reuse);
        self.outcome
    }
}

pub fn play<J: MatchJudge>(
    session: &mut Session<'_>,
    source: &mut dyn JobSource,
) -> Result<(), Error> {
    while let Some(job) = source.next() {
        session.pulse.set_case(Some(&job.case));
        let play = |session: &mut Session<'_>, shares| play_case::<J>(session, &job.case, shares);
        // A recorded match is for a report, which shows each node's own log.
        let outcome = match J::terms(&session.hello).many_nodes
            && !session.in_process()
            && !session.settings.record
        {
            true => sharing::play(session, job.case.role.name(), play),
            false => play(session, false),
        };
        session.pulse.set_case(None);
        source.done(job, outcome?);
    }
    Ok(())
}

fn play_case<J: MatchJudge>(
    session: &mut Session<'_>,
    case: &Case,
    shares: bool,
) -> Result<Outcome, Error> {
    let config: MatchConfig = *case.config.get();
    let steps = case
        .entries
        .iter()
        .map(|entry| entry.step.get::<Step>().clone());
    let mut game = Match::<J>::new(session, config, steps.clone().collect());
    let mut result = game.play(shares);
    let last_damage = game.damage.as_mut().and_then(|damage| damage.last.take());
    let mut outcome = game.finish(matches!(result, Err(Halt::Excused)));

    let loads = outcome
        .record
        .as_ref()
        .map_or(&[][..], |record| &record.loads);
    let is_calm = |step: &Step| matches!(step, Step::Latency { .. } | Step::Linger { .. });
    if result.is_ok() && !loads.is_empty() && !steps.clone().all(|step| is_calm(&step)) {
        let mut twin = Match::<J>::new(session, config, steps.filter(is_calm).collect());
        let played = twin.play(shares);
        let twin = twin.finish(false);
        outcome.steps += twin.steps;
        // A rule that the twin breaks is for the cases with no faults to report.
        match (played, twin.record) {
            (Ok(()), Some(calm)) => {
                let verdict = J::judge_loads(config, loads, &calm.loads, &mut outcome.tally);
                result = verdict.map_err(Halt::from);
            }
            (Err(Halt::Fatal(error)), _) => return Err(error),
            _ => {}
        }
    }
    match result {
        Ok(()) | Err(Halt::Excused | Halt::Over | Halt::OutOfTime) => {}
        Err(Halt::Fatal(error)) => return Err(error),
        Err(Halt::Broken(violation, kind)) => {
            outcome.trace.story = Some(telling::story(case, &violation, last_damage));
            outcome.breach = Some(Breach {
                violation,
                length: case.len(),
                kind,
            });
        }
    }
    Ok(outcome)
}
