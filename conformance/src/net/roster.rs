//! The nodes of a match.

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

impl Roster {
    /// One more than the highest number that a node may have.
    pub fn bound(self) -> usize {
        self.players + 1 + self.spectators
    }

    pub fn has(self, node: usize) -> bool {
        node < self.bound() && (self.has_server || !self.is_server(node))
    }

    pub fn nodes(self) -> impl Iterator<Item = usize> {
        (0..self.bound()).filter(move |&node| self.has(node))
    }

    pub fn is_server(self, node: usize) -> bool {
        node == self.players
    }

    /// Whether a match may depend on this node.
    pub fn is_host(self, node: usize) -> bool {
        node == 0 || self.is_server(node)
    }

    /// The node that takes this one's part in a smaller match.
    pub fn stand_in(self, node: usize, smaller: Roster) -> usize {
        match node.checked_sub(self.players) {
            None => node.min(smaller.players - 1),
            Some(past) => smaller.players + past.min(smaller.spectators),
        }
    }
}

pub fn node_name(node: usize, players: usize) -> String {
    if node < players {
        format!("player {node}")
    } else if node == players {
        "the server".to_owned()
    } else {
        format!("spectator {node}")
    }
}
