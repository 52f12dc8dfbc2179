//! The links of a network, which decide each packet's fate and hold it until it arrives. A simulated
//! match and real sockets stand at the ends of the same ones.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::harm::{LinkMemory, Passage};
use super::mercy::{Mercy, RETRANSMISSION};
use super::silence::Silences;
use super::transit::Transit;
use super::{
    Attendance, Effect, Ends, Fate, Harm, Live, MAX_LATENESS_MS, Ms, NodeId, Schedule, Step,
    Target, Ticks, Timing, Traffic,
};

#[derive(Default)]
struct Link {
    /// When the last reliable packet arrives.
    reliable_until: Ms,
    /// How many packets it has been given.
    packets: u32,
    /// By the index of the step.
    memories: BTreeMap<usize, LinkMemory>,
    /// These hold whatever the schedule says.
    own_harms: Vec<(Harm, LinkMemory)>,
}

/// A packet that is about to set out.
#[derive(Clone, Copy)]
pub struct Outbound {
    pub ends: Ends,
    pub is_reliable: bool,
    /// Its place among its link's packets of this tick.
    pub nth: u32,
}

pub struct Ruling {
    pub fate: Fate,
    /// What a schedule must ask for, to give the packet that fate again.
    pub cause: Fate,
}

/// A packet that has crossed its link.
pub struct Crossed<T> {
    pub ends: Ends,
    pub sent_at: Ms,
    pub label: T,
    pub bytes: Vec<u8>,
}

/// What a node that disconnects may have been waiting for.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    pub longest_silence: Ms,
    /// The link that is now the longest silent.
    pub quietest: Option<(Ends, Ms)>,
    /// For how long the node has been connecting, if it is, and for how long any has.
    pub own_connecting: Option<Ms>,
    pub any_connecting: Option<Ms>,
    /// For how long the network has been healthy, if it ever was not.
    pub since_trouble: Option<Ms>,
}

/// Each packet bears a label `T` of its sender's choosing.
pub struct Links<T> {
    pub schedule: Schedule,
    timing: Timing,
    /// The steady delay of every link, and the longer ones of some.
    latency: Ms,
    longer_latencies: Vec<(Target, Ms)>,
    /// The links and the numbers of the packets that are dropped by their number.
    handshake_drops: BTreeSet<(Ends, u32)>,
    links: HashMap<Ends, Link>,
    silences: Silences,
    mercy: Option<Mercy>,
    /// The links that are in an outage which is meant to outlast the timeout. Nothing is held back on them.
    pub merciless: Vec<Target>,
    /// The schedule harms no link of a node past this one.
    pub last_harmed: NodeId,
    transit: Transit<(Ends, Ms, T)>,
    pub traffic: Traffic,
    /// When a fault last lost a packet, made one arrive late, or cost a node a step.
    pub last_trouble: Option<Ms>,
}

impl<T: Clone> Links<T> {
    pub fn new(timing: Timing, latency: Ms, steps: Vec<Step>) -> Self {
        let mut longer_latencies = Vec::new();
        let mut handshake_drops = BTreeSet::new();
        let mut traffic = Traffic::default();
        for step in &steps {
            match (&step.effect, step.target) {
                (&Effect::Latency { delay }, links) => {
                    let allowed = delay.min(timing.max_latency_ms().into());
                    traffic.softened += u64::from(allowed < delay);
                    longer_latencies.push((links, allowed));
                }
                (
                    &Effect::HandshakeDrop { packet },
                    Target::Links {
                        from: Some(from),
                        to: Some(to),
                        ..
                    },
                ) => {
                    handshake_drops.insert((Ends::new(from, to), packet));
                }
                _ => {}
            }
        }
        Self {
            schedule: Schedule::new(steps),
            timing,
            latency,
            longer_latencies,
            handshake_drops,
            links: HashMap::default(),
            silences: Silences::default(),
            mercy: Some(Mercy::new(timing)),
            merciless: Vec::new(),
            last_harmed: NodeId(usize::MAX),
            transit: Transit::new(),
            traffic,
            last_trouble: None,
        }
    }

    /// From now on a fault is not held back, even where it causes a timeout.
    pub fn withdraw_mercy(&mut self) {
        self.mercy = None;
    }

    /// Gives one link harms that hold for as long as it lasts.
    pub fn impair(&mut self, ends: Ends, harms: Vec<Harm>) {
        let harms = harms.into_iter().map(|harm| (harm, LinkMemory::default()));
        self.links.entry(ends).or_default().own_harms = harms.collect();
    }

    /// Frees a link that will carry nothing more.
    pub fn forget(&mut self, ends: Ends) {
        self.links.remove(&ends);
        self.silences.forget(ends);
    }

    /// The silences of a node's links count from their next packets.
    pub fn forget_silences(&mut self, node: NodeId) {
        self.silences.forget_node(node);
    }

    /// A node has a new connection, whose reliable packets wait behind none of the old one's.
    pub fn forget_order(&mut self, node: NodeId) {
        for (ends, link) in &mut self.links {
            if ends.from == node || ends.to == node {
                link.reliable_until = Ms::ZERO;
            }
        }
    }

    /// Begins a tick. `tick` is on the schedule's clock, while that runs.
    pub fn advance(&mut self, tick: Option<Ticks>, attendance: &Attendance) {
        self.schedule.advance(tick);
        if let Some(mercy) = &mut self.mercy {
            mercy.note_handshake(attendance.connecting_since().is_some());
        }
    }

    pub fn latency(&self, ends: Ends) -> Ms {
        let own = self
            .longer_latencies
            .iter()
            .filter(|(links, _)| links.covers(ends, 0));
        own.fold(self.latency, |longest, &(_, delay)| longest.max(delay))
    }

    pub fn longest_latency(&self) -> Ms {
        let all = self.longer_latencies.iter();
        all.fold(self.latency, |longest, &(_, delay)| longest.max(delay))
    }

    /// A packet waits for a whole tick at each end.
    pub fn longest_round_trip(&self) -> Ms {
        let one_way = self.timing.ticks(self.longest_latency()).max(Ticks(1));
        self.timing.time(one_way) * 2
    }

    /// What the schedule does to the writes of a stream on this link, in this tick.
    pub fn stream_effects(&self, ends: Ends) -> impl Iterator<Item = &Live> {
        let own = self
            .schedule
            .active()
            .filter(move |(_, step)| step.target.covers(ends, 0));
        own.filter_map(|(_, step)| step.live())
    }

    pub fn drops_by_number(&self) -> bool {
        !self.handshake_drops.is_empty()
    }

    /// Decides a packet's fate, and counts it.
    pub fn decide(&mut self, packet: Outbound, bytes: &[u8], now: Ms) -> Ruling {
        let wanted = self.wanted_fate(packet, bytes, now);
        let heard = self.silences.carry(packet.ends, now);
        let is_resent = packet.is_reliable && wanted.lost;
        let mut fate = wanted;
        if is_resent {
            fate = Fate::late(wanted.delay + RETRANSMISSION);
        } else if packet.is_reliable {
            fate = Fate::late(wanted.delay);
        }
        let is_merciless = self
            .merciless
            .iter()
            .any(|links| links.covers(packet.ends, packet.nth));
        if let Some(mercy) = &self.mercy
            && wanted.is_harm()
            && !is_merciless
        {
            let softened = mercy.soften(fate, is_resent, heard, self.latency(packet.ends), now);
            self.traffic.softened += u64::from(softened != fate);
            fate = softened;
        }
        if packet.ends.from != packet.ends.to {
            // Most harms mean nothing to a reliable packet, so only those that did count.
            let aim = if packet.is_reliable { fate } else { wanted };
            self.traffic.sent += 1;
            self.traffic.reliable += u64::from(packet.is_reliable);
            self.traffic.targeted += u64::from(aim.is_harm());
            self.traffic.harmed += u64::from(fate.is_harm());
            self.traffic.lost += u64::from(fate.lost);
            self.traffic.held_up += u64::from(is_resent);
        }
        // A reliable packet that is dropped is only late, and must be dropped again to be as late.
        let cause = if is_merciless {
            // Such an outage stays in the schedule as it is.
            Fate::default()
        } else if is_resent && fate.is_harm() {
            wanted
        } else {
            fate
        };
        Ruling { fate, cause }
    }

    /// What the schedule and the link's own harms would do to a packet.
    fn wanted_fate(&mut self, packet: Outbound, bytes: &[u8], now: Ms) -> Fate {
        let Outbound { ends, nth, .. } = packet;
        if ends.from.max(ends.to) > self.last_harmed {
            return Fate::default();
        }
        let back = self
            .links
            .get(&ends.back())
            .into_iter()
            .flat_map(|link| &link.memories);
        let cutters = Vec::from_iter(
            back.filter(|(_, memory)| memory.cuts_back(now))
                .map(|(&index, _)| index),
        );
        let link = self.links.entry(ends).or_default();
        // A long schedule must not cost more with each step that has ended.
        link.memories
            .retain(|&index, _| self.schedule.is_active(index));
        let mut passage = Passage {
            ends,
            bytes,
            is_cut: false,
            now,
            elapsed: now,
            longest_wait: self
                .mercy
                .as_ref()
                .map_or(Ms::NEVER, |_| MAX_LATENESS_MS.into()),
        };
        let mut fate = Fate::default();
        let mut blackout_left = Ms::ZERO;
        for (harm, memory) in &mut link.own_harms {
            fate = fate.and(harm.fate(passage, memory));
            blackout_left = blackout_left.max(harm.outage_left(now));
        }
        for (index, step) in self.schedule.active() {
            if let Some(harm) = step.harm()
                && step.target.covers(ends, nth)
            {
                passage.elapsed = self.timing.time(self.schedule.since_start_of(step));
                passage.is_cut = cutters.contains(&index);
                fate = fate.and(harm.fate(passage, link.memories.entry(index).or_default()));
                // An outage that lasts as long as its step is the schedule's to measure.
                if harm.outage_left(now) != Ms::NEVER {
                    blackout_left = blackout_left.max(harm.outage_left(now));
                }
            }
        }
        if self.handshake_drops.contains(&(ends, link.packets)) {
            fate.lost |= self
                .mercy
                .as_mut()
                .is_none_or(|mercy| mercy.allows_handshake_drop(now));
        }
        link.packets = link.packets.saturating_add(1);
        if packet.is_reliable && fate.lost {
            // Every copy that the transport sends again is lost too, until the outage ends.
            let ticks_left = self.schedule.outage_left(ends, nth, now);
            fate.delay += blackout_left.max(self.timing.time(ticks_left));
        }
        fate
    }

    /// Sends a packet whose fate has been decided.
    pub fn carry(&mut self, packet: Outbound, mut fate: Fate, label: T, bytes: Vec<u8>, now: Ms) {
        let mut arrival = now + self.latency(packet.ends) + fate.delay;
        if fate.lost {
            self.note_trouble(now, now);
        } else if fate.corrupt || fate.is_late() {
            self.note_trouble(now, arrival);
        }
        if packet.is_reliable {
            let link = self.links.entry(packet.ends).or_default();
            arrival = arrival.max(link.reliable_until);
            link.reliable_until = arrival;
        }
        fate.delay = arrival - now;
        self.transit
            .send(now, fate, (packet.ends, now, label), bytes);
    }

    fn note_trouble(&mut self, now: Ms, until: Ms) {
        self.last_trouble = self.last_trouble.max(Some(until));
        if let Some(mercy) = &mut self.mercy {
            mercy.note_trouble(now);
        }
    }

    /// The next packet that has arrived. Its link is silent until [`Self::note_heard`].
    pub fn receive(&mut self, now: Ms) -> Option<Crossed<T>> {
        let ((ends, sent_at, label), bytes) = self.transit.receive(now)?;
        Some(Crossed {
            ends,
            sent_at,
            label,
            bytes,
        })
    }

    pub fn note_heard(&mut self, ends: Ends, now: Ms) {
        self.silences.deliver(ends, now);
    }

    /// Whether a node misses this tick's step. A pause yields where it might cause a timeout.
    pub fn pauses(&mut self, node: NodeId, now: Ms, attendance: &Attendance) -> bool {
        if !self.schedule.pauses(node) {
            return false;
        }
        self.traffic.steps_targeted += 1;
        let silence = self.silence_around(node, now, attendance);
        if let Some(mercy) = &self.mercy
            && !mercy.allows_pause(silence, self.longest_latency(), now)
        {
            return false;
        }
        self.traffic.steps_missed += 1;
        self.note_trouble(now, now);
        true
    }

    pub fn next_arrival(&self) -> Option<Ms> {
        self.transit.next_arrival()
    }

    pub fn last_arrival(&self) -> Option<Ms> {
        self.transit.last_arrival()
    }

    /// About how much memory the packets on their way take.
    pub fn bytes_in_transit(&self) -> usize {
        self.transit.bytes
    }

    pub fn silence(&self, ends: Ends, now: Ms, attendance: &Attendance) -> Ms {
        self.silences.of(ends, now, attendance)
    }

    /// The longest that lasts now on a link of this node.
    pub fn silence_around(&self, node: NodeId, now: Ms, attendance: &Attendance) -> Ms {
        self.silences.around(node, now, attendance)
    }

    /// The longest time that a link in use has gone without delivering anything.
    pub fn longest_silence(&self, now: Ms, attendance: &Attendance) -> Ms {
        self.silences.longest(now, attendance)
    }

    pub fn waits_of(&self, node: NodeId, now: Ms, attendance: &Attendance) -> Waits {
        Waits {
            longest_silence: self.longest_silence(now, attendance),
            quietest: self.silences.quietest(now, attendance),
            own_connecting: attendance
                .is_connecting(node)
                .then(|| now - attendance.since(node)),
            any_connecting: attendance.connecting_since().map(|since| now - since),
            since_trouble: self.last_trouble.map(|trouble| now.saturating_sub(trouble)),
        }
    }
}
