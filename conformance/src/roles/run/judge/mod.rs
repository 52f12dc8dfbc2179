//! Judges a game's real programs by the lines that they print.

mod cut;
mod hashes;
mod progress;
mod reach;
mod recovery;
mod stages;
mod terms;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::line::Frame;
use crate::base::clip;
use crate::contract::{Halt, Judged, Tally, require};
use crate::net::{Ends, Ms, NodeId, Waits};
use crate::roles::matches::{Transport, TransportRules};
use crate::roles::stack;
use hashes::{HASH_WIDTH, Hashes};
use progress::Progress;
use reach::Reach;
use stages::Stage;
pub use terms::{Course, GameTerms, Host};

const TRANSPORT_RULES: TransportRules = TransportRules {
    timeout_setting: "--timeout-ms",
    ..stack::TRANSPORT_RULES
};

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
    pub host: Option<NodeId>,
}

/// The last frame that a node printed to one of its streams.
struct LastFrame {
    number: u64,
    hash: Option<String>,
}

pub struct GameJudge {
    terms: GameTerms,
    course: Course,
    transport: Transport,
    pub tally: Tally,
    pub signs: Signs,
    progress: Vec<Progress>,
    /// By node and stream. A game may print each line to two streams, which are read in any order.
    last_frames: BTreeMap<(NodeId, usize), LastFrame>,
    hashes: Hashes,
    /// Whose packets have reached whom, once the faults are over.
    traffic: Option<Reach>,
    /// When every player had printed a frame, and sent a packet.
    pub started_at: Option<Ms>,
    pub schedule_began: Option<Ms>,
    has_killed: bool,
    stage: Stage,
}

impl GameJudge {
    pub fn new(terms: GameTerms, course: Course) -> Self {
        let roster = terms.roster();
        Self {
            terms,
            course,
            transport: Transport::new(TRANSPORT_RULES, terms.profile.terms(), roster),
            tally: Tally::new(terms.is_strict),
            signs: Signs::default(),
            progress: roster.for_each(Progress::default()),
            last_frames: BTreeMap::new(),
            hashes: Hashes::new(terms),
            traffic: None,
            started_at: None,
            schedule_began: None,
            has_killed: false,
            stage: Stage::Starting,
        }
    }

    /// Returns whether the packet is to be carried.
    pub fn packet(&mut self, ends: Ends, length: usize, now: Ms) -> Judged<bool> {
        // What a game sends into a network that never heals is not judged.
        if let Stage::Cut(cut) = &self.stage {
            return Ok(!cut.drops_packets_from(ends.from));
        }
        if !self.course.has_clean_start {
            self.schedule_began.get_or_insert(now);
        }
        self.progress[ends.from].has_sent = true;
        if let Some(traffic) = &mut self.traffic {
            traffic.join(ends);
        }
        self.transport
            .judge_size(ends.from, length, &mut self.tally)?;
        Ok(true)
    }

    /// `silence` is the longest that any link has had.
    pub fn frame(
        &mut self,
        node: NodeId,
        stream: usize,
        frame: Frame,
        now: Ms,
        silence: Ms,
    ) -> Judged {
        self.progress[node].note(&frame, now);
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
    fn judge_order(&mut self, node: NodeId, stream: usize, frame: &Frame) -> Judged {
        let number = frame.number;
        let mut hash = frame.hash.clone();
        if let Some(last) = self.last_frames.remove(&(node, stream)) {
            let name = self.terms.roster().name(node);
            require!(
                self.tally,
                RUN_FRAMES_RISE,
                number >= last.number,
                format!("no frame below {}", last.number),
                "{name} prints frame {number}"
            );
            if number == last.number
                && let Some(first) = last.hash
            {
                let again = hash.get_or_insert_with(|| first.clone());
                require!(
                    self.tally,
                    RUN_FRAMES_RISE,
                    *again == first,
                    format!(
                        "frame {number} keeps its hash, {}",
                        clip(&first, HASH_WIDTH)
                    ),
                    format!("{name} prints it again with {}", clip(again, HASH_WIDTH))
                );
            }
        }
        self.last_frames
            .insert((node, stream), LastFrame { number, hash });
        Ok(())
    }

    /// What the player has printed is forgotten, since its last inputs may never reach the others.
    pub fn is_killed(&mut self, player: NodeId, now: Ms) {
        self.progress[player] = Progress::after_restart(now);
        self.hashes.forget(player);
        self.has_killed = true;
    }

    pub fn disconnects(&mut self, node: NodeId, now: Ms, waits: Waits) -> Result<(), Halt> {
        // A node may give up on a killed player's connection. Whether it takes the player back shows in the frames.
        if self.has_killed && !matches!(self.stage, Stage::Cut(_)) {
            return Ok(());
        }
        self.leaves(node, "disconnects", now, waits)
    }

    pub fn exits(&mut self, node: NodeId, status: &str, now: Ms, waits: Waits) -> Result<(), Halt> {
        let mut verdict = self.leaves(node, &format!("exits ({status})"), now, waits);
        match &mut verdict {
            Err(Halt::Broken(violation, _)) if violation.rule == STACK_LINK_TIMEOUT => {
                violation.rule = RUN_PROCESS_ALIVE
            }
            Err(Halt::Broken(violation, _)) => {
                violation.actual += &format!("; it exits ({status})")
            }
            _ => {}
        }
        verdict
    }

    fn leaves(&mut self, node: NodeId, deed: &str, now: Ms, mut waits: Waits) -> Result<(), Halt> {
        if let Stage::Cut(cut) = &mut self.stage {
            cut.leaves(node, &self.progress[node], now);
            return Ok(());
        }
        // Nothing says when a program has loaded, and begins to connect.
        waits.own_connecting = None;
        waits.any_connecting = None;
        // Trouble that is all within half of the timeout excuses nothing, even in a transport that
        // backs off.
        if self
            .terms
            .timeout()
            .is_none_or(|timeout| self.course.trouble <= timeout / 2)
        {
            waits.since_trouble = None;
        }
        Err(self.transport.judge_disconnect(node, deed, waits))
    }
}
