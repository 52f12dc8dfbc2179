//! The sources of cases, and what a generator is asked for.

use super::Hello;
use crate::net::{Impairment, Sent};

/// A source of cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Engine {
    /// Cases that are written by hand.
    Vectors,
    /// Generated cases that each aim at one edge case.
    Models,
    /// Generated cases with damaged and odd datagrams mixed in.
    Fuzz,
    /// Generated cases that bring two edge cases together, such as a full buffer and a large clock.
    Pairs,
    /// Matches that crowd a few kinds of step together: network faults, keys, pauses, leavers and late joiners.
    Play,
    /// Matches that each lose or repeat one packet of the handshake or the first frames.
    Sweep,
    /// Matches that change a replica's world, on good and bad networks.
    World,
}

impl Engine {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Engine::Vectors => "vectors",
            Engine::Models => "models",
            Engine::Fuzz => "fuzz",
            Engine::Pairs => "pairs",
            Engine::Play => "play",
            Engine::Sweep => "sweep",
            Engine::World => "world",
        }
    }

    /// Whether its matches take the network that the user asks for, in place of their own.
    pub(crate) fn takes_any_network(self) -> bool {
        match self {
            Engine::Models | Engine::Pairs | Engine::Play | Engine::World => true,
            Engine::Vectors | Engine::Fuzz | Engine::Sweep => false,
        }
    }
}

/// What a generator is asked for.
#[derive(Clone, Copy)]
pub struct CaseRequest<'a> {
    pub hello: &'a Hello,
    /// The case's number. The first few are kept for the long matches.
    pub index: u64,
    /// The network that the user has asked for, in place of random ones.
    pub impairment: Option<&'a Impairment>,
    /// For a sweep: the packets of each of its first [`SURVEYS`] cases, played with no network faults.
    pub surveys: &'a [Vec<Sent>],
}

/// How many matches are played to learn which packets a sweep can aim at.
pub const SURVEYS: u64 = 2;

impl<'a> CaseRequest<'a> {
    pub fn new(hello: &'a Hello, index: u64, impairment: Option<&'a Impairment>) -> Self {
        Self {
            hello,
            index,
            impairment,
            surveys: &[],
        }
    }
}

/// How many cases an engine makes by default, and how many of the first are long.
#[derive(Clone, Copy)]
pub struct CaseCounts {
    pub usual: u64,
    pub long: u64,
}
