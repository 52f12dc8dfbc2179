//! Where the server has had each avatar in the whole case.

use std::collections::BTreeMap;

use super::track::Extent;
use crate::roles::replica::judge::entities::Entities;

pub struct Path {
    pub start: f64,
    pub covered: Extent,
    pub is_pushed: bool,
}

#[derive(Default)]
pub struct Paths(BTreeMap<String, Path>);

impl Paths {
    pub fn follow_server(&mut self, real: &Entities) {
        for avatar in real.iter().filter(|avatar| avatar.x.is_finite()) {
            if let Some(path) = self.0.get_mut(&avatar.id) {
                path.covered = path.covered.with(avatar.x);
            } else {
                let path = Path {
                    start: avatar.x,
                    covered: Extent::point(avatar.x),
                    is_pushed: false,
                };
                self.0.insert(avatar.id.clone(), path);
            }
        }
    }

    pub fn get(&self, id: &str) -> Option<&Path> {
        self.0.get(id)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Path> {
        self.0.get_mut(id)
    }
}
