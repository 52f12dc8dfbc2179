//! Plays one match of real programs, and keeps the runner's own delays out of its verdict.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};

use super::events::{Event, Order, Signals};
use super::programs::{Commands, Output, Programs};
use super::restarts::Restarts;
use super::wiring::{Sending, Wiring};
use crate::base::{Error, is_interrupted, lock};
use crate::contract::{
    Breach, BreachKind, Case, GameRecord, Halt, MatchConfig, MatchRecord, Moment, Outcome,
    RoleRecord, Trace,
};
use crate::drive::telling;
use crate::live::pacing::Pacing;
use crate::live::relay::network_error;
use crate::net::{
    Attendance, Links, Ms, NodeId, Packet, Standing, Telling, Ticks, TimeUnit, Waits,
};
use crate::roles::matches::steps_of;
use crate::roles::run::line::Printed;
use crate::roles::run::{Course, GameJudge, GameTerms, Signs, is_final};

/// A shorter timeout cuts the longest outage short.
const AMPLE_TIMEOUT: Ms = Ms(5000);
/// How many lines may wait to be judged, and how many packets of one turn are drawn.
const MAX_EVENTS: usize = 4096;
const MAX_ARROWS: usize = 8;

pub struct PlayedMatch {
    pub outcome: Outcome,
    /// Whether a node left while the runner itself was held up, so that the match shows nothing.
    pub is_void: bool,
    /// How long it took until every player had printed a frame, if they did.
    pub startup: Option<Ms>,
    pub length: Ms,
    pub signs: Signs,
    pub has_packets: bool,
    pub has_server_sent: bool,
    /// Whether a player has called the server by TCP, and found nothing that listens.
    pub was_refused: bool,
    /// What was wrong with a node's output, that may have hidden its lines.
    pub output_problem: Option<String>,
}

impl PlayedMatch {
    pub fn record(&mut self) -> &mut GameRecord {
        match self
            .outcome
            .record
            .as_mut()
            .and_then(|record| record.own.as_mut())
        {
            Some(RoleRecord::Game(record)) => record,
            _ => unreachable!("every match of a game has its record"),
        }
    }

    /// Adds what an earlier match of the same case has counted.
    pub fn follow(&mut self, earlier: Self) {
        self.outcome.steps += earlier.outcome.steps;
        self.outcome.tally.add_counts(&earlier.outcome.tally);
        if let (Some(record), Some(earlier)) = (&mut self.outcome.record, &earlier.outcome.record) {
            record.add(earlier);
        }
    }
}

struct LiveMatch<'a> {
    wiring: Wiring,
    attendance: Attendance,
    restarts: Restarts,
    judge: GameJudge,
    signals: &'a Signals,
    trace: Trace,
    frames: u64,
    /// Whether a node has left, or has printed a hash that says as much.
    has_lost_a_node: bool,
    pacing: Pacing,
    has_server_sent: bool,
}

/// `None` if it was called off.
pub fn play(
    commands: &Commands,
    case: &Case,
    terms: GameTerms,
    is_called_off: &dyn Fn() -> bool,
) -> Result<Option<PlayedMatch>, Error> {
    let config: &MatchConfig = case.config.get();
    let roster = terms.roster();
    let timing = terms.profile.terms().timing;
    let steps = Vec::from_iter(steps_of(&case.entries).into_iter().cloned());
    let attendance = Attendance::new(roster, &steps);
    let links = Links::new(timing, config.latency_ms.into(), steps);
    let course = Course::of(&links.schedule, config.clean_start, timing);
    let wiring = Wiring::open(roster, links).map_err(network_error)?;
    let signals = Signals::default();
    let (sender, events) = mpsc::sync_channel(MAX_EVENTS);
    let programs = Programs {
        commands,
        roster,
        seed: config.seed,
        ports: wiring.ports,
        signals: &signals,
        events: sender,
    };
    let mut this = LiveMatch {
        wiring,
        attendance,
        restarts: Restarts::new(roster),
        judge: GameJudge::new(terms, course),
        signals: &signals,
        trace: Trace::default(),
        frames: 0,
        has_lost_a_node: false,
        pacing: Pacing::default(),
        has_server_sent: false,
    };
    let (result, output) = std::thread::scope(|scope| {
        let supervisor = scope.spawn(|| programs.supervise());
        let result = this.play(events, is_called_off);
        signals.is_over.store(true, Relaxed);
        let output = supervisor
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (result, output)
    });
    match result {
        // Then the programs have been killed.
        _ if is_interrupted() => Ok(None),
        Err(Halt::OutOfTime) => Ok(None),
        Err(Halt::Fatal(error)) => Err(error),
        result => Ok(Some(this.finish(case, terms, result.err(), output))),
    }
}

impl LiveMatch<'_> {
    fn play(
        &mut self,
        events: Receiver<Event>,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<(), Halt> {
        while !self.judge.is_over(self.pacing.fair_now)? {
            if is_called_off() {
                return Err(Halt::OutOfTime);
            }
            let packets = self.wiring.receive().map_err(network_error)?;
            // These are taken before the clock is read, so that any delay which caused them is seen.
            let events = Vec::from_iter(events.try_iter().take(MAX_EVENTS));
            self.pacing.set(self.wiring.relay.now());
            self.carry(packets)?;
            while self.wiring.relay.deliver().is_some() {}
            events.into_iter().try_for_each(|event| self.take(event))?;
        }
        Ok(())
    }

    fn carry(&mut self, packets: Vec<Sending>) -> Result<(), Halt> {
        let mut moment = Moment {
            number: self.pacing.fair_now.0 as i64,
            ..Moment::default()
        };
        self.advance_schedule();
        for sending in packets {
            let (ends, bytes) = sending.parts();
            self.has_server_sent |=
                self.attendance.roster.is_server(ends.from) && !bytes.is_empty();
            // TCP cuts a stream into packets by itself, so no write is too long.
            let length = match sending {
                Sending::Datagram(..) => bytes.len(),
                Sending::Segment(_) => 0,
            };
            let had_begun = self.judge.schedule_began.is_some();
            if !self.judge.packet(ends, length, self.pacing.fair_now)? {
                continue;
            } else if !had_begun {
                self.advance_schedule();
            }
            let drawn = (moment.arrows.len() < MAX_ARROWS).then(|| Packet::new(ends.to.0, bytes));
            let fate = self.wiring.carry(sending);
            moment
                .arrows
                .extend(drawn.map(|packet| {
                    telling::arrow(ends.from, &packet, fate, self.attendance.roster)
                }));
        }
        if !moment.arrows.is_empty() {
            self.trace.extend([moment]);
        }
        Ok(())
    }

    fn advance_schedule(&mut self) {
        let tick = self
            .judge
            .schedule_began
            .map(|began| Ticks((self.pacing.fair_now - began).0 as u32));
        self.wiring.relay.links.advance(tick, &self.attendance);
        for player in self.attendance.roster.all_players() {
            if let Some(order) = self
                .restarts
                .order(player, &self.wiring.relay.links.schedule)
            {
                self.wiring.relay.links.traffic.cuts += u64::from(matches!(order, Order::Kill));
                self.give(order, player);
            }
        }
    }

    fn give(&mut self, order: Order, player: NodeId) {
        lock(&self.signals.orders).push((player, order));
        self.wiring.relay.links.forget_silences(player);
        match order {
            Order::Kill => {
                self.attendance.separate(player);
                self.judge.is_killed(player, self.pacing.fair_now);
            }
            Order::StartAgain => self.attendance.reunite(player, self.wiring.relay.now()),
        }
    }

    fn take(&mut self, event: Event) -> Result<(), Halt> {
        let verdict = match event {
            Event::Failed(error) => Err(error.into()),
            Event::Exited { node, status } => {
                self.judge
                    .exits(node, &status, self.pacing.fair_now, self.waits_of(node))
            }
            Event::Line { node, stream, .. } if self.restarts.is_stale(node, stream) => Ok(()),
            Event::Line {
                node,
                stream,
                printed,
            } => self.take_line(node, stream, printed),
        };
        self.has_lost_a_node = match &verdict {
            Err(Halt::Broken(violation, _)) => !is_final(violation.rule),
            other => other.is_err(),
        };
        verdict
    }

    fn waits_of(&self, node: NodeId) -> Waits {
        let relay = &self.wiring.relay;
        relay.links.waits_of(node, relay.now(), &self.attendance)
    }

    fn take_line(
        &mut self,
        node: NodeId,
        stream: usize,
        printed: Result<Printed, String>,
    ) -> Result<(), Halt> {
        let roster = self.attendance.roster;
        match printed {
            Err(problem) => Err(Error::Adapter(format!(
                "{} printed a bad line: {problem}",
                roster.name(node)
            ))
            .into()),
            Ok(Printed::Ready) => {
                self.signals
                    .server_is_ready
                    .fetch_or(roster.is_server(node), Relaxed);
                Ok(())
            }
            Ok(Printed::Disconnected) => {
                self.judge
                    .disconnects(node, self.pacing.fair_now, self.waits_of(node))
            }
            Ok(Printed::Frame(frame)) => {
                self.frames += 1;
                self.attendance.note(node, Standing::Connected);
                let relay = &self.wiring.relay;
                let silence = relay.links.longest_silence(relay.now(), &self.attendance);
                Ok(self
                    .judge
                    .frame(node, stream, frame, self.pacing.fair_now, silence)?)
            }
        }
    }

    fn finish(
        mut self,
        case: &Case,
        terms: GameTerms,
        halt: Option<Halt>,
        output: Output,
    ) -> PlayedMatch {
        let links = &self.wiring.relay.links;
        let signs = self.judge.signs;
        let mut own = GameRecord {
            has_counts: signs.has_counts,
            ..GameRecord::default()
        };
        if let Some(timeout) = terms.timeout().filter(|&timeout| timeout < AMPLE_TIMEOUT) {
            own.limits.insert(format!(
                "--timeout-ms let no outage last over {} ms",
                timeout / 2
            ));
        }
        let record = MatchRecord::of_network(
            links.traffic,
            &links.schedule.steps,
            matches!(halt, Some(Halt::Excused)),
        );
        let origin = self.judge.schedule_began.unwrap_or_default();
        for moment in &mut self.trace.moments {
            moment.number -= origin.0 as i64;
        }
        self.trace.is_of_a_match = true;
        let mut outcome = Outcome {
            steps: self.frames,
            tally: self.judge.tally,
            trace: self.trace,
            logs: output.last_lines,
            skip_reason: record.skip_reason(),
            ..Outcome::default()
        };
        match (halt, &signs.lack) {
            (Some(Halt::Broken(violation, _)), _) => {
                let has_begun = self.judge.schedule_began.is_some();
                let remark = (!has_begun
                    && links
                        .schedule
                        .steps
                        .iter()
                        .any(|step| step.harm().is_some()))
                .then(|| "none that is timed has begun".to_owned());
                outcome.trace.story = Some(telling::story(
                    case,
                    Telling {
                        unit: TimeUnit::Millisecond,
                        is_reliable: links.traffic.reliable == links.traffic.sent,
                    },
                    remark,
                    &violation,
                ));
                outcome.breach = Some(Breach {
                    kind: if is_final(violation.rule) {
                        BreachKind::Judged
                    } else {
                        BreachKind::Timed
                    },
                    violation,
                    length: case.len(),
                });
            }
            (Some(_), _) => {}
            (None, Some(lack)) => {
                own.lack = Some(format!("in {}, {lack}", case.id()));
                outcome.skip_reason = Some("its lines show too little");
            }
            (None, None) if signs.has_hashes => own.with_hashes = Some(case.id()),
            (None, None) => own.without_hashes = Some(case.id()),
        }
        outcome.record = Some(MatchRecord {
            own: Some(RoleRecord::Game(own)),
            ..record
        });
        let was_held_up = self.pacing.was_held_up(terms.timeout());
        PlayedMatch {
            outcome,
            is_void: self.has_lost_a_node && was_held_up,
            startup: self.judge.started_at,
            length: self.pacing.now,
            signs,
            has_packets: links.traffic.sent > 0,
            has_server_sent: self.has_server_sent,
            was_refused: self.wiring.was_refused,
            output_problem: output.problem,
        }
    }
}
