//! Judges a game's real programs by the lines that they print: the run chapter.

mod cut;
mod hashes;
pub mod line;
mod reach;
mod recovery;
mod stages;
mod terms;
#[cfg(test)]
mod tests;
mod track;

use std::collections::BTreeMap;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::base::clip;
use crate::contract::{Judged, SizeRules, Tally, Violation, require};
use hashes::Hashes;
use line::Frame;
use reach::Reach;
use stages::Stage;
pub use terms::{Course, Host, Terms};
use track::Track;

pub const RULES: [Rule; 7] = [
    STACK_FRAMES_AGREE,
    RUN_FRAMES_RISE,
    STACK_LINK_DATAGRAM,
    STACK_LINK_MTU,
    STACK_RECOVERY_PROGRESS,
    STACK_LINK_TIMEOUT,
    RUN_PROCESS_ALIVE,
];

const SIZE_RULES: SizeRules = SizeRules {
    datagram: STACK_LINK_DATAGRAM,
    mtu: STACK_LINK_MTU,
};

/// Whether no busy machine can make correct code break this rule.
pub fn is_final(rule: Rule) -> bool {
    [STACK_FRAMES_AGREE, RUN_FRAMES_RISE, STACK_LINK_DATAGRAM].contains(&rule)
}

/// What a match has shown, beyond the rules.
#[derive(Clone, Default)]
pub struct Signs {
    pub has_counts: bool,
    pub has_hashes: bool,
    /// Why its hashes or its counts show nothing, though the game prints them.
    pub lack: Option<String>,
    /// Whether the rule that it broke is that its players do not play together.
    pub is_offline: bool,
    /// The one player who played on when the network was cut.
    pub host: Option<usize>,
}

pub struct GameJudge {
    terms: Terms,
    course: Course,
    pub tally: Tally,
    pub signs: Signs,
    tracks: Vec<Track>,
    /// The last frame and its hash, by node and stream. A game may print each line to two streams,
    /// which are read in any order.
    last_frames: BTreeMap<(usize, usize), (u64, Option<String>)>,
    hashes: Hashes,
    /// Whose packets have reached whom, once the faults are over.
    traffic: Option<Reach>,
    /// When every player had printed a frame, and sent a packet.
    pub started_at: Option<u64>,
    stage: Stage,
}

impl GameJudge {
    pub fn new(terms: Terms, course: Course) -> Self {
        Self {
            terms,
            course,
            tally: Tally::new(false),
            signs: Signs::default(),
            tracks: vec![Track::default(); terms.roster.bound()],
            last_frames: BTreeMap::new(),
            hashes: Hashes::new(terms),
            traffic: None,
            started_at: None,
            stage: Stage::Starting,
        }
    }

    /// Returns whether the packet is to be carried.
    pub fn packet(&mut self, from: usize, to: usize, length: usize) -> Judged<bool> {
        // What a game sends into a network that never heals is not judged.
        if let Stage::Cut(cut) = &self.stage {
            return Ok(!cut.drops_packets_from(from));
        }
        self.tracks[from].has_sent = true;
        if let Some(traffic) = &mut self.traffic {
            traffic.join(from, to);
        }
        let sender = || self.terms.name(from);
        SIZE_RULES.judge(length, self.terms.max_datagram, sender, &mut self.tally)?;
        Ok(true)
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
        self.tracks[node].note(&frame, now);
        if let Stage::Cut(_) = self.stage {
            return Ok(());
        }
        self.signs.has_counts |= !frame.inputs.is_empty();
        self.judge_order(node, stream, &frame)?;
        match &frame.hash {
            Some(hash) => self
                .hashes
                .judge(node, frame.number, hash, silence, &mut self.tally),
            None => Ok(()),
        }
    }

    /// A game that prints on a timer repeats its frame in a stall, which takes nothing back.
    fn judge_order(&mut self, node: usize, stream: usize, frame: &Frame) -> Judged {
        let number = frame.number;
        let mut hash = frame.hash.clone();
        if let Some((last, last_hash)) = self.last_frames.remove(&(node, stream)) {
            let name = self.terms.name(node);
            require!(
                self.tally,
                RUN_FRAMES_RISE,
                number >= last,
                "no frame below {last}",
                "{name} prints frame {number}"
            );
            if let Some(first) = last_hash.filter(|_| number == last) {
                let again = hash.get_or_insert_with(|| first.clone());
                require!(
                    self.tally,
                    RUN_FRAMES_RISE,
                    *again == first,
                    format!("frame {number} keeps its hash, {}", clip(&first, 64)),
                    format!("{name} prints it again with {}", clip(again, 64))
                );
            }
        }
        self.last_frames.insert((node, stream), (number, hash));
        Ok(())
    }

    pub fn disconnects(&mut self, node: usize, now: u64, silence: u64) -> Judged {
        self.leaves(node, STACK_LINK_TIMEOUT, "disconnects", now, silence)
    }

    pub fn exits(&mut self, node: usize, status: &str, now: u64, silence: u64) -> Judged {
        self.leaves(
            node,
            RUN_PROCESS_ALIVE,
            &format!("exits ({status})"),
            now,
            silence,
        )
    }

    fn leaves(&mut self, node: usize, rule: Rule, deed: &str, now: u64, silence: u64) -> Judged {
        if let Stage::Cut(cut) = &mut self.stage {
            cut.leaves(node, &self.tracks[node], now);
            return Ok(());
        }
        let name = self.terms.name(node);
        let actual = format!("{name} {deed}, and the longest silence of any link was {silence} ms");
        Err(match self.terms.timeout_ms {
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
        })
    }
}
