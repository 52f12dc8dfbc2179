//! The edges that a step stands at, such as a full buffer or a large clock.
//!
//! Most bugs that ordinary play misses need two of them at once. So they measure how far generated
//! cases reach, and they tell two bugs under one rule apart. They follow from a case's steps alone.

use std::collections::BTreeSet;

use super::{Case, Hello};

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

impl Case {
    /// The situations of step number `length`, counting from 1.
    pub fn situations_at(&self, length: u64, hello: &Hello) -> Situations {
        self.role
            .situations(self, length..=length, hello)
            .pop_first()
            .unwrap_or_default()
    }

    pub fn pairs(&self, hello: &Hello) -> Pairs {
        let mut pairs = Pairs::new();
        for situations in self.role.situations(self, 1..=u64::MAX, hello) {
            for (index, &first) in situations.iter().enumerate() {
                pairs.extend(
                    situations
                        .iter()
                        .skip(index + 1)
                        .map(|&second| (first, second)),
                );
            }
        }
        pairs
    }
}
