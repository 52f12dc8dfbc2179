//! A `--case` pattern. It selects the id that it spells and every id below it. `*` stands for any
//! text, and `?` for any one character.

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    symbols: Vec<char>,
}

/// For each place in the pattern, whether the text so far can have led there.
type Places = Vec<bool>;

impl Pattern {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            symbols: text.trim_end_matches('/').chars().collect(),
        }
    }

    pub fn selects(&self, case_id: &str) -> bool {
        self.after(case_id)
            .is_none_or(|places| self.is_complete(&places))
    }

    /// The least number from `least` on that is selected when it follows `prefix`. It is worked
    /// out, since counting up to it could take for ever.
    pub fn next_number(&self, prefix: &str, least: u64) -> Option<u64> {
        let Some(places) = self.after(prefix) else {
            return Some(least);
        };
        let shortest = least.checked_ilog10().unwrap_or(0) + 1;
        let found = (shortest..=20).find_map(|digits| self.search(&places, 0, digits, least));
        found?.try_into().ok()
    }

    /// Appends `digits` digits to `number`, lowest first, for a selected number of at least
    /// `least`.
    fn search(&self, places: &Places, number: u128, digits: u32, least: u64) -> Option<u128> {
        let with_any_digits = (0..digits).fold(places.clone(), |places, _| {
            self.step(&places, |c| c.is_ascii_digit())
        });
        if !self.is_complete(&with_any_digits) || (number + 1) * 10u128.pow(digits) <= least.into()
        {
            return None;
        }
        if digits == 0 {
            return Some(number);
        }
        let lowest = u8::from(number == 0 && digits > 1);
        (lowest..=9).find_map(|digit| {
            let places = self.step(places, |c| c == char::from(b'0' + digit));
            self.search(&places, number * 10 + u128::from(digit), digits - 1, least)
        })
    }

    /// `None` if the text lies below an id that the pattern spells.
    fn after(&self, text: &str) -> Option<Places> {
        let mut places = vec![false; self.symbols.len() + 1];
        places[0] = true;
        self.skip_stars(&mut places);
        for next in text.chars() {
            if next == '/' && self.is_complete(&places) {
                return None;
            }
            places = self.step(&places, |symbol| symbol == next);
        }
        Some(places)
    }

    fn step(&self, places: &Places, fits: impl Fn(char) -> bool) -> Places {
        let mut next = vec![false; places.len()];
        for (index, &symbol) in self.symbols.iter().enumerate() {
            if places[index] && symbol == '*' {
                next[index] = true;
            } else if places[index] && (symbol == '?' || fits(symbol)) {
                next[index + 1] = true;
            }
        }
        self.skip_stars(&mut next);
        next
    }

    fn skip_stars(&self, places: &mut Places) {
        for (index, &symbol) in self.symbols.iter().enumerate() {
            places[index + 1] |= places[index] && symbol == '*';
        }
    }

    fn is_complete(&self, places: &Places) -> bool {
        places[self.symbols.len()]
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
