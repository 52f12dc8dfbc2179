//! The nodes of a match.

use super::NodeId;

/// The most players and spectators, together, in a match.
pub const MAX_SEATED: usize = 16;

/// Players come first. The next number is the server's, whether or not there is one, and the
/// spectators follow.
#[derive(Clone, Copy, Debug)]
pub struct Roster {
    pub players: usize,
    pub has_server: bool,
    pub spectators: usize,
}

/// The ends of a *link*, which is one direction between two nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ends {
    pub from: NodeId,
    pub to: NodeId,
}

impl Ends {
    pub fn new(from: NodeId, to: NodeId) -> Self {
        Self { from, to }
    }

    pub fn back(self) -> Self {
        Self::new(self.to, self.from)
    }
}

impl Roster {
    /// One more than the highest number that a node may have.
    pub fn bound(self) -> usize {
        self.players + 1 + self.spectators
    }

    /// A list to index by node.
    pub fn for_each<T: Clone>(self, value: T) -> Vec<T> {
        vec![value; self.bound()]
    }

    pub fn has(self, node: NodeId) -> bool {
        node.0 < self.bound() && (self.has_server || !self.is_server(node))
    }

    pub fn nodes(self) -> impl Iterator<Item = NodeId> + Clone {
        (0..self.bound())
            .map(NodeId)
            .filter(move |&node| self.has(node))
    }

    pub fn all_players(self) -> impl Iterator<Item = NodeId> + Clone {
        (0..self.players).map(NodeId)
    }

    pub fn server(self) -> NodeId {
        NodeId(self.players)
    }

    pub fn is_player(self, node: NodeId) -> bool {
        node.0 < self.players
    }

    pub fn is_server(self, node: NodeId) -> bool {
        node == self.server()
    }

    /// The nodes that a match may depend on.
    pub fn hosts(self) -> [NodeId; 2] {
        [NodeId(0), self.server()]
    }

    /// The node that takes this one's part in a smaller match.
    pub fn stand_in(self, node: NodeId, smaller: Roster) -> NodeId {
        NodeId(match node.0.checked_sub(self.players) {
            None => node.0.min(smaller.players - 1),
            Some(past) => smaller.players + past.min(smaller.spectators),
        })
    }

    pub fn name(self, node: NodeId) -> String {
        if self.is_player(node) {
            format!("player {node}")
        } else if self.is_server(node) {
            "the server".to_owned()
        } else {
            format!("spectator {node}")
        }
    }
}
