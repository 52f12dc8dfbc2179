//! Guesses which parts of an envelope are the spec's members.

use protox::prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use super::words::{has_hint, is_amount, likeness};
use crate::file::wire::names::can_hold;
use crate::wire::reflect::Path;
use crate::wire::{Content, MEMBERS, Member, Side};

/// How many members are looked at in a message inside the envelope.
const MAX_INNER_MEMBERS: usize = 100;
/// The rank of a member that is known only by its shape, which is below that of any name.
const BY_SHAPE: usize = 100;

pub struct Guess {
    pub path: Path,
    /// In the order of [`Member::fields`]. Only `frame_index` may be absent.
    pub fields: Vec<Option<FieldDescriptor>>,
    /// Lower is likelier.
    pub rank: usize,
}

/// A message, taken for one side's envelope.
pub struct Reading {
    pub envelope: MessageDescriptor,
    pub members: Vec<(&'static Member, Option<Guess>)>,
    /// The sub-messages that were taken for no member.
    pub unused: Vec<Path>,
}

impl Reading {
    /// `taken` are the members of the other side, in case it has the same envelope.
    pub fn of(envelope: &MessageDescriptor, side: Side, taken: &[&Path]) -> Self {
        let mut unused = candidates(envelope);
        unused.retain(|path| !taken.contains(&path));
        let mut members = Vec::new();
        for member in MEMBERS.iter().filter(|member| member.side == side) {
            let guesses = unused.iter().filter_map(|path| guess(member, path));
            let best = guesses.min_by_key(|guess| guess.rank);
            unused.retain(|path| best.as_ref().is_none_or(|best| best.path != *path));
            members.push((member, best));
        }
        Self {
            envelope: envelope.clone(),
            members,
            unused,
        }
    }

    pub fn guesses(&self) -> impl Iterator<Item = &Guess> {
        self.members.iter().filter_map(|(_, guess)| guess.as_ref())
    }

    /// The members that lockstep needs, and that were not found.
    pub fn missing(&self) -> impl Iterator<Item = &'static Member> {
        let members = self.members.iter();
        members
            .filter(|(member, guess)| !member.is_optional && guess.is_none())
            .map(|&(member, _)| member)
    }

    /// Whether it looks like an envelope at all, and not like one packet that has parts.
    pub fn is_envelope(&self) -> bool {
        let is_choice = |path: &Path| {
            let oneof = path[path.len() - 1].containing_oneof();
            oneof.is_some_and(|oneof| !oneof.is_synthetic())
        };
        self.guesses().next().is_some() || self.unused.iter().any(is_choice)
    }
}

fn body(field: &FieldDescriptor) -> Option<MessageDescriptor> {
    field
        .kind()
        .as_message()
        .cloned()
        .filter(|_| !field.is_map())
}

/// The packet's sub-messages, and theirs.
fn candidates(packet: &MessageDescriptor) -> Vec<Path> {
    let mut paths = Vec::new();
    for field in packet.fields() {
        let Some(inner) = body(&field) else { continue };
        paths.push(vec![field.clone()]);
        let members = inner
            .fields()
            .filter(|own| body(own).is_some() && own.containing_oneof().is_some());
        let members = members.take(MAX_INNER_MEMBERS);
        paths.extend(members.map(|own| vec![field.clone(), own]));
    }
    paths
}

/// `None` unless the sub-message has the member's shape, and its names speak for it.
fn guess(member: &Member, path: &Path) -> Option<Guess> {
    let field = &path[path.len() - 1];
    let message = body(field)?;
    let fields = guess_fields(member, &message)?;
    let names = [field.name(), message.name()];
    let is_like = |(&(name, _), field): (&(&str, Content), &Option<FieldDescriptor>)| {
        let field = field.as_ref();
        field.is_some_and(|field| likeness(name, &[field.name()]).is_some())
    };
    let pairs = member.fields.iter().zip(&fields);
    let like_fields = pairs.filter(|&pair| is_like(pair)).count();
    let has_bytes = fields.iter().flatten().any(|own| own.kind() == Kind::Bytes);
    let rank = match (member.name, likeness(member.name, &names)) {
        // A move may as well be an x and a y.
        ("input_cmd", _) if like_fields == 0 && message.fields().len() > 1 => return None,
        // Any packet of a client may be called a request.
        ("frame_request", _) if like_fields == 0 && is_only_a_request(&names) => return None,
        // One frame of a list, with its number and its inputs, has the same shape as a run of frames.
        ("frames", _) if like_fields == 0 && field.is_list() => return None,
        (_, Some(rank)) => rank,
        ("frames" | "frame_request", None) if like_fields == 2 => BY_SHAPE,
        ("frames", None) if has_bytes => BY_SHAPE,
        (_, None) => return None,
    };
    Some(Guess {
        path: path.clone(),
        fields,
        rank,
    })
}

fn is_only_a_request(names: &[&str]) -> bool {
    let has = |hint| names.iter().any(|name| has_hint(name, hint));
    let of_frames = [
        "frame", "tick", "turn", "resend", "repair", "missing", "lost",
    ];
    ["request", "req", "fetch"].into_iter().any(has) && !of_frames.into_iter().any(has)
}

/// The likeliest field for each of a member's, if the message has enough of the right types.
fn guess_fields(
    member: &Member,
    message: &MessageDescriptor,
) -> Option<Vec<Option<FieldDescriptor>>> {
    let mut found: Vec<Option<FieldDescriptor>> = vec![None; member.fields.len()];
    for needs_likeness in [true, false] {
        // An input's only field is not its frame's number.
        let mut order = Vec::from_iter(member.fields.iter().enumerate());
        if message.fields().len() == 1 {
            order.reverse();
        }
        for (index, &(name, content)) in order {
            let free = message
                .fields()
                .filter(|field| can_hold(field, content) && !found.contains(&Some(field.clone())))
                .filter(|field| name != "to" || !is_amount(field.name()));
            let ranked = free.map(|field| (likeness(name, &[field.name()]), field));
            let best = ranked
                .filter(|(rank, _)| rank.is_some() || !needs_likeness)
                .min_by_key(|(rank, _)| *rank);
            if found[index].is_none() {
                found[index] = best.map(|(_, field)| field);
            }
        }
    }
    let mut pairs = member.fields.iter().zip(&found);
    pairs
        .all(|(&(name, _), field)| field.is_some() || name == "frame_index")
        .then_some(found)
}

/// Whether the frames are anything but bytes.
pub fn has_opaque_frames(member: &Member, guess: &Guess) -> bool {
    let mut fields = member.fields.iter().zip(&guess.fields);
    fields.any(|(&(_, content), field)| {
        content == Content::Frames && field.as_ref().is_some_and(|own| own.kind() != Kind::Bytes)
    })
}
