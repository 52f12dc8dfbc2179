//! The lines that a game prints: "Printed lines" in the run chapter.

use crate::base::{clip, hide_secrets};

const MARK: &str = "tickspec";
/// The most seats in `inputs`, and bytes in a hash.
const MAX_SEATS: usize = 64;
const MAX_HASH: usize = 512;

#[derive(Debug, PartialEq)]
pub enum Printed {
    Frame(Frame),
    Disconnected,
    Ready,
}

#[derive(Debug, Default, PartialEq)]
pub struct Frame {
    pub number: u64,
    pub hash: Option<String>,
    pub inputs: Vec<u64>,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `None` for a line that is not for us.
pub fn parse(line: &str) -> Result<Option<Printed>, String> {
    let line = anstream::adapter::strip_str(line)
        .to_string()
        .replace('\r', "");
    for (at, _) in line.match_indices(MARK) {
        let rest = &line[at + MARK.len()..];
        if line[..at].ends_with(is_in_word) || !rest.starts_with([' ', '\t']) {
            continue;
        }
        let rest = rest.trim_start();
        let says = |word| {
            rest.strip_prefix(word)
                .is_some_and(|after| !after.starts_with(is_in_word))
        };
        if says("disconnected") {
            return Ok(Some(Printed::Disconnected));
        } else if says("ready") {
            return Ok(Some(Printed::Ready));
        } else if let Some(fields) = rest.strip_prefix("frame=") {
            // A logger may wrap the line in JSON.
            let fields = fields.split(['"', '\\']).next().unwrap_or_default();
            let frame = frame(fields).map_err(|problem| {
                format!("{problem}, in: {}", clip(&hide_secrets(line.trim()), 200))
            })?;
            return Ok(Some(Printed::Frame(frame)));
        }
    }
    Ok(None)
}

fn frame(fields: &str) -> Result<Frame, String> {
    let words = Vec::from_iter(fields.split_whitespace());
    let number = fields.split(char::is_whitespace).next().unwrap_or_default();
    let mut frame = Frame {
        number: number
            .parse()
            .or(Err("`frame=` is not followed by a whole number"))?,
        ..Frame::default()
    };
    for (index, word) in words.iter().enumerate().skip(1) {
        let Some((key, value)) = word.split_once('=') else {
            continue;
        };
        match key {
            "hash" if value.is_empty() || value.len() > MAX_HASH => {
                return Err("`hash=` is not followed by a bare word of 1 to 512 bytes".to_owned());
            }
            "hash" => frame.hash = Some(value.to_owned()),
            "inputs" => {
                let counts: Result<Vec<u64>, _> = value.split(',').map(str::parse).collect();
                frame.inputs = counts.ok().filter(|counts| counts.len() <= MAX_SEATS)
                    .ok_or("`inputs=` is not followed by 1 to 64 whole numbers, with commas and no spaces")?;
            }
            _ => continue,
        }
        if let Some(stray) = rest_of_value(value, &words[index + 1..]) {
            return Err(format!(
                "`{key}=` ends at a space, so the stray word `{}` would be ignored; print it as one word",
                clip(&hide_secrets(stray), 60)
            ));
        }
    }
    Ok(frame)
}

/// The next word, if it seems to belong to a value that a space has cut. A logger may also put words
/// of its own after ours.
fn rest_of_value<'a>(value: &str, later: &[&'a str]) -> Option<&'a str> {
    let &next = later.first()?;
    let opened = value.matches(['(', '[', '{', '<']).count();
    let closed = value.matches([')', ']', '}', '>']).count();
    let is_field = |word: &&str| word.starts_with("hash=") || word.starts_with("inputs=");
    if opened > closed && !is_field(&next) {
        return Some(next);
    }
    let is_number = next
        .chars()
        .all(|c| c.is_ascii_hexdigit() || "x,.-".contains(c))
        && next.contains(|c: char| c.is_ascii_digit());
    let is_among_fields = later.iter().any(is_field);
    let is_word = next.contains(char::is_alphanumeric) && !next.contains('=');
    (is_word && (value.ends_with(',') || is_number || is_among_fields)).then_some(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_found_however_a_logger_has_dressed_it() {
        let frame = || Frame {
            number: 7,
            hash: Some("9f-1C".to_owned()),
            inputs: vec![8, 0],
        };
        for line in [
            "tickspec frame=7 hash=9f-1C inputs=8,0",
            "\u{feff}tickspec frame=7 inputs=8,0 ping=3 hash=9f-1C\r\n",
            "\x1b[32m[info]\x1b[0mtickspec frame=\x1b[1m7\x1b[0m hash=9f-1C inputs=8,0",
            "tickspec\tframe=7 hash=9f-1C inputs=8,0 (at Game.cs:12)",
            "tickspec frame=7 inputs=8,0 hash=9f-1C [main] 12:00:01",
            "under tickspec run: tickspec frame=7  hash=9f-1C\tinputs=8,0",
            r#"{"message":"tickspec frame=7 hash=9f-1C inputs=8,0\n","at":3}"#,
        ] {
            assert_eq!(parse(line), Ok(Some(Printed::Frame(frame()))), "{line}");
        }
    }

    #[test]
    fn a_value_that_a_space_has_cut_is_refused_by_its_stray_word() {
        for (fields, stray) in [
            ("hash=(5, 917) inputs=6,6", "`917)`"),
            ("hash=Point(x=1, y=2)", "`y=2)`"),
            ("hash=5 9f1c", "`9f1c`"),
            ("hash=red blue inputs=6,6", "`blue`"),
            ("inputs=6 6", "`6`"),
        ] {
            let problem = parse(&format!("tickspec frame=5 {fields}")).unwrap_err();
            assert!(problem.contains(stray), "{problem}");
        }
    }

    #[test]
    fn other_lines_are_ignored_and_a_bad_number_is_not() {
        for line in [
            "",
            "mytickspec frame=1",
            "tickspec readying",
            "tickspec frames=1",
        ] {
            assert_eq!(parse(line), Ok(None), "{line}");
        }
        assert_eq!(
            parse("tickspec disconnected: timeout"),
            Ok(Some(Printed::Disconnected))
        );
        assert_eq!(parse("tickspec ready"), Ok(Some(Printed::Ready)));
        for fields in [
            "",
            " 1",
            "-1",
            "1.5",
            "1 hash=",
            "1 inputs=1, 2",
            "1 inputs=[1,2]",
        ] {
            assert!(
                parse(&format!("tickspec frame={fields}")).is_err(),
                "{fields}"
            );
        }
    }
}
