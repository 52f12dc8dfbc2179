//! [server.inputs.offered] Finds another room's tokens in a world.
//!
//! A world may hold any number by chance. So only a room at rest is watched, in which nothing follows from its own
//! inputs, and one field must show one stranger's newest tokens again and again.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tickspec_spec::rules::SERVER_INPUTS_OFFERED;

use super::books::{Books, Token};
use super::fields::possible_tokens;
use crate::base::printable;
use crate::contract::{Judged, fail};
use crate::net::NodeId;

const TELLING_TOKENS: usize = 8;

/// Of one rest.
#[derive(Default)]
pub struct Leaks {
    /// By the field and their sender.
    seen: BTreeMap<(String, NodeId), BTreeSet<Token>>,
}

impl Leaks {
    /// Every token from `fresh` on was sent during the rest, and so in another room.
    pub fn judge(&mut self, viewer: NodeId, world: &Value, fresh: Token, books: &Books) -> Judged {
        for (path, token) in possible_tokens(world) {
            if token < fresh {
                continue;
            }
            let Some(sender) = books.sender_if_recent(token) else {
                continue;
            };
            let tokens = self.seen.entry((path.clone(), sender)).or_default();
            tokens.insert(token);
            if tokens.len() >= TELLING_TOKENS {
                let names = &books.names;
                fail!(
                    SERVER_INPUTS_OFFERED,
                    "only what the players of its own room have done",
                    format!(
                        "{} is shown the tokens of {} as `{}`, and that is another room",
                        names[viewer],
                        names[sender],
                        printable(&path)
                    )
                );
            }
        }
        Ok(())
    }
}
