//! Plays a match tick by tick.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use tickspec_spec::rules::*;

use super::judge::StackJudge;
use super::links::{Links, longest_outage};
use super::node::{NodeConfig, NodeReply, NodeState, NodeStep, StackProfile};
use super::recovery::has_fresh_tokens;
use super::schedule::{Step, node_name};
use super::table::{Halt, Table};
use super::tokens::Tokens;
use super::{StackConfig, StackRole};
use crate::case::Case;
use crate::error::Error;
use crate::match_record::MatchRecord;
use crate::role::Feed;
use crate::session::Session;
use crate::text::{count, to_json};
use crate::trace::{Arrow, ArrowKind, Moment};
use crate::verdict::{Breach, Outcome, Violation};

const SPARED: &str = "all its faults were held back, since they might have caused a timeout";

pub struct Match<'s, 'a> {
    session: &'s mut Session<'a>,
    pub profile: StackProfile,
    config: StackConfig,
    table: Table,
    pub links: Links,
    pub tokens: Tokens,
    pub judge: StackJudge,
    pub outcome: Outcome,
    /// How many ticks have passed, and the one that is tick 0 of the schedule.
    ticks: u64,
    origin: Option<u64>,
    /// The tick of the schedule from which the server is told to end the match.
    end: Option<u32>,
}

impl<'s, 'a> Match<'s, 'a> {
    pub fn new(
        session: &'s mut Session<'a>,
        config: StackConfig,
        schedule: Vec<Arc<Step>>,
    ) -> Self {
        let ends = schedule.iter().filter(|step| matches!(***step, Step::End { .. }));
        let end = ends.map(|step| step.end()).min();
        let profile = StackProfile::of(&session.hello);
        let mut links = Links::new(
            profile,
            config.players + usize::from(profile.server),
            config.latency_ms,
            schedule,
        );
        links.explicit = session.settings.record.then(Vec::new);
        let (tokens, judge) = (
            Tokens::new(config.players, profile.input_bits, config.seed),
            StackJudge::new(profile, config.players),
        );
        let outcome = Outcome::new(session.settings.strict);
        Self {
            session,
            profile,
            config,
            table: Table::default(),
            links,
            tokens,
            judge,
            outcome,
            ticks: 0,
            origin: None,
            end,
        }
    }

    fn nodes(&self) -> usize {
        self.config.players + usize::from(self.profile.server)
    }

    pub fn now(&self) -> u64 {
        self.ticks * u64::from(self.profile.tick_ms)
    }

    /// Makes the nodes.
    pub fn seat(&mut self, settings: BTreeMap<String, serde_json::Number>) -> Result<(), Halt> {
        // Many languages' generators take only a signed 32-bit seed.
        let config = NodeConfig {
            node: 0,
            players: self.config.players,
            seed: self.config.seed as u32 >> 1,
            settings,
        };
        self.table.seat(
            self.session,
            self.config.players + usize::from(self.profile.server),
            &config,
        )
    }

    /// Starts the schedule's clock.
    pub fn start(&mut self) -> Result<(), Halt> {
        if self.config.clean_start {
            self.await_all(STACK_RECOVERY_PROGRESS, 0, has_fresh_tokens(0))?;
        }
        self.outcome.trace.moments.iter_mut().for_each(|moment| moment.number -= self.ticks as i64);
        self.origin = Some(self.ticks);
        Ok(())
    }

    pub fn tick(&mut self) -> Result<(), Halt> {
        self.watched_tick(&mut |_, _, _| {})
    }

    /// Steps every node once. `watch` sees their replies before they are judged.
    pub fn watched_tick(
        &mut self,
        watch: &mut dyn FnMut(&[NodeReply], &Tokens, u64),
    ) -> Result<(), Halt> {
        if self.session.settings.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Halt::OutOfTime);
        }
        let (now, players) = (self.now(), self.config.players);
        let tick = self.origin.map(|origin| (self.ticks - origin) as u32);
        if let Some(tick) = tick {
            self.links.advance(tick);
        }
        let end = self.end.is_some() && self.end <= tick;
        let step = |node| NodeStep {
            now,
            receive: Vec::new(),
            input: (node < players).then(|| self.tokens.offer(node, now)),
            end: end && node == players,
        };
        let mut steps: Vec<NodeStep> =
            (0..players + usize::from(self.profile.server)).map(step).collect();
        self.links.deliver(now, |to, packet| steps[to].receive.push(packet));

        self.outcome.steps += self.nodes() as u64;
        self.outcome.tally.exercise(STDIO_REPLY_ALIVE);
        self.outcome.tally.counts[STDIO_REPLY_LINE.index()] +=
            u64::from(!self.session.in_process());
        let mut replies = self.table.step(self.session, steps)?;
        watch(&replies, &self.tokens, now);
        let mut moment =
            self.session.settings.record.then(|| self.draw_confirmations(&replies, tick));
        let verdict = match replies.iter().position(|reply| reply.state == NodeState::Disconnected)
        {
            Some(node) => Err(self.disconnected(node)),
            None => self
                .judge
                .judge(&mut replies, &mut self.tokens, &self.links, now, &mut self.outcome.tally)
                .map_err(Halt::from),
        };
        for (node, reply) in replies.into_iter().enumerate() {
            if reply.took && node < players {
                self.tokens.taken(node);
            }
            self.links.send(node, reply.send, now, tick, |packet, fate| {
                let Some(moment) = &mut moment else { return };
                let late = if fate.delay_ms > 0 {
                    format!(", {} ms late", fate.delay_ms)
                } else {
                    String::new()
                };
                let label = format!(
                    "{} bytes{late}: {}",
                    packet.packet.len(),
                    const_hex::encode(&packet.packet[..packet.packet.len().min(40)])
                );
                moment.arrows.push(Arrow::new(
                    if fate.lost { ArrowKind::Lost } else { ArrowKind::Sent },
                    node_name(node, players),
                    node_name(packet.to, players),
                    &label,
                ));
            });
        }
        self.outcome.trace.extend(moment);
        self.ticks += 1;
        verdict
    }

    fn draw_confirmations(&self, replies: &[NodeReply], tick: Option<u32>) -> Moment {
        let confirmation = |(node, reply): (usize, &NodeReply)| {
            let (first, last) = (reply.confirmed.first()?.frame, reply.confirmed.last()?.frame);
            let name = node_name(node, self.config.players);
            Some(Arrow::new(
                ArrowKind::Call,
                &name,
                &name,
                &if first == last {
                    format!("confirms frame {first}")
                } else {
                    format!("confirms frames {first} to {last}")
                },
            ))
        };
        Moment {
            number: tick.map_or(self.ticks as i64, i64::from),
            arrows: replies.iter().enumerate().filter_map(confirmation).collect(),
            samples: Vec::new(),
        }
    }

    fn disconnected(&self, node: usize) -> Halt {
        let (now, name) = (self.now(), node_name(node, self.config.players));
        let (silence, tick_ms) = (self.links.longest_silence(now), u64::from(self.profile.tick_ms));
        // A node that counts in ticks may round by one at either end.
        let Some(timeout) = self
            .profile
            .timeout_ms
            .map(u64::from)
            .filter(|&timeout| silence + 2 * tick_ms >= timeout)
        else {
            let expected =
                self.profile.timeout_ms.map_or(
                    "no disconnect, since no `timeout_ms` is declared".to_owned(),
                    |timeout| format!("no disconnect before {timeout} ms of silence"),
                );
            return Violation::new(
                STACK_LINK_TIMEOUT,
                &expected,
                &format!(
                    "{name} disconnects, though no link has been silent for over {silence} ms"
                ),
            )
            .into();
        };
        if self.links.last_trouble.is_some_and(|trouble| now < trouble + timeout / 2) {
            return Halt::Excused;
        }
        Violation::new(
            STACK_RECOVERY_PROGRESS,
            "the match goes on once the network is healthy",
            &format!(
                "{name} times out, with the network healthy for the last {} ms or more",
                timeout / 2
            ),
        )
        .into()
    }

    /// Lets the nodes go.
    pub fn finish(mut self, is_excused: bool) -> Outcome {
        let (traffic, now) = (self.links.traffic, self.now());
        let is_spared = traffic.targeted > 0 && traffic.harmed == 0;
        self.outcome.skip_reason = is_spared.then_some(SPARED);
        self.outcome.record = Some(MatchRecord {
            traffic,
            play: self.judge.play(&self.tokens, &self.links, now),
            with_faults: self.links.schedule().iter().any(|step| step.is_fault()).into(),
            spared: is_spared.into(),
            excused: is_excused.into(),
            survived: (traffic.harmed > 0 && !is_excused).into(),
            longest_outage: longest_outage(&self.profile),
            has_shared_tokens: self.tokens.are_shared(),
            is_seatless: self
                .judge
                .players
                .iter()
                .all(|player| player.seat.is_none() && player.frames > 0),
            bypass: self.judge.bypass.take(),
        });
        self.outcome.logs = self.table.clear(self.session, self.profile.reuse);
        self.outcome
    }
}

pub fn play(session: &mut Session<'_>, feed: &mut dyn Feed<StackRole>) -> Result<(), Error> {
    while let Some(job) = feed.next() {
        let schedule: Vec<Arc<Step>> =
            job.case.entries.iter().map(|entry| entry.step.clone()).collect();
        let mut game = Match::new(session, job.case.config, schedule.clone());
        let result = game.run();
        // The match must last as long with the faults spelled out as it did before.
        let explicit = game.links.explicit.take().map(|explicit| {
            explicit.into_iter().chain(schedule.iter().map(|step| match step.span() {
                Some(span) => Step::Play { ticks: span.end(), frames: 0 },
                None => Step::clone(step),
            }))
        });
        let mut outcome = game.finish(matches!(result, Err(Halt::Excused)));
        outcome.trace.explicit_steps =
            explicit.into_iter().flatten().map(|step| to_json(&step)).collect();
        match result {
            Ok(()) | Err(Halt::Excused | Halt::OutOfTime) => {}
            Err(Halt::Fatal(error)) => return Err(error),
            Err(Halt::Broken(violation, kind)) => {
                outcome.trace.story = Some(story(&job.case, &violation));
                outcome.breach = Some(Breach { violation, length: job.case.len(), kind });
            }
        }
        feed.done(job, outcome);
    }
    Ok(())
}

/// Such as "2 players; drop the server's packets to player 1 at ticks 3 to 5: player 1 never passes frame 2".
fn story(case: &Case<StackRole>, violation: &Violation) -> String {
    const TOLD: usize = 6;
    let StackConfig { players, latency_ms, clean_start, .. } = case.config;
    let mut faults: Vec<String> =
        case.entries.iter().take(TOLD).map(|entry| entry.step.tell(players)).collect();
    match case.entries.len() {
        0 => faults.push("no faults".to_owned()),
        length if length > TOLD => faults.push(format!("{} more", length - TOLD)),
        _ => {}
    }
    let latency =
        if latency_ms > 0 { format!(", {latency_ms} ms each way") } else { String::new() };
    let start = if clean_start { "after a clean start, " } else { "" };
    format!(
        "{}{latency}; {start}{}: {}",
        count(players as u64, "player"),
        faults.join(", and "),
        violation.actual
    )
}
