//! What one node has of the world in one tick.

use crate::roles::replica::Avatar;

/// The most in a reply.
pub const MAX_ENTITIES: usize = 64;

/// A map by id. One is made for every reply, so it is the reply's own list, sorted. An id that is
/// listed twice stays so, for the rules to see.
#[derive(Clone, Default, PartialEq)]
pub struct Entities(Vec<Avatar>);

impl Entities {
    pub fn new(mut listed: Vec<Avatar>) -> Self {
        listed.sort_by(|a, b| a.id.cmp(&b.id));
        Self(listed)
    }

    pub fn get(&self, id: &str) -> Option<&Avatar> {
        let place = self.0.partition_point(|entity| entity.id.as_str() < id);
        self.0.get(place).filter(|entity| entity.id == id)
    }

    pub fn has(&self, id: &str) -> bool {
        self.get(id).is_some()
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Avatar> {
        self.0.iter()
    }

    /// Those whose ids the other lacks.
    pub fn without<'a>(&'a self, other: &Self) -> impl Iterator<Item = &'a Avatar> {
        self.iter().filter(|entity| !other.has(&entity.id))
    }
}
