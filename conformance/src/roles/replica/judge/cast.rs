//! The nodes of a match: what each is asked to do, and what it last showed.

use std::ops::{Index, IndexMut};

use super::entities::Entities;
use crate::base::clip;
use crate::net::{Network, NodeId, Roster};

/// The most characters of an id in a report.
pub const ID_WIDTH: usize = 40;

#[derive(Clone, Default)]
pub struct Member {
    pub is_present: bool,
    pub shown: Entities,
    pub own: Option<String>,
    /// Whether it was there at the last agreement.
    pub is_settled: bool,
    /// Whether it is offered an action, and how many it has taken.
    pub is_offered: bool,
    pub taken: u64,
}

pub struct Cast {
    pub roster: Roster,
    members: Vec<Member>,
}

impl Cast {
    pub fn new(roster: Roster) -> Self {
        let members = roster.for_each(Member::default());
        Self { roster, members }
    }

    pub fn note_presence(&mut self, network: &Network) {
        for node in self.roster.nodes() {
            self[node].is_present = network.is_present(node);
        }
    }

    pub fn server(&self) -> NodeId {
        self.roster.server()
    }

    /// The server's entities.
    pub fn real(&self) -> &Entities {
        &self[self.server()].shown
    }

    /// The players that are present.
    pub fn players(&self) -> impl Iterator<Item = (NodeId, &Member)> {
        let players = self
            .roster
            .all_players()
            .map(|player| (player, &self[player]));
        players.filter(|(_, member)| member.is_present)
    }

    /// Those, and then the server.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Member)> {
        self.players()
            .chain([(self.server(), &self[self.server()])])
    }

    /// Each player that is present and has an avatar, with that avatar's id.
    pub fn movers(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.players()
            .filter_map(|(player, member)| Some((player, member.own.as_deref()?)))
    }

    /// An id may pass from a player who has left to one who is present.
    pub fn owner(&self, id: &str) -> Option<NodeId> {
        let owners = self
            .roster
            .all_players()
            .filter(|&player| self[player].own.as_deref() == Some(id));
        owners.max_by_key(|&player| (self[player].is_present, self[player].taken))
    }

    pub fn settle(&mut self) {
        for member in &mut self.members {
            member.is_settled = member.is_present;
        }
    }

    pub fn name(&self, node: NodeId) -> String {
        self.roster.name(node)
    }

    /// An avatar as a node would speak of it: "its own avatar", "player 1", or else its id.
    pub fn avatar_name(&self, id: &str, node: NodeId) -> String {
        match self.owner(id) {
            Some(owner) if owner == node => "its own avatar".to_owned(),
            Some(owner) => self.name(owner),
            None => format!("the avatar `{}`", clip(id, ID_WIDTH)),
        }
    }
}

impl Index<NodeId> for Cast {
    type Output = Member;

    fn index(&self, node: NodeId) -> &Member {
        &self.members[node]
    }
}

impl IndexMut<NodeId> for Cast {
    fn index_mut(&mut self, node: NodeId) -> &mut Member {
        &mut self.members[node]
    }
}
