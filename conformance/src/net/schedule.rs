//! A schedule as a whole: how long it is, and which of its steps hold in a tick.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{MAX_LATENESS_MS, Step};

/// The most steps that hold in one tick. Each is tried on every packet.
const MAX_AT_ONCE: usize = 10_000;
/// A gap between two faults counts as trouble, up to this long.
const TROUBLED_GAP_MS: u32 = 10_000;

/// What a schedule must know of the nodes' clocks.
#[derive(Clone, Copy)]
pub struct Timing {
    pub tick_ms: u32,
    pub timeout_ms: Option<u32>,
    pub connect_timeout_ms: Option<u32>,
}

impl Timing {
    pub fn ticks(self, ms: u32) -> u32 {
        ms.div_ceil(self.tick_ms)
    }

    /// The longest steady delay that leaves the timeouts room for faults as well.
    pub fn max_latency(self) -> u32 {
        let timeouts = self.timeout_ms.into_iter().chain(self.connect_timeout_ms);
        timeouts
            .min()
            .map_or(MAX_LATENESS_MS, |timeout| timeout / 8)
    }

    /// The most ticks in a row that a busy link may lose.
    pub fn longest_outage(self) -> Option<u32> {
        self.timeout_ms
            .map(|timeout| self.ticks(timeout / 2).saturating_sub(1))
    }
}

/// What a schedule asks of a match's length.
#[derive(Clone, Copy, Default)]
pub struct Outline {
    pub ticks: u64,
    pub frames: u64,
    /// The tick from which the server is told to end the match.
    pub end: Option<u32>,
    /// The frames and the milliseconds to play after recovery.
    pub linger: Option<(u32, u32)>,
}

pub struct Schedule {
    pub steps: Vec<Step>,
    pub outline: Outline,
    /// The current tick, while the schedule's clock runs.
    pub tick: Option<u32>,
    /// The first tick and index of each step that is yet to begin, latest first.
    waiting: Vec<(u32, usize)>,
    active: BTreeSet<usize>,
}

impl Schedule {
    pub fn new(steps: Vec<Step>) -> Self {
        let (mut outline, mut waiting) = (Outline::default(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            waiting.extend(step.stretch().map(|ticks| (ticks.start, index)));
            outline.ticks = outline.ticks.max(step.end().into());
            match *step {
                Step::Play { frames, .. } => outline.frames = outline.frames.max(frames.into()),
                Step::End { tick } => outline.end = Some(outline.end.unwrap_or(tick).min(tick)),
                Step::Linger { frames, ms } => {
                    let most = outline.linger.get_or_insert_default();
                    *most = (most.0.max(frames), most.1.max(ms));
                }
                _ => {}
            }
        }
        waiting.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            steps,
            outline,
            tick: None,
            waiting,
            active: BTreeSet::new(),
        }
    }

    pub fn advance(&mut self, tick: u32) {
        self.tick = Some(tick);
        while let Some((_, index)) = self.waiting.pop_if(|&mut (first, _)| first <= tick) {
            self.active.insert(index);
        }
        self.active.retain(|&index| tick < self.steps[index].end());
    }

    /// The steps that hold in this tick, with their indices.
    pub fn active(&self) -> impl Iterator<Item = (usize, &Step)> {
        let active = self.active.iter().filter(|_| self.tick.is_some());
        active.map(|&index| (index, &self.steps[index]))
    }

    /// The first tick after the outage that a link's packet meets in this tick. Outages that touch
    /// or overlap are one.
    pub fn outage_end(&self, from: usize, to: usize, nth: u32) -> u32 {
        let mut end = self.tick.unwrap_or(0);
        let coming = self.waiting.iter().rev().map(|&(_, index)| index);
        for index in self.active.iter().copied().chain(coming) {
            let step = &self.steps[index];
            if step.stretch().is_some_and(|ticks| ticks.start > end) {
                break;
            }
            if let Some(span) = step.outage()
                && span.covers(from, to, end, nth)
            {
                end = span.end();
            }
        }
        end
    }

    pub fn has_ended(&self) -> bool {
        self.outline.end.is_some() && self.outline.end <= self.tick
    }

    /// Whether a node is to miss this tick's step.
    pub fn pauses(&self, paused: usize) -> bool {
        let tick = self.tick.unwrap_or(0);
        self.active().any(|(_, step)| match *step {
            Step::Pause { node, .. } => node == paused,
            Step::Slow {
                node,
                percent,
                first,
                ..
            } => node == paused && (tick - first) * percent % 100 < percent,
            _ => false,
        })
    }

    pub fn idles(&self, player: usize) -> bool {
        self.active()
            .any(|(_, step)| matches!(*step, Step::Idle { node, .. } if node == player))
    }

    /// How many times a player must take a token before it is offered the next.
    pub fn takes(&self, player: usize) -> u32 {
        let holds = self.active().filter_map(|(_, step)| match *step {
            Step::Hold { node, takes, .. } if node == player => Some(takes.unwrap_or(u32::MAX)),
            _ => None,
        });
        if self.idles(player) {
            1
        } else {
            holds.max().unwrap_or(1)
        }
    }

    /// The length of the trouble, as the stack chapter counts it.
    pub fn trouble_ticks(&self, timing: Timing) -> u64 {
        let is_trouble = |step: &&Step| step.span().is_some() || step.misses_steps();
        let troubles = self.steps.iter().filter(is_trouble);
        let mut stretches: Vec<Range<u32>> = troubles.filter_map(Step::stretch).collect();
        stretches.sort_by_key(|ticks| ticks.start);
        let (mut trouble, mut reached) = (0, stretches.first().map_or(0, |ticks| ticks.start));
        for Range { start, end } in stretches {
            let gap = start
                .saturating_sub(reached)
                .min(timing.ticks(TROUBLED_GAP_MS));
            trouble += u64::from(gap + end.saturating_sub(reached.max(start)));
            reached = reached.max(end);
        }
        trouble
    }
}

/// Refuses steps that are valid one by one, but not together.
pub fn validate_schedule(steps: &[&Step]) -> Result<(), String> {
    let has = |test: fn(&Step) -> bool| steps.iter().any(|step| test(step));
    if has(|step| matches!(step, Step::End { .. })) && has(|step| matches!(step, Step::Join { .. }))
    {
        return Err("a case has an `end` or a `join`, and not both".to_owned());
    }
    let stretches = steps.iter().filter_map(|step| step.stretch());
    let (mut firsts, mut ends): (Vec<u32>, Vec<u32>) =
        stretches.map(|ticks| (ticks.start, ticks.end)).unzip();
    firsts.sort_unstable();
    ends.sort_unstable();
    let mut pairs = firsts.iter().skip(MAX_AT_ONCE).zip(ends);
    match pairs.find(|&(&first, end)| first < end) {
        Some((tick, _)) => Err(format!(
            "over 10,000 faults hold in tick {tick}; a repeated fault hits the same ticks again"
        )),
        None => Ok(()),
    }
}
