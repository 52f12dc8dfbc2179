//! Tells a link's rare and changed packets from its steady traffic.

use std::collections::BTreeMap;

use super::content::Content;
use crate::net::Ms;

/// A packet's kind is in so many of its first bytes, or of a text's first letters.
const HEADER_BYTES: usize = 8;
const HEADER_LETTERS: usize = 20;
/// A byte that has had more values than this is a counter or data, and tells no kind.
const MOST_TAGS: usize = 8;
/// Past this many kinds, all are forgotten, so that memory stays flat.
const MOST_KINDS: usize = 256;
/// So many of the first packets of a kind are rare.
const RARE_PACKETS: u32 = 4;
/// A field that has stood still for so many packets has news when it moves.
const STILL_PACKETS: u8 = 8;
/// So has a kind that comes after so long a gap.
const LONG_GAP: Ms = Ms(130);

pub type Kind = [u8; HEADER_LETTERS];

pub enum Novelty {
    Rare,
    Changed,
    Usual,
}

/// Of the packets of one kind.
#[derive(Default)]
struct History {
    count: u32,
    last_at: Ms,
    size: usize,
    /// Each field of the last, with the number of packets in which it has been so.
    fields: Vec<(u32, u8)>,
}

#[derive(Default)]
pub struct News {
    /// For each byte of the header, the values that it has had, up to one too many.
    values: [Vec<u8>; HEADER_BYTES],
    kinds: BTreeMap<Kind, History>,
}

impl News {
    pub fn kind_of(&mut self, content: Content<'_>) -> Kind {
        let mut kind = Kind::default();
        if content.is_text {
            let letters = content
                .start
                .iter()
                .filter(|byte| byte.is_ascii_alphabetic());
            for (place, &letter) in kind.iter_mut().zip(letters) {
                *place = letter;
            }
            return kind;
        }
        for (offset, (values, &byte)) in self.values.iter_mut().zip(content.start).enumerate() {
            if values.len() <= MOST_TAGS && !values.contains(&byte) {
                values.push(byte);
            }
            if values.len() <= MOST_TAGS {
                kind[offset] = byte;
            }
        }
        kind
    }

    pub fn novelty(&mut self, kind: Kind, content: Content<'_>, now: Ms) -> Novelty {
        if self.kinds.len() > MOST_KINDS {
            self.kinds.clear();
        }
        let history = self.kinds.entry(kind).or_default();
        let mut has_changed = history.size != content.size() || now - history.last_at > LONG_GAP;
        let fields = content.fields();
        history.fields.resize(fields.len(), (0, 0));
        for ((last, still_for), field) in history.fields.iter_mut().zip(fields) {
            if *last == field {
                *still_for = still_for.saturating_add(1);
            } else {
                has_changed |= *still_for >= STILL_PACKETS;
                *last = field;
                *still_for = 0;
            }
        }
        history.count = history.count.saturating_add(1);
        history.last_at = now;
        history.size = content.size();
        if history.count <= RARE_PACKETS {
            Novelty::Rare
        } else if has_changed {
            Novelty::Changed
        } else {
            Novelty::Usual
        }
    }
}
