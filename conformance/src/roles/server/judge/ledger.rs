//! The frames of one room, and how far each player has them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tickspec_spec::rules::*;

use super::books::{Books, Token, is_blank, resting_on, token_in};
use super::lineup::Lineup;
use super::seats::Seats;
use crate::base::{clip, flow, stable_hash, to_json};
use crate::contract::{Judged, Promise, Violation, fail, require};
use crate::net::NodeId;
use crate::roles::server::protocol::Frame;

/// How much of a frame is kept, to be shown.
const SHOWN_CHARACTERS: usize = 200;

/// A frame, as it was first reported.
struct Entry {
    reporter: NodeId,
    digest: u64,
    shown: String,
    tokens: Vec<(NodeId, Token)>,
}

#[derive(Default)]
struct Viewer {
    /// The first frame that it lacks, and the later ones that it has.
    next: Option<i64>,
    ahead: BTreeSet<i64>,
    /// For each sender, the newest token before that frame.
    newest: BTreeMap<NodeId, Token>,
    lineup: Lineup,
}

#[derive(Default)]
pub struct Ledger {
    /// The room's place among those of the match.
    room: usize,
    /// How many frames have been reported, with repeats.
    pub reports: u64,
    frames: BTreeMap<i64, Entry>,
    viewers: BTreeMap<NodeId, Viewer>,
    pub seats: Seats,
}

impl Ledger {
    pub fn new(room: usize) -> Self {
        Self {
            room,
            ..Self::default()
        }
    }

    pub fn lowest(&self) -> Option<i64> {
        self.frames.keys().next().copied()
    }

    pub fn highest(&self) -> Option<i64> {
        self.frames.keys().next_back().copied()
    }

    pub fn len(&self) -> u64 {
        self.frames.len() as u64
    }

    /// The newest token of a sender's that a player has played up to, or 0.
    pub fn newest(&self, viewer: NodeId, sender: NodeId) -> Token {
        let newest = self
            .viewers
            .get(&viewer)
            .and_then(|viewer| viewer.newest.get(&sender));
        newest.copied().unwrap_or_default()
    }

    /// The first frame that a player lacks, and the highest that it has past that.
    pub fn place(&self, viewer: NodeId) -> Option<(i64, Option<i64>)> {
        let viewer = self.viewers.get(&viewer)?;
        Some((viewer.next?, viewer.ahead.last().copied()))
    }

    /// A player's frames with no numbers are to be lined up at this token, or with none, are not to be judged.
    pub fn line_up(&mut self, viewer: NodeId, fresh: Option<Token>) {
        let lineup = fresh.map(|fresh| Lineup::Seeking(fresh, Vec::new()));
        self.viewers.entry(viewer).or_default().lineup = lineup.unwrap_or_default();
    }

    pub fn take(&mut self, node: NodeId, frame: Frame, books: &mut Books) -> Judged {
        self.reports += 1;
        let viewer = self.viewers.entry(node).or_default();
        if let Some(number) = frame.frame {
            viewer
                .next
                .get_or_insert(books.profile.first_frame.unwrap_or(number));
            return self.enter(node, number, frame, books);
        }
        if let Some((number, frame)) = viewer.lineup.take(frame) {
            self.enter(node, number, frame, books)?;
        }
        Vec::from_iter(self.viewers.keys().copied())
            .into_iter()
            .try_for_each(|node| self.settle(node, books))
    }

    fn settle(&mut self, node: NodeId, books: &mut Books) -> Judged {
        let has_lineup = self
            .viewers
            .values()
            .any(|viewer| matches!(viewer.lineup, Lineup::Found(_)));
        let free = (!has_lineup).then(|| self.highest().map_or(0, |highest| highest + 1));
        let viewer = self.viewers.entry(node).or_default();
        let Some(frames) = viewer.lineup.settle(free, books) else {
            return Ok(());
        };
        viewer.next = frames.first().map(|&(number, _)| number);
        frames
            .into_iter()
            .try_for_each(|(number, frame)| self.enter(node, number, frame, books))
    }

    fn enter(&mut self, node: NodeId, number: i64, frame: Frame, books: &mut Books) -> Judged {
        let content = content_of(&frame);
        let digest = stable_hash(&content);
        let shown = clip(&content, SHOWN_CHARACTERS);
        // A token that does not belong there says more than a difference does.
        let tokens = self.judge_offers(number, &frame, books)?;
        if let Some(first) = self.frames.get(&number) {
            let name = &books.names[node];
            let earlier = if first.reporter == node {
                "it earlier"
            } else {
                &books.names[first.reporter]
            };
            require!(
                books.tally,
                SERVER_FRAMES_AGREE,
                first.digest == digest,
                "one frame {number} for everyone, every time",
                format!(
                    "{name} gets {shown} as frame {number}, and {earlier} got {}",
                    first.shown
                )
            );
        } else {
            judge_repeats(number, &tokens, books)?;
            self.frames.insert(
                number,
                Entry {
                    reporter: node,
                    digest,
                    shown,
                    tokens,
                },
            );
        }
        self.play_on(node, number, books)
    }

    /// [server.inputs.offered] Returns the frame's tokens, with their senders.
    fn judge_offers(
        &mut self,
        number: i64,
        frame: &Frame,
        books: &mut Books,
    ) -> Judged<Vec<(NodeId, Token)>> {
        let is_new = !self.frames.contains_key(&number);
        let mut tokens = Vec::new();
        for (seat, value) in frame.inputs.iter().filter(|(_, value)| !is_blank(value)) {
            books.tally.exercise(SERVER_INPUTS_OFFERED);
            let expected = "only tokens that the seat's own player has sent, in this room";
            let found = || {
                format!(
                    "frame {number} has token {} for seat {}",
                    clip(&flow(value), 40),
                    clip(&flow(seat), 40)
                )
            };
            let Some((token, offer)) =
                token_in(value).and_then(|token| Some((token, books.offer(token)?)))
            else {
                fail!(
                    SERVER_INPUTS_OFFERED,
                    expected,
                    format!("{}, and nobody sent that", found())
                );
            };
            let sender = offer.sender;
            let is_forged = offer.is_forged;
            let is_astray = offer.room != self.room;
            let name = &books.names[sender];
            if is_astray {
                fail!(
                    SERVER_INPUTS_OFFERED,
                    expected,
                    format!("{}, which {name} sent in another room", found())
                );
            }
            // A frame that comes again may be from before a seat changed hands.
            if is_new && let Err(holder) = self.seats.admit(seat, sender, is_forged) {
                let whose = holder.map_or("not its own".to_owned(), |holder| {
                    format!("that of {}", books.names[holder])
                });
                let deed = if is_forged {
                    "sent it with a `claim`"
                } else {
                    "sent it"
                };
                fail!(
                    SERVER_INPUTS_OFFERED,
                    expected,
                    format!("{}, but {name} {deed}, and the seat is {whose}", found())
                );
            }
            tokens.push((sender, token));
        }
        Ok(tokens)
    }

    /// Takes a player through its frames, in order, as far as it has them all.
    fn play_on(&mut self, node: NodeId, arrived: i64, books: &mut Books) -> Judged {
        let viewer = self.viewers.entry(node).or_default();
        let next = viewer.next.get_or_insert(arrived);
        if arrived >= *next {
            viewer.ahead.insert(arrived);
        }
        while viewer.ahead.remove(next) {
            books.tally.exercise(SERVER_FRAMES_COMPLETE);
            for &(sender, token) in &self.frames[next].tokens {
                let newest = viewer.newest.entry(sender).or_default();
                if books.profile.promises(Promise::Ordered) {
                    books.tally.exercise(SERVER_INPUTS_ORDERED);
                    if token < *newest {
                        let name = &books.names[sender];
                        let actual = format!(
                            "frame {next} has token {token} of {name}, after its later token {newest}"
                        );
                        let violation = Violation::new(
                            SERVER_INPUTS_ORDERED,
                            "each player's tokens as they were sent",
                            &actual,
                        );
                        return Err(resting_on("the server promises `ordered`", violation));
                    }
                }
                *newest = token.max(*newest);
            }
            *next = next.saturating_add(1);
        }
        Ok(())
    }
}

/// [server.inputs.once] Notes the frame of each token, which must be its only one.
fn judge_repeats(number: i64, tokens: &[(NodeId, Token)], books: &mut Books) -> Judged {
    let is_promised = books.profile.promises(Promise::Once);
    for &(sender, token) in tokens {
        let offer = books
            .offer(token)
            .expect("only tokens that were sent are kept");
        let earlier = offer.frame;
        offer.frame.get_or_insert(number);
        if !is_promised {
            continue;
        }
        books.tally.exercise(SERVER_INPUTS_ONCE);
        if let Some(earlier) = earlier {
            let name = &books.names[sender];
            let actual = format!(
                "token {token} of {name} is in frame {earlier}, and again in frame {number}"
            );
            let violation = Violation::new(SERVER_INPUTS_ONCE, "each token once at most", &actual);
            return Err(resting_on("the server promises `once`", violation));
        }
    }
    Ok(())
}

/// All of a frame that is compared. The order of an object's keys is no part of it.
fn content_of(frame: &Frame) -> String {
    let sorted = |mut value: Value| {
        value.sort_all_objects();
        flow(&value)
    };
    let inputs = sorted(to_json(&frame.inputs));
    match &frame.rest {
        Value::Null => inputs,
        rest => format!("{inputs} with {}", sorted(rest.clone())),
    }
}
