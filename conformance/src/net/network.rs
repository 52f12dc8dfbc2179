//! The network of a simulated match: its links, and the presence, the connections and the clock of each node.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use super::absences::{Prelude, Separation, Turn};
use super::clock::Clock;
use super::connections::{Connections, Route};
use super::{
    Absences, Attendance, Closed, Comeback, Effect, Ends, Fate, Gait, Incoming, Links, Ms, NodeId,
    Outbound, Packet, Recorder, Roster, Schedule, Standing, Step, Timing, Waits, Way, drift_over,
};
use crate::base::Random;

/// What a node is given in one step.
#[derive(Default)]
pub struct Cue {
    /// By the node's own clock.
    pub now: Ms,
    /// When the step's frame begins and ends, by the match's.
    pub frame: Range<Ms>,
    pub receive: Vec<Incoming>,
    pub closed: Vec<Closed>,
    /// Whether it is a player who has a new connection from this step on.
    pub rejoin: bool,
    /// Those that have changed since its last step.
    pub settings: BTreeMap<String, Value>,
    /// Whether it is a server that is to end the match.
    pub end: bool,
    /// Whether this is its last step.
    pub leave: bool,
}

/// A packet as it sets out.
#[derive(Clone, Copy)]
pub struct Sending<'a> {
    pub ends: Ends,
    pub packet: &'a Packet,
    pub fate: Fate,
    /// The steady delay of its link.
    pub latency: Ms,
    /// Otherwise nobody is at its other end, and its loss is none of the network's doing.
    pub is_carried: bool,
}

#[derive(Clone)]
struct Station {
    clock: Clock,
    /// The packets that wait for its next step, and when they were sent.
    inbox: Vec<(Incoming, Route, Ms)>,
    /// Whether its next step is to tell it that it has a new connection.
    is_resuming: bool,
    /// When it last missed a step.
    missed_at: Option<Ms>,
    has_left: bool,
}

pub struct Network {
    pub timing: Timing,
    comeback: Comeback,
    pub links: Links<Route>,
    pub attendance: Attendance,
    pub absences: Absences,
    connections: Connections,
    stations: Vec<Station>,
    /// The index of each step that is an outage past the timeout, with its player.
    pub long_outages: Vec<(usize, NodeId)>,
    /// What has befallen players as this tick began.
    pub turns: Vec<(NodeId, Turn)>,
    /// For each node, when the newest packet that has reached it was sent.
    pub newest_news: Vec<Option<Ms>>,
    /// By receiver, the cause of each packet's fate in the step that is being sent.
    causes: Vec<Vec<Fate>>,
    pub recorder: Option<Recorder>,
}

impl Network {
    pub fn new(
        timing: Timing,
        comeback: Comeback,
        roster: Roster,
        latency: Ms,
        steps: Vec<Step>,
    ) -> Self {
        let attendance = Attendance::new(roster, &steps);
        let links = Links::new(timing, latency, steps);
        let frame_waits = (timing.longest_step() - timing.tick) * 2;
        let mut absences = Absences::new(
            roster,
            timing,
            comeback,
            links.longest_round_trip() + frame_waits,
        );
        for step in links.schedule.steps.iter().filter(|step| step.is_rejoin()) {
            absences.expect(step.node().unwrap_or_default());
        }
        let station = Station {
            clock: Clock::new(Ms::ZERO, timing.tick, 0),
            inbox: Vec::new(),
            is_resuming: false,
            missed_at: None,
            has_left: false,
        };
        Self {
            timing,
            comeback,
            links,
            attendance,
            absences,
            connections: Connections::new(roster),
            stations: roster.for_each(station),
            long_outages: Vec::new(),
            turns: Vec::new(),
            newest_news: roster.for_each(None),
            causes: roster.for_each(Vec::new()),
            recorder: None,
        }
    }

    /// Starts each node's clock at a time of its own, up to `latest`, and gives it the pace that the
    /// schedule asks for. A saved case holds the seed.
    pub fn set_clocks(&mut self, seed: u64, latest: Ms) {
        let mut rng = Random::new(seed);
        let roster = self.roster();
        for (node, station) in self.stations.iter_mut().enumerate() {
            let start = rng.range(0..=latest.0 as u32).into();
            let is_player = roster.is_player(NodeId(node));
            let frame = if is_player {
                self.timing.usual_frame()
            } else {
                self.timing.tick
            };
            station.clock = Clock::new(start, frame, seed ^ node as u64);
        }
        for step in &self.links.schedule.steps {
            match (&step.effect, step.node()) {
                (&Effect::Frames { shortest, longest }, Some(node)) => {
                    self.stations[node].clock.frames = [shortest, longest];
                }
                (&Effect::Drift { ppm }, Some(node)) => self.stations[node].clock.drift_ppm = ppm,
                _ => {}
            }
        }
    }

    /// Has the `drop` with this index take its whole course, though its player may then time out.
    pub fn allow_long_outage(&mut self, index: usize, player: NodeId) {
        self.long_outages.push((index, player));
        self.absences.expect(player);
    }

    pub fn roster(&self) -> Roster {
        self.attendance.roster
    }

    pub fn schedule(&self) -> &Schedule {
        &self.links.schedule
    }

    pub fn is_present(&self, node: NodeId) -> bool {
        self.attendance.is_present(node)
    }

    /// Whether a node has gone, or has disconnected for good.
    pub fn is_out(&self, node: NodeId) -> bool {
        self.attendance.is_gone(node) || self.attendance.has_quit(node)
    }

    /// When somebody last came or went, or was away.
    pub fn company_changed_at(&self) -> Ms {
        self.attendance.changed_at.max(self.absences.changed_at)
    }

    pub fn waits_of(&self, node: NodeId, now: Ms) -> Waits {
        let mut waits = self.links.waits_of(node, now, &self.attendance);
        waits.longest_silence = waits
            .longest_silence
            .max(self.absences.longest_silence(now));
        waits
    }

    /// The longest frame of a node that does not simply keep the match's ticks.
    pub fn own_frame(&self, node: NodeId) -> Option<Ms> {
        let clock = &self.stations[node].clock;
        let keeps_ticks = clock.frames == [self.timing.tick; 2] && clock.drift_ppm == 0;
        (!keeps_ticks).then_some(clock.frames[1])
    }

    pub fn drift_of(&self, node: NodeId) -> i16 {
        self.stations[node].clock.drift_ppm
    }

    /// How much longer a round trip may take by now, through the players' own frames and clocks alone.
    pub fn clock_slack(&self, now: Ms) -> Ms {
        let slack = |node| {
            let frame = self.own_frame(node)?.max(self.timing.tick);
            Some((frame + drift_over(now, self.drift_of(node))) * 2)
        };
        self.roster()
            .all_players()
            .filter_map(slack)
            .max()
            .unwrap_or_default()
    }

    pub fn has_missed_step(&self, node: NodeId, now: Ms) -> bool {
        self.stations[node].missed_at == Some(now)
    }

    /// Begins a tick, which is also the schedule's next if that is running.
    pub fn advance(&mut self, now: Ms, is_schedule_running: bool, gait: impl Fn(NodeId) -> Gait) {
        let tick = is_schedule_running.then_some(self.schedule().next_tick);
        if let Some(tick) = tick {
            self.attendance.advance(tick, now);
        }
        self.links.advance(tick, &self.attendance);
        if self.absences.is_anyone_ever_away() {
            self.follow_absences(now);
        }
        for node in self.roster().nodes() {
            self.stations[node]
                .clock
                .advance(self.timing.tick, gait(node));
        }
        while let Some(crossed) = self.links.receive(now) {
            let incoming = Incoming {
                connection: crossed.label.from,
                ..Incoming::new(crossed.ends.from.0, crossed.bytes)
            };
            self.stations[crossed.ends.to]
                .inbox
                .push((incoming, crossed.label, crossed.sent_at));
        }
    }

    fn follow_absences(&mut self, now: Ms) {
        self.turns.clear();
        self.links.merciless.clear();
        for player in self.roster().all_players() {
            // One who has never been in the match has nothing to come back to.
            if !self.attendance.has_connected(player) {
                continue;
            }
            // An outage holds for one who has disconnected too, since it may still get steps.
            let (wanted, closed_at) = self.separation_of(player, now);
            if !self.is_present(player) {
                continue;
            }
            let prelude = || Prelude {
                silence: self.links.silence_around(player, now, &self.attendance),
                trouble: self.links.schedule.recent_trouble(self.timing),
            };
            if let Some(turn) = self.absences.advance(player, wanted, prelude, now) {
                self.take_turn(player, turn, closed_at, now);
            }
        }
        self.absences
            .keep_time(now, self.links.last_trouble, |node| {
                self.attendance.is_present(node)
            });
    }

    /// What the schedule does to a player now, and when the others are to hear that its connection has closed.
    fn separation_of(&mut self, player: NodeId, now: Ms) -> (Option<Separation>, Option<Ms>) {
        let mut wanted = None;
        let mut closed_at = None;
        for (index, step) in self.links.schedule.active() {
            if self.long_outages.contains(&(index, player)) {
                self.links.merciless.push(step.target);
                wanted = wanted.max(Some(Separation::Outage));
            } else if let Effect::Rejoin { way, closed } = step.effect
                && step.node() == Some(player)
            {
                wanted = wanted.max(Some(Separation::Cut(way)));
                closed_at = closed.map(|after| now + self.timing.time(after));
            }
        }
        (wanted, closed_at)
    }

    fn take_turn(&mut self, player: NodeId, turn: Turn, closed_at: Option<Ms>, now: Ms) {
        self.turns.push((player, turn));
        self.links.forget_silences(player);
        match turn {
            Turn::Separate(separation) => {
                self.attendance.separate(player);
                if separation != Separation::Outage {
                    self.connections.cut(player, closed_at);
                    self.links.traffic.cuts += 1;
                    self.stations[player].is_resuming = false;
                }
            }
            Turn::Heal => self.attendance.reunite(player, now),
            Turn::Rejoin(way) => {
                // After an outage, the old connection is still open.
                self.connections.cut(player, None);
                self.connections.open_another(player);
                self.links.forget_order(player);
                self.attendance.reunite(player, now);
                self.attendance.note(player, Standing::Connecting);
                self.stations[player].is_resuming = way == Way::Resume;
            }
        }
    }

    /// Whether a node's program runs, and so takes packets.
    fn is_running(&self, node: NodeId) -> bool {
        let runs_on = self.comeback.steps_after_disconnect && self.attendance.is_here(node);
        (self.is_present(node) || runs_on) && !self.absences.is_down(node)
    }

    /// Whether some node has another frame in this tick.
    pub fn has_frames_left(&self) -> bool {
        self.roster()
            .nodes()
            .any(|node| self.stations[node].clock.has_frame())
    }

    /// A node's next step in this tick, if it has one.
    pub fn cue(&mut self, node: NodeId, now: Ms) -> Option<Cue> {
        let leave = self.attendance.is_leaving(node, now) && !self.absences.is_down(node);
        if self.stations[node].has_left || !(leave || self.is_running(node)) {
            // What arrives while a node is not running is lost, even if it comes back.
            self.stations[node].inbox.clear();
            self.stations[node].clock.skip_frames();
            return None;
        } else if !leave && !self.stations[node].clock.has_frame() {
            return None;
        }
        let station = &mut self.stations[node];
        let frame = station.clock.take_frame();
        if leave {
            station.has_left = true;
        } else if self.links.pauses(node, now, &self.attendance) {
            station.missed_at = Some(now);
            return None;
        }
        let start = now + frame.offset;
        Some(Cue {
            now: frame.now,
            frame: start..start + frame.length,
            rejoin: std::mem::take(&mut station.is_resuming),
            receive: self.take_inbox(node, now),
            closed: self.connections.take_notices(node, now),
            settings: BTreeMap::new(),
            end: self.schedule().has_ended() && self.roster().is_server(node),
            leave,
        })
    }

    fn take_inbox(&mut self, node: NodeId, now: Ms) -> Vec<Incoming> {
        let may_be_cut = self.absences.is_anyone_ever_away();
        let inbox = &mut self.stations[node].inbox;
        let mut receive = Vec::with_capacity(inbox.len());
        for (incoming, route, sent_at) in inbox.drain(..) {
            let ends = Ends::new(NodeId(incoming.from), node);
            // What was on its way is lost with its connection.
            if !self.connections.is_open(ends, route) {
                continue;
            } else if may_be_cut {
                self.connections.note_delivery(ends);
            }
            self.newest_news[node] = self.newest_news[node].max(Some(sent_at));
            self.links.note_heard(ends, now);
            receive.push(incoming);
        }
        receive
    }

    /// Takes what a judge makes of a node's reply. `is_back` says whether a player who was away plays again.
    pub fn note(&mut self, node: NodeId, standing: Standing, is_back: bool, now: Ms) {
        if standing == Standing::Quit && self.is_present(node) {
            self.absences.changed_at = now;
        }
        self.attendance.note(node, standing);
        self.absences
            .note(node, standing == Standing::Lapsed, is_back, now);
    }

    /// Sends what a node sent in one step. `watch` sees each packet for a node of the match.
    pub fn send(
        &mut self,
        from: NodeId,
        packets: Vec<Packet>,
        now: Ms,
        mut watch: impl FnMut(Sending<'_>),
    ) {
        let roster = self.roster();
        for packet in packets {
            let ends = Ends::new(from, NodeId(packet.to));
            if !roster.has(ends.to) {
                continue;
            }
            let route = self.connections.route(ends, packet.connection);
            let mut sending = Sending {
                ends,
                packet: &packet,
                fate: Fate::LOST,
                latency: self.links.latency(ends),
                is_carried: self.is_running(ends.to) && self.connections.is_open(ends, route),
            };
            if !sending.is_carried {
                watch(sending);
                continue;
            }
            let outbound = Outbound {
                ends,
                is_reliable: packet.reliable,
                nth: self.causes[ends.to].len() as u32,
            };
            let ruling = self.links.decide(outbound, &packet.packet, now);
            self.causes[ends.to].push(ruling.cause);
            if let (Some(recorder), Some(tick)) = (&mut self.recorder, self.links.schedule.tick) {
                recorder.list(ends, tick, outbound.nth, &packet.packet);
            }
            sending.fate = ruling.fate;
            watch(sending);
            self.links
                .carry(outbound, ruling.fate, route, packet.packet, now);
        }
        for to in roster.nodes() {
            if let (Some(recorder), Some(tick)) = (&mut self.recorder, self.links.schedule.tick) {
                recorder.record(Ends::new(from, to), tick, &self.causes[to]);
            }
            self.causes[to].clear();
        }
    }
}
