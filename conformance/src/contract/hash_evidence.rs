//! Whether a stack's hashes could have shown a desync. Those that cover nothing agree too.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

/// Follows a difference in the first two hashes of a match that are compared.
pub const FIRST_HASH_HINT: &str = ". No hash has agreed yet, so look for a value that differs between \
    processes, such as an address, or the `GetHashCode` or `hash` of a string";

/// Enough frames to reach past a countdown, in which a game ignores its inputs.
const SAMPLED_FRAMES: usize = 1024;

/// Fewer equal hashes than this may be those of a game that has not begun to move.
const ENOUGH_HASHES: u64 = 10;

/// Digests of what two nodes agreed on in one frame.
#[derive(Clone, Copy, Debug)]
struct Sample {
    inputs: u64,
    hash: u64,
}

/// Of one match, or of several.
#[derive(Clone, Debug, Default)]
pub struct HashEvidence {
    samples: BTreeMap<i64, Sample>,
    compared: u64,
    last_hash: Option<u64>,
    has_changed: bool,
    /// Whether some frame had other inputs in two matches, and whether some frame had other hashes.
    inputs_differ: bool,
    hashes_differ: bool,
}

impl HashEvidence {
    /// Two nodes gave this hash for a frame.
    pub fn note(&mut self, frame: i64, inputs: &[Vec<i64>], hash: &str) {
        let hasher = FixedState::default();
        let hash = hasher.hash_one(hash);
        self.has_changed |= self.last_hash.is_some_and(|last| last != hash);
        self.last_hash = Some(hash);
        self.compared += 1;
        if self.samples.len() < SAMPLED_FRAMES {
            let inputs = hasher.hash_one(inputs);
            self.samples.insert(frame, Sample { inputs, hash });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.compared == 0
    }

    /// Adds another match.
    pub fn add(&mut self, other: &Self) {
        self.has_changed |= other.has_changed;
        self.compared += other.compared;
        if self.hashes_differ {
            return;
        }
        for (&frame, &theirs) in &other.samples {
            if let Some(ours) = self.samples.get(&frame) {
                self.inputs_differ |= ours.inputs != theirs.inputs;
                self.hashes_differ |= ours.hash != theirs.hash;
            } else if self.samples.len() < SAMPLED_FRAMES {
                self.samples.insert(frame, theirs);
            }
        }
    }

    /// Why the hashes that were compared show nothing, if they do.
    pub fn flaw(&self) -> Option<&'static str> {
        if self.compared >= ENOUGH_HASHES && !self.has_changed && !self.hashes_differ {
            Some("the hash never changed, so it may cover nothing")
        } else if self.inputs_differ && !self.hashes_differ {
            Some(
                "each frame had the same hash in every match, whatever the inputs, so it may cover nothing",
            )
        } else {
            None
        }
    }
}
