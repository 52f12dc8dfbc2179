//! The lengths of the lists that bring a seat its newest frame.

use std::collections::BTreeMap;

use tickspec_spec::rules::ROOM_TAIL_LENGTH;

use super::Place;
use crate::base::count;
use crate::contract::{Tally, Violation};
use crate::observe::room::Facts;
use crate::wire::FrameList;

/// One list of another length may be a repair, if the capture lacks both its request and a tail. So
/// many are not, unless it also has a request for every fourth of them.
const ENOUGH: u64 = 30;
const PER_REQUEST: u64 = 4;

/// By length: how many there were, and the first.
#[derive(Default)]
pub struct Tails(BTreeMap<usize, (u64, u32, Place)>);

impl Tails {
    pub(super) fn note(&mut self, list: &FrameList, place: Place) {
        // The first tails of a match are short by right.
        if list.first_frame > 0 {
            self.0
                .entry(list.frames.len())
                .or_insert((0, list.first_frame, place))
                .0 += 1;
        }
    }

    /// The most common length.
    pub fn usual(&self) -> Option<usize> {
        self.0
            .iter()
            .max_by_key(|(_, (times, ..))| times)
            .map(|(&length, _)| length)
    }

    pub(super) fn judge(
        &self,
        facts: Facts,
        requests: u64,
        inputs: u64,
        tally: &mut Tally,
    ) -> Option<(Violation, Place)> {
        let declared = facts.redundant_frames.map(|frames| frames.max(1) as usize);
        let full = declared.or(self.usual())?;
        let all: u64 = self.0.values().map(|(times, ..)| times).sum();
        if all >= ENOUGH {
            tally.counts[ROOM_TAIL_LENGTH.index()] += all;
        }
        let odd = || self.0.iter().filter(|&(&length, _)| length != full);
        let times: u64 = odd().map(|(_, (times, ..))| times).sum();
        let sees_requests = inputs >= all / 2;
        let is_proof = times > all / 2 || (sees_requests && times > PER_REQUEST * requests);
        let (&length, &(_, first, place)) = odd().max_by_key(|(_, (times, ..))| times)?;
        (times >= ENOUGH && is_proof).then(|| {
            let expected = format!("tails of {}", count(full as u64, "frame"));
            let last = u64::from(first) + length as u64 - 1;
            let actual =
                format!("frames {first}..={last}; {times} of {all} tails have another length");
            (Violation::new(ROOM_TAIL_LENGTH, &expected, &actual), place)
        })
    }
}
