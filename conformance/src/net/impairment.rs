//! The network that a user asks for with flags.

use super::{Conditions, Ends, Harm, NodeId, RecordedLink, Roster, Span, Step};
use crate::base::Random;

/// Packets go down from the server, and up from every other node. With no server, player 0 takes its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

/// The recorded links to play.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traces {
    pub both: Option<RecordedLink>,
    pub up: Option<RecordedLink>,
    pub down: Option<RecordedLink>,
}

/// Conditions, and the links that they hold on. `None` stands for every node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impairment {
    pub conditions: Conditions,
    pub traces: Traces,
    pub from: Option<NodeId>,
    pub to: Option<NodeId>,
}

impl Traces {
    fn only(&self, direction: Direction) -> Option<Harm> {
        let trace = match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        };
        trace.clone().map(|times| Harm::Trace { times })
    }

    /// The same part of each, since two directions are often recorded together.
    fn excerpt(&self, ms: u32, rng: &mut Random) -> Self {
        let all = [&self.both, &self.up, &self.down].into_iter().flatten();
        let Some(longest) = all.map(RecordedLink::length_ms).max() else {
            return Self::default();
        };
        let start = rng.range(0..=longest - 1);
        let excerpt = |trace: &RecordedLink| trace.excerpt(start, ms);
        Self {
            both: self.both.as_ref().map(excerpt),
            up: self.up.as_ref().map(excerpt),
            down: self.down.as_ref().map(excerpt),
        }
    }
}

/// The node whose packets go down.
fn hub(roster: Roster) -> NodeId {
    match roster.has_server {
        true => roster.server(),
        false => NodeId(0),
    }
}

impl Impairment {
    /// What it does in both directions.
    fn harms(&self, seed: u64) -> Vec<Harm> {
        let mut harms = vec![Harm::Weather {
            network: self.conditions,
            seed,
        }];
        harms.extend(self.traces.both.clone().map(|times| Harm::Trace { times }));
        harms
    }

    /// What it does to one link.
    pub fn harms_on(&self, ends: Ends, direction: Direction, seed: u64) -> Vec<Harm> {
        let is_named = self.from.is_none_or(|node| node == ends.from)
            && self.to.is_none_or(|node| node == ends.to);
        if !is_named {
            return Vec::new();
        }
        let mut harms = self.harms(seed);
        harms.extend(self.traces.only(direction));
        harms
    }

    /// The steps that put it on a stretch of a match.
    pub fn steps(&self, roster: Roster, first: u32, ticks: u32, seed: u64) -> Vec<Step> {
        let number = |node: Option<NodeId>| node.map(|node| node.0);
        let span = |from| Span::lasting(first, ticks).on(number(from), number(self.to));
        let harms = self.harms(seed).into_iter();
        let mut steps = Vec::from_iter(harms.map(|harm| span(self.from).harmed_by(harm)));
        for sender in roster.nodes() {
            let is_named = self.from.is_none_or(|node| node == sender) && self.to != Some(sender);
            let direction = match sender == hub(roster) {
                true => Direction::Down,
                false => Direction::Up,
            };
            if is_named && let Some(trace) = self.traces.only(direction) {
                steps.push(span(Some(sender)).harmed_by(trace));
            }
        }
        steps
    }

    /// The same with any part of its traces, small enough to be saved with a failure.
    pub fn excerpt(&self, ms: u32, rng: &mut Random) -> Self {
        Self {
            traces: self.traces.excerpt(ms, rng),
            ..*self
        }
    }

    /// Refuses a trace for a direction that `--from` and `--to` leave out.
    pub fn validate_directions(&self, hub: NodeId, has_peers: bool) -> Result<(), String> {
        let sends_up = self.from != Some(hub) && (has_peers || self.to.is_none_or(|to| to == hub));
        let sends_down = self.from.is_none_or(|from| from == hub) && self.to != Some(hub);
        let idle_flag = if self.traces.up.is_some() && !sends_up {
            "--trace-up"
        } else if self.traces.down.is_some() && !sends_down {
            "--trace-down"
        } else {
            return Ok(());
        };
        Err(format!(
            "{idle_flag} does nothing, since --from and --to name only links in the other direction"
        ))
    }

    /// The highest node that it names.
    pub fn last_node(&self) -> Option<NodeId> {
        self.from.max(self.to)
    }

    /// Refuses ends that no link of a match has.
    pub fn validate_ends(&self, roster: Roster) -> Result<(), String> {
        let players = roster.players;
        for (flag, node) in [("--from", self.from), ("--to", self.to)] {
            if let Some(node) = node.filter(|&node| !roster.has(node)) {
                let server = if roster.has_server {
                    format!("the server is {players}")
                } else {
                    "there is no server".to_owned()
                };
                return Err(format!(
                    "{flag} {node} names no node: the players are below {players}, and {server}"
                ));
            }
        }
        if self.from.is_some() && self.from == self.to {
            return Err("--from and --to name one node, which sends nothing to itself".to_owned());
        }
        self.validate_directions(hub(roster), !roster.has_server)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(text: &str) -> Option<RecordedLink> {
        Some(text.to_owned().try_into().unwrap())
    }

    #[test]
    fn with_no_server_player_0_sends_down_and_the_others_up() {
        let impairment = Impairment {
            traces: Traces {
                both: None,
                up: link("1"),
                down: link("2"),
            },
            ..Impairment::default()
        };
        let roster = Roster {
            players: 3,
            has_server: false,
            spectators: 0,
        };
        let expected = [(0, "2"), (1, "1"), (2, "1")].map(|(sender, text)| {
            let times = link(text).unwrap();
            let span = Span::lasting(0, 9).on(Some(sender), None);
            span.harmed_by(Harm::Trace { times })
        });
        assert_eq!(impairment.steps(roster, 0, 9, 1)[1..], expected);
    }

    #[test]
    fn both_directions_are_cut_at_the_same_time() {
        let traces = Traces {
            both: None,
            up: link("700@1 1000@2"),
            down: link("700@1 1000@2"),
        };
        let excerpt = traces.excerpt(1000, &mut Random::new(1));
        assert_ne!(excerpt.up, traces.up);
        assert_eq!(excerpt.up, excerpt.down);
    }
}
