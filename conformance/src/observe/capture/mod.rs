//! Judges a room's traffic as a capture shows it: at one point of the network, and with holes. Only
//! what no loss can explain breaks a rule.

mod seat;
mod story;
mod tails;

use std::collections::BTreeMap;
use std::sync::Arc;

use tickspec_spec::rules::ROOM_HISTORY_IMMUTABLE;

use super::room::Facts;
use crate::contract::{Tally, Violation};
use crate::wire::Format;
pub use seat::Seat;
pub use story::Stop;

/// Two seats are compared no further once this many more frames have differed than agreed.
const HOPELESS: u64 = 100;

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
}

impl Likeness {
    fn is_one_match(&self) -> bool {
        self.agreed > self.differed
    }
}

pub struct CapturedRoom {
    pub seats: Vec<Seat>,
    likeness: BTreeMap<(usize, usize), Likeness>,
}

impl CapturedRoom {
    /// Each seat remembers its newest `window` frames.
    pub fn new(seats: usize, window: usize, facts: Facts, format: &Option<Arc<Format>>) -> Self {
        Self {
            seats: (0..seats)
                .map(|seat| Seat::new(seat, window, facts, format))
                .collect(),
            likeness: BTreeMap::new(),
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
        for other in (0..self.seats.len()).filter(keeps_pace) {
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
                    likeness.differed += 1;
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
