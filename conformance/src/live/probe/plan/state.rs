//! What a probe has asked, and what it has yet to.

use std::collections::{HashMap, VecDeque};

use tickspec_proto::FrameRequest;
use tickspec_spec::Rule;

use crate::base::Random;
use crate::contract::Violation;
use crate::observe::room::RoomObserver;
use crate::wire::Dialect;

pub const EVIDENCE: u32 = 30;
/// The repair stage uses frames below this, so no request is sent until there are enough after
/// them.
pub const OLD_FRAMES: u64 = 22;
/// The frame that controls ask for.
pub const CONTROL: u32 = 18;
/// In this many rounds, one input is sent this many more times. A room that answers inputs with
/// tails then sends more copies of one than a network makes.
pub const BURSTS: u32 = 6;
pub const BURST: usize = 16;
pub const RECENT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    /// No requests, so all that comes is tails. The inputs pause for a while.
    Listen,
    /// Small requests with room between them, so that a stray frame has one explanation.
    Repair,
    /// Inputs of each odd kind in turn.
    Inputs,
    Garbage,
    Zero,
    /// Requests for everything, which would explain any stray frame, and so come late.
    Sweep,
    Ambiguous,
    Done,
}

/// A way to send an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    TopBit,
    Stale,
    FarAhead,
    OddlyEncoded,
    Zero,
}

/// A request that must be answered with a certain frame.
pub struct Ask {
    pub rule: Rule,
    pub request: FrameRequest,
    pub frame: u64,
    pub oddly_encoded: bool,
}

pub struct Plan {
    pub watch: RoomObserver,
    /// What the room takes.
    pub incoming: Dialect,
    pub violation: Option<Violation>,
    /// The last datagrams sent, with their sockets.
    pub recent: VecDeque<(usize, String)>,
    pub rng: Random,
    pub stage: Stage,
    /// Rounds in all, and when this stage began and the evidence was last reset.
    pub round: u32,
    pub stage_round: u32,
    pub evidence_round: u32,
    pub evidence: u32,
    /// With opaque frames, the repairs of the control frame since then.
    pub controls: u32,
    pub bursts: u32,
    /// The socket that asks. It is one that is seated and hears.
    pub asker: usize,
    pub asks: Vec<Ask>,
    pub kinds: Vec<Kind>,
    /// The round in which each word was sent, and how.
    pub words: HashMap<u32, (u32, Kind)>,
    /// Repairs that each socket has had while its inputs, or its tails, have not shown.
    pub unmatched_repairs: HashMap<usize, u32>,
    pub out: Vec<(usize, Vec<u8>)>,
}
