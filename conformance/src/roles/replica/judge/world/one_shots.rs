//! Things that one node makes and others are to take up once: the server's events, and the players' commands.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::net::{Ms, NodeId, Roster};

/// One that a node has yet to take up.
#[derive(Clone, Copy)]
pub struct Debt {
    pub maker: NodeId,
    pub made_at: Ms,
}

#[derive(Clone, Default)]
struct Taker {
    /// By id: how often, and when last.
    taken: HashMap<String, (u32, Ms)>,
    debts: BTreeMap<String, Debt>,
}

/// They are counted by id, since a program that starts again may use its old ids.
pub struct OneShots {
    made: HashMap<String, u32>,
    takers: Vec<Taker>,
}

impl OneShots {
    pub fn new(roster: Roster) -> Self {
        Self {
            made: HashMap::default(),
            takers: roster.for_each(Taker::default()),
        }
    }

    pub fn ids(&self) -> usize {
        self.made.len()
    }

    pub fn make(&mut self, id: String, debt: Debt, debtors: &[NodeId]) {
        for &debtor in debtors {
            self.takers[debtor].debts.insert(id.clone(), debt);
        }
        *self.made.entry(id).or_default() += 1;
    }

    /// Returns how often it has been made, if that is less often than this node has now taken it.
    pub fn take(&mut self, node: NodeId, id: &str, now: Ms) -> Result<(), u32> {
        let made = *self.made.get(id).ok_or(0_u32)?;
        let taker = &mut self.takers[node];
        taker.debts.remove(id);
        let (times, at) = taker.taken.entry(id.to_owned()).or_default();
        *times += 1;
        *at = now;
        if *times > made { Err(made) } else { Ok(()) }
    }

    /// Nothing that a player has made, or has yet to take, is owed any more.
    pub fn forgive(&mut self, player: NodeId) {
        self.takers[player].debts.clear();
        for taker in &mut self.takers {
            taker.debts.retain(|_, debt| debt.maker != player);
        }
    }

    /// A player may take again what it has taken since then.
    pub fn forget(&mut self, player: NodeId, since: Ms) {
        self.takers[player]
            .taken
            .retain(|_, &mut (_, at)| at < since);
    }

    pub fn debts(&self, node: NodeId) -> impl Iterator<Item = (&String, Debt)> {
        self.takers[node].debts.iter().map(|(id, &debt)| (id, debt))
    }
}
