//! Comparing the seats' state hashes.

use std::collections::BTreeMap;

use tickspec_proto::StateHash;

/// How many of the newest frames take reports.
const OPEN_FRAMES: u32 = 256;

pub(super) enum Verdict {
    /// A majority agrees, and these seats do not.
    Kick(Vec<usize>),
    Desync,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Arbiter {
    /// Hashes by frame, then by seat.
    reports: BTreeMap<u32, BTreeMap<usize, u64>>,
    oldest_open: u32,
}

impl Arbiter {
    pub fn forget_old(&mut self, published: u32) {
        self.oldest_open = published.saturating_sub(OPEN_FRAMES);
        self.reports = self.reports.split_off(&self.oldest_open);
    }

    /// Records a report. `voters` are the seats that are not kicked.
    pub fn report(
        &mut self,
        seat: usize,
        report: StateHash,
        published: u32,
        voters: &[usize],
    ) -> Option<Verdict> {
        // [room.arbiter.report]
        if !(self.oldest_open..published).contains(&report.frame) {
            return None;
        }
        let hashes = self.reports.entry(report.frame).or_default();
        if hashes.contains_key(&seat) {
            return None;
        }
        hashes.insert(seat, report.hash);

        // [room.arbiter.majority]
        let votes: Vec<(usize, u64)> = voters
            .iter()
            .filter_map(|&seat| Some((seat, *hashes.get(&seat)?)))
            .collect();
        for &(_, candidate) in &votes {
            let dissenters: Vec<usize> = votes
                .iter()
                .filter(|(_, hash)| *hash != candidate)
                .map(|(seat, _)| *seat)
                .collect();
            if 2 * (votes.len() - dissenters.len()) > voters.len() {
                return Some(Verdict::Kick(dissenters));
            }
        }
        // [room.arbiter.desync]
        (votes.len() == voters.len()).then_some(Verdict::Desync)
    }
}
