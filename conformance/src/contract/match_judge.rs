//! Roles whose case is a whole match, and whose steps are the faults of its network.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use super::{BreachKind, Judged, MatchRecord, Protocol, StackProfile, Tally, Violation};
use crate::base::Error;
use crate::net::{Incoming, Links, Packet, Step};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct MatchConfig {
    pub players: usize,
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
            seed: 0,
            latency_ms: 0,
            clean_start: false,
        }
    }
}

/// Why a match stopped before its time.
pub enum Halt {
    Broken(Violation, BreachKind),
    /// A node timed out, and the network was to blame.
    Excused,
    /// The session's deadline has passed.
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

    /// What the reference declares.
    const REFERENCE: StackProfile;

    fn new(config: MatchConfig, profile: StackProfile, schedule: &[Arc<Step>]) -> Self;

    fn setup(&self, node: usize) -> <Self::Wire as Protocol>::Setup;

    /// Whether to play another tick. The first `false` starts the schedule, and the second ends the
    /// match.
    fn goes_on(&mut self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool>;

    /// `end` tells a server to end the match.
    fn request(
        &mut self,
        node: usize,
        now: u64,
        receive: Vec<Incoming>,
        end: bool,
    ) -> RequestOf<Self>;

    /// What a node has done besides sending, for the diagram.
    fn describe(reply: &ReplyOf<Self>) -> Option<String>;

    fn judge(
        &mut self,
        replies: &mut [ReplyOf<Self>],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt>;

    /// The packets of a reply that has been judged.
    fn packets(reply: ReplyOf<Self>) -> Vec<Packet>;

    /// How well the match was played. The driver adds what the network did.
    fn record(self, now: u64, links: &Links) -> MatchRecord;
}
