//! The end of every match: the network is cut for good, and the players must come to a stop. One who
//! plays on does not depend on the others, whatever it sends and prints.

use std::collections::BTreeMap;

use super::terms::{Host, Terms, seconds};
use super::track::Track;

/// A player has stopped once it has stood still for so long, and for so many of its usual gaps.
const LEAST_STILLNESS_MS: u64 = 500;
const GAPS_OF_STILLNESS: u64 = 3;
/// A lone player who goes on for this long after the others have stopped may be their host.
const HOST_MS: u64 = 3000;

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Going,
    StoppedAt(u64),
    /// It went on for this long, to the end of the patience or until it gave up on the others.
    WentOnFor(u64),
}

pub enum Finding {
    /// Everyone has stopped who must.
    Stopped,
    /// All but this player have.
    MayBeHost(usize),
    /// This says who has not.
    WentOn(String),
    /// The counts of inputs have not.
    CountsWentOn,
}

pub struct Cut {
    terms: Terms,
    since: u64,
    /// By player.
    motions: Vec<Motion>,
}

impl Cut {
    pub fn new(terms: Terms, now: u64) -> Self {
        Self {
            terms,
            since: now,
            motions: vec![Motion::Going; terms.roster.players],
        }
    }

    pub fn drops_packets_from(&self, node: usize) -> bool {
        let is_host = self.terms.host == Host::Player(node);
        match self.terms.host {
            _ if self.terms.tests_counts => node < self.terms.roster.players && !is_host,
            // That shows that the others depend on it.
            Host::Player(_) => is_host,
            Host::Unknown | Host::None => true,
        }
    }

    fn last_rise(&self, track: &Track) -> u64 {
        track.frame.map_or(0, |gauge| gauge.rose_at).max(self.since)
    }

    /// A node exits or disconnects. With a short timeout, that may come before it has stood still for long.
    pub fn leaves(&mut self, node: usize, track: &Track, now: u64) {
        let going_for = self.last_rise(track) - self.since;
        if let Some(motion @ Motion::Going) = self.motions.get_mut(node) {
            *motion = if going_for <= (now - self.since) / 2 {
                Motion::StoppedAt(now)
            } else {
                Motion::WentOnFor(going_for)
            };
        }
    }

    fn stillness_ms(&self, track: &Track) -> u64 {
        let usual = LEAST_STILLNESS_MS.max(GAPS_OF_STILLNESS * track.longest_gap);
        // After its timeout, a game may drop the others without a word and play on.
        let half_timeout = self.terms.timeout_ms.map(|timeout| u64::from(timeout / 2));
        half_timeout.map_or(usual, |half| usual.min(half.max(2 * track.longest_gap)))
    }

    /// `None` while it is too soon to say.
    pub fn look(&mut self, tracks: &[Track], now: u64) -> Option<Finding> {
        if self.terms.tests_counts {
            self.look_at_counts(tracks, now)
        } else {
            self.look_at_frames(tracks, now)
        }
    }

    /// Nothing says which seat is whose, so as many seats must stop as there are players who are cut off.
    fn look_at_counts(&self, tracks: &[Track], now: u64) -> Option<Finding> {
        let mut last_rises = BTreeMap::new();
        for (seat, gauge) in tracks
            .iter()
            .flat_map(|track| track.counts.iter().enumerate())
        {
            if gauge.value > 0 {
                let last_rise = last_rises.entry(seat).or_insert(self.since);
                *last_rise = gauge.rose_at.max(*last_rise);
            }
        }
        let stillness_ms = tracks.iter().map(|track| self.stillness_ms(track)).max()?;
        let stopped = last_rises
            .values()
            .filter(|&&at| now - at >= stillness_ms)
            .count();
        let hosts = usize::from(matches!(self.terms.host, Host::Player(_)));
        if stopped + hosts >= last_rises.len().min(self.terms.roster.players) {
            Some(Finding::Stopped)
        } else {
            (now - self.since > self.terms.patience + stillness_ms).then_some(Finding::CountsWentOn)
        }
    }

    fn look_at_frames(&mut self, tracks: &[Track], now: u64) -> Option<Finding> {
        for (player, track) in tracks.iter().enumerate().take(self.motions.len()) {
            let last_rise = self.last_rise(track);
            let going_for = last_rise - self.since;
            if self.motions[player] != Motion::Going {
                continue;
            } else if now - last_rise >= self.stillness_ms(track) {
                self.motions[player] = Motion::StoppedAt(now);
            } else if going_for > self.terms.patience {
                self.motions[player] = Motion::WentOnFor(going_for);
            }
        }
        let mut last_stop = None;
        let mut unstopped = Vec::new();
        for (player, &motion) in self.motions.iter().enumerate() {
            match motion {
                Motion::StoppedAt(at) => last_stop = last_stop.max(Some(at)),
                _ if self.terms.host == Host::Player(player) => {}
                _ => unstopped.push((player, motion)),
            }
        }
        match (&unstopped[..], last_stop) {
            ([], _) => Some(Finding::Stopped),
            (&[(player, _)], Some(last_stop)) if self.terms.host == Host::Unknown => {
                (now - last_stop >= HOST_MS).then_some(Finding::MayBeHost(player))
            }
            _ if unstopped.iter().any(|&(_, motion)| motion == Motion::Going) => None,
            _ => unstopped
                .iter()
                .find_map(|&(player, motion)| self.blame(player, motion)),
        }
    }

    fn blame(&self, player: usize, motion: Motion) -> Option<Finding> {
        let Motion::WentOnFor(ms) = motion else {
            return None;
        };
        let what = match self.terms.host {
            Host::Player(host) => format!("player {host}, who needs nobody either, was cut off"),
            Host::Unknown | Host::None => "the network was cut".to_owned(),
        };
        Some(Finding::WentOn(format!(
            "player {player} still prints new frames {} after {what}, so its frames do not depend on the others",
            seconds(ms)
        )))
    }
}
