//! Plays a match tick by tick, and judges whether it recovers.

use std::collections::BTreeMap;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::judge::{Player, StackJudge};
use super::links::Links;
use super::node::{NodeConfig, NodeReply, NodeState, NodeStep, StackProfile};
use super::schedule::{Step, node_name};
use super::table::{Stop, Table};
use super::tokens::{EPOCHS, Tokens};
use super::{StackConfig, StackRole};
use crate::case::Case;
use crate::error::Error;
use crate::role::Feed;
use crate::session::Session;
use crate::text::{count, to_json};
use crate::trace::{Arrow, ArrowKind, Moment};
use crate::verdict::{Breach, BreachKind, Judged, Outcome, Violation, fail, require};

/// Why a match stopped before its time.
pub enum Halt {
    Broken(Violation, BreachKind),
    /// A node timed out, and the network was to blame.
    Excused,
    Fatal(Error),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Crash(what_happened, kind) => {
                Self::Broken(Violation::crash(&what_happened), kind)
            }
            Stop::Fatal(error) => Self::Fatal(error),
        }
    }
}

impl From<Violation> for Halt {
    fn from(violation: Violation) -> Self {
        Self::Broken(violation, BreachKind::Judged)
    }
}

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
}

impl<'s, 'a> Match<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>, config: StackConfig, schedule: Vec<Step>) -> Self {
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
        }
    }

    fn nodes(&self) -> usize {
        self.config.players + usize::from(self.profile.server)
    }

    pub fn now(&self) -> u64 {
        self.ticks * u64::from(self.profile.tick_ms)
    }

    /// Seats the nodes, and starts the schedule's clock.
    pub fn begin(&mut self, settings: BTreeMap<String, serde_json::Number>) -> Result<(), Halt> {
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
        )?;
        if self.config.clean_start {
            self.await_all(STACK_RECOVERY_PROGRESS, 0, has_fresh_tokens(0))?;
        }
        self.outcome.trace.moments.iter_mut().for_each(|moment| moment.number -= self.ticks as i64);
        self.origin = Some(self.ticks);
        Ok(())
    }

    /// Steps every node once. `watch` sees their replies before they are judged.
    pub fn tick(&mut self, watch: &mut dyn FnMut(&[NodeReply], &Tokens, u64)) -> Result<(), Halt> {
        let (now, players) = (self.now(), self.config.players);
        let tick = self.origin.map(|origin| (self.ticks - origin) as u32);
        let end = self
            .links
            .schedule
            .iter()
            .any(|step| matches!(*step, Step::End { tick: at } if Some(at) <= tick));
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
                .judge(&mut replies, &self.tokens, now, &mut self.outcome.tally)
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

    /// Ticks until every player has done something, within the deadlines that the trouble earns.
    fn await_all(
        &mut self,
        rule: Rule,
        trouble_ms: u64,
        is_done: impl Fn(&Player) -> bool,
    ) -> Result<(), Halt> {
        let started = self.now();
        while let Some(node) = self
            .judge
            .players
            .iter()
            .enumerate()
            .filter(|(_, player)| !is_done(player))
            .min_by_key(|(_, player)| player.last_frame)
            .map(|(node, _)| node)
        {
            let idle = self.now() - self.judge.players[node].advanced_at.max(started);
            let is_stalled = idle > 15_000 + 3 * trouble_ms;
            if is_stalled || self.now() - started > 30_000 + 20 * trouble_ms {
                self.blame(rule, node, is_stalled, (self.now() - started) / 1000)?;
            }
            self.tick(&mut |_, _, _| {})?;
        }
        self.outcome.tally.exercise(rule);
        Ok(())
    }

    fn blame(&self, rule: Rule, node: usize, is_stalled: bool, seconds: u64) -> Judged {
        let player = &self.judge.players[node];
        let unheard = player
            .freshness
            .iter()
            .position(|&freshness| freshness <= self.tokens.epoch)
            .unwrap_or(node);
        let symptom = match player.last_frame {
            None if player.state == NodeState::Connecting => "never connects".to_owned(),
            None => "never confirms a frame".to_owned(),
            Some(frame) if is_stalled => format!("never passes frame {frame}"),
            Some(_) if rule == STACK_END_FINISHED => "never finishes".to_owned(),
            Some(_) if self.tokens.never_took(unheard) => format!(
                "confirms no fresh token of player {unheard}, which has never replied `\"took\":true`"
            ),
            Some(_) => format!("confirms frames, but no fresh token of player {unheard}"),
        };
        let goal = if rule == STACK_END_FINISHED {
            "finishes"
        } else {
            "confirms fresh tokens from every seat"
        };
        fail!(
            rule,
            "every player {goal}, in {seconds} s of healthy network",
            "player {node} {symptom}"
        )
    }

    fn run(&mut self) -> Result<(), Halt> {
        self.begin(BTreeMap::new())?;
        let schedule = &self.links.schedule;
        let (length, ends) = (
            schedule.iter().map(Step::end).max().unwrap_or(0),
            schedule.iter().any(|step| matches!(step, Step::End { .. })),
        );
        let frames = schedule.iter().map(Step::frames).max().unwrap_or(0);
        let spans = || schedule.iter().filter_map(Step::span);
        let trouble = spans().map(|span| span.end()).max().unwrap_or(0)
            - spans().map(|span| span.first).min().unwrap_or(0);
        let trouble_ms = u64::from(trouble) * u64::from(self.profile.tick_ms);
        for _ in 0..length {
            self.tick(&mut |_, _, _| {})?;
        }
        for _ in length..if ends { 0 } else { 4 * frames } {
            if self.judge.players.iter().all(|player| player.frames >= frames.into()) {
                break;
            }
            self.tick(&mut |_, _, _| {})?;
        }
        // The network has not healed while a late packet or a copy is on its way.
        let healed = self.links.last_arrival();
        while self.now() < healed {
            self.tick(&mut |_, _, _| {})?;
        }
        if ends {
            self.await_all(STACK_END_FINISHED, trouble_ms, |player| player.finished)?;
            let last: Vec<i64> =
                self.judge.players.iter().map(|player| player.last_frame.unwrap_or(-1)).collect();
            let agree = last.iter().all(|&frame| frame == last[0]);
            require!(
                self.outcome.tally,
                STACK_END_FINISHED,
                agree,
                "one last frame",
                "the players finish after frames {last:?}"
            );
            return Ok(());
        }
        for epoch in 1..EPOCHS {
            self.tokens.epoch = epoch;
            self.await_all(STACK_RECOVERY_PROGRESS, trouble_ms, has_fresh_tokens(epoch))?;
        }
        // Some harm shows only after recovery: a timer that was left running, or a slot used twice.
        let lingering = self
            .profile
            .timeout_ms
            .filter(|_| self.links.last_trouble.is_some())
            .map_or(0, |timeout| timeout.min(2000) / 2);
        (0..self.profile.ticks(lingering)).try_for_each(|_| self.tick(&mut |_, _, _| {}))?;
        self.outcome.tally.exercise(STACK_LINK_TIMEOUT);
        Ok(())
    }

    /// Lets the nodes go.
    pub fn finish(mut self) -> Outcome {
        if self.judge.players.iter().all(|player| player.seat.is_none() && player.frames > 0) {
            self.outcome.note = Some(
                "no player replied with its `seat`, so nothing checked whose input is in which seat",
            );
        }
        self.outcome.logs = self.table.clear(self.session, self.profile.reuse);
        self.outcome
    }
}

fn has_fresh_tokens(epoch: u8) -> impl Fn(&Player) -> bool {
    move |player| player.freshness.iter().all(|&freshness| freshness > epoch)
}

pub fn play(session: &mut Session<'_>, feed: &mut dyn Feed<StackRole>) -> Result<(), Error> {
    while let Some(job) = feed.next() {
        let schedule: Vec<Step> = job.case.entries.iter().map(|entry| entry.step.clone()).collect();
        let mut game = Match::new(session, job.case.config, schedule.clone());
        let result = game.run();
        // The match must last as long with the faults spelled out as it did before.
        let explicit = game.links.explicit.take().map(|explicit| {
            explicit.into_iter().chain(schedule.iter().map(|step| match step.span() {
                Some(span) => Step::Play { ticks: span.end(), frames: 0 },
                None => step.clone(),
            }))
        });
        let mut outcome = game.finish();
        outcome.trace.explicit_steps =
            explicit.into_iter().flatten().map(|step| to_json(&step)).collect();
        match result {
            Ok(()) | Err(Halt::Excused) => {}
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
