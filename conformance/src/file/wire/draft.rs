//! Drafts a wire file from a `.proto` file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use protox::prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use super::names::{can_hold, dotted, listed, plain};
use super::{VERSION, compile};
use crate::base::{Error, bad_usage, flow, printable};
use crate::wire::{Content, MEMBERS, Member, Side, reflect};

/// Words that teams use for each name of the spec, the likeliest first.
fn hints(name: &str) -> &'static str {
    match name {
        "client" => "c2s client toserver up req cs",
        "server" => "s2c server toclient down res rsp sc",
        "input_cmd" => "input move control cmd command op action",
        "frame_request" => "resend repair missing lost request req fetch nack",
        "state_hash" => "hash checksum crc verify",
        "frames" => "frame tick batch turn step data",
        "match_end" => "end over finish result",
        "kick_notice" => "kick",
        "desync" => "desync mismatch outofsync",
        "frame_index" | "frame" => "frame tick turn index seq",
        "input" => "input bits word button key",
        "from" | "first_frame" => "from first start begin base lo",
        "to" => "last end until to hi",
        "hash" => "hash sum crc",
        _ => "",
    }
}

/// Lower is likelier, and `None` is no likeness.
fn likeness(name: &str, theirs: &[&str]) -> Option<usize> {
    let theirs = Vec::from_iter(theirs.iter().map(|name| plain(name)));
    if theirs.contains(&plain(name)) {
        return Some(0);
    }
    let mut hints = hints(name).split_whitespace();
    hints
        .position(|hint| theirs.iter().any(|own| own.contains(hint)))
        .map(|index| index + 1)
}

/// Whether a field says how many, which is easily taken for the end of a range.
fn is_amount(field: &FieldDescriptor) -> bool {
    let name = plain(field.name());
    ["n", "num", "max"].contains(&name.as_str())
        || ["count", "len", "size", "amount", "limit", "numframes"]
            .iter()
            .any(|word| name.contains(word))
}

fn body(field: &FieldDescriptor) -> Option<MessageDescriptor> {
    field
        .kind()
        .as_message()
        .cloned()
        .filter(|_| !field.is_map())
}

/// The packet's sub-messages, and theirs.
fn candidates(packet: &MessageDescriptor) -> Vec<reflect::Path> {
    let mut paths = Vec::new();
    for field in packet.fields() {
        let Some(inner) = body(&field) else { continue };
        paths.push(vec![field.clone()]);
        let members = inner
            .fields()
            .filter(|own| body(own).is_some() && own.containing_oneof().is_some());
        paths.extend(members.take(100).map(|own| vec![field.clone(), own]));
    }
    paths
}

/// The likeliest field for each of a member's, if the message has enough of the right types.
fn guess_fields(member: &Member, message: &MessageDescriptor) -> Option<Vec<FieldDescriptor>> {
    let mut found: Vec<Option<FieldDescriptor>> = vec![None; member.fields.len()];
    for needs_likeness in [true, false] {
        for (index, &(name, content)) in member.fields.iter().enumerate() {
            let free = message
                .fields()
                .filter(|field| can_hold(field, content) && !found.contains(&Some(field.clone())))
                .filter(|field| name != "to" || !is_amount(field));
            let ranked = free.map(|field| (likeness(name, &[field.name()]), field));
            let best = ranked
                .filter(|(rank, _)| rank.is_some() || !needs_likeness)
                .min_by_key(|(rank, _)| *rank);
            if found[index].is_none() {
                found[index] = best.map(|(_, field)| field);
            }
        }
    }
    found.into_iter().collect()
}

/// The lines of `names` for one side, and whether its frames are bytes.
fn guess_names(side: Side, packet: &MessageDescriptor, lines: &mut String, is_opaque: &mut bool) {
    let mut free = candidates(packet);
    let all = Vec::from_iter(free.iter().map(|path| dotted(path)));
    let all = listed(all.iter().map(String::as_str));
    for member in MEMBERS.iter().filter(|member| member.side == side) {
        let rate = |(index, path): (usize, &reflect::Path)| {
            let (field, name) = (&path[path.len() - 1], member.name);
            let message = body(field)?;
            let fields = guess_fields(member, &message)?;
            let rank = likeness(name, &[field.name(), message.name()]);
            let has_frames = member
                .fields
                .iter()
                .any(|&(_, content)| content == Content::Frames);
            Some((rank.or(has_frames.then_some(usize::MAX))?, index, fields))
        };
        let best = free
            .iter()
            .enumerate()
            .filter_map(rate)
            .min_by_key(|(rank, ..)| *rank);
        let Some((_, index, fields)) = best else {
            let need = if member.is_optional {
                "optional"
            } else {
                "needed for lockstep"
            };
            *lines += &format!("  # {}: ?    ({need}; one of: {all})\n", member.name);
            continue;
        };
        let mut line = |key: String, ours: &str, theirs: &str| {
            if plain(ours) != plain(theirs) {
                *lines += &format!("  {key}: {}    # A guess.\n", flow(&theirs));
            }
        };
        line(
            member.name.to_owned(),
            member.name,
            &dotted(&free.remove(index)),
        );
        for (&(name, content), field) in member.fields.iter().zip(fields) {
            line(format!("{}.{name}", member.name), name, field.name());
            *is_opaque |= content == Content::Frames && field.kind() != Kind::Bytes;
        }
    }
}

/// The text of a wire file that stands beside `proto`.
pub fn draft(proto: &Path) -> Result<String, Error> {
    let shown = printable(&proto.display().to_string());
    if !proto.is_file() {
        return bad_usage!("there is no file {shown}");
    }
    // Imports are often written from the root of a tree of folders.
    let compile = |levels: usize| {
        let up = Vec::from_iter((levels > 0).then(|| vec![".."; levels].join("/")));
        let includes = Vec::from_iter(up.iter().map(|up| proto.with_file_name(PathBuf::from(up))));
        let advice = "it was looked for from this file's folder, and from the three above that. Copy it \
            to one of those, under the path that the import gives";
        compile::compile(proto, &includes, advice).map(|pool| (pool, up))
    };
    let (pool, includes) =
        compile(0).or_else(|error| (1..=3).find_map(|levels| compile(levels).ok()).ok_or(error))?;

    let mut messages = Vec::from_iter(
        pool.all_messages()
            .filter(|own| own.package_name() != "google.protobuf"),
    );
    let held = messages
        .iter()
        .flat_map(|message| message.fields())
        .filter_map(|field| Some(field.kind().as_message()?.full_name().to_owned()));
    let held = HashSet::<String>::from_iter(held);
    messages.sort_by_cached_key(|message| {
        (
            held.contains(message.full_name()),
            std::cmp::Reverse(candidates(message).len()),
        )
    });
    let count = messages
        .iter()
        .take_while(|own| !held.contains(own.full_name()) && !candidates(own).is_empty())
        .count();
    messages.truncate(count.clamp(1, 2));
    let (Some(first), Some(second)) = (messages.first(), messages.last()) else {
        return bad_usage!("{shown} has no message");
    };
    let rank = |side: Side, message: &MessageDescriptor| {
        likeness(side.name(), &[message.name()]).unwrap_or(9)
    };
    let misfit = |[client, server]: &[&MessageDescriptor; 2]| {
        rank(Side::Client, client) + rank(Side::Server, server)
    };
    let packets = std::cmp::min_by_key([first, second], [second, first], misfit);

    let name = proto.file_name().unwrap_or_default().to_string_lossy();
    let mut text = format!("version: {VERSION}\nproto: {}\n", flow(&name));
    if !includes.is_empty() {
        text += &format!("includes: {}\n", flow(&includes));
    }
    let (mut names, mut is_opaque) = (String::new(), false);
    for (side, packet) in Side::BOTH.into_iter().zip(packets) {
        text += &format!(
            "{0}: {1}    # A guess: the message in a {0}'s datagram.\n",
            side.name(),
            packet.full_name()
        );
        guess_names(side, packet, &mut names, &mut is_opaque);
    }
    let frames = match is_opaque {
        true => "frames: opaque\n",
        false => {
            "# The bytes of a frame, which a schema cannot show. The mask is none, u8, u16le, u16be, u32le or\n\
                  # u32be, and the word is u32le or u32be. For any other layout, write `frames: opaque`.\n\
                  frames: {mask: u16le, word: u32le}\n"
        }
    };
    Ok(format!(
        "{text}names:    # The spec's name, and then yours.\n{names}{frames}"
    ))
}
