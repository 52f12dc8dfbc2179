//! Plays a match tick by tick: its nodes, its network and its clock.

use std::sync::Arc;
use std::time::Instant;

use tickspec_spec::rules::*;

use super::JobSource;
use super::nodes::Nodes;
use crate::base::{Error, count};
use crate::contract::{
    Arrow, ArrowKind, Breach, Case, Erased, Halt, MatchConfig, MatchJudge, MatchRecord, Moment,
    Outcome, ReplyOf, StackProfile, Violation,
};
use crate::net::{Fate, Links, Packet, Step, node_name};
use crate::subject::Session;

const SPARED: &str = "all its faults were held back, since they might have caused a timeout";

pub struct Match<'s, 'a, J: MatchJudge> {
    session: &'s mut Session<'a>,
    profile: StackProfile,
    players: usize,
    nodes: Nodes<J::Wire>,
    pub links: Links,
    pub judge: J,
    outcome: Outcome,
    /// How many ticks have passed, and the one that is tick 0 of the schedule.
    ticks: u64,
    origin: Option<u64>,
}

impl<'s, 'a, J: MatchJudge> Match<'s, 'a, J> {
    pub fn new(
        session: &'s mut Session<'a>,
        config: MatchConfig,
        schedule: Vec<Arc<Step>>,
    ) -> Self {
        let (profile, players) = (StackProfile::of(&session.hello), config.players);
        let judge = J::new(config, profile, &schedule);
        let count = players + usize::from(profile.server);
        let mut links = Links::new(profile.timing(), count, config.latency_ms, schedule);
        links.explicit = session.settings.record.then(Vec::new);
        let outcome = Outcome::new(session.settings.strict);
        Self {
            session,
            profile,
            players,
            nodes: Nodes::new(players),
            links,
            judge,
            outcome,
            ticks: 0,
            origin: None,
        }
    }

    fn count(&self) -> usize {
        self.players + usize::from(self.profile.server)
    }

    pub fn now(&self) -> u64 {
        self.ticks * u64::from(self.profile.tick_ms)
    }

    /// Makes the nodes.
    pub fn seat(&mut self) -> Result<(), Halt> {
        let setups = (0..self.count())
            .map(|node| self.judge.setup(node))
            .collect();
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

    /// Steps every node once. `watch` sees their replies before they are judged.
    pub fn tick(&mut self, mut watch: impl FnMut(&[ReplyOf<J>], &J, u64)) -> Result<(), Halt> {
        if self
            .session
            .settings
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return Err(Halt::OutOfTime);
        }
        let (now, players) = (self.now(), self.players);
        let tick = self.origin.map(|origin| (self.ticks - origin) as u32);
        if let Some(tick) = tick {
            self.links.advance(tick);
        }
        let end = self.links.outline.end.is_some() && self.links.outline.end <= tick;
        let mut inboxes = vec![Vec::new(); self.count()];
        self.links
            .deliver(now, |to, packet| inboxes[to].push(packet));
        let request = |(node, inbox)| self.judge.request(node, now, inbox, end && node == players);
        let requests = inboxes.into_iter().enumerate().map(request).collect();

        self.outcome.steps += self.count() as u64;
        self.outcome.tally.exercise(STDIO_REPLY_ALIVE);
        if !self.session.in_process() {
            self.outcome.tally.exercise(STDIO_REPLY_LINE);
        }
        let mut replies = self.nodes.step(self.session, requests)?;
        watch(&replies, &self.judge, now);
        let mut moment = self
            .session
            .settings
            .record
            .then(|| self.draw(&replies, tick));
        let verdict = self
            .judge
            .judge(&mut replies, now, &self.links, &mut self.outcome.tally);
        for (node, reply) in replies.into_iter().enumerate() {
            self.links
                .send(node, J::packets(reply), now, tick, |packet, fate| {
                    if let Some(moment) = &mut moment {
                        moment.arrows.push(arrow(node, packet, fate, players));
                    }
                });
        }
        self.outcome.trace.extend(moment);
        self.ticks += 1;
        verdict
    }

    fn draw(&self, replies: &[ReplyOf<J>], tick: Option<u32>) -> Moment {
        let mut moment = Moment {
            number: tick.map_or(self.ticks as i64, i64::from),
            ..Moment::default()
        };
        for (node, reply) in replies.iter().enumerate() {
            if let Some(label) = J::describe(reply) {
                let name = node_name(node, self.players);
                moment
                    .arrows
                    .push(Arrow::new(ArrowKind::Call, &name, &name, &label));
            }
        }
        moment
    }

    /// Lets the nodes go.
    pub fn finish(mut self, is_excused: bool) -> Outcome {
        let (traffic, now) = (self.links.traffic, self.now());
        let is_spared = traffic.targeted > 0 && traffic.harmed == 0;
        self.outcome.skip_reason = is_spared.then_some(SPARED);
        self.outcome.record = Some(MatchRecord {
            traffic,
            with_faults: self
                .links
                .schedule()
                .iter()
                .any(|step| step.is_fault())
                .into(),
            spared: is_spared.into(),
            excused: is_excused.into(),
            survived: (traffic.harmed > 0 && !is_excused).into(),
            longest_outage: self.profile.timing().longest_outage(),
            ..self.judge.record(now, &self.links)
        });
        self.outcome.logs = self.nodes.clear(self.session, self.profile.reuse);
        self.outcome
    }
}

fn arrow(from: usize, packet: &Packet, fate: Fate, players: usize) -> Arrow {
    let (to, bytes) = (node_name(packet.to, players), &packet.packet);
    let late = match fate.delay_ms {
        0 => String::new(),
        ms => format!(", {ms} ms late"),
    };
    let hex = const_hex::encode(&bytes[..bytes.len().min(40)]);
    let label = format!("{} bytes{late}: {hex}", bytes.len());
    let kind = if fate.lost {
        ArrowKind::Lost
    } else {
        ArrowKind::Sent
    };
    Arrow::new(kind, node_name(from, players), to, &label)
}

pub fn play<J: MatchJudge>(
    session: &mut Session<'_>,
    source: &mut dyn JobSource,
) -> Result<(), Error> {
    while let Some(job) = source.next() {
        let entries = job.case.entries.iter();
        let steps = entries.map(|entry| entry.step.get::<Step>());
        let schedule = steps.clone().cloned().map(Arc::new).collect();
        let mut game = Match::<J>::new(session, *job.case.config.get(), schedule);
        let result = game
            .seat()
            .and_then(|()| game.start())
            .and_then(|()| game.play_on());
        let explicit = game.links.explicit.take();
        let mut outcome = game.finish(matches!(result, Err(Halt::Excused)));
        if let Some(mut explicit) = explicit {
            // The match must last as long with the faults spelled out as it did before.
            explicit.extend(steps.map(|step| match step.span() {
                Some(span) => Step::Play {
                    ticks: span.end(),
                    frames: 0,
                },
                None => step.clone(),
            }));
            outcome.trace.explicit_steps = explicit.into_iter().map(Erased::new).collect();
        }
        match result {
            Ok(()) | Err(Halt::Excused | Halt::OutOfTime) => {}
            Err(Halt::Fatal(error)) => return Err(error),
            Err(Halt::Broken(violation, kind)) => {
                outcome.trace.story = Some(story(&job.case, &violation));
                outcome.breach = Some(Breach {
                    violation,
                    length: job.case.len(),
                    kind,
                });
            }
        }
        source.done(job, outcome);
    }
    Ok(())
}

/// Such as "2 players; drop the server's packets to player 1 at ticks 3 to 5: player 1 never passes
/// frame 2".
fn story(case: &Case, violation: &Violation) -> String {
    const TOLD: usize = 6;
    let MatchConfig {
        players,
        latency_ms,
        clean_start,
        ..
    } = *case.config.get();
    let mut faults: Vec<String> = case
        .entries
        .iter()
        .take(TOLD)
        .map(|entry| entry.step.get::<Step>().tell(players))
        .collect();
    match case.entries.len() {
        0 => faults.push("no faults".to_owned()),
        length if length > TOLD => faults.push(format!("{} more", length - TOLD)),
        _ => {}
    }
    let latency = if latency_ms > 0 {
        format!(", {latency_ms} ms each way")
    } else {
        String::new()
    };
    let start = if clean_start {
        "after a clean start, "
    } else {
        ""
    };
    format!(
        "{}{latency}; {start}{}: {}",
        count(players as u64, "player"),
        faults.join(", and "),
        violation.actual
    )
}
