//! Whether each input that a player took is in one frame, in order.

use std::collections::BTreeMap;

use tickspec_spec::rules::*;

use super::tokens::Tokens;
use crate::contract::{Judged, Tally, Violation};
use crate::net::{Ms, NodeId, Roster};

#[derive(Clone, Copy)]
struct Take {
    token: i64,
    at: Ms,
}

/// One of a player's tokens, in a frame.
#[derive(Clone, Copy)]
struct Showing {
    token: i64,
    frame: i64,
    /// Whether some frame since its last token is one that nobody has reported.
    follows_gap: bool,
}

/// It is judged at the end, when it is known who remains, and which frames nobody has played.
pub struct Ledger {
    /// By player.
    takes: Vec<Vec<Take>>,
    frames: BTreeMap<i64, Vec<i64>>,
    first_loaded: Option<i64>,
}

impl Ledger {
    pub fn new(roster: Roster) -> Self {
        Self {
            takes: roster.for_each(Vec::new()),
            frames: BTreeMap::new(),
            first_loaded: None,
        }
    }

    pub fn note_take(&mut self, player: NodeId, token: u32, at: Ms) {
        let token = token.into();
        self.takes[player].push(Take { token, at });
    }

    pub fn note_frame(&mut self, frame: i64, inputs: &[Vec<i64>]) {
        self.frames.entry(frame).or_insert_with(|| inputs.concat());
    }

    pub fn note_loaded(&mut self, frame: i64) {
        self.first_loaded = Some(self.first_loaded.map_or(frame, |first| first.min(frame)));
    }

    fn showings(&self, player: NodeId, tokens: &Tokens) -> Vec<Showing> {
        let mut showings = Vec::new();
        let mut last = None;
        let first = self.frames.keys().next();
        let mut follows_gap = self
            .first_loaded
            .is_some_and(|loaded| Some(&loaded) < first);
        for (&frame, inputs) in &self.frames {
            follows_gap |= last.is_some_and(|last| last + 1 != frame);
            last = Some(frame);
            for &token in inputs
                .iter()
                .filter(|&&token| tokens.offered_to(player, token).is_some())
            {
                let follows_gap = std::mem::take(&mut follows_gap);
                showings.push(Showing {
                    token,
                    frame,
                    follows_gap,
                });
            }
        }
        showings
    }

    /// What it took before `forgiven_until` may be lost.
    pub fn judge(
        &self,
        player: NodeId,
        forgiven_until: Ms,
        tokens: &Tokens,
        tally: &mut Tally,
    ) -> Judged {
        let takes = &self.takes[player];
        let forgiven = takes.partition_point(|take| take.at < forgiven_until);
        // A held key is taken many times, so where some may be lost, several takes may be the next. These
        // are their places, in order.
        let mut next = vec![0];
        for showing in self.showings(player, tokens) {
            tally.exercise(STACK_INPUT_EXACT);
            let following = advance(&next, showing, takes, forgiven);
            if following.is_empty() {
                return Err(mistake(player, showing, takes, next[0]));
            }
            next = following;
        }
        Ok(())
    }
}

/// The places that may be next after a showing. The first so many takes may be passed over.
fn advance(next: &[usize], showing: Showing, takes: &[Take], forgiven: usize) -> Vec<usize> {
    let has_token = |&place: &usize| {
        takes
            .get(place)
            .is_some_and(|take| take.token == showing.token)
    };
    let mut places = Vec::new();
    if showing.follows_gap {
        places.extend((next[0]..takes.len()).filter(has_token));
    } else if next[0] < forgiven {
        // Any later one of those that are forgiven can still be reached from the first.
        places.extend((next[0]..=forgiven).find(has_token));
        places.extend(Some(forgiven).filter(has_token));
    }
    places.extend(next.iter().copied().filter(has_token));
    places.sort_unstable();
    places.dedup();
    places.into_iter().map(|place| place + 1).collect()
}

fn mistake(
    player: NodeId,
    Showing { token, frame, .. }: Showing,
    takes: &[Take],
    next: usize,
) -> Violation {
    let is_it = |take: &Take| take.token == token;
    let what = match takes.get(next) {
        _ if takes[..next].iter().any(is_it) && !takes[next..].iter().any(is_it) => {
            "more often than it was taken, or out of order".to_owned()
        }
        Some(due) if takes[next..].iter().any(is_it) => {
            format!(
                "but no frame before it has the token {}, which was taken earlier, at {} ms",
                due.token, due.at
            )
        }
        _ => "which the player never said that it took".to_owned(),
    };
    Violation::new(
        STACK_INPUT_EXACT,
        "each token that a player took, once and in order",
        &format!("frame {frame} has player {player}'s token {token}, {what}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a token. A `|` ends those that are forgiven, and a `_` is a gap in the frames.
    fn is_exact(taken: &str, shown: &str) -> bool {
        let forgiven = taken.find('|').unwrap_or(0);
        let take = |letter: u8| Take {
            token: letter.into(),
            at: Ms::ZERO,
        };
        let takes = Vec::from_iter(taken.replace('|', "").bytes().map(take));
        let mut next = vec![0];
        let mut follows_gap = false;
        for letter in shown.bytes() {
            if letter != b'_' && !next.is_empty() {
                let showing = Showing {
                    token: letter.into(),
                    frame: 0,
                    follows_gap,
                };
                next = advance(&next, showing, &takes, forgiven);
            }
            follows_gap = letter == b'_';
        }
        !next.is_empty()
    }

    #[test]
    fn only_what_is_forgiven_or_unseen_may_be_lost_and_nothing_doubled() {
        for (taken, shown) in [
            ("abc", "ab"),
            ("ab|cd", "bcd"),
            ("aa|aab", "aab"),
            ("aa|aab", "aaaab"),
            ("abbbc", "a_bc"),
        ] {
            assert!(is_exact(taken, shown), "{taken} {shown}");
        }
        for (taken, shown) in [
            ("abc", "ac"),
            ("abc", "abb"),
            ("ab|cd", "ad"),
            ("ab|c", "aac"),
            ("aa|aab", "ab"),
            ("abc", "a_a"),
        ] {
            assert!(!is_exact(taken, shown), "{taken} {shown}");
        }
    }
}
