//! The network that a user asks for with flags.

use super::{Conditions, Ends, Harm, NodeId, RecordedLink, Roster, Span, Step};
use crate::base::Random;

/// Conditions, and the links that they hold on. `None` stands for every node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impairment {
    pub conditions: Conditions,
    pub trace: Option<RecordedLink>,
    pub from: Option<NodeId>,
    pub to: Option<NodeId>,
}

impl Impairment {
    fn harms(&self, seed: u64) -> Vec<Harm> {
        let mut harms = vec![Harm::Weather {
            network: self.conditions,
            seed,
        }];
        harms.extend(self.trace.clone().map(|times| Harm::Trace { times }));
        harms
    }

    /// What it does to one link.
    pub fn harms_on(&self, ends: Ends, seed: u64) -> Vec<Harm> {
        let is_named = self.from.is_none_or(|node| node == ends.from)
            && self.to.is_none_or(|node| node == ends.to);
        if is_named {
            self.harms(seed)
        } else {
            Vec::new()
        }
    }

    /// The steps that put it on a stretch of a match.
    pub fn steps(&self, first: u32, ticks: u32, seed: u64) -> Vec<Step> {
        let number = |node: Option<NodeId>| node.map(|node| node.0);
        let span = Span::lasting(first, ticks).on(number(self.from), number(self.to));
        self.harms(seed)
            .into_iter()
            .map(|harm| span.harmed_by(harm))
            .collect()
    }

    /// The same with any part of its trace, small enough to be saved with a failure.
    pub fn excerpt(&self, ms: u32, rng: &mut Random) -> Self {
        let excerpt =
            |trace: &RecordedLink| trace.excerpt(rng.range(0..=trace.length_ms() - 1), ms);
        Self {
            trace: self.trace.as_ref().map(excerpt),
            ..*self
        }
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
        Ok(())
    }
}
