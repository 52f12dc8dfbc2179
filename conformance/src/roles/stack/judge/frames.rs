//! Whether the nodes agree on each frame.

use foldhash::HashMap;
use tickspec_spec::rules::*;

use crate::base::clip;
use crate::contract::{FIRST_HASH_HINT, HashEvidence, Judged, Tally, require};
use crate::net::{NodeId, Roster};

/// A server that reports frames may be this far behind the players.
const KEPT_FRAMES: i64 = 1024;

/// The first accounts of a frame, each with the node that gave it.
struct Account {
    inputs: (Vec<Vec<i64>>, NodeId),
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
        inputs: &[Vec<i64>],
        hash: Option<String>,
        tally: &mut Tally,
    ) -> Judged {
        let name = |node| self.roster.name(node);
        let Some(account) = self.accounts.get_mut(&frame) else {
            let account = Account {
                inputs: (inputs.to_vec(), node),
                hash: hash.map(|hash| (hash, node)),
            };
            self.accounts.insert(frame, account);
            return Ok(());
        };
        let (first, witness) = &account.inputs;
        let actual = || {
            let mut seats = 0..inputs.len().max(first.len());
            let seat = seats.find(|&seat| tokens(inputs, seat) != tokens(first, seat));
            let seat = seat.unwrap_or(0);
            let show = |inputs| clip(&format!("{:?}", tokens(inputs, seat)), 200);
            format!(
                "in frame {frame}, {} has {} for seat {seat}, but {} has {}",
                name(node),
                show(inputs),
                name(*witness),
                show(first)
            )
        };
        require!(
            tally,
            STACK_FRAMES_AGREE,
            inputs == first,
            "the same inputs everywhere",
            actual()
        );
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
                        "after frame {frame}, whose inputs they agree on, {} has the hash {}, but {} has {}{hint}",
                        name(node),
                        clip(&hash, 100),
                        name(*witness),
                        clip(first, 100)
                    )
                );
                self.evidence.note(frame, inputs, &hash);
            }
            (Some(hash), None) => account.hash = Some((hash, node)),
            (None, _) => {}
        }
        Ok(())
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
