//! Which nodes are joined to which, directly or through others.

use crate::net::{Ends, NodeId, Roster};

#[derive(Clone)]
pub struct Reach {
    roster: Roster,
    /// For each node, a bit for each node that it is joined to.
    reached: Vec<u32>,
}

fn bit(node: NodeId) -> u32 {
    1 << node.0
}

impl Reach {
    pub fn new(roster: Roster) -> Self {
        assert!(roster.bound() <= u32::BITS as usize);
        let reached = roster.for_each(0);
        Self { roster, reached }
    }

    /// In one direction.
    pub fn join(&mut self, Ends { from, to }: Ends) {
        let gained = self.reached[to] | bit(to);
        for node in self.roster.nodes() {
            if node == from || self.reached[node] & bit(from) != 0 {
                self.reached[node] |= gained;
            }
        }
    }

    pub fn leaves(&self, node: NodeId) -> bool {
        self.reached[node] != 0
    }

    pub fn enters(&self, node: NodeId) -> bool {
        self.reached.iter().any(|reached| reached & bit(node) != 0)
    }

    /// Two players of whom the first does not reach the second. A lone player must reach itself.
    pub fn gap(&self) -> Option<Ends> {
        let players = self.roster.all_players();
        let mut pairs = players
            .clone()
            .flat_map(|from| players.clone().map(move |to| Ends::new(from, to)));
        pairs.find(|&Ends { from, to }| {
            (from != to || self.roster.players == 1) && self.reached[from] & bit(to) == 0
        })
    }
}
