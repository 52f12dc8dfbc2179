//! Whose tokens each player has been shown in its world.
//!
//! In a game of turns, no player changes the world alone, which is also how a player looks whom the server ignores.
//! Where the world holds the tokens themselves, they tell the two apart.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::books::{Books, Token, token_in};
use crate::net::NodeId;

/// A world may hold any number by chance, but hardly so many of one player's tokens, each soon after it was sent.
const TELLING_TOKENS: usize = 8;

#[derive(Default)]
pub struct Sightings {
    /// By their sender, the tokens that were in some world soon after they were sent.
    prompt: BTreeMap<NodeId, BTreeSet<Token>>,
    /// The players with a token that has been in another's world, however late. A player's own world proves nothing,
    /// since a client may apply its own inputs at once.
    heard: BTreeSet<NodeId>,
}

impl Sightings {
    pub fn take(&mut self, viewer: NodeId, world: &Value, books: &Books) {
        let mut values = vec![world];
        while let Some(value) = values.pop() {
            match value {
                Value::Object(fields) => values.extend(fields.values()),
                Value::Array(items) => values.extend(items),
                _ => {}
            }
            let Some(token) = token_in(value) else {
                continue;
            };
            if let Some(sender) = books.sender_if_recent(token) {
                self.prompt.entry(sender).or_default().insert(token);
            }
            let sender = books.sender(token);
            self.heard.extend(sender.filter(|&sender| sender != viewer));
        }
    }

    /// Whether this game's world holds tokens as they were sent.
    pub fn are_telling(&self) -> bool {
        let mut lists = self.prompt.values();
        lists.any(|tokens| tokens.len() >= TELLING_TOKENS)
    }

    pub fn has_reached_another(&self, sender: NodeId) -> bool {
        self.heard.contains(&sender)
    }
}
