//! The steps of a match's schedule: what its network does, and what its people do.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use super::{Conditions, Fate, RecordedLink};
use crate::base::{Hex, is_zero};

/// The largest share of its steps that a slow node misses.
pub const MAX_SLOW_PERCENT: u32 = 75;

/// Some of the packets on some of the links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// Every node, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<usize>,
    /// The packets sent in `ticks` ticks, starting with tick `first`.
    pub first: u32,
    pub ticks: u32,
    /// Only this one of the packets that a link carries in a tick, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<u32>,
    /// How late a packet, or its copy, is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u32>,
}

impl Span {
    pub fn on(self, from: Option<usize>, to: Option<usize>) -> Self {
        Self { from, to, ..self }
    }

    pub fn during(mut self, first: u32, ticks: u32) -> Self {
        (self.first, self.ticks) = (first, ticks);
        self
    }

    pub fn late_by(self, ms: Option<u32>) -> Self {
        Self { ms, ..self }
    }

    pub fn only(mut self, nth: u32) -> Self {
        self.nth = Some(nth);
        self
    }

    pub fn end(&self) -> u32 {
        self.first + self.ticks
    }

    pub fn covers(&self, from: usize, to: usize, tick: u32, nth: u32) -> bool {
        (self.first..self.end()).contains(&tick)
            && self.from.is_none_or(|node| node == from)
            && self.to.is_none_or(|node| node == to)
            && self.nth.is_none_or(|only| only == nth)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Drop(Span),
    Delay(Span),
    Duplicate(Span),
    Corrupt(Span),
    /// Before its packets, a node gets `count` damaged ones in each step. Their first `keep` bytes
    /// are mostly left alone. The span is of arrivals, and its `nth` picks one of the `count`.
    Damage {
        on: Span,
        count: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        keep: usize,
        #[serde(default, with = "wide")]
        seed: u64,
    },
    /// Before its packets, a node gets this one.
    Inject {
        from: usize,
        to: usize,
        tick: u32,
        packet: Hex,
    },
    /// Random faults.
    Weather {
        on: Span,
        network: Conditions,
        #[serde(default, with = "wide")]
        seed: u64,
    },
    /// A recorded link, whose time counts from the first tick of the span.
    Trace {
        on: Span,
        times: RecordedLink,
    },
    /// No fault: these links have at least this steady delay, for the whole match.
    Latency {
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<usize>,
        ms: u32,
    },
    /// No fault: the match only goes on for this long, and then until every player has confirmed
    /// `frames` frames, unless it takes over 4 ticks for each.
    Play {
        ticks: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        frames: u32,
    },
    /// After recovery the match goes on for this long and for this many frames.
    Linger {
        #[serde(default, skip_serializing_if = "is_zero")]
        frames: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        ms: u32,
    },
    /// Tells the server to end the match.
    End {
        tick: u32,
    },
    /// A player is offered each token until it has taken it `takes` times, or else throughout.
    Hold {
        node: usize,
        first: u32,
        ticks: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        takes: Option<u32>,
    },
    /// A player presses nothing.
    Idle {
        node: usize,
        first: u32,
        ticks: u32,
    },
    /// A node gets no steps.
    Pause {
        node: usize,
        first: u32,
        ticks: u32,
    },
    /// A node misses this share of its steps, evenly.
    Slow {
        node: usize,
        percent: u32,
        first: u32,
        ticks: u32,
    },
    /// A node is told that this step is its last.
    Leave {
        node: usize,
        tick: u32,
    },
    /// A node gets no more steps.
    Vanish {
        node: usize,
        tick: u32,
    },
    /// A node gets no step before this tick.
    Join {
        node: usize,
        tick: u32,
    },
    /// A player holds a direction, or with `tap`, presses and releases it for so many ticks each.
    Move {
        node: usize,
        direction: i8,
        first: u32,
        ticks: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        tap: Option<u32>,
    },
    /// A player is offered an action in the first tick, and four times a second from then on.
    Act {
        node: usize,
        first: u32,
        ticks: u32,
    },
    /// The server is told to move a player's avatar.
    Push {
        node: usize,
        tick: u32,
    },
    /// A leg ends before this tick. The schedule's clock stops until the players agree.
    Rest {
        tick: u32,
    },
    /// At the end, a player's clock and steps run at double rate.
    Hurry {
        node: usize,
    },
}

impl Step {
    /// The packets that it harms.
    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Drop(span)
            | Self::Delay(span)
            | Self::Duplicate(span)
            | Self::Corrupt(span)
            | Self::Damage { on: span, .. }
            | Self::Weather { on: span, .. }
            | Self::Trace { on: span, .. } => Some(span),
            _ => None,
        }
    }

    /// The packets of which it loses every one.
    pub fn outage(&self) -> Option<&Span> {
        match self {
            Self::Drop(span) => Some(span),
            Self::Weather { on, network, .. } if network.loss >= 1.0 => Some(on),
            _ => None,
        }
    }

    /// The first tick and the length of a step that holds for a stretch of time.
    pub fn stretch_mut(&mut self) -> Option<(&mut u32, &mut u32)> {
        match self {
            Self::Drop(span)
            | Self::Delay(span)
            | Self::Duplicate(span)
            | Self::Corrupt(span)
            | Self::Damage { on: span, .. }
            | Self::Weather { on: span, .. }
            | Self::Trace { on: span, .. } => Some((&mut span.first, &mut span.ticks)),
            Self::Hold { first, ticks, .. }
            | Self::Idle { first, ticks, .. }
            | Self::Move { first, ticks, .. }
            | Self::Act { first, ticks, .. }
            | Self::Pause { first, ticks, .. }
            | Self::Slow { first, ticks, .. } => Some((first, ticks)),
            _ => None,
        }
    }

    /// The ticks of a step that holds for a stretch of time.
    pub fn stretch(&self) -> Option<Range<u32>> {
        let (first, ticks) = match *self {
            Self::Hold { first, ticks, .. }
            | Self::Idle { first, ticks, .. }
            | Self::Move { first, ticks, .. }
            | Self::Act { first, ticks, .. }
            | Self::Pause { first, ticks, .. }
            | Self::Slow { first, ticks, .. } => (first, ticks),
            Self::Inject { tick, .. } => (tick, 1),
            _ => self.span().map(|span| (span.first, span.ticks))?,
        };
        Some(first..first.saturating_add(ticks))
    }

    /// The first tick on which it has no more to do.
    pub fn end(&self) -> u32 {
        match *self {
            Self::Play { ticks: tick, .. } | Self::End { tick } | Self::Rest { tick } => tick,
            Self::Leave { tick, .. }
            | Self::Vanish { tick, .. }
            | Self::Join { tick, .. }
            | Self::Push { tick, .. } => tick.saturating_add(1),
            _ => self.stretch().map_or(0, |ticks| ticks.end),
        }
    }

    /// Whether it harms packets.
    pub fn is_fault(&self) -> bool {
        match self {
            Self::Weather { network, .. } => *network != Conditions::default(),
            _ => self.span().is_some(),
        }
    }

    pub fn is_fuzz(&self) -> bool {
        matches!(self, Self::Damage { .. } | Self::Inject { .. })
    }

    pub fn is_about_avatars(&self) -> bool {
        matches!(
            self,
            Self::Move { .. }
                | Self::Act { .. }
                | Self::Push { .. }
                | Self::Rest { .. }
                | Self::Hurry { .. }
        )
    }

    /// The tick at which it begins, if it has one.
    pub fn first_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Inject { tick, .. }
            | Self::End { tick }
            | Self::Leave { tick, .. }
            | Self::Vanish { tick, .. }
            | Self::Join { tick, .. }
            | Self::Push { tick, .. }
            | Self::Rest { tick } => Some(tick),
            _ => self.stretch_mut().map(|(first, _)| first),
        }
    }

    pub fn misses_steps(&self) -> bool {
        matches!(self, Self::Pause { .. } | Self::Slow { .. })
    }

    /// The node that it is about, unless it is about links.
    pub fn node(&self) -> Option<usize> {
        match *self {
            Self::Hold { node, .. }
            | Self::Idle { node, .. }
            | Self::Pause { node, .. }
            | Self::Slow { node, .. }
            | Self::Leave { node, .. }
            | Self::Vanish { node, .. }
            | Self::Join { node, .. }
            | Self::Move { node, .. }
            | Self::Act { node, .. }
            | Self::Push { node, .. }
            | Self::Hurry { node } => Some(node),
            _ => None,
        }
    }

    /// Gives each node that it names another number.
    pub fn renumber(&mut self, mut number: impl FnMut(usize) -> usize) {
        let ends = match self {
            Self::Drop(span)
            | Self::Delay(span)
            | Self::Duplicate(span)
            | Self::Corrupt(span)
            | Self::Damage { on: span, .. }
            | Self::Weather { on: span, .. }
            | Self::Trace { on: span, .. } => [span.from.as_mut(), span.to.as_mut()],
            Self::Latency { from, to, .. } => [from.as_mut(), to.as_mut()],
            Self::Inject { from, to, .. } => [Some(from), Some(to)],
            Self::Hold { node, .. }
            | Self::Idle { node, .. }
            | Self::Pause { node, .. }
            | Self::Slow { node, .. }
            | Self::Leave { node, .. }
            | Self::Vanish { node, .. }
            | Self::Join { node, .. }
            | Self::Move { node, .. }
            | Self::Act { node, .. }
            | Self::Push { node, .. }
            | Self::Hurry { node } => [Some(node), None],
            Self::Play { .. } | Self::Linger { .. } | Self::End { .. } | Self::Rest { .. } => {
                [None, None]
            }
        };
        for node in ends.into_iter().flatten() {
            *node = number(*node);
        }
    }

    /// The same step without the first half of its ticks, or without the first one.
    pub fn with_later_start(&self) -> Vec<Step> {
        let cut = |cut: u32| {
            let mut step = self.clone();
            let (first, ticks) = step.stretch_mut().filter(|(_, ticks)| **ticks > 1)?;
            (*first, *ticks) = (*first + cut, *ticks - cut);
            Some(step)
        };
        let half = self.stretch().map_or(0, |ticks| ticks.len() as u32 / 2);
        [half, half / 4 + 1, 1]
            .into_iter()
            .filter_map(cut)
            .collect()
    }

    /// The steps that give one packet this fate.
    pub fn spelling(fate: Fate, span: Span) -> impl Iterator<Item = Step> {
        let steps = [
            fate.lost.then_some(Self::Drop(span)),
            (!fate.lost && fate.delay_ms > 0)
                .then_some(Self::Delay(span.late_by(Some(fate.delay_ms)))),
            (!fate.lost && fate.copy_after_ms.is_some())
                .then_some(Self::Duplicate(span.late_by(fate.copy_after_ms))),
            (!fate.lost && fate.corrupt).then_some(Self::Corrupt(span)),
        ];
        steps.into_iter().flatten()
    }
}
