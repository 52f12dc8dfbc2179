//! The lines that a game prints: "Printed lines" in the run chapter.

use crate::base::clip;

const MARK: &str = "tickspec ";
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
        if line[..at].ends_with(is_in_word) {
            continue;
        }
        let rest = line[at + MARK.len()..].trim_start();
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
            let frame = frame(fields)
                .map_err(|problem| format!("{problem}, in: {}", clip(line.trim(), 200)))?;
            return Ok(Some(Printed::Frame(frame)));
        }
    }
    Ok(None)
}

fn frame(fields: &str) -> Result<Frame, &'static str> {
    let mut words = fields.split(char::is_whitespace);
    let number = words.next().unwrap_or_default().parse();
    let mut frame = Frame {
        number: number.or(Err("`frame=` is not followed by a whole number"))?,
        ..Frame::default()
    };
    for pair in words.filter_map(|word| word.split_once('=')) {
        match pair {
            ("hash", hash) if hash.is_empty() || hash.len() > MAX_HASH => {
                return Err("`hash=` is not followed by a bare word of 1 to 512 bytes");
            }
            ("hash", hash) => frame.hash = Some(hash.to_owned()),
            ("inputs", counts) => {
                let counts: Result<Vec<u64>, _> = counts.split(',').map(str::parse).collect();
                frame.inputs = counts.ok().filter(|counts| counts.len() <= MAX_SEATS)
                    .ok_or("`inputs=` is not followed by 1 to 64 whole numbers, with commas and no spaces")?;
            }
            _ => {}
        }
    }
    Ok(frame)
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
            "under tickspec run: tickspec frame=7  hash=9f-1C\tinputs=8,0",
            r#"{"message":"tickspec frame=7 hash=9f-1C inputs=8,0\n","at":3}"#,
        ] {
            assert_eq!(parse(line), Ok(Some(Printed::Frame(frame()))), "{line}");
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
