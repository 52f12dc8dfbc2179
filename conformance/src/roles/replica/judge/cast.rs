//! The nodes of a match: what each is asked to do, and what it last showed.

use std::ops::{Index, IndexMut};

use super::entities::Entities;
use crate::base::clip;
use crate::net::{Ms, Network, NodeId, Roster, Standing, Turn, Way};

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
    /// How many of those were lost in a rejoin.
    pub forgiven: u64,
    /// Whether it has been away since the last agreement, in netcode that rejoins.
    pub is_returning: bool,
    /// The avatars that were its own before it was away.
    pub former: Vec<String>,
    /// What a disconnect in its last reply amounts to.
    pub disconnect: Option<Standing>,
    /// When it disconnected for good.
    pub quit_at: Option<Ms>,
}

impl Member {
    pub fn has_owned(&self, id: &str) -> bool {
        self.own.iter().chain(&self.former).any(|own| own == id)
    }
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

    /// Whether an avatar is that of a player who has disconnected.
    pub fn is_abandoned(&self, id: &str) -> bool {
        let is_of_a_quitter = |member: &Member| member.quit_at.is_some() && member.has_owned(id);
        self.members.iter().any(is_of_a_quitter) && self.movers().all(|(_, own)| own != id)
    }

    /// The most actions that an avatar may have done. A rejoiner may be given any avatar before it says so.
    pub fn most_actions(&self, id: &str) -> u64 {
        let is_anothers = self
            .players()
            .any(|(_, member)| !member.is_returning && member.own.as_deref() == Some(id));
        let returning = self
            .members
            .iter()
            .filter(|member| member.is_returning && !is_anothers);
        let owner = self.owner(id).map(|owner| &self[owner]);
        returning
            .chain(owner)
            .map(|member| member.taken)
            .max()
            .unwrap_or(0)
    }

    /// How many actions the server counts for a player's avatar.
    pub fn actions_done(&self, player: NodeId) -> u64 {
        let avatar = self[player]
            .own
            .as_deref()
            .and_then(|id| self.real().get(id));
        avatar.and_then(|avatar| avatar.actions).unwrap_or(0)
    }

    pub fn turn(&mut self, player: NodeId, turn: Turn, network: &Network) {
        let member = &mut self[player];
        member.is_settled = false;
        member.is_returning = network.absences.takes_rejoins();
        let own = member
            .own
            .clone()
            .filter(|own| !member.former.contains(own));
        member.former.extend(own);
        if let Turn::Rejoin(way) = turn {
            member.disconnect = None;
            if way == Way::Restart {
                member.own = None;
                member.shown = Entities::default();
            }
        }
    }

    pub fn settle(&mut self) {
        for node in self.roster.nodes() {
            let done = self.actions_done(node);
            let member = &mut self[node];
            member.is_settled = member.is_present;
            if member.is_returning && member.is_present {
                member.is_returning = false;
                member.forgiven = member.taken.saturating_sub(done);
            }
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
