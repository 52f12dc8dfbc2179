//! `decode`.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use tickspec_reference::codec::InputWord;

use super::subject::WireArgs;
use super::{CommandResult, print};
use crate::base::{Error, Hex, bad_usage, count, flow};
use crate::file::{as_text, read_limited};
use crate::wire::{Dialect, FieldType, Kind, Label, Payload, Record, Side, walk};

const MAX_INPUT: u64 = 1 << 20;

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
    from: Option<Side>,
    #[command(flatten)]
    wire: WireArgs,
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
    let mut dialect = Dialect::EVERYTHING.in_format(&arguments.wire.open()?);
    dialect.seats = arguments.seats.unwrap_or(0).into();
    // A stack's schema has none of the spec's members.
    if let Some(format) = dialect
        .format
        .as_ref()
        .filter(|format| !format.matched.is_empty())
    {
        format.require_lockstep()?;
    }
    let explain = |datagram: &[u8]| explain(datagram, arguments.from, &dialect);
    let lines = read(arguments)?;
    let (joined, is_sound) = explain(&lines.concat());
    if lines.len() < 2 {
        return print(&joined).map(|()| is_sound);
    }
    // Lines are either a list of datagrams, or one dump that has been wrapped.
    let apart: Vec<(String, bool)> = lines.iter().map(|line| explain(line)).collect();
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
fn explain(datagram: &[u8], from: Option<Side>, dialect: &Dialect) -> (String, bool) {
    let senders = Side::BOTH
        .into_iter()
        .filter(|&sender| from.is_none_or(|from| from == sender));
    let mut readings: Vec<Reading> = senders
        .map(|sender| describe(datagram, sender, dialect))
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

/// The spec's name for a field.
fn spec_name<'a>(record: &Record<'a>, dialect: &Dialect) -> Option<&'a str> {
    let field = record.known?;
    let Some(format) = &dialect.format else {
        return Some(&*field.name).filter(|_| record.depth > 0);
    };
    let mut fields = format.fields();
    fields
        .find(|(.., own)| own.place == (record.owner, field.number))
        .map(|(name, ..)| name)
}

fn show_number(number: u64, field: Option<&FieldType>) -> String {
    let value = field.and_then(|field| field.values.iter().find(|value| value.0 == number as i32));
    match (field.map(|field| field.kind), value) {
        (_, Some((_, name))) => name.to_string(),
        (Some(Kind::Float), _) => format!("{:?}", f32::from_bits(number as u32)),
        (Some(Kind::Double), _) => format!("{:?}", f64::from_bits(number)),
        (Some(Kind::Sfixed32), _) => (number as i32).to_string(),
        (Some(Kind::Int32 | Kind::Int64 | Kind::Sfixed64), _) => (number as i64).to_string(),
        (Some(Kind::Sint32 | Kind::Sint64), _) => {
            ((number >> 1) as i64 ^ -(number as i64 & 1)).to_string()
        }
        _ => number.to_string(),
    }
}

fn describe(datagram: &[u8], side: Side, dialect: &Dialect) -> Reading {
    let schema = dialect.schema(side);
    let layout = dialect.layout();
    let mut text = format!(
        "{}, {}\n  byte  field\n",
        schema.name(),
        count(datagram.len() as u64, "byte")
    );
    let mut score = 0;
    let mut has_member = false;
    let mut bad_frame = None;
    let mut first_frame = 0;
    let mut frames = 0;
    let walked = walk(datagram, schema, dialect, &mut |record| {
        let name = spec_name(&record, dialect);
        let Record {
            offset,
            depth,
            number,
            known,
            value,
            ..
        } = record;
        score += if known.is_some() { 1 } else { -1 };
        has_member |= depth == 0 && known.is_some();
        let mut scalar = |number: u64| {
            let shown = show_number(number, known);
            if name == Some("first_frame") {
                first_frame = shown.parse().unwrap_or(0u32);
            }
            match shown.parse::<i64>() {
                Ok(word) if name == Some("input") => show_word(word as u32),
                _ => shown,
            }
        };
        let shown = match value {
            Payload::Bytes(bytes) if name == Some("frames") && !layout.is_opaque() => {
                frames += 1;
                let frame = layout.decode(bytes, dialect.seats);
                bad_frame = bad_frame.or(frame.as_ref().err().map(|&why| (offset, why)));
                let active = |words: Vec<u32>| {
                    let words = words.into_iter().enumerate().filter(|&(_, word)| word != 0);
                    words
                        .map(|(seat, word)| format!(", seat {seat}: {}", show_word(word)))
                        .collect()
                };
                format!(
                    "{}{}",
                    Hex(bytes.to_vec()),
                    frame.map_or(", rejected".to_owned(), active)
                )
            }
            Payload::Bytes(bytes) => match known.map(|field| (field.kind, field.label)) {
                Some((Kind::String, _)) => flow(&String::from_utf8_lossy(bytes)),
                Some((kind, Label::Repeated)) if kind != Kind::Bytes => {
                    format!("\"{}\" (packed)", Hex(bytes.to_vec()))
                }
                _ => format!("\"{}\"", Hex(bytes.to_vec())),
            },
            Payload::Fixed(bytes) => scalar(
                bytes
                    .iter()
                    .rev()
                    .fold(0u64, |number, &byte| number << 8 | u64::from(byte)),
            ),
            Payload::Varint(number) => scalar(number),
            Payload::Message(length) => format!("({length} bytes)"),
        };
        let label = known.map_or(format!("unknown field {number}"), |field| {
            field.name.to_string()
        });
        text += &format!("  {offset:>4}  {}{label}: {shown}\n", "  ".repeat(depth));
    });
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
        _ if u64::from(first_frame) + frames > 1 << 32 => Some(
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
