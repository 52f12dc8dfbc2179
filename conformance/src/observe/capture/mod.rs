//! Judges a room's traffic as a capture shows it: at one point of the network, and with holes. Only
//! what no loss can explain breaks a rule.

mod damage;
mod seat;
mod story;
mod tails;

use std::collections::BTreeMap;
use std::sync::Arc;

use tickspec_spec::rules::ROOM_HISTORY_IMMUTABLE;

use super::room::Facts;
use crate::contract::{Tally, Violation};
use crate::wire::Format;
use damage::Damage;
pub use seat::Seat;

/// Two seats are compared no further once this many more frames have differed than agreed.
const HOPELESS: u64 = 100;
/// Two matches hardly ever have so many changing frames in common.
const COMMON_START: u64 = 10;

/// What all the seats of a capture may remember together, and the most that one needs.
const HISTORY_BYTES: usize = 32 << 20;
const STORY_ENTRIES: usize = 1 << 17;
const MAX_STORY_ENTRIES: usize = 4096;
const COMPARED_PAIRS: usize = 1 << 14;

/// One seat's share of that.
#[derive(Clone, Copy)]
pub struct Memory {
    history_bytes: usize,
    story_entries: usize,
    /// Its frames are compared with those of so many seats on each side of it.
    neighbours: usize,
}

impl Memory {
    pub fn shared_by(seats: usize) -> Self {
        Self {
            history_bytes: HISTORY_BYTES / seats,
            story_entries: MAX_STORY_ENTRIES.min(STORY_ENTRIES / seats),
            neighbours: COMPARED_PAIRS / seats,
        }
    }
}

/// A datagram's place in the capture.
#[derive(Clone, Copy)]
pub struct Place {
    pub number: u64,
    pub seconds: f64,
}

/// A broken rule, and the datagram that shows it.
pub struct Evidence {
    pub violation: Violation,
    pub seat: usize,
    pub place: Place,
}

/// How the frames of two seats compare. One address may serve several matches, so frames that differ
/// break a rule only between seats that mostly see the same play.
#[derive(Default)]
struct Likeness {
    /// Only frames in which some input has changed count, since idle ones are alike in any match.
    agreed: u64,
    differed: u64,
    first_difference: Option<Evidence>,
    /// How many had agreed before that.
    common_start: u64,
}

impl Likeness {
    fn is_one_match(&self) -> bool {
        self.agreed > self.differed
    }
}

pub struct CapturedRoom {
    pub seats: Vec<Seat>,
    likeness: BTreeMap<(usize, usize), Likeness>,
    neighbours: usize,
    /// In the differences between seats.
    damage: Damage,
}

impl CapturedRoom {
    pub fn new(seats: usize, memory: Memory, facts: Facts, format: &Option<Arc<Format>>) -> Self {
        Self {
            seats: (0..seats)
                .map(|seat| Seat::new(seat, memory, facts, format))
                .collect(),
            likeness: BTreeMap::new(),
            neighbours: memory.neighbours,
            damage: Damage::default(),
        }
    }

    /// A datagram of `length` bytes, which are there unless the capture kept only some.
    pub fn sent(&mut self, seat: usize, place: Place, length: usize, datagram: Option<&[u8]>) {
        for number in self.seats[seat].is_sent(place, length, datagram) {
            self.compare(seat, number, place);
        }
    }

    fn compare(&mut self, seat: usize, number: u64, place: Place) {
        let own = &self.seats[seat].watch;
        let Some(frame) = own.history.get(&number) else {
            return;
        };
        let before = number
            .checked_sub(1)
            .and_then(|before| own.history.get(&before));
        let keeps_pace =
            |&other: &usize| other != seat && self.seats[seat].keeps_pace_with(&self.seats[other]);
        let near =
            seat.saturating_sub(self.neighbours)..self.seats.len().min(seat + self.neighbours + 1);
        for other in near.filter(keeps_pace) {
            let likeness = self
                .likeness
                .entry((seat.min(other), seat.max(other)))
                .or_default();
            if likeness.differed > likeness.agreed + HOPELESS {
                continue;
            }
            match self.seats[other].watch.history.get(&number) {
                None => {}
                Some(theirs) if theirs == frame => {
                    likeness.agreed += u64::from(before.is_some_and(|before| before != frame))
                }
                Some(theirs) => {
                    if likeness.differed == 0 {
                        likeness.common_start = likeness.agreed;
                    }
                    likeness.differed += 1;
                    // Seats of two matches differ all the time, and that says nothing of damage.
                    if likeness.differed == 1 || likeness.is_one_match() {
                        let copies = [frame, theirs];
                        self.damage
                            .note_difference(number, copies, &copies, &own.history);
                    }
                    likeness.first_difference.get_or_insert_with(|| {
                        let (expected, actual) =
                            (own.show(number, theirs), own.show(number, frame));
                        let expected = format!("{expected}, as another seat was sent");
                        Evidence {
                            violation: Violation::new(ROOM_HISTORY_IMMUTABLE, &expected, &actual),
                            seat,
                            place,
                        }
                    });
                }
            }
        }
    }

    /// Whether some seats were sent such different frames that they are taken for different matches.
    pub fn has_several_matches(&self) -> bool {
        self.likeness
            .values()
            .any(|pair| pair.differed > 0 && !pair.is_one_match())
    }

    /// Two seats that began with the same frames and then parted for good, and where they did.
    pub fn split(&self) -> Option<((usize, usize), &Evidence)> {
        let mut pairs = self.likeness.iter();
        let (&seats, pair) =
            pairs.find(|(_, pair)| pair.common_start >= COMMON_START && !pair.is_one_match())?;
        Some((seats, pair.first_difference.as_ref()?))
    }

    /// For each seat whose client went on from another address, the seat that it became.
    pub fn moves(&self) -> BTreeMap<usize, usize> {
        let mut moves = BTreeMap::new();
        for (later, seat) in self.seats.iter().enumerate() {
            let candidates = self
                .seats
                .iter()
                .enumerate()
                .filter_map(|(earlier, other)| {
                    let gap = other.story.frames_until(&seat.story)?;
                    (earlier != later && !moves.contains_key(&earlier)).then_some((gap, earlier))
                });
            if let Some((_, earlier)) = candidates.min() {
                moves.insert(earlier, later);
            }
        }
        moves
    }

    /// Whether some datagram of the room's looks as if the network has changed it.
    pub fn seems_damaged(&self) -> bool {
        self.damage.is_seen || self.seats.iter().any(|seat| seat.damage.is_seen)
    }

    pub fn finish(&mut self, tally: &mut Tally) -> Vec<Evidence> {
        let mut found = Vec::from_iter(self.seats.iter_mut().flat_map(|seat| seat.finish(tally)));
        let together = self
            .likeness
            .values_mut()
            .filter(|pair| pair.is_one_match());
        found.extend(together.filter_map(|pair| pair.first_difference.take()));
        found
    }
}
