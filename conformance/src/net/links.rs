//! The network of one match: a schedule of faults, held within what the spec promises a stack.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Fate, Incoming, Link, MAX_LATENESS_MS, Packet, Span, Step, Timing, Traffic, Transit};

#[derive(Clone, Default)]
struct State {
    /// When it first carried a packet, or last delivered one.
    heard: Option<u64>,
    /// When the last reliable packet arrives.
    reliable_until: u64,
    /// While recording: the faults of its last tick with traffic, by index into `explicit`.
    open_runs: Vec<usize>,
}

/// How long a schedule asks a match to be, and the tick from which the server is told to end it.
#[derive(Clone, Copy)]
pub struct Outline {
    pub ticks: u64,
    pub frames: u64,
    pub end: Option<u32>,
}

pub struct Links {
    pub outline: Outline,
    timing: Timing,
    nodes: usize,
    latency_ms: u32,
    schedule: Vec<Arc<Step>>,
    /// The first tick and index of each fault that is yet to begin, latest first.
    waiting: Vec<(u32, usize)>,
    /// The faults that hold now, by index. A `weather` step has a random source for each link.
    active: BTreeMap<usize, BTreeMap<(usize, usize), Link>>,
    /// Whether faults are held back so that they never cause a timeout.
    pub is_merciful: bool,
    states: Vec<State>,
    /// Labelled with their ends, and when they were sent.
    transit: Transit<(usize, usize, u64)>,
    /// For each node, when the newest packet that has reached it was sent.
    pub newest_news: Vec<Option<u64>>,
    pub traffic: Traffic,
    /// When a fault last lost a packet, or made one arrive late.
    pub last_trouble: Option<u64>,
    /// The longest silence that has ended on any link.
    longest_silence: u64,
    /// While recording: the faults that really happened, with nothing left to chance.
    pub explicit: Option<Vec<Step>>,
}

impl Links {
    pub fn new(timing: Timing, nodes: usize, latency_ms: u32, schedule: Vec<Arc<Step>>) -> Self {
        let states = vec![State::default(); nodes * nodes];
        let first_ticks = schedule.iter().map(|step| Some(step.span()?.first));
        let mut waiting: Vec<_> = (0..)
            .zip(first_ticks)
            .filter_map(|(index, first)| Some((first?, index)))
            .collect();
        waiting.sort_unstable_by(|a, b| b.cmp(a));
        let ends = schedule
            .iter()
            .filter(|step| matches!(***step, Step::End { .. }));
        let outline = Outline {
            ticks: schedule
                .iter()
                .map(|step| step.end())
                .max()
                .unwrap_or(0)
                .into(),
            frames: schedule
                .iter()
                .map(|step| step.frames())
                .max()
                .unwrap_or(0)
                .into(),
            end: ends.map(|step| step.end()).min(),
        };
        Self {
            outline,
            timing,
            nodes,
            latency_ms,
            schedule,
            waiting,
            active: BTreeMap::new(),
            newest_news: vec![None; nodes],
            traffic: Traffic::default(),
            is_merciful: true,
            states,
            transit: Transit::new(),
            last_trouble: None,
            longest_silence: 0,
            explicit: None,
        }
    }

    pub fn schedule(&self) -> &[Arc<Step>] {
        &self.schedule
    }

    /// Moves the schedule on to this tick.
    pub fn advance(&mut self, tick: u32) {
        while let Some((_, index)) = self.waiting.pop_if(|&mut (first, _)| first <= tick) {
            self.active.insert(index, BTreeMap::new());
        }
        self.active
            .retain(|&index, _| tick < self.schedule[index].end());
    }

    /// Hands each packet that has arrived to `inbox`, with the node that it is for.
    pub fn deliver(&mut self, now: u64, mut inbox: impl FnMut(usize, Incoming)) {
        while let Some(((from, to, sent_at), packet)) = self.transit.receive(now) {
            self.newest_news[to] = self.newest_news[to].max(Some(sent_at));
            let heard = self.states[from * self.nodes + to].heard.replace(now);
            self.longest_silence = self.longest_silence.max(now - heard.unwrap_or(now));
            inbox(to, Incoming { from, packet });
        }
    }

    /// When the last packet that is on its way arrives.
    pub fn last_arrival(&self) -> u64 {
        self.transit.last_arrival().unwrap_or(0)
    }

    /// The longest time that a link in use has gone without delivering anything.
    pub fn longest_silence(&self, now: u64) -> u64 {
        // A node may also time out on a peer that it writes to and has never heard from.
        let silence = |from: usize, to: usize| match (
            self.states[from * self.nodes + to].heard,
            self.states[to * self.nodes + from].heard,
        ) {
            (Some(heard), _) => now - heard,
            (None, Some(_)) => now,
            (None, None) => 0,
        };
        (0..self.nodes)
            .flat_map(|from| (0..self.nodes).map(move |to| (from, to)))
            .map(|(from, to)| silence(from, to))
            .fold(self.longest_silence, u64::max)
    }

    /// Sends what a node sent in one step. `tick` is on the schedule's clock, once that has
    /// started.
    pub fn send(
        &mut self,
        from: usize,
        packets: Vec<Packet>,
        now: u64,
        tick: Option<u32>,
        mut watch: impl FnMut(&Packet, Fate),
    ) {
        let mut fates: Vec<(usize, Fate)> = Vec::new();
        for packet in packets
            .into_iter()
            .filter(|packet| packet.to < self.nodes)
            .collect::<Vec<_>>()
        {
            let nth = fates.iter().filter(|&&(to, _)| to == packet.to).count() as u32;
            let wanted = tick.map_or(Fate::default(), |tick| {
                self.scheduled(from, packet.to, tick, nth, now)
            });
            let fate = self.tempered(wanted, from, &packet, now);
            // A reliable packet that is dropped is only late, and must be dropped again to be as
            // late.
            fates.push((
                packet.to,
                if packet.reliable && wanted.lost {
                    wanted
                } else {
                    fate
                },
            ));
            watch(&packet, fate);
            if packet.to != from {
                self.traffic.sent += 1;
                self.traffic.reliable += u64::from(packet.reliable);
                self.traffic.targeted +=
                    u64::from(if packet.reliable { fate } else { wanted }.is_harm());
                self.traffic.harmed += u64::from(fate.is_harm());
                self.traffic.lost += u64::from(fate.lost);
            }

            let state = &mut self.states[from * self.nodes + packet.to];
            let mut arrival = now + u64::from(self.latency_ms + fate.delay_ms);
            if fate.lost || fate.corrupt || fate.delay_ms > 0 {
                self.last_trouble =
                    self.last_trouble
                        .max(Some(if fate.lost { now } else { arrival }));
            }
            if packet.reliable {
                arrival = arrival.max(state.reliable_until);
                state.reliable_until = arrival;
            }
            self.transit.send(
                now,
                Fate {
                    delay_ms: (arrival - now) as u32,
                    ..fate
                },
                (from, packet.to, now),
                packet.packet,
            );
        }
        if let Some(tick) = tick
            && self.explicit.is_some()
        {
            for to in 0..self.nodes {
                self.record(from, to, tick, &fates);
            }
        }
    }

    fn scheduled(&mut self, from: usize, to: usize, tick: u32, nth: u32, now: u64) -> Fate {
        let mut fate = Fate::default();
        for (&index, sources) in &mut self.active {
            let step = &*self.schedule[index];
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
                    let new = || Link::new(*seed, from, to);
                    let link = sources.entry((from, to)).or_insert_with(new);
                    own = link.fate(network, now);
                }
                Step::Play { .. } | Step::End { .. } => {}
            }
            fate = fate.and(own);
        }
        fate
    }

    /// Holds a fate to "The network" in the stack chapter.
    fn tempered(&mut self, mut fate: Fate, from: usize, packet: &Packet, now: u64) -> Fate {
        let heard = *self.states[from * self.nodes + packet.to]
            .heard
            .get_or_insert(now);
        let timeout = self.timing.timeout_ms.filter(|_| self.is_merciful);
        if packet.reliable {
            // What a retransmission costs.
            fate = Fate {
                delay_ms: fate.delay_ms + if fate.lost { 200 } else { 0 },
                ..Fate::default()
            };
        }
        if timeout.is_some_and(|timeout| {
            now + u64::from(self.timing.tick_ms + self.latency_ms) - heard >= u64::from(timeout / 2)
        }) {
            fate.lost = false;
        }
        if self.is_merciful {
            let latest = timeout
                .map_or(MAX_LATENESS_MS, |timeout| MAX_LATENESS_MS.min(timeout / 4))
                .saturating_sub(self.latency_ms + self.timing.tick_ms);
            fate.delay_ms = fate.delay_ms.min(latest);
            fate.copy_after_ms = fate
                .copy_after_ms
                .map(|after| after.min(latest - fate.delay_ms));
        }
        fate
    }

    /// Adds a link's tick to `explicit`, lengthening a fault that its last packets had too.
    fn record(&mut self, from: usize, to: usize, tick: u32, fates: &[(usize, Fate)]) {
        let fates: Vec<Fate> = fates
            .iter()
            .filter(|&&(node, _)| node == to)
            .map(|&(_, fate)| fate)
            .collect();
        let (Some(explicit), Some(&first)) = (&mut self.explicit, fates.first()) else {
            return;
        };
        let span = Span::default().on(Some(from), Some(to)).during(tick, 1);
        let steps: Vec<Step> = if fates.iter().all(|&fate| fate == first) {
            Step::spelling(first, span).collect()
        } else {
            (0..)
                .zip(fates)
                .flat_map(|(nth, fate)| {
                    Step::spelling(
                        fate,
                        Span {
                            nth: Some(nth),
                            ..span
                        },
                    )
                })
                .collect()
        };
        let timeless = |step: &Step| {
            (
                std::mem::discriminant(step),
                step.span().map(|span| (span.nth, span.ms)),
            )
        };
        let open_runs = std::mem::take(&mut self.states[from * self.nodes + to].open_runs);
        for step in steps {
            let index = open_runs
                .iter()
                .copied()
                .find(|&index| timeless(&explicit[index]) == timeless(&step))
                .unwrap_or_else(|| {
                    explicit.push(step);
                    explicit.len() - 1
                });
            if let Some(span) = explicit[index].span_mut() {
                span.ticks = tick + 1 - span.first;
            }
            self.states[from * self.nodes + to].open_runs.push(index);
        }
    }
}
