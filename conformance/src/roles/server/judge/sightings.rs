//! Whose tokens each player has been shown in its world.
//!
//! In a game of turns, no player changes the world alone, which is also how a player looks whom the server ignores.
//! Where the world holds the tokens themselves, they tell the two apart.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::books::{Books, Token};
use super::fields::possible_tokens;
use crate::net::NodeId;

/// A world may hold any number by chance, but hardly so many of one player's tokens, each soon after it was sent.
const TELLING_TOKENS: usize = 8;
/// A field of tokens may have a value or two that stand for none. One with more is a clock, a score or a position.
const MAX_STRAYS: usize = 2;

#[derive(Default)]
pub struct Sightings {
    /// By path.
    fields: BTreeMap<String, Field>,
}

#[derive(Default)]
struct Field {
    /// The numbers that it held before anyone had sent them as tokens.
    strays: BTreeSet<Token>,
    /// The tokens that it held soon after they were sent, with their senders.
    prompt: BTreeMap<Token, NodeId>,
    /// The players with a token that it held in another's world, however late. A player's own world proves nothing,
    /// since a client may apply its own inputs at once.
    heard: BTreeSet<NodeId>,
}

impl Field {
    fn may_hold_tokens(&self) -> bool {
        self.strays.len() <= MAX_STRAYS
    }

    fn take(&mut self, viewer: NodeId, number: Token, books: &Books) {
        if !self.may_hold_tokens() || self.strays.contains(&number) {
            return;
        }
        let Some(sender) = books.sender(number) else {
            self.strays.insert(number);
            return;
        };
        if books.sender_if_recent(number).is_some() {
            self.prompt.insert(number, sender);
        }
        if sender != viewer {
            self.heard.insert(sender);
        }
    }
}

impl Sightings {
    pub fn take(&mut self, viewer: NodeId, world: &Value, books: &Books) {
        for (path, number) in possible_tokens(world) {
            let field = self.fields.entry(path).or_default();
            field.take(viewer, number, books);
        }
    }

    fn token_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.values().filter(|field| field.may_hold_tokens())
    }

    /// Whether this game's world holds tokens as they were sent.
    pub fn are_telling(&self) -> bool {
        let mut by_sender = BTreeMap::<NodeId, BTreeSet<Token>>::new();
        for (&token, &sender) in self.token_fields().flat_map(|field| &field.prompt) {
            by_sender.entry(sender).or_default().insert(token);
        }
        let mut lists = by_sender.values();
        lists.any(|tokens| tokens.len() >= TELLING_TOKENS)
    }

    pub fn has_reached_another(&self, sender: NodeId) -> bool {
        let mut fields = self.token_fields();
        fields.any(|field| field.heard.contains(&sender))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::ServerProfile;
    use crate::roles::server::judge::Offer;

    /// Both players send a token in each round, and are then shown `world(round, tokens)`. Returns whether the worlds
    /// are telling, and whether player 1 is heard.
    fn watch(world: impl Fn(u64, [Token; 2]) -> Value) -> (bool, bool) {
        let mut books = Books::new(ServerProfile::default());
        let mut sightings = Sightings::default();
        for round in 0..30 {
            let tokens = [0, 1].map(|player| {
                books.issue(Offer {
                    sender: NodeId(player),
                    room: 0,
                    is_forged: false,
                    is_owed: false,
                    frame: None,
                })
            });
            for viewer in [NodeId(0), NodeId(1)] {
                sightings.take(viewer, &world(round, tokens), &books);
            }
        }
        (
            sightings.are_telling(),
            sightings.has_reached_another(NodeId(1)),
        )
    }

    #[test]
    fn a_constant_or_a_clock_that_equals_a_token_does_not_hide_an_ignored_player() {
        let constant = watch(|_, [first, _]| json!({"last": first, "width": 1024}));
        assert_eq!(constant, (true, false));
        let clock = watch(|round, [first, _]| json!({"last": first, "ms": 50 * round + 2}));
        assert_eq!(clock, (true, false));
    }

    #[test]
    fn a_player_is_heard_in_a_log_and_in_a_field_that_is_reset_between_turns() {
        let log = watch(|_, [_, second]| json!(Vec::from_iter(1001..=second)));
        assert_eq!(log, (true, true));
        let turns = watch(
            |round, [first, second]| json!({"move": ([first, second, 65535][round as usize % 3])}),
        );
        assert_eq!(turns, (true, true));
    }

    #[test]
    fn a_field_that_mixes_tokens_with_other_numbers_tells_nothing() {
        let mixed = watch(|round, tokens| {
            Value::from([tokens[0], tokens[1], 5000 + round][round as usize % 3])
        });
        assert!(!mixed.0);
    }
}
