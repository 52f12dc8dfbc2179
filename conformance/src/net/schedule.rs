//! A schedule as a whole: how long it is, and which of its steps hold in a tick.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Effect, Ends, Harm, Ms, NodeId, Step, Ticks, Timing};

/// The most steps that hold in one tick. Each is tried on every packet.
const MAX_AT_ONCE: usize = 10_000;
const MAX_CHANGES: u64 = 100_000;
/// A gap between two faults counts as trouble, up to this long.
const TROUBLED_GAP: Ms = Ms(10_000);
/// A fault that waits for a wrap counts as trouble for so long.
const SPARSE_TROUBLE: Ms = Ms(3000);

/// What a schedule asks of a match's length.
#[derive(Clone, Copy, Default)]
pub struct Outline {
    pub ticks: Ticks,
    pub frames: u64,
    /// The tick from which the server is told to end the match.
    pub end: Option<Ticks>,
    pub linger: Option<Linger>,
}

/// How much is played after recovery.
#[derive(Clone, Copy, Default)]
pub struct Linger {
    pub frames: u64,
    pub time: Ms,
}

pub struct Schedule {
    pub steps: Vec<Step>,
    pub outline: Outline,
    /// The current tick, while the schedule's clock runs.
    pub tick: Option<Ticks>,
    /// The first tick that has not begun.
    pub next_tick: Ticks,
    /// The first tick and index of each step that is yet to begin, latest first.
    waiting: Vec<(Ticks, usize)>,
    active: BTreeSet<usize>,
}

impl Outline {
    fn add(&mut self, step: &Step) {
        let end = step.reach();
        self.ticks = self.ticks.max(end);
        match step.effect {
            Effect::Play { frames } => self.frames = self.frames.max(frames.into()),
            Effect::End => self.end = Some(self.end.unwrap_or(end).min(end)),
            Effect::Linger { frames, time } => {
                let most = self.linger.get_or_insert_default();
                most.frames = most.frames.max(frames.into());
                most.time = most.time.max(time);
            }
            _ => {}
        }
    }
}

impl Schedule {
    pub fn new(steps: Vec<Step>) -> Self {
        let mut outline = Outline::default();
        let mut waiting = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            outline.add(step);
            waiting.extend(step.time.stretch().map(|ticks| (ticks.start, index)));
        }
        waiting.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            steps,
            outline,
            tick: None,
            next_tick: Ticks::ZERO,
            waiting,
            active: BTreeSet::new(),
        }
    }

    /// With no tick, the schedule's clock stands still, and none of its steps holds.
    pub fn advance(&mut self, tick: Option<Ticks>) {
        self.tick = tick;
        let Some(tick) = tick else { return };
        self.next_tick = tick + Ticks(1);
        while let Some((_, index)) = self.waiting.pop_if(|&mut (first, _)| first <= tick) {
            self.active.insert(index);
        }
        self.active
            .retain(|&index| tick < self.steps[index].time.end());
    }

    pub fn is_over(&self) -> bool {
        self.next_tick >= self.outline.ticks
    }

    /// Whether the step with this index has begun, and has not ended.
    pub fn is_active(&self, index: usize) -> bool {
        self.active.contains(&index)
    }

    /// The steps that hold in this tick, with their indices.
    pub fn active(&self) -> impl Iterator<Item = (usize, &Step)> {
        let is_running = self.tick.is_some();
        let active = self.active.iter().take_while(move |_| is_running);
        active.map(|&index| (index, &self.steps[index]))
    }

    /// The effects that hold on a node in this tick, each with the ticks since it began.
    pub fn effects_on(&self, node: NodeId) -> impl Iterator<Item = (&Effect, Ticks)> {
        let own = self
            .active()
            .filter(move |(_, step)| step.node() == Some(node));
        own.map(|(_, step)| (&step.effect, self.since_start_of(step)))
    }

    /// Of a step that holds now.
    pub fn since_start_of(&self, step: &Step) -> Ticks {
        self.tick.unwrap_or_default() - step.time.first().unwrap_or_default()
    }

    /// How many ticks after this one still belong to the outage that a link's packet meets now.
    /// Outages that touch or overlap are one.
    pub fn outage_left(&self, ends: Ends, nth: u32, now: Ms) -> Ticks {
        let mut end = self.tick.unwrap_or_default();
        let coming = self.waiting.iter().rev().map(|&(_, index)| index);
        for index in self.active.iter().copied().chain(coming) {
            let step = &self.steps[index];
            let ticks = step.time.stretch().unwrap_or_default();
            if ticks.start > end {
                break;
            }
            let is_outage = step
                .harm()
                .is_some_and(|harm| harm.outage_left(now) == Ms::NEVER);
            if is_outage && ticks.contains(&end) && step.target.covers(ends, nth) {
                end = ticks.end;
            }
        }
        end.saturating_sub(self.next_tick)
    }

    pub fn has_ended(&self) -> bool {
        self.outline.end.is_some() && self.outline.end <= self.tick
    }

    /// Whether a node is to miss this tick's step.
    pub fn pauses(&self, node: NodeId) -> bool {
        self.effects_on(node)
            .any(|(effect, elapsed)| match *effect {
                Effect::Pause => true,
                Effect::Slow { percent } => elapsed.0 * percent % 100 < percent,
                _ => false,
            })
    }

    /// The length of the trouble, as the stack chapter counts it.
    pub fn trouble(&self, timing: Timing) -> Ms {
        let bouts = self.bouts(timing);
        let lengths = bouts
            .iter()
            .fold(Ticks::ZERO, |sum, bout| sum + (bout.end - bout.start));
        let gaps = TROUBLED_GAP * bouts.len().saturating_sub(1) as u64;
        timing.time(lengths) + gaps
    }

    /// How long its last bout has lasted so far.
    pub fn recent_trouble(&self, timing: Timing) -> Ms {
        let mut bouts = self.bouts(timing).into_iter();
        let last = bouts
            .rfind(|bout| bout.start < self.next_tick)
            .unwrap_or_default();
        // An aim at wraps may strike at any time.
        let has_sparse = self
            .steps
            .iter()
            .filter_map(Step::harm)
            .any(Harm::is_sparse);
        timing.time(last.end.min(self.next_tick) - last.start) + SPARSE_TROUBLE * has_sparse.into()
    }

    /// The stretches of trouble, in order. Those with only a short gap between them are one.
    fn bouts(&self, timing: Timing) -> Vec<Range<Ticks>> {
        let troubled = |step: &Step| {
            let mut ticks = step.time.stretch().filter(|_| step.is_trouble())?;
            if step.harm().is_some_and(Harm::is_sparse) {
                ticks.end = ticks.end.min(ticks.start + timing.ticks(SPARSE_TROUBLE));
            }
            Some(ticks)
        };
        let mut stretches = Vec::from_iter(self.steps.iter().filter_map(troubled));
        stretches.sort_by_key(|ticks| ticks.start);
        let mut bouts: Vec<Range<Ticks>> = Vec::new();
        for ticks in stretches {
            match bouts.last_mut() {
                Some(bout) if ticks.start <= bout.end + timing.ticks(TROUBLED_GAP) => {
                    bout.end = bout.end.max(ticks.end)
                }
                _ => bouts.push(ticks),
            }
        }
        bouts
    }
}

/// Refuses steps that are valid one by one, but not together.
pub fn validate_schedule(steps: &[&Step]) -> Result<(), String> {
    let has = |effect: Effect| steps.iter().any(|step| step.effect == effect);
    if has(Effect::End) && has(Effect::Join) {
        return Err("a case has an `end` or a `join`, and not both".to_owned());
    }
    let has_rejoin = steps.iter().any(|step| step.is_rejoin());
    if has(Effect::End) && has_rejoin {
        return Err("a case with an `end` has no `resume` or `restart`".to_owned());
    } else if steps.iter().any(|step| step.is_timed_spoil())
        && (has_rejoin || has(Effect::End) || steps.iter().any(|step| step.is_departure()))
    {
        return Err("in a case with a `spoil` at a `tick`, nobody leaves or rejoins, and the match has no `end`".to_owned());
    }
    let number_of = |step: &&Step| {
        let ticks = step.time.stretch()?;
        Some(u64::from(step.changes()?.count) * u64::from((ticks.end - ticks.start).0))
    };
    if steps.iter().filter_map(number_of).sum::<u64>() > MAX_CHANGES {
        return Err("a case has at most 100,000 changes".to_owned());
    }
    let stretches = || steps.iter().filter_map(|step| step.time.stretch());
    let mut firsts = Vec::from_iter(stretches().map(|ticks| ticks.start));
    let mut ends = Vec::from_iter(stretches().map(|ticks| ticks.end));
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
