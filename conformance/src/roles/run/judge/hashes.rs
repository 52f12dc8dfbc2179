//! Compares the hashes that the nodes print, and notes whose were compared after the faults.

use std::collections::BTreeMap;

use tickspec_spec::rules::{STACK_RECOVERY_PROGRESS, STACK_STATE_AGREE};

use super::reach::Reach;
use super::terms::GameTerms;
use crate::base::{clip, stable_hash};
use crate::contract::{FIRST_HASH_HINT, Judged, Tally, fail, require};
use crate::net::{Ends, Ms, NodeId};

/// How many frames' hashes are remembered.
const MAX_HASHES: usize = 50_000;
/// The most characters of a hash in a report.
pub const HASH_WIDTH: usize = 64;

/// The first hash that was printed for a frame.
struct Hash {
    node: NodeId,
    digest: u64,
    shown: String,
}

pub struct Hashes {
    terms: GameTerms,
    by_frame: BTreeMap<u64, Hash>,
    /// By node.
    has_printed: Vec<bool>,
    /// The digest of the hash on which two nodes agreed last.
    last_agreed: Option<u64>,
    /// A frame above this is *fresh*: nobody had printed it when the faults were over.
    pub stale_until: Option<u64>,
    /// Who has agreed with whom on a fresh frame, and whether such a hash was ever a new one.
    fresh_agreement: Reach,
    has_fresh_change: bool,
}

impl Hashes {
    pub fn new(terms: GameTerms) -> Self {
        Self {
            terms,
            by_frame: BTreeMap::new(),
            has_printed: terms.roster().for_each(false),
            last_agreed: None,
            stale_until: None,
            fresh_agreement: Reach::new(terms.roster()),
            has_fresh_change: false,
        }
    }

    /// `silence` is the longest that any link has had.
    pub fn judge(
        &mut self,
        node: NodeId,
        frame: u64,
        hash: &str,
        silence: Ms,
        tally: &mut Tally,
    ) -> Judged {
        let digest = stable_hash(hash);
        let shown = clip(hash, HASH_WIDTH);
        self.has_printed[node] = true;
        let Some(first) = self.by_frame.get(&frame) else {
            self.by_frame.insert(
                frame,
                Hash {
                    node,
                    digest,
                    shown,
                },
            );
            if self.by_frame.len() > MAX_HASHES {
                self.by_frame.pop_first();
            }
            return Ok(());
        };
        if first.node == node {
            return Ok(());
        }
        let name = self.terms.roster().name(node);
        // A node may have dropped another without a word. It times that by its own clock.
        let is_near_timeout = |timeout: Ms| silence >= timeout * 3 / 4;
        if first.digest != digest && self.terms.timeout().is_some_and(is_near_timeout) {
            fail!(
                STACK_RECOVERY_PROGRESS,
                "every node plays on with the others",
                "the hash of {name} differs at frame {frame}, after a link was silent for {silence} ms"
            );
        }
        let hint = if self.last_agreed.is_none() {
            FIRST_HASH_HINT
        } else {
            ""
        };
        require!(
            tally,
            STACK_STATE_AGREE,
            first.digest == digest,
            format!(
                "frame {frame} has the hash {}, as {} printed",
                first.shown,
                self.terms.roster().name(first.node)
            ),
            "{name} prints {shown} for frame {frame}{hint}"
        );
        if self.stale_until.is_some_and(|stale| frame > stale) {
            self.fresh_agreement.join(Ends::new(node, first.node));
            self.fresh_agreement.join(Ends::new(first.node, node));
            self.has_fresh_change |= self.last_agreed.is_some_and(|last| last != digest);
        }
        self.last_agreed = Some(digest);
        Ok(())
    }

    pub fn forget(&mut self, node: NodeId) {
        self.by_frame.retain(|_, hash| hash.node != node);
    }

    /// Whether the game's lines suggest that its players' states are compared.
    pub fn are_promised(&self) -> bool {
        let roster = self.terms.roster();
        let has_a_witness = roster.players > 1 || self.has_printed[roster.server()];
        has_a_witness && roster.all_players().any(|player| self.has_printed[player])
    }

    /// Why the hashes so far do not show that the players agree after the faults.
    pub fn lack(&self) -> Option<String> {
        if !self.are_promised() {
            return None;
        }
        if let Some(player) = self
            .terms
            .roster()
            .all_players()
            .find(|&player| !self.has_printed[player])
        {
            return Some(format!(
                "player {player} prints no hash, though another does"
            ));
        }
        let advice = "print a hash on the same frames everywhere, a few times a second";
        match self.fresh_agreement.gap() {
            Some(Ends {
                from: one,
                to: other,
            }) if one != other => Some(format!(
                "the hashes of player {one} were not compared with those of player {other} after the network faults; {advice}"
            )),
            Some(Ends { from: one, .. }) => Some(format!(
                "the hashes of player {one} were not compared with the server's after the network faults; {advice}"
            )),
            None if self.has_fresh_change => None,
            None => Some(
                "the hash never changed after the network faults, so it may cover nothing"
                    .to_owned(),
            ),
        }
    }
}
