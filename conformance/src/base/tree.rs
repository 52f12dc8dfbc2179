//! A parsed file, and a strict reader from it into our types: no key is ever passed over. The
//! shrinker reads through it too, so that each step is compiled for one reader.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;
use tickspec_proto::json::parse_whole;

use super::{clip, unknown};

#[derive(Clone, Debug)]
pub struct Tree {
    pub line: usize,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Null,
    /// A scalar as it was typed. What it is depends on what is wanted of it.
    Text(String),
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

/// What is wrong with a file, and where.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct FileError {
    pub line: Option<usize>,
    pub message: String,
}

impl FileError {
    pub fn new(line: Option<usize>, message: String) -> Self {
        Self { line, message }
    }
}

impl de::Error for FileError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(None, message.to_string())
    }

    fn unknown_variant(name: &str, choices: &'static [&'static str]) -> Self {
        Self::custom(unknown("name", name, choices))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key `{key}` is missing"))
    }
}

impl Tree {
    pub const fn new(line: usize, shape: Shape) -> Self {
        Self { line, shape }
    }

    pub fn error(&self, message: impl ToString) -> FileError {
        FileError::new(Some(self.line), message.to_string())
    }

    fn locate<T>(&self, result: Result<T, FileError>) -> Result<T, FileError> {
        result.map_err(|error| FileError {
            line: error.line.or(Some(self.line)),
            ..error
        })
    }

    fn wanted(&self, what: &str) -> FileError {
        self.error(match &self.shape {
            Shape::Null => format!("expected {what}, but found nothing"),
            Shape::Text(text) => format!("expected {what}, but found `{}`", clip(text, 60)),
            Shape::List(_) => format!("expected {what}, but found a list"),
            Shape::Map(_) => format!("expected {what}, but found a map"),
        })
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.locate(T::deserialize(self))
    }

    pub fn text(&self) -> Result<&str, FileError> {
        match &self.shape {
            Shape::Text(text) => Ok(text),
            _ => Err(self.wanted("text")),
        }
    }

    pub fn items(&self) -> Result<&[Tree], FileError> {
        match &self.shape {
            Shape::List(items) => Ok(items),
            Shape::Null => Ok(&[]),
            _ => Err(self.wanted("a list")),
        }
    }

    pub fn entries(&self) -> Result<&[(Tree, Tree)], FileError> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            Shape::Null => Ok(&[]),
            _ => Err(self.wanted("a map of keys and values")),
        }
    }

    /// Checks that this is a map whose keys are among `keys`, once each.
    pub fn check_keys(&self, keys: &[&str]) -> Result<(), FileError> {
        let mut seen = Vec::new();
        for (key, _) in self.entries()? {
            let name = key.text()?;
            if name == "<<" {
                return Err(key.error(
                    "merge keys (`<<`) are not supported; write the keys out, or alias a \
                 whole value",
                ));
            }
            if !keys.contains(&name) {
                return Err(key.error(unknown("key", name, keys)));
            }
            if seen.contains(&name) {
                return Err(key.error(format!("the key `{name}` is given twice")));
            }
            seen.push(name);
        }
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&Tree> {
        let entries = self.entries().ok()?;
        entries
            .iter()
            .find(|(name, _)| name.text().is_ok_and(|name| name == key))
            .map(|(_, value)| value)
    }

    pub fn require(&self, key: &str) -> Result<&Tree, FileError> {
        self.get(key)
            .ok_or_else(|| self.error(format!("the key `{key}` is missing")))
    }

    fn whole(&self) -> Result<u64, FileError> {
        let number = self.text().ok().and_then(|text| {
            // Tools that have only floats write 3 as 3.0.
            let text = text.trim().replace('_', "");
            parse_whole(
                text.split_once('.')
                    .filter(|(_, rest)| rest.bytes().all(|digit| digit == b'0'))
                    .map_or(&text, |(whole, _)| whole),
            )
        });
        number.ok_or_else(|| self.wanted("a whole number, 0 or more"))
    }

    fn signed(&self) -> Result<i64, FileError> {
        let number = self.float().ok().filter(|number| number.fract() == 0.0);
        number
            .map(|number| number as i64)
            .ok_or_else(|| self.wanted("a whole number"))
    }

    fn float(&self) -> Result<f64, FileError> {
        self.text()
            .ok()
            .and_then(|text| text.trim().parse().ok())
            .ok_or_else(|| self.wanted("a number"))
    }
}

impl<'de> IntoDeserializer<'de, FileError> for &'de Tree {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($read:ident $visit:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FileError> {
            self.locate(visitor.$visit(self.$read()?))
        })*
    };
}

impl<'de> Deserializer<'de> for &'de Tree {
    type Error = FileError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FileError> {
        self.locate(match &self.shape {
            Shape::Null => {
                Err(self.error("a value is missing; write \"\" for empty text or no bytes"))
            }
            Shape::Text(text) => visitor.visit_borrowed_str(text),
            Shape::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Shape::Map(entries) => {
                MapDeserializer::new(entries.iter().map(|(key, value)| (key, value)))
                    .deserialize_any(visitor)
            }
        })
    }

    numbers!(whole visit_u64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    numbers!(whole visit_u64: deserialize_i32 deserialize_i64);
    numbers!(signed visit_i64: deserialize_i8 deserialize_i16);
    numbers!(float visit_f64: deserialize_f32 deserialize_f64);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FileError> {
        match self.text().unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" => visitor.visit_bool(true),
            "false" | "no" => visitor.visit_bool(false),
            _ => Err(self.wanted("true or false")),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FileError> {
        self.locate(visitor.visit_str(self.text()?))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, FileError> {
        Err(self.error("this key is unknown"))
    }

    /// A key with no value is not an absent key: an expectation must not vanish.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FileError> {
        visitor.visit_some(self)
    }

    /// Tells a packet, which may be hex or a struct, to ask through `deserialize_newtype_struct`.
    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, FileError> {
        match self.shape {
            Shape::Map(_) => self.locate(visitor.visit_newtype_struct(self)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FileError> {
        self.locate(SeqDeserializer::new(self.items()?.iter()).deserialize_any(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FileError> {
        self.check_keys(keys)?;
        self.locate(
            MapDeserializer::new(self.entries()?.iter().map(|(key, value)| (key, value)))
                .deserialize_any(visitor),
        )
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FileError> {
        static NOTHING: Tree = Tree::new(0, Shape::Null);
        let variant = match &self.shape {
            Shape::Text(_) => Variant {
                name: self,
                body: &NOTHING,
            },
            Shape::Map(entries) if entries.len() == 1 => Variant {
                name: &entries[0].0,
                body: &entries[0].1,
            },
            _ => return Err(self.wanted("a name")),
        };
        let result = visitor.visit_enum(variant);
        self.locate(result.map_err(|error| FileError {
            line: error.line.filter(|&line| line != NOTHING.line),
            ..error
        }))
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct tuple tuple_struct map
    }
}

struct Variant<'a> {
    name: &'a Tree,
    body: &'a Tree,
}

impl<'de> de::EnumAccess<'de> for Variant<'de> {
    type Error = FileError;
    type Variant = &'de Tree;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, &'de Tree), FileError> {
        Ok((seed.deserialize(self.name)?, self.body))
    }
}

impl<'de> de::VariantAccess<'de> for &'de Tree {
    type Error = FileError;

    fn unit_variant(self) -> Result<(), FileError> {
        match self.entries() {
            Ok([]) => Ok(()),
            _ => Err(self.error(
                "this step takes no fields; `expect` and `repeat` stand beside it, at the \
             same indent",
            )),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, FileError> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, FileError> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FileError> {
        self.deserialize_struct("", keys, visitor)
    }
}

impl From<Value> for Tree {
    fn from(value: Value) -> Self {
        let shape = match value {
            Value::Null => Shape::Null,
            Value::String(text) => Shape::Text(text),
            Value::Array(items) => Shape::List(items.into_iter().map(Self::from).collect()),
            Value::Object(map) => {
                let given = map.into_iter().filter(|(_, item)| !item.is_null());
                Shape::Map(
                    given
                        .map(|(key, item)| (Value::from(key).into(), item.into()))
                        .collect(),
                )
            }
            scalar => Shape::Text(scalar.to_string()),
        };
        Self { line: 1, shape }
    }
}
