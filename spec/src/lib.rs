//! The rules of the tickspec specification, read from its Markdown chapters at build time.
//!
//! ```
//! use tickspec_spec::{Level, Rule, rules};
//!
//! assert_eq!(Rule::find("room.tail.length"), Some(rules::ROOM_TAIL_LENGTH));
//! assert_eq!(rules::ROOM_TAIL_LENGTH.level(), Level::Must);
//! ```

use std::fmt;

/// One constant for each rule, named after its id.
pub mod rules {
    use super::Rule;
    include!(concat!(env!("OUT_DIR"), "/constants.rs"));
}

/// The Markdown files, as name and text, in reading order.
pub const CHAPTERS: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/chapters.rs"));

/// How strongly a rule applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Breaking it fails a check.
    Must,
    /// Breaking it is a warning.
    Should,
}

struct Entry {
    id: &'static str,
    chapter: &'static str,
    level: Level,
    text: &'static str,
    paragraphs: &'static [&'static str],
    consequence: &'static str,
    feature: Option<&'static str>,
    bytes_only: bool,
}

const TABLE: &[Entry] = &include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// A rule of the specification. Rules sort in reading order, and display as their id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule(usize);

impl Rule {
    /// How many rules there are.
    pub const COUNT: usize = TABLE.len();

    /// Every rule, in reading order.
    pub fn all() -> impl Iterator<Item = Rule> {
        (0..Self::COUNT).map(Rule)
    }

    /// The rule with this id.
    pub fn find(id: &str) -> Option<Rule> {
        Self::all().find(|rule| rule.id() == id)
    }

    /// The rule's place in reading order, below [`Rule::COUNT`]. Unlike the id, it is not stable.
    pub fn index(self) -> usize {
        self.0
    }

    /// The stable id, such as `room.tail.length`.
    pub fn id(self) -> &'static str {
        TABLE[self.0].id
    }

    /// The name of the chapter that holds the rule.
    pub fn chapter(self) -> &'static str {
        TABLE[self.0].chapter
    }

    /// Whether it is a MUST or a SHOULD.
    pub fn level(self) -> Level {
        TABLE[self.0].level
    }

    /// The normative text, as one line of Markdown.
    pub fn text(self) -> &'static str {
        TABLE[self.0].text
    }

    /// The same text, laid out for reading: one line for each paragraph or list item. A list item
    /// starts with `- `, and a link is reduced to its words.
    pub fn paragraphs(self) -> &'static [&'static str] {
        TABLE[self.0].paragraphs
    }

    /// The first sentence of the text, which leaves out the margins and the exceptions.
    pub fn summary(self) -> &'static str {
        let text = self.text();
        text.find(". ").map_or(text, |stop| &text[..=stop])
    }

    /// What goes wrong without the rule.
    pub fn consequence(self) -> &'static str {
        TABLE[self.0].consequence
    }

    /// The optional feature that the rule belongs to.
    pub fn feature(self) -> Option<&'static str> {
        TABLE[self.0].feature
    }

    /// Whether it applies only to implementations that use the spec's wire format.
    pub fn bytes_only(self) -> bool {
        TABLE[self.0].bytes_only
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Level::Must => "MUST",
            Level::Should => "SHOULD",
        })
    }
}
