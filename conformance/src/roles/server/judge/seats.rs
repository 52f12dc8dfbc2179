//! Whose each seat of a room is. A driver may say, and otherwise its first token shows it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::net::NodeId;

#[derive(Default)]
struct Sitter {
    /// One for each connection at most, since a seat may be named for the connection.
    seats: Vec<Value>,
    has_current_seat: bool,
    /// Then another may be given its seat.
    is_absent: bool,
}

#[derive(Default)]
pub struct Seats {
    sitters: BTreeMap<NodeId, Sitter>,
    /// For each seat, whose token it last had.
    holders: BTreeMap<String, NodeId>,
}

/// A seat that is the key of an object has become text.
fn key(seat: &Value) -> String {
    seat.as_str()
        .map_or_else(|| seat.to_string(), str::to_owned)
}

impl Seats {
    /// A null seat is yet to be learned.
    pub fn arrive(&mut self, node: NodeId, seat: Value) {
        let sitter = self.sitters.entry(node).or_default();
        sitter.is_absent = false;
        sitter.has_current_seat = !seat.is_null();
        if !seat.is_null() {
            sitter.seats.push(seat);
        }
    }

    pub fn depart(&mut self, node: NodeId) {
        self.sitters.entry(node).or_default().is_absent = true;
    }

    pub fn of(&self, node: NodeId) -> Option<&Value> {
        self.sitters.get(&node)?.seats.last()
    }

    fn is_present(&self, node: NodeId) -> bool {
        self.sitters
            .get(&node)
            .is_some_and(|sitter| !sitter.is_absent)
    }

    /// Takes a token under a seat. If that is not its sender's, returns whose it is, if anyone's.
    pub fn admit(
        &mut self,
        seat: &Value,
        sender: NodeId,
        is_forged: bool,
    ) -> Result<(), Option<NodeId>> {
        if seat.is_null() {
            return Ok(());
        }
        let name = key(seat);
        let other = self
            .holders
            .get(&name)
            .copied()
            .filter(|&holder| holder != sender);
        if other.is_some_and(|other| self.is_present(other)) && self.is_present(sender) {
            return Err(other);
        }
        let sitter = self.sitters.entry(sender).or_default();
        if !sitter.seats.iter().any(|own| key(own) == name) {
            if sitter.has_current_seat || is_forged {
                return Err(other);
            }
            sitter.seats.push(seat.clone());
            sitter.has_current_seat = true;
        }
        self.holders.insert(name, sender);
        Ok(())
    }
}
