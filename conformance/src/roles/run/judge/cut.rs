//! The end of every match: the network is cut for good, and the players must come to a stop. One who
//! plays on does not depend on the others, whatever it sends and prints.

use std::collections::BTreeMap;

use super::progress::Progress;
use super::terms::{GameTerms, Host, seconds};
use crate::net::{Ms, NodeId};

/// A player has stopped once it has stood still for so long, and for so many of its usual gaps.
const LEAST_STILLNESS: Ms = Ms(500);
const GAPS_OF_STILLNESS: u64 = 3;
/// With a short timeout, so many gaps are enough.
const FEWEST_GAPS: u64 = 2;
/// A lone player who goes on for this long after the others have stopped may be their host.
const HOST_AFTER: Ms = Ms(3000);

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Going,
    StoppedAt(Ms),
    /// It went on for this long, to the end of the patience or until it gave up on the others.
    WentOnFor(Ms),
}

pub enum Finding {
    /// Everyone has stopped who must.
    Stopped,
    /// All but this player have.
    MayBeHost(NodeId),
    /// This says who has not.
    WentOn(String),
    /// The counts of inputs have not.
    CountsWentOn,
}

pub struct Cut {
    terms: GameTerms,
    since: Ms,
    /// By player.
    motions: Vec<Motion>,
}

impl Cut {
    pub fn new(terms: GameTerms, now: Ms) -> Self {
        Self {
            terms,
            since: now,
            motions: vec![Motion::Going; terms.profile.players],
        }
    }

    pub fn drops_packets_from(&self, node: NodeId) -> bool {
        let is_host = self.terms.host == Host::Player(node);
        match self.terms.host {
            _ if self.terms.tests_counts => self.terms.roster().is_player(node) && !is_host,
            // That shows that the others depend on it.
            Host::Player(_) => is_host,
            Host::Unknown | Host::None => true,
        }
    }

    fn last_rise(&self, progress: &Progress) -> Ms {
        progress
            .frame
            .map_or(Ms::ZERO, |rising| rising.rose_at)
            .max(self.since)
    }

    /// A node exits or disconnects. With a short timeout, that may come before it has stood still for long.
    pub fn leaves(&mut self, node: NodeId, progress: &Progress, now: Ms) {
        let going_for = self.last_rise(progress) - self.since;
        if let Some(motion @ Motion::Going) = self.motions.get_mut(node.0) {
            *motion = if going_for <= (now - self.since) / 2 {
                Motion::StoppedAt(now)
            } else {
                Motion::WentOnFor(going_for)
            };
        }
    }

    fn stillness(&self, progress: &Progress) -> Ms {
        let usual = LEAST_STILLNESS.max(progress.longest_gap * GAPS_OF_STILLNESS);
        // After its timeout, a game may drop the others without a word and play on.
        let half_timeout = self.terms.timeout().map(|timeout| timeout / 2);
        half_timeout.map_or(usual, |half| {
            usual.min(half.max(progress.longest_gap * FEWEST_GAPS))
        })
    }

    /// `None` while it is too soon to say.
    pub fn look(&mut self, nodes: &[Progress], now: Ms) -> Option<Finding> {
        if self.terms.tests_counts {
            self.look_at_counts(nodes, now)
        } else {
            self.look_at_frames(nodes, now)
        }
    }

    /// Nothing says which seat is whose, so as many seats must stop as there are players who are cut off.
    fn look_at_counts(&self, nodes: &[Progress], now: Ms) -> Option<Finding> {
        let mut last_rises = BTreeMap::new();
        for (seat, rising) in nodes
            .iter()
            .flat_map(|progress| progress.counts.iter().enumerate())
        {
            if rising.value > 0 {
                let last_rise = last_rises.entry(seat).or_insert(self.since);
                *last_rise = rising.rose_at.max(*last_rise);
            }
        }
        let stillness = nodes
            .iter()
            .map(|progress| self.stillness(progress))
            .max()?;
        let stopped = last_rises
            .values()
            .filter(|&&at| now - at >= stillness)
            .count();
        let hosts = usize::from(matches!(self.terms.host, Host::Player(_)));
        if stopped + hosts >= last_rises.len().min(self.terms.profile.players) {
            Some(Finding::Stopped)
        } else {
            (now - self.since > self.terms.patience + stillness).then_some(Finding::CountsWentOn)
        }
    }

    fn look_at_frames(&mut self, nodes: &[Progress], now: Ms) -> Option<Finding> {
        for (player, progress) in self.terms.roster().all_players().zip(nodes) {
            let last_rise = self.last_rise(progress);
            let going_for = last_rise - self.since;
            if self.motions[player] != Motion::Going {
                continue;
            } else if now - last_rise >= self.stillness(progress) {
                self.motions[player] = Motion::StoppedAt(now);
            } else if going_for > self.terms.patience {
                self.motions[player] = Motion::WentOnFor(going_for);
            }
        }
        let mut last_stop = None;
        let mut unstopped = Vec::new();
        for (player, &motion) in self.terms.roster().all_players().zip(&self.motions) {
            match motion {
                Motion::StoppedAt(at) => last_stop = last_stop.max(Some(at)),
                _ if self.terms.host == Host::Player(player) => {}
                _ => unstopped.push((player, motion)),
            }
        }
        match (&unstopped[..], last_stop) {
            ([], _) => Some(Finding::Stopped),
            (&[(player, _)], Some(last_stop)) if self.terms.host == Host::Unknown => {
                (now - last_stop >= HOST_AFTER).then_some(Finding::MayBeHost(player))
            }
            _ if unstopped.iter().any(|&(_, motion)| motion == Motion::Going) => None,
            _ => unstopped
                .iter()
                .find_map(|&(player, motion)| self.blame(player, motion)),
        }
    }

    fn blame(&self, player: NodeId, motion: Motion) -> Option<Finding> {
        let Motion::WentOnFor(time) = motion else {
            return None;
        };
        let what = match self.terms.host {
            Host::Player(host) => format!("player {host}, who needs nobody either, was cut off"),
            Host::Unknown | Host::None => "the network was cut".to_owned(),
        };
        Some(Finding::WentOn(format!(
            "player {player} still prints new frames {} after {what}, so its frames do not depend on the others",
            seconds(time)
        )))
    }
}
