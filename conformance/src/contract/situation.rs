//! The edges that a step stands at, such as a full buffer or a large clock.
//!
//! Most bugs that ordinary play misses need two of them at once. So they measure how far generated
//! cases reach, and they tell two bugs under one rule apart. They follow from a case's steps alone.

use std::collections::BTreeSet;

pub type Situations = BTreeSet<&'static str>;

/// Two situations that held in one step, in alphabetical order.
pub type Pairs = BTreeSet<(&'static str, &'static str)>;

/// Those of a list that hold.
pub fn holding(list: impl IntoIterator<Item = (&'static str, bool)>) -> Situations {
    list.into_iter()
        .filter(|&(_, holds)| holds)
        .map(|(name, _)| name)
        .collect()
}
