//! Roles whose case is a whole match, and whose steps are the faults of its network.

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use super::{BreachKind, Hello, Judged, MatchRecord, Plot, Protocol, Tally, Violation};
use crate::base::{Error, is_zero};
use crate::net::{Fate, Links, Load, Packet, Roster, Standing, Timing, Turn};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct MatchConfig {
    pub players: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub spectators: usize,
    /// For the nodes' own randomness, and for the tokens.
    #[serde(with = "wide")]
    pub seed: u64,
    /// The steady delay each way, which stays after the network heals.
    pub latency_ms: u32,
    /// Whether ticks count from when every player is playing, and not from time zero.
    pub clean_start: bool,
}

impl Default for MatchConfig {
    fn default() -> Self {
        Self {
            players: 2,
            spectators: 0,
            seed: 0,
            latency_ms: 0,
            clean_start: false,
        }
    }
}

impl MatchConfig {
    pub fn roster(&self, has_server: bool) -> Roster {
        Roster {
            players: self.players,
            has_server,
            spectators: self.spectators,
        }
    }
}

/// What the driver must know of the nodes.
#[derive(Clone, Copy)]
pub struct Terms {
    pub timing: Timing,
    pub has_server: bool,
    pub max_datagram: Option<usize>,
    /// Whether a process can serve another match.
    pub reuse: bool,
    /// Whether a process can be every node of one.
    pub many_nodes: bool,
}

/// A damaged match goes on for this many ticks after its schedule, since a bad value may wait in a
/// queue.
pub const TICKS_AFTER_DAMAGE: u64 = 20;

/// A match in which a node sends more packets than this in a step cannot go on.
pub const MAX_BURST: usize = 5000;

/// Why a match stopped before its time.
pub enum Halt {
    Broken(Violation, BreachKind),
    /// A node timed out, and the network was to blame.
    Excused,
    /// A node has rightly ended the match.
    Over,
    /// The session's deadline has passed, or the run is interrupted.
    OutOfTime,
    Fatal(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Violation> for Halt {
    fn from(violation: Violation) -> Self {
        Self::Broken(violation, BreachKind::Judged)
    }
}

pub type RequestOf<J> = <<J as MatchJudge>::Wire as Protocol>::Request;
pub type ReplyOf<J> = <<J as MatchJudge>::Wire as Protocol>::Reply;

/// Follows one match. It says what the nodes are asked, and when the match has shown enough. The
/// nodes and the network are the driver's.
pub trait MatchJudge {
    type Wire: Protocol;

    /// Adds what the reference declares.
    fn declare_reference(hello: &mut Hello);

    fn terms(hello: &Hello) -> Terms;

    fn new(config: MatchConfig, hello: &Hello, links: &Links) -> Self;

    fn setup(&self, node: usize, links: &Links) -> <Self::Wire as Protocol>::Setup;

    /// Whether to play another tick. The first `false` starts the schedule, and the second ends the
    /// match.
    fn goes_on(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool>;

    /// Whether the schedule's clock stands still in the next tick.
    fn is_waiting(&self) -> bool {
        false
    }

    /// Adds a node's steps of this tick to `requests`.
    fn request(
        &mut self,
        node: usize,
        now: u64,
        turn: Turn,
        links: &Links,
        requests: &mut Vec<(usize, RequestOf<Self>)>,
    );

    /// What a node has done besides sending, for the diagram.
    fn describe(reply: &ReplyOf<Self>) -> Option<String>;

    /// Judges the replies of the nodes that had a step in this tick.
    fn judge(
        &mut self,
        replies: &mut [(usize, ReplyOf<Self>)],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt>;

    fn standing(&self, node: usize) -> Standing;

    /// Takes the packets out of a reply that has been judged.
    fn packets(reply: &mut ReplyOf<Self>) -> Vec<Packet>;

    /// Is told what the network does to each of those.
    fn sent(&mut self, _from: usize, _packet: &Packet, _fate: Fate, _now: u64) {}

    fn plots(&self) -> Vec<Plot> {
        Vec::new()
    }

    /// How well the match was played. The driver adds what the network did.
    fn record(self, now: u64, links: &Links) -> MatchRecord;

    /// Compares the loads in a match's record with those of a twin match in which nothing happens.
    fn judge_loads(
        _config: MatchConfig,
        _loads: &[Load],
        _calm: &[Load],
        _tally: &mut Tally,
    ) -> Judged {
        Ok(())
    }
}
