//! A node's command, with its placeholders.

use std::ffi::{OsStr, OsString};

use crate::base::{Error, bad_usage, unknown};

pub const PLACEHOLDERS: [&str; 10] = [
    "listen",
    "port",
    "server",
    "server_port",
    "peers",
    "rejoin",
    "node",
    "players",
    "seed",
    "dir",
];

enum Piece {
    Text(OsString),
    Placeholder(&'static str),
}

/// One word of a command.
pub struct Template(Vec<Piece>);

impl Template {
    /// Braces are plain text unless they hold just a name. `{{name}}` and `${name}` are text too.
    pub fn parse(word: &OsStr) -> Result<Self, Error> {
        let Some(mut rest) = word.to_str() else {
            return Ok(Self(vec![Piece::Text(word.to_owned())]));
        };
        let (mut pieces, mut text) = (Vec::new(), String::new());
        while let Some((before, after)) = rest.split_once('{') {
            text += before;
            let escaped = after.strip_prefix('{').and_then(name_and_rest);
            if let Some((name, after)) =
                escaped.and_then(|(name, after)| Some((name, after.strip_prefix('}')?)))
            {
                text += &format!("{{{name}}}");
                rest = after;
            } else if let Some((name, after)) =
                name_and_rest(after).filter(|_| !before.ends_with('$'))
            {
                let Some(name) = PLACEHOLDERS.into_iter().find(|&known| known == name) else {
                    return bad_usage!(
                        "{}\nto pass it on as it is, double its braces",
                        unknown("placeholder", name, &PLACEHOLDERS)
                    );
                };
                pieces.extend([
                    Piece::Text(std::mem::take(&mut text).into()),
                    Piece::Placeholder(name),
                ]);
                rest = after;
            } else {
                text.push('{');
                rest = after;
            }
        }
        pieces.push(Piece::Text((text + rest).into()));
        Ok(Self(pieces))
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.0
            .iter()
            .any(|piece| matches!(piece, Piece::Placeholder(name) if names.contains(name)))
    }

    pub fn fill(&self, value: impl Fn(&str) -> OsString) -> OsString {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Placeholder(name) => value(name),
        };
        self.0.iter().map(text).collect()
    }
}

/// Splits `name}rest`.
fn name_and_rest(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    let name = &text[..text.len() - rest.len()];
    Some((name, rest.strip_prefix('}')?)).filter(|_| name.starts_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_in_single_braces_is_filled_in() {
        let filled = |word: &str| {
            Template::parse(word.as_ref()).map(|word| word.fill(|name| name.to_uppercase().into()))
        };
        assert_eq!(
            filled("--to={server}/{node}{dir}"),
            Ok("--to=SERVER/NODEDIR".into())
        );
        assert_eq!(filled(r#"{"seat":{node}}"#), Ok(r#"{"seat":NODE}"#.into()));
        assert_eq!(
            filled("{{node}} ${HOME} {} {0} {a b} {"),
            Ok("{node} ${HOME} {} {0} {a b} {".into())
        );
        assert!(filled("{server-port}").is_err());
    }
}
