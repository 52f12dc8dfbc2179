//! Whether the nodes agree on each frame.

use foldhash::HashMap;
use tickspec_spec::rules::*;

use super::tokens::Tokens;
use crate::base::clip;
use crate::contract::{FIRST_HASH_HINT, HashEvidence, Judged, Tally, fail, require};
use crate::net::{NodeId, Roster};

/// A server that reports frames may be this far behind the players.
const KEPT_FRAMES: i64 = 1024;
/// A wrong token is looked for in so many frames on each side.
const SEARCHED_FRAMES: i64 = 256;

/// The first accounts of a frame, each with the node that gave it. One that has loaded the frame gives no inputs.
#[derive(Default)]
struct Account {
    inputs: Option<(Vec<Vec<i64>>, NodeId)>,
    hash: Option<(String, NodeId)>,
}

pub struct Frames {
    roster: Roster,
    accounts: HashMap<i64, Account>,
    pub evidence: HashEvidence,
}

/// Zeros and empty seats at the end say nothing.
pub fn normalised(mut inputs: Vec<Vec<i64>>) -> Vec<Vec<i64>> {
    for tokens in inputs.iter_mut() {
        tokens.retain(|&token| token != 0);
    }
    while inputs.pop_if(|tokens| tokens.is_empty()).is_some() {}
    inputs
}

impl Frames {
    pub fn new(roster: Roster) -> Self {
        Self {
            roster,
            accounts: HashMap::default(),
            evidence: HashEvidence::default(),
        }
    }

    pub fn judge(
        &mut self,
        node: NodeId,
        frame: i64,
        inputs: Option<&[Vec<i64>]>,
        hash: Option<String>,
        offers: &Tokens,
        tally: &mut Tally,
    ) -> Judged {
        let name = |node| self.roster.name(node);
        let account = self.accounts.entry(frame).or_default();
        match (inputs, &account.inputs) {
            (Some(inputs), Some(first)) => {
                tally.exercise(STACK_FRAMES_AGREE);
                if inputs != first.0 {
                    let first = first.clone();
                    fail!(
                        STACK_FRAMES_AGREE,
                        "the same inputs everywhere",
                        self.difference(node, frame, inputs, &first, offers)
                    );
                }
            }
            (Some(inputs), None) => account.inputs = Some((inputs.to_vec(), node)),
            (None, _) => {}
        }
        let history = if inputs.is_some() {
            "whose inputs they agree on"
        } else {
            "which one of them has loaded"
        };
        match (hash, &account.hash) {
            (Some(hash), Some((first, witness))) => {
                let hint = if self.evidence.is_empty() {
                    FIRST_HASH_HINT
                } else {
                    ""
                };
                require!(
                    tally,
                    STACK_STATE_AGREE,
                    hash == *first,
                    "the same hash everywhere",
                    format!(
                        "after frame {frame}, {history}, {} has the hash {}, but {} has {}{hint}",
                        name(node),
                        clip(&hash, 100),
                        name(*witness),
                        clip(first, 100)
                    )
                );
                if let Some(inputs) = inputs {
                    self.evidence.note(frame, inputs, &hash);
                }
            }
            (Some(hash), None) => account.hash = Some((hash, node)),
            (None, _) => {}
        }
        Ok(())
    }

    /// How a node's inputs for a frame differ from the first account of it.
    fn difference(
        &self,
        node: NodeId,
        frame: i64,
        inputs: &[Vec<i64>],
        (first, witness): &(Vec<Vec<i64>>, NodeId),
        offers: &Tokens,
    ) -> String {
        let mut seats = 0..inputs.len().max(first.len());
        let seat = seats
            .find(|&seat| tokens(inputs, seat) != tokens(first, seat))
            .unwrap_or(0);
        let own = tokens(inputs, seat);
        let theirs = tokens(first, seat);
        let show = |tokens| clip(&format!("{tokens:?}"), 100);
        let mut text = format!(
            "in frame {frame}, {} has {} for seat {seat}, but {} has {}",
            self.roster.name(node),
            show(own),
            self.roster.name(*witness),
            show(theirs)
        );
        for (tokens, others) in [(own, theirs), (theirs, own)] {
            if let Some(&token) = tokens.iter().find(|token| !others.contains(token)) {
                text += &format!("; {token} {}", self.origin(token, frame, seat, offers));
            }
        }
        text
    }

    /// The nearest other frame that has a token, or else when it was offered. The frame before gives
    /// away a prediction that was taken for the real input.
    fn origin(&self, token: i64, frame: i64, seat: usize, offers: &Tokens) -> String {
        let has_token = |other: &i64| {
            let inputs = self
                .accounts
                .get(other)
                .and_then(|account| account.inputs.as_ref());
            inputs.is_some_and(|(inputs, _)| tokens(inputs, seat).contains(&token))
        };
        let mut others = (1..=SEARCHED_FRAMES)
            .flat_map(|by| [frame.saturating_sub(by), frame.saturating_add(by)]);
        if let Some(other) = others.find(has_token) {
            let when = if other == frame.saturating_sub(1) {
                ", the one before"
            } else {
                ""
            };
            return format!("is that seat's token of frame {other}{when}");
        }
        let mut offered = self
            .roster
            .all_players()
            .filter_map(|player| Some((player, offers.offered_to(player, token)?)));
        offered
            .next()
            .map_or("was offered to no one".to_owned(), |(player, offer)| {
                format!("was offered to player {player} at {} ms", offer.at)
            })
    }

    /// Is told, frame by frame, how far everyone has come.
    pub fn forget_before(&mut self, settled: Option<i64>) {
        if let Some(frame) = settled {
            self.accounts.remove(&frame.saturating_sub(KEPT_FRAMES));
        }
    }
}

fn tokens(inputs: &[Vec<i64>], seat: usize) -> &[i64] {
    inputs.get(seat).map_or(&[], Vec::as_slice)
}
