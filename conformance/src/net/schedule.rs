//! The faults that a case puts on the network, and how they are told.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use super::{Conditions, Fate, MAX_LATENESS_MS};
use crate::base::flow;

/// No fault reaches past this tick.
const MAX_TICK: u64 = 1_000_000;
/// The most faults that hold in one tick. Each is tried on every packet.
const MAX_AT_ONCE: usize = 10_000;
/// A pause between two faults counts as trouble, up to this long.
const TROUBLED_PAUSE_MS: u32 = 10_000;

/// What a schedule must know of the nodes' clocks.
#[derive(Clone, Copy)]
pub struct Timing {
    pub tick_ms: u32,
    pub timeout_ms: Option<u32>,
}

impl Timing {
    pub fn ticks(self, ms: u32) -> u32 {
        ms.div_ceil(self.tick_ms)
    }

    /// The longest steady delay that leaves the timeout room for faults as well.
    pub fn max_latency(self) -> u32 {
        self.timeout_ms
            .map_or(MAX_LATENESS_MS, |timeout| timeout / 8)
    }

    /// The most ticks in a row that a busy link may lose.
    pub fn longest_outage(self) -> Option<u32> {
        self.timeout_ms
            .map(|timeout| self.ticks(timeout / 2).saturating_sub(1))
    }
}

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
    /// Random faults.
    Weather {
        on: Span,
        network: Conditions,
        #[serde(default, with = "wide")]
        seed: u64,
    },
    /// No fault: the match only goes on for this long, and then until every player has confirmed
    /// `frames` frames, unless it takes over 4 ticks for each.
    Play {
        ticks: u32,
        #[serde(default, skip_serializing_if = "crate::base::is_zero")]
        frames: u32,
    },
    /// Tells the server to end the match.
    End {
        tick: u32,
    },
}

impl Step {
    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Drop(span)
            | Self::Delay(span)
            | Self::Duplicate(span)
            | Self::Corrupt(span)
            | Self::Weather { on: span, .. } => Some(span),
            Self::Play { .. } | Self::End { .. } => None,
        }
    }

    pub fn span_mut(&mut self) -> Option<&mut Span> {
        match self {
            Self::Drop(span)
            | Self::Delay(span)
            | Self::Duplicate(span)
            | Self::Corrupt(span)
            | Self::Weather { on: span, .. } => Some(span),
            Self::Play { .. } | Self::End { .. } => None,
        }
    }

    /// The first tick on which it has no more to do.
    pub fn end(&self) -> u32 {
        match *self {
            Self::Play { ticks: tick, .. } | Self::End { tick } => tick,
            _ => self.span().map_or(0, Span::end),
        }
    }

    pub fn is_fault(&self) -> bool {
        match self {
            Self::Weather { network, .. } => *network != Conditions::default(),
            _ => self.span().is_some(),
        }
    }

    pub fn frames(&self) -> u32 {
        if let Self::Play { frames, .. } = *self {
            frames
        } else {
            0
        }
    }

    pub fn validate(&self, players: usize) -> Result<(), String> {
        let span = self.span().copied().unwrap_or_default();
        if u64::from(span.first) + u64::from(span.ticks) > MAX_TICK
            || u64::from(self.end().max(self.frames())) > MAX_TICK
        {
            return Err("a match has at most 1,000,000 ticks of faults".to_owned());
        }
        if let Some(node) = span.from.max(span.to).filter(|&node| node > players) {
            return Err(format!(
                "there is no node {node}: the players are below {players}, and the server \
                 is {players}"
            ));
        }
        match (self, span.ms) {
            (_, _) if self.span().is_some() && span.ticks == 0 => {
                Err("`ticks` must be 1 or more".to_owned())
            }
            (Self::Delay(_), None) => Err("a delay needs `ms`".to_owned()),
            (Self::Delay(_) | Self::Duplicate(_), Some(ms)) if ms > MAX_LATENESS_MS => {
                Err("`ms` is at most 1000".to_owned())
            }
            (Self::Delay(_) | Self::Duplicate(_), _) => Ok(()),
            (_, Some(_)) => Err("only `delay` and `duplicate` take `ms`".to_owned()),
            (Self::Weather { network, .. }, _) => network.validate(),
            _ => Ok(()),
        }
    }

    /// With fewer players, the server's number falls too.
    pub fn fit(&mut self, players: usize) {
        if let Some(span) = self.span_mut() {
            (span.from, span.to) = (
                span.from.map(|node| node.min(players)),
                span.to.map(|node| node.min(players)),
            );
        }
    }

    /// The same fault without the first half of its ticks, or without the first one.
    pub fn with_later_start(&self) -> Vec<Step> {
        let cut = |ticks: u32| {
            let mut step = self.clone();
            let span = step.span_mut().filter(|span| span.ticks > 1)?;
            (span.first, span.ticks) = (span.first + ticks, span.ticks - ticks);
            Some(step)
        };
        let half = self.span().map_or(0, |span| span.ticks / 2);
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

    /// Such as "drop the server's packets to player 1 at ticks 3 to 5".
    pub fn tell(&self, players: usize) -> String {
        let span = self.span().copied().unwrap_or_default();
        let noun = span
            .nth
            .map_or("packets".to_owned(), |nth| format!("packet {}", nth + 1));
        let whose = span.from.map_or(format!("everyone's {noun}"), |from| {
            format!("{}'s {noun}", node_name(from, players))
        });
        let to = span
            .to
            .map(|to| format!(" to {}", node_name(to, players)))
            .unwrap_or_default();
        let when = if span.ticks == 1 {
            format!("tick {}", span.first)
        } else {
            format!("ticks {} to {}", span.first, span.end().saturating_sub(1))
        };
        let (which, ms) = (format!("{whose}{to} at {when}"), span.ms.unwrap_or(0));
        match self {
            Self::Drop(_) => format!("drop {which}"),
            Self::Delay(_) => format!("delay {which} by {ms} ms"),
            Self::Duplicate(_) => format!("repeat {which} after {ms} ms"),
            Self::Corrupt(_) => format!("corrupt {which}"),
            Self::Weather { network, .. } => {
                format!("put {which} through {}", flow(network))
            }
            Self::Play { ticks, frames: 0 } => format!("play for {ticks} ticks"),
            Self::Play { ticks, frames } => format!("play for {ticks} ticks and {frames} frames"),
            Self::End { tick } => format!("end the match at tick {tick}"),
        }
    }
}

pub fn refuse_too_many_at_once<'a>(steps: impl Iterator<Item = &'a Step>) -> Result<(), String> {
    let spans = steps.filter_map(Step::span);
    let (mut firsts, mut ends): (Vec<u32>, Vec<u32>) =
        spans.map(|span| (span.first, span.end())).unzip();
    firsts.sort_unstable();
    ends.sort_unstable();
    match firsts
        .iter()
        .skip(MAX_AT_ONCE)
        .zip(ends)
        .find(|&(&first, end)| first < end)
    {
        Some((tick, _)) => Err(format!(
            "over 10,000 faults hold in tick {tick}; a repeated fault hits the same ticks again"
        )),
        None => Ok(()),
    }
}

/// The length of the trouble, as the stack chapter counts it.
pub fn trouble_ticks(schedule: &[Arc<Step>], timing: Timing) -> u64 {
    let mut spans: Vec<&Span> = schedule.iter().filter_map(|step| step.span()).collect();
    spans.sort_by_key(|span| span.first);
    let (mut trouble, mut reached) = (0, spans.first().map_or(0, |span| span.first));
    for span in spans {
        let pause = span
            .first
            .saturating_sub(reached)
            .min(timing.ticks(TROUBLED_PAUSE_MS));
        trouble += u64::from(pause + span.end().saturating_sub(reached.max(span.first)));
        reached = reached.max(span.end());
    }
    trouble
}

pub fn node_name(node: usize, players: usize) -> String {
    if node == players {
        "the server".to_owned()
    } else {
        format!("player {node}")
    }
}
