//! Rewrites a reply so that serde takes every form that the protocol allows. It builds no tree, which
//! would take many times the memory of the line.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::base::{normalised, write_json};

/// The same JSON without its null fields, and with `3.0` as 3.
pub fn normalise(text: &str) -> serde_json::Result<Vec<u8>> {
    let mut out = Vec::with_capacity(text.len());
    let mut reader = serde_json::Deserializer::from_str(text);
    CopyTo(&mut out).deserialize(&mut reader)?;
    reader.end()?;
    Ok(out)
}

/// Appends one value.
struct CopyTo<'a>(&'a mut Vec<u8>);

impl CopyTo<'_> {
    fn scalar<E>(self, value: impl serde::Serialize) -> Result<(), E> {
        write_json(&value, self.0);
        Ok(())
    }

    /// Ends a list or an object, each of whose items has been followed by a comma.
    fn close<E>(self, bracket: u8) -> Result<(), E> {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for CopyTo<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for CopyTo<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(normalised(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(CopyTo(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']')
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.0.push(b'{');
        loop {
            let start = self.0.len();
            if fields.next_key_seed(CopyTo(self.0))?.is_none() {
                return self.close(b'}');
            }
            self.0.push(b':');
            fields.next_value_seed(CopyTo(self.0))?;
            if self.0.ends_with(b":null") {
                self.0.truncate(start);
            } else {
                self.0.push(b',');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_null_fields_and_whole_floats_change() {
        let text =
            r#"{"a":null, "b":[null,3.0,-0.5,{"c":null},[]], "d":":null", "e":true, "f":null}"#;
        let expected = r#"{"b":[null,3,-0.5,{},[]],"d":":null","e":true}"#;
        assert_eq!(normalise(text).unwrap(), expected.as_bytes());
        assert!(normalise("{} x").is_err());
    }
}
