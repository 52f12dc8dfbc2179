//! Drafts a wire file from `.proto` files, or says why they do not fit one.

mod envelopes;
mod members;
mod words;

use std::path::{Path, PathBuf};

use super::compile::{Compiled, compile};
use super::names::{dotted, listed, plain};
use super::{VERSION, load};
use crate::base::{Error, bad_usage, flow, printable};
use crate::file::Document;
use crate::wire::{Member, Side};
use members::{Guess, Reading, has_opaque_frames};

/// How many folders above a schema its imports are looked for.
const MAX_LEVELS: usize = 3;

const OTHER_WAYS: &str = "Nothing was written. These ways need no wire file:
  - For a design of your own, write a `stack` adapter around your client and server: `tickspec new LANGUAGE --role stack`, and docs/stack.md.
  - If your packets have the spec's meanings, write an adapter that declares `\"packets\": \"messages\"`: docs/adapters.md.
  - To check the server as it ships, use `tickspec run --driver`: docs/server.md.";

const FRAME_LAYOUT: &str = "\
# The bytes of a frame, which a schema cannot show. The mask is none, u8, u16le, u16be, u32le or
# u32be, and the word is u32le or u32be. For any other layout, write `frames: opaque`.
frames: {mask: u16le, word: u32le}
";

/// The text of a wire file that stands beside the first of `protos`. `--wire` accepts it.
pub fn draft(protos: &[PathBuf]) -> Result<String, Error> {
    let shown = |path: &PathBuf| printable(&path.display().to_string());
    if let Some(absent) = protos.iter().find(|proto| !proto.is_file()) {
        return bad_usage!("there is no file {}", shown(absent));
    }
    let schema_name = Vec::from_iter(protos.iter().map(shown)).join(" with ");
    let folder = protos[0].parent().unwrap_or(Path::new(""));
    let (schema, include) = compile_in_its_tree(protos, folder)?;

    let client = envelopes::find(&schema, Side::Client, &[]);
    let guesses = client.iter().flat_map(Reading::guesses);
    let taken = Vec::from_iter(guesses.map(|guess| &guess.path));
    let server = envelopes::find(&schema, Side::Server, &taken);
    let readings = match (client, server) {
        (Some(client), Some(server)) => [client, server],
        (None, None) => return no_envelope(&schema_name, "either side's"),
        (None, _) => return no_envelope(&schema_name, "a client's"),
        (_, None) => return no_envelope(&schema_name, "the server's"),
    };

    let text = heading(protos, folder, include)? + &body(&readings);
    let problems = Vec::from_iter(readings.iter().flat_map(lacks));
    if !problems.is_empty() {
        return bad_usage!(
            "{schema_name} does not seem to fit a wire file:\n{}{OTHER_WAYS}\n\n\
             If it does have those packets, save this beside it, and fill in each `?`. As it is, it serves \
             only to fuzz a `stack`.\n\n{}",
            problems.concat(),
            text.trim_end()
        );
    }
    let accepted = Document::parse("the draft", text.as_bytes())
        .and_then(|document| load(&document, folder))
        .and_then(|format| format.require_lockstep());
    match accepted {
        Ok(()) => Ok(text),
        Err(error) => bad_usage!(
            "{schema_name} gave a draft that --wire would refuse: {error}\n{OTHER_WAYS}\n\n{}",
            text.trim_end()
        ),
    }
}

/// Imports are often written from the root of a tree of folders. Returns the way up to it, if it is needed.
fn compile_in_its_tree(
    protos: &[PathBuf],
    folder: &Path,
) -> Result<(Compiled, Option<String>), Error> {
    let advice = "it was looked for from this file's folder, and from the three above that. Copy it \
        to one of those, under the path that the import gives";
    let from_above = |levels: usize| {
        let up = vec![".."; levels].join("/");
        let schema = compile(protos, &[folder.join(&up)], advice).ok()?;
        Some((schema, Some(up)))
    };
    match compile(protos, &[], advice) {
        Ok(schema) => Ok((schema, None)),
        Err(error) => (1..=MAX_LEVELS).find_map(from_above).ok_or(error),
    }
}

fn no_envelope<T>(schema_name: &str, whose: &str) -> Result<T, Error> {
    bad_usage!(
        "{schema_name} has no envelope for {whose} packets: one message that holds each kind of packet \
         as a field, such as in a `oneof`. A wire file needs that, and cannot describe a kind that travels \
         outside the message, or a packet inside a `bytes` field. If the envelope is in another file, name \
         that file too.\n{OTHER_WAYS}"
    )
}

/// A line for each member that lockstep needs, and that an envelope lacks.
fn lacks(reading: &Reading) -> impl Iterator<Item = String> {
    reading.missing().map(|member| {
        let meaning = match member.name {
            "input_cmd" => "a player's input, as one integer",
            "frame_request" => "the first and the last of the frames that a client lacks",
            _ => "a first frame's number, and a list of the frames from there on",
        };
        let envelope = reading.envelope.full_name();
        format!(
            "  - Nothing in `{envelope}` looks like `{}`: {meaning}.\n",
            member.name
        )
    })
}

/// The way from a folder to a file, with the slashes that serve every system.
fn relative(file: &Path, folder: &Path) -> std::io::Result<String> {
    // The file itself may be a link, and keeps its name.
    let whole = |folder: &Path| folder.join(".").canonicalize();
    let from = whole(folder)?;
    let to = whole(file.parent().unwrap_or(Path::new("")))?;
    let pairs = from.iter().zip(&to);
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    let down = to.iter().skip(shared).chain(file.file_name());
    let parts = Vec::from_iter(up.chain(down.map(|part| part.to_string_lossy())));
    Ok(parts.join("/"))
}

fn heading(protos: &[PathBuf], folder: &Path, include: Option<String>) -> Result<String, Error> {
    let names = protos.iter().map(|proto| relative(proto, folder));
    let names = match names.collect::<Result<Vec<_>, _>>() {
        Ok(names) if names.len() == 1 => flow(&names[0]),
        Ok(names) => flow(&names),
        Err(error) => return bad_usage!("cannot find the schema's folder: {error}"),
    };
    let mut text = format!("version: {VERSION}\nproto: {names}\n");
    if let Some(include) = include {
        text += &format!("includes: {}\n", flow(&[include]));
    }
    Ok(text)
}

/// The lines that are guessed.
fn body(readings: &[Reading; 2]) -> String {
    let mut envelopes = String::new();
    let mut names = String::new();
    let mut frames = FRAME_LAYOUT;
    for (side, reading) in Side::BOTH.into_iter().zip(readings) {
        envelopes += &format!(
            "{0}: {1}    # A guess: the message in a {0}'s datagram.\n",
            side.name(),
            reading.envelope.full_name()
        );
        for (member, guess) in &reading.members {
            match guess {
                Some(guess) => names += &name_lines(member, guess),
                None => names += &blank_line(member, reading),
            }
            if guess
                .as_ref()
                .is_some_and(|own| has_opaque_frames(member, own))
            {
                frames = "frames: opaque\n";
            }
        }
    }
    format!("{envelopes}names:    # The spec's name, and then yours.\n{names}{frames}")
}

/// The entries of `names` for a member, where the names differ.
fn name_lines(member: &Member, guess: &Guess) -> String {
    let line = |key: &str, ours: &str, theirs: &str| match plain(ours) == plain(theirs) {
        true => String::new(),
        false => format!("  {key}: {}    # A guess.\n", flow(&theirs)),
    };
    let mut lines = line(member.name, member.name, &dotted(&guess.path));
    for (&(name, _), field) in member.fields.iter().zip(&guess.fields) {
        let theirs = field.as_ref().map_or("none", |field| field.name());
        lines += &line(&format!("{}.{name}", member.name), name, theirs);
    }
    lines
}

fn blank_line(member: &Member, reading: &Reading) -> String {
    let need = match member.is_optional {
        true => "optional",
        false => "needed for lockstep",
    };
    let unused = Vec::from_iter(reading.unused.iter().map(|path| dotted(path)));
    let choices = match unused.is_empty() {
        true => "the envelope has no other message".to_owned(),
        false => format!("one of: {}", listed(unused.iter().map(String::as_str))),
    };
    format!("  # {}: ?    ({need}; {choices})\n", member.name)
}
