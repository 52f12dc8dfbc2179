//! The nodes of a match: what each is asked to do, and what it last showed.

use std::ops::{Index, IndexMut};

use crate::base::{Random, clip};
use crate::net::node_name;
use crate::roles::replica::Avatar;

const LATEST_CLOCK: u32 = 600_000;

#[derive(Default)]
pub struct Member {
    /// What its clock is ahead of the match's by.
    pub clock: u64,
    pub is_present: bool,
    pub shown: Vec<Avatar>,
    pub own: Option<String>,
    /// Whether it was there at the last agreement.
    pub is_settled: bool,
    /// Whether it is offered an action, and how many it has taken.
    pub is_offered: bool,
    pub taken: u64,
}

impl Member {
    pub fn find(&self, id: &str) -> Option<&Avatar> {
        self.shown.iter().find(|avatar| avatar.id == id)
    }
}

/// The players, and then the server.
pub struct Cast(Vec<Member>);

impl Cast {
    pub fn new(players: usize, seed: u64) -> Self {
        let mut rng = Random::new(seed);
        let member = |_| Member {
            clock: rng.range(0..=LATEST_CLOCK).into(),
            ..Member::default()
        };
        Self((0..=players).map(member).collect())
    }

    /// The server's number, which is also how many players there are.
    pub fn server(&self) -> usize {
        self.0.len() - 1
    }

    pub fn players(&self) -> impl Iterator<Item = (usize, &Member)> {
        let players = self.0[..self.server()].iter().enumerate();
        players.filter(|(_, member)| member.is_present)
    }

    /// The players that are present, and then the server.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.players()
            .chain([(self.server(), &self[self.server()])])
    }

    /// Each player that is present and has an avatar, with that avatar's id.
    pub fn movers(&self) -> impl Iterator<Item = (usize, &str)> {
        self.players()
            .filter_map(|(player, member)| Some((player, member.own.as_deref()?)))
    }

    /// An id may pass from a player who has left to one who is present.
    pub fn owner(&self, id: &str) -> Option<usize> {
        let owners = self
            .0
            .iter()
            .enumerate()
            .filter(|(_, member)| member.own.as_deref() == Some(id));
        owners
            .max_by_key(|(_, member)| (member.is_present, member.taken))
            .map(|(player, _)| player)
    }

    pub fn settle(&mut self) {
        for member in &mut self.0 {
            member.is_settled = member.is_present;
        }
    }

    pub fn name(&self, node: usize) -> String {
        node_name(node, self.server())
    }

    /// An avatar as a node would speak of it: "its own avatar", "player 1", or else its id.
    pub fn avatar_name(&self, id: &str, node: usize) -> String {
        match self.owner(id) {
            Some(owner) if owner == node => "its own avatar".to_owned(),
            Some(owner) => self.name(owner),
            None => format!("the avatar `{}`", clip(id, 40)),
        }
    }
}

impl Index<usize> for Cast {
    type Output = Member;

    fn index(&self, node: usize) -> &Member {
        &self.0[node]
    }
}

impl IndexMut<usize> for Cast {
    fn index_mut(&mut self, node: usize) -> &mut Member {
        &mut self.0[node]
    }
}

/// A position or a distance, to four significant digits or so.
pub fn units(x: f64) -> String {
    let decimals = if x.abs() < 0.1 {
        1e5
    } else if x.abs() < 10.0 {
        1e3
    } else {
        1e2
    };
    match (x * decimals).round() / decimals + 0.0 {
        rounded if rounded.abs() < 1e15 => rounded.to_string(),
        _ => format!("{x:e}"),
    }
}

pub fn distance(x: f64) -> String {
    match units(x).as_str() {
        "1" => "1 unit".to_owned(),
        number => format!("{number} units"),
    }
}
