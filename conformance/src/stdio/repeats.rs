//! Many adapters report their whole world in every step, and building it anew would be most of a check's work.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    world: &'a RawValue,
}

/// The text of the last `world` that one node has reported.
#[derive(Default)]
pub struct LastWorld(String);

impl LastWorld {
    /// The same reply, with a null for a `world` that is as before. Any line that is wrong stays as it is.
    pub fn unless_repeated<'a>(&mut self, line: &'a [u8]) -> Cow<'a, [u8]> {
        if memchr::memmem::find(line, b"\"world\"").is_none() {
            return line.into();
        }
        let Ok(Reply { world }) = serde_json::from_slice(line) else {
            self.0.clear();
            return line.into();
        };
        let text = world.get();
        if text != self.0 {
            text.clone_into(&mut self.0);
            return line.into();
        }
        let start = text.as_ptr().addr() - line.as_ptr().addr();
        [&line[..start], b"null", &line[start + text.len()..]]
            .concat()
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_world_that_is_the_last_again_is_left_out() {
        let mut last = LastWorld::default();
        let lines = [
            r#"{"id":1,"world": {"a":{}},"own":1}"#,
            r#"{"id":2}"#,
            r#"{"id":3,"world":{"a":{}},"own":2}"#,
            r#"{"id":4,"world":{}}"#,
            r#"{"id":5,"world":{"a":{}}}"#,
        ];
        let mut expected = lines;
        expected[2] = r#"{"id":3,"world":null,"own":2}"#;
        assert_eq!(
            lines.map(|line| last.unless_repeated(line.as_bytes()).into_owned()),
            expected.map(str::as_bytes)
        );
    }
}
