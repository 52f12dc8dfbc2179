//! `decode`.

use std::io::Read;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tickspec_reference::codec::{InputWord, MAX_SEATS, decode_frame};

use super::{CommandResult, print};
use crate::base::{Error, Hex, bad_usage, count};
use crate::file::{as_text, foreign_kind, read_limited};
use crate::wire::{CLIENT_PACKET, Dialect, Kind, Payload, Record, SERVER_PACKET, walk};

const MAX_INPUT: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sender {
    Client,
    Server,
}

#[derive(Args)]
pub struct DecodeArgs {
    /// The datagram in hex. Without it or --file, stdin is read
    #[arg(value_name = "HEX", conflicts_with = "file")]
    hex: Vec<String>,
    /// A file that holds the datagram in hex or binary, or one in hex on each line
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Take the file or stdin for binary, even if it looks like hex
    #[arg(long, conflicts_with = "hex")]
    binary: bool,
    /// Who sent it [default: whichever it makes sense for]
    #[arg(long, value_enum)]
    from: Option<Sender>,
    /// How many seats the match has [default: as many as a frame names]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=16))]
    seats: Option<u8>,
}

/// Hex as tools print it: `0a05`, `0A 05`, `0a:05`, `0A-05`, `0x0a, 0x05` or `\x0a\x05`.
fn parse_hex(text: &str) -> Result<Vec<u8>, String> {
    let text = text
        .replace("\\x", " ")
        .replace([':', ',', '-', '"', '[', ']'], " ");
    let groups = text.split_whitespace().map(|group| {
        group
            .strip_prefix("0x")
            .or(group.strip_prefix("0X"))
            .unwrap_or(group)
    });
    groups
        .map(|group| Hex::parse(group).map(|hex| hex.0))
        .collect::<Result<Vec<_>, _>>()
        .map(|groups| groups.concat())
}

fn parse_lines(text: &str) -> Result<Vec<Vec<u8>>, String> {
    let mut lines = text.lines().map(parse_hex).collect::<Result<Vec<_>, _>>()?;
    lines.retain(|line| !line.is_empty());
    Ok(lines)
}

/// The bytes of each line, for hex, and else all of them.
fn read(arguments: &DecodeArgs) -> Result<Vec<Vec<u8>>, Error> {
    let mut bytes = Vec::new();
    match &arguments.file {
        _ if !arguments.hex.is_empty() => {
            return parse_lines(&arguments.hex.join(" "))
                .map_err(|problem| Error::Usage(format!("{problem}; for a file, use --file")));
        }
        Some(path) => bytes = read_limited(path, MAX_INPUT)?,
        None => match std::io::stdin().take(MAX_INPUT + 1).read_to_end(&mut bytes) {
            Ok(length) if length as u64 <= MAX_INPUT => {}
            Ok(_) => {
                return bad_usage!("stdin holds more than the limit of 1 MiB");
            }
            Err(error) => return bad_usage!("cannot read stdin: {error}"),
        },
    }
    if let Some(kind) = foreign_kind(&bytes) {
        return bad_usage!("the input is {kind}, and `decode` takes the bytes of a datagram");
    }
    let looks_typed = |text: &String| {
        !text.trim().is_empty()
            && text
                .chars()
                .all(|c| c.is_ascii_graphic() || c.is_whitespace())
    };
    match as_text(&bytes).filter(|text| !arguments.binary && looks_typed(text)) {
        Some(text) => parse_lines(&text).map_err(|problem| {
            Error::Usage(format!("{problem}; if the input is binary, use --binary"))
        }),
        None => Ok(vec![bytes]),
    }
}

/// The datagram as one sender's packet.
struct Reading {
    text: String,
    is_sound: bool,
    /// How much sense it makes: the fields that are known, less those that are not.
    score: i64,
}

pub fn decode(arguments: &DecodeArgs) -> CommandResult {
    let lines = read(arguments)?;
    let (joined, is_sound) = explain(&lines.concat(), arguments);
    if lines.len() < 2 {
        return print(&joined).map(|()| is_sound);
    }
    // Lines are either a list of datagrams, or one dump that has been wrapped.
    let apart: Vec<(String, bool)> = lines.iter().map(|line| explain(line, arguments)).collect();
    if apart[0].1 || (!is_sound && apart.iter().any(|line| line.1)) {
        let texts = (1..)
            .zip(&apart)
            .map(|(number, line)| format!("datagram {number}: {}", line.0));
        print(&texts.collect::<Vec<_>>().join("\n"))?;
        return Ok(apart.iter().all(|line| line.1));
    }
    let note = format!(
        "The {} lines were read as one datagram, since none is a packet by itself.\n",
        lines.len()
    );
    print(&if is_sound { joined } else { joined + &note }).map(|()| is_sound)
}

/// A datagram as whichever packet it makes most sense as, and whether it is a sound one.
fn explain(datagram: &[u8], arguments: &DecodeArgs) -> (String, bool) {
    let senders = [Sender::Client, Sender::Server]
        .into_iter()
        .filter(|&sender| arguments.from.is_none_or(|from| from == sender));
    let mut readings: Vec<Reading> = senders
        .map(|sender| describe(datagram, sender, arguments.seats.map(usize::from)))
        .collect();
    let best = readings
        .iter()
        .map(|reading| (reading.is_sound, reading.score))
        .max();
    readings.retain(|reading| Some((reading.is_sound, reading.score)) == best);
    let hint = if readings.len() > 1 {
        "\nEither side may have sent it; say which with --from.\n"
    } else {
        ""
    };
    let texts: Vec<&str> = readings
        .iter()
        .map(|reading| reading.text.as_str())
        .collect();
    (
        texts.join("\n") + hint,
        readings.iter().any(|reading| reading.is_sound),
    )
}

fn describe(datagram: &[u8], sender: Sender, seats: Option<usize>) -> Reading {
    let (name, schema) = match sender {
        Sender::Client => ("ClientPacket", CLIENT_PACKET),
        Sender::Server => ("ServerPacket", SERVER_PACKET),
    };
    let mut text = format!(
        "{name}, {}\n  byte  field\n",
        count(datagram.len() as u64, "byte")
    );
    let (mut score, mut has_member, mut bad_frame) = (0, false, None);
    let (mut first_frame, mut frames) = (0, 0);
    let walked = walk(
        datagram,
        schema,
        Dialect::EVERYTHING,
        &mut |Record {
                  offset,
                  depth,
                  number,
                  known,
                  value,
              }| {
            score += if known.is_some() { 1 } else { -1 };
            has_member |= depth == 0 && known.is_some();
            let shown = match (known, value) {
                (Some((_, Kind::Frames)), Payload::Bytes(bytes)) => {
                    frames += 1;
                    let frame = decode_frame(bytes, seats.unwrap_or(MAX_SEATS));
                    bad_frame = bad_frame.or(frame.as_ref().err().map(|&why| (offset, why)));
                    let active = |words: Vec<u32>| {
                        words
                            .into_iter()
                            .enumerate()
                            .filter(|&(_, word)| word != 0)
                            .map(|(seat, word)| format!(", seat {seat}: {}", show_word(word)))
                            .collect()
                    };
                    format!(
                        "{}{}",
                        Hex(bytes.to_vec()),
                        frame.map_or(", rejected".to_owned(), active)
                    )
                }
                (Some(("input", _)), Payload::Fixed(&[a, b, c, d])) => {
                    show_word(u32::from_le_bytes([a, b, c, d]))
                }
                (Some((_, Kind::Float)), Payload::Fixed(&[a, b, c, d])) => {
                    format!("{:?}", f32::from_le_bytes([a, b, c, d]))
                }
                (_, Payload::Fixed(bytes)) => bytes
                    .iter()
                    .rev()
                    .fold(0u64, |number, &byte| number << 8 | u64::from(byte))
                    .to_string(),
                (_, Payload::Varint(number)) => {
                    first_frame = if matches!(known, Some(("first_frame", _))) {
                        number
                    } else {
                        first_frame
                    };
                    number.to_string()
                }
                (_, Payload::Bytes(bytes)) => format!("\"{}\"", Hex(bytes.to_vec())),
                (_, Payload::Message(length)) => format!("({length} bytes)"),
            };
            let label = known.map_or(format!("unknown field {number}"), |(name, _)| {
                name.to_owned()
            });
            text += &format!("  {offset:>4}  {}{label}: {shown}\n", "  ".repeat(depth));
        },
    );
    let problem = match (walked, bad_frame) {
        (Err(found), _) if found.malformed => Some(format!(
            "malformed at byte {}: {}. A receiver must drop it (codec.packet.reject).",
            found.offset, found.why
        )),
        (Err(found), _) => Some(format!(
            "ambiguous at byte {}: {}. Receivers may differ on it, so do not send it.",
            found.offset, found.why
        )),
        (_, Some((offset, why))) => Some(format!(
            "malformed at byte {offset}: the frame is rejected, since {why}. A receiver must \
         drop it (codec.packet.frames)."
        )),
        _ if first_frame + frames > 1 << 32 => Some(
            "malformed: a frame's number is above 4294967295. A receiver must drop it \
         (codec.packet.frames)."
                .to_owned(),
        ),
        _ if !has_member => Some(
            "it holds no known member. A receiver must drop it (codec.packet.reject).".to_owned(),
        ),
        _ => None,
    };
    text.extend(problem.as_ref().map(|problem| format!("{problem}\n")));
    Reading {
        text,
        is_sound: problem.is_none(),
        score,
    }
}

fn show_word(word: u32) -> String {
    let InputWord {
        buttons,
        angle,
        strength,
        aim,
    } = InputWord::unpack(word);
    format!("{word} (buttons {buttons}, angle {angle}, strength {strength}, aim {aim})")
}
