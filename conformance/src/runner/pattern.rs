//! A `--case` pattern. It selects the id that it spells and every id below it. `*` stands for any
//! text, and `?` for any one character.

use wildmatch::WildMatch;

/// A pattern is taken to select no later case once it has passed over so many numbers in a row.
const MAX_GAP: u64 = 10_000;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    itself: WildMatch,
    below: WildMatch,
    /// The number that it ends with, if it spells one out.
    number: Option<u64>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let id = text.trim_end_matches('/');
        Self {
            text: text.to_owned(),
            itself: WildMatch::new(id),
            below: WildMatch::new(&format!("{id}/*")),
            number: id.rsplit('/').next().and_then(|last| last.parse().ok()),
        }
    }

    pub fn selects(&self, case_id: &str) -> bool {
        self.itself.matches(case_id) || self.below.matches(case_id)
    }

    /// The least number from `least` on that is selected when it follows `prefix`.
    pub fn next_number(&self, prefix: &str, least: u64) -> Option<u64> {
        let mut candidates = match self.number {
            Some(number) => number.max(least)..=number,
            None if self.text.contains(['*', '?']) => least..=least.saturating_add(MAX_GAP),
            // It selects every number, or none.
            None => least..=least,
        };
        candidates.find(|number| self.selects(&format!("{prefix}{number}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_selects_what_it_spells_and_all_below() {
        let selects = |pattern| Pattern::new(pattern).selects("room/tail/grows");
        assert!(
            [
                "room",
                "room/tail/",
                "*/tail",
                "r??m/*s",
                "*",
                "room/tail/grows"
            ]
            .map(selects)
                == [true; 6]
        );
        assert!(
            [
                "roo",
                "tail",
                "room/tail/grow",
                "room/?",
                "",
                "room/tail/grows/x"
            ]
            .map(selects)
                == [false; 6]
        );
    }

    #[test]
    fn the_next_number_is_the_one_that_counting_finds() {
        for text in "room */models/1? *7 room/*/3 *0*5 room/tail */07 */0 */??".split(' ') {
            let pattern = Pattern::new(text);
            let is_selected = |n: &u64| pattern.selects(&format!("room/models/{n}"));
            let selected: Vec<u64> = (0..2000).filter(is_selected).collect();
            for least in 0..250 {
                let counted = selected.iter().copied().find(|&n| n >= least);
                let found = pattern.next_number("room/models/", least);
                assert_eq!(found, counted, "{text} {least}");
            }
        }
        let last = Pattern::new("*/18446744073709551615");
        assert_eq!(last.next_number("room/models/", 4), Some(u64::MAX));
        assert_eq!(
            Pattern::new("*/99999999999999999999").next_number("room/models/", 4),
            None
        );
    }
}
