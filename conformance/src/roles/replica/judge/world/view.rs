//! What one node last reported of the world.

use serde_json::Value;

use crate::base::{fields, items};
use crate::contract::{Halt, Violation, name_text};
use crate::roles::replica::World;

/// The most entities that a server may have. A player may also show guesses, and some that have gone.
pub const MAX_ENTITIES: usize = 4096;
pub const MAX_SHOWN: usize = 4 * MAX_ENTITIES;
/// How deeply the lists and objects of an entity may nest.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct View(World);

pub fn is_guess(id: &str) -> bool {
    id.starts_with('?')
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    let mut members = items(value).chain(fields(value).map(|(_, member)| member));
    members.any(|member| levels == 0 || is_deeper_than(member, levels - 1))
}

impl View {
    /// An entity that it lacks is null.
    pub fn get(&self, id: &str) -> &Value {
        self.0.get(id).unwrap_or(&Value::Null)
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = &String> {
        self.0.keys()
    }

    /// Returns the id of each entity that is not as it was, with what it was. All later work is on those alone.
    pub fn replace(&mut self, mut world: World) -> Result<Vec<(String, Value)>, Halt> {
        world.retain(|_, entity| !entity.is_null());
        let mut old = std::mem::replace(&mut self.0, world).into_iter().peekable();
        let mut changed = Vec::new();
        for (id, entity) in &self.0 {
            changed.extend(std::iter::from_fn(|| old.next_if(|(other, _)| other < id)));
            match old.next_if(|(other, _)| other == id) {
                Some((_, before)) if before == *entity => continue,
                known => changed.push(known.unwrap_or_else(|| (id.clone(), Value::Null))),
            }
            validate(id, entity)?;
        }
        changed.extend(old);
        Ok(changed)
    }
}

fn validate(id: &str, entity: &Value) -> Result<(), Halt> {
    if !entity.is_object() {
        let problem = format!(
            "`world.{}` must be an object of fields, which may be empty",
            name_text(id)
        );
        return Err(Violation::bad_line(&problem).into());
    }
    match fields(entity).find(|(_, value)| is_deeper_than(value, MAX_DEPTH)) {
        Some((name, _)) => Err(Halt::Unjudgeable(format!(
            "the field `{}.{}` nests over {MAX_DEPTH} levels deep. Report a part of it, or a hash",
            name_text(id),
            name_text(name)
        ))),
        None => Ok(()),
    }
}
