//! A place in a case's steps.

use crate::contract::{Case, Entry};

#[derive(Clone, Copy, Default)]
pub struct Cursor {
    entry: usize,
    pub repetition: u32,
}

impl Cursor {
    pub fn get(self, case: &Case) -> Option<&Entry> {
        case.entries.get(self.entry)
    }

    pub fn advance(&mut self, case: &Case) {
        self.repetition += 1;
        if self
            .get(case)
            .is_some_and(|entry| self.repetition == entry.repeat)
        {
            *self = Self {
                entry: self.entry + 1,
                repetition: 0,
            };
        }
    }
}
