//! Reads YAML into [`Tree`]s. This is the only module that uses `serde_yaml`.
//!
//! `serde_yaml` gives a scalar's text only to a reader that asks for a string, and says what a node
//! is only to one that does not. So the text is read twice: first for its shape, then, knowing
//! which nodes are scalars, for their text. That way the hex `1200` or `1e10` is never a number.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::base::{FileError, Shape, Tree};

pub const MAX_DEPTH: usize = 32;
/// The most values in a file, with aliases expanded.
const MAX_NODES: usize = 2_000_000;
/// The most text in a file's scalars, with aliases expanded.
const MAX_TEXT: usize = 64 << 20;

pub fn parse(text: &str) -> Result<Tree, FileError> {
    refuse_deep_brackets(text)?;
    let text = &*join_surrogates(text);
    let error = |error: serde_yaml::Error| {
        let line = error.location().map(|location| location.line());
        let problem = error
            .to_string()
            .replace("repetition limit exceeded", "aliases repeat too much");
        FileError::new(line, problem)
    };
    let budget = Budget {
        nodes: Cell::new(MAX_NODES),
        text: Cell::new(MAX_TEXT),
    };
    let mut root = ReadShape {
        budget: &budget,
        depth: 0,
    }
    .deserialize(serde_yaml::Deserializer::from_str(text))
    .map_err(error)?;
    let lines = Lines {
        text,
        starts: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        last: Cell::new(1),
    };
    ReadText {
        node: &mut root,
        lines: &lines,
        budget: &budget,
    }
    .deserialize(serde_yaml::Deserializer::from_str(text))
    .map_err(error)?;
    Ok(root)
}

/// JSON may write one character as two `\u` escapes, which YAML refuses.
fn join_surrogates(text: &str) -> Cow<'_, str> {
    if !text.contains("\\u") || serde_json::from_str::<IgnoredAny>(text).is_err() {
        return text.into();
    }
    let mut joined = String::new();
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        joined += &rest[..at];
        let pair = rest
            .get(at..at + 12)
            .and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        joined += &pair.map_or_else(|| rest[at..at + 2].to_owned(), String::from);
        rest = &rest[at + if pair.is_some() { 12 } else { 2 }..];
    }
    (joined + rest).into()
}

/// The scanner's time grows with the square of the depth of brackets, so count them first. The
/// margin is for brackets in prose, which are not told apart.
fn refuse_deep_brackets(text: &str) -> Result<(), FileError> {
    let mut depth = 0usize;
    for (index, line) in text.lines().enumerate() {
        for byte in line.bytes() {
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > 16 * MAX_DEPTH {
                return Err(FileError::new(
                    Some(index + 1),
                    format!("nested more than {MAX_DEPTH} levels deep"),
                ));
            }
        }
    }
    Ok(())
}

struct Budget {
    nodes: Cell<usize>,
    text: Cell<usize>,
}

fn spend<E: de::Error>(left: &Cell<usize>, amount: usize, limit: &str) -> Result<(), E> {
    let rest = left.get().checked_sub(amount);
    rest.map(|rest| left.set(rest))
        .ok_or_else(|| E::custom(format!("more than {limit}, with aliases expanded")))
}

#[derive(Clone, Copy)]
struct ReadShape<'a> {
    budget: &'a Budget,
    depth: usize,
}

impl ReadShape<'_> {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format!(
                "nested more than {MAX_DEPTH} levels deep"
            )));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

impl<'de> DeserializeSeed<'de> for ReadShape<'_> {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        spend(&self.budget.nodes, 1, "2,000,000 values")?;
        deserializer
            .deserialize_any(self)
            .map(|shape| Tree::new(1, shape))
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty,)*) => {
        $(fn $method<E>(self, _: $type) -> Result<Shape, E> { Ok(Shape::Text(String::new())) })*
    };
}

impl<'de> Visitor<'de> for ReadShape<'_> {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value with no `!tag`")
    }

    scalars!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64,);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Shape, E> {
        spend(&self.budget.text, text.len(), "64 MiB of text").map(|()| Shape::Text(String::new()))
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_none<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        let inner = self.inner()?;
        std::iter::from_fn(|| list.next_element_seed(inner).transpose())
            .collect::<Result<_, _>>()
            .map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        let inner = self.inner()?;
        std::iter::from_fn(|| map.next_entry_seed(inner, inner).transpose())
            .collect::<Result<_, _>>()
            .map(Shape::Map)
    }
}

struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// The line of the last scalar whose place is known.
    last: Cell<usize>,
}

struct ReadText<'a> {
    node: &'a mut Tree,
    lines: &'a Lines<'a>,
    budget: &'a Budget,
}

impl<'de> DeserializeSeed<'de> for ReadText<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.node.line = self.lines.last.get();
        match self.node.shape {
            Shape::Null => deserializer.deserialize_ignored_any(IgnoredAny).map(drop),
            Shape::Text(_) => deserializer.deserialize_str(self),
            Shape::List(_) | Shape::Map(_) => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for ReadText<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("what the first reading found")
    }

    /// Text that is borrowed from the file shows where it stands.
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<(), E> {
        let offset = text
            .as_ptr()
            .addr()
            .wrapping_sub(self.lines.text.as_ptr().addr());
        self.lines.last.set(
            self.lines
                .starts
                .partition_point(|&newline| newline < offset)
                + 1,
        );
        self.visit_str(text)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        spend(&self.budget.text, text.len(), "64 MiB of text")?;
        *self.node = Tree::new(self.lines.last.get(), Shape::Text(text.to_owned()));
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self {
            node: Tree {
                shape: Shape::List(items),
                ..
            },
            lines,
            budget,
        } = self
        else {
            return Ok(());
        };
        items.iter_mut().try_for_each(|node| {
            list.next_element_seed(ReadText {
                node,
                lines,
                budget,
            })
            .map(drop)
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self {
            node:
                Tree {
                    shape: Shape::Map(entries),
                    line,
                },
            lines,
            budget,
        } = self
        else {
            return Ok(());
        };
        for (key, value) in entries.iter_mut() {
            map.next_entry_seed(
                ReadText {
                    node: key,
                    lines,
                    budget,
                },
                ReadText {
                    node: value,
                    lines,
                    budget,
                },
            )?;
        }
        *line = entries.first().map_or(*line, |(key, _)| key.line);
        Ok(())
    }
}
