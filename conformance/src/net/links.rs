//! The network of one match: a schedule of faults, held within what the spec promises a stack.

use std::collections::BTreeMap;

use super::silence::Silences;
use super::{
    Attendance, Fate, Incoming, Link, MAX_LATENESS_MS, Packet, Recorder, Roster, Schedule, Span,
    Step, Timing, Traffic, Transit,
};

/// What a retransmission costs a reliable packet.
const RETRANSMISSION_MS: u32 = 200;

/// The longest that a reliable packet waits for an outage to end.
const MAX_OUTAGE_MS: u32 = 60_000;

/// One direction between two nodes.
#[derive(Clone, Default)]
struct Way {
    latency_ms: u32,
    /// When the last reliable packet arrives.
    reliable_until: u64,
    /// What becomes of the packets of the step that is being sent.
    fates: Vec<Fate>,
}

/// What a node is given in a tick.
pub struct Turn {
    pub receive: Vec<Incoming>,
    /// Whether it is a server that is to end the match.
    pub end: bool,
    /// Whether this is its last step.
    pub leave: bool,
}

pub struct Links {
    pub schedule: Schedule,
    pub attendance: Attendance,
    timing: Timing,
    /// Whether faults are held back so that they never cause a timeout.
    pub is_merciful: bool,
    ways: Vec<Way>,
    /// The state of each link under a `weather` or `trace` step, by the step's index and the ends.
    sources: BTreeMap<(usize, usize, usize), Link>,
    silences: Silences,
    /// Labelled with their ends, and when they were sent.
    transit: Transit<(usize, usize, u64)>,
    /// The packets that wait for each node's next step, and when they were sent.
    inboxes: Vec<Vec<(Incoming, u64)>>,
    /// For each node, when the newest packet that has reached it was sent.
    pub newest_news: Vec<Option<u64>>,
    pub traffic: Traffic,
    /// When a fault last lost a packet, made one arrive late, or cost a node a step.
    pub last_trouble: Option<u64>,
    is_in_handshake: bool,
    /// While some node is connecting: when the first fault held anything up.
    handshake_trouble: Option<u64>,
    pub recorder: Option<Recorder>,
}

impl Links {
    pub fn new(timing: Timing, roster: Roster, latency_ms: u32, steps: Vec<Step>) -> Self {
        let nodes = roster.bound();
        let mut ways = vec![
            Way {
                latency_ms,
                ..Way::default()
            };
            nodes * nodes
        ];
        for step in &steps {
            let Step::Latency { from, to, ms } = *step else {
                continue;
            };
            let span = Span::default().on(from, to).during(0, 1);
            for (index, way) in ways.iter_mut().enumerate() {
                if span.covers(index / nodes, index % nodes, 0, 0) {
                    way.latency_ms = way.latency_ms.max(ms.min(timing.max_latency()));
                }
            }
        }
        Self {
            attendance: Attendance::new(roster, &steps),
            schedule: Schedule::new(steps),
            timing,
            is_merciful: true,
            ways,
            sources: BTreeMap::new(),
            silences: Silences::new(nodes),
            transit: Transit::new(),
            inboxes: vec![Vec::new(); nodes],
            newest_news: vec![None; nodes],
            traffic: Traffic::default(),
            last_trouble: None,
            is_in_handshake: true,
            handshake_trouble: None,
            recorder: None,
        }
    }

    fn way(&mut self, from: usize, to: usize) -> &mut Way {
        &mut self.ways[from * self.inboxes.len() + to]
    }

    /// Begins a tick. `tick` is on the schedule's clock, while that runs.
    pub fn advance(&mut self, now: u64, tick: Option<u32>) {
        self.schedule.tick = tick;
        if let Some(tick) = tick {
            self.schedule.advance(tick);
            self.attendance.advance(tick, now);
        }
        self.is_in_handshake = self.attendance.connecting_since().is_some();
        if !self.is_in_handshake {
            self.handshake_trouble = None;
        }
        while let Some(((from, to, sent_at), packet)) = self.transit.receive(now) {
            self.inboxes[to].push((Incoming { from, packet }, sent_at));
        }
    }

    /// A node's step in this tick, if it gets one.
    pub fn turn(&mut self, node: usize, now: u64) -> Option<Turn> {
        let leave = self.attendance.is_leaving(node, now);
        if !leave && (!self.attendance.is_present(node) || self.misses_step(node, now)) {
            return None;
        }
        let mut receive = Vec::with_capacity(self.inboxes[node].len());
        for (incoming, sent_at) in self.inboxes[node].drain(..) {
            self.newest_news[node] = self.newest_news[node].max(Some(sent_at));
            self.silences.deliver(incoming.from, node, now);
            receive.push(incoming);
        }
        let end = self.schedule.has_ended() && self.attendance.roster.is_server(node);
        Some(Turn {
            receive,
            end,
            leave,
        })
    }

    /// A pause yields where it might cause a timeout.
    fn misses_step(&mut self, node: usize, now: u64) -> bool {
        if !self.schedule.pauses(node) {
            return false;
        }
        self.traffic.steps_targeted += 1;
        let silence = self.silences.around(node, now, &self.attendance);
        if self.risks_timeout(self.timing.timeout_ms, silence, self.longest_latency())
            || self.is_handshake_spent(now)
        {
            return false;
        }
        self.traffic.steps_missed += 1;
        self.note_trouble(now, now);
        true
    }

    /// Whether a wait would reach half of a timeout before a packet that is sent now can end it.
    fn risks_timeout(&self, timeout_ms: Option<u32>, waited: u64, latency_ms: u32) -> bool {
        let soonest = waited + u64::from(self.timing.tick_ms + latency_ms);
        self.is_merciful && timeout_ms.is_some_and(|timeout| soonest >= u64::from(timeout / 2))
    }

    fn is_handshake_spent(&self, now: u64) -> bool {
        self.handshake_trouble
            .is_some_and(|since| self.risks_timeout(self.timing.connect_timeout_ms, now - since, 0))
    }

    fn note_trouble(&mut self, now: u64, until: u64) {
        self.last_trouble = self.last_trouble.max(Some(until));
        if self.is_in_handshake {
            self.handshake_trouble.get_or_insert(now);
        }
    }

    pub fn longest_latency(&self) -> u32 {
        self.ways
            .iter()
            .map(|way| way.latency_ms)
            .max()
            .unwrap_or(0)
    }

    /// When the last packet that is on its way arrives.
    pub fn last_arrival(&self) -> u64 {
        self.transit.last_arrival().unwrap_or(0)
    }

    /// The longest time that a link in use has gone without delivering anything.
    pub fn longest_silence(&self, now: u64) -> u64 {
        let lasting = self.quietest(now).map_or(0, |link| link.2);
        lasting.max(self.silences.longest_ended)
    }

    /// The ends of the link that is now the longest silent, and for how long.
    pub fn quietest(&self, now: u64) -> Option<(usize, usize, u64)> {
        self.silences
            .lasting(now, &self.attendance)
            .max_by_key(|link| link.2)
    }

    /// Sends what a node sent in one step. `watch` sees each packet's index and fate.
    pub fn send(
        &mut self,
        from: usize,
        packets: Vec<Packet>,
        now: u64,
        mut watch: impl FnMut(usize, &Packet, Fate),
    ) {
        let roster = self.attendance.roster;
        for (index, packet) in packets.into_iter().enumerate() {
            if !roster.has(packet.to) {
                continue;
            }
            if self.attendance.is_present(packet.to) {
                let fate = self.fate(from, &packet, now);
                watch(index, &packet, fate);
                self.carry(from, packet, fate, now);
            } else {
                watch(index, &packet, Fate::LOST);
            }
        }
        for to in 0..roster.bound() {
            let fates = &mut self.ways[from * roster.bound() + to].fates;
            if let (Some(recorder), Some(tick)) = (&mut self.recorder, self.schedule.tick) {
                recorder.record(from, to, tick, fates);
            }
            fates.clear();
        }
    }

    /// Decides a packet's fate, and counts it.
    fn fate(&mut self, from: usize, packet: &Packet, now: u64) -> Fate {
        let nth = self.way(from, packet.to).fates.len() as u32;
        let wanted = self.scheduled(from, packet, nth, now);
        let fate = self.tempered(wanted, from, packet, now);
        // A reliable packet that is dropped is only late, and must be dropped again to be as late.
        let is_resent = packet.reliable && wanted.lost && fate.is_harm();
        let noted = if is_resent { wanted } else { fate };
        self.way(from, packet.to).fates.push(noted);
        if let (Some(recorder), Some(tick)) = (&mut self.recorder, self.schedule.tick) {
            let span = Span::default().on(Some(from), Some(packet.to));
            recorder.list(span.during(tick, 1).only(nth), &packet.packet);
        }
        if packet.to != from {
            let aim = if packet.reliable { fate } else { wanted };
            self.traffic.sent += 1;
            self.traffic.reliable += u64::from(packet.reliable);
            self.traffic.targeted += u64::from(aim.is_harm());
            self.traffic.harmed += u64::from(fate.is_harm());
            self.traffic.lost += u64::from(fate.lost);
        }
        fate
    }

    fn carry(&mut self, from: usize, packet: Packet, fate: Fate, now: u64) {
        let mut arrival = now + u64::from(self.way(from, packet.to).latency_ms + fate.delay_ms);
        if fate.lost || fate.corrupt || fate.delay_ms > 0 {
            self.note_trouble(now, if fate.lost { now } else { arrival });
        }
        if packet.reliable {
            let way = self.way(from, packet.to);
            arrival = arrival.max(way.reliable_until);
            way.reliable_until = arrival;
        }
        let (delay_ms, label) = ((arrival - now) as u32, (from, packet.to, now));
        self.transit
            .send(now, Fate { delay_ms, ..fate }, label, packet.packet);
    }

    fn scheduled(&mut self, from: usize, packet: &Packet, nth: u32, now: u64) -> Fate {
        let to = packet.to;
        let tick = self.schedule.tick.unwrap_or(0);
        let mut fate = Fate::default();
        let mut outage_ms = 0;
        for (index, step) in self.schedule.active() {
            if !step
                .span()
                .is_some_and(|span| span.covers(from, to, tick, nth))
            {
                continue;
            }
            let mut own = Fate::default();
            match step {
                Step::Drop(_) => own.lost = true,
                Step::Delay(span) => own.delay_ms = span.ms.unwrap_or(0),
                Step::Duplicate(span) => own.copy_after_ms = span.ms.or(Some(0)),
                Step::Corrupt(_) => own.corrupt = true,
                Step::Weather { network, seed, .. } => {
                    let link = self.sources.entry((index, from, to));
                    let link = link.or_insert_with(|| Link::new(*seed, from, to));
                    own = link.fate(network, now);
                    outage_ms = outage_ms.max(network.blackout_left_ms(now).unwrap_or(0));
                }
                Step::Trace { on, times } => {
                    let link = self.sources.entry((index, from, to));
                    let link = link.or_insert_with(|| Link::new(0, from, to));
                    let elapsed = u64::from(tick - on.first) * u64::from(self.timing.tick_ms);
                    own = link.queue.fate(times, elapsed, packet.packet.len());
                    own.lost |= self.is_merciful && own.delay_ms > MAX_LATENESS_MS;
                }
                _ => {}
            }
            fate = fate.and(own);
        }
        if packet.reliable && fate.lost {
            // Every copy that the transport sends again is lost too, until the outage ends.
            let ticks_left = self.schedule.outage_end(from, to, nth) - tick;
            let ms_left = ticks_left
                .saturating_sub(1)
                .saturating_mul(self.timing.tick_ms);
            fate.delay_ms = fate.delay_ms.saturating_add(outage_ms.max(ms_left));
        }
        fate
    }

    /// Holds a fate to "The network" in the stack chapter.
    fn tempered(&mut self, mut fate: Fate, from: usize, packet: &Packet, now: u64) -> Fate {
        let (silence, has_delivered) = self.silences.carry(from, packet.to, now);
        if !fate.is_harm() {
            return fate;
        }
        let is_resent = packet.reliable && fate.lost;
        if packet.reliable {
            let resending = if is_resent { RETRANSMISSION_MS } else { 0 };
            fate = Fate {
                delay_ms: fate.delay_ms.saturating_add(resending),
                ..Fate::default()
            };
        }
        if !self.is_merciful {
            return fate;
        }
        let Timing {
            tick_ms,
            timeout_ms,
            connect_timeout_ms,
            ..
        } = self.timing;
        let latency_ms = self.way(from, packet.to).latency_ms;
        let connect_timeout_ms = connect_timeout_ms.filter(|_| self.is_in_handshake);
        let patience = if has_delivered {
            timeout_ms
        } else {
            connect_timeout_ms.or(timeout_ms)
        };
        if self.risks_timeout(patience, silence, latency_ms) {
            fate.lost = false;
        }
        if self.is_handshake_spent(now) {
            (fate.lost, fate.delay_ms) = (false, 0);
        }
        let mut latest = match timeout_ms {
            // Like a lost packet, it may leave its link silent for half of the timeout.
            Some(timeout) if is_resent => {
                let room = u64::from(timeout / 2).saturating_sub(silence) as u32;
                let least = RETRANSMISSION_MS.min(timeout / 4);
                room.max(least).min(MAX_OUTAGE_MS)
            }
            Some(timeout) => MAX_LATENESS_MS.min(timeout / 4),
            None if is_resent => MAX_OUTAGE_MS,
            None => MAX_LATENESS_MS,
        };
        if let Some(timeout) = connect_timeout_ms {
            latest = latest.min(timeout / 4);
        }
        let latest = latest.saturating_sub(latency_ms + tick_ms);
        fate.delay_ms = fate.delay_ms.min(latest);
        fate.copy_after_ms = fate
            .copy_after_ms
            .map(|after| after.min(latest - fate.delay_ms));
        fate
    }
}
