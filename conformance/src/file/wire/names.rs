//! Finds the spec's members and fields in a user's schema, by their names.

use protox::prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use crate::base::{FileError, Shape, Tree, clip, unknown};
use crate::wire::reflect::{Path, integer};
use crate::wire::{Content, MEMBERS, Member};

/// A name without its case and underscores.
pub fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    clip(&Vec::from_iter(names).join(", "), 240)
}

pub fn dotted(path: &[FieldDescriptor]) -> String {
    Vec::from_iter(path.iter().map(FieldDescriptor::name)).join(".")
}

/// The fields that a name such as `body.move` passes through.
pub fn find_path(root: &MessageDescriptor, name: &str) -> Result<Path, String> {
    let mut path = Path::new();
    for part in name.split('.').map(str::trim) {
        let message = match path.last().map(|field| (field, field.kind())) {
            None => root.clone(),
            Some((field, Kind::Message(inner))) if !field.is_map() && path.len() < 16 => inner,
            Some((field, _)) => {
                return Err(format!("`{}` has no fields to look in", field.full_name()));
            }
        };
        let fields = Vec::from_iter(message.fields());
        let alike = Vec::from_iter(
            fields
                .iter()
                .filter(|field| plain(field.name()) == plain(part)),
        );
        let only = alike
            .first()
            .filter(|_| alike.len() == 1)
            .map(|&field| field.clone());
        // A field that was renamed, for a clash, has its written name as its JSON name.
        let exact = message
            .get_field_by_name(part)
            .or_else(|| message.get_field_by_json_name(part));
        path.push(exact.or(only).ok_or_else(|| {
            let candidates = listed(fields.iter().map(FieldDescriptor::name));
            format!(
                "`{}` has no field `{}`; the candidates are: {candidates}",
                message.full_name(),
                clip(part, 60)
            )
        })?);
    }
    Ok(path)
}

/// Whether a field can hold this.
pub fn can_hold(field: &FieldDescriptor, content: Content) -> bool {
    match content {
        Content::Frames => field.is_list(),
        _ => !field.is_list() && integer(&field.kind(), 0).is_some(),
    }
}

/// The `names` of a wire file.
pub struct Names<'a> {
    entries: Vec<(String, &'a Tree)>,
}

/// Why a member is not matched. A mistake in a name that the file gives is never passed over.
pub struct Mismatch {
    pub error: FileError,
    pub is_mistake: bool,
}

impl<'a> Names<'a> {
    pub fn read(node: Option<&'a Tree>) -> Result<Self, FileError> {
        let mut keys = Vec::new();
        for member in MEMBERS {
            keys.push(member.name.to_owned());
            keys.extend(
                member
                    .fields
                    .iter()
                    .map(|(field, _)| format!("{}.{field}", member.name)),
            );
        }
        let mut entries = Vec::new();
        for (key, value) in node.map_or(Ok(&[][..]), Tree::entries)? {
            let name = key.text()?;
            let Some(known) = keys.iter().find(|known| plain(known) == plain(name)) else {
                let choices = Vec::from_iter(keys.iter().map(String::as_str));
                let problem = unknown("name", name, &choices[..]);
                return Err(key.error(format!(
                    "{problem} (the spec's name comes first, and is one of: {})",
                    choices.join(", ")
                )));
            };
            if entries.iter().any(|(earlier, _)| earlier == known) {
                return Err(key.error(format!("the key `{known}` is given twice")));
            } else if let Shape::Null = value.shape {
                return Err(key.error(format!(
                    "`{known}` needs your schema's name for it, or `none`"
                )));
            }
            entries.push((known.clone(), value));
        }
        Ok(Self { entries })
    }

    fn get(&self, key: &str) -> Option<&'a Tree> {
        self.entries
            .iter()
            .find(|(own, _)| own == key)
            .map(|&(_, value)| value)
    }

    pub fn is_none(&self, key: &str) -> bool {
        self.get(key)
            .is_some_and(|value| value.text().is_ok_and(|text| text == "none"))
    }

    /// Looks up a key's name, or else the spec's. `place` is blamed if the file gives none.
    fn path(
        &self,
        key: &str,
        root: &MessageDescriptor,
        place: &Tree,
        check: impl Fn(&FieldDescriptor) -> Result<(), String>,
    ) -> Result<Path, Mismatch> {
        let given = self.get(key);
        let own = key.rsplit('.').next().unwrap_or(key);
        let name = given
            .map_or(Ok(own), Tree::text)
            .map_err(|error| Mismatch {
                error,
                is_mistake: true,
            })?;
        let path =
            find_path(root, name).and_then(|path| check(&path[path.len() - 1]).map(|()| path));
        path.map_err(|problem| Mismatch {
            error: match given {
                Some(value) => value.error(format!("for `{key}`, {problem}")),
                None => place.error(format!("{problem}. Say which is `{key}` under `names`")),
            },
            is_mistake: given.is_some(),
        })
    }

    /// The way to a member from the packet, and from there to each of its fields.
    pub fn find(
        &self,
        member: &Member,
        packet: &MessageDescriptor,
        place: &Tree,
    ) -> Result<(Path, Vec<Option<Path>>), Mismatch> {
        let is_bare = |field: &FieldDescriptor| {
            member.fields.len() == 1
                && can_hold(field, Content::Number)
                && field.supports_presence()
        };
        let path = self.path(member.name, packet, place, |field| match field.kind() {
            Kind::Message(_) if !field.is_map() => Ok(()),
            _ if is_bare(field) => Ok(()),
            _ => Err(format!("`{}` is no message", field.full_name())),
        })?;
        let Kind::Message(body) = path[path.len() - 1].kind() else {
            return Ok((path, vec![Some(Path::new())]));
        };
        let (place, mut fields) = (self.get(member.name).unwrap_or(place), Vec::new());
        for &(name, content) in member.fields {
            let key = format!("{}.{name}", member.name);
            if name == "frame_index" && self.is_none(&key) {
                fields.push(None);
                continue;
            }
            let check = |field: &FieldDescriptor| match content {
                _ if can_hold(field, content) => Ok(()),
                Content::Frames => Err(format!(
                    "`{}` is not `repeated`, with an item for each frame",
                    field.full_name()
                )),
                _ => Err(format!(
                    "`{}` is no 32-bit or 64-bit integer; if your design needs more there, check it as a `stack`",
                    field.full_name()
                )),
            };
            let found = self
                .path(&key, &body, place, check)
                .map_err(|mismatch| Mismatch {
                    is_mistake: mismatch.is_mistake || self.get(member.name).is_some(),
                    ..mismatch
                })?;
            if fields.contains(&Some(found.clone())) {
                let error = self.get(&key).unwrap_or(place).error(format!(
                    "two fields of `{}` are both `{}`",
                    member.name,
                    dotted(&found)
                ));
                return Err(Mismatch {
                    error,
                    is_mistake: true,
                });
            }
            fields.push(Some(found));
        }
        Ok((path, fields))
    }

    /// The entry that names a member.
    pub fn place_of(&self, member: &Member) -> Option<&'a Tree> {
        self.get(member.name)
    }
}
