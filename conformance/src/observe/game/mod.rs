//! Judges a game's real programs by the lines that they print: the run chapter.

pub mod line;
mod recovery;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::base::{clip, stable_hash};
use crate::contract::{Judged, Tally, Violation, fail, require};
use crate::net::{Roster, node_name};
use line::Frame;
use recovery::{Recovery, Track};

pub const RULES: [Rule; 6] = [
    STACK_FRAMES_AGREE,
    RUN_FRAMES_RISE,
    STACK_LINK_DATAGRAM,
    STACK_RECOVERY_PROGRESS,
    STACK_LINK_TIMEOUT,
    RUN_PROCESS_ALIVE,
];

/// How many frames' hashes are remembered.
const MAX_HASHES: usize = 50_000;

/// Whether no busy machine can make correct code break this rule.
pub fn is_final(rule: Rule) -> bool {
    [STACK_FRAMES_AGREE, RUN_FRAMES_RISE, STACK_LINK_DATAGRAM].contains(&rule)
}

/// What the game has declared, and how long it is given. Times are in milliseconds.
#[derive(Clone, Copy)]
pub struct Terms {
    pub roster: Roster,
    pub timeout_ms: Option<u32>,
    pub max_datagram: Option<usize>,
    pub patience: u64,
    /// For every player's first frame.
    pub start: u64,
}

/// A schedule's times, in milliseconds from its start.
#[derive(Clone, Copy, Default)]
pub struct Course {
    pub trouble: u64,
    pub healed: u64,
    pub end: u64,
}

/// What a game's lines held, beyond their frames.
#[derive(Clone, Copy, Default)]
pub struct Signs {
    pub counts: bool,
    pub changing_hash: bool,
}

/// The first hash that was printed for a frame.
struct Hash {
    node: usize,
    digest: u64,
    shown: String,
}

pub struct GameJudge {
    terms: Terms,
    course: Course,
    pub tally: Tally,
    pub signs: Signs,
    tracks: Vec<Track>,
    /// By node and stream. A game may print each line to two streams, which are read in any order.
    last_frames: BTreeMap<(usize, usize), u64>,
    hashes: BTreeMap<u64, Hash>,
    /// When every player had printed a frame, and sent a packet.
    pub started_at: Option<u64>,
    recovery: Recovery,
}

impl GameJudge {
    pub fn new(terms: Terms, course: Course) -> Self {
        Self {
            terms,
            course,
            tally: Tally::new(true),
            signs: Signs::default(),
            tracks: vec![Track::default(); terms.roster.bound()],
            last_frames: BTreeMap::new(),
            hashes: BTreeMap::new(),
            started_at: None,
            recovery: Recovery::default(),
        }
    }

    fn name(&self, node: usize) -> String {
        node_name(node, self.terms.roster.players)
    }

    pub fn has_printed(&self, node: usize) -> bool {
        self.tracks[node].frame.is_some()
    }

    pub fn has_sent(&self, node: usize) -> bool {
        self.tracks[node].has_sent
    }

    pub fn packet(&mut self, from: usize, to: usize, length: usize) -> Judged {
        self.tracks[from].has_sent = true;
        if let Some(most) = self.terms.max_datagram {
            require!(
                self.tally,
                STACK_LINK_DATAGRAM,
                length <= most,
                "at most {most} bytes",
                format!("{} sends {} {length} bytes", self.name(from), self.name(to))
            );
        }
        Ok(())
    }

    /// `silence` is the longest that any link has had.
    pub fn frame(
        &mut self,
        node: usize,
        stream: usize,
        frame: Frame,
        now: u64,
        silence: u64,
    ) -> Judged {
        let number = frame.number;
        if let Some(last) = self.last_frames.insert((node, stream), number) {
            require!(
                self.tally,
                RUN_FRAMES_RISE,
                number > last,
                "a frame above {last}",
                format!("{} prints frame {number}", self.name(node))
            );
        }
        self.signs.counts |= !frame.inputs.is_empty();
        self.tracks[node].note(&frame, now);
        frame
            .hash
            .map_or(Ok(()), |hash| self.hash(node, number, &hash, silence))
    }

    fn hash(&mut self, node: usize, number: u64, hash: &str, silence: u64) -> Judged {
        let (digest, shown) = (stable_hash(hash), clip(hash, 64));
        let Some(first) = self.hashes.get(&number).filter(|first| first.node != node) else {
            self.signs.changing_hash |= self
                .hashes
                .last_key_value()
                .is_some_and(|(_, last)| last.digest != digest);
            self.hashes.insert(
                number,
                Hash {
                    node,
                    digest,
                    shown,
                },
            );
            if self.hashes.len() > MAX_HASHES {
                self.hashes.pop_first();
            }
            return Ok(());
        };
        // A node may have dropped another without a word. It times that by its own clock.
        let may_have_left = self
            .terms
            .timeout_ms
            .is_some_and(|timeout| silence >= u64::from(timeout) * 3 / 4);
        if first.digest != digest && may_have_left {
            fail!(
                STACK_RECOVERY_PROGRESS,
                "every node plays on with the others",
                format!(
                    "the hash of {} differs at frame {number}, after a link was silent for {silence} ms",
                    self.name(node)
                )
            );
        }
        require!(
            self.tally,
            STACK_FRAMES_AGREE,
            first.digest == digest,
            format!(
                "frame {number} has the hash {}, as {} printed",
                first.shown,
                self.name(first.node)
            ),
            format!("{} prints {shown} for frame {number}", self.name(node))
        );
        Ok(())
    }

    pub fn disconnects(&self, node: usize, silence: u64) -> Violation {
        self.leaves(
            STACK_LINK_TIMEOUT,
            &format!("{} disconnects", self.name(node)),
            silence,
        )
    }

    pub fn exits(&self, node: usize, status: &str, silence: u64) -> Violation {
        self.leaves(
            RUN_PROCESS_ALIVE,
            &format!("{} exits ({status})", self.name(node)),
            silence,
        )
    }

    fn leaves(&self, rule: Rule, what: &str, silence: u64) -> Violation {
        let actual = format!("{what}, and the longest silence of any link was {silence} ms");
        match self.terms.timeout_ms {
            Some(timeout) if silence >= timeout.into() => Violation::new(
                STACK_RECOVERY_PROGRESS,
                "every link comes back to life once the network lets it",
                &actual,
            ),
            Some(timeout) => Violation::new(
                rule,
                &format!("it stays until a link has been silent for {timeout} ms"),
                &actual,
            ),
            None => Violation::new(rule, "it stays, since no --timeout-ms is given", &actual),
        }
    }

    /// Returns whether the match has shown enough.
    pub fn is_over(&mut self, now: u64) -> Judged<bool> {
        let Some(started_at) = self.started_at else {
            return self.start(now).map(|()| false);
        };
        let is_over = self.recovers(started_at, now)?;
        if is_over {
            for rule in [
                STACK_RECOVERY_PROGRESS,
                STACK_LINK_TIMEOUT,
                RUN_PROCESS_ALIVE,
            ] {
                self.tally.exercise(rule);
            }
        }
        Ok(is_over)
    }

    fn start(&mut self, now: u64) -> Judged {
        let mut players = 0..self.terms.roster.players;
        match players.find(|&player| !self.has_printed(player) || !self.has_sent(player)) {
            None => self.started_at = Some(now),
            Some(player) if now > self.terms.start => {
                let lack = if self.has_sent(player) {
                    "prints no frame"
                } else {
                    "sends no packet through the runner"
                };
                fail!(
                    STACK_RECOVERY_PROGRESS,
                    format!("every player starts within {}", seconds(self.terms.start)),
                    format!("{} {lack}", self.name(player))
                );
            }
            Some(_) => {}
        }
        Ok(())
    }
}

fn seconds(ms: u64) -> String {
    format!("{:.1} s", ms as f64 / 1000.0)
}
