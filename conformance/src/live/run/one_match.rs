//! Plays one match of real programs, and keeps the runner's own delays out of its verdict.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use super::network::Network;
use super::programs::{Event, Game, Programs, Signals};
use crate::base::{Error, is_interrupted};
use crate::contract::{Halt, Moment, Tally, Trace, Violation};
use crate::file::schedule::Schedule;
use crate::net::{Standing, Traffic, node_name};
use crate::observe::game::line::Printed;
use crate::observe::game::{GameJudge, Signs, Terms, is_final};

/// A turn of the loop counts towards deadlines for at most this long. The rest the runner has lost.
const LONGEST_TURN_MS: u64 = 50;
/// For the test of a void, where the game declares no timeout.
const USUAL_TIMEOUT_MS: u32 = 2000;
/// How many lines may wait to be judged, and how many packets of one turn are drawn.
const MAX_EVENTS: usize = 4096;
const MAX_ARROWS: usize = 8;

pub struct Played {
    pub violation: Option<Violation>,
    /// Whether a node left while the runner itself was held up, so that the match shows nothing.
    pub is_void: bool,
    /// How long it took until every player had printed a frame, if they did.
    pub startup_ms: Option<u64>,
    pub seconds: f64,
    pub frames: u64,
    pub tally: Tally,
    pub signs: Signs,
    pub traffic: Traffic,
    pub trace: Trace,
    pub logs: Vec<String>,
    /// What was wrong with a node's output, that may have hidden its lines.
    pub output_problem: Option<String>,
}

struct Match<'a> {
    network: Network,
    judge: GameJudge,
    signals: &'a Signals,
    trace: Trace,
    frames: u64,
    has_anyone_left: bool,
    /// Milliseconds by the wall, and without those that the runner has lost.
    now: u64,
    fair_now: u64,
    longest_turn: u64,
}

/// `None` if it was called off.
pub fn play(
    game: &Game,
    schedule: &Schedule,
    terms: Terms,
    is_called_off: &dyn Fn() -> bool,
) -> Result<Option<Played>, Error> {
    let network = Network::open(schedule, terms.timeout_ms).map_err(network_error)?;
    let (signals, began) = (Signals::default(), Instant::now());
    let (sender, events) = mpsc::sync_channel(MAX_EVENTS);
    let programs = Programs {
        game,
        setting: schedule.setting,
        ports: network.ports(),
        signals: &signals,
        events: sender,
    };
    let mut this = Match {
        judge: GameJudge::new(terms, network.course()),
        network,
        signals: &signals,
        trace: Trace::default(),
        frames: 0,
        has_anyone_left: false,
        now: 0,
        fair_now: 0,
        longest_turn: 0,
    };
    let (result, output) = std::thread::scope(|scope| {
        let supervisor = scope.spawn(|| programs.supervise());
        let result = this.play(began, events, is_called_off);
        signals.is_over.store(true, Relaxed);
        (
            result,
            supervisor
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let violation = match result {
        // Then the programs have been killed.
        _ if is_interrupted() => return Ok(None),
        Ok(()) => None,
        Err(Halt::Broken(violation, _)) => Some(violation),
        Err(Halt::Fatal(error)) => return Err(error),
        Err(_) => return Ok(None),
    };
    let was_held_up =
        this.longest_turn >= u64::from(terms.timeout_ms.unwrap_or(USUAL_TIMEOUT_MS) / 8);
    let origin = this.judge.started_at.unwrap_or(0) as i64;
    this.trace
        .moments
        .iter_mut()
        .for_each(|moment| moment.number -= origin);
    Ok(Some(Played {
        violation,
        is_void: this.has_anyone_left && was_held_up,
        startup_ms: this.judge.started_at,
        seconds: began.elapsed().as_secs_f64(),
        frames: this.frames,
        tally: this.judge.tally,
        signs: this.judge.signs,
        traffic: this.network.links.traffic,
        trace: this.trace,
        logs: output.last_lines,
        output_problem: output.problem,
    }))
}

fn network_error(error: std::io::Error) -> Error {
    Error::Adapter(format!(
        "the runner's sockets failed: {error}; try fewer --jobs"
    ))
}

impl Match<'_> {
    fn play(
        &mut self,
        began: Instant,
        events: Receiver<Event>,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<(), Halt> {
        while !self.judge.is_over(self.fair_now)? {
            if is_called_off() || is_interrupted() {
                return Err(Halt::OutOfTime);
            }
            let packets = self.network.receive().map_err(network_error)?;
            // These are taken before the clock is read, so that any delay which caused them is seen.
            let events = Vec::from_iter(events.try_iter().take(MAX_EVENTS));
            self.set_clocks(began.elapsed().as_millis() as u64);

            let mut moment = Moment {
                number: self.fair_now as i64,
                ..Moment::default()
            };
            for (from, packet) in packets {
                if !self.judge.packet(from, packet.to, packet.packet.len())? {
                    continue;
                }
                let arrow = self.network.carry(from, packet, self.now);
                moment
                    .arrows
                    .extend((moment.arrows.len() < MAX_ARROWS).then_some(arrow));
            }
            self.trace
                .extend((!moment.arrows.is_empty()).then_some(moment));
            self.network.deliver(self.now);
            events.into_iter().try_for_each(|event| self.take(event))?;
        }
        Ok(())
    }

    fn set_clocks(&mut self, now: u64) {
        let turn = now - std::mem::replace(&mut self.now, now);
        self.longest_turn = self.longest_turn.max(turn);
        self.fair_now += turn.min(LONGEST_TURN_MS);
        let tick = self
            .judge
            .started_at
            .map(|started_at| (self.fair_now - started_at) as u32);
        self.network.links.advance(now, tick);
    }

    fn take(&mut self, event: Event) -> Result<(), Halt> {
        let links = &mut self.network.links;
        let (silence, roster) = (links.longest_silence(self.now), links.attendance.roster);
        let verdict = match event {
            Event::Failed(error) => return Err(error.into()),
            Event::Exited { node, status } => {
                self.judge.exits(node, &status, self.fair_now, silence)
            }
            Event::Line {
                node,
                stream,
                printed,
            } => match printed {
                Err(problem) => {
                    return Err(Error::Adapter(format!(
                        "{} printed a bad line: {problem}",
                        node_name(node, roster.players)
                    ))
                    .into());
                }
                Ok(Printed::Ready) => {
                    self.signals
                        .server_is_ready
                        .fetch_or(roster.is_server(node), Relaxed);
                    Ok(())
                }
                Ok(Printed::Disconnected) => self.judge.disconnects(node, self.fair_now, silence),
                Ok(Printed::Frame(frame)) => {
                    self.frames += 1;
                    links.attendance.note(node, Standing::Connected);
                    self.judge
                        .frame(node, stream, frame, self.fair_now, silence)
                }
            },
        };
        self.has_anyone_left = verdict
            .as_ref()
            .is_err_and(|violation| !is_final(violation.rule));
        Ok(verdict?)
    }
}
