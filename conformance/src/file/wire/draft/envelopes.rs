//! Guesses which message is each side's envelope: the one that holds every kind of its packets.

use std::collections::HashSet;

use protox::prost_reflect::MessageDescriptor;

use super::members::Reading;
use super::words::{Sender, sender};
use crate::file::wire::compile::Compiled;
use crate::wire::Side;
use crate::wire::reflect::Path;

/// What speaks against a message, the weightiest first. The least is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Doubts {
    lacks_a_member: bool,
    is_imported: bool,
    is_inside_another: bool,
    missing_members: usize,
    /// 0 if its name says this side, 1 if it says none, and 2 if it says the other.
    name: u8,
    unlikeness: Option<usize>,
}

/// `taken` are the members of the other side. `None` if nothing looks like an envelope.
pub fn find(schema: &Compiled, side: Side, taken: &[&Path]) -> Option<Reading> {
    let is_own = |message: &MessageDescriptor| {
        let file = message.parent_file();
        schema.own_files.iter().any(|own| own == file.name())
    };
    let name_doubt = |message: &MessageDescriptor| match sender(message.name()) {
        Sender::Surely(sender) | Sender::Likely(sender) if sender == side => 0,
        Sender::Unknown => 1,
        _ => 2,
    };
    let mut held = HashSet::new();
    let mut readings = Vec::new();
    for message in schema.pool.all_messages() {
        for field in message.fields() {
            // An envelope may hold a batch of its own kind.
            let kind = field.kind();
            let inner = kind.as_message().filter(|&inner| *inner != message);
            held.extend(inner.map(|inner| inner.full_name().to_owned()));
        }
        let is_other_sides = matches!(sender(message.name()), Sender::Surely(own) if own != side);
        if !is_other_sides && !message.is_map_entry() && message.package_name() != "google.protobuf"
        {
            readings.push(Reading::of(&message, side, taken));
        }
    }
    readings.retain(Reading::is_envelope);

    // The file's own envelope yields only to an imported one that is named for this side.
    let is_outermost = |message: &MessageDescriptor| !held.contains(message.full_name());
    let mut envelopes = readings.iter().map(|reading| &reading.envelope);
    if envelopes.any(|own| is_own(own) && is_outermost(own) && name_doubt(own) < 2) {
        readings.retain(|reading| is_own(&reading.envelope) || name_doubt(&reading.envelope) == 0);
    }
    readings.into_iter().min_by_key(|reading| Doubts {
        lacks_a_member: reading.missing().next().is_some(),
        is_imported: !is_own(&reading.envelope),
        is_inside_another: !is_outermost(&reading.envelope),
        missing_members: reading.missing().count(),
        name: name_doubt(&reading.envelope),
        unlikeness: reading.guesses().next().map(|guess| guess.rank),
    })
}
