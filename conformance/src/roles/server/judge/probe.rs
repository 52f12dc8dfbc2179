//! A *probe* finds out whether a room still plays: "Progress checks" in the server chapter.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::books::{Books, Token, resting_on};
use super::leaks::Leaks;
use super::ledger::Ledger;
use super::sightings::Sightings;
use super::worlds::Worlds;
use crate::contract::{Judged, Promise, Violation};
use crate::net::{Ms, NodeId};

/// A world is at rest once it has not changed for so long, and for so many of the server's ticks.
const STILLNESS: Ms = Ms(150);
const STILL_TICKS: u64 = 3;
/// A world with a clock in it is never still, so after this long it is enough that all show the same one.
const LONGEST_SETTLING: Ms = Ms(1500);

#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    /// Everyone plays up to a fresh token from everyone.
    Tokens,
    /// Everyone's world changes, while only this player sends inputs, or with none, while all do.
    Move(Option<NodeId>),
    /// Everyone sends inputs, until a token of each has been in another's world.
    Heard,
    /// Nobody sends any, and everyone comes to show the same world.
    Rest,
}

/// A room as a probe sees it.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// Those who are judged.
    pub players: &'a [NodeId],
    pub ledger: &'a Ledger,
    pub worlds: &'a Worlds,
    pub sightings: &'a Sightings,
    pub now: Ms,
}

/// What a round still waits for.
enum Lack {
    Token { viewer: NodeId, sender: NodeId },
    Owed { token: Token, sender: NodeId },
    Change { viewer: NodeId },
    Hearing { sender: NodeId },
    Agreement([NodeId; 2]),
    Stillness,
}

pub struct Probe {
    rounds: VecDeque<Round>,
    /// The rest are from when the current round began.
    pub since: Ms,
    fresh: Token,
    changes: BTreeMap<NodeId, u64>,
    leaks: Leaks,
}

impl Probe {
    pub fn new(rounds: impl IntoIterator<Item = Round>, watch: Watch<'_>, books: &Books) -> Self {
        Self {
            rounds: rounds.into_iter().collect(),
            since: watch.now,
            fresh: books.next_token(),
            changes: watch.worlds.changes(),
            leaks: Leaks::default(),
        }
    }

    pub fn round(&self) -> Option<Round> {
        self.rounds.front().copied()
    }

    pub fn lets_send(&self, node: NodeId) -> bool {
        match self.round() {
            Some(Round::Rest) => false,
            Some(Round::Move(Some(mover))) => mover == node,
            _ => true,
        }
    }

    pub fn judge_world(&mut self, viewer: NodeId, world: &Value, books: &Books) -> Judged {
        if self.round() != Some(Round::Rest) || books.next_token() == self.fresh {
            return Ok(());
        }
        self.leaks.judge(viewer, world, self.fresh, books)
    }

    /// Returns whether it has passed its last round.
    pub fn advance(&mut self, watch: Watch<'_>, books: &mut Books) -> bool {
        while self.lack(watch, books).is_none() {
            let Some(round) = self.rounds.pop_front() else {
                return true;
            };
            if round == Round::Rest && !watch.players.is_empty() {
                books.tally.exercise(SERVER_WORLD_AGREE);
            } else if round == Round::Tokens && books.profile.promises(Promise::All) {
                books.tally.exercise(SERVER_INPUTS_ALL);
            }
            *self = Self::new(std::mem::take(&mut self.rounds), watch, books);
        }
        false
    }

    fn lack(&self, watch: Watch<'_>, books: &Books) -> Option<Lack> {
        let Watch {
            players,
            ledger,
            worlds,
            sightings,
            now,
        } = watch;
        match self.round()? {
            Round::Tokens => {
                for &viewer in players {
                    if let Some(&sender) = players
                        .iter()
                        .find(|&&sender| ledger.newest(viewer, sender) < self.fresh)
                    {
                        return Some(Lack::Token { viewer, sender });
                    }
                }
                let (token, sender) = books.oldest_owed(players)?;
                (token < self.fresh).then_some(Lack::Owed { token, sender })
            }
            Round::Move(Some(mover)) if !players.contains(&mover) => None,
            Round::Move(_) => {
                let changes = worlds.changes();
                // A player's first world is no change.
                let is_still =
                    |viewer: &&NodeId| changes.get(viewer) <= self.changes.get(viewer).or(Some(&1));
                players
                    .iter()
                    .find(is_still)
                    .map(|&viewer| Lack::Change { viewer })
            }
            // The fields that seemed to hold tokens may since have held too much else.
            Round::Heard if players.len() < 2 || !sightings.are_telling() => None,
            Round::Heard => players
                .iter()
                .find(|&&sender| !sightings.has_reached_another(sender))
                .map(|&sender| Lack::Hearing { sender }),
            Round::Rest => {
                let stillness =
                    STILLNESS.max(books.profile.tick().unwrap_or_default() * STILL_TICKS);
                let is_still = now >= worlds.changed_at.max(self.since) + stillness;
                if is_still || now >= self.since + LONGEST_SETTLING.max(stillness) {
                    worlds.dissenters(players).map(Lack::Agreement)
                } else {
                    Some(Lack::Stillness)
                }
            }
        }
    }

    /// For a probe that is past its deadline. `stall` is the rule that a room breaks by standing still.
    pub fn violation(&self, stall: Rule, watch: Watch<'_>, books: &Books) -> Option<Violation> {
        let names = &books.names;
        let waited = format!("{:.1} s", (watch.now - self.since).seconds());
        let actual = match self.lack(watch, books)? {
            Lack::Token { viewer, sender } => {
                let name = &names[viewer];
                let is_all_still = watch
                    .players
                    .iter()
                    .all(|&other| watch.ledger.newest(viewer, other) < self.fresh);
                match watch.ledger.place(viewer) {
                    Some((missing, Some(highest))) => {
                        return Some(gap(name, missing, highest, books));
                    }
                    Some((next, None)) if is_all_still => {
                        format!(
                            "{name} gets no fresh input from anyone in {waited}, and its last frame is {}",
                            next.saturating_sub(1)
                        )
                    }
                    Some(_) => format!(
                        "{name} gets no fresh input from {} in {waited}",
                        names[sender]
                    ),
                    None => format!("{name} gets no frame with an input in {waited}"),
                }
            }
            Lack::Change { viewer } => match self.round() {
                Some(Round::Move(Some(mover))) => {
                    format!(
                        "in {waited}, no input from {} changes the world of {}",
                        names[mover], names[viewer]
                    )
                }
                _ if watch.worlds.is_empty() => {
                    format!("no driver reports a `frame` or a `world` in {waited}")
                }
                _ => format!("the world of {} does not change in {waited}", names[viewer]),
            },
            Lack::Hearing { sender } => format!(
                "in {waited}, no token of {} is in any other player's world",
                names[sender]
            ),
            Lack::Owed { token, sender } => {
                let actual = format!(
                    "token {token} of {} is in no frame, and its later ones are",
                    names[sender]
                );
                let violation =
                    Violation::new(SERVER_INPUTS_ALL, "every token in some frame", &actual);
                return Some(resting_on("the server promises `all`", violation));
            }
            Lack::Agreement(dissenters) => {
                let actual = format!(
                    "{waited} after the last input, {}",
                    watch.worlds.tell_difference(dissenters, names)
                );
                return Some(Violation::new(
                    SERVER_WORLD_AGREE,
                    "the same world for every player",
                    &actual,
                ));
            }
            Lack::Stillness => return None,
        };
        Some(Violation::new(
            stall,
            "that the inputs of every player reach every player",
            &actual,
        ))
    }
}

fn gap(name: &str, missing: i64, highest: i64, books: &Books) -> Violation {
    let actual = format!("{name} never gets frame {missing}, though it has frame {highest}");
    let violation = Violation::new(SERVER_FRAMES_COMPLETE, "every frame, in the end", &actual);
    if books.profile.first_frame == Some(missing) {
        return resting_on(&format!("the `first_frame` is {missing}"), violation);
    }
    violation
}
