//! The network of a simulated match: its links, and the presence and the clock of each node.

use super::clock::Clock;
use super::{
    Attendance, Ends, Fate, Incoming, Links, Ms, NodeId, Outbound, Packet, Recorder, Roster,
    Schedule, Step, Timing, Waits,
};
use crate::base::Random;

/// What a node is given in a tick, which may be several steps or none.
#[derive(Default)]
pub struct Turn {
    /// What its next step has. Only the first has packets or orders.
    pub next: Cue,
    pub steps: u32,
    tick: Ms,
}

/// What a node is given in one step.
#[derive(Default)]
pub struct Cue {
    /// By the node's own clock.
    pub now: Ms,
    pub receive: Vec<Incoming>,
    /// Whether it is a server that is to end the match.
    pub end: bool,
    /// Whether this is its last step.
    pub leave: bool,
}

impl Iterator for Turn {
    type Item = Cue;

    fn next(&mut self) -> Option<Cue> {
        self.steps = self.steps.checked_sub(1)?;
        let following = Cue {
            now: self.next.now + self.tick,
            ..Cue::default()
        };
        Some(std::mem::replace(&mut self.next, following))
    }
}

/// A packet as it sets out.
#[derive(Clone, Copy)]
pub struct Sending<'a> {
    pub ends: Ends,
    pub packet: &'a Packet,
    pub fate: Fate,
    /// The steady delay of its link.
    pub latency: Ms,
}

pub struct Network {
    pub timing: Timing,
    pub links: Links<()>,
    pub attendance: Attendance,
    clocks: Vec<Clock>,
    /// The packets that wait for each node's next step, and when they were sent.
    inboxes: Vec<Vec<(Incoming, Ms)>>,
    /// For each node, when the newest packet that has reached it was sent.
    pub newest_news: Vec<Option<Ms>>,
    /// By receiver, the cause of each packet's fate in the step that is being sent.
    causes: Vec<Vec<Fate>>,
    pub recorder: Option<Recorder>,
}

impl Network {
    pub fn new(timing: Timing, roster: Roster, latency: Ms, steps: Vec<Step>) -> Self {
        Self {
            timing,
            attendance: Attendance::new(roster, &steps),
            links: Links::new(timing, latency, steps),
            clocks: roster.for_each(Clock::default()),
            inboxes: roster.for_each(Vec::new()),
            newest_news: roster.for_each(None),
            causes: roster.for_each(Vec::new()),
            recorder: None,
        }
    }

    /// Starts each node's clock at a time of its own, up to `latest`. A saved case holds the seed.
    pub fn scatter_clocks(&mut self, seed: u64, latest: Ms) {
        let mut rng = Random::new(seed);
        for clock in &mut self.clocks {
            clock.ahead = rng.range(0..=latest.0 as u32).into();
        }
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

    pub fn waits_of(&self, node: NodeId, now: Ms) -> Waits {
        self.links.waits_of(node, now, &self.attendance)
    }

    /// Begins a tick, which is also the schedule's next if that is running.
    pub fn advance(&mut self, now: Ms, is_schedule_running: bool) {
        let tick = is_schedule_running.then_some(self.schedule().next_tick);
        if let Some(tick) = tick {
            self.attendance.advance(tick, now);
        }
        self.links.advance(tick, &self.attendance);
        while let Some(crossed) = self.links.receive(now) {
            let incoming = Incoming {
                from: crossed.ends.from.0,
                packet: crossed.bytes,
            };
            self.inboxes[crossed.ends.to].push((incoming, crossed.sent_at));
        }
    }

    /// A node's turn in this tick. It has `steps` steps, if it has any.
    pub fn turn(&mut self, node: NodeId, now: Ms, steps: u32) -> Turn {
        let leave = self.attendance.is_leaving(node, now);
        if !leave && !self.is_present(node) {
            // What arrives while a node is away is lost, even if it comes back.
            self.inboxes[node].clear();
            return Turn::default();
        } else if !leave && self.links.pauses(node, now, &self.attendance) {
            return Turn::default();
        }
        let mut receive = Vec::with_capacity(self.inboxes[node].len());
        for (incoming, sent_at) in self.inboxes[node].drain(..) {
            self.newest_news[node] = self.newest_news[node].max(Some(sent_at));
            self.links
                .note_heard(Ends::new(NodeId(incoming.from), node), now);
            receive.push(incoming);
        }
        let tick = self.timing.tick;
        let next = Cue {
            now: self.clocks[node].run(now, tick, steps),
            receive,
            end: self.schedule().has_ended() && self.roster().is_server(node),
            leave,
        };
        Turn { next, steps, tick }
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
            let mut sending = Sending {
                ends,
                packet: &packet,
                fate: Fate::LOST,
                latency: self.links.latency(ends),
            };
            if !self.is_present(ends.to) {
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
                .carry(outbound, ruling.fate, (), packet.packet, now);
        }
        for to in roster.nodes() {
            if let (Some(recorder), Some(tick)) = (&mut self.recorder, self.links.schedule.tick) {
                recorder.record(Ends::new(from, to), tick, &self.causes[to]);
            }
            self.causes[to].clear();
        }
    }
}
