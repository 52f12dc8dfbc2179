//! A user's wire format, as a wire file describes it: `docs/wire.md`.

use std::fmt;

use serde_json::Value;
use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_spec::Rule;

use super::{
    Content, Dialect, Flat, Kind, Layout, Member, Message, MessageType, Reading, Schema, Side,
    Targets, server,
};
use crate::base::{Error, Hex, bad_usage};

/// Reads and writes the user's messages. Only the feature `wire` has one.
pub trait Reflect: Send + Sync {
    fn write(&self, side: Side, message: &Flat<Vec<u8>>) -> Vec<u8>;

    /// Every lockstep member in a datagram.
    fn read(&self, side: Side, datagram: &[u8]) -> Result<Vec<Flat<Vec<u8>>>, String>;

    /// A datagram's known fields, by the user's names. Equal messages give equal values.
    fn value(&self, side: Side, datagram: &[u8]) -> Result<Value, String>;
}

/// One side's packet.
pub struct Envelope {
    /// The index of its type.
    pub index: usize,
    /// The fields that the wire file gives a value in every packet, encoded.
    pub header: Vec<u8>,
    pub targets: Targets,
    /// Whether it has a field that is no part of a matched member.
    pub has_extras: bool,
}

/// Where a member's field is in the user's schema.
pub struct FieldMatch {
    pub name: String,
    pub kind: Kind,
    /// The index of the type that has it, and its number there.
    pub place: (usize, u64),
}

pub struct MemberMatch {
    pub member: &'static Member,
    pub name: String,
    /// In the order of [`Member::fields`]. Only `frame_index` may be absent.
    pub fields: Vec<Option<FieldMatch>>,
}

pub struct Format {
    pub types: Vec<MessageType>,
    pub envelopes: [Envelope; 2],
    pub layout: Layout,
    pub matched: Vec<MemberMatch>,
    /// The other members, each with the reason.
    pub unmatched: Vec<(&'static Member, Error)>,
    pub reflect: Box<dyn Reflect>,
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Format {
    /// What a saved failure calls it.
    pub fn name(&self) -> &str {
        self.schema(Side::Client).name()
    }

    pub fn schema(&self, side: Side) -> Schema<'_> {
        Schema {
            types: &self.types,
            index: self.envelopes[side as usize].index,
            layout: self.layout,
            is_complete: true,
        }
    }

    /// Refuses a format that lacks a member which every lockstep role needs. A stack needs none.
    pub fn require_lockstep(&self) -> Result<(), Error> {
        let mut needed = self
            .unmatched
            .iter()
            .filter(|(member, _)| !member.is_optional);
        needed.next().map_or(Ok(()), |(_, error)| {
            bad_usage!("{error}\nIf your design has no such packet, check it as a `stack`: see docs/stack.md")
        })
    }

    pub fn has(&self, member: &str) -> bool {
        self.matched.iter().any(|own| own.member.name == member)
    }

    fn find(&self, side: Side, number: u32) -> Option<&MemberMatch> {
        let mut matched = self.matched.iter();
        matched.find(|own| own.member.side == side && own.member.number == number)
    }

    /// Each matched field, with the spec's name for it and what it holds.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Content, &FieldMatch)> {
        let pairs = self
            .matched
            .iter()
            .flat_map(|own| own.member.fields.iter().zip(&own.fields));
        pairs.filter_map(|(&(name, content), field)| Some((name, content, field.as_ref()?)))
    }

    fn kinds(&self, wanted: Content) -> impl Iterator<Item = Kind> {
        let fields = self
            .fields()
            .filter(move |&(_, content, _)| content == wanted);
        fields.map(|(_, _, field)| field.kind)
    }

    /// The highest frame number that every field can hold.
    fn max_number(&self) -> u64 {
        let is_signed = |kind| matches!(kind, Kind::Int32 | Kind::Sint32 | Kind::Sfixed32);
        u64::from(u32::MAX >> u32::from(self.kinds(Content::Number).any(is_signed)))
    }

    /// As much of a hash as its field holds.
    pub fn fit_hash(&self, hash: u64) -> u64 {
        let is_wide = |kind| {
            matches!(
                kind,
                Kind::Uint64 | Kind::Int64 | Kind::Sint64 | Kind::Fixed64 | Kind::Sfixed64
            )
        };
        if self.kinds(Content::Hash).all(is_wide) {
            hash
        } else {
            hash & u64::from(u32::MAX)
        }
    }

    pub fn has_frame_index(&self) -> bool {
        self.fields().any(|(name, ..)| name == "frame_index")
    }

    pub fn has_extras(&self, side: Side, dialect: &Dialect) -> bool {
        let mut members = self.matched.iter().map(|own| own.member);
        self.envelopes[side as usize].has_extras
            || members.any(|own| own.side == side && !dialect.implements(own.number.into()))
    }

    /// A member that the format lacks gives an empty datagram.
    pub fn encode<M: Message>(&self, message: &M) -> Vec<u8> {
        let Some(flat) = message.flat() else {
            return Vec::new();
        };
        let frames = flat.frames.iter().map(|frame| self.layout.encode(frame));
        self.reflect
            .write(M::SIDE, &flat.with_frames(frames.collect()))
    }

    fn message<M: Message>(&self, flat: &Flat<Vec<u8>>, seats: usize) -> Result<M, String> {
        let decode = |frame: &Vec<u8>| {
            let rejected = |why| format!("the frame \"{}\" is rejected: {why}", Hex(frame.clone()));
            self.layout.decode(frame, seats).map_err(rejected)
        };
        let frames = flat.frames.iter().map(decode).collect::<Result<_, _>>()?;
        Ok(M::from_flat(flat.with_frames(frames)))
    }

    /// Decodes what an implementation sent. An envelope that is no `oneof` may hold several members.
    pub fn decode<M: Message>(&self, datagram: &[u8], seats: usize) -> Result<Vec<M>, String> {
        let members = self.reflect.read(M::SIDE, datagram)?;
        members
            .iter()
            .map(|flat| self.message(flat, seats))
            .collect()
    }

    /// Reads a well-formed datagram that the runner sends. Its meaning is sure only if it has the
    /// very fields that the runner would write for one member, or none at all.
    pub fn read<M: Message>(&self, datagram: &[u8], dialect: &Dialect) -> Reading<'static, M> {
        let value = |datagram: &[u8]| self.reflect.value(M::SIDE, datagram);
        if value(datagram).is_ok_and(|found| found == serde_json::json!({})) {
            return Reading::Dropped;
        }
        let members = self.reflect.read(M::SIDE, datagram).unwrap_or_default();
        let [flat] = &members[..] else {
            return Reading::Ambiguous;
        };
        let is_sure = dialect.implements(flat.member.into())
            && value(datagram) == value(&self.reflect.write(M::SIDE, flat))
            && (flat.frames.is_empty() || !self.layout.is_opaque());
        let is_unsigned = |kind| matches!(kind, Kind::Uint32 | Kind::Fixed32);
        match self.message::<M>(flat, dialect.seats) {
            _ if !is_sure => Reading::Ambiguous,
            Err(_) => Reading::Dropped,
            Ok(message) if message.is_dropped() && self.kinds(Content::Number).all(is_unsigned) => {
                Reading::Dropped
            }
            Ok(message) if self.fitted(&message).as_ref() != Some(&message) => Reading::Ambiguous,
            Ok(message) => Reading::Regular(std::borrow::Cow::Owned(message)),
        }
    }

    /// The nearest message whose numbers the fields can hold.
    fn fitted<M: Message>(&self, message: &M) -> Option<M> {
        let mut flat = message.flat()?;
        let found = self.find(M::SIDE, flat.member)?;
        let most = self.max_number() - (flat.frames.len() as u64).saturating_sub(1);
        for (index, &(_, content)) in found.member.fields.iter().enumerate() {
            let number = &mut flat.numbers[index];
            *number = match content {
                _ if found.fields[index].is_none() => 0,
                Content::Number => most.min(*number),
                Content::Hash => self.fit_hash(*number),
                Content::Word | Content::Frames => *number,
            };
        }
        Some(M::from_flat(flat))
    }

    /// A message in parts that each fit a datagram, or in none if the format lacks its member.
    pub fn split<M: Message>(&self, message: M) -> Vec<M> {
        let flat = message.flat();
        let Some(mut flat) = flat.filter(|flat| self.find(M::SIDE, flat.member).is_some()) else {
            return Vec::new();
        };
        if flat.frames.len() < 2 || self.encode(&message).len() <= MAX_DATAGRAM {
            return vec![message];
        }
        let later = flat.frames.split_off(flat.frames.len() / 2);
        let mut rest = flat.with_frames(later);
        rest.numbers[0] += flat.frames.len() as u64;
        [flat, rest]
            .into_iter()
            .flat_map(|part| self.split(M::from_flat(part)))
            .collect()
    }

    /// What the runner can send in place of a message.
    pub fn carried<M: Message>(&self, message: &M) -> Vec<M> {
        if self.layout.is_opaque() && M::SIDE == Side::Server && message.member() == server::FRAMES
        {
            return Vec::new();
        }
        self.fitted(message)
            .map_or(Vec::new(), |fitted| self.split(fitted))
    }

    /// Why a rule cannot be checked in this format.
    pub fn hides(&self, rule: Rule) -> Option<String> {
        let is_under = |groups: &[&str]| groups.iter().any(|group| rule.id().starts_with(group));
        let about_words = [
            "room.input.",
            "room.kick.",
            "codec.frame.",
            "codec.packet.frames",
            "lockstep_client.window.",
            "lockstep_client.frames.",
            "lockstep_client.hash.report",
        ];
        let needed: &[&str] = match rule.id() {
            _ if self.layout.is_opaque() && is_under(&about_words) => {
                return Some("the wire file's frames are `opaque`".to_owned());
            }
            id if id.ends_with(".input.frame_index") && !self.has_frame_index() => &["frame_index"],
            _ if is_under(&["room.end.", "lockstep_client.end."]) => &["match_end"],
            _ if is_under(&["room.arbiter."]) => &["state_hash", "kick_notice", "desync"],
            _ if is_under(&["lockstep_client.hash."]) => &["state_hash"],
            _ => &[],
        };
        let lacking = needed.iter().find(|member| !self.has(member))?;
        Some(format!("the wire file matches no `{lacking}`"))
    }

    /// Puts the user's names in place of the spec's, wherever those cannot be plain English.
    pub fn reworded(&self, text: &str) -> String {
        let members = self
            .matched
            .iter()
            .map(|own| (own.member.name, own.name.as_str()));
        let fields = self
            .fields()
            .map(|(name, _, field)| (name, field.name.as_str()));
        let packets = ["ClientPacket", "ServerPacket"]
            .into_iter()
            .zip(Side::BOTH.map(|side| self.schema(side).name()));
        let (members, fields): (Vec<_>, Vec<_>) =
            (members.chain(packets).collect(), fields.collect());
        let mut reworded = String::new();
        let mut pieces = text
            .split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
            .peekable();
        let mut depth = 0;
        while let Some(piece) = pieces.next() {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            let is_key = depth > 0 && piece.ends_with(':') && pieces.peek() == Some(&" ");
            let is_name = is_key || word.contains('_') || word.ends_with("Packet");
            // `frames` is both a member and its field, which follows `first_frame`.
            let is_field = is_key && reworded.ends_with(", ");
            let lists = if is_field {
                [&fields, &members]
            } else {
                [&members, &fields]
            };
            let theirs = lists
                .into_iter()
                .flatten()
                .find(|(ours, _)| is_name && *ours == word);
            reworded.extend([
                theirs.map_or(word, |(_, theirs)| theirs),
                &piece[word.len()..],
            ]);
            depth += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
        }
        reworded
    }
}
