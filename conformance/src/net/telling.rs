//! A schedule's steps in words.

use super::{Step, node_name};
use crate::base::{clip, flow};

pub fn direction_name(direction: i8) -> &'static str {
    if direction > 0 { "right" } else { "left" }
}

impl Step {
    /// Such as "drop the server's packets to player 1 at ticks 3 to 5".
    pub fn tell(&self, players: usize) -> String {
        let when = match self.stretch() {
            Some(ticks) if ticks.len() > 1 => format!("ticks {} to {}", ticks.start, ticks.end - 1),
            _ => format!("tick {}", self.end().saturating_sub(1)),
        };
        self.tell_at(players, &when)
    }

    /// The same, with other words for its time.
    pub fn tell_at(&self, players: usize, when: &str) -> String {
        let name = |node| node_name(node, players);
        let packets = |noun: &str, from: Option<usize>, to: Option<usize>| {
            let whose = from.map_or("everyone".to_owned(), name);
            let to = to.map(|to| format!(" to {}", name(to)));
            format!("{whose}'s {noun}{}", to.unwrap_or_default())
        };
        let span = self.span().copied().unwrap_or_default();
        let noun = span.nth.map(|nth| format!("packet {}", u64::from(nth) + 1));
        let noun = noun.as_deref().unwrap_or("packets");
        let which = format!("{} at {when}", packets(noun, span.from, span.to));
        let (who, late) = (name(self.node().unwrap_or(0)), span.ms.unwrap_or(0));
        match *self {
            Self::Drop(_) => format!("drop {which}"),
            Self::Delay(_) => format!("delay {which} by {late} ms"),
            Self::Duplicate(_) => format!("repeat {which} after {late} ms"),
            Self::Corrupt(_) => format!("corrupt {which}"),
            Self::Damage { on, .. } => format!(
                "send damaged copies of {} at {when}",
                packets("packets", on.from, on.to)
            ),
            Self::Inject {
                from,
                to,
                ref packet,
                ..
            } => format!(
                "give {} the datagram \"{}\", as from {}, at {when}",
                name(to),
                clip(&packet.to_string(), 200),
                name(from)
            ),
            Self::Weather { network, .. } => format!("put {which} through {}", flow(&network)),
            Self::Trace { .. } => format!("put {which} through a recorded link"),
            Self::Latency { from, to, ms } => {
                format!("{} take {ms} ms", packets("packets", from, to))
            }
            Self::Play { ticks, frames: 0 } => format!("play for {ticks} ticks"),
            Self::Play { ticks, frames } => format!("play for {ticks} ticks and {frames} frames"),
            Self::Linger { frames: 0, ms } => format!("play on for {ms} ms after recovery"),
            Self::Linger { frames, ms: 0 } => format!("play on for {frames} frames after recovery"),
            Self::Linger { frames, ms } => {
                format!("play on for {ms} ms and {frames} frames after recovery")
            }
            Self::End { tick } => format!("end the match at tick {tick}"),
            Self::Hold { takes: None, .. } => format!("{who} holds its input at {when}"),
            Self::Hold {
                takes: Some(takes), ..
            } => {
                format!("{who} holds each input for {takes} takes at {when}")
            }
            Self::Idle { .. } => format!("{who} presses nothing at {when}"),
            Self::Pause { .. } => format!("{who} pauses at {when}"),
            Self::Slow { percent, .. } => format!("{who} misses {percent}% of {when}"),
            Self::Leave { .. } => format!("{who} leaves at {when}"),
            Self::Vanish { .. } => format!("{who} vanishes at {when}"),
            Self::Join { .. } => format!("{who} joins at {when}"),
            Self::Move { direction, tap, .. } => {
                let verb = if tap.is_some() { "taps" } else { "holds" };
                format!("{who} {verb} {} at {when}", direction_name(direction))
            }
            Self::Act { .. } => format!("{who} acts at {when}"),
            Self::Push { .. } => format!("push {who} at {when}"),
            Self::Rest { tick } => format!("come to rest before tick {tick}"),
            Self::Hurry { .. } => format!("{who} doubles its clock"),
        }
    }
}
