//! Where the server has had each avatar in the whole case.

use std::collections::BTreeMap;

use super::track::Extent;
use crate::net::NodeId;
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

    /// The direction from a player's avatar to where it started.
    pub fn homeward(&self, player: NodeId, id: &str, real: &Entities) -> i8 {
        let start = self.get(id).map_or(0.0, |path| path.start);
        let away = real.get(id).map_or(0.0, |avatar| avatar.x - start);
        let goes_left = away > 0.0 || (away == 0.0 && player.0 % 2 == 1);
        if goes_left { -1 } else { 1 }
    }

    pub fn get(&self, id: &str) -> Option<&Path> {
        self.0.get(id)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Path> {
        self.0.get_mut(id)
    }
}
