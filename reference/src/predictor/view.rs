//! What a frontend draws.

use std::collections::HashMap;

use super::Predictor;
use crate::arena;

/// The world as it should be shown now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrontendSnapshot {
    /// Every unit, by ascending id.
    pub units: Vec<FrontendUnit>,
    /// Each player's resources.
    pub resources: HashMap<u64, PlayerResources>,
    /// The playback time, in seconds.
    pub game_time: f64,
}

/// A unit as it should be shown.
#[derive(Clone, Debug, PartialEq)]
pub struct FrontendUnit {
    /// Its id.
    pub id: u64,
    /// Where to draw it.
    pub position: (f32, f32),
    /// Its current and full health.
    pub health: (i32, i32),
    /// Its type name, such as `scout`.
    pub unit_type: String,
    /// Its team.
    pub team_id: u8,
}

/// What a player has to spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerResources {
    /// Gold.
    pub gold: u32,
}

impl Predictor {
    /// The world as it should be shown now. It is empty until the first snapshot.
    pub fn get_frontend_snapshot(&self) -> FrontendSnapshot {
        let Some(newest) = self.timeline.newest() else {
            return FrontendSnapshot::default();
        };
        // [predictor.view.units] [predictor.view.finite]
        let units = newest.units.iter().filter_map(|unit| {
            let kind = arena::kind(unit.kind)?;
            let shown = match self.own.get(&unit.id) {
                Some(own) => own.shown(),
                None => self.timeline.position_of(unit.id),
            };
            Some(FrontendUnit {
                id: unit.id,
                position: (shown.x, shown.y),
                health: (unit.health as i32, kind.health as i32),
                unit_type: kind.name.to_owned(),
                team_id: unit.team as u8,
            })
        });
        let mut units: Vec<FrontendUnit> = units.collect();
        units.sort_by_key(|unit| unit.id);
        let resources = newest
            .resources
            .iter()
            .map(|entry| (entry.player.into(), PlayerResources { gold: entry.gold }));
        FrontendSnapshot {
            units,
            resources: resources.collect(),
            game_time: self.timeline.playback as f64 / 1e6,
        }
    }
}
