//! Who is in a match, as nodes join and go.

use super::{Roster, Step};

/// How far a node has come, by its own account.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Standing {
    #[default]
    Connecting,
    Connected,
    /// It has disconnected, and gets no more steps.
    Quit,
}

/// One node's time in the match.
#[derive(Clone, Copy, Default)]
struct Stay {
    joins: Option<u32>,
    /// The tick at which it goes, and whether it is told.
    goes: Option<(u32, bool)>,
    /// The times at which it came and went.
    since: Option<u64>,
    gone_at: Option<u64>,
    standing: Standing,
}

pub struct Attendance {
    pub roster: Roster,
    stays: Vec<Stay>,
    /// When a node last joined or went.
    pub changed_at: u64,
}

impl Attendance {
    /// Of several steps that make one node join, or go, the earliest counts.
    pub fn new(roster: Roster, steps: &[Step]) -> Self {
        let mut stays = vec![Stay::default(); roster.bound()];
        for step in steps {
            match *step {
                Step::Join { node, tick } => {
                    stays[node].joins = Some(stays[node].joins.unwrap_or(tick).min(tick));
                }
                Step::Leave { node, tick } | Step::Vanish { node, tick } => {
                    let goes = (tick, matches!(step, Step::Leave { .. }));
                    stays[node].goes = Some(stays[node].goes.unwrap_or(goes).min(goes));
                }
                _ => {}
            }
        }
        for node in roster.nodes() {
            stays[node].since = stays[node].joins.is_none().then_some(0);
        }
        Self {
            roster,
            stays,
            changed_at: 0,
        }
    }

    pub fn advance(&mut self, tick: u32, now: u64) {
        for stay in &mut self.stays {
            if stay.joins == Some(tick) {
                (stay.since, self.changed_at) = (Some(now), now);
            }
            if stay.goes.is_some_and(|(last, _)| last == tick) {
                (stay.gone_at, self.changed_at) = (Some(now), now);
            }
        }
    }

    pub fn note(&mut self, node: usize, standing: Standing) {
        self.stays[node].standing = standing;
    }

    /// Whether a node has come, and has neither gone nor quit.
    pub fn is_present(&self, node: usize) -> bool {
        let stay = &self.stays[node];
        stay.since.is_some() && stay.gone_at.is_none() && stay.standing != Standing::Quit
    }

    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.stays.len()).filter(|&node| self.is_present(node))
    }

    /// Whether this tick's step is a node's last, and tells it so.
    pub fn is_leaving(&self, node: usize, now: u64) -> bool {
        let stay = &self.stays[node];
        stay.since.is_some()
            && stay.standing != Standing::Quit
            && stay.gone_at == Some(now)
            && stay.goes.is_some_and(|(_, is_told)| is_told)
    }

    pub fn late(&self) -> Vec<usize> {
        let nodes = self.roster.nodes();
        nodes
            .filter(|&node| self.stays[node].joins.is_some())
            .collect()
    }

    /// Whether the schedule makes a node go, now or later.
    pub fn goes(&self, node: usize) -> bool {
        self.stays[node].goes.is_some()
    }

    pub fn gone_at(&self, node: usize) -> Option<u64> {
        self.stays[node].gone_at
    }

    pub fn has_anyone_gone(&self) -> bool {
        self.stays.iter().any(|stay| stay.gone_at.is_some())
    }

    pub fn has_host_gone(&self) -> bool {
        let mut nodes = self.roster.nodes();
        nodes.any(|node| self.roster.is_host(node) && self.gone_at(node).is_some())
    }

    /// When a node came, which is when its timeouts begin.
    pub fn since(&self, node: usize) -> u64 {
        self.stays[node].since.unwrap_or(0)
    }

    pub fn is_connecting(&self, node: usize) -> bool {
        self.is_present(node)
            && !self.roster.is_server(node)
            && self.stays[node].standing == Standing::Connecting
    }

    /// When the node came that has been connecting for longest.
    pub fn connecting_since(&self) -> Option<u64> {
        let connecting = (0..self.stays.len()).filter(|&node| self.is_connecting(node));
        connecting.map(|node| self.since(node)).min()
    }
}
